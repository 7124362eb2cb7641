"""Updating maintained patterns against mining them afresh, in memory and on one thread."""

import random
import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import best_of, geometric_mean, target
from workloads import workloads

import recrules as rr

SLIDES = 12


def timed(work: Callable[[], object]) -> float:
    return best_of(work, 1)[0]


def compare(name: str, db: rr.Database, min_support: int) -> tuple[float, float, float]:
    """The gain in deleting 1% and in sliding by a thirtieth, and the dearest update over mining afresh."""
    rng, ids = random.Random(1), list(db)
    rng.shuffle(ids)
    mine = partial(rr.mine_patterns, min_support=min_support, n_jobs=1)
    afresh, _ = best_of(partial(mine, db), 2)
    kept = rr.Maintainer(db, min_support=min_support, n_jobs=1)
    doomed = [ids[start::100] for start in range(3)]
    deletion = statistics.median(timed(partial(kept.delete, part)) for part in doomed)
    assert kept.patterns == mine(kept.database)

    # The window holds 30 of 42 parts, under the same relative threshold.
    parts = [ids[start :: 30 + SLIDES] for start in range(30 + SLIDES)]
    share = min_support / len(db)
    kept = rr.Maintainer(db.select([id for part in parts[:30] for id in part]), min_support=share, n_jobs=1)
    updates, fresh = [], []
    for slide, (old, new) in enumerate(zip(parts[:SLIDES], parts[30:], strict=True)):
        more = db.select(new)
        updates += [timed(partial(kept.add, more)), timed(partial(kept.delete, old))]
        if slide % 4 == 3:
            seconds, expected = best_of(partial(mine, kept.database, min_support=share), 1)
            fresh.append(seconds)
            assert kept.patterns == expected
    window = statistics.mean(fresh)
    gains = afresh / deletion, window / (sum(updates) / SLIDES), max(updates) / window
    print(
        f"{name:12} afresh {afresh * 1e3:5.0f} ms",
        "delete {:5.1f}x  slide {:4.1f}x  worst {:.2f}".format(*gains),
    )
    return gains


def dearest(name: str, db: rr.Database, min_support: int) -> float:
    """The highest cost, over mining afresh, of taking out and putting back ever more of the data."""
    afresh, expected = best_of(partial(rr.mine_patterns, db, min_support=min_support, n_jobs=1), 2)
    kept, updates = rr.Maintainer(db, min_support=min_support, n_jobs=1), []
    for stride in (100, 10, 3):
        part = db.select(db.ids[::stride])
        updates += [timed(partial(kept.delete, part.ids)), timed(partial(kept.add, part))]
    assert kept.patterns == expected
    print(f"{name:12} large updates: worst {max(updates) / afresh:.2f}")
    return max(updates) / afresh


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        loads = workloads(
            "frequent", lambda db, count: rr.mine_patterns(db, min_support=count), Path(scratch)
        )
        tasks = [(load.name, load.db, load.min_support) for load in loads]
    # The patterns of bms1 explode just below its threshold, so it has no margin to gain by.
    deletions, slides, worst = zip(*(compare(*task) for task in tasks if task[0] != "bms1"), strict=True)
    worst += tuple(dearest(*task) for task in tasks)
    target("deleting 1% against mining afresh", geometric_mean(deletions), at_least=10)
    target("sliding by a thirtieth against mining afresh", geometric_mean(slides), at_least=2)
    target("the dearest update over mining afresh", max(worst), at_most=2.5)


if __name__ == "__main__":
    main()
