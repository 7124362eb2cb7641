"""Write rules as temporal logic, as a Declare model, or as plain sentences.

examples:
  recrules export rules.json --to text
  recrules export rules.json --to spin -o rules.pml --names names.json
"""

import argparse
import json
import sys

from recrules._files import replacing
from recrules.cli import output
from recrules.export import DIALECTS, export
from recrules.ruleset import RuleSet

_LISTED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("rules", metavar="RULES", help="a rule file from learn or mine")
    parser.add_argument("--to", required=True, choices=DIALECTS, metavar="DIALECT", help=", ".join(DIALECTS))
    parser.add_argument("-o", "--output", metavar="FILE", help="default: standard output")
    parser.add_argument("--names", metavar="FILE", help="write what each event is called, as JSON")


def run(arguments: argparse.Namespace) -> int:
    """Export, and say what was renamed or left out."""
    exported = export(RuleSet.load(arguments.rules), arguments.to)
    if arguments.output in (None, "-"):
        sys.stdout.flush()
        sys.stdout.buffer.write(exported.text.encode())
    else:
        _write(arguments.output, exported.text)

    renamed = [f"{name} is {event!r}" for event, name in exported.names.items() if name != str(event)]
    if arguments.names is not None:
        _write(arguments.names, json.dumps(exported.names, indent=2, ensure_ascii=False) + "\n")
    elif renamed:
        _list("Some events have new names; --names FILE saves them all.", renamed[:_LISTED], len(renamed))
    if exported.left_out:
        _list(exported.note, [rule.sentence for rule in exported.left_out[:_LISTED]], len(exported.left_out))
    return 0


def _write(path: str, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def _list(heading: str, first: list[str], total: int) -> None:
    more = [f"and {total - len(first):,} more"] if total > len(first) else []
    output.note("\n  ".join([heading, *first, *more]))
