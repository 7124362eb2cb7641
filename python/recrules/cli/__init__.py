"""The `recrules` command.

Each subcommand is a module of its name. Its docstring is its help, `add_arguments(parser)` declares its
options, and `run(arguments)` returns its exit code. Only the one that runs is imported.
"""

import argparse
import os
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn, TextIO

from recrules import Error, InputError, __version__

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
    if not words or words[0] == "help":
        words = [*words[1:2], "--help"]
    for name, mode in [("stdin", "r"), ("stdout", "w"), ("stderr", "w")]:
        if getattr(sys, name) is None:  # as after `>&-`
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115
    try:
        arguments, unknown = _parser(words[0]).parse_known_args(words)
        if unknown:
            arguments.parser.error(f"unrecognized arguments: {' '.join(unknown)}")
        _spare_inputs(vars(arguments))
        code: int = arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        abandon(sys.stdout)
        return 141
    except KeyboardInterrupt:
        return 130
    except SystemExit:
        raise
    except Error as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename!r}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        return _fail("the machine ran out of memory; free some, or use less data")
    except BaseException as error:  # even a panic in Rust: Python would exit with 1, a failed check's code
        if sys.flags.dev_mode:
            sys.excepthook(type(error), error, error.__traceback__)
        return _fail(f"internal error: {error!r:.500}; please report it (PYTHONDEVMODE=1 shows where)")
    return code


def _spare_inputs(arguments: Mapping[str, Any]) -> None:
    """Refuse an `-o` that would replace something that the command reads."""
    output = arguments.get("output")
    if not output or not Path(output).is_file():
        return
    import glob

    places = [Path(output).resolve(), *Path(output).resolve().parents]
    given = (arguments.get(name) or [] for name in ("inputs", "rules", "state", "add"))
    for name in (name for each in given for name in ([each] if isinstance(each, str) else each)):
        matches = [name] if Path(name).exists() else glob.glob(name, recursive=True)  # noqa: PTH207
        if any(Path(match).resolve() in places for match in matches):
            raise InputError(f"{output} is among the inputs and would be replaced; give -o another name")


def abandon(stream: TextIO) -> None:
    """Discard what is still to be written, so that Python's last flush cannot change the exit code."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _fail(message: str) -> int:
    for stream, text in ((sys.stdout, ""), (sys.stderr, f"recrules: {message}\n")):
        try:
            print(text, end="", file=stream, flush=True)
        except OSError:
            abandon(stream)
    return 2


def _parser(chosen: str) -> argparse.ArgumentParser:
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
            command.set_defaults(run=module.run, parser=command)
            # The usual line lists every option, and buries what must be given.
            needed = [
                " ".join([*action.option_strings[-1:], str(action.metavar or action.dest.upper())])
                + "..." * (action.nargs == "+")
                for action in command._actions
                if action.required
            ]
            command.usage = " ".join(["%(prog)s", *needed, "[options]"])
    return parser
