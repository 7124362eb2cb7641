"""Show which traces break the rules, reading them as the training data was read.

The exit code is 0 if the check passes, 1 if it fails, and 2 if nothing could be checked. It fails on
news only: an unseen event, a violation of a rule that had none in training, or significantly more
violations than in training.

examples:
  recrules check rules.json today/
  recrules check rules.json app.log.1 --partial -o junit.xml
  recrules check rules.json today/ --max-violating 1% > violations.tsv
"""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from recrules import _arguments
from recrules._explain import Narrator
from recrules.cli import abandon, inputs, options, output
from recrules.errors import InputError
from recrules.report import SUFFIXES, Report
from recrules.ruleset import RuleSet


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("rules", metavar="RULES", help="a rule file, from learn or mine or written by hand")
    inputs.add_arguments(parser)
    output.add_arguments(parser, SUFFIXES)
    parser.add_argument(
        "--max-violating",
        type=options.threshold,
        metavar="SHARE",
        help="fail if more than this share of the sequences has a finding, news or not; 0 is strict",
    )
    parser.add_argument(
        "--partial",
        action="store_true",
        help="the data is cut, as by rotation: excuse what the cuts may cause",
    )
    parser.add_argument(
        "--explain", type=int, default=5, metavar="N", help="findings to explain (default: 5)"
    )
    parser.add_argument(
        "--raw-lines", action="store_true", help="quote the input's own lines, which may hold secrets"
    )
    options.add_limits(parser)
    options.add_scheduler(parser)


def run(arguments: argparse.Namespace) -> int:
    """Check, report, and return the exit code."""
    if arguments.explain < 0:
        raise InputError(f"--explain takes a number of findings, not {arguments.explain}")
    limit = arguments.max_violating
    share = None if limit is None else _arguments.share(limit, "--max-violating")
    rules = RuleSet.load(arguments.rules)
    limits = options.limits(arguments)
    with options.cluster(arguments) as client:
        if client is None:
            db = inputs.load(arguments, like=rules._recipe)
            report = rules.check(db, max_violating=share, partial=arguments.partial, **limits)
        else:
            from recrules import _spread

            how = {"partial": arguments.partial, "limits": limits, "options": inputs.reading(arguments)}
            report = _spread.check(rules, arguments.inputs, client=client, share=share, **how)
    write_report(report, arguments)
    return 0 if report.ok else 1


def write_report(report: Report, arguments: argparse.Namespace) -> None:
    """Explain the findings. If rows go to a file or a pipe, the explanation goes to stderr."""
    is_for_a_person = not arguments.output and sys.stdout.isatty()
    stream = sys.stdout if is_for_a_person else sys.stderr
    style = {"width": output.width(), "colour": output.has_colour(stream)}
    # A build's log is kept and shared as a file is.
    masked = report if arguments.raw_lines or is_for_a_person else report._masked()
    told = report if stream.isatty() else masked
    narrator = Narrator.of(told, arguments.explain, arguments.raw_lines, **style)
    if arguments.output:
        quotes = arguments.raw_lines and Path(arguments.output).suffix.lower() in (".json", ".xml")
        masked.save(arguments.output, raw_lines=quotes)
    elif not is_for_a_person:
        with _even_if_unread(sys.stdout):
            output.pipe(masked._sheet())
    with _even_if_unread(stream):
        output.show(narrator.report(told, arguments.explain), stream)


@contextmanager
def _even_if_unread(stream: TextIO) -> Iterator[None]:
    """Go on to the verdict if the reader of `stream` leaves early, as `head` does."""
    try:
        yield
    except BrokenPipeError:
        abandon(stream)
