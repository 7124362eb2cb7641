"""Mining sequential patterns."""

from typing import Any, Literal, NamedTuple

from recrules import _arguments, _core
from recrules._arguments import Threshold
from recrules._job import Job, running
from recrules.database import Database, Sequences, as_database
from recrules.pattern import Pattern
from recrules.patternset import PatternSet

__all__ = ["Pattern", "PatternSet", "mine_patterns"]

KEEPS = ("all", "closed", "maximal")


class _Query(NamedTuple):
    """The arguments of `mine_patterns`, checked and exact."""

    min_support: int
    keep: str = "all"
    max_length: int | None = None
    top: int | None = None


def mine_patterns(
    db: Sequences,
    *,
    min_support: Threshold | None = None,
    keep: Literal["all", "closed", "maximal"] = "all",
    max_length: int | None = None,
    top: int | None = None,
    n_jobs: int = -1,
    progress: bool | None = None,
    timeout: float | None = None,
    max_memory: int | str | None = None,
    client: Any = None,
) -> PatternSet:
    """The sequences of events, or of itemsets, that enough sequences contain with any gaps.

    Patterns come by support and length, both descending, and then by their events.

    >>> visits = [["home", "cart", "pay"], ["home", "help", "pay"], ["home"]]
    >>> [(pattern.events, pattern.support) for pattern in mine_patterns(visits, min_support=2)]
    [(('home',), 3), (('home', 'pay'), 2), (('pay',), 2)]

    Args:
        db: A `Database`, or lists of events or of sets.
        min_support: The sequences that must contain a pattern. An int is a count; a float, a `Fraction` or
            `"7%"` is a share. By default 10%, or 1 sequence with `top`.
        keep: `"closed"` drops a pattern if a longer one with the same support contains it, and `"maximal"`
            if any longer frequent one does.
        max_length: The most items in a pattern. Closed and maximal are judged within this limit.
        top: Only the first so many patterns. For all and closed ones the search finds its own threshold.
        n_jobs, progress, timeout, max_memory, client: As for `mine`.
    """
    db = as_database(db)
    if min_support is None:
        min_support = "10%" if top is None else 1
    query = _Query(
        _arguments.support_count(min_support, len(db)),
        _arguments.choice(keep, "keep", KEEPS),
        _arguments.optional_count(max_length, "max_length"),
        _arguments.optional_count(top, "top"),
    )
    advice = "raise min_support" + (", keep only closed patterns" if keep == "all" and top is None else "")
    with running(
        "mining",
        n_jobs=n_jobs,
        progress=progress,
        timeout=timeout,
        max_memory=max_memory,
        client=client,
        advice=f"{advice} or lower max_length",
    ) as job:
        table = _core.patterns.mine(db._native, query, job)
        note = "" if len(table) else why_empty(db, query.min_support, job)
    parameters = {"call": "mine_patterns", "sequences": len(db), **query._asdict()}
    return PatternSet._found(table, db._native.has_itemsets, lambda: db, db._private, parameters, note)


def why_empty(db: Database, min_support: int, job: Job) -> str:
    """The note of a result without patterns."""
    commonest = _core.patterns.mine(db._native, _Query(1, max_length=1, top=1), job)
    for _, most in commonest.rows(commonest.alphabet(), 0, 1, False):
        return (
            f"No patterns: min_support asks for {min_support:,} of the {len(db):,} sequences, and no "
            f"event is in more than {most:,}; lower it."
        )
    return f"No patterns: the data holds no {'events' if db else 'sequences'}."
