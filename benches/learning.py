"""`learn`: against pm4py's Declare discovery and conformance, and on large and long inputs.

Pass a number of events, such as 100000000, to measure scaling up to that size.
"""

import os
import sys
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
import pyarrow as pa
from harness import best_of, public_data, target
from numpy.typing import NDArray

import recrules as rr

PROCEDURES, STEPS = 40, 5


def procedures(sequences: int, calls: int, *, distinct: float = 0.6) -> rr.Database:
    """Calls of procedures that each open, take three steps in any order, and close: 200 kinds of event."""
    random = np.random.default_rng(0)
    originals = int(sequences * distinct)
    steps = np.tile(np.arange(STEPS, dtype=np.uint8), (originals, calls, 1))
    steps[..., 1:-1] = random.permuted(steps[..., 1:-1], axis=2)
    steps += STEPS * random.integers(PROCEDURES, size=(originals, calls, 1), dtype=np.uint8)
    copies = random.integers(originals, size=sequences - originals)
    events: NDArray[np.uint8] = np.concatenate([steps, steps[copies]]).ravel()
    ids = np.repeat(np.arange(sequences, dtype=np.int32), calls * STEPS)
    return rr.Database.from_frame(pa.table({"id": ids, "event": events}), sequence="id", event="event")


def scaling(name: str, sequences: int, calls: int) -> None:
    seconds = []
    for count in (sequences // 10, sequences):
        db = procedures(count, calls)
        taken, spec = best_of(lambda db=db: rr.learn(db), runs=1 if count * calls > 1_000_000 else 3)  # type: ignore[misc]
        assert all(rr.Rule(first + 1, first + 4) in spec for first in range(0, 200, STEPS)), spec.note
        print(f"{name}, {count * calls * STEPS:,} events: {taken:.2f} s. {spec.note}", flush=True)
        seconds.append(taken)
    target(f"{name}: time for ten times the data", seconds[1] / seconds[0], at_most=12)


def against_pm4py(sequences: Sequence[Sequence[Any]]) -> None:
    """Response and precedence are `eventually` and `before` with one event a side."""
    import pandas as pd
    import pm4py

    rows = [(str(case), str(event)) for case, events in enumerate(sequences) for event in events]
    frame = pd.DataFrame(rows, columns=["case:concept:name", "concept:name"])
    frame["time:timestamp"] = pd.to_datetime(frame.index, unit="s", utc=True)
    db = rr.Database([list(map(str, events)) for events in sequences])
    kinds = {"response": "eventually", "precedence": "before"}

    def discover() -> Any:
        return pm4py.discover_declare(frame, set(kinds), min_support_ratio=0.01, min_confidence_ratio=0.99)

    def learn() -> rr.RuleSet:
        return rr.learn(
            db, min_support=0.01, min_reliability=0.99, max_premise=1, max_consequent=1, kinds=kinds.values()
        )

    (theirs, model), (ours, spec) = best_of(discover, runs=1), best_of(learn)
    constraints = [
        rr.Rule(*(pair if template == "response" else pair[::-1]), kind=kind)
        for template, kind in kinds.items()
        for pair in model[template]
    ]
    print(
        f"pm4py: {len(constraints)} constraints in {theirs:.2f} s; learn: {len(spec)} in {ours * 1e3:.1f} ms"
    )
    target("learn, times faster than pm4py's discovery", theirs / ours, at_least=100)

    same = rr.RuleSet(constraints)
    theirs, verdicts = best_of(lambda: pm4py.conformance_declare(frame, model), runs=1)
    ours, violating = best_of(lambda: same.check(db).violating_ids)
    unfit = sum(not verdict["is_fit"] for verdict in verdicts)
    print(f"pm4py: {unfit:,} unfit in {theirs:.2f} s; check: {len(violating):,} in {ours * 1e3:.1f} ms")
    assert unfit == len(violating)
    target("check, times faster than pm4py's conformance", theirs / ours, at_least=100)


def read(names: Iterable[str]) -> list[Sequence[Any]]:
    folder = public_data()
    if folder is None:
        return list(procedures(1000, 4).values())
    return list(rr.read([folder / "sequences" / f"{name}.txt.gz" for name in names]).values())


def main(events: int = 10_000_000) -> None:
    if find_spec("pm4py") is None:
        print("pm4py is not installed; skipping the comparison")
    else:
        os.environ.setdefault("PM4PY_SHOW_PROGRESS_BAR", "False")
        against_pm4py(read(["hdfs", "hdfs_abnormal"]))
    scaling("short sequences", events // 20, 4)
    scaling("long traces", events // 10_000, 2000)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
