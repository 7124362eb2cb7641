"""Patterns as text. A format says how to write names and the marks between them; Rust does the rest."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from recrules import _sheets
from recrules._core.patterns import PatternTable, Style

if TYPE_CHECKING:
    from recrules.patternset import PatternSet

_json = json.JSONEncoder(ensure_ascii=False).encode


class _Marks(NamedTuple):
    """What stands between the names in a line. Without `before_length` the length is left out."""

    opening: str
    between_items: str
    between_sets: str
    before_support: str
    before_length: str | None
    closing: str


def sheet(patterns: PatternSet, *, change: str | None = None) -> _sheets.Sheet:
    """Rows in which the events are a JSON array. With `change`, that word is a first column."""

    def rows(csv: bool) -> Iterator[bytes]:
        quote, comma = ('"', ",") if csv else ("", "\t")
        names = (_json(name).replace('"', '""' if csv else '"') for name in patterns._alphabet)
        opening = f"{change}{comma}{quote}" if change else quote
        return _lines(patterns._table, _array(patterns, names, opening, quote + comma, comma, "\n"))

    events = _sheets.list_type(patterns._alphabet) + "[]" * patterns._has_itemsets
    columns = {"events": events, "support": "BIGINT", "length": "BIGINT"}
    return _sheets.Sheet({"change": "VARCHAR", **columns} if change else columns, rows)


def document(patterns: PatternSet) -> Iterator[bytes]:
    """JSON with the parameters, and one pattern a line."""
    table = patterns._table
    style = partial(
        _array, patterns, list(map(_json, patterns._alphabet)), '{"events": ', ', "support": ', None
    )
    yield f'{{"parameters": {_json(dict(patterns.parameters))}, "patterns": [\n'.encode()
    if patterns:
        yield from _lines(table.slice(0, 1, len(table) - 1), style("},\n"))
        yield table.text(len(table) - 1, len(table), style("}\n"))
    yield b"]}\n"


def spmf(patterns: PatternSet) -> Iterator[bytes]:
    """Lines such as `1 2 -1 3 -1 #SUP: 2`. A name that would not stay on its line is a JSON string."""
    table = patterns._table.compact()
    names = list(map(str, table.alphabet()))
    if not all(map(_is_number, names)):
        yield b"@CONVERTED_FROM_TEXT\n"
        for number, name in enumerate(names, 1):
            is_plain = name.isprintable() and name == name.strip() and name[:1] not in '"'
            yield f"@ITEM={number}={name if is_plain else json.dumps(name)}\n".encode()
        names = [str(number + 1) for number in range(len(names))]
    yield from _lines(table, Style(names, _Marks("", " ", " -1 ", " -1 #SUP: ", None, "\n")))


def _is_number(text: str) -> bool:
    """Whether SPMF would read the name as an item of its own."""
    return text.isdecimal() and len(text) < 10 and str(int(text)) == text


def _array(
    patterns: PatternSet,
    names: Iterable[str],
    opening: str,
    before_support: str,
    before_length: str | None,
    closing: str,
) -> Style:
    """A style in which the events are a JSON array, or an array of arrays."""
    left, right = ("[", "]") if patterns._has_itemsets else ("", "")
    marks = _Marks(
        f"{opening}[{left}", ",", f"{right},{left}", f"{right}]{before_support}", before_length, closing
    )
    return Style(list(names), marks)


def _lines(table: PatternTable, style: Style) -> Iterator[bytes]:
    size = _sheets.ROWS_AT_ONCE
    return (table.text(start, start + size, style) for start in range(0, len(table), size))
