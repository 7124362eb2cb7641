"""Rules in rows and columns: for a frame, a file or a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from recrules import _sheets, _text
from recrules.rule import KINDS, SHARES

if TYPE_CHECKING:
    from recrules import _frames
    from recrules.ruleset import RuleSet


def columns(rules: RuleSet, lift: bool) -> dict[str, _frames.Column]:
    """The columns of a frame."""
    from recrules._frames import Coded, Lists

    columns: dict[str, _frames.Column] = {}
    for side in ("premise", "consequent"):
        events = Coded(rules._alphabet, rules._table.codes(side == "premise"))
        columns[side] = Lists(events, rules._column(f"{side}_length").counts())
    columns["kind"] = Coded(KINDS, rules._column("kind").counts())
    for key in (*rules._measures(), "length", "density", *["lift"] * lift):
        column = rules._column(key)
        columns[key] = column.quotients() if key in (*SHARES, "lift") else column.counts()
    return columns


def sheet(rules: RuleSet) -> _sheets.Sheet:
    """The rows of a file or a pipe."""
    side = _sheets.list_type(rules._alphabet)
    columns = {"premise": side, "consequent": side, "kind": "VARCHAR"}
    columns |= {key: "DOUBLE" if key in SHARES else "BIGINT" for key in rules._measures()}
    return _sheets.Sheet(columns, _sheets.in_parts(len(rules), rules._table.sheet))


def text(rules: RuleSet, limit: int, *, width: int, colour: bool = False) -> str:
    """A count, and a table of at most `limit` rules."""
    title = _text.counted(len(rules), "rule") + (
        f", of which the first {limit}" if len(rules) > limit else ""
    )
    if not rules:
        return title
    header = ["#", *[key for key in ("support", "confidence", "reliability") if key in rules._measures()]]
    rows = []
    for place, rule in enumerate(rules[:limit]):
        *_, measures, obedience = rule._row
        numbers = [f"{measures[0]:,}", _text.percent(*measures[2:])] if measures else []
        rows.append([str(place), *numbers, *([_text.percent(*obedience)] if obedience else []), str(rule)])
    return f"{title}\n{_text.table([*header, 'rule'], rows, width=width, colour=colour)}"
