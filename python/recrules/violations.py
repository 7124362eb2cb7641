"""Where rules are broken, and the events around each such place."""

from __future__ import annotations

import operator
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar, overload
from weakref import WeakValueDictionary

from recrules import _digests, _ruleforms, _sheets, _text
from recrules._arguments import Label
from recrules._core.check import Outcome, Partition, Places
from recrules._job import Job, running
from recrules.database import Database
from recrules.errors import InputError
from recrules.rule import Rule
from recrules.ruleset import RuleSet

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from recrules import _frames

_LISTED_AT_ONCE = 1 << 20

Item = TypeVar("Item", bound="Occurrence")


class Checked(NamedTuple):
    """An outcome, and the rules and sequences that it refers to."""

    rules: RuleSet
    """The rules as they were given."""

    named: RuleSet
    """The same with the events of `db` in place of digests."""

    db: Database
    outcome: Outcome

    @classmethod
    def of(cls, rules: RuleSet, db: Database, partial: bool, job: Job) -> Self:
        """Check `db`."""
        if not isinstance(partial, bool):
            raise InputError(f"partial must be True or False, not {partial!r}")
        named, unseen = rules._named(db), _digests.unseen(db.alphabet, rules._known)
        return cls(rules, named, db, Outcome(named._table, db._native, unseen, partial, job))

    @property
    def secrets(self) -> frozenset[Label]:
        """What a file must not name: the rare events, unless they are unseen or the rule file has them."""
        rare = self.named._private | self.db._private
        public = {*self.rules._alphabet, *(self.rules._known or ())} - self.rules._private if rare else ()
        return rare.difference(public, self.outcome.unseen())

    def masked(self, job: Job) -> Self:
        """The same outcome with digests in place of `secrets`."""
        secrets, unseen = self.secrets, set(self.outcome.unseen())

        def hidden(events: Iterable[Label]) -> tuple[Label, ...]:
            return tuple(_digests.digest(event) if event in secrets else event for event in events)

        parts = [self.outcome.partition(job)]
        excerpt = Partition.excerpts(parts, job)
        db = Database._wrap(excerpt.map_events(job, hidden(excerpt.alphabet())))
        db._recipe = self.db._recipe
        named = self.named._with(self.named._table.renamed(hidden(self.named._alphabet)))
        codes = [code for code, event in enumerate(db.alphabet) if event in unseen]
        outcome = Outcome.merged(named._table, db._native, codes, parts, job)
        named._private = frozenset()
        return self._replace(named=named, db=db, outcome=outcome)

    def __reduce__(self) -> tuple[Any, ...]:
        from recrules.partitions import Partition, _restore

        return _restore, (self.rules, Partition._of(self))


class Step(NamedTuple):
    """One event of a sequence, as evidence."""

    position: int
    event: Label

    mark: str | None
    """Either "trigger", "premise" or "consequent" for an event that matched the rule, or "unseen"."""

    file: str | None
    line: int | None


class _Trace:
    """One sequence of an outcome, which stands in for it in a pickle."""

    def __init__(self, outcome: Outcome | _Trace, sequence: int) -> None:
        self._steps: list[tuple[Label, str | None, int | None]] = [
            outcome.step(sequence, at) for at in range(outcome.length(sequence))
        ]

    def length(self, _: int) -> int:
        return len(self._steps)

    def step(self, _: int, position: int) -> tuple[Label, str | None, int | None]:
        return self._steps[position]


# A trace lives as long as the pickling that uses it, so all violations in one sequence share it.
_traces: WeakValueDictionary[tuple[Outcome | _Trace, int], _Trace] = WeakValueDictionary()


@dataclass(frozen=True, slots=True)
class Occurrence:
    """An event at a place in a sequence.

    >>> spec = rr.RuleSet([rr.Rule("lock", "unlock")])
    >>> violation = spec.check({"job": ["open", "lock", "exit"]}).violations[0]
    >>> [(step.event, step.mark) for step in violation.window()]
    [('open', None), ('lock', 'trigger'), ('exit', None)]
    """

    sequence_id: Label

    position: int
    """Counted from 0."""

    event: Label

    file: str | None
    """With `line`, where the event was read, if that is known."""

    line: int | None
    _outcome: Outcome | _Trace = field(repr=False, compare=False)
    _sequence: int = field(repr=False, compare=False)

    @property
    def sequence_length(self) -> int:
        """The number of events in the sequence."""
        return self._outcome.length(self._sequence)

    def _marks(self) -> dict[int, str]:
        return {self.position: "unseen"}

    def window(self, context: int | None = 2) -> list[Step]:
        """The marked events, `context` more on each side of this one, and the sequence's first and last.

        Positions show where events are left out. With None, it is the whole sequence.
        """
        marks, length = self._marks(), self.sequence_length
        reach = length if context is None else context
        near = range(max(self.position - reach, 0), min(self.position + reach + 1, length))
        shown = sorted({0, *marks, *near, length - 1})
        # A single event takes no more room than saying that it is left out.
        shown += [before + 1 for before, after in pairwise(shown) if after - before == 2]
        steps = ((at, *self._outcome.step(self._sequence, at)) for at in sorted(shown))
        return [Step(at, event, marks.get(at), file, line) for at, event, file, line in steps]

    def plot(self) -> Axes:
        """Draw the sequence with its marks, with Matplotlib."""
        from recrules import plots

        return plots.trace(self)

    def __reduce__(self) -> tuple[Any, ...]:
        key = self._outcome, self._sequence
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        values["_outcome"] = _traces[key] = _traces.get(key) or _Trace(*key)
        return type(self), tuple(values.values())


@dataclass(frozen=True, slots=True)
class Trigger(Occurrence):
    """An occurrence of a rule's premise. Its position is that of the premise's last event, or for the kinds
    that look back its first.
    """

    rule: Rule

    matched: tuple[int, ...]
    """The positions of the events that match the premise."""

    reached: tuple[int, ...]
    """The positions of the events that match the consequent, as far as it does match."""

    def _marks(self) -> dict[int, str]:
        marks = dict.fromkeys(self.matched, "premise") | dict.fromkeys(self.reached, "consequent")
        return marks | {self.position: "trigger"}


@dataclass(frozen=True, slots=True, repr=False)
class Violation(Trigger):
    """A trigger that is not satisfied.

    >>> violation = rr.RuleSet([rr.Rule("a", ["b", "c"])]).check([["x", "a", "b"]]).violations[0]
    >>> violation.position, violation.reached, violation.missing
    (1, (2,), 'c')
    """

    missing_step: int
    """The index in the consequent of the step that never came: the first, counted from the trigger."""

    @property
    def missing(self) -> Label:
        """The event of `missing_step`."""
        return self.rule.consequent[self.missing_step]

    def __repr__(self) -> str:
        source = "" if self.file is None else f" ({_text.shown(self.file)}:{self.line})"
        return (
            f"<Violation of {_text.clipped(str(self.rule), 200)} in sequence {_text.shown(self.sequence_id)} "
            f"at position {self.position}{source}: {_text.shown(self.missing)} is missing>"
        )


def occurrence(row: tuple[Any, ...], outcome: Outcome, rule: Rule | None) -> Any:
    """The object for one of Rust's rows."""
    _, sequence, sequence_id, position, event, file, line, matched, reached, missing = row
    where = sequence_id, position, event, file, line, outcome, sequence
    if rule is None:
        return Occurrence(*where)
    if missing is None:
        return Trigger(*where, rule, matched, reached)
    return Violation(*where, rule, matched, reached, missing)


class Violations(Sequence[Item]):
    """A list of `Violation`s, or of the `Occurrence`s of unseen events, which are found as they are read.

    They come finding by finding, and within one in the order of the data. The length costs nothing.

    >>> report = rr.RuleSet([rr.Rule("lock", "unlock")]).check([["lock"], ["lock", "unlock", "lock"]])
    >>> report.violations.to_pandas()[["sequence_id", "position", "missing"]]
       sequence_id  position missing
    0            0         0  unlock
    1            1         2  unlock
    """

    def __init__(self, checked: Checked, status: str, sizes: Iterable[tuple[int, int]]) -> None:
        """`sizes` gives the index of each rule or unseen event, and how many of its places have `status`."""
        self._checked, self._status = checked, status
        self._sizes = {index: size for index, size in sizes if size}
        self._starts = [0, *accumulate(self._sizes.values())]
        self._last: tuple[int, Places] | None = None

    @cached_property
    def _batches(self) -> list[tuple[int, list[int]]]:
        """The indices that are listed together, each group with the number of places before it."""
        batches: list[tuple[int, list[int]]] = []
        for index, start in zip(self._sizes, self._starts, strict=False):
            if not batches or start + self._sizes[index] - batches[-1][0] > _LISTED_AT_ONCE:
                batches.append((start, []))
            batches[-1][1].append(index)
        return batches

    def _list(self, chosen: list[int]) -> Places:
        with running("listing violations") as job:
            return self._checked.outcome.places(self._status, chosen, job)

    def _parts(self) -> Iterator[tuple[Places, int, int]]:
        for _, chosen in self._batches:
            places = self._list(chosen)
            for start in range(0, len(places), _sheets.ROWS_AT_ONCE):
                yield places, start, start + _sheets.ROWS_AT_ONCE

    def _rows(self) -> Iterator[tuple[Any, ...]]:
        for places, start, stop in self._parts():
            yield from places.rows(start, stop)

    def _objects(self, rows: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        index, rule = None, None
        for row in rows:
            if row[0] != index:
                index, rule = row[0], self._checked.named[int(row[0])]
            yield occurrence(row, self._checked.outcome, rule)

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[Item]:
        return self._objects(self._rows())

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self[at] for at in range(len(self))[index]]
        at = range(len(self))[index]
        start, chosen = self._batches[bisect_right(self._batches, at, key=operator.itemgetter(0)) - 1]
        last = self._last = (
            self._last if self._last and self._last[0] == start else (start, self._list(chosen))
        )
        return next(self._objects(last[1].rows(at - start, at - start + 1)))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_last": None}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, list | tuple | Violations):
            return NotImplemented
        return len(self) == len(other) and all(map(operator.eq, self, other))

    def __repr__(self) -> str:
        rest = [f"and {len(self) - 5:,} more"] * (len(self) > 5)
        return "[" + ",\n ".join([*map(repr, self[:5]), *rest]) + "]"

    def _frame_columns(self) -> dict[str, _frames.Column]:
        from recrules._frames import Coded, Lists, Taken

        found, columns = self._list(list(self._sizes)).columns(), dict[str, "_frames.Column"]()
        if self._status != "unseen":
            rules, indices = self._checked.named, found["rule"].astype(int)
            own = _ruleforms.columns(rules, lift=False)
            columns = {"rule": indices} | {
                name: Taken(own[name], indices) for name in ("premise", "consequent", "kind")
            }
            lengths = rules._column("premise_length").counts()[indices]
            columns["matched"] = Lists(found["matched"].astype(int), lengths)
            columns["missing"] = Coded(rules._alphabet, found["missing"])
        columns["sequence_id"] = Coded(found["ids"], found["sequence_id"])
        columns["position"] = found["position"].astype(int)
        columns["event"] = Coded(self._checked.db.alphabet, found["event"])
        if found["files"] is not None:
            columns |= {"file": Coded(found["files"], found["file"]), "line": found["line"].astype(int)}
        return columns

    def to_pandas(self) -> Any:
        """A pandas frame with a row for each. `rule` is an index into the rule set."""
        from recrules import _frames

        return _frames.to_pandas(self._frame_columns())

    def to_polars(self) -> Any:
        """The same as a Polars frame."""
        from recrules import _frames

        return _frames.to_polars(self._frame_columns())


def sheet(lists: Sequence[Violations[Any]]) -> _sheets.Sheet:
    """The rows of several lists from one check."""
    side = _sheets.list_type(lists[0]._checked.named._alphabet)
    columns = {"status": "VARCHAR", "rule": "BIGINT", "premise": side, "consequent": side, "kind": "VARCHAR"}
    columns |= {"matched": "BIGINT[]", "missing": "NAME", "sequence_id": "NAME", "position": "BIGINT"}
    columns |= {"event": "NAME", "file": "NAME", "line": "BIGINT"}
    return _sheets.Sheet(
        columns, lambda csv: (part.sheet(a, b, csv) for each in lists for part, a, b in each._parts())
    )
