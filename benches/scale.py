"""100 million events from Parquet through learn, check and mine, beside a tenth as many."""

import tempfile
from pathlib import Path

import duckdb
import numpy as np
from harness import in_child, target

LENGTH = 20
FLOWS, STEPS, NOISE = 12, 14, 32  # 200 kinds of event
BATCH = 250_000  # sequences

PIPELINE = """
seconds = {}
def timed(name, work):
    started = time.perf_counter()
    value = work()
    seconds[name] = time.perf_counter() - started
    return value

db = timed("read", lambda: rr.read(sys.argv[1], progress=False))
spec = timed("learn", lambda: rr.learn(db, progress=False))
report = timed("check", lambda: spec.check(db, progress=False))
rules = timed("mine", lambda: rr.mine(db, min_support=0.03, min_confidence=0.5, progress=False))
result = [seconds, db.info.events, len(db.alphabet), len(spec), report.ok, len(rules)]
"""


def traces(count: int, seed: int) -> np.ndarray:
    """Each row runs one of a few flows in order. Most steps are optional, and noise fills the gaps."""
    draw = np.random.default_rng(seed)
    places = np.sort(np.argsort(draw.random((count, LENGTH), dtype=np.float32))[:, :STEPS])
    steps = draw.integers(FLOWS, size=(count, 1)) * STEPS + np.arange(STEPS)
    taken = (draw.random(steps.shape, dtype=np.float32) < 0.8) | (np.arange(STEPS) % 4 == 1)
    events = FLOWS * STEPS + draw.integers(NOISE, size=(count, LENGTH))
    np.put_along_axis(events, places, np.where(taken, steps, np.take_along_axis(events, places, 1)), 1)
    return events.astype(np.uint8)


def write(folder: Path, sequences: int) -> None:
    """Parquet files in time order, with a quarter of a million sequences open at once."""
    for first in range(0, sequences, BATCH):
        events = traces(BATCH, first)
        assert len(np.unique(events.view(f"V{LENGTH}"))) > BATCH // 2
        rows = {  # noqa: F841 (DuckDB finds it by name)
            "id": np.tile(np.arange(first, first + BATCH), LENGTH),
            "kind": events.T.ravel(),
            "tick": np.arange(first * LENGTH, (first + BATCH) * LENGTH),
        }
        table = duckdb.sql(
            "SELECT id AS case_id, 'event ' || kind AS event, make_timestamp(tick) AS time FROM rows"
        )
        table.write_parquet(str(folder / f"{first:09}.parquet"))


def main() -> None:
    """Each size runs in a process of its own."""
    costs = []
    for sequences in (500_000, 5_000_000):
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder), sequences)
            (seconds, events, kinds, learned, passed, mined), peak = in_child(PIPELINE, folder)
        assert (events, kinds, passed) == (sequences * LENGTH, 200, True)
        assert learned > 0 and mined >= 10_000, (learned, mined)  # noqa: PT018
        stages = ", ".join(f"{name} {value:.1f} s" for name, value in seconds.items())
        print(
            f"{events:,} events: {stages}; {learned} and {mined:,} rules; peak {peak / 1e9:.2f} GB",
            flush=True,
        )
        costs.append((sum(seconds.values()), peak))
    target("100 million events, peak GB", peak / 1e9, at_most=4)
    target("time for ten times the data", costs[1][0] / costs[0][0], at_most=12)
    target("memory for ten times the data", costs[1][1] / costs[0][1], at_most=12)


if __name__ == "__main__":
    main()
