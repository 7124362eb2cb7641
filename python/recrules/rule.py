"""One rule."""

from __future__ import annotations

from collections.abc import Iterable, Set
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

from recrules import _arguments
from recrules._arguments import Label
from recrules._text import joined
from recrules.errors import InputError

if TYPE_CHECKING:
    from recrules.database import Database, Sequences
    from recrules.evidence import Evidence
    from recrules.ruleset import RuleSet

KINDS = ("eventually", "before", "paired", "paired-before")
MEASURES = ("support", "instance_support", "satisfied", "triggered")
OBEDIENCE = ("obeying", "triggering")
SHARES = ("confidence", "reliability", "density")

Row: TypeAlias = tuple[
    str, tuple[Label, ...], tuple[Label, ...], tuple[int, ...] | None, tuple[int, ...] | None
]
"""Kind, premise, consequent, `MEASURES` and `OBEDIENCE`."""

# For each kind: what stands between its sides, and how it reads.
_WORDS = {
    "eventually": ("->", "Whenever {} happens, {} eventually follows."),
    "before": ("-> earlier", "Whenever {} happens, {} came before."),
    "paired": ("-> its own later", "Each {} has its own later {}."),
    "paired-before": ("-> its own earlier", "Each {} has its own earlier {}."),
}


class Origin(NamedTuple):
    """What a rule takes along from its set."""

    database: Database | None
    private: frozenset[Label]


_BY_HAND = Origin(None, frozenset())


class Rule:
    """What must happen around each occurrence of a premise.

    Both sides are events in time order, with any gaps between them; a bare string is one event. `kind` is

    - `"eventually"`: after the premise, the consequent follows;
    - `"before"`: the consequent came before the premise's first event;
    - `"paired"` or `"paired-before"`: each premise event has a later, or an earlier, consequent event of
      its own, matched like brackets.

    Rules are equal if their kinds and sides are. A measure is None until the rule has been measured.

    >>> rule = Rule(["open", "lock"], "unlock")
    >>> print(rule)
    open lock -> unlock
    >>> rule.sentence
    'Whenever open then lock happens, unlock eventually follows.'
    """

    __slots__ = ("_origin", "_row")
    __match_args__ = ("premise", "consequent", "kind")

    _row: Row
    _origin: Origin

    def __init__(
        self,
        premise: Label | Iterable[Label],
        consequent: Label | Iterable[Label],
        *,
        kind: str = "eventually",
    ) -> None:
        _arguments.choice(kind, "kind", KINDS)
        first, second = _side(premise, "premise"), _side(consequent, "consequent")
        if kind.startswith("paired") and (len(first + second) > 2 or str(first[0]) == str(second[0])):
            raise InputError(
                f"a {kind} rule takes two different events, one a side, not {first} and {second}"
            )
        self._row, self._origin = (kind, first, second, None, None), _BY_HAND

    @classmethod
    def _of(cls, row: Row, origin: Origin = _BY_HAND) -> Self:
        rule = cls.__new__(cls)
        rule._row, rule._origin = row, origin
        return rule

    @property
    def kind(self) -> str:
        """One of "eventually", "before", "paired" and "paired-before"."""
        return self._row[0]

    @property
    def premise(self) -> tuple[Label, ...]:
        """The events that trigger the rule."""
        return self._row[1]

    @property
    def consequent(self) -> tuple[Label, ...]:
        """The events that the rule asks for."""
        return self._row[2]

    @property
    def support(self) -> int | None:
        """The sequences that contain the whole rule."""
        return counts[0] if (counts := self._row[3]) else None

    @property
    def instance_support(self) -> int | None:
        """The occurrences of the whole rule."""
        return counts[1] if (counts := self._row[3]) else None

    @property
    def satisfied(self) -> int | None:
        """The occurrences of the premise at which the rule holds."""
        return counts[2] if (counts := self._row[3]) else None

    @property
    def triggered(self) -> int | None:
        """The occurrences of the premise."""
        return counts[3] if (counts := self._row[3]) else None

    @property
    def confidence(self) -> float | None:
        """`satisfied / triggered`, if the rule was triggered."""
        return counts[2] / counts[3] if (counts := self._row[3]) and counts[3] else None

    @property
    def obeying(self) -> int | None:
        """The sequences that trigger the rule and violate it nowhere. `mine` does not count them."""
        return counts[0] if (counts := self._row[4]) else None

    @property
    def triggering(self) -> int | None:
        """The sequences that contain the premise. `mine` does not count them."""
        return counts[1] if (counts := self._row[4]) else None

    @property
    def reliability(self) -> float | None:
        """`obeying / triggering`, if the rule was triggered."""
        return counts[0] / counts[1] if (counts := self._row[4]) and counts[1] else None

    @property
    def length(self) -> int:
        """The events on both sides."""
        return len(self.premise) + len(self.consequent)

    @property
    def density(self) -> float:
        """The different events on both sides, over `length`."""
        return len({*self.premise, *self.consequent}) / self.length

    @property
    def lift(self) -> float | None:
        """See `RuleSet.lift`, which is faster for many rules. Each use scans the rule's data."""
        if self._origin.database is None:
            return None
        part, whole = self._alone()._column("lift").ratio(0)
        return part / whole if whole else None

    @property
    def sentence(self) -> str:
        """The rule in plain words."""
        return _WORDS[self.kind][1].format(joined(self.premise, " then "), joined(self.consequent, " then "))

    def evidence(self, data: Sequences | None = None) -> Evidence:
        """The sequences behind the rule's numbers, in the data it came from or in `data`.

        >>> evidence = Rule("lock", "unlock").evidence({"a": ["lock", "unlock"], "b": ["lock"], "c": []})
        >>> evidence.obeying, evidence.violating
        (('a',), ('b',))
        """
        from recrules.evidence import Evidence

        return Evidence(self, self._alone()._data(data))

    def _alone(self) -> RuleSet:
        from recrules.ruleset import RuleSet

        return RuleSet([self])

    def __eq__(self, other: object) -> bool:
        return self._row[:3] == other._row[:3] if isinstance(other, Rule) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._row[:3])

    def __reduce__(self) -> tuple[Any, ...]:
        private = self._origin.private.intersection(self.premise + self.consequent)
        return self._of, (self._row, Origin(None, private))

    def __str__(self) -> str:
        return f"{joined(self.premise)} {_WORDS[self.kind][0]} {joined(self.consequent)}"

    def __repr__(self) -> str:
        kind = "" if self.kind == "eventually" else f", kind={self.kind!r}"
        if self.confidence is None:
            return f"Rule({list(self.premise)}, {list(self.consequent)}{kind})"
        return f"<Rule {self}: support {self.support}, confidence {self.satisfied}/{self.triggered}>"


def _side(events: Label | Iterable[Label], name: str) -> tuple[Label, ...]:
    if isinstance(events, list | tuple) and events and {*map(type, events)} <= {str, int}:
        return tuple(events)
    if isinstance(events, Set | dict):
        raise InputError(f"a rule's {name} is in time order, so it must be a list, not {events!r}")
    side = _arguments.labels(events, f"a rule's {name}")
    if not side:
        raise InputError(f"a rule's {name} needs at least one event")
    return side
