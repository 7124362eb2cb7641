"""Mining rules: the sweep against BOB and a compiled baseline, on one thread and on two, and as a command."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from harness import best_of, geometric_mean, in_child, public_data, target
from workloads import Workload, baseline, public, workloads

import recrules as rr

PEAK = """
path, support, confidence = sys.argv[1:]
result = len(rr.mine(rr.read(path), min_support=int(support), min_confidence=float(confidence)))
"""


def mine(workload: Workload, **options: Any) -> int:
    """The number of rules, which must be the known one."""
    thresholds = {"min_support": workload.min_support, "min_confidence": workload.min_confidence}
    count = len(rr.mine(workload.db, **{"n_jobs": 1, "progress": False, **thresholds, **options}))
    assert workload.count in (None, count), f"{workload.name}: {count} rules, not {workload.count}"
    return count


def sweep(loads: list[Workload]) -> None:
    """One thread, on a loaded database."""
    ratios = []
    for load in loads:
        ours, count = best_of(partial(mine, load))
        _, peak = in_child(PEAK, load.path, load.min_support, load.min_confidence)
        line = f"{load.name:10} {count:8,} rules  sweep {ours * 1e3:6.1f} ms  peak {peak / 1e6:4.0f} MB"
        if theirs := baseline("sweep", load, runs=5):
            assert theirs[1] == count
            ratios.append(theirs[0] / ours)
            line += f"  baseline sweep {theirs[0] * 1e3:6.0f} ms  {ratios[-1]:5.1f}x"
        print(line, flush=True)
        assert peak < 300e6 or load.count is None
    if ratios:
        target("sweep over baseline sweep, geometric mean", geometric_mean(ratios), at_least=10)
        target("sweep over baseline sweep, lowest", min(ratios), at_least=3)


def bob(loads: list[Workload]) -> None:
    """The paper's algorithm, one thread."""
    over_bob, over_baseline = [], []
    for load in loads:
        (ours, count), (paper, paper_count) = (
            best_of(partial(mine, load)),
            best_of(partial(mine, load, algorithm="bob"), 1),
        )
        assert paper_count == count
        over_bob.append(paper / ours)
        line = f"{load.name:10} sweep {ours * 1e3:6.1f} ms  bob {paper:6.2f} s  {over_bob[-1]:5.0f}x"
        if theirs := baseline("bob", load, runs=1):
            over_baseline.append(theirs[0] / paper)
            line += f"  baseline bob {theirs[0]:6.2f} s"
        print(line, flush=True)
    print(f"sweep over bob, geometric mean: {geometric_mean(over_bob):.0f}")
    if over_baseline:
        target("bob over baseline bob, lowest", min(over_baseline), at_least=1)


def threads(loads: list[Workload]) -> None:
    """Each threshold is lowered until one thread needs a second."""
    ratios = []
    for load in loads:
        support, one = load.min_support, 0.0
        while one < 1 and support > 2:
            support = min(support - 1, support * 9 // 10)
            longer = Workload(load.name, load.db, load.path, support, load.min_confidence)
            one, count = best_of(partial(mine, longer), 1)
        if one >= 1:
            one = min(one, best_of(partial(mine, longer), 1)[0])
            two, same = best_of(partial(mine, longer, n_jobs=2), 2)
            assert same == count
            ratios.append(one / two)
            print(f"{load.name:10} support {support:4}  one {one:5.2f} s  two {two:5.2f} s  {one / two:.2f}x")
    if ratios:
        target("two threads over one, lowest", min(ratios), at_least=1.7)


def command(loads: list[Workload]) -> None:
    """The whole process, with reading and printing, on all cores."""
    for load in loads:
        thresholds = ["--min-support", str(load.min_support), "--min-confidence", str(load.min_confidence)]
        words = [sys.executable, "-m", "recrules", "mine", str(load.path), *thresholds]
        ours, _ = best_of(partial(subprocess.run, words, stdout=subprocess.DEVNULL, check=True), 3)
        print(f"{load.name:10} recrules mine {ours * 1e3:5.0f} ms", flush=True)
        if (theirs := baseline("sweep", load, runs=1, printing=True)) and theirs[0] > 1.5:
            target(f"{load.name}, whole process over the baseline's", theirs[0] / ours, at_least=5)


def long_traces(scratch: Path) -> None:
    """System calls, up to 7,034 a trace, at 100% support and confidence."""
    if not public_data():
        return
    load = public("lpr", 518, 1.0, 3465, scratch)
    ours, _ = best_of(partial(mine, load), 3)
    print(f"lpr        sweep {ours:.2f} s")
    if theirs := baseline("sweep", load, runs=1):
        target("lpr over baseline sweep", theirs[0] / ours, at_least=10)


def main(*parts: str) -> None:
    """Run the parts that are named, or all."""
    with tempfile.TemporaryDirectory() as scratch:
        search = lambda db, support: rr.mine(db, min_support=support, min_confidence=0.5)  # noqa: E731
        loads = list(workloads("rules", search, Path(scratch)))
        for part in (sweep, bob, threads, command):
            if not parts or part.__name__ in parts:
                part(loads)
        if not parts or "long_traces" in parts:
            long_traces(Path(scratch))


if __name__ == "__main__":
    main(*sys.argv[1:])
