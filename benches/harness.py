"""What the benchmarks share: finding data, timing, and reporting against a target."""

import json
import os
import statistics
import subprocess
import sys
import textwrap
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

missed: list[str] = []
"""The targets that this run has missed."""


def data_folder() -> Path | None:
    """The folder that RECRULES_DATA names."""
    folder = os.environ.get("RECRULES_DATA")
    return Path(folder) if folder else None


def public_data() -> Path | None:
    """That folder, if it holds the public data sets and not the user's own files."""
    folder = data_folder()
    return folder if folder and (folder.parent / "workloads.tsv").exists() else None


def best_of(work: Callable[[], T], runs: int = 5) -> tuple[float, T]:
    """The shortest of several runs in seconds, and the last result."""
    seconds = []
    for _ in range(runs):
        started = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    return min(seconds), result


def target(name: str, value: float, *, at_least: float | None = None, at_most: float | None = None) -> None:
    """Print a figure beside its target, and remember a miss."""
    met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
    goal = f"at least {at_least:g}" if at_least is not None else f"at most {at_most:g}"
    print(f"{name}: {value:,.2f} (target {goal}: {'met' if met else 'MISSED'})", flush=True)
    if not met:
        missed.append(name)


def geometric_mean(ratios: Iterable[float]) -> float:
    """The mean to use for ratios."""
    return statistics.geometric_mean(ratios)


def in_child(code: str, *arguments: object) -> tuple[Any, int]:
    """Run Python code in a process of its own. Returns its variable `result` and its peak bytes."""
    # On Linux, getrusage would count the peak of this process too.
    report = """
import json, pathlib, re, resource
status = pathlib.Path("/proc/self/status")
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
peak = 1024 * int(re.findall(r"VmHWM:\\s*(\\d+)", status.read_text())[0]) if status.exists() else peak
print(json.dumps([result, peak]))
"""
    program = "import sys, time, recrules as rr\n" + textwrap.dedent(code) + report
    result, peak = json.loads(subprocess.check_output([sys.executable, "-c", program, *map(str, arguments)]))
    return result, peak
