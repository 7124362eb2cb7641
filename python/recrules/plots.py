"""Pictures of rules and of sequences, drawn with Matplotlib (the `plot` extra).

Each function returns the `Axes` that it drew on, so `.figure.savefig("rules.png")` saves the picture. Colours
follow Matplotlib's style, light or dark.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from recrules import _arguments
from recrules._arguments import Label
from recrules._text import counted
from recrules.display.graph import COLOURS, FONT_SIZES, LINE_HEIGHT, Picture, picture
from recrules.display.names import ARROWS, THEN, absent, plain, shortened, wrapped
from recrules.errors import Error, InputError
from recrules.rule import Rule
from recrules.ruleset import RuleSet
from recrules.violations import Occurrence, Trigger, Violation

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["graph", "rules", "scatter", "sequence", "trace"]

_AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
_UNITS_AN_INCH = 100
_MAX_ROWS = 24
_MEASURES = ("support", "instance_support", "confidence", "reliability", "lift", "length", "density")
_SHARES = ("confidence", "reliability", "density")


def rules(rules: RuleSet, kind: str = "graph", **options: Any) -> Axes:
    """What `RuleSet.plot` calls: `graph` or `scatter`, with their options.

    >>> rr.learn(rr.datasets.sample()).plot("scatter").get_xlabel()
    'support (sequences)'
    """
    draw = graph if _arguments.choice(kind, "kind", ("graph", "scatter")) == "graph" else scatter
    for option in options:
        _arguments.choice(option, f"an option of the {kind}", list(draw.__kwdefaults__ or ()))
    return draw(rules, **options)


def graph(rules: RuleSet, *, limit: int | None = None, implied: bool = False, ax: Axes | None = None) -> Axes:
    """The events in time order from the top, joined by their rules.

    It draws the first `limit` rules, by default those that stay legible, and says so if there are more.
    Arrows that a chain of others implies are left out, unless `implied` is true.

    >>> graph(rr.learn(rr.datasets.sample())).figure.savefig("protocol.png")
    """
    limit = _arguments.optional_count(limit, "limit")
    drawn = picture(enumerate(_some(rules)), len(rules), limit=limit, implied=implied)
    if ax is None:
        ax = _axes(drawn.width / _UNITS_AN_INCH, drawn.height / _UNITS_AN_INCH, layout="none")
        ax.set_position((0, 0, 1, 1))
    _paint(drawn, ax)
    return ax


def _paint(drawn: Picture, ax: Axes) -> None:
    from matplotlib import rcParams
    from matplotlib.patches import FancyBboxPatch, PathPatch
    from matplotlib.path import Path

    def curve(points: Sequence[tuple[float, float]]) -> Path:
        return Path(points, [Path.MOVETO, *[Path.CURVE4] * (len(points) - 1)])

    ax.set(xlim=(0, drawn.width), ylim=(drawn.height, 0), aspect="equal")
    ax.set_axis_off()
    unit = min(ax.bbox.width / drawn.width, ax.bbox.height / drawn.height) * 72 / ax.figure.dpi
    for stroke in drawn.strokes:
        colour, dashes = _colour(stroke.colour), (0, [dash / 1.4 for dash in stroke.dashes] or None)
        ax.add_artist(PathPatch(curve(stroke.line), fill=False, ec=colour, lw=1.4 * unit, ls=dashes))
        for mark in stroke.marks:
            ax.add_artist(PathPatch(curve(mark), fc=colour, lw=0))
    fonts = ["monospace", *rcParams["font.family"]]
    for box in drawn.boxes:
        fill, edge, text = {"event": (0.06, 0.6, 1), "label": (0, 0.25, 0.9), "key": (0, 0, 0.7)}[box.role]
        corner, size = (box.x - box.width / 2, box.y - box.height / 2), FONT_SIZES[box.role]
        shape = "round,pad=0,rounding_size=6"
        ax.add_artist(
            FancyBboxPatch(corner, box.width, box.height, shape, fc=_ink(fill), ec=_ink(edge), lw=unit)
        )
        style = {"size": size * unit, "family": fonts, "color": _ink(text), **_AS_TEXT}
        for at, line in enumerate(box.lines):
            y = box.y + size * ((at - (len(box.lines) - 1) / 2) * LINE_HEIGHT + 0.34)
            ax.text(box.x + box.indent, y, line, ha="center" if box.role == "event" else "left", **style)


def scatter(
    rules: RuleSet,
    *,
    x: str = "support",
    y: str = "confidence",
    color: str = "length",
    ax: Axes | None = None,
) -> Axes:
    """One measure against another, for every rule. Rules that fall on one point make it larger.

    The measures are support, instance_support, confidence, reliability, lift, length and density. A point
    has the mean `color` of its rules.

    >>> scatter(rr.mine(rr.datasets.sample()), color="lift").get_ylabel()
    'confidence'
    """
    import numpy as np

    keys = [_arguments.choice(key, name, _MEASURES) for name, key in {"x": x, "y": y, "color": color}.items()]
    values = np.array([_some(rules)._column(key).quotients() for key in keys])
    values = values[:, np.isfinite(values).all(axis=0)]
    points, groups, counts = np.unique(values[0] + 1j * values[1], return_inverse=True, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    ax = ax or _axes(7, 4.4)

    from matplotlib.ticker import MaxNLocator, PercentFormatter

    dots = ax.scatter(
        points.real[order],
        points.imag[order],
        s=(26 if len(points) < 2000 else 6) * (1 + np.log(counts[order]) / 2),
        c=(np.bincount(groups, values[2]) / counts)[order],
        alpha=0.85,
        edgecolors=_ink(0.45),
        linewidths=0.4 * (len(points) < 2000),
        rasterized=len(points) > 10_000,
    )
    bar = ax.figure.colorbar(dots, ax=ax, aspect=30)
    for axis, key in zip((ax.xaxis, ax.yaxis, bar.ax.yaxis), keys, strict=True):
        axis.set_label_text("support (sequences)" if key == "support" else key.replace("_", " "))
        if key in _SHARES:
            axis.set_major_formatter(PercentFormatter(1))
        elif key != "lift":
            axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
            axis.set_major_formatter("{x:,.0f}")
    for key, column, limit in (x, values[0], ax.set_xlim), (y, values[1], ax.set_ylim):
        if key in _SHARES and len(column) and column.min() == 1:
            limit(0.9, 1.005)
    title = counted(len(rules), "rule")
    if values.shape[1] < len(rules):
        title = f"Only the {values.shape[1]:,} of {title} that have these measures"
    if len(points) < values.shape[1]:
        title += f"; larger points hold more, up to {counts.max():,}"
    ax.set_title(title, loc="left", size="medium")
    ax.grid(color=_ink(0.1))
    ax.set_axisbelow(True)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def trace(violation: Occurrence, *, limit: int = 100, ax: Axes | None = None) -> Axes:
    """The sequence of a violation or an unseen event, or of a long one the `limit` events around it.

    >>> report = rr.RuleSet([rr.Rule("lock", "unlock")]).check([["lock", "unlock", "lock", "exit"]])
    >>> trace(report.violations[0]).figure.savefig("violation.png")
    """
    if not isinstance(violation, Occurrence):
        raise InputError(f"trace takes one of a report's violations, not {type(violation).__name__}")
    events = [step.event for step in violation.window(None)]
    rule = violation.rule if isinstance(violation, Trigger) else None
    return _roll(events, rule, violation.position, f"Sequence {plain(violation.sequence_id)}", limit, ax)


def sequence(
    events: Iterable[Label],
    *,
    rule: Rule,
    around: int | None = None,
    limit: int = 100,
    ax: Axes | None = None,
) -> Axes:
    """Any sequence, with each trigger of `rule` marked as satisfied or violated, and joined to its match.

    Of a long sequence it draws `limit` events `around` a position, by default that of the first violation.

    >>> sequence(["lock", "use", "unlock", "lock"], rule=rr.Rule("lock", "unlock")).get_title("left")
    'lock → unlock\\nThe sequence: 1 of 2 triggers violated'
    """
    if not isinstance(rule, Rule):
        raise InputError(f"rule must be one rule, such as rules[0], not {type(rule).__name__}")
    if isinstance(events, str) or not (listed := list(_arguments.labels(events, "the sequence"))):
        raise InputError(f"sequence takes a list of events, such as db[some_id], not {events!r:.80}")
    if around is not None and around not in range(len(listed)):
        raise InputError(f"around must be a position from 0 to {len(listed) - 1:,}, not {around!r}")
    return _roll(listed, rule, around, "The sequence", limit, ax)


def _triggers(events: list[Label], rule: Rule) -> tuple[Sequence[Violation], set[int]]:
    """Every trigger with what it matches, and the positions of those that are violated.

    A check reports only violations, so this checks the rule with one more step, which never comes.
    """
    never, back = absent(set(events)), "before" in rule.kind
    longer = (never, *rule.consequent) if back else (*rule.consequent, never)
    probe = Rule(rule.premise, longer, kind="before" if back else "eventually")
    return probe.evidence([events]).violations, {v.position for v in rule.evidence([events]).violations}


def _partners(events: list[Label], rule: Rule) -> dict[int, int]:
    """For a paired rule, the position that answers each satisfied trigger."""
    waiting, partners = [], {}
    for at in range(len(events))[:: -1 if "before" in rule.kind else 1]:
        if str(events[at]) == str(rule.premise[0]):
            waiting.append(at)
        elif waiting and str(events[at]) == str(rule.consequent[0]):
            partners[waiting.pop()] = at
    return partners


def _roll(
    events: list[Label], rule: Rule | None, focus: int | None, subject: str, limit: int, ax: Axes | None
) -> Axes:
    """Positions run across, and each event has a row. With no rule, the event at `focus` is unseen."""
    limit, texts = _arguments.count(limit, "limit"), [*map(str, events)]
    triggers, violated = _triggers(events, rule) if rule else ((), set())
    if focus is None:
        focus = min(violated, default=triggers[0].position if triggers else 0)
    start = max(min(focus - limit // 2, len(events) - limit), 0)
    shown = range(start, min(start + limit, len(events)))
    own = [*map(str, rule.premise + rule.consequent)] if rule else [texts[focus]]
    rows = _rows([texts[at] for at in shown], own)
    others = sum(1 for text in {texts[at] for at in shown} if text not in rows)
    labels = [shortened(plain(text), 48) for text in rows] + [f"({others:,} others)"] * bool(others)

    def row(at: int) -> int:
        return rows.get(texts[at], len(rows))

    width = 0.075 * max(map(len, labels)) + min(max(0.22 * len(shown), 6), 9) + 0.4
    ax = ax or _axes(width, 0.25 * len(labels) + 1.8)
    ax.plot(shown, [*map(row, shown)], "o-", color=_ink(0.13), mfc=_ink(0.45), mew=0, ms=5, lw=1)
    marks: dict[str, set[int]] = {name: set() for name in _MARKS}
    partners = _partners(events, rule) if rule and rule.kind.startswith("paired") else None
    first, last = (bisect_left(triggers, at, key=lambda t: t.position) for at in (shown.start, shown.stop))
    for trigger in triggers[first:last]:
        at, failed = trigger.position, trigger.position in violated
        reached = trigger.reached if partners is None else () if failed else (partners[at],)
        marks["violated trigger" if failed else "satisfied trigger"].add(at)
        marks["premise"].update(set(trigger.matched) - {at})
        marks["consequent"].update(reached)
        path = sorted({*trigger.matched, *reached})
        ax.plot(path, [*map(row, path)], color=_colour("broken" if failed else "obeyed"), lw=1.4, alpha=0.8)
        if failed and at == focus and rule:
            back = "before" in rule.kind
            edge = shown.start - 0.8 if back else shown.stop - 0.2
            end, missing = (
                path[0 if back else -1],
                rule.consequent[-1 - len(reached) if back else len(reached)],
            )
            style: dict[str, Any] = {"color": _colour("broken"), "clip_on": False, "zorder": 3}
            ax.plot(
                [min(max(end, shown.start), shown[-1]), edge], [row(end), rows[str(missing)]], ":", **style
            )
            ax.plot(edge, rows[str(missing)], "o", mfc="none", ms=9, mew=1.5, label="missing", **style)
    marks["unseen event"] = set() if rule else {at for at in shown if texts[at] == texts[focus]}
    for name, (marker, size, colour) in _MARKS.items():
        if places := sorted(marks[name].intersection(shown)):
            ax.plot(places, [*map(row, places)], marker, ms=size, mew=0, color=_colour(colour), label=name)

    tally = (
        f"{len(violated):,} of {counted(len(triggers), 'trigger')} violated" if triggers else "not triggered"
    )
    heading = _spelled(rule) if rule else f"Unseen event: {plain(texts[focus])}"
    part = f"; only positions {start:,} to {shown[-1]:,} of {len(events):,}" * (len(shown) < len(events))
    about = shortened(subject, 50) + f": {tally}" * bool(rule) + part
    lines = [line for text in (heading, about) for line in wrapped(text, 74, 3)]
    ax.set_title("\n".join(lines), loc="left", size="medium", **_AS_TEXT)
    _frame(ax, shown, labels, {rows[text] for text in own if text in rows})
    return ax


_MARKS = {
    "premise": ("o", 7, "later"),
    "consequent": ("s", 7, "obeyed"),
    "satisfied trigger": ("o", 9, "obeyed"),
    "violated trigger": ("X", 11, "broken"),
    "unseen event": ("D", 8, "broken"),
}


def _rows(texts: list[str], own: list[str]) -> dict[str, int]:
    """A row for each of the rule's events and for the commonest others, in the order of their appearance."""
    wanted = dict.fromkeys(own)
    for text, _ in Counter(texts).most_common():
        if len(wanted) < _MAX_ROWS:
            wanted[text] = None
    return {text: row for row, text in enumerate(t for t in dict.fromkeys(texts + own) if t in wanted)}


def _frame(ax: Axes, shown: range, labels: list[str], stressed: set[int]) -> None:
    from matplotlib.ticker import MaxNLocator

    ax.set_yticks(range(len(labels)), labels, size="small", **_AS_TEXT)
    for row, label in enumerate(ax.get_yticklabels()):
        label.set_color(_ink(1 if row in stressed else 0.65))
        if row in stressed:
            label.set_fontweight("bold")
            ax.axhspan(row - 0.45, row + 0.45, color=_ink(0.06), lw=0, zorder=0)
    ax.set(xlim=(shown.start - 1.3, shown.stop + 0.3), ylim=(len(labels) - 0.4, -0.6), xlabel="position")
    ticks = MaxNLocator(integer=True, steps=[1, 2, 5, 10]).tick_values(shown.start, shown.stop)
    ax.set_xticks([int(tick) for tick in ticks if int(tick) in shown])
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right", "left"]].set_visible(False)
    if ax.get_legend_handles_labels()[0]:
        below = -0.5 * ax.figure.dpi / ax.bbox.height
        place: dict[str, Any] = {"loc": "upper right", "bbox_to_anchor": (1, below)}
        ax.legend(ncols=5, frameon=False, fontsize="small", handletextpad=0.2, columnspacing=1, **place)


def _spelled(rule: Rule) -> str:
    premise, consequent = (f" {THEN} ".join(map(plain, side)) for side in (rule.premise, rule.consequent))
    return f"{premise} {ARROWS[rule.kind]} {consequent}"


def _some(rules: RuleSet) -> RuleSet:
    if not isinstance(rules, RuleSet):
        raise InputError(f"expected a RuleSet, not {type(rules).__name__}; rr.RuleSet(rules) makes one")
    if not rules:
        raise InputError("there are no rules to draw" + f" ({rules.note})" * bool(rules.note))
    return rules


def _axes(width: float, height: float, layout: str = "constrained") -> Axes:
    """A new figure of pyplot's, which a notebook shows when the cell ends and a script at `pyplot.show()`."""
    try:
        from matplotlib import pyplot
    except ImportError:
        raise Error("plots need Matplotlib; run: pip install matplotlib") from None
    return pyplot.figure(figsize=(width, height), layout=layout).add_subplot()


def _ink(strength: float) -> tuple[float, float, float, float]:
    """The style's text colour, thinned."""
    from matplotlib import colors, rcParams

    return colors.to_rgba(rcParams["text.color"], strength)


def _colour(name: str) -> str:
    return COLOURS[name][sum(_ink(1)[:3]) > 1.5]
