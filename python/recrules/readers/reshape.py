"""Applying one reshaping to a database, and noting it in the recipe."""

from collections.abc import Mapping
from typing import Any

from recrules import _arguments, _core
from recrules._arguments import Label
from recrules._job import Job
from recrules.database import Database
from recrules.errors import InputError

_DIGEST = "sha256:"


def apply(db: Database, step: str, value: Any, job: Job, *, is_replay: bool = False) -> Database:
    """`db` after a step. When a recipe is replayed, it may name events that this data lacks."""
    native = db._native
    if step == "ids":
        ids = [str(id) for id in _arguments.labels(value, "ids")]
        return _successor(db, native.select(job, ids), None)
    if step == "session_gap":
        from recrules import _clock

        if native.event_count:
            native = native.split_sessions(job, _clock.duration(value, native.clock, step))
        return _successor(db, native, {step: _clock.storable(value)})
    if step in ("keep_events", "drop_events"):
        events = _arguments.labels(value, step)
        named = set(_resolve(db, events, step, is_replay=is_replay))
        names = [event if (event in named) == (step == "keep_events") else None for event in db.alphabet]
        return rename(db, names, job, {step: [_storable(db, event) for event in events]})
    if step == "rename_events":
        return _rename_events(db, value, job, is_replay=is_replay)
    if not isinstance(value, bool):
        raise InputError(f"{step} must be True or False, not {value!r:.80}")
    if not value:
        return db
    if step == "flatten":
        native = native.flatten() if native.has_itemsets else native
    elif native.event_count:
        native = native.group_ties(job) if step == "group_ties" else native.collapse_repeats(job)
    return _successor(db, native, {step: True})


def rename(db: Database, names: list[Label | None], job: Job, step: dict[str, Any] | None) -> Database:
    """`db` with each event of its alphabet under the name at its place, or dropped for None."""
    new = _successor(db, db._native.map_events(job, names), step)
    pairs = zip(db.alphabet, names, strict=True)
    new._private = frozenset(name for event, name in pairs if name is not None and event in db._private)
    return new


def _rename_events(db: Database, value: Any, job: Job, *, is_replay: bool) -> Database:
    is_function = callable(value)
    if is_function:
        value = {event: name for event in db.alphabet if (name := value(event)) != event}
    if not isinstance(value, Mapping):
        raise InputError(f"rename_events must be a mapping or a function, not {value!r:.80}")
    old = _arguments.labels(value.keys(), "rename_events")
    new = _arguments.labels(value.values(), "rename_events")
    renamed = dict(zip(_resolve(db, old, "rename_events", is_replay=is_replay), new, strict=True))
    # What a function makes of a private name may hold the same secret. A name that was typed does not.
    stored = {
        _storable(db, event): name
        for event, name in zip(old, new, strict=True)
        if not (is_function and event in db._private)
    }
    result = rename(db, [renamed.get(event, event) for event in db.alphabet], job, {"rename_events": stored})
    result._private -= set(stored.values())
    return result


def _resolve(db: Database, events: tuple[Label, ...], step: str, *, is_replay: bool) -> list[Label | None]:
    """The events of `db` that have these texts or digests."""
    known = {str(event): event for event in db.alphabet}
    if any(str(event).startswith(_DIGEST) for event in events):
        known = {_digest(event): event for event in db.alphabet} | known
    for event in events:
        if str(event) not in known and not is_replay:
            import difflib

            near = difflib.get_close_matches(str(event), list(known)[:10_000], n=1)
            hint = f"did you mean {near[0]!r}?" if near else "recrules info shows some of its events"
            raise InputError(f"{step} names {event!r}, which the data lacks; {hint}")
    return [known.get(str(event)) for event in events]


def _storable(db: Database, event: Label) -> str:
    return _digest(event) if event in db._private else str(event)


def _digest(event: Label) -> str:
    import hashlib

    return _DIGEST + hashlib.sha256(str(event).encode()).hexdigest()


def _successor(db: Database, native: _core.database.Database, step: dict[str, Any] | None) -> Database:
    new = Database._wrap(native)
    new._origin, new._private = db._origin, db._private
    new._recipe = {**db._recipe, "steps": [*db._recipe.get("steps", ()), step]} if step else db._recipe
    return new
