"""Find the sequences of events, or of itemsets, that many sequences contain with any gaps.

examples:
  recrules patterns clicks.txt --min-support 1% --keep closed
  recrules patterns baskets.spmf --top 100 --max-length 4 -o patterns.csv
  recrules patterns visits.csv --min-support 2% --state visits.state

With --state the data and the patterns are saved, for `recrules update` to keep exact.
"""

import argparse

from recrules.cli import inputs, options, output
from recrules.errors import InputError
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
    parser.add_argument(
        "--state", metavar="STATE", help="also save what `recrules update` needs in this file"
    )
    inputs.add_arguments(parser)
    options.add_limits(parser)
    options.add_scheduler(parser)


def run(arguments: argparse.Namespace) -> int:
    """Mine and write the patterns."""
    if arguments.state is not None:
        return _maintain(arguments)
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


def _maintain(arguments: argparse.Namespace) -> int:
    from recrules.maintainer import Maintainer

    if arguments.keep != "all" or {arguments.max_length, arguments.top, arguments.scheduler} != {None}:
        raise InputError(
            "a state keeps all patterns, on one machine; drop --keep, --max-length, --top and --scheduler"
        )
    min_support = "10%" if arguments.min_support is None else arguments.min_support
    kept = Maintainer(inputs.load(arguments), min_support=min_support, **options.limits(arguments))
    kept.save(arguments.state)
    output.write(kept.patterns, arguments, "pattern")
    return 0
