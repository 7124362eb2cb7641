"""Show what was read: sequences, events, ties, skipped lines and a few examples.

examples:
  recrules info traces.txt
  recrules info clicks.csv --sequence user --event page --time ts --session-gap 30min
  recrules info 'logs/*.log.gz' --sequence 'request=(\\w+)'
"""

import argparse

from recrules.cli import inputs, options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    inputs.add_arguments(parser)
    options.add_limits(parser)


def run(arguments: argparse.Namespace) -> int:
    """Read the input and describe it."""
    print(inputs.load(arguments).info)
    return 0
