"""Raw logs, XES process logs and program traces."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from recrules import _core
from recrules._job import Job


class Reading(NamedTuple):
    """What a reader returns."""

    native: _core.database.Database
    skipped: dict[str, int]
    """How much was left out, by reason."""
    settings: dict[str, Any]
    """Options that read later files the same way: JSON that is safe to commit."""
    private: frozenset[str] = frozenset()
    """Events whose names may hold a secret."""


def read_log(
    paths: list[str],
    job: Job,
    *,
    sequence: str | None = None,
    masks: Sequence[str] = (),
    templates: Mapping[str, Any] | None = None,
) -> Reading:
    """Read raw text."""
    raise NotImplementedError


def read_xes(
    paths: list[str], job: Job, *, event: str | Sequence[str] | None = None, lifecycle: str | None = None
) -> Reading:
    """Read XES."""
    raise NotImplementedError


def read_otlp(paths: list[str], job: Job) -> Reading:
    """Read OTLP."""
    raise NotImplementedError


def read_chrome(paths: list[str], job: Job) -> Reading:
    """Read Chrome trace JSON."""
    raise NotImplementedError


def read_strace(paths: list[str], job: Job, *, sequence: str = "process") -> Reading:
    """Read strace's output."""
    raise NotImplementedError
