"""GSP: Srikant and Agrawal, "Mining sequential patterns: generalizations and performance improvements", 1996.

Pass k joins the frequent patterns of k - 1 items into candidates of k items, prunes those with an infrequent
part, and counts the rest. The paper's time constraints and taxonomies are left out.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import groupby
from typing import Any, TypeAlias

from recrules import _arguments
from recrules._arguments import Threshold
from recrules.database import Sequences, as_database

Supports: TypeAlias = dict[tuple[Any, ...], int]
"""Patterns as users see them: tuples of events, or in an itemset database tuples of sorted tuples."""

Pattern: TypeAlias = tuple[tuple[int, ...], ...]
"""Sorted itemsets, with each item as its rank in the sorted alphabet."""


def gsp(
    sequences: Sequences, min_support: Threshold, *, on_candidate: Callable[[int], None] | None = None
) -> Supports:
    """The support of every frequent pattern, in the order of `mine_patterns`.

    `on_candidate` is called for each candidate counted, with the number of patterns held.

    >>> gsp([[{"x", "y"}, {"z"}], [{"x", "y"}], [{"z"}, {"x"}]], "60%")
    {(('x',),): 3, (('x', 'y'),): 2, (('y',),): 2, (('z',),): 2}
    """
    passes = Passes(sequences, min_support, on_candidate)
    level = passes.count(passes.single_items())
    while level:
        level = passes.count(candidates(level))
    return passes.result()


def candidates(level: Collection[Pattern]) -> Iterator[Pattern]:
    """The patterns with one more item than those of `level`, and with all of their parts in it."""
    by_prefix = defaultdict(list)
    for pattern in level:
        by_prefix[without_last(pattern)].append(pattern)
    for left in level:
        # Join phase: `left` without its first item equals `right` without its last.
        overlap = _without(left, 0, 0)
        for right in by_prefix.get(overlap, ()):
            item, is_alone = right[-1][-1], len(right[-1]) == 1
            joined = [(*left, (item,))] if is_alone else []
            # Two single items also make an itemset.
            if not is_alone or (not overlap and left[0][0] < item):
                joined.append((*left[:-1], (*left[-1], item)))
            # Prune phase. A pair has no parts but the two that were joined.
            for candidate in joined:
                if not overlap or all(part in level for part in _parts(candidate)):
                    yield candidate


def without_last(pattern: Pattern) -> Pattern:
    """`pattern` less its last item."""
    return _without(pattern, len(pattern) - 1, len(pattern[-1]) - 1)


class Passes:
    """Counts candidates in a database, and holds those that are frequent."""

    def __init__(
        self, sequences: Sequences, min_support: Threshold, on_candidate: Callable[[int], None] | None
    ) -> None:
        db = as_database(sequences)
        self.min_count = _arguments.support_count(min_support, len(db))
        self.ranks = {item: rank for rank, item in enumerate(db.alphabet)}
        self._alphabet, self._has_itemsets = db.alphabet, db._native.has_itemsets
        self._on_candidate = on_candidate
        self._frequent: dict[Pattern, int] = {}
        self._sequences = [
            [frozenset(map(self.ranks.__getitem__, items)) for items in itemsets]
            for itemsets in (db.values() if self._has_itemsets else map(zip, db.values()))
        ]
        self._holders: dict[int, set[int]] = defaultdict(set)  # the sequences in which each item appears
        for number, sequence in enumerate(self._sequences):
            for item in set[int]().union(*sequence):
                self._holders[item].add(number)

    def single_items(self) -> list[Pattern]:
        """The candidates of the first pass."""
        return [((item,),) for item in self.ranks.values()]

    def count(self, patterns: Iterable[Pattern]) -> dict[Pattern, int]:
        """One pass: the frequent ones among `patterns`, which are also held for the result.

        Neighbours that differ only in their last item are counted together, as in a leaf of GSP's hash tree.
        """
        found = {}
        if not self._has_itemsets:
            patterns = (pattern for pattern in patterns if len(pattern[-1]) == 1)
        for prefix, group in groupby(patterns, without_last):
            after, beside = self._count_last_items(prefix)
            for pattern in group:
                if self._on_candidate:
                    self._on_candidate(len(self._frequent))
                support = (after if len(pattern[-1]) == 1 else beside)[pattern[-1][-1]]
                if support >= self.min_count:
                    found[pattern] = self._frequent[pattern] = support
        return found

    def result(self) -> Supports:
        """Every frequent pattern so far, named and in order."""
        name = self._alphabet.__getitem__
        result: Supports = {}
        for pattern in sorted(self._frequent, key=lambda p: (-self._frequent[p], -length(p), p)):
            named = (tuple(map(name, items)) if self._has_itemsets else name(items[0]) for items in pattern)
            result[tuple(named)] = self._frequent[pattern]
        return result

    def _count_last_items(self, prefix: Pattern) -> tuple[Counter[int], Counter[int]]:
        """The support of `prefix` with each item after its last itemset, and with each item inside it."""
        if not prefix:
            return Counter({item: len(holders) for item, holders in self._holders.items()}), Counter()
        after, beside = Counter[int](), Counter[int]()
        *earlier, last = map(frozenset, prefix)
        holders = sorted((self._holders[item] for item in last.union(*earlier)), key=len)
        for number in set.intersection(*holders):
            # Each test consumes `rest` up to the itemset that matches.
            rest = iter(self._sequences[number])
            if not all(any(map(items.issubset, rest)) for items in earlier):
                continue
            if first := next(filter(last.issubset, rest), None):
                later = list(rest)
                after.update(set[int]().union(*later))
                if self._has_itemsets:
                    beside.update(first.union(*filter(last.issubset, later)))
        return after, beside


def length(pattern: Pattern) -> int:
    """The number of items in `pattern`."""
    return sum(map(len, pattern))


def _parts(pattern: Pattern) -> Iterator[Pattern]:
    """`pattern` less one item, in every way."""
    return (_without(pattern, i, j) for i, items in enumerate(pattern) for j in range(len(items)))


def _without(pattern: Pattern, i: int, j: int) -> Pattern:
    """`pattern` less item `j` of itemset `i`."""
    items = pattern[i][:j] + pattern[i][j + 1 :]
    return pattern[:i] + ((items,) if items else ()) + pattern[i + 1 :]
