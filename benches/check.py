"""How fast rules are checked and written.

Run `python benches/check.py`. The large database has 20 million events, or as many as EVENTS says.
"""

import io
import os
import resource

import harness
import numpy as np
import polars as pl

import recrules as rr
from recrules.rule import KINDS

LENGTH = 20


def sequences(events: int) -> tuple[rr.Database, int]:
    """Random sequences over 200 events, and how many end in a 0 that no 1 follows."""
    codes = np.random.default_rng(0).integers(200, size=(events // LENGTH, LENGTH), dtype=np.uint8)
    last_zero, last_one = (
        ((codes == code) * np.arange(1, LENGTH + 1, dtype=np.uint8)).max(axis=1) for code in (0, 1)
    )
    ids = np.arange(len(codes), dtype=np.uint32).repeat(LENGTH)
    frame = pl.DataFrame({"id": ids, "event": codes.ravel()})
    return rr.Database.from_frame(frame, sequence="id", event="event"), int((last_zero > last_one).sum())


def few_rules() -> None:
    """Ten rules of all kinds on many events, and on a tenth of them."""
    rules = rr.RuleSet(
        [rr.Rule(2 * n, 2 * n + 1, kind=KINDS[n % 4]) for n in range(8)]
        + [rr.Rule([20, 21], [22, 23], kind=kind) for kind in KINDS[:2]]
    )

    def seconds_for(events: int) -> float:
        db, violating = sequences(events)
        seconds, report = harness.best_of(lambda: rules.check(db), runs=3)
        assert [finding.violating for finding in report.findings if finding.index == 0] == [violating]
        print(f"10 rules on {events:,} events: {seconds:.3f} s, {len(report.violations):,} violations")
        return seconds

    events = int(os.environ.get("EVENTS", 20_000_000))
    small = seconds_for(events // 10)
    harness.target("time for ten times the events, as a ratio", seconds_for(events) / small, at_most=12)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    harness.target("peak memory in GB, building the data included", peak, at_most=4)


def many_rules() -> None:
    """Mined rules on their own data, and written as a pipe gets them."""
    db = rr.Database(np.random.default_rng(0).integers(10, size=(10_000, LENGTH)).tolist())
    mined = rr.mine(db, top=170_000, min_confidence=0.1)
    rules = mined[:100_000]
    seconds, measured = harness.best_of(lambda: rules.measure(db), runs=2)
    print(f"measuring {len(rules):,} rules on {len(db):,} sequences: {seconds:.2f} s")
    seconds, report = harness.best_of(lambda: measured.check(db), runs=2)
    assert len(report.violations) == sum((rule.triggered or 0) - (rule.satisfied or 0) for rule in rules)
    print(f"checking them: {seconds:.2f} s, {len(report.violations):,} violations")

    text = io.BytesIO()
    mined._sheet().write(text, csv=True)
    assert text.getvalue().count(b"\n") == 170_001
    with open(os.devnull, "wb") as sink:  # noqa: PTH123
        seconds, _ = harness.best_of(lambda: mined._sheet().write(sink, csv=True))
    harness.target("milliseconds to write 170,000 rules as CSV", 1000 * seconds, at_most=25)


def main() -> None:
    """Run every benchmark."""
    few_rules()
    many_rules()


if __name__ == "__main__":
    main()
