"""The right answers, by trying everything. For a few short sequences only.

Nothing here prunes, and nothing is imported from recrules.
"""

from collections import Counter, defaultdict
from collections.abc import Set
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple


class Row(NamedTuple):
    premise: tuple
    consequent: tuple
    support: int
    instance_support: int
    satisfied: int
    triggered: int


def rules(
    sequences,
    min_support,
    min_confidence,
    *,
    min_instance_support=1,
    max_premise=None,
    max_consequent=None,
    premise_has=(),
    consequent_has=(),
    exclude=(),
    keep="non-redundant",
    top=None,
):
    """What `mine` returns for a count of sequences and an exact confidence, as rows in result order."""
    assert keep in ("non-redundant", "all")
    sequences = [[event for event in sequence if event not in exclude] for sequence in sequences]
    occurrences = _occurrences(sequences)
    after = {
        (s, j): _subsequences(sequence[j + 1 :])
        for s, sequence in enumerate(sequences)
        for j in range(len(sequence))
    }

    found = []
    for whole, places in occurrences.items():
        support = len({s for s, _ in places})
        if support < min_support or len(places) < min_instance_support:
            continue
        for cut in range(1, len(whole)):
            premise, consequent = whole[:cut], whole[cut:]
            triggers = occurrences[premise]
            satisfied = sum(consequent in after[place] for place in triggers)
            if (
                Fraction(satisfied, len(triggers)) >= min_confidence
                and _is_allowed(premise, max_premise, premise_has)
                and _is_allowed(consequent, max_consequent, consequent_has)
            ):
                found.append(Row(premise, consequent, support, len(places), satisfied, len(triggers)))

    if keep == "non-redundant":
        alike = defaultdict(list)
        for row in found:
            alike[_measures(row)].append(row)
        found = [row for row in found if not any(_hides(other, row) for other in alike[_measures(row)])]
    return sorted(found, key=_rule_order)[:top]


def patterns(sequences, min_support, *, keep="all", max_length=None, top=None):
    """What `mine_patterns` returns for a count of sequences, as `(events, support)` in result order."""
    assert keep in ("all", "closed", "maximal")
    has_itemsets = any(isinstance(element, Set) for sequence in sequences for element in sequence)
    supports = Counter(pattern for sequence in sequences for pattern in _subpatterns(sequence))
    frequent = {
        pattern: support
        for pattern, support in supports.items()
        if pattern and support >= min_support and (max_length is None or _length(pattern) <= max_length)
    }

    found = list(frequent)
    if keep != "all":
        hidden = {
            part
            for pattern, support in frequent.items()
            for part in _subpatterns(map(set, pattern)) - {(), pattern}
            if keep == "maximal" or frequent[part] == support
        }
        found = [pattern for pattern in found if pattern not in hidden]
    found.sort(key=lambda p: (-frequent[p], -_length(p), [list(map(_event_order, items)) for items in p]))
    return [(pattern if has_itemsets else sum(pattern, ()), frequent[pattern]) for pattern in found[:top]]


def _subsequences(events):
    """Every pattern that these events contain, the empty one included."""
    found = {()}
    for event in events:
        found |= {(*pattern, event) for pattern in found}
    return found


def _subpatterns(sequence):
    """The same for itemsets. A bare event is an itemset of one."""
    found = {()}
    for element in sequence:
        items = sorted(element, key=_event_order) if isinstance(element, Set) else [element]
        parts = [part for size in range(len(items)) for part in combinations(items, size + 1)]
        found |= {(*pattern, part) for pattern in found for part in parts}
    return found


def _occurrences(sequences):
    """For every pattern, each (sequence, position) that holds its last event and has the rest before it."""
    places = defaultdict(list)
    for s, sequence in enumerate(sequences):
        for j, event in enumerate(sequence):
            for rest in _subsequences(sequence[:j]):
                places[(*rest, event)].append((s, j))
    return dict(places)


def _is_allowed(side, limit, required):
    return (limit is None or len(side) <= limit) and all(event in side for event in required)


def _measures(row):
    return row.support, row.instance_support, Fraction(row.satisfied, row.triggered)


def _hides(other, row):
    """Whether `other` makes `row` redundant, given that their measures are equal."""
    whole, other_whole = row.premise + row.consequent, other.premise + other.consequent
    if whole == other_whole:
        return len(other.premise) < len(row.premise)
    matched = 0
    for event in other_whole:
        matched += matched < len(whole) and whole[matched] == event
    return matched == len(whole)


def _length(pattern):
    return sum(map(len, pattern))


def _event_order(event):
    return isinstance(event, str), event


def _rule_order(row):
    whole = row.premise + row.consequent
    support, _, confidence = _measures(row)
    return -support, -confidence, -len(whole), list(map(_event_order, whole)), len(row.premise)
