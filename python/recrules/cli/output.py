"""Where results go: a table on a terminal, every row on a pipe, or a file whose suffix picks the format."""

import argparse
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, TextIO

from recrules import _sheets
from recrules._files import StrPath
from recrules._text import counted
from recrules.errors import InputError
from recrules.ruleset import SUFFIXES, RuleSet

_ROWS_ON_A_TERMINAL = 200


class Result(Protocol):
    """A list that `write` can show."""

    note: str

    def __len__(self) -> int: ...
    def save(self, path: StrPath) -> None: ...
    def _sheet(self) -> _sheets.Sheet: ...
    def _describe(self, limit: int, *, width: int, colour: bool) -> str: ...


def add_arguments(parser: argparse.ArgumentParser, suffixes: Sequence[str] = SUFFIXES) -> None:
    """Declare `-o`. A name that cannot be written is refused before any work is done."""

    def output(name: str) -> str:
        try:
            _sheets.suffix(name, suffixes)
        except InputError as error:
            raise argparse.ArgumentTypeError(str(error)) from None
        if Path(name).is_dir() or not Path(name).parent.is_dir():
            raise argparse.ArgumentTypeError(f"{name!r} must name a file in a folder that exists")
        return name

    parser.add_argument(
        "-o",
        "--output",
        type=output,
        metavar="FILE",
        help=f"write a file: {', '.join(suffixes)} (default: a table, or on a pipe every row with tabs)",
    )


def write_rules(rules: RuleSet, arguments: argparse.Namespace) -> None:
    """Send rules where the command line says."""
    write(rules, arguments, "rule")
    if arguments.output and Path(arguments.output).suffix.lower() == ".json":
        hidden = rules._private & {rules._alphabet[event] for event in rules._table.used()}
        if hidden:
            note(f"rare events may hold a secret, so the rules name {len(hidden):,} by digest only")


def write(result: Result, arguments: argparse.Namespace, noun: str) -> None:
    """Send a list of `noun`s where the command line says, and its note to stderr."""
    if arguments.output:
        result.save(arguments.output)
        note(f"wrote {counted(len(result), noun)} to {arguments.output}")
    elif sys.stdout.isatty():
        show(result._describe(_ROWS_ON_A_TERMINAL, width=width(), colour=has_colour(sys.stdout)), sys.stdout)
        if len(result) > _ROWS_ON_A_TERMINAL:
            note(f"{len(result) - _ROWS_ON_A_TERMINAL:,} more are not shown; use -o FILE or a pipe for all")
    else:
        pipe(result._sheet())
    if result.note:
        note(result.note)


def pipe(sheet: _sheets.Sheet) -> None:
    """Write every row to stdout."""
    sys.stdout.flush()
    sheet.write(sys.stdout.buffer)
    sys.stdout.buffer.flush()


def show(text: str, stream: TextIO) -> None:
    """Print text for a person, with escapes for what the stream cannot encode."""
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def note(text: str) -> None:
    """Tell the person something that is not a result."""
    print(f"recrules: {text}", file=sys.stderr)


def width() -> int:
    """The columns of the terminal."""
    return shutil.get_terminal_size((110, 24)).columns


def has_colour(stream: TextIO) -> bool:
    """Whether `stream` is a terminal whose user has not turned colour off."""
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
