"""Synthetic sequences in the style of IBM's Quest generator (Agrawal and Srikant, 1995).

A table of weighted patterns is drawn first. Each sequence then takes a few of them, loses some of their items
and interleaves the rest. Sequences are made a block at a time, in flat arrays.
"""

import math
from collections.abc import Iterator
from itertools import islice, pairwise
from numbers import Integral, Real
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.random import PCG64, RandomState
from numpy.typing import NDArray

from recrules import _arguments
from recrules._arguments import Threshold
from recrules.database import Database
from recrules.errors import InputError

Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]

_BLOCK_ITEMS = 2**16  # small enough to stay in cache
_SPARSE = 256  # slots for each element, where elements are not meant to meet

# With these limits, a slot and an item fit in one 64-bit sort key.
_EVENT_BITS = 24
_MAX_TABLE = 10**7
_MAX_ITEMS = 4 * 10**9


def generate(
    n_sequences: int = 1000,
    *,
    mean_length: float = 10,
    n_events: int = 1000,
    repetition: Threshold = 0.0,
    itemset_size: float | None = None,
    n_patterns: int | None = None,
    pattern_length: float = 4,
    pattern_itemset_size: float = 1.25,
    corruption: Threshold = 0.25,
    seed: int = 0,
) -> Database:
    """Random sequences of int events, with patterns planted in them. The same seed gives the same data.

    The means are aims: a sequence grows if it must to hold a long pattern, and always has an event.

    Args:
        n_sequences: How many sequences to make (Quest's D).
        mean_length: The mean number of events in a sequence, or of itemsets (C).
        n_events: Patterns draw their events from `range(n_events)`, some more often than others (N).
        repetition: The chance that an element of a pattern repeats an earlier one (R).
        itemset_size: The mean number of items in an itemset (T). None gives plain sequences.
        n_patterns: How many patterns to plant. None is half of `n_events`, up to 5,000.
        pattern_length: The mean number of events in a pattern, or of itemsets (S).
        pattern_itemset_size: The mean number of items in a pattern's itemset (I), if there are itemsets.
        corruption: The mean chance that an item is lost when a pattern is planted. It is higher if that is
            the only way for the sequences to be as short as asked.
        seed: Any whole number from 0.

    >>> db = generate(500, mean_length=20, n_events=100, repetition=0.5, seed=1)
    >>> len(db), round(sum(map(len, db.values())) / len(db))
    (500, 20)
    >>> baskets = generate(100, mean_length=8, itemset_size=8, pattern_length=8, pattern_itemset_size=8)
    >>> type(baskets[0][0])
    <class 'frozenset'>
    """
    n_sequences = _arguments.count(n_sequences, "n_sequences")
    n_events = _at_most(_MAX_TABLE, _arguments.count(n_events, "n_events"), "n_events")
    n_patterns = _arguments.optional_count(n_patterns, "n_patterns") or min((n_events + 1) // 2, 5000)
    length, pattern_length = _mean(mean_length, "mean_length"), _mean(pattern_length, "pattern_length")
    size = 1.0 if itemset_size is None else _mean(itemset_size, "itemset_size")
    pattern_size = min(size, _mean(pattern_itemset_size, "pattern_itemset_size"))
    _at_most(_MAX_TABLE, round(length * size), "the mean number of items in a sequence")
    _at_most(_MAX_ITEMS, round(n_sequences * length * size), "the number of items in all sequences")
    _at_most(
        _MAX_TABLE, round(n_patterns * pattern_length * pattern_size), "the number of items in all patterns"
    )
    if isinstance(seed, bool) or not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed must be a whole number from 0, not {seed!r}")

    # Unlike those of NumPy's newer `Generator`, these distributions never change between versions.
    random = RandomState(PCG64(seed))
    repeats = float(_arguments.share(repetition, "repetition"))
    losses = float(_arguments.share(corruption, "corruption"))
    if losses == 1:
        raise InputError("corruption must be below 1, or nothing is left of the patterns")
    patterns = _draw_patterns(random, n_patterns, n_events, pattern_length, pattern_size, repeats, losses)
    step = max(1, int(_BLOCK_ITEMS / max(length * size, pattern_length * pattern_size) * (1 - losses)))
    blocks = (
        _plant(random, patterns, min(step, n_sequences - done), length, size)
        for done in range(0, n_sequences, step)
    )
    if itemset_size is None:
        return Database(sequence for block in blocks for sequence in block.plain())
    return Database(sequence for block in blocks for sequence in block.itemsets())


class _Patterns(NamedTuple):
    """Patterns made of elements made of items. A plain pattern has one item in each element."""

    shares: Floats  # how often each pattern is planted; they sum to 1
    survival: Floats  # for each pattern, the chance that one of its items is kept
    elements: Ints  # pattern p has the elements from elements[p] to elements[p + 1]
    bounds: Ints  # element e has items[bounds[e] : bounds[e + 1]]
    items: Ints


class _Block(NamedTuple):
    """The items of some sequences, in order. Items that share a slot share an itemset."""

    items: Ints
    slots: Ints
    first_slots: Ints  # sequence s has the slots from first_slots[s] to first_slots[s + 1]

    def plain(self) -> Iterator[list[int]]:
        return _split(self.items.tolist(), np.searchsorted(self.slots, self.first_slots))

    def itemsets(self) -> Iterator[list[frozenset[int]]]:
        starts = np.flatnonzero(np.diff(self.slots, prepend=-1))
        itemsets = map(frozenset, _split(self.items.tolist(), np.append(starts, len(self.items))))
        lengths = np.diff(np.searchsorted(self.slots[starts], self.first_slots))
        return (list(islice(itemsets, length)) for length in lengths.tolist())


def _draw_patterns(
    random: RandomState, count: int, n_events: int, length: float, size: float, repeats: float, losses: float
) -> _Patterns:
    lengths = 1 + random.poisson(length - 1, count)
    _, places = _spread(lengths)
    # Each element is a copy of itself or of an earlier one in its pattern, which may be a copy in turn.
    steps_back = np.ceil(random.random_sample(len(places)) * places).astype(np.int64)
    originals = np.arange(len(places)) - steps_back * (random.random_sample(len(places)) < repeats)
    while not np.array_equal(originals, originals[originals]):
        originals = originals[originals]

    sizes = 1 + random.poisson(size - 1, len(places))
    # Some events are far commoner than others, but all get a place if there is room.
    items = random.choice(n_events, sizes.sum(), p=_exponential_shares(random, n_events))
    used = np.flatnonzero(np.repeat(originals == np.arange(len(originals)), sizes))
    reserved = random.permutation(used)[:n_events]
    items[reserved] = random.permutation(n_events)[: len(reserved)]
    owners, places = _spread(sizes[originals])
    spread = min(losses, 1 - losses, 0.15)
    return _Patterns(
        shares=_exponential_shares(random, count),
        survival=1 - random.uniform(losses - spread, losses + spread, count),
        elements=_offsets(lengths),
        bounds=_offsets(sizes[originals]),
        items=items[_offsets(sizes)[originals[owners]] + places],
    )


def _plant(random: RandomState, patterns: _Patterns, count: int, length: float, size: float) -> _Block:
    """`count` sequences of about `length` itemsets, each of about `size` items."""
    lengths = np.diff(patterns.elements)
    items_per_copy = (patterns.shares * patterns.survival * np.diff(patterns.bounds[patterns.elements])).sum()
    copies_wanted = length * size / items_per_copy

    # Which patterns each sequence has a copy of.
    copies = 1 + random.poisson(max(0, copies_wanted - 1), count)
    sequence_of, _ = _spread(copies)
    pattern_of = random.choice(len(lengths), len(sequence_of), p=patterns.shares)

    # The elements of a copy go to different slots of its sequence, at random but in order.
    slots_per_copy = _slots_per_copy(patterns, items_per_copy, size)
    longest = np.maximum.reduceat(lengths[pattern_of], _offsets(copies)[:-1])
    n_slots = np.maximum(np.rint(copies * slots_per_copy).astype(np.int64), longest)
    first_slots = _offsets(n_slots)
    copy_of, places = _spread(lengths[pattern_of])
    slack = (n_slots[sequence_of] - lengths[pattern_of] + 1)[copy_of]
    shifts = np.sort(copy_of * n_slots.max() + (random.random_sample(len(slack)) * slack).astype(np.int64))
    slots = first_slots[sequence_of][copy_of] + shifts - copy_of * n_slots.max() + places

    # Corruption drops items, but never all of a sequence's.
    elements = patterns.elements[pattern_of][copy_of] + places
    element_of, places = _spread(patterns.bounds[elements + 1] - patterns.bounds[elements])
    items = patterns.items[patterns.bounds[elements][element_of] + places]
    survival = patterns.survival[pattern_of] * min(1, copies_wanted)
    copy_of = copy_of[element_of]
    kept = random.random_sample(len(items)) < survival[copy_of]
    firsts = np.searchsorted(sequence_of[copy_of], np.arange(count))
    kept[firsts] |= ~np.logical_or.reduceat(kept, firsts)

    keys = np.sort((slots[element_of] << _EVENT_BITS | items)[kept])
    return _Block(keys & (2**_EVENT_BITS - 1), keys >> _EVENT_BITS, first_slots)


def _slots_per_copy(patterns: _Patterns, items_per_copy: float, size: float) -> float:
    """How many slots to offer for each copy of a pattern, so that those that get filled hold `size` items."""
    sizes = np.diff(patterns.bounds)
    owners, _ = _spread(np.diff(patterns.elements))
    elements_per_copy = (patterns.shares[owners] * (1 - (1 - patterns.survival[owners]) ** sizes)).sum()
    # With a mean of x elements to a slot, a filled slot has x / (1 - exp(-x)) of them.
    wanted = x = size * elements_per_copy / items_per_copy
    for _ in range(100):
        x = max(wanted * -math.expm1(-x), 1 / _SPARSE)
    return float(elements_per_copy / x)


def _exponential_shares(random: RandomState, count: int) -> Floats:
    weights = random.exponential(size=count)
    return weights / float(weights.sum())


def _offsets(counts: Ints) -> Ints:
    """Where each of these runs starts, and where the last one ends."""
    return np.concatenate(([0], np.cumsum(counts, dtype=np.int64)))


def _spread(counts: Ints) -> tuple[Ints, Ints]:
    """For runs of these lengths laid end to end, the run that each member is in and its place there."""
    owners = np.repeat(np.arange(len(counts), dtype=np.int64), counts)
    return owners, np.arange(len(owners)) - _offsets(counts)[owners]


def _split(values: list[int], offsets: Ints) -> Iterator[list[int]]:
    """Lazily, so that each list dies young and the garbage collector has nothing to scan."""
    return (values[start:end] for start, end in pairwise(offsets.tolist()))


def _mean(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 1 <= float(value) <= _MAX_TABLE:
        raise InputError(f"{name} must be a number from 1 to {_MAX_TABLE:,}, not {value!r}")
    return float(value)


def _at_most(limit: int, value: int, what: str) -> int:
    if value > limit:
        raise InputError(f"{what} must be at most {limit:,}, not {value:,}")
    return value
