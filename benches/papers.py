"""Both papers' experiments again, on data generated with their parameters. Writes papers.png.

BOB and the sweep are Rust and LKL08 is Python, so compare those by candidates examined, not by time.
MA_D and GSP are both Python.
"""

import random
import sys
from collections import defaultdict
from collections.abc import Callable, Sized
from functools import partial
from itertools import count
from typing import Any, TypeAlias

from harness import best_of
from matplotlib.figure import Figure

import recrules as rr
from recrules import _arguments, _core
from recrules._job import running
from recrules.mining import _Query

Cost: TypeAlias = tuple[float, int, int]
"""Seconds, candidates examined, and results."""

Panel: TypeAlias = dict[str, dict[float, Cost]]
"""For each algorithm, its cost at each threshold."""


def in_rust(db: rr.Database, support: float, confidence: float, *, bob: bool) -> Cost:
    """One thread."""
    query = _Query(
        _arguments.support_count(support, len(db)), _arguments.ratio(_arguments.share(confidence, ""))
    )
    with running("mining", n_jobs=1, progress=False) as job:
        seconds, table = best_of(partial(_core.mine.mine, db._native, query, bob, job), 1)
        return seconds, job.examined, len(table)


def in_python(reference: Callable[..., Sized], *arguments: Any, **options: Any) -> Cost:
    """A reference algorithm, which reports each candidate."""
    calls = count()
    seconds, found = best_of(partial(reference, *arguments, on_candidate=lambda _: next(calls), **options), 1)
    return seconds, next(calls), len(found)


def rules(db: rr.Database, thresholds: dict[float, tuple[float, float]]) -> Panel:
    """The three algorithms at each support and confidence."""
    panel: Panel = defaultdict(dict)
    for x, pair in thresholds.items():
        panel["LKL08 (Python)"][x] = in_python(rr.reference.lkl08, db, *pair)
        panel["BOB (Rust)"][x] = in_rust(db, *pair, bob=True)
        panel["sweep (Rust)"][x] = in_rust(db, *pair, bob=False)
    return panel


def by_support(*percents: float) -> dict[float, tuple[float, float]]:
    """These supports, at the paper's confidence of 50%."""
    return {percent: (percent / 100, 0.5) for percent in percents}


def maintenance(db: rr.Database, supports: list[float], *, whole_sequences: bool) -> Panel:
    """A random tenth of the sequences goes, or one transaction from each of them."""
    draw, panel = random.Random(0), defaultdict[str, dict[float, Cost]](dict)
    remaining = [list(sequence) for sequence in db.values()]
    for index in draw.sample(range(len(db)), len(db) // 10):
        if whole_sequences:
            remaining[index].clear()
        elif len(remaining[index]) > 1:
            del remaining[index][draw.randrange(len(remaining[index]))]
    rest = rr.Database([sequence for sequence in remaining if sequence])
    for support in supports:
        old = {pattern.events: pattern.support for pattern in rr.mine_patterns(db, min_support=support)}
        before = _arguments.support_count(support, len(db))
        panel["GSP afresh"][100 * support] = in_python(rr.reference.gsp, rest, support)
        panel["MA_D"][100 * support] = in_python(rr.reference.ma_d, old, rest, support, old_min_count=before)
    return panel


def main(picture: str = "papers.png") -> None:
    """Print each cost, and plot them all."""
    long = rr.datasets.generate(5000, mean_length=64, n_events=10_000, repetition=0.5)
    short = rr.datasets.generate(10_000, mean_length=31, n_events=10_000, repetition=0.5)
    baskets = rr.datasets.generate(
        10_000, mean_length=8, itemset_size=8, pattern_length=8, pattern_itemset_size=8
    )
    by_confidence = {x: (0.003, x / 100) for x in (50, 70, 90)}
    shares = [0.1, 0.05, 0.03]
    experiments = {
        ("D5C20N10R0.5, confidence 50%", "support"): partial(rules, long, by_support(2.4, 1, 0.6)),
        ("D10C10N10R0.5, confidence 50%", "support"): partial(rules, short, by_support(0.5, 0.3, 0.2)),
        ("D10C10N10R0.5, support 0.3%", "confidence"): partial(rules, short, by_confidence),
        ("Deleting sequences", "support"): partial(maintenance, baskets, shares, whole_sequences=True),
        ("Deleting transactions", "support"): partial(maintenance, baskets, shares, whole_sequences=False),
    }
    figure = Figure(figsize=(15, 5.5), layout="constrained")
    for ((title, varied), run), axes in zip(
        experiments.items(), figure.subplots(2, 5, sharex="col").T, strict=True
    ):
        panel = run()
        assert len({tuple(cost[2] for cost in costs.values()) for costs in panel.values()}) == 1
        for name, costs in panel.items():
            for x, (seconds, examined, found) in costs.items():
                print(
                    f"{title}, {varied} {x:g}%, {name}: {seconds:.3f} s, {examined:,} tried, {found:,} found"
                )
            for measure, plot in enumerate(axes):
                plot.semilogy(list(costs), [cost[measure] for cost in costs.values()], marker="o", label=name)
        axes[0].set(title=title, ylabel="seconds")
        axes[1].set(xlabel=f"{varied}, %", ylabel="candidates examined")
        axes[0].legend(fontsize="small")
    figure.savefig(picture, dpi=90)


if __name__ == "__main__":
    main(*sys.argv[1:])
