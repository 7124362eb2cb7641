"""Checking, straight from the definitions, and random cases to try it on."""

import recrules as rr

KINDS = ("eventually", "before", "paired", "paired-before")


def contains(sequence, pattern):
    rest = iter(sequence)
    return all(event in rest for event in pattern)


def occurrences(sequence, pattern):
    return [
        at
        for at, event in enumerate(sequence)
        if event == pattern[-1] and contains(sequence[:at], pattern[:-1])
    ]


def looks_back(rule):
    return rule.kind.endswith("before")


def upright(rule, sequence):
    """The premise, consequent and sequence of the rule that looks ahead and means the same."""
    step = -1 if looks_back(rule) else 1
    return rule.premise[::step], rule.consequent[::step], tuple(sequence)[::step]


def judge(rule, sequence):
    """How many triggers there are, and the positions of those that are not satisfied."""
    premise, consequent, events = upright(rule, sequence)
    triggers = occurrences(events, premise)
    if rule.kind.startswith("paired"):
        broken = []
        for at, event in enumerate(events):
            if event == premise[0]:
                broken.append(at)
            elif event == consequent[0] and broken:
                broken.pop()
    else:
        broken = [at for at in triggers if not contains(events[at + 1 :], consequent)]
    return len(triggers), sorted(len(events) - 1 - at if looks_back(rule) else at for at in broken)


def verdict(rule, sequence):
    triggered, broken = judge(rule, sequence)
    return -1 if broken else min(triggered, 1)


def measures(rule, sequences):
    """Support, instance support, satisfied, triggered, obeying and triggering."""
    totals = [0] * 6
    for sequence in sequences:
        premise, consequent, events = upright(rule, sequence)
        wholes = len(occurrences(events, premise + consequent))
        triggered, broken = judge(rule, sequence)
        own = (
            wholes > 0,
            wholes,
            triggered - len(broken),
            triggered,
            triggered > 0 and not broken,
            triggered > 0,
        )
        totals = [total + part for total, part in zip(totals, own, strict=True)]
    return tuple(totals)


def random_rule(random, events):
    kind = random.choice(KINDS)
    if kind.startswith("paired"):
        return rr.Rule(*random.sample(events, 2), kind=kind)
    return rr.Rule(*(random.choices(events, k=random.randint(1, 3)) for _ in range(2)), kind=kind)


def random_case(random, rules=8):
    """Rules and sequences, whose lengths fall on every side of a word's and a lane's end."""
    events = list("abcdefg"[: random.randint(2, 7)])
    weights = [random.choice([1, 1, 30]) for _ in events]
    lengths = random.choice([range(4), range(12), range(60, 68), [0, 1, 5, 127, 128, 200]])
    count = random.choice([1, 3, 12, 40])
    sequences = [random.choices(events, weights, k=random.choice(lengths)) for _ in range(count)]
    return [random_rule(random, [*events, "z"]) for _ in range(rules)], sequences
