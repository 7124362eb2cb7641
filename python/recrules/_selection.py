"""Choosing and ordering rules by their columns. Each function gives the places of the rules it picks."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import chain
from numbers import Real

from recrules import _arguments
from recrules._arguments import Label, Threshold
from recrules.errors import InputError
from recrules.rule import KINDS, MEASURES, OBEDIENCE, SHARES
from recrules.ruleset import RuleSet

_KEYS = (*MEASURES, *OBEDIENCE, *SHARES, "length", "premise_length", "consequent_length", "lift")

# Whether a condition on events looks in the premise, and in the consequent.
_SIDES = {
    "has": (True, True),
    "premise_has": (True, False),
    "consequent_has": (False, True),
    "exclude": (True, True),
}


def filtered(
    rules: RuleSet,
    kind: str | Iterable[str],
    conditions: Mapping[str, Label | Iterable[Label]],
    bounds: Mapping[str, Threshold | None],
) -> Sequence[int]:
    """See `RuleSet.filter`."""
    kinds = [_arguments.choice(str(name), "kind", KINDS) for name in _arguments.labels(kind, "kind")]
    places = rules._table.of_kinds(range(len(rules)), kinds)
    for name, events in conditions.items():
        for event in _arguments.labels(events, name):
            if rules._known is not None and str(event) not in map(str, chain(rules._known, rules._alphabet)):
                raise InputError(f"{name} names {event!r}, which is no event of the rules or their data")
            places = rules._table.having(places, str(event), _SIDES[name], name != "exclude")
    for name, value in bounds.items():
        key = name[4:] + "_length" * (name[4:] in ("premise", "consequent"))
        if name[:4] not in ("min_", "max_") or key not in _KEYS:
            raise InputError(f"filter has no {name}; a bound is min_ or max_ and one of {', '.join(_KEYS)}")
        if value is not None:
            at_least = name.startswith("min_")
            bound = _ratio(_bound(rules, name, key, value), at_least)
            places = rules._column(key).bounded(places, bound, at_least)
    return places


def ordered(rules: RuleSet, keys: Sequence[str], descending: bool) -> Sequence[int]:
    """See `RuleSet.sort`."""
    if not keys:
        raise InputError(f"sort needs a key: one of {', '.join(_KEYS)}")
    places: Sequence[int] = range(len(rules))
    for key in reversed(keys):
        places = rules._column(_arguments.choice(key, "a key of sort", _KEYS)).sorted(places, descending)
    return places


def _bound(rules: RuleSet, name: str, key: str, value: Threshold) -> Fraction:
    if key in SHARES:
        return _arguments.share(value, name)
    if key == "lift":
        if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < 2**32:
            raise InputError(f"{name} must be a number such as 1.5, not {value!r}")
        return 1 / _arguments.share(1 / value, name) if float(value) > 1 else _arguments.share(value, name)
    if value == 0 and type(value) is int:
        return Fraction(0)
    if key not in ("support", *OBEDIENCE):
        return Fraction(_arguments.count(value, name))
    bound = _arguments.support(value, name)
    if isinstance(bound, int):
        return Fraction(bound)
    if rules._database is None:
        raise InputError(f"these rules are not tied to any data, so {name} must be a count, not a share")
    return bound * len(rules._database)


def _ratio(bound: Fraction, at_least: bool) -> tuple[int, int]:
    """A bound in 64 bits. One too fine for that is rounded inwards, by less than any two counts can tell."""
    if max(bound.numerator, bound.denominator) < 2**64:
        return bound.numerator, bound.denominator
    whole, rest = divmod(bound, 1)
    part, denominator = _arguments.ratio(rest if at_least else 1 - rest)
    return whole * denominator + (part if at_least else denominator - part), denominator
