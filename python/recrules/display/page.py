"""One HTML file with a table of every rule, the graph, and each rule's evidence.

The rows travel as compressed JSON, of which the page's script draws a screenful at a time. Events are indices
into one list of names, and a sequence is stored once however many rules point into it.
"""

from __future__ import annotations

import base64
import json
import zlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from recrules import _core
from recrules._arguments import Label
from recrules._digests import digest, is_digest
from recrules._job import running
from recrules._text import counted
from recrules.database import Database
from recrules.display.graph import picture
from recrules.display.names import ARROWS, THEN, absent, plain, shortened
from recrules.display.render import render, settings
from recrules.rule import _WORDS, Rule
from recrules.ruleset import RuleSet
from recrules.violations import Checked

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from recrules.patternset import PatternSet
    from recrules.report import Report

MAX_ROWS, MAX_EVENTS = 250_000, 10_000_000
"""The most rules or patterns that a page holds, and the most events in them. It says so if there are more."""

_VIOLATIONS_A_ROW, _ROWS_WITH_SEVERAL, _VIOLATIONS_LISTED = 20, 1000, 5_000_000
_SHORT_SEQUENCE, _WHOLE_STEPS, _CONTEXT = 200, 200_000, 2


class _Column(NamedTuple):
    title: str
    form: str
    """How a value is written: "count", "share" or "ratio"."""
    hint: str
    values: Sequence[float | None]


_MEASURES = {
    "support": ("count", "Sequences that contain the whole rule"),
    "confidence": ("share", "Triggers at which the rule holds"),
    "reliability": ("share", "Triggering sequences that never violate the rule"),
    "lift": ("ratio", "How many times likelier the consequent is after the premise than after any event"),
    "length": ("count", "Events on both sides"),
}


def rules_page(rules: RuleSet) -> str:
    """The page that `RuleSet.save` writes. Rules that are not tied to data have no evidence.

    >>> rules_page(rr.mine([["lock", "unlock"]])).startswith("<!doctype html>")
    True
    """
    held = rules[: _fitting(rules._column("length").counts())]
    names, db = _Names(rules._private), rules._database
    keys = {*held._measures(), "length", *["lift"] * (db is not None)}
    columns = [_Column(key, *about, _values(held, key)) for key, about in _MEASURES.items() if key in keys]
    data: dict[str, Any] = {"rules": names.rows(held), "columns": columns}
    if db is not None:
        data |= _own_evidence(held, db, names)
    drawn = picture(enumerate(held), len(rules), name=names.text)
    return _page(data, names, noun="rule", picture=drawn, **_heading(rules, "rule", names))


def report_page(report: Report) -> str:
    """The page that `Report.save` writes: the findings, and after them the other rules.

    >>> "Check failed" in report_page(rr.RuleSet([rr.Rule("lock", "unlock")]).check([["lock"]]))
    True
    """
    checked, rules = report._checked, report._checked.named
    findings = {(finding.index, finding.unseen_event is not None): finding for finding in report.findings}
    order = [index for index, unseen in findings if not unseen]
    named = {*report.unseen_events, *(rules._alphabet[event] for event in rules[order]._table.used())}
    order += [index for index in range(len(rules)) if (index, False) not in findings]
    del order[_fitting(rules._column("length").counts()[order]) :]
    # The events of a finding are named even if they are private, as in the other reports.
    names = _Names((rules._private | checked.db._private) - named)
    rows = dict(zip(((index, False) for index in order), names.rows(rules[order]), strict=True))
    unseen_events = enumerate(checked.outcome.unseen()[:MAX_ROWS])
    rows |= {(index, True): ("unseen", [names[event]], []) for index, event in unseen_events}
    keys = [key for key in findings if key in rows] + [key for key in rows if key not in findings]

    def status(key: tuple[int, bool], triggers: int, undecided: int) -> str:
        if key in findings:
            return "unseen" if key[1] else "broken" if findings[key].is_news else "no news"
        return "undecided" if undecided else "holds" if triggers else "not triggered"

    counts = [checked.outcome.counts(*key) for key in keys]
    columns = [
        _Column("violating", "count", "Sequences with a violation", [row[3] for row in counts]),
        _Column("triggering", "count", "Sequences that contain the premise", [row[1] for row in counts]),
    ]
    data = {
        "rules": [rows[key] for key in keys],
        "numbers": [None if unseen else index for index, unseen in keys],
        "columns": columns,
        "statuses": [status(key, row[0], row[4]) for key, row in zip(keys, counts, strict=True)],
        "summaries": [findings[key].summary for key in keys if key in findings],
    }
    news = {index for (index, unseen), finding in findings.items() if finding.is_news and not unseen}
    return _page(
        data | _evidence(checked, keys, names),
        names,
        title="Check passed" if report.ok else "Check failed",
        verdict=report.ok,
        summary=report.summary.partition(": ")[2],
        noun="rule",
        total=len(rules) + len(report.unseen_events),
        picture=picture(((index, rules[index]) for index in order), len(rules), name=names.text, broken=news),
    )


def patterns_page(patterns: PatternSet) -> str:
    """The page that `PatternSet.save` writes. It has no graph, and for itemsets no evidence.

    >>> "3 patterns" in patterns_page(rr.mine_patterns([["lock", "unlock"]]))
    True
    """
    held, db = patterns[: _fitting(patterns._table.column(True))], patterns._database
    names = _Names(patterns._private if db is None else patterns._private | db._private)
    table = held._table.compact()
    numbered = table.rows(tuple(names[event] for event in table.alphabet()), 0, len(held), held._has_itemsets)
    rows = [
        ("pattern", sum(events, ()), (), [*map(len, events)])
        if held._has_itemsets
        else ("pattern", events, ())
        for events, _ in numbered
    ]
    columns = [
        _Column("support", "count", "Sequences that contain it", held._table.column(False).tolist()),
        _Column("length", "count", "Its events or items", held._table.column(True).tolist()),
    ]
    data: dict[str, Any] = {"rules": rows, "columns": columns}
    if db is not None and not db._native.has_itemsets:
        never = (absent(db.alphabet),)
        probes = RuleSet(
            Rule._of(("eventually", events, never, None, None)) for events, _ in held._all_rows()
        )
        data |= _own_evidence(probes, db, names)
    return _page(data, names, noun="pattern", picture=None, **_heading(patterns, "pattern", names))


def _heading(result: RuleSet | PatternSet, noun: str, names: _Names) -> dict[str, Any]:
    summary = names.hidden_in(result.note) or ", ".join(settings(result.parameters))
    return {"title": counted(len(result), noun), "verdict": None, "summary": summary, "total": len(result)}


def _page(data: dict[str, Any], names: _Names, noun: str, **values: Any) -> str:
    words = {kind: (ARROWS[kind], sentence) for kind, (_, sentence) in _WORDS.items()}
    data |= {"names": [*map(names.text, names)], "words": words, "then": THEN, "noun": noun}
    packed = zlib.compress(json.dumps(data, separators=(",", ":"), check_circular=False).encode(), 1)
    return render(
        "page.html",
        data=base64.b64encode(packed).decode(),
        has_digests=any(name in names.private or is_digest(name) for name in names),
        held=len(data["rules"]),
        numbers=names,
        version=_core.__version__,
        **values,
    )


def _fitting(lengths: NDArray[np.int64]) -> int:
    """How many rows of these lengths a page holds."""
    return int(lengths[:MAX_ROWS].cumsum().searchsorted(MAX_EVENTS, side="right"))


def _values(rules: RuleSet, key: str) -> list[float | None]:
    column = rules._column(key)
    values = column.counts() if _MEASURES[key][0] == "count" else column.quotients()
    return [value if value == value else None for value in values.tolist()]


class _Names(dict[Label, int]):
    """Numbers the names that the page uses, at their first use. Those that are private appear as digests."""

    def __init__(self, private: Collection[Label]) -> None:
        self.private = private

    def __missing__(self, name: Label) -> int:
        return self.setdefault(name, len(self))

    def text(self, name: Label) -> str:
        return digest(name) if name in self.private else shortened(plain(name), 2000)

    def hidden_in(self, text: str) -> str:
        for name in sorted(map(str, self.private), key=len, reverse=True):
            text = text.replace(repr(name), digest(name)).replace(name, digest(name))
        return text

    def rows(self, rules: RuleSet) -> list[tuple[Any, ...]]:
        """Each rule's kind and sides."""
        numbers = [0] * len(rules._alphabet)
        for event in rules._table.used():
            numbers[event] = self[rules._alphabet[event]]
        return [row[:3] for row in rules._rows(tuple(numbers))]


def _own_evidence(rules: RuleSet, db: Database, names: _Names) -> dict[str, Any]:
    with running("gathering evidence") as job:
        checked = Checked.of(rules, db, False, job)
    return _evidence(checked, [(index, False) for index in range(len(rules))], names)


def _evidence(checked: Checked, keys: list[tuple[int, bool]], names: _Names) -> dict[str, Any]:
    """For each rule or unseen event its counts, some violations and an example; and the steps to show."""
    outcome = checked.outcome
    ids: dict[int, Label] = {}
    marked: defaultdict[int, set[int]] = defaultdict(set)

    def exhibit(row: tuple[Any, ...]) -> tuple[Any, ...]:
        _, sequence, ids[sequence], position, _, _, _, matched, reached, missing = row
        marked[sequence].update(range(position - _CONTEXT, position + _CONTEXT + 1), matched, reached)
        return sequence, position, matched, reached, missing

    counts = [outcome.counts(*key) for key in keys]
    several = _violations(
        checked, [(key, row[2]) for key, row in zip(keys, counts, strict=True) if row[2] > 1]
    )
    evidence = []
    for key, row in zip(keys, counts, strict=True):
        violations = several.get(key) or ([outcome.first(*key)] if row[2] else [])
        example = None if key[1] else outcome.example(key[0])
        evidence.append((row, [*map(exhibit, violations)], example and exhibit(example)))

    files: dict[str | None, int] = {}
    sequences, room = {}, _WHOLE_STEPS
    for sequence, marks in marked.items():
        length = outcome.length(sequence)
        kept: Iterable[int] = sorted(at for at in {0, *marks, length - 1} if 0 <= at < length)
        if length <= min(_SHORT_SEQUENCE, room):
            kept, room = range(length), room - length
        steps = [
            (at, names[event], files.setdefault(file, len(files)), line)
            for at in kept
            for event, file, line in [outcome.step(sequence, at)]
        ]
        sequences[sequence] = plain(ids[sequence]), steps
    return {"evidence": evidence, "sequences": sequences, "files": [file and plain(file) for file in files]}


def _violations(
    checked: Checked, sizes: list[tuple[tuple[int, bool], int]]
) -> dict[tuple[int, bool], list[tuple[Any, ...]]]:
    """The first few violations of the first rows, as long as listing them is cheap."""
    cheap = [entry for entry in islice(sizes, _ROWS_WITH_SEVERAL) if entry[1] <= _VIOLATIONS_LISTED // 5]
    del cheap[bisect_right(list(accumulate(size for _, size in cheap)), _VIOLATIONS_LISTED) :]
    found = {}
    for status, unseen in ("violated", False), ("unseen", True):
        if chosen := {key: size for key, size in cheap if key[1] == unseen}:
            with running("gathering evidence") as job:
                places = checked.outcome.places(status, [index for index, _ in chosen], job)
            for (key, size), start in zip(
                chosen.items(), accumulate(chosen.values(), initial=0), strict=False
            ):
                found[key] = places.rows(start, start + min(size, _VIOLATIONS_A_ROW))
    return found
