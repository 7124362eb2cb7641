"""A list of rules that stays in columns."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, Self

from recrules import _core
from recrules._arguments import Label
from recrules.database import Database
from recrules.rule import Rule


class RuleSet:
    """Rules that were mined, learned or written by hand."""

    _table: _core.rules.RuleTable
    _database: Database | None

    parameters: Mapping[str, Any]
    """What made these rules: the call, its settings and what it measured, as JSON values."""

    note: str
    """What a person should know about the result, such as why it is empty."""

    @classmethod
    def _found(
        cls, table: _core.rules.RuleTable, database: Database, parameters: Mapping[str, Any], note: str = ""
    ) -> Self:
        """The result of a search in `database`."""
        rules = cls.__new__(cls)
        rules._table, rules._database, rules.parameters, rules.note = table, database, parameters, note
        return rules

    @cached_property
    def _alphabet(self) -> tuple[Label, ...]:
        return self._table.alphabet()

    def __len__(self) -> int:
        return len(self._table)

    def __iter__(self) -> Iterator[Rule]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: int) -> Rule:
        premise, consequent, kind, measures, obedience = self._table.row(range(len(self))[index])
        name = self._alphabet.__getitem__
        return Rule(
            tuple(map(name, premise)), tuple(map(name, consequent)), kind, *measures or (), *obedience or ()
        )
