"""One sequential pattern."""

from __future__ import annotations

from collections.abc import Iterable, Set
from itertools import chain
from typing import Any, Protocol, Self

from recrules import _arguments, _core
from recrules._arguments import Label
from recrules._job import running
from recrules._text import shown
from recrules.database import Database, Sequences, as_database
from recrules.errors import InputError


class Source(Protocol):
    """What knows the data that a pattern was found in."""

    _private: frozenset[Label]

    @property
    def _database(self) -> Database | None: ...


class _Untied:
    """What a pickled pattern keeps of its source."""

    _database = None

    def __init__(self, private: frozenset[Label]) -> None:
        self._private = private


class Pattern:
    """Events, or itemsets, in time order with any gaps between them. Patterns are equal if their events are.

    >>> pattern = rr.mine_patterns([[{"x", "y"}, {"z"}], [{"x", "y"}, {"w", "z"}]], min_support=2)[0]
    >>> pattern.events, pattern.support, pattern.length
    ((('x', 'y'), ('z',)), 2, 3)
    >>> print(pattern)
    (x y) z
    >>> pattern == Pattern([{"y", "x"}, "z"])
    True
    """

    __slots__ = ("_row", "_source")
    __match_args__ = ("events", "support")

    _row: tuple[tuple[Any, ...], int]
    _source: Source | None

    def __init__(self, events: Label | Iterable[Label | Iterable[Label]], *, support: int = 0) -> None:
        if isinstance(events, Set | dict):
            raise InputError(f"a pattern is in time order, so it must be a list, not {events!r:.80}")
        given: Any = events
        elements = list(given) if _is_collection(given) else [given]
        sets = [set(_arguments.labels(element, "a pattern")) for element in elements]
        if not (sets and all(sets)):
            raise InputError("a pattern needs at least one event, and so does each of its itemsets")
        ordered = tuple(
            tuple(sorted(items, key=lambda item: (isinstance(item, str), item))) for items in sets
        )
        spelled = ordered if any(map(_is_collection, elements)) else tuple(item for [item] in ordered)
        self._row, self._source = (spelled, support and _arguments.count(support, "support")), None

    @classmethod
    def _of(cls, row: tuple[tuple[Any, ...], int], source: Source | None = None) -> Self:
        pattern = cls.__new__(cls)
        pattern._row, pattern._source = row, source
        return pattern

    @property
    def events(self) -> tuple[Any, ...]:
        """The events. In a database of itemsets, each is a sorted tuple of items."""
        return self._row[0]

    @property
    def support(self) -> int:
        """The number of sequences that contain the pattern."""
        return self._row[1]

    @property
    def length(self) -> int:
        """The number of events, or of items."""
        return sum(map(len, self.events)) if self._is_nested else len(self.events)

    @property
    def _is_nested(self) -> bool:
        return isinstance(self.events[0], tuple)

    @property
    def _sets(self) -> tuple[tuple[Label, ...], ...]:
        return self.events if self._is_nested else tuple(zip(self.events))

    def sequences(self, data: Sequences | None = None) -> tuple[Label, ...]:
        """The ids of the sequences that contain the pattern, in the data it came from or in `data`.

        >>> Pattern(["a", "b"]).sequences({"k": ["a", "x", "b"], "j": ["b", "a"]})
        ('k',)
        """
        db = (
            as_database(data)
            if data is not None
            else None
            if self._source is None
            else self._source._database
        )
        if db is None:
            raise InputError("this pattern is not tied to any data; use pattern.sequences(data)")
        with running("searching", n_jobs=1) as job:
            holders = _core.patterns.holders(db._native, [list(map(str, items)) for items in self._sets], job)
        return tuple(map(db._native.id, holders))

    def __eq__(self, other: object) -> bool:
        return self._sets == other._sets if isinstance(other, Pattern) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._sets)

    def __reduce__(self) -> tuple[Any, ...]:
        private = self._source._private.intersection(chain(*self._sets)) if self._source is not None else None
        return self._of, (self._row, _Untied(private) if private else None)

    def __str__(self) -> str:
        def name(item: Label) -> str:
            return repr(item) if self._is_nested and {"(", ")"} & set(str(item)) else shown(item)

        words = (" ".join(map(name, items)).join("()" if items[1:] else ("", "")) for items in self._sets)
        return " ".join(words)

    def __repr__(self) -> str:
        return (
            f"<Pattern {self}: support {self.support}>" if self.support else f"Pattern({list(self.events)})"
        )


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)
