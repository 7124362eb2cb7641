"""Tables into a database: a shuffled frame against Polars' own sort, and a large Parquet file's cost."""

import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import duckdb
import numpy as np
from harness import best_of, in_child, target

import recrules as rr

KINDS = 200
LENGTH = 20

LOAD = """
started = time.perf_counter()
db = rr.read(sys.argv[1], progress=False)
result = [time.perf_counter() - started, len(db), db.info.events]
"""


def frame(rows: int = 10_000_000) -> None:
    """Shuffled rows with integer ids, and with text ids."""
    if not find_spec("polars"):
        print("frame: skipped, because Polars is not installed")
        return
    import polars as pl

    draw = np.random.default_rng(0)
    numbered = pl.DataFrame(
        {
            "case": draw.permutation(rows) // LENGTH,
            "event": pl.Series([f"event {kind}" for kind in range(KINDS)]).gather(
                draw.integers(0, KINDS, rows)
            ),
            "time": pl.Series(draw.integers(0, 10**15, rows)).cast(pl.Datetime("us")),
        }
    )
    named = numbered.with_columns(pl.format("user-{}", "case").alias("case"))
    for ids, table in {"integer": numbered, "text": named}.items():
        theirs, _ = best_of(partial(table.sort, "case", "time"), runs=2)
        ours, db = best_of(partial(rr.Database.from_frame, table, progress=False), runs=2)
        assert (len(db), db.info.events) == (rows // LENGTH, rows)
        print(f"frame, {ids} ids: {ours:.2f} s; Polars sorts it in {theirs:.2f} s")
        target(f"frame, {ids} ids, time over Polars' sort", ours / theirs, at_most=2)


def write_events(path: Path, rows: int) -> None:
    """A Parquet file in which neighbouring rows belong to far-apart sequences, and times are in no order."""
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        connection.sql(
            f"""SELECT range * 2654435761 % {rows // LENGTH} AS case_id,
            'event ' || hash(range) % {KINDS} AS event,
            make_timestamp((hash(range, 1) % 1000000000)::BIGINT * 1000000) AS time FROM range({rows})"""
        ).write_parquet(str(path))


def parquet(rows: int = 100_000_000) -> None:
    """A tenth of the rows and all of them, each in a process of its own."""
    costs = []
    with tempfile.TemporaryDirectory() as folder:
        for count in (rows // 10, rows):
            write_events(path := Path(folder, "events.parquet"), count)
            (seconds, sequences, events), peak = in_child(LOAD, path)
            assert (sequences, events) == (count // LENGTH, count)
            print(f"Parquet, {count:,} events: {seconds:.1f} s, peak {peak / 1e9:.2f} GB")
            costs.append((seconds, peak))
    target("Parquet, peak GB", peak / 1e9, at_most=3)
    target("Parquet, time for ten times the data", seconds / costs[0][0], at_most=12)
    target("Parquet, memory for ten times the data", peak / costs[0][1], at_most=12)


def main() -> None:
    """Run both benchmarks."""
    parquet()
    frame()


if __name__ == "__main__":
    main()
