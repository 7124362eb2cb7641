"""Checking thresholds, limits and lists of events, and making them exact."""

import math
import operator
import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from numbers import Integral, Rational, Real
from typing import Any, TypeAlias, TypeVar

from recrules.errors import InputError

Label: TypeAlias = str | int
"""An event, or the id of a sequence."""

Threshold: TypeAlias = int | float | Fraction | str
"""For support, an int is a count. A float, a `Fraction` or a string such as `"7%"` is a share."""

_MAX_COUNT = 2**32 - 1
_UNITS = {
    "": 1,
    "k": 10**3,
    "m": 10**6,
    "g": 10**9,
    "t": 10**12,
    "ki": 2**10,
    "mi": 2**20,
    "gi": 2**30,
    "ti": 2**40,
}

T = TypeVar("T")


def share(value: object, name: str) -> Fraction:
    """A share from 0 to 1. A float stands for the simplest fraction that rounds to it."""
    exact = _fraction(value)
    if exact is None or not 0 <= exact <= 1:
        raise InputError(f"{name} must be a share from 0 to 1, such as 0.9 or '90%', not {value!r}")
    return exact


def ratio(exact: Fraction) -> tuple[int, int]:
    """The least ratio of two counts that is not below `exact`. As a threshold it means the same."""
    near = exact.limit_denominator(_MAX_COUNT)
    if near >= exact:
        return near.numerator, near.denominator
    # The next fraction c/d after a/b in the Farey sequence is the one with c*b - a*d = 1 and the largest d.
    a, b = near.numerator, near.denominator
    d = _MAX_COUNT - (_MAX_COUNT + pow(a, -1, b)) % b
    return (1 + a * d) // b, d


def support(value: object, name: str = "min_support") -> int | Fraction:
    """A count of sequences as an int, or a share of them as a `Fraction`."""
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1:
        return min(int(value), _MAX_COUNT)
    exact = _fraction(value)
    if exact is None or not 0 < exact <= 1:
        raise InputError(
            f"{name} must be a count of sequences, such as 5, or a share above 0 and up to 1, "
            f"such as 0.1 or '10%', not {value!r}"
        )
    return exact


def support_count(value: object, sequences: int) -> int:
    """The number of sequences, at least 1, that a support threshold asks for."""
    threshold = support(value)
    return threshold if isinstance(threshold, int) else max(1, math.ceil(threshold * sequences))


def count(value: object, name: str) -> int:
    """A whole number of at least 1."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise InputError(f"{name} must be a whole number of at least 1, not {value!r}")
    return min(int(value), _MAX_COUNT)


def optional_count(value: object, name: str) -> int | None:
    """A whole number of at least 1, or None."""
    return None if value is None else count(value, name)


def choice(value: T, name: str, choices: Sequence[T]) -> T:
    """One of `choices`."""
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def byte_count(value: object, name: str) -> int:
    """A number of bytes, or a size such as "2GB" or "512MiB"."""
    if not isinstance(value, bool) and (
        size := re.fullmatch(r"(\d+(?:\.\d+)?) *([kmgt]i?|)b?", str(value).lower())
    ):
        total = int(Fraction(size[1]) * _UNITS[size[2]])
        if total > 0:
            return min(total, 2**62)
    raise InputError(f"{name} must be a number of bytes or a size such as '2GB', not {value!r}")


def labels(value: Label | Iterable[Label], name: str) -> tuple[Label, ...]:
    """A tuple of events or ids. A bare string or int is one."""
    items: Iterable[Any] = (
        value if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]
    )
    return tuple(_label(item, name) for item in items)


def _label(value: Any, name: str) -> Label:
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Integral) and not isinstance(value, bool):
        return operator.index(value)
    raise InputError(f"{name} takes str and int values, not {value!r}")


def _fraction(value: object) -> Fraction | None:
    if isinstance(value, bool):
        return None
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, Real):
        return _simplest(float(value)) if 0 <= float(value) <= 1 else None
    if isinstance(value, str) and (percent := re.fullmatch(r" *(\d+\.?\d*|\.\d+) *% *", value)):
        return Fraction(percent[1]) / 100
    return None


def _simplest(value: float) -> Fraction:
    """The fraction with the smallest denominator that rounds to `value`, by continued fractions."""
    if value.is_integer():
        return Fraction(value)
    low, high = ((Fraction(value) + Fraction(math.nextafter(value, side))) / 2 for side in (0, 2))
    (a, b), (c, d) = low.as_integer_ratio(), high.as_integer_ratio()
    (p, q), (last_p, last_q) = (1, 0), (0, 1)
    while (a // b + 1) * d >= c:
        whole = a // b
        p, q, last_p, last_q = whole * p + last_p, whole * q + last_q, p, q
        a, b, c, d = d, c - whole * d, b, a - whole * b
    return Fraction((a // b + 1) * p + last_p, (a // b + 1) * q + last_q)
