"""What a database holds, and how it was read."""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from recrules import _clock
from recrules._arguments import Label
from recrules._text import counted
from recrules.database import Database

_EXAMPLES = 3
_COMMONEST = 5
_WIDTH = 96


@dataclass(frozen=True, repr=False)
class Info:
    """A summary of a `Database`. Lengths and counts of an itemset database are in items.

    >>> print(Database([["a", "b"], ["a"]]).info)
    sequences  2, of 1 to 2 events (median 1)
    events     3, of 2 kinds
    commonest  2  a
               1  b
    examples   0: a, b
               1: a
    """

    sequences: int
    events: int
    distinct_events: int
    has_itemsets: bool
    lengths: tuple[int, int, int] | None
    """The least, the median and the greatest."""
    time_range: tuple[_clock.Time, _clock.Time] | None
    ties: int
    """The events that have the same time as the one before them, and so keep the order of the input."""
    commonest: tuple[tuple[Label, int], ...]
    examples: Mapping[Label, tuple[Any, ...]]
    """The first few sequences."""
    format: str | None = None
    files: tuple[str, ...] = ()
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The columns of a table that gave the sequence, the event and the time."""
    skipped: Mapping[str, int] = field(default_factory=dict)
    """How much of the input was left out, by reason."""
    reshaped: tuple[str, ...] = ()

    def rows(self) -> list[tuple[str, list[str]]]:
        """The summary as headings, each with its lines of text.

        >>> Database([]).info.rows()
        [('sequences', ['0']), ('events', ['0, of 0 kinds'])]
        """
        unit = "item" if self.has_itemsets else "event"
        sequences = f"{self.sequences:,}"
        if self.lengths:
            least, median, greatest = self.lengths
            sequences += f", of {least:,} to {counted(greatest, unit)} (median {median:,})"
        files = self.files[0] if len(self.files) == 1 else counted(len(self.files), "file")
        width = max((len(f"{count:,}") for _, count in self.commonest), default=0)
        columns = ", ".join(f"{role}: {' + '.join(names)}" for role, names in self.columns.items())
        rows = {
            "read": [f"{files} as {self.format}"] if self.files else [],
            "columns": [columns] if columns else [],
            "reshaped": [", ".join(self.reshaped)] if self.reshaped else [],
            "sequences": [sequences],
            f"{unit}s": [f"{self.events:,}, of {counted(self.distinct_events, 'kind')}"],
            "times": [" to ".join(map(str, self.time_range))] if self.time_range else [],
            "ties": [f"{self.ties:,} (equal times keep the input's order)"] if self.ties else [],
            "skipped": [f"{reason}: {count:,}" for reason, count in self.skipped.items()],
            "commonest": [_clip(f"{count:>{width},}  {event}") for event, count in self.commonest],
            "examples": [_clip(f"{id}: {_spell(events)}") for id, events in self.examples.items()],
        }
        return [(heading, list(map(_printable, lines))) for heading, lines in rows.items() if lines]

    def __repr__(self) -> str:
        indent = "\n" + " " * 11
        return "\n".join(f"{heading:<11}{indent.join(lines)}" for heading, lines in self.rows())


def describe(db: Database) -> Info:
    """The summary of `db`."""
    native = db._native
    counts = zip(db.alphabet, native.counts(), strict=True)
    ticks, clock = native.tick_range(), native.clock
    return Info(
        sequences=len(db),
        events=native.event_count,
        distinct_events=len(db.alphabet),
        has_itemsets=native.has_itemsets,
        lengths=native.lengths(),
        time_range=(_clock.time(ticks[0], clock), _clock.time(ticks[1], clock)) if ticks and clock else None,
        ties=native.ties(),
        commonest=tuple(heapq.nlargest(_COMMONEST, counts, key=lambda pair: pair[1])),
        examples={id: db[id] for id in map(native.id, range(min(len(db), _EXAMPLES)))},
        reshaped=tuple(name for step in db._recipe.get("steps", ()) for name in step),
        **db._origin,
    )


def _spell(events: tuple[Any, ...]) -> str:
    return ", ".join(
        "{" + ", ".join(sorted(map(str, event))) + "}" if isinstance(event, frozenset) else str(event)
        for event in events[:_WIDTH]
    )


def _clip(text: str) -> str:
    return text if len(text) <= _WIDTH else text[: _WIDTH - 3] + "..."


def _printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
