"""Learn a short specification from good traces. Support and lengths are tuned unless given.

examples:
  recrules learn good/ -o rules.json
  recrules learn traces.txt --min-reliability 0.99 --kinds eventually,paired
"""

import argparse

from recrules.cli import inputs, options, output
from recrules.learning import learn
from recrules.rule import KINDS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    output.add_arguments(parser)
    group = parser.add_argument_group("rules")
    group.add_argument(
        "--min-support",
        type=options.threshold,
        metavar="N|SHARE",
        help="sequences that must obey a rule, such as 20 or 5%% (default: tuned)",
    )
    group.add_argument(
        "--min-reliability",
        type=options.threshold,
        default=0.999,
        metavar="SHARE",
        help="share of the sequences that trigger a rule that must obey it (default: 0.999)",
    )
    for side in ("premise", "consequent"):
        group.add_argument(
            f"--max-{side}", type=int, metavar="N", help=f"events in a {side} (default: tuned)"
        )
    group.add_argument(
        "--kinds",
        action="extend",
        type=lambda text: [kind.strip() for kind in text.split(",")],
        metavar="KIND,...",
        help=f"any of {', '.join(KINDS)} (default: all)",
    )
    inputs.add_arguments(parser)
    options.add_limits(parser)


def run(arguments: argparse.Namespace) -> int:
    """Learn, and write the rules."""
    rules = learn(
        inputs.load(arguments),
        min_support=arguments.min_support,
        min_reliability=arguments.min_reliability,
        max_premise=arguments.max_premise,
        max_consequent=arguments.max_consequent,
        kinds=arguments.kinds or KINDS,
        **options.limits(arguments),
    )
    output.write_rules(rules, arguments)
    return 0
