"""Find every non-redundant rule "whenever these events happen, those eventually follow".

examples:
  recrules mine traces.txt --min-support 10% --min-confidence 0.9
  recrules mine events.csv --top 20 --max-premise 2 --max-consequent 2
  recrules mine app.log --sequence 'req-\\w+' --consequent-has 'Request failed' -o rules.html

On looping traces the answer can be huge. For a few rules to read or to check, use `recrules learn`.
"""

import argparse

from recrules.cli import inputs, options, output
from recrules.mining import mine


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    output.add_arguments(parser)
    add = parser.add_argument_group("which rules").add_argument
    add(
        "--min-support",
        type=options.threshold,
        metavar="N|P%",
        help="sequences that hold the rule (default: 10%%)",
    )
    add("--min-confidence", type=options.threshold, default=0.9, metavar="SHARE", help="(default: 0.9)")
    add(
        "--min-instance-support",
        type=int,
        default=1,
        metavar="N",
        help="occurrences of the rule (default: 1)",
    )
    add("--max-premise", type=int, metavar="N", help="the most events in a premise")
    add("--max-consequent", type=int, metavar="N", help="the most events in a consequent")
    for name, meaning in [
        ("--premise-has", "the premise must hold this event"),
        ("--consequent-has", "the consequent must hold this event"),
        ("--exclude", "ignore this event"),
    ]:
        add(name, action="append", default=[], metavar="EVENT", help=f"{meaning} (repeatable)")
    add("--keep", choices=["non-redundant", "all"], default="non-redundant", help="(default: non-redundant)")
    add("--top", type=int, metavar="K", help="only the first K rules; needs no --min-support")
    add("--min-density", type=options.threshold, metavar="SHARE", help="distinct events over a rule's length")
    add(
        "--algorithm", choices=["sweep", "bob", "lkl08"], default="sweep", help="the same answer, more slowly"
    )
    inputs.add_arguments(parser)
    options.add_limits(parser)
    options.add_scheduler(parser)


def run(arguments: argparse.Namespace) -> int:
    """Mine and write the rules."""
    db = inputs.load(arguments)
    with options.cluster(arguments) as client:
        rules = mine(
            db,
            min_support=arguments.min_support,
            min_confidence=arguments.min_confidence,
            min_instance_support=arguments.min_instance_support,
            max_premise=arguments.max_premise,
            max_consequent=arguments.max_consequent,
            premise_has=options.events(arguments.premise_has, db),
            consequent_has=options.events(arguments.consequent_has, db),
            exclude=options.events(arguments.exclude, db),
            keep=arguments.keep,
            top=arguments.top,
            algorithm=arguments.algorithm,
            client=client,
            **options.limits(arguments),
        )
    if arguments.min_density is not None:
        rules = rules.filter(min_density=arguments.min_density)
    output.write_rules(rules, arguments)
    return 0
