"""Find the sequences of events, or of itemsets, that many sequences contain with any gaps.

examples:
  recrules patterns clicks.txt --min-support 1% --keep closed
  recrules patterns baskets.spmf --top 100 --max-length 4 -o patterns.csv
  recrules patterns visits.csv --min-support 2% --state visits.state

With --state the data and the patterns are saved, for `recrules update` to keep exact.
"""

import argparse

from recrules.cli import inputs, options, output
from recrules.patterns import KEEPS, mine_patterns
from recrules.patternset import SUFFIXES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    output.add_arguments(parser, SUFFIXES)
    add = parser.add_argument_group("which patterns").add_argument
    add(
        "--min-support", type=options.threshold, metavar="N|P%", help="sequences that hold it (default: 10%%)"
    )
    add("--keep", choices=KEEPS, default="all", help="(default: all)")
    add("--max-length", type=int, metavar="N", help="the most items in a pattern")
    add("--top", type=int, metavar="K", help="only the first K patterns; needs no --min-support")
    inputs.add_arguments(parser)
    options.add_limits(parser)
    options.add_scheduler(parser)


def run(arguments: argparse.Namespace) -> int:
    """Mine and write the patterns."""
    db = inputs.load(arguments)
    with options.cluster(arguments) as client:
        patterns = mine_patterns(
            db,
            min_support=arguments.min_support,
            keep=arguments.keep,
            max_length=arguments.max_length,
            top=arguments.top,
            client=client,
            **options.limits(arguments),
        )
    output.write(patterns, arguments, "pattern")
    return 0
