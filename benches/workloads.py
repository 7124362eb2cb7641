"""What to mine: a table of known answers, the user's own files, or generated data."""

import csv
import gzip
import os
import re
import subprocess
import time
from collections.abc import Callable, Iterator, Sized
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import data_folder, public_data

import recrules as rr

_ENOUGH = 10_000  # results, where the threshold is ours to choose

_GENERATED: dict[str, dict[str, Any]] = {
    "clicks": {"n_sequences": 40_000, "mean_length": 8, "n_events": 2000},
    "words": {"n_sequences": 5000, "mean_length": 30, "n_events": 500, "repetition": 0.2},
    "cases": {"n_sequences": 5000, "mean_length": 15, "n_events": 20, "repetition": 0.3},
    "loops": {"n_sequences": 300, "mean_length": 50, "n_events": 60, "repetition": 0.6},
}


@dataclass(frozen=True)
class Workload:
    """A search, and its data both loaded and as a plain file of one sequence a line."""

    name: str
    db: rr.Database
    path: Path
    min_support: int
    min_confidence: float = 0.5
    count: int | None = None
    """The size of the right answer, if it is known."""


def workloads(task: str, search: Callable[[rr.Database, int], Sized], scratch: Path) -> Iterator[Workload]:
    """The rows for `task` of the workloads.tsv beside the data folder.

    Without that table they are the folder's own files, and without a folder generated data. The threshold is
    then lowered until `search` gives a sizeable answer.
    """
    folder = data_folder()
    if folder and public_data():
        for row in csv.DictReader((folder.parent / "workloads.tsv").read_text().splitlines(), delimiter="\t"):
            if row["task"] == task:
                confidence = float(row["min_confidence"] or 0)
                yield public(row["data"], int(row["min_support"]), confidence, int(row["count"]), scratch)
        return
    sources = sorted(path for path in folder.iterdir() if path.is_file()) if folder else []
    named = ((path.name, rr.read(path)) for path in sources)
    generated = ((name, rr.datasets.generate(**shape)) for name, shape in _GENERATED.items())
    for name, db in named if folder else generated:
        numbers = {event: str(number) for number, event in enumerate(db.alphabet)}
        path = scratch / f"{name}.txt"
        path.write_text("".join(" ".join(map(numbers.__getitem__, events)) + "\n" for events in db.values()))
        support = len(db)
        while support > 2 and len(search(db, support)) < _ENOUGH:
            support = max(2, support * 4 // 5)
        yield Workload(name, db, path, support)


def public(name: str, min_support: int, min_confidence: float, count: int, scratch: Path) -> Workload:
    """A workload on one of the public data sets."""
    path = scratch / f"{name}.txt"
    path.write_bytes(gzip.decompress(Path(data_folder() or "", "sequences", f"{name}.txt.gz").read_bytes()))
    return Workload(name, rr.read(path), path, min_support, min_confidence, count)


def baseline(mode: str, workload: Workload, *, runs: int, printing: bool = False) -> tuple[float, int] | None:
    """The best time and the count of the compiled miner that RECRULES_BASELINE names, if it names one.

    The program takes `MODE FILE MIN_SUPPORT MIN_CONFIDENCE_PERCENT [-q]`, and writes `found=` and `cpu_s=` to
    stderr. The time is `cpu_s`, which leaves out reading; with `printing` it is that of the whole process.
    """
    if not (program := os.environ.get("RECRULES_BASELINE")):
        return None
    percent = round(100 * workload.min_confidence)
    command = [program, mode, str(workload.path), str(workload.min_support), str(percent)]
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        figures = subprocess.run(
            command if printing else [*command, "-q"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            check=True,
        )
        values = dict(re.findall(r"(\w+)=(\S+)", figures.stderr.decode()))
        times.append(time.perf_counter() - started if printing else float(values["cpu_s"]))
    return min(times), int(values["found"])
