"""Sequences of events, by id."""

from collections.abc import Iterable, Iterator, Mapping, Set
from functools import cached_property
from typing import Any, Self, TypeAlias

from recrules import _core
from recrules._arguments import Label

Events: TypeAlias = Iterable[Label] | Iterable[Label | Set[Label]]
Sequences: TypeAlias = Mapping[Any, Events] | Iterable[Events]
"""A `Database`, or anything that makes one."""


class Database(Mapping[Label, tuple[Any, ...]]):
    """A read-only mapping from a sequence's id to its events.

    >>> db = Database([["lock", "use", "unlock"], ["lock", "exit"]])
    >>> db[1]
    ('lock', 'exit')
    """

    _native: _core.database.Database

    _recipe: Mapping[str, Any] = {}
    """How to read other data the same way: JSON that is safe to commit."""

    _private: frozenset[Label] = frozenset()
    """Events whose names may hold a secret, and are stored only as digests."""

    def __init__(self, sequences: Sequences) -> None:
        if isinstance(sequences, Mapping):
            self._native = _core.database.Database(sequences.values(), list(sequences))
        else:
            self._native = _core.database.Database(sequences, None)

    @classmethod
    def _wrap(cls, native: _core.database.Database) -> Self:
        db = cls.__new__(cls)
        db._native = native
        return db

    @cached_property
    def ids(self) -> tuple[Label, ...]:
        """The ids of the sequences, in order."""
        return self._native.ids()

    @cached_property
    def alphabet(self) -> tuple[Label, ...]:
        """The different events, sorted."""
        return self._native.alphabet()

    def __len__(self) -> int:
        return len(self._native)

    def __iter__(self) -> Iterator[Label]:
        return iter(self.ids)

    def __getitem__(self, key: Label) -> tuple[Any, ...]:
        index = self._native.find(key)
        if index is None:
            raise KeyError(key)
        name = self.alphabet.__getitem__
        if self._native.has_itemsets:
            return tuple(frozenset(map(name, items)) for items in self._native.itemsets(index))
        return tuple(map(name, self._native.sequence(index)))


def as_database(data: Sequences) -> Database:
    """`data` itself if it is a `Database`, or one made from it."""
    return data if isinstance(data, Database) else Database(data)
