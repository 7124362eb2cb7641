"""The `recrules` command.

Each subcommand is a module of its name. Its docstring is its help, `add_arguments(parser)` declares its
options, and `run(arguments)` returns its exit code. Only the one that runs is imported.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from recrules import Error, __version__

_COMMANDS = {
    "demo": "learn from the bundled traces, then find the faults in a second batch",
    "info": "show what was read: sequences, events, ties, skipped lines",
    "learn": "learn a short specification from good traces",
    "check": "show which traces break the rules; exit 1 if that is news",
    "mine": "find every non-redundant rule above the thresholds",
    "export": "write rules as temporal logic or as a Declare model",
    "patterns": "find frequent, closed or maximal sequential patterns",
    "update": "add to or delete from the data of saved patterns",
}

_EXAMPLES = """examples:
  recrules demo
  recrules learn good/ -o rules.json
  recrules check rules.json today/
  recrules mine traces.txt --min-support 10% --min-confidence 0.9
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit code."""
    words = sys.argv[1:] if argv is None else list(argv)
    parser = _parser(words[0] if words else None)
    arguments = parser.parse_args(words or ["--help"])
    try:
        code: int = arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes stdout once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except (Error, OSError) as error:
        print(f"recrules: {error}", file=sys.stderr)
        return 2
    return code


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    layout = argparse.RawDescriptionHelpFormatter
    parser = _Parser(
        prog="recrules",
        description='Find rules of the form "whenever these events happen, those eventually follow".',
        epilog=_EXAMPLES,
        formatter_class=layout,
    )
    parser.add_argument("--version", action="version", version=f"recrules {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, formatter_class=layout)
        if name == chosen:
            module = import_module(f"recrules.cli.{name}")
            command.description, _, command.epilog = (module.__doc__ or "").partition("\n\n")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser
