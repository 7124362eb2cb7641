"""Rules as a picture of boxes and strokes, which the page draws in SVG and the plots with Matplotlib.

A box is an event, and time runs downwards. An arrow stands for all the rules between two events, and has a
mark at each end that is a trigger. A rule with a longer side joins its trigger to the nearest event of its
consequent, by way of a label that spells it out; dotted guides put its other events in their order.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise
from typing import NamedTuple

from recrules._arguments import Label
from recrules._text import counted
from recrules.display.layout import Link, Point, lay_out, reachable
from recrules.display.names import ARROWS, THEN, columns, plain, shortened, wrapped
from recrules.rule import Rule

FONT_SIZES = {"event": 13.2, "label": 11.6, "key": 11.6}
"""In the picture's units, for a monospace font, whose widths are known without measuring."""

LINE_HEIGHT, _LETTER_WIDTH = 1.3, 0.605

COLOURS = {
    "later": ("#1f6fd0", "#6cb0ff"),
    "earlier": ("#b8620a", "#f0a54a"),
    "both": ("#56606e", "#aab4c2"),
    "guide": ("#7d8794", "#8b95a3"),
    "broken": ("#d12d35", "#ff7b7f"),
    "obeyed": ("#1a7f45", "#56d088"),
}
"""Each on a light background and on a dark one."""

_MAX_EVENTS, _MAX_ARROWS, _MAX_LABELS, _MAX_RULES = 100, 130, 14, 1000
_LABEL_WIDTH, _LABEL_LINES = 32, 4
_DASHES, _DOTS = (5, 3), (1.5, 2.5)
_MARGIN, _MARK, _HEAD = 12, 4, 8
_PADDING = {"event": (22, 12), "label": (12, 8), "key": (0, 0)}
_IMPLIED_BY = {
    "paired": ("paired",),
    "paired-before": ("paired-before",),
    "eventually": ("eventually", "paired"),
    "before": ("before", "paired-before"),
}


class Box(NamedTuple):
    """Lines of text around a centre. `role` is a key of `FONT_SIZES`."""

    x: float
    y: float
    width: float
    height: float
    lines: list[str]
    role: str
    event: Label | None = None
    rules: tuple[int, ...] = ()

    @property
    def indent(self) -> float:
        """From the centre to where the lines start. Those of an event are centred."""
        return 0 if self.role == "event" else (_PADDING[self.role][0] - self.width) / 2


class Stroke(NamedTuple):
    """An arrow, or half of one that has a label. A path is a start, then three points a Bézier curve."""

    line: list[Point]
    marks: list[list[Point]]
    colour: str
    dashes: tuple[float, ...]
    rules: tuple[int, ...] = ()


class Picture(NamedTuple):
    """The graph, with its key and its caption below it."""

    width: float
    height: float
    boxes: list[Box]
    strokes: list[Stroke]
    caption: str


@dataclass
class _Arrow:
    earlier: int
    later: int
    is_plain: bool
    """Whether its rules have one event a side, and so need no label."""
    rules: dict[int, Rule] = field(default_factory=dict)


class _Entry(NamedTuple):
    """A line of the key, which starts with an arrow if it has a colour."""

    text: str
    colour: str = ""
    kinds: tuple[str, ...] = ()
    dashes: tuple[float, ...] = ()

    @property
    def indent(self) -> int:
        return 48 if self.colour else 0


_KEY = {
    "later": _Entry("after the first comes the second", "later", ("eventually",)),
    "earlier": _Entry("before the second came the first", "earlier", ("before",)),
    "both": _Entry("each needs the other", "both", ("eventually", "before")),
    "paired": _Entry("paired: each has a partner of its own", "both", ("paired", "paired-before")),
    "exceptions": _Entry("with exceptions", "both", dashes=_DASHES),
    "broken": _Entry("newly broken", "broken"),
    "guide": _Entry("no rule: only the order within a longer one", "guide", dashes=_DOTS),
    "label": _Entry(f"An arrow with a label stands for the rules in it; {THEN} means “then”."),
}


def picture(
    rules: Iterable[tuple[int, Rule]],
    total: int,
    *,
    name: Callable[[Label], str] = plain,
    broken: Collection[int] = (),
    limit: int | None = None,
    implied: bool = False,
) -> Picture:
    """Draw the first `limit` of `total` numbered rules, or by default each that still fits."""
    # Which rules are drawn depends on the order in which they come, but how they are drawn does not.
    chosen = sorted(entry for arrow in _arrows(rules, limit)[1] for entry in arrow.rules.items())
    taken = len(chosen)
    events, arrows, neighbours = _arrows(chosen, taken)
    if not implied:
        _drop_implied(arrows, broken)
    arrows = [arrow for arrow in arrows if arrow.rules]
    left_out = taken - sum(len(arrow.rules) for arrow in arrows)
    caption = (
        counted(total, "rule")
        if taken == total
        else f"Only {taken:,} of {total:,} rules (the first that fit)"
    )
    caption += f", less {left_out:,} that the others imply" * bool(left_out) + ". Time runs downwards."

    boxes = [_box(wrapped(name(event), 34, 4), "event")._replace(event=event) for event in events]
    guides = _guides(neighbours, arrows)
    links = list(guides)
    for arrow in arrows:
        if arrow.is_plain:
            links.append((arrow.earlier, arrow.later))
        else:
            links += pairwise([arrow.earlier, len(boxes), arrow.later])
            boxes.append(_box(_label(arrow, name), "label")._replace(rules=tuple(arrow.rules)))
    degrees = Counter(chain(*links))
    boxes = [box._replace(width=max(box.width, 8 * degrees[at])) for at, box in enumerate(boxes)]
    layout = lay_out([(box.width, box.height) for box in boxes], links)

    key = [*_key(arrows, bool(guides), broken), _Entry(caption)]
    width = max(layout.width, *(_box([entry.text], "key").width + entry.indent for entry in key))
    left = _MARGIN + (width - layout.width) / 2
    places = zip(boxes, layout.centres, strict=True)
    boxes = [box._replace(x=x + left, y=y + _MARGIN) for box, (x, y) in places]
    routes = ([(x + left, y + _MARGIN) for x, y in route] for route in layout.routes)
    strokes = [Stroke(*_drawn(next(routes), ()), "guide", _DOTS) for _ in guides]
    for arrow in arrows:
        kinds = {rule.kind for rule in arrow.rules.values()}
        for ends in [(True, True)] if arrow.is_plain else [(True, False), (False, True)]:
            line, marks = _drawn(next(routes), kinds, *ends)
            strokes.append(Stroke(line, marks, *_style(arrow, broken), tuple(arrow.rules)))

    y = layout.height + _MARGIN + 14
    for entry in key:
        y += 18
        box = _box([entry.text], "key")
        boxes.append(box._replace(x=_MARGIN + entry.indent + box.width / 2, y=y))
        if entry.colour:
            line, marks = _drawn([(_MARGIN, y), (_MARGIN + entry.indent - 10, y)], entry.kinds)
            strokes.append(Stroke(line, marks, entry.colour, entry.dashes))
    return Picture(width + 2 * _MARGIN, y + 6 + _MARGIN, boxes, strokes, caption)


def _arrows(
    rules: Iterable[tuple[int, Rule]], limit: int | None
) -> tuple[list[Label], list[_Arrow], list[Link]]:
    """The events, the arrows, and the pairs of events that are neighbours within a side."""
    events: dict[Label, int] = {}
    arrows: dict[tuple[Label, Label, str | None], _Arrow] = {}
    neighbours: dict[Link, None] = {}
    for index, rule in islice(rules, _MAX_RULES if limit is None else limit):
        first, second = (rule.premise, rule.consequent)[:: -1 if _looks_back(rule) else 1]
        first, second = first[-_MAX_EVENTS // 2 :], second[: _MAX_EVENTS // 2]
        is_plain = rule.length == 2 and first != second
        place = first[-1], second[0], None if is_plain else rule.kind
        crowded = len(events.keys() | {*first, *second}) > _MAX_EVENTS
        if place not in arrows:
            labels = sum(not arrow.is_plain for arrow in arrows.values()) + (not is_plain)
            crowded |= len(arrows) == _MAX_ARROWS or labels > _MAX_LABELS
        if crowded and limit is None:
            continue
        above, below = ([events.setdefault(event, len(events)) for event in side] for side in (first, second))
        arrows.setdefault(place, _Arrow(above[-1], below[0], is_plain)).rules[index] = rule
        neighbours |= dict.fromkeys([*pairwise(above), *pairwise(below)])
    return list(events), list(arrows.values()), list(neighbours)


def _looks_back(rule: Rule) -> bool:
    return rule.kind.endswith("before")


def _label(arrow: _Arrow, name: Callable[[Label], str]) -> list[str]:
    """What an arrow between two boxes cannot say: its first rules in full, and how many more it has."""
    lines: list[str] = []
    for told, rule in enumerate(arrow.rules.values()):
        words = [*_words("", rule.premise, name), *_words(f"{ARROWS[rule.kind]} ", rule.consequent, name)]
        spelled = ["•"]
        for word in words:
            if len(spelled[-1]) > 1 and len(spelled[-1]) + len(word) > _LABEL_WIDTH:
                spelled.append(" ")
            spelled[-1] += f" {word}"
        if told and len(lines) + len(spelled) > _LABEL_LINES:
            return [*lines, f"and {counted(len(arrow.rules) - told, 'more rule')}"]
        lines += spelled
    return lines


def _words(lead: str, side: tuple[Label, ...], name: Callable[[Label], str]) -> list[str]:
    words = [shortened(name(event), _LABEL_WIDTH - 4) for event in side[:4]]
    words[3:] = [f"{len(side) - 3:,} more"] if len(side) > 4 else words[3:]
    return [lead + words[0], *(f"{THEN} {word}" for word in words[1:])]


def _guides(neighbours: list[Link], arrows: list[_Arrow]) -> list[Link]:
    """Those neighbours whose order the arrows and the other neighbours neither show nor contradict."""
    later: defaultdict[int, set[int]] = defaultdict(set)
    for arrow in arrows:
        later[arrow.earlier].add(arrow.later)
    guides = []
    for first, second in neighbours:
        if first != second and second not in later[first] and first not in reachable(second, later):
            later[first].add(second)
            guides.append((first, second))
    return [guide for guide in guides if not _bypassed(*guide, later)]


def _bypassed(first: int, second: int, later: defaultdict[int, set[int]]) -> bool:
    """Remove a link if a longer path joins its ends, and say whether one does."""
    later[first].remove(second)
    if second not in reachable(first, later):
        later[first].add(second)
    return second not in later[first]


def _drop_implied(arrows: list[_Arrow], keep: Collection[int]) -> None:
    """Remove each plain rule that a chain of those still there implies."""
    for kind, premises in _IMPLIED_BY.items():
        later: defaultdict[int, set[int]] = defaultdict(set)
        for arrow in arrows:
            if any(rule.kind in premises and len(rule.premise) == 1 for rule in arrow.rules.values()):
                later[arrow.earlier].add(arrow.later)
        for arrow in reversed(arrows):
            found = {index for index, rule in arrow.rules.items() if rule.kind == kind}
            if (
                found
                and found.isdisjoint(keep)
                and arrow.is_plain
                and _bypassed(arrow.earlier, arrow.later, later)
            ):
                arrow.rules = {index: rule for index, rule in arrow.rules.items() if index not in found}


def _style(arrow: _Arrow, broken: Collection[int]) -> tuple[str, tuple[float, ...]]:
    directions = {"earlier" if _looks_back(rule) else "later" for rule in arrow.rules.values()}
    colour = directions.pop() if len(directions) == 1 else "both"
    dashed = any(rule.satisfied != rule.triggered for rule in arrow.rules.values())
    return "broken" if any(index in broken for index in arrow.rules) else colour, _DASHES if dashed else ()


def _key(arrows: list[_Arrow], has_guides: bool, broken: Collection[int]) -> list[_Entry]:
    """Those entries of the key that the picture needs."""
    styles = [_style(arrow, broken) for arrow in arrows]
    needed = {rule.kind.removesuffix("-before") for arrow in arrows for rule in arrow.rules.values()}
    needed |= {colour for colour, _ in styles} | {"exceptions" for _, dashes in styles if dashes}
    needed |= {"label" for arrow in arrows if not arrow.is_plain} | ({"guide"} if has_guides else set())
    return [entry for name, entry in _KEY.items() if name in needed]


def _box(lines: list[str], role: str) -> Box:
    size, (across, down) = FONT_SIZES[role], _PADDING[role]
    width = max(map(columns, lines)) * size * _LETTER_WIDTH + across
    return Box(0, 0, max(width, 44 * (role == "event")), len(lines) * size * LINE_HEIGHT + down, lines, role)


def _drawn(
    route: list[Point], kinds: Collection[str], has_tail: bool = True, has_head: bool = True
) -> tuple[list[Point], list[list[Point]]]:
    """The line and the marks of an arrow along `route`. Points are complex here, which makes turns easy."""
    points = [complex(*point) for point in route]
    level = points[0].imag == points[-1].imag
    ahead = 1 if level else 1j if points[-1].imag > points[0].imag else -1j
    marks = []
    for end, inward, wanted, loose, paired in [
        (0, ahead, has_tail, "eventually", "paired"),
        (-1, -ahead, has_head, "before", "paired-before"),
    ]:
        tip = points[end]
        if wanted and (loose in kinds or paired in kinds):
            radius = _MARK * (1.35 if paired in kinds else 1)
            corners = [tip + radius * (inward + 1j**turn) for turn in range(5)]
            marks.append(_polygon(corners) if paired in kinds else _circle(corners, radius))
            tip += 2 * radius * inward
        if wanted and end:
            marks.append(_polygon([tip, tip + inward * (_HEAD + 4j), tip + inward * (_HEAD - 4j), tip]))
            tip += _HEAD * inward
        # Whatever of the route lies under the marks is cut off.
        points = [point for point in points if ((point - tip) / inward).real > 0]
        points.insert(len(points) if end else 0, tip)
    line = points[:1]
    for start, stop in pairwise(points):
        bend = ahead * ((stop - start) / ahead).real / 2
        line += [start + bend, stop - bend, stop]
    return _plain(line), [*map(_plain, marks)]


def _polygon(corners: list[complex]) -> list[complex]:
    return corners[:1] + [point for start, stop in pairwise(corners) for point in (start, stop, stop)]


def _circle(corners: list[complex], radius: float) -> list[complex]:
    path = corners[:1]
    for turn, (start, stop) in enumerate(pairwise(corners)):
        handle = 0.5523 * radius * 1j**turn
        path += [start + handle * 1j, stop + handle, stop]
    return path


def _plain(points: list[complex]) -> list[Point]:
    return [(point.real, point.imag) for point in points]
