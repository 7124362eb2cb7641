"""Data to try things on: traces recorded from a real program, and a generator of synthetic sequences.

The traces are calls to Python's standard library, made by a small service that imports orders into SQLite,
writes reports and makes backups. Each trace is one job. `examples/record_sample.py` is the program.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from recrules.database import Database
from recrules.readers import read

if TYPE_CHECKING:
    from recrules.datasets.quest import generate

__all__ = ["FAULTY_SAMPLE_PATH", "SAMPLE_PATH", "faulty_sample", "generate", "sample"]

SAMPLE_PATH = Path(__file__).with_name("sample.txt")
"""The file behind `sample`, with one trace a line."""

FAULTY_SAMPLE_PATH = Path(__file__).with_name("faulty_sample.txt")
"""The file behind `faulty_sample`, with one trace a line."""


def sample() -> Database:
    """Traces of the service working as it should.

    >>> db = sample()
    >>> len(db), db[0][0]
    (500, 'queue.get')
    """
    return read(SAMPLE_PATH)


def faulty_sample() -> Database:
    """Traces of a later version, which has three bugs that only a few jobs run into.

    It can keep a lock after an error, leave a file open, and forget to commit a transaction.

    >>> db = faulty_sample()
    >>> sum(trace.count("lock.acquire") > trace.count("lock.release") for trace in db.values())
    1
    """
    return read(FAULTY_SAMPLE_PATH)


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # The generator imports NumPy, which takes longer than the whole of `recrules demo`.
        if name != "generate":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from recrules.datasets.quest import generate

        return generate

    def __dir__() -> list[str]:
        return __all__
