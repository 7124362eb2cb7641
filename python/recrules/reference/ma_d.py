"""MA_D: Ren and Zhou, "A new incremental updating algorithm for mining sequential patterns".

In the paper's notation, L is the old patterns, NL those that have become frequent and F the answer. Where it
writes that F is the union of NL and L, it means the part of L that is still frequent.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from recrules import _arguments
from recrules._arguments import Threshold
from recrules.database import Sequences
from recrules.reference.gsp import Passes, Pattern, Supports, candidates, length, without_last


def ma_d(
    old_patterns: Mapping[tuple[Any, ...], int],
    remaining_sequences: Sequences,
    min_support: Threshold,
    *,
    old_min_count: int | None = None,
    on_candidate: Callable[[int], None] | None = None,
) -> Supports:
    """What `gsp` finds in `remaining_sequences`, given all that it found before some data was deleted.

    The paper has two cases. If only transactions were deleted, the support count that a pattern needs stays
    the same, and the old patterns only have to be counted again. If whole sequences were, a share of them is
    a lower count, and new patterns can appear. `old_min_count`, the count that the old patterns had to reach,
    tells the cases apart. Without it the lowest old support stands in, and the answer is the same.

    `on_candidate` is called for each old pattern and new candidate counted, with the number of patterns held.

    >>> old = rr.reference.gsp([["a", "b"], ["a", "b"], ["c", "d"], ["e"]], "50%")
    >>> sorted(ma_d(old, [["a", "b"], ["c", "d"]], "50%").keys() - old.keys())
    [('c',), ('c', 'd'), ('d',)]
    """
    passes = Passes(remaining_sequences, min_support, on_candidate)
    old_count = _arguments.optional_count(old_min_count, "old_min_count")
    old_count = old_count or min(old_patterns.values(), default=None)
    old = set()
    for pattern in old_patterns:
        itemsets = [items if isinstance(items, tuple) else (items,) for items in pattern]
        if all(item in passes.ranks for items in itemsets for item in items):
            old.add(tuple(tuple(sorted(passes.ranks[item] for item in items)) for items in itemsets))

    # Step 1: count L again, and keep what is still frequent.
    kept: dict[int, dict[Pattern, int]] = defaultdict(dict)
    for pattern, support in passes.count(sorted(old, key=without_last)).items():
        kept[length(pattern)][pattern] = support

    # The first case: whatever reaches the count now did so before the deletion, and is in L.
    if old_count is not None and passes.min_count >= old_count:
        return passes.result()

    # Step 2: NL(1) is among the single items that are not in L(1).
    k = 1
    level = passes.count(c for c in passes.single_items() if c not in old) | kept[k]

    # Step 3: NL(k) is among the candidates that failed before, C(k) - L(k), and those with a part in
    # NL(k - 1). Together they are the candidates from F(k - 1) that are not in L(k).
    while level:
        k += 1
        level = passes.count(c for c in candidates(level) if c not in old) | kept[k]
    return passes.result()
