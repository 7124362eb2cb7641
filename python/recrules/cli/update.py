"""Change the data of a saved state, keep its patterns exact, and show which appeared and vanished.

examples:
  recrules patterns visits.csv --min-support 2% --state visits.state
  recrules update visits.state --add today.csv --existing append --expire 30d
  recrules update visits.state --delete user-17,user-40 -o patterns.csv

The steps are taken in this order: delete, add, expire, threshold. If one fails, the state stays as it was.
New input is read as the first was.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from recrules._arguments import Label
from recrules.cli import inputs, options, output
from recrules.errors import InputError
from recrules.maintainer import Maintainer
from recrules.patternset import SUFFIXES

_ROWS_ON_A_TERMINAL = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("state", metavar="STATE", help="a file that `recrules patterns --state` wrote")
    output.add_arguments(parser, SUFFIXES)
    add = parser.add_argument_group("changes").add_argument
    add("--add", action="extend", nargs="+", metavar="INPUT", help="files, folders, globs, or - for stdin")
    add("--existing", choices=["error", "append"], default="error", help="for an added id that exists")
    add("--delete", action="extend", nargs="+", default=[], metavar="IDS", help="ids, with spaces or commas")
    add("--delete-from", metavar="FILE", help="a file of ids to delete, one a line")
    add("--expire", metavar="DURATION", help="delete events this much older than the newest, such as 30d")
    add("--min-support", type=options.threshold, metavar="N|P%", help="a new threshold")
    inputs.add_options(parser)
    options.add_limits(parser)


def run(arguments: argparse.Namespace) -> int:
    """Update the state. The changes go to stdout, and with -o all the patterns go to that file."""
    kept = Maintainer.load(arguments.state, **options.limits(arguments))
    before = kept._store
    if ids := list(_ids(arguments, kept)):
        kept.delete(ids)
    if arguments.add:
        kept.add(inputs.load(arguments, like=kept, inputs=arguments.add), existing=arguments.existing)
    if arguments.expire is not None:
        kept.expire(older_than=arguments.expire)
    if arguments.min_support is not None:
        kept.set_min_support(arguments.min_support)
    if arguments.output:
        output.write(kept.patterns, arguments, "pattern")
    if kept._store is not before:
        kept.save(arguments.state)

    changes = kept._since(before)
    if sys.stdout.isatty():
        colour = output.has_colour(sys.stdout)
        output.show(changes._describe(_ROWS_ON_A_TERMINAL, width=output.width(), colour=colour), sys.stdout)
    else:
        output.pipe(changes._sheet())
        output.note(changes._summary())
    return 0


def _ids(arguments: argparse.Namespace, kept: Maintainer) -> Iterator[Label]:
    """The ids to delete, matched by their text. A comma separates, unless the whole word is an id."""
    find = kept._ledger.id
    texts = [
        text for word in arguments.delete for text in (word.split(",") if find(word) is None else [word])
    ]
    if arguments.delete_from is not None:
        try:
            texts += filter(
                str.strip, Path(arguments.delete_from).read_text(encoding="utf-8-sig").splitlines()
            )
        except UnicodeDecodeError:
            raise InputError(f"{arguments.delete_from} is not UTF-8 text; save it as that") from None
    for text in texts:
        yield next((id for id in (find(text), find(text.strip())) if id is not None), text)
