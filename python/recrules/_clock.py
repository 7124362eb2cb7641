"""Between the user's times and durations and the ticks of a database's clock.

Ticks are integers that sort as the times do. A time without a zone is taken as UTC, as in the data.
"""

import math
import re
from datetime import UTC, date, datetime, timedelta
from fractions import Fraction
from numbers import Integral, Real
from typing import Literal, TypeAlias

from recrules._core.database import float_to_tick, tick_to_float
from recrules.errors import InputError

Clock: TypeAlias = Literal["utc", "integer", "float"]
Time: TypeAlias = datetime | int | float
Duration: TypeAlias = timedelta | str | int | float

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECOND = 10**9
_UNITS = {
    name: nanoseconds
    for names, nanoseconds in {
        "ns": 1,
        "us µs": 10**3,
        "ms": 10**6,
        "s sec secs second seconds": _SECOND,
        "m min mins minute minutes": 60 * _SECOND,
        "h H hr hrs hour hours": 3600 * _SECOND,
        "d D day days": 86400 * _SECOND,
        "w W week weeks": 7 * 86400 * _SECOND,
    }.items()
    for name in names.split()
}
_PART = r"(\d+\.?\d*|\.\d+) *([a-zA-Zµ]+) *"


def time(tick: int, clock: Clock) -> Time:
    """The time that a tick stands for. A `datetime` drops the nanoseconds."""
    if clock == "utc":
        return _EPOCH + timedelta(microseconds=tick // 1000)
    return tick_to_float(tick) if clock == "float" else tick


def tick(value: object, clock: Clock | None, name: str) -> int:
    """The first tick that is not before a `datetime`, a date, an ISO 8601 string or a number."""
    if _require(clock, name) != "utc":
        number = _number(value)
        if number is None:
            raise InputError(f"the data's times are plain numbers, so {name} must be one too, not {value!r}")
        return float_to_tick(number) if clock == "float" else _clamp(math.ceil(number))
    try:
        moment = value if isinstance(value, datetime) else datetime.fromisoformat(_iso(value))
        since = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH
        return _clamp(_nanoseconds(since))
    except (ValueError, TypeError):
        raise InputError(f"{name} must be a datetime or like '2024-01-31 12:00', not {value!r}") from None


def duration(value: object, clock: Clock | None, name: str) -> int:
    """A `timedelta` or a text such as `"1h30m"` as a tick. Where times are numbers, so is a duration."""
    if _require(clock, name) != "utc":
        number = _number(value)
        if number is None or number < 0:
            raise InputError(
                f"the data's times are plain numbers, so {name} must be one too, from 0 up, not {value!r}; "
                "if they count seconds since 1970, read them with time_format='unix' (--time-format unix)"
            )
        return float_to_tick(number) if clock == "float" else _clamp(math.floor(number))
    if isinstance(value, timedelta) and value >= timedelta(0):
        return _clamp(_nanoseconds(value))
    if isinstance(value, str) and re.fullmatch(f" *(?:{_PART})+", value):
        parts = re.findall(_PART, value)
        if all(unit in _UNITS for _, unit in parts):
            return _clamp(int(sum(Fraction(count) * _UNITS[unit] for count, unit in parts)))
    raise InputError(f"{name} must be a duration such as '45s', '30min', '2h' or '7d', not {value!r}")


def earlier(start: int, value: object, clock: Clock | None, name: str) -> int:
    """The tick that lies a duration before the tick `start`."""
    length = duration(value, clock, name)
    if clock == "float":
        return float_to_tick(tick_to_float(start) - tick_to_float(length))
    return _clamp(start - length)


def storable(value: Duration) -> str | int | float:
    """A valid duration as JSON."""
    if isinstance(value, timedelta):
        seconds, rest = divmod(_nanoseconds(value), _SECOND)
        return f"{seconds}s{rest}ns" if rest else f"{seconds}s"
    return value if isinstance(value, str) else int(value) if isinstance(value, Integral) else float(value)


def _require(clock: Clock | None, name: str) -> Clock:
    if clock is None:
        raise InputError(f"{name} needs times, and the data has none; name a column with time= (--time)")
    return clock


def _iso(value: object) -> str:
    if isinstance(value, str | date) or type(value).__name__ == "datetime64":
        return str(value).strip()
    raise TypeError


def _number(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, str | Real):
        return None
    try:
        return int(str(value))
    except ValueError:
        try:
            return float(value) if math.isfinite(float(value)) else None
        except ValueError:
            return None


def _nanoseconds(span: timedelta) -> int:
    whole = (span.days * 86400 + span.seconds) * _SECOND + span.microseconds * 1000
    return whole + getattr(span, "nanoseconds", 0)  # pandas has them


def _clamp(ticks: int) -> int:
    return max(-(2**63), min(ticks, 2**63 - 1))
