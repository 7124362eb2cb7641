"""Options that several commands share."""

import argparse
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

from recrules._arguments import Label, Threshold
from recrules.database import Database
from recrules.errors import InputError


def threshold(text: str) -> Threshold:
    """A count such as `5`, or a share such as `0.05`, `1/20` or `5%`."""
    if re.fullmatch(r"\d+/0*[1-9]\d*", text):
        return Fraction(text)
    return text if text.endswith("%") else int(text) if text.isdecimal() else float(text)


def events(texts: Iterable[str], db: Database) -> list[Label]:
    """The events of `db` that are written this way. Other texts stay as they are."""
    by_text = {str(event): event for event in db.alphabet} if texts else {}
    return [by_text.get(text, text) for text in texts]


def add_limits(parser: argparse.ArgumentParser) -> None:
    """Declare the options that every search takes."""
    group = parser.add_argument_group("limits")
    group.add_argument("-j", "--jobs", type=int, default=-1, metavar="N", help="threads (default: all cores)")
    group.add_argument("--timeout", type=float, metavar="SECONDS", help="give up after this long")
    group.add_argument("--max-memory", metavar="SIZE", help="such as 2GB (default: half of what is free)")
    group.add_argument(
        "--progress", action=argparse.BooleanOptionalAction, help="show a bar (default: on a terminal)"
    )


def add_scheduler(parser: argparse.ArgumentParser) -> None:
    """Declare the option of a command that can run on a cluster."""
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")


@contextmanager
def cluster(arguments: argparse.Namespace) -> Iterator[Any]:
    """A client of the scheduler that was named, or None."""
    if arguments.scheduler is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask; install recrules with its [dask] extra") from None
    try:
        client = Client(arguments.scheduler)
    except ValueError as error:
        raise InputError(f"--scheduler takes an address such as tcp://host:8786 ({error})") from None
    with client:
        yield client


def limits(arguments: argparse.Namespace) -> dict[str, Any]:
    """The options of `add_limits`, as keyword arguments."""
    return {
        "n_jobs": arguments.jobs,
        "timeout": arguments.timeout,
        "max_memory": arguments.max_memory,
        "progress": arguments.progress,
    }
