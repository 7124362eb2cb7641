"""Reading XES against rustxes, and raw logs against Drain3.

A raw log of 2 GB shows that memory follows the events and not the text.
"""

import csv
import gzip
import random
import re
import tempfile
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

from harness import best_of, in_child, public_data, target

import recrules as rr

LOGHUB = {"HDFS": r"blk_-?\d+", "OpenSSH": r"sshd\[(\d+)\]", "OpenStack": r"^\S+ \S+ \S+ (\d+)"}
"""For each log, an id that is on every line."""

HEADERS = {"HDFS": r"(?:\S+ ){5}", "OpenSSH": r".*?\]: ", "OpenStack": r".*?\] "}

_ADDRESS = r"\d+(?:\.\d+){3}"
MASKS = {
    "no masks": [],
    "numbers": [_ADDRESS, r"\b[0-9a-f-]{32,}\b", r"\d+"],
    "numbers and paths": [r"/[^\s\"]+", _ADDRESS, r"\b[0-9a-f-]{32,}\b", r"\d+"],
}
COPIES = 50

_LEARN = r"""
started = time.perf_counter()
db = rr.read(sys.argv[1], sequence=r"order-\d+", progress=False)
rr.learn(db, progress=False)
assert len(db.alphabet) == 6
result = time.perf_counter() - started
"""


def generated_log(count: int) -> Iterator[str]:
    """Lines of a shop's log."""
    rng = random.Random(0)
    for number in range(count):
        name = "".join(rng.choice("bcfhklmprstv") + rng.choice("aiou") for _ in range(5))
        message = rng.choice(
            [
                f"Signed in user {name} from 10.0.{rng.randrange(256)}.{rng.randrange(256)}",
                f"Reserved {rng.randrange(9)} items in /stock/{rng.randrange(99)}/shelf",
                f"Charged {rng.random() * 99:.2f} to card {rng.getrandbits(64):x}",
                f"Parcel {rng.choice(['packed', 'shipped', 'returned'])} after {rng.randrange(999)} ms",
            ]
        )
        stamp = (
            f"2024-03-01 {number // 3600_000 % 24:02}:{number // 60_000 % 60:02}:{number / 1000 % 60:06.3f}"
        )
        order = number // 16 + rng.randrange(50)
        yield f"{stamp} [pool-{rng.randrange(9)}] INFO com.shop.Orders - [order-{order}] {message}\n"


def generated_xes(path: Path) -> None:
    """A log of 10,000 traces with 20 events each."""
    rng = random.Random(0)
    with gzip.open(path, "wt", compresslevel=1) as file:
        file.write("<log>\n")
        for case in range(10_000):
            file.write(f'<trace>\n<string key="concept:name" value="{case}"/>\n')
            file.writelines(
                f'<event>\n<string key="concept:name" value="task {rng.randrange(24)}"/>\n'
                f'<string key="org:resource" value="{rng.randrange(99)}"/>\n'
                f'<date key="time:timestamp" value="2024-03-01T12:{minute:02}:00.000+01:00"/>\n</event>\n'
                for minute in range(20)
            )
            file.write("</trace>\n")
        file.write("</log>\n")


def drain(messages: Iterable[str], masks: Sequence[str]) -> list[int]:
    """Drain3's group for each message, with its default settings."""
    from drain3 import TemplateMiner  # type: ignore[import-untyped]
    from drain3.masking import MaskingInstruction  # type: ignore[import-untyped]
    from drain3.template_miner_config import TemplateMinerConfig  # type: ignore[import-untyped]

    config = TemplateMinerConfig()
    config.masking_instructions = [MaskingInstruction(mask, "*") for mask in masks]
    miner = TemplateMiner(config=config)
    return [miner.add_log_message(message)["cluster_id"] for message in messages]


def grouping_accuracy(found: Sequence[Hashable], true: Sequence[Hashable]) -> float:
    """The share of lines whose group has exactly the right members."""

    def groups(labels: Sequence[Hashable]) -> set[tuple[int, ...]]:
        members = defaultdict(list)
        for line, label in enumerate(labels):
            members[label].append(line)
        return set(map(tuple, members.values()))

    assert len(found) == len(true)
    return sum(map(len, groups(found) & groups(true))) / len(true)


def events_by_line(db: rr.Database) -> list[Hashable]:
    """The event of each line."""
    events = {
        line: event for key in db for event, (_, line) in zip(db[key], db.sources(key) or (), strict=True)
    }
    return [events[line] for line in sorted(events)]


def xes(path: Path) -> None:
    """Time one XES file."""
    seconds, db = best_of(lambda: rr.read(path))
    print(f"{path.name}: {seconds:.3f} s")
    if find_spec("rustxes"):
        import rustxes  # type: ignore[import-untyped]

        peer, (frame, _) = best_of(lambda: rustxes.import_xes(str(path)), runs=3)
        assert len(frame) == sum(map(len, db.values()))
        target(f"  times faster than rustxes ({peer:.3f} s)", peer / seconds, at_least=2)


def log_speed(path: Path, sequence: str, header: str) -> None:
    """Time the way from a file to its sequences. Both get the same masks, and Drain3 the header's end too."""
    masks = MASKS["numbers and paths"]
    masked, db = best_of(lambda: rr.read(path, sequence=sequence, masks=masks))
    unmasked, _ = best_of(lambda: rr.read(path, sequence=sequence))
    print(
        f"{path.name}, {path.stat().st_size / 1e6:.0f} MB: {masked:.3f} s, and {unmasked:.3f} s without masks"
    )
    if not find_spec("drain3"):
        return
    find_ids, find_header = re.compile(sequence).findall, re.compile(header).match

    def with_drain(masks: Sequence[str]) -> int:
        lines = path.read_text().splitlines()
        messages = (line[found.end() :] for line in lines if (found := find_header(line)))
        sequences = defaultdict(list)
        for line, group in zip(lines, drain(messages, masks), strict=True):
            for key in set(find_ids(line)):
                sequences[key].append(group)
        assert len(sequences) == len(db)
        return sum(map(len, sequences.values()))

    peer, events = best_of(lambda: with_drain(masks), runs=1)
    assert events == sum(map(len, db.values()))
    target(
        f"  times faster than Drain3, both masking numbers and paths ({peer:.2f} s)",
        peer / masked,
        at_least=20,
    )
    bare, _ = best_of(lambda: with_drain([]), runs=1)
    print(f"  times faster than Drain3, neither given masks ({bare:.2f} s): {bare / unmasked:.2f}")


def with_other_ids(text: str, rng: random.Random) -> str:
    """A copy whose long numbers and hexadecimal ids are new, so that no cache can know its lines."""
    swap = str.maketrans("0123456789", "".join(rng.sample("0123456789", 10)))
    shuffle = str.maketrans("0123456789abcdef", "".join(rng.sample("0123456789abcdef", 16)))
    return re.sub(
        r"[0-9a-f-]{32,}|\d{5,}", lambda id: id[0].translate(shuffle if len(id[0]) >= 32 else swap), text
    )


def loghub(folder: Path, name: str, scratch: Path) -> None:
    """Time copies of one of Loghub's logs, and compare its groups with the published ones."""
    source, path = folder / f"{name}_2k.log.gz", scratch / f"{name}.log"
    with gzip.open(folder / f"{name}_2k.log_structured.csv.gz", "rt") as labels:
        messages, true = zip(
            *((row["Content"], row["EventId"]) for row in csv.DictReader(labels)), strict=True
        )
    text, rng = gzip.decompress(source.read_bytes()).decode().rstrip() + "\n", random.Random(0)
    path.write_text("".join(with_other_ids(text, rng) for _ in range(COPIES)), newline="")
    log_speed(path, LOGHUB[name], HEADERS[name])
    for title, masks in MASKS.items():
        ours = grouping_accuracy(events_by_line(rr.read(source, sequence=LOGHUB[name], masks=masks)), true)
        peer = grouping_accuracy(drain(messages, masks), true) if find_spec("drain3") else 0
        target(f"  grouping accuracy in percent, {title}", 100 * ours, at_least=round(100 * peer, 6) - 1e-6)


def large_log(path: Path) -> None:
    """Read 2 GB and learn from it, in a process of its own."""
    piece = "".join(generated_log(200_000))
    with path.open("w") as file:
        for copy in range(2_000_000_000 // len(piece) + 1):
            file.write(piece.replace("order-", f"order-{copy + 100}"))
    seconds, peak = in_child(_LEARN, path)
    size = path.stat().st_size / 1e9
    target(f"GB of memory to read and learn {size:.1f} GB in {seconds:.1f} s", peak / 1e9, at_most=2)


def main() -> None:
    """Run the comparisons."""
    data = public_data()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if data:
            xes(data / "formats" / "bpic2012.xes.gz")
            for name in LOGHUB:
                loghub(data / "formats", name, scratch)
        else:
            generated_xes(scratch / "generated.xes.gz")
            xes(scratch / "generated.xes.gz")
        (scratch / "generated.log").write_text("".join(generated_log(200_000)))
        log_speed(scratch / "generated.log", r"order-\d+", r".*? - \S+ ")
        large_log(scratch / "large.log")


if __name__ == "__main__":
    main()
