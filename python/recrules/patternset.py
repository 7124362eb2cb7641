"""A list of patterns that stays in columns."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, repeat
from typing import TYPE_CHECKING, Any, Self, SupportsIndex, overload

from recrules import _arguments, _patternfiles, _sheets, _text
from recrules._arguments import Label, Threshold
from recrules._core.patterns import PatternTable
from recrules._files import StrPath, replacing
from recrules.database import Database
from recrules.errors import InputError
from recrules.pattern import Pattern

if TYPE_CHECKING:
    from recrules import _frames

SUFFIXES = (".json", ".csv", ".tsv", ".parquet", ".spmf", ".html")

_KEYS = ("support", "length")
_NO_LIMIT = 2**32 - 1


class PatternSet(Sequence[Pattern]):
    """An immutable list of patterns. Sets are equal if they list the same patterns with the same supports.

    >>> rr.mine_patterns([["a", "b", "c"], ["a", "c"], ["c"]], min_support=2, keep="closed")
    2 patterns
    #  support  pattern
    0        3  c
    1        2  a c
    """

    _table: PatternTable

    _has_itemsets: bool

    _data: Callable[[], Database | None] | None = None
    """Gives the data that the patterns were found in. Pickles leave it behind."""

    _private: frozenset[Label] = frozenset()
    """The rare templates of a log, which pages show as digests."""

    parameters: Mapping[str, Any]
    """What made these patterns: the call, its settings and the number of sequences, as JSON values."""

    note: str
    """What a person should know about the result, such as why it is empty."""

    def __init__(self, patterns: Iterable[Pattern] = ()) -> None:
        listed = list(patterns) if isinstance(patterns, Iterable) else [patterns]
        for pattern in listed:
            if not isinstance(pattern, Pattern):
                raise InputError(f"a PatternSet takes the patterns of a result, not {pattern!r:.80}")
        self._table = PatternTable([(pattern._sets, pattern.support) for pattern in listed])
        self._has_itemsets = any(pattern._is_nested for pattern in listed)
        self.parameters, self.note = {}, ""
        sources = {id(pattern._source): pattern._source for pattern in listed}.values()
        self._private = self._private.union(*(source._private for source in sources if source is not None))
        if len(sources) == 1 and isinstance(source := listed[0]._source, PatternSet):
            self._data, self.parameters = source._data, source.parameters

    @classmethod
    def _found(
        cls,
        table: PatternTable,
        has_itemsets: bool,
        data: Callable[[], Database | None] | None,
        private: frozenset[Label],
        parameters: Mapping[str, Any],
        note: str = "",
    ) -> Self:
        patterns = cls.__new__(cls)
        patterns._table, patterns._has_itemsets, patterns._data = table, has_itemsets, data
        patterns._private, patterns.parameters, patterns.note = private, parameters, note
        return patterns

    def _with(self, table: PatternTable) -> Self:
        """Other patterns with the same origin."""
        note = self.note if len(table) == len(self) else ""
        return self._found(table, self._has_itemsets, self._data, self._private, self.parameters, note)

    @property
    def _database(self) -> Database | None:
        return None if self._data is None else self._data()

    @cached_property
    def _alphabet(self) -> tuple[Label, ...]:
        return self._table.alphabet()

    @cached_property
    def _numbers(self) -> dict[Label, int]:
        return {event: number for number, event in enumerate(self._alphabet)}

    # A list

    def __len__(self) -> int:
        return len(self._table)

    def _rows(self, start: int, stop: int) -> list[tuple[tuple[Any, ...], int]]:
        return self._table.rows(self._alphabet, start, stop, self._has_itemsets)

    def _all_rows(self) -> Iterator[tuple[tuple[Any, ...], int]]:
        size = _sheets.ROWS_AT_ONCE // 8
        return chain.from_iterable(self._rows(at, at + size) for at in range(0, len(self), size))

    def __iter__(self) -> Iterator[Pattern]:
        return map(Pattern._of, self._all_rows(), repeat(self))

    @overload
    def __getitem__(self, index: SupportsIndex) -> Pattern: ...
    @overload
    def __getitem__(self, index: slice | Iterable[int]) -> Self: ...
    def __getitem__(self, index: SupportsIndex | slice | Iterable[int]) -> Pattern | Self:
        """A pattern; or a set, for a slice, a list of indices, or a mask with one bool a pattern."""
        if isinstance(index, slice):
            places = range(len(self))[index]
            return self._with(
                self._table.slice(max(places.start, 0), places.step if places[1:] else 1, len(places))
            )
        if isinstance(index, Iterable):
            items = index.tolist() if hasattr(index, "tolist") else list(index)
            if not (items and isinstance(items[0], bool)):
                return self._with(self._table.take([self._place(item) for item in items]))
            if len(items) != len(self):
                raise InputError(f"a mask needs one bool for each of {len(self)} patterns, not {len(items)}")
            return self._with(self._table.take([place for place, item in enumerate(items) if item]))
        place = self._place(index)
        return Pattern._of(self._rows(place, place + 1)[0], self)

    def _place(self, index: SupportsIndex) -> int:
        place = operator.index(index)
        if not -len(self) <= place < len(self):
            raise IndexError(f"there is no pattern {place} among {len(self)}")
        return place % len(self)

    def get(self, events: Pattern | Label | Iterable[Label | Iterable[Label]]) -> Pattern | None:
        """The pattern with these events, if it is in the list.

        >>> rr.mine_patterns([["a", "b"], ["a", "c", "b"]], min_support=2).get(["a", "b"])
        <Pattern a b: support 2>
        """
        sets = (events if isinstance(events, Pattern) else Pattern(events))._sets
        if not all(item in self._numbers for items in sets for item in items):
            return None
        place = self._table.find([[self._numbers[item] for item in items] for items in sets])
        return None if place is None else self[place]

    def __contains__(self, pattern: object) -> bool:
        return isinstance(pattern, Pattern | tuple | list) and bool(pattern) and self.get(pattern) is not None

    def __eq__(self, other: object) -> bool:
        return self._table.equals(other._table) if isinstance(other, PatternSet) else NotImplemented

    def __reduce__(self) -> tuple[Any, ...]:
        private = frozenset(name for name in self._private if name in self._numbers or str(name) in self.note)
        return self._found, (self._table, self._has_itemsets, None, private, self.parameters, self.note)

    # Verbs

    def filter(
        self,
        *,
        has: Label | Iterable[Label] = (),
        exclude: Label | Iterable[Label] = (),
        min_support: Threshold | None = None,
        max_support: Threshold | None = None,
        min_length: int | None = None,
        max_length: int | None = None,
    ) -> Self:
        """The patterns that meet every condition, in their order. Bounds are inclusive.

        `has` requires each event listed, and `exclude` drops the patterns that mention one.

        >>> patterns = rr.mine_patterns([["a", "b", "c"]], min_support=1)
        >>> [str(pattern) for pattern in patterns.filter(has="a", exclude="b", min_length=2)]
        ['a c']
        """
        least = _arguments.optional_count(min_length, "min_length") or 0
        most = _arguments.optional_count(max_length, "max_length") or _NO_LIMIT
        low = 0 if min_support is None else math.ceil(self._sequences(min_support, "min_support"))
        high = _NO_LIMIT if max_support is None else math.floor(self._sequences(max_support, "max_support"))
        table = self._table.within(False, low, high).within(True, least, most)
        for name, events in (("has", has), ("exclude", exclude)):
            for event in _arguments.labels(events, name):
                db = None if event in self._numbers else self._database
                if db is not None and event not in db.alphabet:
                    raise InputError(f"{name} names {event!r}, which is not among the events of the data")
                table = table.having(self._numbers.get(event), name == "has")
        kept = self._with(table)
        if not (kept or kept.note):
            kept.note = f"none of {_text.counted(len(self), 'pattern')} passed the filter"
        return kept

    def _sequences(self, value: Threshold, name: str) -> Any:
        """A count or a share as an exact number of sequences."""
        bound = _arguments.support(value, name)
        if not isinstance(bound, int) and "sequences" not in self.parameters:
            raise InputError(
                f"these patterns are not tied to any data, so {name} must be a count, not a share"
            )
        return bound if isinstance(bound, int) else bound * self.parameters["sequences"]

    def sort(self, *keys: str, descending: bool = True) -> Self:
        """The patterns ordered by `"support"`, `"length"` or one and then the other; ties keep their order.

        >>> print(rr.mine_patterns([["a", "b"], ["b"]], min_support=1).sort("length")[0])
        a b
        """
        if not keys:
            raise InputError(f"sort needs a key: {' or '.join(_KEYS)}")
        table = self._table
        for key in reversed(keys):
            table = table.sorted(_arguments.choice(key, "a key of sort", _KEYS) == "length", descending)
        return self._with(table)

    # Other forms

    def to_dict(self) -> dict[tuple[Any, ...], int]:
        """Each pattern's support by its events, as `reference.gsp` gives them.

        >>> rr.mine_patterns([["a", "b"], ["b"]], min_support=1).to_dict()
        {('b',): 2, ('a', 'b'): 1, ('a',): 1}
        """
        return dict(self._all_rows())

    def _frame_columns(self) -> dict[str, _frames.Column]:
        from recrules._frames import Coded, Lists

        codes, sizes, counts = self._table.codes()
        items = Coded(self._alphabet, codes)
        elements: Any = Lists(items, sizes) if self._has_itemsets else items
        return {
            "events": Lists(elements, counts),
            **{key: self._table.column(key == "length") for key in _KEYS},
        }

    def to_pandas(self) -> Any:
        """A pandas frame with a row for each pattern, whose columns are named as the attributes of `Pattern`.

        >>> rr.mine_patterns([["a", "b"]], keep="closed").to_pandas()
           events  support  length
        0  (a, b)        1       2
        """
        from recrules import _frames

        return _frames.to_pandas(self._frame_columns())

    def to_polars(self) -> Any:
        """The same as a Polars frame, in which the events are lists.

        >>> rr.mine_patterns([[{"x", "y"}, {"z"}]], keep="closed").to_polars().row(0)
        ([['x', 'y'], ['z']], 1, 3)
        """
        from recrules import _frames

        return _frames.to_polars(self._frame_columns())

    def to_spmf(self) -> str:
        """The patterns as SPMF writes them. Unless all events are numbers, `@ITEM` lines number them first.

        >>> print(rr.mine_patterns([[{1, 2}, {3}]], keep="closed").to_spmf(), end="")
        1 2 -1 3 -1 #SUP: 1
        """
        return b"".join(_patternfiles.spmf(self)).decode()

    def _sheet(self) -> _sheets.Sheet:
        return _patternfiles.sheet(self)

    def save(self, path: StrPath) -> None:
        """Write a file, whole or not at all. Its suffix picks the format.

        `.csv`, `.tsv` and `.parquet` hold a row for each pattern, `.json` the parameters too, `.spmf` is
        the text of `to_spmf`, and `.html` is a page to explore.

        >>> rr.mine_patterns([["a", "b"]], keep="closed").save("patterns.csv")
        >>> from pathlib import Path
        >>> print(Path("patterns.csv").read_text(), end="")
        events,support,length
        "[""a"",""b""]",1,2
        """
        suffix = _sheets.suffix(path, SUFFIXES)
        if suffix in (".json", ".spmf"):
            with replacing(path) as draft, draft.open("wb") as stream:
                stream.writelines((_patternfiles.spmf if suffix == ".spmf" else _patternfiles.document)(self))
        elif suffix == ".html":
            from recrules import display

            with replacing(path) as draft:
                draft.write_text(display.patterns_page(self), encoding="utf-8")
        else:
            self._sheet().save(path)

    def _repr_html_(self) -> Any:
        from recrules import display

        return display.patterns(self)

    def _describe(self, limit: int, *, width: int, colour: bool = False) -> str:
        """A count, and a table of at most `limit` patterns."""
        title = _text.counted(len(self), "pattern") + (f", of which the first {limit}" * (len(self) > limit))
        rows = [[str(place), f"{each.support:,}", str(each)] for place, each in enumerate(self[:limit])]
        table = _text.table(["#", "support", "pattern"], rows, width=width, colour=colour)
        return f"{title}\n{table}" if self else title

    def __repr__(self) -> str:
        text = self._describe(20, width=110)
        return text + ("\n" if self else ": ") + self.note if self.note else text
