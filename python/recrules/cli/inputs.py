"""The INPUT of a command, and the options that say how to read it."""

import argparse
from typing import Any

from recrules.database import Database
from recrules.readers import read
from recrules.readers.formats import FORMATS
from recrules.readers.recipe import OPTIONS, STEPS

_LIMITS = {"jobs": "n_jobs", "progress": "progress", "timeout": "timeout", "max_memory": "max_memory"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare INPUT... and the options for reading and reshaping it."""
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="files, folders, globs, or - for stdin")
    add_options(parser)


def add_options(parser: argparse.ArgumentParser) -> None:
    """Declare the options alone, for a command that names its input in another way."""

    def repeatable(flag: str, name: str, metavar: str, help: str) -> None:
        group.add_argument(flag, dest=name, action="append", metavar=metavar, help=f"{help} (repeatable)")

    def switch(flag: str, help: str) -> None:
        group.add_argument(flag, action=argparse.BooleanOptionalAction, help=help)

    group = parser.add_argument_group("reading")
    group.add_argument("--format", metavar="NAME", help=f"{', '.join(FORMATS)} (default: from the file)")
    repeatable(
        "--sequence",
        "sequence",
        "WHAT",
        "a table's id column, a regular expression for the ids in a log, or for strace 'descriptor'",
    )
    repeatable("--event", "event", "COLUMN", "the column, or XES attribute, that names an event")
    repeatable("--time", "time", "COLUMN", "the column that orders the events")
    group.add_argument("--no-time", action="store_true", help="keep the order of the rows")
    group.add_argument(
        "--time-format", metavar="FORMAT", help="day-first, month-first, unix, unix-ms, or like '%%d/%%m/%%Y'"
    )
    switch("--drop-missing", "leave out rows that lack an id, event or time")
    repeatable("--mask", "masks", "REGEX", "a variable part of a log's messages")
    repeatable("--template", "templates", "TEXT", "a log's message with <*> for its variable parts")
    repeatable("--lifecycle", "lifecycle", "NAME", "an XES transition to keep, such as complete")

    group = parser.add_argument_group("reshaping, in this order")
    repeatable("--id", "ids", "ID", "keep only this sequence")
    group.add_argument("--session-gap", metavar="DURATION", help="split at longer pauses, such as 30min")
    repeatable("--keep-event", "keep_events", "EVENT", "keep only this event")
    repeatable("--drop-event", "drop_events", "EVENT", "leave this event out")
    group.add_argument(
        "--rename-event",
        dest="rename_events",
        action="append",
        nargs=2,
        metavar=("OLD", "NEW"),
        help="give an event another name (repeatable)",
    )
    switch("--group-ties", "make itemsets of events with equal times")
    switch("--flatten", "turn itemsets into single events")
    switch("--collapse-repeats", "keep one of each run of equal events")


def reading(arguments: argparse.Namespace) -> dict[str, Any]:
    """The options for reading and reshaping that the command line gives, as arguments of `read`."""
    given = vars(arguments)
    options = {name: given[name] for name in ("format", *OPTIONS, *STEPS) if given.get(name) is not None}
    if given.get("no_time"):
        options["time"] = False
    if "rename_events" in options:
        options["rename_events"] = dict(options["rename_events"])
    return options


def load(arguments: argparse.Namespace, *, like: object = None, inputs: list[str] | None = None) -> Database:
    """Read `inputs`, by default INPUT..., as the recipe `like` says. The command line overrides it."""
    limits = {name: getattr(arguments, flag) for flag, name in _LIMITS.items() if flag in arguments}
    return read(inputs or arguments.inputs, like=like, **reading(arguments), **limits)
