"""Raw logs, XES process logs and program traces."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from recrules import _core
from recrules._job import Job
from recrules.errors import InputError

_TEMPLATE_LISTS = ("general", "exact", "rare")
_INLINE_FLAGS = {re.IGNORECASE: "i", re.VERBOSE: "x", re.DOTALL: "s"}
_ASCII = {
    r"\w": "[[:word:]]", r"\d": "[[:digit:]]", r"\s": "[[:space:]]", r"\b": r"(?-u:\b)",
    r"\W": "[[:^word:]]", r"\D": "[[:^digit:]]", r"\S": "[[:^space:]]", r"\B": r"(?-u:\B)",
}  # fmt: skip


class Reading(NamedTuple):
    """What a reader returns."""

    native: _core.database.Database
    skipped: dict[str, int]
    """How much was left out, by reason."""
    settings: dict[str, Any]
    """Options that read later files the same way: JSON that is safe to commit."""
    private: frozenset[str] = frozenset()
    """Events whose names may hold a secret."""


def read_log(
    paths: list[str],
    job: Job,
    *,
    sequence: str | re.Pattern[str] | None = None,
    masks: str | re.Pattern[str] | Sequence[str | re.Pattern[str]] | None = None,
    templates: Mapping[str, Sequence[str]] | Sequence[str] | None = None,
) -> Reading:
    """Read raw text, in which `sequence` finds the ids and each message's template is an event.

    What `masks` match is variable. `templates` are those of an earlier reading, or a list of one's own.
    """
    if sequence is None:
        raise InputError(
            "a raw log needs sequence=, a regular expression that finds the id in a line, such as 'req-\\d+'"
        )
    sequence = _pattern(sequence, "sequence")
    masks = [_pattern(mask, "masks") for mask in _listed(masks)]
    read, frozen, private = _core.traces.read_log(paths, job, sequence, masks, _template_lists(templates))
    templates = dict(zip(_TEMPLATE_LISTS, frozen, strict=True))
    return Reading(*read, {"sequence": sequence, "masks": masks, "templates": templates}, frozenset(private))


def read_xes(
    paths: list[str],
    job: Job,
    *,
    event: str | Sequence[str] | None = None,
    lifecycle: str | Sequence[str] | None = None,
) -> Reading:
    """Read XES. `event` is attributes or a classifier, and `lifecycle` the transitions to keep."""
    options = {"event": _texts(event, "event"), "lifecycle": _texts(lifecycle, "lifecycle")}
    read = _core.traces.read_xes(paths, job, options["event"], options["lifecycle"])
    return Reading(*read, {name: value for name, value in options.items() if value})


def read_otlp(paths: list[str], job: Job) -> Reading:
    """Read OpenTelemetry spans, one sequence a trace."""
    return Reading(*_core.traces.read_otlp(paths, job), {})


def read_chrome(paths: list[str], job: Job) -> Reading:
    """Read Chrome trace JSON, one sequence a thread."""
    return Reading(*_core.traces.read_chrome(paths, job), {})


def read_strace(paths: list[str], job: Job, *, sequence: str | None = None) -> Reading:
    """Read strace's output, one sequence a "process" or a "descriptor"."""
    if sequence not in (None, "process", "descriptor"):
        raise InputError(f"for strace, sequence must be 'process' or 'descriptor', not {sequence!r}")
    read = _core.traces.read_strace(paths, job, sequence == "descriptor")
    return Reading(*read, {"sequence": sequence or "process"})


def _listed(value: object) -> list[Any]:
    if isinstance(value, list | tuple):
        return list(value)
    return [] if value is None else [value]


def _texts(value: object, name: str) -> list[str]:
    return [_text(item, name) for item in _listed(value)]


def _text(value: object, name: str) -> str:
    if not isinstance(value, str) or re.search("[\ud800-\udfff]", value):
        raise InputError(f"{name} takes text, not {value!r:.60}")
    return value


def _pattern(value: object, name: str) -> str:
    if not isinstance(value, re.Pattern):
        return _text(value, name)
    flags = "".join(letter for flag, letter in _INLINE_FLAGS.items() if value.flags & flag)
    text = _text(value.pattern, name)
    if value.flags & re.ASCII:
        text = re.sub(r"\\.", lambda escape: _ASCII.get(escape[0], escape[0]), text.removeprefix("(?a)"))
    return (f"(?{flags})" if flags else "") + text


def _template_lists(templates: object) -> tuple[list[str], ...] | None:
    if templates is None:
        return None
    lists = templates if isinstance(templates, Mapping) else {"general": templates}
    if unknown := [key for key in lists if key not in _TEMPLATE_LISTS]:
        raise InputError(f"templates holds the lists 'general', 'exact' and 'rare', not {unknown[0]!r:.60}")
    return tuple(_texts(lists.get(key), "templates") for key in _TEMPLATE_LISTS)
