"""Every feature on a tiny, a typical and a large input, through Python and as a command, beside a yardstick.

`python benches/features.py read save` runs only the rows whose names hold one of these words. The table is
sorted by the distance from the yardstick on the large input. The data is generated.
"""

import gc
import json
import os
import pickle
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple
from xml.parsers import expat

import duckdb
from harness import best_of

import recrules as rr
from recrules.export import DIALECTS

SIZES = {"tiny": (20, 10), "typical": (2_000, 1_000), "large": (50_000, 50_000)}
"""The number of sequences, which have 20 events each, and of the rules and patterns in a result."""

_XES = '<event><string key="concept:name" value="{event}"/></event>\n'
_SLICE = '{{"ph":"X","name":"{event}","pid":1,"tid":{id},"ts":{step},"dur":1}},\n'
_SPAN = '{{"traceId":"{id:032x}","name":"{event}","startTimeUnixNano":"{step}"}}'
FORMATS = {
    # The start of a file, the start of a sequence, an event, the end of a sequence, and the end of a file.
    "txt": ("", "", "{event} ", "\n", ""),
    "spmf": ("", "", "{event} -1 ", "-2\n", ""),
    "texada": ("", "", "{event}\n", "--\n", ""),
    "csv": ("case,event,time\n", "", "c{id},{event},2024-03-01 12:00:{step:02}\n", "", ""),
    "jsonl": ("", "", '{{"case":"c{id}","event":"{event}","time":{step}}}\n', "", ""),
    "xes": ("<log>", "<trace>", _XES, "</trace>", "</log>"),
    "log": ("", "", "2024-03-01 12:00:{step:02} INFO [req-{id}] Did {event} in {step} ms\n", "", ""),
    "otlp": ("", '{"resourceSpans":[{"scopeSpans":[', '{{"spans":[' + _SPAN + "]}},", "{}]}]}\n", ""),
    "chrome": ("[", "", _SLICE, "", '{"ph":"M"}]'),
    "strace": ("", "", '{id} {event}(3, "text", {step}) = 0\n', "", ""),
}  # fmt: skip


def traces(count: int, *, seed: int = 0, faults: float = 0) -> list[list[str]]:
    """Each trace interleaves four of twelve tasks of five steps. A fault loses one step."""
    rng, steps, found = random.Random(seed), ("open", "lock", "write", "unlock", "close"), []
    for _ in range(count):
        tasks = [iter([f"{step}_{task}" for step in steps]) for task in rng.sample("ghijklmnopqr", 4)]
        found.append([next(task) for task in rng.sample(tasks * len(steps), 4 * len(steps))])
        if rng.random() < faults:
            found[-1].pop(rng.randrange(len(found[-1])))
    return found


class Inputs:
    """What the rows work on at one size. Files are written in the current folder when first named."""

    def __init__(self, sequences: int, results: int) -> None:
        self.lists, self.results = traces(sequences), results
        self.db, self.faulty = rr.Database(self.lists), traces(sequences, seed=1, faults=0.05)
        self.today, self.sample = rr.Database(self.faulty), rr.Database(self.lists[:500])
        self.spec = rr.learn(self.db)

    rules = cached_property(lambda it: rr.mine(it.sample, top=it.results, min_confidence=0.1, keep="all"))
    patterns = cached_property(lambda it: rr.mine_patterns(it.sample, top=it.results))
    report = cached_property(lambda it: it.spec.check(it.today))
    kept = cached_property(lambda it: rr.Maintainer(it.db, min_support=0.1))
    frame = cached_property(lambda it: duckdb.read_parquet(it.file("in.parquet")).pl())
    rows = cached_property(lambda it: [(rule.premise, rule.consequent, rule.support) for rule in it.rules])

    def file(self, name: str) -> str:
        """The name, once the file exists. Any other word stays as it is."""
        stem, _, suffix = name.partition(".")
        if Path(name).exists() or stem not in ("in", "today", "rules", "spec", "kept"):
            return name
        if stem not in ("in", "today"):
            getattr(self, stem).save(name)
        elif suffix == "parquet":
            duckdb.read_csv(self.file("in.csv")).write_parquet(name)
        else:
            start, before, each, after, end = FORMATS[suffix]
            bodies = (
                before
                + "".join(each.format(id=id, step=step, event=event) for step, event in enumerate(trace))
                + after
                for id, trace in enumerate(self.lists if stem == "in" else self.faulty, 1)
            )
            Path(name).write_text(start + "".join(bodies) + end)
        return name


Work = Callable[[Inputs], object]


class Row(NamedTuple):
    """A feature in Python, its yardstick, and the words of the command that does the same from files."""

    name: str
    python: Work
    yardstick: str
    command: str = ""


def _text(it: Inputs, suffix: str) -> str:
    return Path(it.file(f"in.{suffix}")).read_text()


def _table(it: Inputs, suffix: str) -> object:
    return duckdb.sql(f"FROM '{it.file(f'in.{suffix}')}'").pl()


def _rewrite(it: Inputs) -> None:
    """Write the last output's bytes again."""
    data = max(Path().glob("out.*"), key=lambda path: path.stat().st_mtime_ns).read_bytes()
    with Path("copy").open("wb") as file:
        file.write(data)
        os.fsync(file.fileno())


def _stream(it: Inputs, feed: Callable[[int, str], object]) -> None:
    for key, trace in enumerate(it.faulty):
        for event in trace:
            feed(key, event)


def _append(it: Inputs) -> None:
    lists: defaultdict[int, list[str]] = defaultdict(list)
    _stream(it, lambda key, event: lists[key].append(event))


YARDSTICKS: dict[str, Work] = {
    **{f"str.split, {kind}": lambda it, kind=kind: _text(it, kind).split() for kind in FORMATS},  # type: ignore[misc]
    **{f"DuckDB, {kind}": partial(_table, suffix=kind) for kind in ("csv", "jsonl", "parquet")},
    "expat": lambda it: expat.ParserCreate().Parse(_text(it, "xes"), True),
    "re.findall of the ids": lambda it: re.findall(r"req-\d+", _text(it, "log")),
    "json.loads, otlp": lambda it: deque(map(json.loads, _text(it, "otlp").splitlines()), 0),
    "json.loads, chrome": lambda it: json.loads(_text(it, "chrome")),
    "json.loads, rules": lambda it: json.loads(Path(it.file("rules.json")).read_bytes()),
    "Polars' sort": lambda it: it.frame.sort("case", "time"),
    "counting the events": lambda it: Counter(chain.from_iterable(it.lists)),
    "appending to lists": _append,
    "mine": lambda it: rr.mine(it.db),
    "mine_patterns": lambda it: rr.mine_patterns(it.db),
    "str of as many rows": lambda it: list(map(str, it.rows)),
    "writing its bytes": _rewrite,
    "Polars' write_parquet": lambda it: it.rules.to_polars().write_parquet("copy"),
}  # fmt: skip

READERS = {
    **{kind: f"str.split, {kind}" for kind in ("txt", "spmf", "texada", "strace")},
    **{kind: f"DuckDB, {kind}" for kind in ("csv", "jsonl", "parquet")},
    **{kind: f"json.loads, {kind}" for kind in ("otlp", "chrome")},
    "xes": "expat",
}
MINE: list[dict[str, Any]] = [
    {"min_support": 0.05}, {"min_confidence": 0.5}, {"min_instance_support": 5}, {"max_premise": 1},
    {"max_consequent": 1}, {"premise_has": "lock_g"}, {"consequent_has": "close_g"}, {"exclude": "lock_g"},
    {"keep": "all"}, {"top": 100},
]  # fmt: skip
PATTERNS: list[dict[str, Any]] = [{"keep": "closed"}, {"keep": "maximal"}, {"top": 100}, {"max_length": 2}]
EVENTS, RESULTS, BYTES = "counting the events", "str of as many rows", "writing its bytes"


def _read(it: Inputs, kind: str, **options: Any) -> None:
    assert len(rr.read(it.file(f"in.{kind}"), **options)) == len(it.db)


def _save(it: Inputs, what: str, suffix: str) -> None:
    getattr(it, what).save(f"out.{suffix}")


def _update(it: Inputs) -> None:
    count = len(it.lists) // 100 + 1
    it.kept.delete(range(count))
    it.kept.add(dict(enumerate(it.lists[:count])))


def rows() -> Iterator[Row]:
    """The features."""
    for kind, yardstick in READERS.items():
        yield Row(f"read {kind}", partial(_read, kind=kind), yardstick, f"info in.{kind}")
    log = partial(_read, kind="log", sequence=r"req-\d+")
    yield Row("read log", log, "re.findall of the ids", r"info in.log --sequence req-\d+")
    yield Row("read frame", lambda it: rr.Database.from_frame(it.frame), "Polars' sort")
    yield Row("read lists", lambda it: rr.Database(it.lists), EVENTS)
    yield Row("reshape", lambda it: it.db.drop_events("lock_g").collapse_repeats(), EVENTS)
    yield Row("iterate sequences", lambda it: list(it.db.values()), EVENTS)
    yield Row("pickle database", lambda it: pickle.loads(pickle.dumps(it.db)), EVENTS)
    for search, command, variants in [("mine", "mine", MINE), ("mine_patterns", "patterns", PATTERNS)]:
        for options in [{}, *variants]:
            flags = "".join(f" --{name.replace('_', '-')} {value}" for name, value in options.items())
            work = partial(lambda call, options, it: call(it.db, **options), getattr(rr, search), options)
            yield Row(command + flags, work, search if options else EVENTS, f"{command} in.txt{flags}")
    yield Row("learn", lambda it: rr.learn(it.db), EVENTS, "learn in.txt")
    yield Row("check", lambda it: it.spec.check(it.today).ok, EVENTS, "check spec.json today.txt")
    yield Row("check, listing violations", lambda it: list(it.spec.check(it.today).violations), EVENTS)
    yield Row("measure", lambda it: it.spec.measure(it.today), EVENTS)
    yield Row("matrix", lambda it: it.spec.matrix(it.today), EVENTS)
    yield Row("monitor", lambda it: _stream(it, it.spec.monitor().feed), "appending to lists")
    yield Row("filter rules", lambda it: it.rules.filter(has="lock_g", min_confidence=0.5), RESULTS)
    yield Row("sort rules", lambda it: it.rules.sort("confidence"), RESULTS)
    yield Row("iterate rules", lambda it: [rule.premise for rule in it.rules], RESULTS)
    yield Row("iterate patterns", lambda it: list(it.patterns), RESULTS)
    yield Row("rules to pandas", lambda it: it.rules.to_pandas(), RESULTS)
    yield Row("rules to Polars", lambda it: it.rules.to_polars(), RESULTS)
    yield Row("patterns to pandas", lambda it: it.patterns.to_pandas(), RESULTS)
    for what, suffixes in [
        ("rules", "json csv parquet html"),
        ("patterns", "json csv spmf"),
        ("report", "json xml csv html"),
    ]:
        for suffix in suffixes.split():
            command = f"check spec.json today.txt -o out.{suffix}" if what == "report" else ""
            yardstick = "Polars' write_parquet" if suffix == "parquet" else BYTES
            yield Row(f"save {what}, {suffix}", partial(_save, what=what, suffix=suffix), yardstick, command)
    yield Row("load rules", lambda it: rr.RuleSet.load(it.file("rules.json")), "json.loads, rules")
    for dialect in DIALECTS:
        work = partial(lambda dialect, it: it.rules.export(dialect), dialect)
        yield Row(f"export {dialect}", work, RESULTS, f"export rules.json --to {dialect}")
    yield Row(
        "maintain", lambda it: rr.Maintainer(it.db), "mine_patterns", "patterns in.txt --state new.state"
    )
    yield Row("update 1%", _update, "mine_patterns", "update used.state --delete 0")
    yield Row("save state", partial(_save, what="kept", suffix="state"), BYTES)
    yield Row("load state", lambda it: rr.Maintainer.load(it.file("kept.state")), "mine_patterns")


def warm(work: Work, it: Inputs) -> float:
    """Seconds, after a first run that makes the inputs and imports what is needed."""
    first, _ = best_of(partial(work, it), 1)
    gc.freeze()  # or each collection would walk through all the inputs
    return min(first, best_of(partial(work, it), 3 if first < 0.05 else 1)[0])


def process(command: str, it: Inputs) -> float:
    """Seconds for the whole process."""
    words = [sys.executable, "-m", "recrules", *map(it.file, command.split())]
    if "used.state" in words:
        shutil.copy(it.file("kept.state"), "used.state")
    seconds, done = best_of(
        partial(subprocess.run, words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE), 1
    )
    assert done.returncode == 0 or (done.returncode == 1 and b"Traceback" not in done.stderr), done.stderr
    return seconds


def main(*words: str) -> None:
    """Print the table, in milliseconds."""
    chosen = [row for row in rows() if not words or any(word in row.name for word in words)]
    python, command, yardstick = defaultdict(list), defaultdict(list), {}
    for size, counts in SIZES.items():
        gc.unfreeze()
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            it = Inputs(*counts)
            for row in chosen:
                python[row].append(warm(row.python, it))
                if size == "large":
                    yardstick[row] = warm(YARDSTICKS[row.yardstick], it)
                if row.command:
                    command[row].append(process(row.command, it))

    def shown(*seconds: float) -> str:
        return " / ".join(f"{each * 1e3:,.{int(each < 0.01)}f}" for each in seconds)

    sizes = " / ".join(SIZES)
    print(f"| feature | Python, ms: {sizes} | command, ms: {sizes} | yardstick, ms: large | ratio |")
    print("|---|--:|--:|---|--:|")
    for row in sorted(chosen, key=lambda row: yardstick[row] / python[row][-1]):
        cells = [
            row.name,
            shown(*python[row]),
            shown(*command[row]),
            f"{row.yardstick}: {shown(yardstick[row])}",
        ]
        print(f"| {' | '.join(cells)} | {python[row][-1] / yardstick[row]:.1f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
