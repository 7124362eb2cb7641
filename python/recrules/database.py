"""Sequences of events, by id."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias

from recrules import _core
from recrules._arguments import Label
from recrules._text import counted
from recrules.errors import InputError

if TYPE_CHECKING:
    from recrules._clock import Duration, Time
    from recrules.info import Info

Events: TypeAlias = Iterable[Label] | Iterable[Label | Set[Label]]
Sequences: TypeAlias = Mapping[Any, Events] | Iterable[Events]
"""A `Database`, or anything that makes one."""


class Database(Mapping[Label, tuple[Any, ...]]):
    """A read-only mapping from a sequence's id to its events.

    It is made from lists or arrays of events, which get the ids 0, 1, ..., or from a mapping of ids to them.
    Sets in place of events make a database of itemsets. For files see `read`, and for tables `from_frame`.

    >>> db = Database([["lock", "use", "unlock"], ["lock", "exit"]])
    >>> db[1]
    ('lock', 'exit')
    >>> db
    <Database: 2 sequences, 5 events of 4 kinds>
    """

    _native: _core.database.Database

    _recipe: Mapping[str, Any] = {}
    """How to read other data the same way: JSON that is safe to commit."""

    _private: frozenset[Label] = frozenset()
    """Events whose names may hold a secret, and are stored only as digests."""

    _origin: Mapping[str, Any] = {}
    """The fields of `Info` that only a reader knows."""

    def __init__(self, sequences: Sequences) -> None:
        if isinstance(sequences, Database):
            vars(self).update(vars(sequences))
        elif isinstance(sequences, str | bytes | os.PathLike):
            raise InputError(
                f"{sequences!r:.80} is not a list of sequences; to read a file, use recrules.read"
            )
        elif is_frame(sequences):
            raise InputError("a table is not a list of sequences; use Database.from_frame(table)")
        elif isinstance(sequences, Mapping) or hasattr(sequences, "items"):  # a pandas Series has ids too
            pairs = sequences if isinstance(sequences, Mapping) else _by_id(sequences)
            self._native = _core.database.Database(pairs.values(), list(pairs))
        elif isinstance(sequences, Iterable) and getattr(sequences, "ndim", None) != 0:
            self._native = _core.database.Database(sequences, None)
        else:
            raise InputError(f"expected a list of sequences, such as [['a', 'b']], not {sequences!r:.80}")

    @classmethod
    def _wrap(cls, native: _core.database.Database) -> Self:
        db = cls.__new__(cls)
        db._native = native
        return db

    @classmethod
    def from_frame(
        cls,
        frame: object,
        *,
        sequence: str | Sequence[str] | None = None,
        event: str | Sequence[str] | None = None,
        time: str | Sequence[str] | Literal[False] | None = None,
        **options: Any,
    ) -> "Database":
        """Read a table of one event a row, in any order. It takes the options of `read`.

        The table is a pandas or Polars frame, anything that speaks Arrow, a NumPy record array, or a dict of
        columns.

        >>> table = {"user": [7, 7, 9], "page": ["pay", "cart", "home"], "ts": [2, 1, 5]}
        >>> dict(Database.from_frame(table, sequence="user", event="page", time="ts"))
        {7: ('cart', 'pay'), 9: ('home',)}
        """
        from recrules.readers import read

        if not (is_frame(frame) or isinstance(frame, dict)):
            raise InputError(
                f"from_frame takes a table, not {frame!r:.80}; to read a file, use recrules.read"
            )
        return read(frame, sequence=sequence, event=event, time=time, **options)

    @cached_property
    def ids(self) -> tuple[Label, ...]:
        """The ids of the sequences, in order.

        >>> Database({"k": ["a"], "j": []}).ids
        ('k', 'j')
        """
        return self._native.ids()

    @cached_property
    def alphabet(self) -> tuple[Label, ...]:
        """The different events, sorted.

        >>> Database([["b", "a", "b"]]).alphabet
        ('a', 'b')
        """
        return self._native.alphabet()

    @cached_property
    def info(self) -> "Info":
        """What the database holds, and what was skipped when it was read. Print it.

        >>> Database([["a", "b"], ["a"]]).info.events
        3
        """
        from recrules.info import describe

        return describe(self)

    def times(self, id: Label) -> "tuple[Time, ...] | None":
        """When each event or itemset of a sequence happened, if that is known. Dates come in UTC.

        >>> Database.from_frame({"case": ["k", "k"], "event": ["b", "a"], "time": [5, 2]}).times("k")
        (2, 5)
        """
        from recrules import _clock

        ticks, clock = self._native.ticks(self._index(id)), self._native.clock
        return None if ticks is None or clock is None else tuple(_clock.time(tick, clock) for tick in ticks)

    def sources(self, id: Label) -> tuple[tuple[str, int], ...] | None:
        """The file and the line, or row, of each event or itemset of a sequence, if known. Both count from 1.

        >>> Database.from_frame({"case": ["k", "k"], "event": ["b", "a"], "time": [5, 2]}).sources("k")
        (('<frame>', 2), ('<frame>', 1))
        """
        sources = self._native.sources(self._index(id))
        return None if sources is None else tuple(sources)

    def select(self, ids: Label | Iterable[Label]) -> "Database":
        """Only the sequences with these ids, in the database's order.

        >>> dict(Database([["a"], ["b"], ["c"]]).select([2, 0]))
        {0: ('a',), 2: ('c',)}
        """
        return self._reshape("ids", ids)

    def keep_events(self, events: Label | Iterable[Label]) -> "Database":
        """Only these events. A sequence that loses all of its own stays, empty.

        >>> dict(Database([["a", "x", "b"], ["x"]]).keep_events(["a", "b"]))
        {0: ('a', 'b'), 1: ()}
        """
        return self._reshape("keep_events", events)

    def drop_events(self, events: Label | Iterable[Label]) -> "Database":
        """All but these events.

        >>> Database([["a", "x", "b"]]).drop_events("x")[0]
        ('a', 'b')
        """
        return self._reshape("drop_events", events)

    def rename_events(self, names: Mapping[Any, Label] | Callable[[Any], Label]) -> "Database":
        """Events under new names, from a mapping or a function. Events that get one name become one event.

        >>> Database([["open", "openat", "close"]]).rename_events({"openat": "open"})[0]
        ('open', 'open', 'close')
        """
        return self._reshape("rename_events", names)

    def collapse_repeats(self) -> "Database":
        """The first of each run of equal events.

        >>> Database([["a", "a", "b", "a"]]).collapse_repeats()[0]
        ('a', 'b', 'a')
        """
        return self._reshape("collapse_repeats", True)

    def split_sessions(self, gap: "Duration") -> "Database":
        """Sequences split at each pause longer than `gap`, such as `"30min"`. Ids gain `#1`, `#2`, ...

        >>> table = {"user": [7, 7, 7], "event": ["a", "b", "c"], "time": ["09:00", "09:10", "14:00"]}
        >>> dict(Database.from_frame(table).split_sessions("30min"))
        {'7#1': ('a', 'b'), '7#2': ('c',)}
        """
        return self._reshape("session_gap", gap)

    def group_ties(self) -> "Database":
        """Itemsets of the events of a sequence that share a time.

        >>> table = {"user": [7, 7, 7], "event": ["a", "b", "c"], "time": [1, 1, 2]}
        >>> [sorted(items) for items in Database.from_frame(table).group_ties()[7]]
        [['a', 'b'], ['c']]
        """
        return self._reshape("group_ties", True)

    def flatten(self) -> "Database":
        """Single events in place of itemsets, each set in sorted order.

        >>> Database([[{"y", "x"}, {"z"}]]).flatten()[0]
        ('x', 'y', 'z')
        """
        return self._reshape("flatten", True)

    def _reshape(self, step: str, value: object) -> "Database":
        from recrules._job import running
        from recrules.readers.reshape import apply

        with running("reshaping") as job:
            return apply(self, step, value, job)

    def _index(self, key: object) -> int:
        index = self._native.find(key)
        if index is None:
            raise KeyError(key)
        return index

    def __len__(self) -> int:
        return len(self._native)

    def __iter__(self) -> Iterator[Label]:
        return iter(self.ids)

    def __contains__(self, key: object) -> bool:
        return self._native.find(key) is not None

    def __getitem__(self, key: Label) -> tuple[Any, ...]:
        index, name = self._index(key), self.alphabet.__getitem__
        if self._native.has_itemsets:
            return tuple(frozenset(map(name, items)) for items in self._native.itemsets(index))
        return tuple(map(name, self._native.sequence(index)))

    def __getstate__(self) -> dict[str, Any]:
        """Everything but what is cached."""
        return {name: value for name, value in vars(self).items() if name.startswith("_")}

    def __repr__(self) -> str:
        sequences = counted(len(self), "sequence") + (" of itemsets" if self._native.has_itemsets else "")
        events = counted(self._native.event_count, "item" if self._native.has_itemsets else "event")
        return f"<Database: {sequences}, {events} of {counted(len(self.alphabet), 'kind')}>"

    def _repr_html_(self) -> str:
        from recrules import display

        return display.database(self)


def as_database(data: Sequences) -> Database:
    """`data` itself if it is a `Database`, or one made from it."""
    return data if isinstance(data, Database) else Database(data)


def is_frame(value: object) -> bool:
    """Whether this is a table with named columns."""
    marks = ("columns", "collect_schema", "read_next_batch")
    return any(hasattr(type(value), mark) for mark in marks) or bool(
        getattr(getattr(value, "dtype", None), "names", None)
    )


def _by_id(series: Any) -> dict[Any, Events]:
    pairs = dict(series.items())
    if len(pairs) < len(series):
        raise InputError("the index holds an id twice; make it unique, or pass a list")
    return pairs
