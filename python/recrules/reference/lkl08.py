"""LKL08: Lo, Khoo and Liu, "Efficient mining of recurrent rules from a sequence database", 2008.

This follows the account of it in section VI-D of Lo, Ding, Lucia and Han, "Bidirectional mining of
non-redundant recurrent rules from a sequence database", 2011, whose definitions and theorems are cited
below. As there, the support of a rule is that of its whole and not that of its premise.

1. Grow the frequent premises forward, pruned by Theorem 2.
2. For each premise, grow consequents forward in the database all-projected on it, pruned in the same way.
3. Remove the rules that are still redundant.

The steps run as a pipeline, so that only the rules that have survived so far take up memory.
"""

import heapq
import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from recrules import _arguments
from recrules._arguments import Label, Threshold
from recrules.database import Sequences, as_database
from recrules.errors import InputError
from recrules.rule import Rule

Pattern: TypeAlias = tuple[int, ...]
"""Events, each as its rank in the sorted alphabet."""

Projection: TypeAlias = list[tuple["_Sequence", int, int]]
"""Where a pattern first matches: `(sequence, start, end)` says that `sequence[start:end]` is the shortest
stretch from `start` to contain it. Entries of one sequence are adjacent, and in order."""


def lkl08(
    sequences: Sequences,
    min_support: Threshold,
    min_confidence: Threshold,
    min_instance_support: int = 1,
    *,
    max_premise: int | None = None,
    max_consequent: int | None = None,
    premise_has: Label | Iterable[Label] = (),
    consequent_has: Label | Iterable[Label] = (),
    exclude: Label | Iterable[Label] = (),
    keep: str = "non-redundant",
    top: int | None = None,
    on_candidate: Callable[[int], None] | None = None,
) -> list[Rule]:
    """The rules that `mine` returns for the same arguments, in the same order.

    `on_candidate` is called for each premise and each consequent examined, with the number of rules held.

    >>> [rule] = lkl08([["lock", "use", "unlock"], ["lock", "unlock", "lock"]], 2, "60%")
    >>> rule.premise, rule.consequent, rule.satisfied, rule.triggered
    (('lock',), ('unlock',), 2, 3)
    """
    db = as_database(sequences)
    if db._native.has_itemsets:
        raise InputError("rules need plain sequences, and these hold itemsets; use Database.flatten()")
    ranks = {event: rank for rank, event in enumerate(db.alphabet)}

    def ranks_of(events: Label | Iterable[Label], name: str) -> frozenset[int]:
        try:
            return frozenset(ranks[event] for event in _arguments.labels(events, name))
        except KeyError as error:
            raise InputError(f"{name} names {error}, which is not an event of the database") from None

    keep_all = _arguments.choice(keep, "keep", ("non-redundant", "all")) == "all"
    search = _Search(
        _arguments.support_count(min_support, len(db)),
        _arguments.share(min_confidence, "min_confidence"),
        _arguments.count(min_instance_support, "min_instance_support"),
        _Side(_arguments.optional_count(max_premise, "max_premise"), ranks_of(premise_has, "premise_has")),
        _Side(
            _arguments.optional_count(max_consequent, "max_consequent"),
            ranks_of(consequent_has, "consequent_has"),
        ),
        _Results(keep_all, _arguments.optional_count(top, "top")),
        on_candidate,
    )

    ranked = [[ranks[event] for event in sequence] for sequence in db.values()]
    supports = Counter(event for sequence in ranked for event in set(sequence))
    useful = {event for event, support in supports.items() if support >= search.min_support}
    useful -= ranks_of(exclude, "exclude")
    search.run([_Sequence([event for event in sequence if event in useful]) for sequence in ranked])

    return [rule.named(db.alphabet) for rule in search.results.in_order()]


class _Sequence:
    """Events, and the positions at which each of them stands."""

    __slots__ = ("events", "positions")

    def __init__(self, events: list[int]) -> None:
        self.events = events
        self.positions: dict[int, list[int]] = {}
        for position, event in enumerate(events):
            self.positions.setdefault(event, []).append(position)

    def positions_from(self, start: int, event: int) -> list[int]:
        positions = self.positions.get(event, [])
        return positions[bisect_left(positions, start) :]

    def gaps(self, pattern: Pattern, start: int, end: int) -> list[slice]:
        """For each event of a match, where another could go just before it without moving the match's end.

        That is between the earliest match of the events before it and the latest match of the rest.
        """
        starts, stops = [], []
        for event in pattern:
            starts.append(start)
            start = self.events.index(event, start) + 1
        for event in reversed(pattern):
            positions = self.positions[event]
            end = positions[bisect_left(positions, end) - 1]
            stops.append(end)
        return list(map(slice, starts, reversed(stops)))


class _Side(NamedTuple):
    """The constraints on a premise or on a consequent."""

    max_length: int | None
    required: frozenset[int]


class _Found(NamedTuple):
    """A significant rule, whose premise is `whole[:cut]`."""

    whole: Pattern
    cut: int
    events: frozenset[int]
    support: int
    instance_support: int
    satisfied: int
    triggered: int

    @property
    def confidence(self) -> Fraction:
        return Fraction(self.satisfied, self.triggered)

    def named(self, alphabet: tuple[Label, ...]) -> Rule:
        events = tuple(alphabet[event] for event in self.whole)
        measures = self.support, self.instance_support, self.satisfied, self.triggered
        return Rule._of(("eventually", events[: self.cut], events[self.cut :], measures, None))

    def hides(self, other: "_Found") -> bool:
        """Definition 4.6: whether this makes `other` redundant, given that their measures are equal."""
        if len(self.whole) <= len(other.whole):
            return self.cut < other.cut and self.whole == other.whole
        rest = iter(self.whole)
        return other.events <= self.events and all(event in rest for event in other.whole)


class _Results:
    """The rules so far, in one bucket for each triple of measures."""

    def __init__(self, keep_all: bool, top: int | None) -> None:
        self.held = 0
        self.keep_all, self._top = keep_all, top
        self._buckets: dict[tuple[int, int, Fraction], list[_Found]] = defaultdict(list)
        self._best_supports: list[int] = []  # a heap, with an entry for each of the `top` best buckets

    def add(self, rule: _Found) -> None:
        """Step 3: keep `rule` unless it is redundant, and drop the rules that it makes redundant."""
        bucket = self._buckets[rule.support, rule.instance_support, rule.confidence]
        before = len(bucket)
        if not bucket and self._top:
            push = heapq.heappush if len(self._best_supports) < self._top else heapq.heappushpop
            push(self._best_supports, rule.support)
        if not self.keep_all:
            if any(other.hides(rule) for other in reversed(bucket)):
                return
            bucket[:] = [other for other in bucket if not rule.hides(other)]
        bucket.append(rule)
        self.held += len(bucket) - before

    def least_support(self) -> int:
        """The support that a rule needs to be among the `top`. Every bucket ends with at least one rule."""
        return self._best_supports[0] if len(self._best_supports) == self._top else 1

    def in_order(self) -> list[_Found]:
        rules = [rule for bucket in self._buckets.values() for rule in bucket]
        rules.sort(key=lambda rule: (-rule.support, -rule.confidence, -len(rule.whole), rule.whole, rule.cut))
        return rules[: self._top]


@dataclass
class _Search:
    min_support: int
    min_confidence: Fraction
    min_instance_support: int
    premise: _Side
    consequent: _Side
    results: _Results
    on_candidate: Callable[[int], None] | None

    def run(self, sequences: list[_Sequence]) -> None:
        """Steps 1 and 2."""
        for premise, projection in self._grow([(sequence, 0, 0) for sequence in sequences], self.premise, 0):
            all_projection = _all_projection(premise, projection)
            triggered = len(all_projection)
            min_satisfied = math.ceil(self.min_confidence * triggered)
            for consequent, matches in self._grow(all_projection, self.consequent, min_satisfied):
                # The whole first matches where the consequent does after the premise's first occurrence.
                ends = {sequence: end for sequence, _, end in reversed(matches)}
                instances = sum(len(s.positions_from(end - 1, consequent[-1])) for s, end in ends.items())
                # Instance support can rise as a pattern grows, so it filters and never prunes.
                if instances >= self.min_instance_support:
                    whole, measures = premise + consequent, (len(ends), instances, len(matches), triggered)
                    self.results.add(_Found(whole, len(premise), frozenset(whole), *measures))
                    self.min_support = max(self.min_support, self.results.least_support())

    def _grow(self, root: Projection, side: _Side, min_matches: int) -> Iterator[tuple[Pattern, Projection]]:
        """Depth first, each pattern worth having on this side of a rule, with its projection."""
        # Under a length limit, the longer pattern that Theorem 2 relies on may be out of bounds.
        prunes = side.max_length is None and not self.results.keep_all
        stack = _extensions((), root)
        while stack:
            pattern, projection = stack.pop()
            if self.on_candidate:
                self.on_candidate(self.results.held)
            room = math.inf if side.max_length is None else side.max_length - len(pattern)
            missing = side.required.difference(pattern)
            hopeful = _followed_by(missing, projection) if missing else projection
            if len(missing) > room or not self._is_enough(hopeful, min_matches):
                continue
            if prunes and _has_free_insertion(pattern, projection):
                continue
            if not missing:
                yield pattern, projection
            if room:
                stack += _extensions(pattern, projection)

    def _is_enough(self, projection: Projection, min_matches: int) -> bool:
        """Whether the matches reach the confidence and the support, neither of which growth can raise."""
        return (
            len(projection) >= max(min_matches, self.min_support)
            and len({sequence for sequence, _, _ in projection}) >= self.min_support
        )


def _extensions(pattern: Pattern, projection: Projection) -> list[tuple[Pattern, Projection]]:
    """Definition 4.3, for `pattern` followed by each event that appears after it. The commonest is last."""
    projections: dict[int, Projection] = defaultdict(list)
    for sequence, start, end in projection:
        for event, positions in sequence.positions.items():
            if positions[-1] >= end:
                projections[event].append((sequence, start, positions[bisect_left(positions, end)] + 1))
    rarest_first = sorted(projections, key=lambda event: len(projections[event]))
    return [((*pattern, event), projections[event]) for event in rarest_first]


def _all_projection(premise: Pattern, projection: Projection) -> Projection:
    """Definition 4.4: an empty match just after each occurrence of the premise."""
    return [
        (sequence, position + 1, position + 1)
        for sequence, _, end in projection
        for position in sequence.positions_from(end - 1, premise[-1])
    ]


def _followed_by(events: frozenset[int], projection: Projection) -> Projection:
    """The matches that have all of `events` still ahead of them."""
    return [(s, start, end) for s, start, end in projection if all(s.positions_from(end, e) for e in events)]


def _has_free_insertion(pattern: Pattern, projection: Projection) -> bool:
    """Theorem 2: whether inserting some event before the pattern's last leaves its projection unchanged.

    If so, the longer pattern and its extensions make rules with the same measures, which hide this one's.
    """
    every_gap = ((sequence.events, sequence.gaps(pattern, start, end)) for sequence, start, end in projection)
    events, gaps = next(every_gap)
    shared = {i: set(events[gap]) for i, gap in enumerate(gaps) if gap.start < gap.stop}
    for events, gaps in every_gap:
        shared = {i: both for i, some in shared.items() if (both := some.intersection(events[gaps[i]]))}
        if not shared:
            break
    return bool(shared)
