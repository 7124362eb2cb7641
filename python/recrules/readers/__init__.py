"""Reading files and frames into a `Database`."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from recrules import _arguments, _core
from recrules._arguments import Label
from recrules._job import Job, running
from recrules.database import Database, is_frame
from recrules.errors import LimitError
from recrules.readers import files, formats, recipe, reshape

if TYPE_CHECKING:
    from recrules._clock import Duration
    from recrules.readers.traces import Reading


def read(
    source: object,
    *,
    format: str | None = None,
    sequence: str | re.Pattern[str] | Sequence[str] | None = None,
    event: str | Sequence[str] | None = None,
    time: str | Sequence[str] | Literal[False] | None = None,
    time_format: str | None = None,
    drop_missing: bool | None = None,
    masks: str | re.Pattern[str] | Sequence[str | re.Pattern[str]] | None = None,
    templates: Sequence[str] | None = None,
    lifecycle: str | Sequence[str] | None = None,
    ids: Label | Iterable[Label] | None = None,
    session_gap: "Duration | None" = None,
    keep_events: Label | Iterable[Label] | None = None,
    drop_events: Label | Iterable[Label] | None = None,
    rename_events: Mapping[Any, Label] | Callable[[Any], Label] | None = None,
    group_ties: bool | None = None,
    flatten: bool | None = None,
    collapse_repeats: bool | None = None,
    like: object = None,
    n_jobs: int = -1,
    progress: bool | None = None,
    timeout: float | None = None,
    max_memory: int | str | None = None,
) -> Database:
    """Read a file, a glob, a folder, an open stream, `-` for standard input, a list of those, or a frame.

    Args:
        format: `lines`, `spmf`, `texada`, `csv`, `parquet`, `jsonl`, `xes`, `log`, `otlp`, `chrome` or
            `strace`. By default the suffix and the content tell. Any file may be gzipped.
        sequence: A table's id column, a regular expression that finds the ids in a raw log, or for strace
            `"process"` or `"descriptor"`. Columns with a usual name are found without being named.
        event: The column, or XES attribute, that names the event. Several are joined with `+`.
        time: The column, or the columns of date and time, that orders a table. False keeps the rows' order.
        time_format: `day-first`, `month-first`, `year-first`, `unix`, `unix-ms`, `unix-us`, `unix-ns`, or a
            `strptime` format.
        drop_missing: Leave out the rows that lack an id, event or time, which otherwise are an error.
        masks: Regular expressions for the variable parts of a raw log's messages.
        templates: A raw log's templates, such as `"Received block <*>"`, in place of those that are found.
        lifecycle: The XES transitions to keep, such as `"complete"`.
        ids, session_gap, keep_events, drop_events, rename_events, group_ties, flatten, collapse_repeats:
            Reshapings, applied in this order. See the methods of `Database`.
        like: A `Database` or `RuleSet` whose data was read as this should be. Other arguments override it.

    >>> from pathlib import Path
    >>> _ = Path("visits.csv").write_text("user,page,ts\\nk,pay,5\\nj,home,1\\nk,cart,2\\n")
    >>> dict(read("visits.csv", sequence="user", event="page", time="ts"))
    {'k': ('cart', 'pay'), 'j': ('home',)}
    """
    arguments = locals()
    given = recipe.checked({name: arguments[name] for name in recipe.OPTIONS})
    saved = recipe.of(like)
    steps = recipe.steps(arguments, saved)
    if format is not None:
        format = _arguments.choice(formats.ALIASES.get(str(format), format), "format", formats.FORMATS)
    if max_memory is None:
        max_memory = _all_but_a_tenth()
    try:
        with running(
            "reading", n_jobs=n_jobs, progress=progress, timeout=timeout, max_memory=max_memory
        ) as job:
            if is_frame(source) or isinstance(source, dict):
                db = _read_frame(source, job, given, saved)
            else:
                db = _read_files(source, job, format, given, saved)
            for step, value, is_replay in steps:
                db = reshape.apply(db, step, value, job, is_replay=is_replay)
    except LimitError as error:
        raise LimitError(f"{error}; read a part of the input at a time, or allow more") from None
    return db


def _all_but_a_tenth() -> int:
    """Of the free memory. A search gets half by default because it can explode, but input is what it is."""
    with running("reading") as job:
        return job.max_memory * 9 // 5


def _read_frame(frame: object, job: Job, given: Mapping[str, Any], saved: Mapping[str, Any]) -> Database:
    from recrules.readers.tables import TableReader

    options = recipe.options("frame", given, saved)
    reader = TableReader(job, **options)
    return _database(reader.read_frame(frame), "frame", options, columns=reader.columns)


def _read_files(
    source: object, job: Job, named: str | None, given: Mapping[str, Any], saved: Mapping[str, Any]
) -> Database:
    with files.opened(source) as found:
        format = named or formats.choose(found, given, saved)
        is_named = bool(named or (saved.get("named") and saved.get("format") == format))
        options = recipe.options(format, given, saved)
        origin: dict[str, Any] = {"files": tuple(map(found.name, found.paths))}
        if format in formats.TABLES:
            from recrules.readers.tables import TableReader

            reader = TableReader(job, **options)
            db = _database(
                reader.read_files(found, format), format, options, columns=reader.columns, **origin
            )
        elif format in ("lines", "spmf", "texada"):
            layout = "unmarked" if format == "lines" and not is_named else format
            db = Database._wrap(_core.readers.read_text(found.paths, job, layout))
            db._recipe, db._origin = {"format": format}, {"format": format, **origin}
            db = _compose_accents(db, job)
        else:
            from recrules.readers import traces

            db = _database(
                getattr(traces, f"read_{format}")(found.paths, job, **options), format, options, **origin
            )
    for path, name in found.streams.items():
        db._native = db._native.rename_file(path, name)
    if is_named:
        db._recipe = {**db._recipe, "named": True}
    return db


def _database(reading: "Reading", format: str, options: Mapping[str, Any], **origin: Any) -> Database:
    db = Database._wrap(reading.native)
    settings = {name: value for name, value in {**options, **reading.settings}.items() if value is not None}
    db._recipe = {"format": format, "options": settings} if settings else {"format": format}
    db._private = frozenset(reading.private)
    skipped = {reason: count for reason, count in reading.skipped.items() if count}
    db._origin = {"format": format, "skipped": skipped, **origin}
    return db


def _compose_accents(db: Database, job: Job) -> Database:
    """One event for `é`, whether an editor saved it as one character or as two."""
    if all(str(event).isascii() for event in db.alphabet):
        return db
    from unicodedata import normalize

    names = [normalize("NFC", event) if isinstance(event, str) else event for event in db.alphabet]
    return db if tuple(names) == db.alphabet else reshape.rename(db, [*names], job, None)
