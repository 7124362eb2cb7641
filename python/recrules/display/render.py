"""The templates, and what they may call."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from recrules import _text
from recrules.display import graph, names
from recrules.display.layout import Point

if TYPE_CHECKING:
    from jinja2 import Environment


def render(template: str, **values: Any) -> str:
    """Fill in a template. Every value is escaped."""
    return _environment().get_template(template).render(values)


def settings(parameters: Mapping[str, Any]) -> Iterator[str]:
    """Those parameters of a result that are single numbers and that a caller sets."""
    for name, value in parameters.items():
        if name.startswith(("min_", "max_", "top")) and isinstance(value, int | float):
            yield f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}"


def _path(points: list[Point]) -> str:
    start, *rest = (f"{x:.1f},{y:.1f}" for x, y in points)
    return f"M{start}C{' '.join(rest)}"


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "counted": _text.counted,
        "number": "{:,}".format,
        "path": _path,
        "percent": _text.percent,
        "plain": names.plain,
        "settings": settings,
        "shortened": names.shortened,
    }
    environment.globals |= {"ARROWS": names.ARROWS, "THEN": names.THEN, "graph": graph}
    return environment
