"""What changed from one set of rules to another."""

from typing import NamedTuple, Self

from recrules._digests import revealed
from recrules._text import clipped, turnover
from recrules.ruleset import RuleSet


class Comparison(NamedTuple):
    """The result of `RuleSet.compare`."""

    appeared: RuleSet
    """The rules that only the new set has."""

    vanished: RuleSet
    """The rules that only the old set has."""

    before: RuleSet
    """The rules that both have, with their old numbers."""

    after: RuleSet
    """The same rules in the same order, with their new numbers."""

    @classmethod
    def _of(cls, old: RuleSet, new: RuleSet) -> Self:
        first = old._table.renamed(revealed(old._alphabet, new._alphabet))
        second = new._table.renamed(revealed(new._alphabet, old._alphabet))
        places = first.places_in(second)
        return cls(
            appeared=new._take([at for at, place in enumerate(second.places_in(first)) if place is None]),
            vanished=old._take([at for at, place in enumerate(places) if place is None]),
            before=old._take([at for at, place in enumerate(places) if place is not None]),
            after=new._take([place for place in places if place is not None]),
        )

    def _summary(self) -> str:
        return turnover(len(self.appeared), len(self.vanished), len(self.after))

    def _repr_html_(self) -> str:
        from recrules import display

        return display.comparison(self)

    def __repr__(self) -> str:
        lines = [self._summary()]
        for sign, rules in (("+", self.appeared), ("-", self.vanished)):
            lines += [f"{sign} {clipped(str(rule), 200)}" for rule in rules[:10]]
            lines += [f"{sign} and {len(rules) - 10:,} more"] * (len(rules) > 10)
        return "\n".join(lines)
