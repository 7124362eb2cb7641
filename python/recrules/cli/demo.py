"""Learn a protocol from the bundled traces, then find the bugs that a second batch runs into.

Both batches were recorded from a small program as it used files, locks, archives and SQLite. Nothing is
written to disk. In Python they are recrules.datasets.sample() and recrules.datasets.faulty_sample().
"""

import argparse
import shlex
import sys
import textwrap
from contextlib import chdir

from recrules._explain import Narrator
from recrules._text import BOLD, counted, painted
from recrules.cli import output
from recrules.datasets import FAULTY_SAMPLE_PATH, SAMPLE_PATH
from recrules.learning import learn
from recrules.readers import read

_NEXT = """\
recrules info traces.txt            # see how your data is read
recrules learn good/ -o rules.json  # learn from runs that you trust
recrules check rules.json today/    # exit 1 if a rule is newly broken
recrules mine traces.txt --top 20   # or mine longer rules"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The command has no options."""


def run(arguments: argparse.Namespace) -> int:
    """Learn, check, and say what to try next. The findings are expected, so the exit code is 0."""
    width, colour = min(output.width(), 100) - 3, output.has_colour(sys.stdout)

    def section(title: str, *paragraphs: str) -> None:
        body = textwrap.indent("\n\n".join(paragraphs), "   ")
        output.show(f"{painted(title, BOLD, colour)}\n\n{body}\n", sys.stdout)

    def prose(text: str) -> str:
        return textwrap.fill(text, width)

    with chdir(SAMPLE_PATH.parent):  # so that findings give short names
        good, faulty = read(SAMPLE_PATH.name), read(FAULTY_SAMPLE_PATH.name)

    rules = learn(good)
    example = min((trace for trace in good.values() if "file.write" in trace), key=len)
    on_files = [
        rule for rule in rules if all(str(e).startswith("file.") for e in rule.premise + rule.consequent)
    ]
    section(
        f"1. Learn from {counted(len(good), 'trace')} of a program that works",
        prose(f"Each line of {SAMPLE_PATH.name} is the calls that one job made, such as:"),
        textwrap.indent(textwrap.fill(" ".join(example), width - 2), "  "),
        prose(f"With no settings, they give {counted(len(rules), 'rule')}. These are the ones about files:"),
        "\n".join(f"  {rule.sentence}" for rule in on_files),
    )
    section(
        f"2. Check {counted(len(faulty), 'trace')} of a later version, which has three bugs",
        Narrator(width=width, colour=colour).report(rules.check(faulty), None),
        prose(
            "That failure is the point: those jobs really did lose a transaction, leave a file open and "
            "keep a lock, each on the way out of an error."
        ),
    )
    section(
        "3. Try your own traces",
        prose("One trace a line will do, and so will CSV, Parquet, XES, raw logs, OpenTelemetry or strace."),
        textwrap.indent(_NEXT, "  "),
        f"The two files used here are in {shlex.quote(str(SAMPLE_PATH.parent))}",
    )
    return 0
