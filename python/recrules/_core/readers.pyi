from collections.abc import Iterator, Sequence
from typing import final

from .database import Database
from .job import Job

@final
class Lines:
    @staticmethod
    def of_csv(path: str, job: Job, dialect: tuple[int, int, int, int]) -> Lines: ...
    @staticmethod
    def of_json(path: str, job: Job) -> Lines: ...
    def __len__(self) -> int: ...

@final
class Table:
    def __new__(cls, time_format: str | None) -> Table: ...
    def add(
        self,
        job: Job,
        name: str,
        batches: Iterator[tuple[int, list[tuple[str, bytes, bytes, bytes]]]],
        rows: int,
        lines: Lines | None,
    ) -> None: ...
    def finish(self, job: Job, drop_missing: bool) -> tuple[Database, int, str | None]: ...

def head(path: str, size: int) -> str: ...
def read_text(paths: Sequence[str], job: Job, format: str) -> Database: ...
