"""The INPUT of a command, and the options that say how to read it."""

import argparse

from recrules.database import Database
from recrules.readers import read


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare INPUT... and the options for reading and reshaping it."""
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="files, folders, globs, or - for stdin")
    add_options(parser)


def add_options(parser: argparse.ArgumentParser) -> None:
    """Declare the options alone, for a command that names its input in another way."""
    group = parser.add_argument_group("reading")
    group.add_argument("--format", help="default: told by the suffix and the content")
    group.add_argument("--sequence", metavar="COLUMN|REGEX", help="what tells the sequences apart")
    group.add_argument("--event", action="append", metavar="COLUMN", help="what names an event (repeatable)")
    group.add_argument("--time", metavar="COLUMN", help="what orders the events")
    group.add_argument("--flatten", action="store_true", help="turn itemsets into single events")


def load(arguments: argparse.Namespace, *, like: object = None, inputs: list[str] | None = None) -> Database:
    """Read `inputs`, by default INPUT..., as the recipe `like` says. The command line overrides it."""
    return read(
        inputs or arguments.inputs,
        format=arguments.format,
        like=like,
        n_jobs=getattr(arguments, "jobs", -1),
        progress=getattr(arguments, "progress", None),
    )
