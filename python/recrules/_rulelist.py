"""A list of rules that stays in columns, and what it remembers of the data behind them."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, repeat
from typing import TYPE_CHECKING, Any, Self, SupportsIndex, cast, overload

from recrules import _core
from recrules._arguments import Label
from recrules._core.rules import RuleTable
from recrules._files import StrPath
from recrules._job import Job, running
from recrules.database import Database, Sequences, as_database, is_frame
from recrules.errors import InputError
from recrules.rule import Origin, Row, Rule

if TYPE_CHECKING:
    pass


class RuleList(Sequence[Rule]):
    """The storage of a `RuleSet`, which adds the verbs."""

    _table: RuleTable

    _database: Database | None = None
    """The data that the rules were measured on. Files and pickles leave it behind."""

    _known: tuple[Label, ...] | None = None
    """The events of the training data, some perhaps as digests. Without them no event is unseen."""

    _private: frozenset[Label] = frozenset()
    """Events whose names may hold a secret."""

    _recipe: Mapping[str, Any] = {}
    """How the training data was read."""

    parameters: Mapping[str, Any]
    """What made these rules: the call, its settings and what it measured, as JSON values."""

    note: str
    """What a person should know about the result, such as why it is empty."""

    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        listed = list(rules) if isinstance(rules, Iterable) else [rules]
        for rule in listed:
            if not isinstance(rule, Rule):
                raise InputError(f"a RuleSet takes rules such as rr.Rule(['lock'], ['unlock']), not {rule!r}")
        self._table, self.parameters, self.note = RuleTable([rule._row for rule in listed]), {}, ""
        origins = {id(rule._origin): rule._origin for rule in listed if rule._origin.database or rule._row[3]}
        self._private = self._private.union(*{rule._origin.private for rule in listed})
        sources = {id(database): database for database, _ in origins.values()}
        if len(sources) == 1:
            [self._database] = sources.values()
        if self._database is not None:
            self._recipe = self._database._recipe

    @classmethod
    def _found(
        cls, table: RuleTable, database: Database, parameters: Mapping[str, Any], note: str = ""
    ) -> Self:
        """The result of a search in `database`."""
        rules = cls.__new__(cls)
        rules._table, rules._database, rules.parameters, rules.note = table, database, parameters, note
        rules._known, rules._private, rules._recipe = database.alphabet, database._private, database._recipe
        return rules

    def _with(self, table: RuleTable) -> Self:
        """Other rules with the same origin."""
        rules = type(self).__new__(type(self))
        for name in ("_database", "_known", "_private", "_recipe", "parameters"):
            setattr(rules, name, getattr(self, name))
        rules._table, rules.note = table, self.note if len(table) == len(self) else ""
        return rules

    def _take(self, places: Sequence[int]) -> Self:
        rules = self._with(self._table.take(places))
        if "_training" in vars(self):
            rules._training = self._training.take(places)
        return rules

    @cached_property
    def _alphabet(self) -> tuple[Label, ...]:
        return self._table.alphabet()

    @property
    def _origin(self) -> Origin:
        return Origin(self._database, self._private)

    @cached_property
    def _training(self) -> RuleTable:
        """The rules with the sequences that obeyed them, which the gate needs and `mine` does not count."""
        if self._database is None or not self._table.lacks_obedience:
            return self._table
        with running("measuring") as job:
            return self._trained(job)

    def _trained(self, job: Job) -> RuleTable:
        """`_training`, with any work that it takes done within `job`."""
        if "_training" not in vars(self) and self._database is not None and self._table.lacks_obedience:
            self._training = _core.check.with_obedience(self._table, self._database._native, job)
        return self._training

    def _data(self, data: Sequences | StrPath | None) -> Database:
        """`data` as a database, or by default the one that the rules were measured on."""
        if data is not None:
            return self._read(data)
        if self._database is None:
            raise InputError("these rules are not tied to any data; use rules.measure(data) first")
        return self._database

    def _read(self, data: Sequences | StrPath, **limits: Any) -> Database:
        """Files and frames are read as the training data was."""
        if isinstance(data, Database):
            return data
        if names_files(data) or is_frame(data):
            from recrules.readers import read

            return read(data, like=self, **limits)
        return as_database(cast("Sequences", data))

    def _named(self, db: Database) -> Self:
        """The rules with the events of `db` in place of their digests. Those events stay private."""
        from recrules._digests import hidden, revealed

        names = revealed(self._alphabet, db.alphabet)
        rules = self._with(self._table if names == self._alphabet else self._table.renamed(names))
        rules._private |= hidden(db.alphabet, chain(self._alphabet, self._known or ()))
        return rules

    def __len__(self) -> int:
        return len(self._table)

    def _rows(self, names: tuple[Label, ...] | None = None) -> Iterator[Row]:
        size, names = 256, names or self._alphabet
        return chain.from_iterable(self._table.rows(names, at, at + size) for at in range(0, len(self), size))

    def __iter__(self) -> Iterator[Rule]:
        return map(Rule._of, self._rows(), repeat(self._origin))

    @overload
    def __getitem__(self, index: SupportsIndex) -> Rule: ...
    @overload
    def __getitem__(self, index: slice | Iterable[int]) -> Self: ...
    def __getitem__(self, index: SupportsIndex | slice | Iterable[int]) -> Rule | Self:
        """A rule; or a set, for a slice, a list of indices, or a mask with one bool a rule."""
        places = range(len(self))
        if isinstance(index, slice):
            return self._take(places[index])
        if isinstance(index, Iterable):
            items = index.tolist() if hasattr(index, "tolist") else list(index)
            if not (items and isinstance(items[0], bool)):
                return self._take([self._place(item) for item in items])
            if len(items) != len(self):
                raise InputError(f"a mask needs one bool for each of {len(self)} rules, not {len(items)}")
            return self._take([place for place in places if items[place]])
        place = self._place(index)
        return Rule._of(self._table.rows(self._alphabet, place, place + 1)[0], self._origin)

    def _place(self, index: SupportsIndex) -> int:
        place = operator.index(index)
        if not -len(self) <= place < len(self):
            raise IndexError(f"there is no rule {place} among {len(self)}")
        return place % len(self)

    def __contains__(self, rule: object) -> bool:
        return isinstance(rule, Rule) and any(
            self[at] == rule for at in self._table.find(rule._alone()._table)
        )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RuleList):
            return NotImplemented
        return len(self) == len(other) and all(map(operator.eq, self, other))

    def __add__(self, other: Iterable[Rule]) -> Self:
        """These rules and then `other`, as when adding rules of your own to a learned set."""
        more = other if isinstance(other, RuleList) else RuleList(other)
        both = self._with(self._table.joined(more._table))
        both._training = self._training.joined(more._training)
        both._private, both._recipe = self._private | more._private, self._recipe or more._recipe
        if more._known is not None:
            both._known = union(self._known or (), more._known)
        if more._table.has_measures and more._database is not self._database:
            both._database = None if self._table.has_measures else more._database
        return both

    def __getstate__(self) -> dict[str, Any]:
        state = {**vars(self), "_training": self._training}
        return {name: value for name, value in state.items() if name not in ("_database", "_lift")}


def names_files(data: object) -> bool:
    """Whether `data` is a path, a glob, or a list of them."""
    if isinstance(data, list | tuple):
        # A string is no sequence, so a list of strings can only name files.
        return all(isinstance(item, str | os.PathLike) for item in data) and any(
            not isinstance(item, str) or os.sep in item or "*" in item or os.path.exists(item)  # noqa: PTH110
            for item in data
        )
    return isinstance(data, str | os.PathLike)


def union(known: Iterable[Label], more: Iterable[Label]) -> tuple[Label, ...]:
    """The events of both, each text once."""
    return tuple({str(event): event for event in chain(known, more)}.values())
