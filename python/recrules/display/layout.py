"""Lays a directed graph out in layers, top to bottom, by the method of Sugiyama, Tagawa and Toda.

Links that close a cycle are turned round, boxes get layers, a link gets a waypoint in each layer that it
passes, layers are ordered for few crossings, and last each box moves as near to its neighbours as it can.
"""

from __future__ import annotations

import random
from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import accumulate, pairwise
from statistics import fmean
from typing import NamedTuple, TypeAlias

Point: TypeAlias = tuple[float, float]
Link: TypeAlias = tuple[int, int]

_LAYER_WIDTH = 900
"""Boxes that would make a layer wider than this go to a later one. A large graph may be wider."""

_ROW_WIDTH = 1200
"""Parts that no link joins stand side by side, in rows of this width."""

_BOX_GAP, _LINE_GAP, _LAYER_GAP, _PORT_GAP = 22, 12, 34, 18

_STUBS = 11, 19
"""How far links run straight below a layer and above one. They turn side by side, clear of their marks."""

_ORDERING_EFFORT = 2000
"""Orders are tried from several starts, as many as the boxes and waypoints go into this."""


class Layout(NamedTuple):
    """Where everything goes, with y growing downwards."""

    width: float
    height: float
    centres: list[Point]

    routes: list[list[Point]]
    """For each link, points from the edge of its first box to that of its second, to be passed vertically."""


@dataclass(eq=False)
class _Slot:
    """A box, or with no size a waypoint."""

    layer: int
    width: float = 0
    height: float = 0
    x: float = 0
    above: list[_Slot] = field(default_factory=list)
    below: list[_Slot] = field(default_factory=list)


def lay_out(sizes: Sequence[Point], links: Sequence[Link]) -> Layout:
    """Place boxes of these widths and heights. Of the links in a cycle, the last listed points upwards.

    >>> lay_out([(40, 20), (40, 20)], [(0, 1)]).routes
    [[(20.0, 20.0), (20.0, 31.0), (20.0, 35.0), (20.0, 54.0)]]
    """
    centres: dict[int, Point] = {}
    routes: dict[int, list[Point]] = {}
    left = top = width = height = 0.0
    for boxes in _parts(len(sizes), links):
        own = {
            at: (boxes[first], boxes[second]) for at, (first, second) in enumerate(links) if first in boxes
        }
        part = _connected([sizes[box] for box in boxes], list(own.values()))
        if left and left + part.width > max(width, _ROW_WIDTH):
            left, top = 0, height + _LAYER_GAP
        centres.update(zip(boxes, [(x + left, y + top) for x, y in part.centres], strict=True))
        routes.update(
            zip(own, [[(x + left, y + top) for x, y in route] for route in part.routes], strict=True)
        )
        width, height = max(width, left + part.width), max(height, top + part.height)
        left += part.width + _BOX_GAP
    return Layout(
        width, height, [centres[at] for at in sorted(centres)], [routes[at] for at in sorted(routes)]
    )


def _parts(count: int, links: Sequence[Link]) -> list[dict[int, int]]:
    """The connected parts, largest first. Each numbers its own boxes."""
    joined: defaultdict[int, set[int]] = defaultdict(set)
    for first, second in links:
        joined[first].add(second)
        joined[second].add(first)
    parts: list[dict[int, int]] = []
    for box in range(count):
        if not any(box in part for part in parts):
            parts.append({each: at for at, each in enumerate(sorted({box} | reachable(box, joined)))})
    return sorted(parts, key=len, reverse=True)


def _connected(sizes: Sequence[Point], links: Sequence[Link]) -> Layout:
    downward = _without_cycles(links)
    boxes = [_Slot(layer, *size) for layer, size in zip(_layers(sizes, downward), sizes, strict=True)]
    chains = [_chain(boxes[upper], boxes[lower]) for upper, lower in downward]
    layers = _ordered([*boxes, *(slot for chain in chains for slot in chain[1:-1])])
    _spread(layers)

    heights = [max((float(slot.height) for slot in layer), default=0.0) for layer in layers]
    # A link that goes far sideways needs more room to turn.
    reaches = [max((abs(s.x - t.x) for s in layer for t in s.below), default=0) for layer in layers]
    steps = (
        height + _LAYER_GAP + min(1.8 * reach**0.5, 50)
        for height, reach in zip(heights, reaches, strict=True)
    )
    tops = list(accumulate(steps, initial=0.0))

    def y(slot: _Slot, offset: float) -> float:
        return tops[slot.layer] + heights[slot.layer] / 2 + offset / 2

    routes = []
    for chain, ports, link, down in zip(chains, _ports(chains), links, downward, strict=True):
        first, *between, last = chain
        route = [(ports[0], y(first, first.height)), (ports[0], y(first, heights[first.layer]) + _STUBS[0])]
        for slot in between:
            route.append((slot.x, y(slot, -heights[slot.layer]) - _STUBS[1]))
            route.append((slot.x, y(slot, heights[slot.layer]) + _STUBS[0]))
        route += [(ports[1], y(last, -heights[last.layer]) - _STUBS[1]), (ports[1], y(last, -last.height))]
        routes.append(route[:: 1 if link == down else -1])
    width = max(slot.x + slot.width / 2 for layer in layers for slot in layer)
    return Layout(width, tops[-2] + heights[-1], [(box.x, y(box, 0)) for box in boxes], routes)


def _without_cycles(links: Sequence[Link]) -> list[Link]:
    later: defaultdict[int, set[int]] = defaultdict(set)
    downward = []
    for first, second in links:
        upper, lower = (second, first) if first in reachable(second, later) else (first, second)
        later[upper].add(lower)
        downward.append((upper, lower))
    return downward


def reachable(start: int, successors: defaultdict[int, set[int]]) -> set[int]:
    """The ends of all paths of at least one step from `start`."""
    found: set[int] = set()
    pending = [start]
    while pending:
        fresh = successors[pending.pop()] - found
        found |= fresh
        pending += fresh
    return found


def _layers(sizes: Sequence[Point], links: Sequence[Link]) -> list[int]:
    """Each box goes as high as it can, and then down again if that shortens its links."""
    above: dict[int, list[int]] = {box: [] for box in range(len(sizes))}
    below: dict[int, list[int]] = {box: [] for box in range(len(sizes))}
    for upper, lower in links:
        above[lower].append(upper)
        below[upper].append(lower)
    layers, filled = [0] * len(sizes), defaultdict[int, float](float)
    widest = max(_LAYER_WIDTH, sum(width for width, _ in sizes) / 16)

    def settle(box: int, choices: Iterable[int]) -> None:
        width = sizes[box][0]
        layers[box] = next(at for at in choices if not filled[at] or filled[at] + width <= widest)
        filled[layers[box]] += width

    order = list(_depth_first(above))
    for box in order:
        settle(box, range(max((layers[upper] + 1 for upper in above[box]), default=0), len(sizes)))
    for box in reversed(order):
        if len(below[box]) > len(above[box]):
            filled[layers[box]] -= sizes[box][0]
            settle(box, range(min(layers[lower] for lower in below[box]) - 1, -1, -1))
    used = sorted(set(layers))
    return [used.index(layer) for layer in layers]


def _depth_first(above: dict[int, list[int]]) -> Iterator[int]:
    """Each box after those above it, one branch at a time, so that a branch gets neighbouring layers."""
    sorter = TopologicalSorter(above)
    sorter.prepare()
    ready: list[int] = []
    while ready := ready + sorted(sorter.get_ready(), reverse=True):
        yield ready[-1]
        sorter.done(ready.pop())


def _chain(upper: _Slot, lower: _Slot) -> list[_Slot]:
    chain = [upper, *map(_Slot, range(upper.layer + 1, lower.layer)), lower]
    for first, second in pairwise(chain):
        first.below.append(second)
        second.above.append(first)
    return chain


def _ordered(slots: list[_Slot]) -> list[list[_Slot]]:
    """The layers, in the order with the fewest crossings, then the least slant, of those tried.

    Meanwhile `x` is a place in a layer.
    """
    layers: list[list[_Slot]] = [[] for _ in range(max(slot.layer for slot in slots) + 1)]
    for slot in slots:
        layers[slot.layer].append(slot)
    best, least, shuffler = layers, (float("inf"), 0.0), random.Random(0)
    for _ in range(min(_ORDERING_EFFORT // len(slots), 24) + 1):
        for layer in layers:
            _number(layer)
        for sweep in range(6):
            for layer in layers[::-1] if sweep % 2 else layers:
                layer.sort(key=lambda slot: _pull(slot, slot.below if sweep % 2 else slot.above))
                _number(layer)
            for layer in layers * 2:
                _swap_neighbours(layer)
            if (cost := (sum(map(_crossings, layers)), _slant(layers))) < least:
                best, least = [*map(list, layers)], cost
        for layer in layers:
            shuffler.shuffle(layer)
    return best


def _number(layer: list[_Slot]) -> None:
    for place, slot in enumerate(layer):
        slot.x = place


def _pull(slot: _Slot, neighbours: list[_Slot]) -> float:
    return fmean([other.x for other in neighbours]) if neighbours else slot.x


def _swap_neighbours(layer: list[_Slot]) -> None:
    for at in range(len(layer) - 1):
        left, right = layer[at : at + 2]
        sides = (left.above, right.above), (left.below, right.below)
        if sum((a.x > b.x) - (a.x < b.x) for ours, theirs in sides for a in ours for b in theirs) > 0:
            layer[at : at + 2] = right, left
            left.x, right.x = right.x, left.x


def _crossings(layer: list[_Slot]) -> int:
    """How often the links below a layer cross."""
    ends: list[float] = []
    count = 0
    for slot in layer:
        for end in sorted(other.x for other in slot.below):
            count += len(ends) - bisect_right(ends, end)
            insort(ends, end)
    return count


def _slant(layers: list[list[_Slot]]) -> float:
    """The sum of the squares of how far links go sideways, if each layer is packed and centred."""
    x = {slot: offset for layer in layers for slot, offset in zip(layer, _packed(layer), strict=True)}
    return sum((x[slot] - x[other]) ** 2 for slot in x for other in slot.below)


def _packed(layer: list[_Slot]) -> list[float]:
    """Each slot's `x` if the layer is as narrow as can be, and centred on 0."""
    gaps = (
        (a.width + b.width) / 2 + (_BOX_GAP if a.width or b.width else _LINE_GAP) for a, b in pairwise(layer)
    )
    offsets = list(accumulate(gaps, initial=0.0))
    return [offset - offsets[-1] / 2 for offset in offsets]


def _spread(layers: list[list[_Slot]]) -> None:
    """Set `x`, layer by layer and over again, so that links are short and long links straight."""
    offsets = [*map(_packed, layers)]
    for layer, packed in zip(layers, offsets, strict=True):
        for slot, offset in zip(layer, packed, strict=True):
            slot.x = offset
    for sweep in range(60):
        for at in range(len(layers))[:: -1 if sweep % 2 else 1]:
            _balance(layers[at], offsets[at], 400 * 0.9**sweep)
    left = min(slot.x - slot.width / 2 for layer in layers for slot in layer)
    for layer in layers:
        for slot in layer:
            slot.x -= left


def _balance(layer: list[_Slot], offsets: list[float], reach: float) -> None:
    """The least-squares places that keep the order and the gaps: slots that collide move as one block.

    Neighbours further off than `reach` pull less, so as it shrinks, nearly straight links become straight.
    """
    blocks: list[tuple[float, float, int]] = []
    for slot, offset in zip(layer, offsets, strict=True):
        pulls = [
            (other.x, (1 if slot.width or other.width else 4) / (reach + abs(other.x - slot.x)))
            for other in slot.above + slot.below
        ]
        weight = sum(strength for _, strength in pulls) + 1e-9
        total = sum(x * strength for x, strength in pulls) + 1e-9 * slot.x - offset * weight
        size = 1
        while blocks and blocks[-1][0] / blocks[-1][1] > total / weight:
            more = blocks.pop()
            total, weight, size = total + more[0], weight + more[1], size + more[2]
        blocks.append((total, weight, size))
    shifts = (total / weight for total, weight, size in blocks for _ in range(size))
    for slot, offset, shift in zip(layer, offsets, shifts, strict=True):
        slot.x = offset + shift


def _ports(chains: list[list[_Slot]]) -> list[list[float]]:
    """Where each link meets its upper and its lower box, side by side in the order in which they leave."""
    ports = [[0.0, 0.0] for _ in chains]
    for end, step in (0, 1), (-1, -2):
        meeting = defaultdict(list)
        for index, chain in enumerate(chains):
            meeting[chain[end]].append((chain[step].x, index))
        for box, links in meeting.items():
            gap = min(_PORT_GAP, (box.width - 8) / len(links))
            for place, (_, index) in enumerate(sorted(links)):
                ports[index][end] = box.x + gap * (place - (len(links) - 1) / 2)
            # If moving them all a little makes one straight, they move.
            aims = [(ports[at][0] if end and len(chains[at]) == 2 else x) - ports[at][end] for x, at in links]
            shift, room = min(aims, key=abs), (box.width - gap * (len(links) - 1)) / 2 - 12
            for _, index in links:
                ports[index][end] += shift if abs(shift) <= min(room, 30) else 0
    return ports
