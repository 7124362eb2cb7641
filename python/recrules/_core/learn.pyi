from collections.abc import Sequence
from typing import TypeAlias

from .database import Database
from .job import Job
from .rules import RuleTable

_Setting: TypeAlias = tuple[int, int, int, int]

def learn(
    job: Job,
    database: Database,
    min_support: int | None,
    min_reliability: tuple[int, int],
    lengths: tuple[int | None, int | None],
    kinds: Sequence[str],
) -> tuple[RuleTable, _Setting, _Setting | None, tuple[int, int] | None]: ...
