"""How short, how quiet and how sharp the answers of `learn` are. Prints the tables of docs/learning.md."""

from collections.abc import Sequence
from typing import Any

from harness import public_data, target

import recrules as rr

Log = Sequence[Sequence[Any]]

SMALL_ANSWERS = {"openstack": 26, "bpic2012": 29, "hdfs": 18, "stackar": 9}


def split(log: Log, fold: int) -> tuple[Log, Log]:
    """The log without every fifth line, and those lines."""
    return [events for line, events in enumerate(log) if line % 5 != fold], log[fold::5]


def violating(spec: rr.RuleSet, log: Log) -> int:
    return len({violation.sequence_id for violation in spec.check(log).violations}) if len(spec) else 0


def defaults(name: str, log: Log) -> None:
    spec = rr.learn(log)
    folds = [split(log, fold) for fold in range(5)]
    counts = [violating(rr.learn(seen), unseen) for seen, unseen in folds]
    shares = [count / len(unseen) for count, (_, unseen) in zip(counts, folds, strict=True)]
    alarms = spec.parameters["false_alarms"] / len(log)
    setting = "{min_support}, {max_premise}+{max_consequent}".format(**spec.parameters)
    print(
        f"| {name} | {len(log):,} | {len(spec)} | {setting} | {alarms:.2%} "
        f"| {sum(counts) / len(log):.2%} | {max(shares):.2%} |"
    )
    target(f"{name}, percent of the last of every five lines that violate", 100 * shares[-1], at_most=3)


def detection(normal: Log, abnormal: Log) -> None:
    seen, unseen = split(normal, 4)
    spec, known = rr.learn(seen), {event for events in seen for event in events}
    for name, log, goal in ("abnormal", abnormal, {"at_least": 70.0}), ("normal", unseen, {"at_most": 0.5}):
        broken = violating(spec, log)
        novel = sum(not known.issuperset(events) for events in log)
        print(f"{name}: {novel / len(log):.2%} hold an unseen event, {broken / len(log):.2%} violate")
        target(f"{name}, percent flagged", 100 * len(spec.check(log).violating_ids) / len(log), **goal)


def main() -> None:
    folder = public_data()
    if folder is None:
        defaults("generated", list(rr.datasets.generate(2000, n_events=100, corruption=0.0).values()))
        return
    paths = sorted((folder / "sequences").glob("*.txt.gz"))
    logs = {path.name.removesuffix(".txt.gz"): list(rr.read(path).values()) for path in paths}
    for name, log in logs.items():
        defaults(name, log)
    detection(logs["hdfs"], logs["hdfs_abnormal"])
    for name, size in SMALL_ANSWERS.items():
        support = max(10, -(-len(logs[name]) // 100))
        spec = rr.learn(
            logs[name],
            min_support=support,
            min_reliability=0.99,
            max_premise=2,
            max_consequent=2,
            kinds="eventually",
        )
        target(f"{name}, eventually rules of lengths 2+2", len(spec), at_most=size * 1.25)


if __name__ == "__main__":
    main()
