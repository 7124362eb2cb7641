"""How a database was read and reshaped, as JSON that people may edit.

{"format": "csv", "options": {"sequence": "user"}, "steps": [{"session_gap": "30min"}]}

`"named": true` says that the user chose the format.
"""

from collections.abc import Mapping
from typing import Any

from recrules.errors import InputError
from recrules.readers.formats import FORMATS, TABLES

OPTIONS = ("sequence", "event", "time", "time_format", "drop_missing", "masks", "lifecycle")
"""What the user can tell a reader."""

STEPS = (
    "ids",
    "session_gap",
    "keep_events",
    "drop_events",
    "rename_events",
    "group_ties",
    "flatten",
    "collapse_repeats",
)
"""The reshapings, in the order in which `read` applies them."""

_ACCEPTED = {
    **dict.fromkeys(TABLES, ("sequence", "event", "time", "time_format", "drop_missing")),
    "log": ("sequence", "masks", "templates"),
    "xes": ("event", "lifecycle"),
    "strace": ("sequence",),
}


def of(like: object) -> Mapping[str, Any]:
    """The recipe of a `Database` or `RuleSet`, or a recipe itself, checked for its shape."""
    recipe = {} if like is None else getattr(like, "_recipe", like)
    if not isinstance(recipe, Mapping):
        raise InputError(f"like must be a Database or a RuleSet, not {like!r:.80}")
    steps = recipe.get("steps", [])
    faults = {
        "format": recipe.get("format") not in (None, "frame", *FORMATS),
        "options": not isinstance(recipe.get("options", {}), Mapping),
        "steps": not isinstance(steps, list | tuple)
        or not all(isinstance(step, Mapping) and len(step) == 1 and set(step) < set(STEPS) for step in steps),
        "named": not isinstance(recipe.get("named", False), bool),
    }
    for key, value in recipe.items():
        if faults.get(key, True):
            raise InputError(
                f"the saved way of reading cannot have {key!r}: {value!r:.200}; mend or remove it"
            )
    return recipe


def options(format: str, given: Mapping[str, Any], recipe: Mapping[str, Any]) -> dict[str, Any]:
    """What to tell the reader of `format`. The recipe's options count only if they were meant for its kind."""
    usual = recipe.get("format")
    saved = dict(recipe.get("options", {})) if format == usual or {format, usual} <= set(TABLES) else {}
    if "masks" in given and given["masks"] != saved.get("masks"):
        saved.pop("templates", None)
    merged = saved | checked(given)
    for name in merged.keys() - _ACCEPTED.get(format, ()):
        raise InputError(f"{format} input takes no {name}; leave it out, or choose with format= (--format)")
    merged = checked(merged)
    if format not in TABLES and not isinstance(merged.get("sequence", ""), str):
        raise InputError(f"{format} input takes one sequence, not {merged['sequence']!r}")
    return merged


def checked(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are set, as JSON of the right types."""
    return {name: _checked(name, value) for name, value in options.items() if value is not None}


def _checked(name: str, value: Any) -> Any:
    if name in ("sequence", "event", "time", "masks") and not (name == "time" and value is False):
        values = value if isinstance(value, list | tuple) else [value]
        # A compiled expression stands for its text, and pandas may number its columns.
        texts = [str(each) if type(each) is int else getattr(each, "pattern", each) for each in values]
        if (texts or name == "masks") and all(isinstance(text, str) for text in texts):
            return texts if name == "masks" or len(texts) > 1 else texts[0]
        raise InputError(f"{name} must be a string or a list of strings, not {value!r:.80}")
    expected = {"drop_missing": bool, "time_format": str, "lifecycle": str}.get(name, object)
    if not isinstance(value, expected):
        raise InputError(f"{name} must be a {expected.__name__}, not {value!r:.80}")
    return value


def steps(given: Mapping[str, Any], recipe: Mapping[str, Any]) -> list[tuple[str, Any, bool]]:
    """Each reshaping, its value, and whether it is replayed. A given one takes the place of its saved like."""
    fresh = {name: given[name] for name in STEPS if given.get(name) is not None}
    plan = [("ids", fresh.pop("ids"), False)] if "ids" in fresh else []
    for [(name, value)] in (step.items() for step in recipe.get("steps", ())):
        if name in fresh:
            plan.append((name, fresh.pop(name), False))
        elif given.get(name) is None:
            plan.append((name, value, True))
    return plan + [(name, value, False) for name, value in fresh.items()]
