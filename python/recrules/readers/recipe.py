"""How a database was read and reshaped, as JSON that people may edit.

{"format": "csv", "options": {"sequence": "user"}, "steps": [{"session_gap": "30min"}]}

`"named": true` says that the user chose the format.
"""

import re
from collections.abc import Mapping
from typing import Any

from recrules.errors import InputError
from recrules.readers.formats import FORMATS, TABLES

OPTIONS = ("sequence", "event", "time", "time_format", "drop_missing", "masks", "templates", "lifecycle")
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
        or not all(isinstance(it, Mapping) and len(it) == 1 and set(it) < set(STEPS) for it in steps),
        "named": not isinstance(recipe.get("named", False), bool),
    }
    for key, value in recipe.items():
        if faults.get(key, True):
            raise InputError(f"the saved way of reading cannot have {key!r}: {value!r:.200}; mend it")
    return recipe


def options(format: str, given: Mapping[str, Any], recipe: Mapping[str, Any]) -> dict[str, Any]:
    """What to tell the reader of `format`. Saved options count only if they were meant for its kind."""
    usual = recipe.get("format")
    saved = dict(recipe.get("options", {})) if format == usual or {format, usual} <= set(TABLES) else {}
    if "masks" in given and saved.get("masks") not in (given["masks"], [given["masks"]]):
        saved.pop("templates", None)  # they were made with other masks
    merged = checked({**saved, **given})
    for name in merged:
        if name not in _ACCEPTED.get(format, ()):
            raise InputError(f"{format} input takes no {name}; leave it out, or choose another format")
    return merged


def checked(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are set, as JSON of the right types."""
    return {name: _checked(name, value) for name, value in options.items() if value is not None}


def _checked(name: str, value: Any) -> Any:
    if name in ("sequence", "event", "time") and not (name == "time" and value is False):
        values = value if isinstance(value, list | tuple) else [value]
        texts = [str(each) if type(each) is int else each for each in values]  # pandas may number its columns
        if texts and all(isinstance(text, str | re.Pattern) for text in texts):
            return texts if len(texts) > 1 else texts[0]
        raise InputError(f"{name} must be a string or a list of strings, not {value!r:.80}")
    expected = {"drop_missing": bool, "time_format": str}.get(name, object)
    if not isinstance(value, expected):
        raise InputError(f"{name} must be a {expected.__name__}, not {value!r:.80}")
    return value


def steps(given: Mapping[str, Any], recipe: Mapping[str, Any]) -> list[tuple[str, Any, bool]]:
    """Each reshaping, its value, and whether it is replayed. A given one replaces those of its name."""
    fresh = {name: given[name] for name in STEPS if given.get(name) is not None}
    plan = [("ids", fresh.pop("ids"), False)] if "ids" in fresh else []
    for [(name, value)] in (step.items() for step in recipe.get("steps", ())):
        if name in fresh:
            plan.append((name, fresh.pop(name), False))
        elif given.get(name) is None:
            plan.append((name, value, True))
    return plan + [(name, value, False) for name, value in fresh.items()]
