"""A list of rules that stays in columns."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import chain, repeat
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, Self, SupportsIndex, overload

from recrules import _arguments, _core, _sheets, _text
from recrules._arguments import Label, Threshold
from recrules._core.rules import Column, RuleTable
from recrules._files import StrPath, replacing
from recrules._job import Job, running
from recrules.database import Database, Sequences, as_database, is_frame
from recrules.errors import InputError
from recrules.rule import KINDS, MEASURES, OBEDIENCE, Origin, Row, Rule

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from recrules import _frames
    from recrules.export import Export
    from recrules.monitor import Monitor
    from recrules.report import Report

SUFFIXES = (".json", ".csv", ".tsv", ".parquet", ".html")

_SHARES = ("confidence", "reliability", "density")
_LENGTHS = ("length", "premise_length", "consequent_length")
_KEYS = (*MEASURES, *OBEDIENCE, *_SHARES, *_LENGTHS, "lift")


class RuleSet(Sequence[Rule]):
    """An immutable list of rules that were mined, learned or written by hand.

    >>> spec = RuleSet([rr.Rule("lock", "unlock", kind="paired"), rr.Rule("read", "open", kind="before")])
    >>> spec
    2 rules
    #  rule
    0  lock -> its own later unlock
    1  read -> earlier open
    >>> spec.check([["open", "read", "lock", "unlock"]]).ok
    True
    """

    _table: RuleTable

    _database: Database | None = None
    """The data that the rules were measured on. Files and pickles leave it behind."""

    _known: tuple[Label, ...] | None = None
    """The events of the training data, some perhaps as digests. Without them no event is unseen."""

    _private: frozenset[Label] = frozenset()
    """Events whose names may hold a secret."""

    _recipe: Mapping[str, Any] = {}
    """How the training data was read."""

    parameters: Mapping[str, Any]
    """What made these rules: the call, its settings and what it measured, as JSON values."""

    note: str
    """What a person should know about the result, such as why it is empty."""

    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        listed = list(rules) if isinstance(rules, Iterable) else [rules]
        for rule in listed:
            if not isinstance(rule, Rule):
                raise InputError(f"a RuleSet takes rules such as rr.Rule(['lock'], ['unlock']), not {rule!r}")
        self._table, self.parameters, self.note = RuleTable([rule._row for rule in listed]), {}, ""
        origins = {id(rule._origin): rule._origin for rule in listed if rule._origin.database or rule._row[3]}
        self._private = self._private.union(*{rule._origin.private for rule in listed})
        sources = {id(database): database for database, _ in origins.values()}
        if len(sources) == 1:
            [self._database] = sources.values()
        if self._database is not None:
            self._recipe = self._database._recipe

    @classmethod
    def _found(
        cls, table: RuleTable, database: Database, parameters: Mapping[str, Any], note: str = ""
    ) -> Self:
        """The result of a search in `database`."""
        rules = cls.__new__(cls)
        rules._table, rules._database, rules.parameters, rules.note = table, database, parameters, note
        rules._known, rules._private, rules._recipe = database.alphabet, database._private, database._recipe
        return rules

    def _with(self, table: RuleTable) -> Self:
        """Other rules with the same origin."""
        rules = type(self).__new__(type(self))
        for name in ("_database", "_known", "_private", "_recipe", "parameters"):
            setattr(rules, name, getattr(self, name))
        rules._table, rules.note = table, self.note if len(table) == len(self) else ""
        return rules

    def _take(self, places: Sequence[int]) -> Self:
        rules = self._with(self._table.take(places))
        if "_training" in vars(self):
            rules._training = self._training.take(places)
        return rules

    @cached_property
    def _alphabet(self) -> tuple[Label, ...]:
        return self._table.alphabet()

    @property
    def _origin(self) -> Origin:
        return Origin(self._database, self._private)

    @cached_property
    def _training(self) -> RuleTable:
        """The rules with the sequences that obeyed them, which the gate needs and `mine` does not count."""
        if self._database is None or not self._table.lacks_obedience:
            return self._table
        with running("measuring") as job:
            return self._trained(job)

    def _trained(self, job: Job) -> RuleTable:
        """`_training`, with any work that it takes done within `job`."""
        if "_training" not in vars(self) and self._database is not None and self._table.lacks_obedience:
            self._training = _core.check.with_obedience(self._table, self._database._native, job)
        return self._training

    def _data(self, data: Sequences | StrPath | None) -> Database:
        """`data` as a database, or by default the one that the rules were measured on."""
        if data is not None:
            return self._read(data)
        if self._database is None:
            raise InputError("these rules are not tied to any data; use rules.measure(data) first")
        return self._database

    def _read(self, data: Sequences | StrPath, **limits: Any) -> Database:
        """Files and frames are read as the training data was."""
        if isinstance(data, Database):
            return data
        listed = data if isinstance(data, list | tuple) else ()
        # A string is no sequence, so a list of strings can only name files.
        are_paths = all(isinstance(item, str | os.PathLike) for item in listed) and any(
            map(os.path.exists, listed)
        )
        if are_paths or isinstance(data, str | os.PathLike) or is_frame(data):
            from recrules.readers import read

            return read(data, like=self, **limits)
        return as_database(data)

    def _named(self, db: Database) -> Self:
        """The rules with the events of `db` in place of their digests. Those events stay private."""
        from recrules._digests import hidden, revealed

        names = revealed(self._alphabet, db.alphabet)
        rules = self._with(self._table if names == self._alphabet else self._table.renamed(names))
        rules._private |= hidden(db.alphabet, chain(self._alphabet, self._known or ()))
        return rules

    # A list

    def __len__(self) -> int:
        return len(self._table)

    def _rows(self, names: tuple[Label, ...] | None = None) -> Iterator[Row]:
        size, names = 256, names or self._alphabet
        return chain.from_iterable(self._table.rows(names, at, at + size) for at in range(0, len(self), size))

    def __iter__(self) -> Iterator[Rule]:
        return map(Rule._of, self._rows(), repeat(self._origin))

    @overload
    def __getitem__(self, index: SupportsIndex) -> Rule: ...
    @overload
    def __getitem__(self, index: slice | Iterable[int]) -> Self: ...
    def __getitem__(self, index: SupportsIndex | slice | Iterable[int]) -> Rule | Self:
        """A rule; or a set, for a slice, a list of indices, or a mask with one bool a rule."""
        places = range(len(self))
        if isinstance(index, slice):
            return self._take(places[index])
        if isinstance(index, Iterable):
            items = index.tolist() if hasattr(index, "tolist") else list(index)
            if not (items and isinstance(items[0], bool)):
                return self._take([self._place(item) for item in items])
            if len(items) != len(self):
                raise InputError(f"a mask needs one bool for each of {len(self)} rules, not {len(items)}")
            return self._take([place for place in places if items[place]])
        place = self._place(index)
        return Rule._of(self._table.rows(self._alphabet, place, place + 1)[0], self._origin)

    def _place(self, index: SupportsIndex) -> int:
        place = operator.index(index)
        if not -len(self) <= place < len(self):
            raise IndexError(f"there is no rule {place} among {len(self)}")
        return place % len(self)

    def __contains__(self, rule: object) -> bool:
        return isinstance(rule, Rule) and any(
            self[at] == rule for at in self._table.find(rule._alone()._table)
        )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RuleSet):
            return NotImplemented
        return len(self) == len(other) and all(map(operator.eq, self, other))

    def __add__(self, other: Iterable[Rule]) -> Self:
        """These rules and then `other`, as when adding rules of your own to a learned set."""
        more = other if isinstance(other, RuleSet) else RuleSet(other)
        both = self._with(self._table.joined(more._table))
        both._training = self._training.joined(more._training)
        both._private, both._recipe = self._private | more._private, self._recipe or more._recipe
        if more._known is not None:
            both._known = _union(self._known or (), more._known)
        if more._table.has_measures and more._database is not self._database:
            both._database = None if self._table.has_measures else more._database
        return both

    def __getstate__(self) -> dict[str, Any]:
        state = {**vars(self), "_training": self._training}
        return {name: value for name, value in state.items() if name not in ("_database", "_lift")}

    # Verbs

    def filter(
        self,
        *,
        kind: str | Iterable[str] = KINDS,
        has: Label | Iterable[Label] = (),
        premise_has: Label | Iterable[Label] = (),
        consequent_has: Label | Iterable[Label] = (),
        exclude: Label | Iterable[Label] = (),
        **bounds: Threshold | None,
    ) -> Self:
        """The rules that meet every condition, in their order.

        `has`, `premise_has` and `consequent_has` require each event listed, and `exclude` drops the rules
        that mention one. A bound is `min_` or `max_` and a key of `sort`. It is inclusive and exact, and
        reads as the thresholds of `mine` do; `max_premise` and `max_consequent` bound the sides' lengths.

        >>> rules = RuleSet([rr.Rule("a", "b"), rr.Rule("a", ["b", "a"]), rr.Rule("b", "c")])
        >>> rules = rules.measure([["a", "b", "a", "b", "c"], ["b"]])
        >>> [str(rule) for rule in rules.filter(min_density=0.81, min_confidence="90%", has="b")]
        ['a -> b']
        """
        kinds = [_arguments.choice(str(name), "kind", KINDS) for name in _arguments.labels(kind, "kind")]
        places = self._table.of_kinds(range(len(self)), kinds)
        for name, events, sides in [
            ("has", has, (True, True)),
            ("premise_has", premise_has, (True, False)),
            ("consequent_has", consequent_has, (False, True)),
            ("exclude", exclude, (True, True)),
        ]:
            for event in _arguments.labels(events, name):
                if self._known is not None and str(event) not in map(str, chain(self._known, self._alphabet)):
                    raise InputError(f"{name} names {event!r}, which is no event of the rules or their data")
                places = self._table.having(places, str(event), sides, name != "exclude")
        for name, value in bounds.items():
            key = name[4:] + "_length" * (name[4:] in ("premise", "consequent"))
            if name[:4] not in ("min_", "max_") or key not in _KEYS:
                raise InputError(
                    f"filter has no {name}; a bound is min_ or max_ and one of {', '.join(_KEYS)}"
                )
            if value is not None:
                at_least = name.startswith("min_")
                bound = _ratio(self._bound(name, key, value), at_least)
                places = self._column(key).bounded(places, bound, at_least)
        kept = self._take(places)
        kept.note = kept.note or (
            "" if kept else f"none of {_text.counted(len(self), 'rule')} passed the filter"
        )
        return kept

    def _bound(self, name: str, key: str, value: Threshold) -> Fraction:
        if key in _SHARES:
            return _arguments.share(value, name)
        if key == "lift":
            if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < 2**32:
                raise InputError(f"{name} must be a number such as 1.5, not {value!r}")
            return (
                1 / _arguments.share(1 / value, name) if float(value) > 1 else _arguments.share(value, name)
            )
        if value == 0 and type(value) is int:
            return Fraction(0)
        if key not in ("support", *OBEDIENCE):
            return Fraction(_arguments.count(value, name))
        bound = _arguments.support(value, name)
        if isinstance(bound, int):
            return Fraction(bound)
        if self._database is None:
            raise InputError(f"these rules are not tied to any data, so {name} must be a count, not a share")
        return bound * len(self._database)

    def sort(self, *keys: str, descending: bool = True) -> Self:
        """The rules ordered by the first key, then the next; ties keep their order.

        The keys are support, instance_support, satisfied, triggered, confidence, obeying, triggering,
        reliability, lift, density, length, premise_length and consequent_length.

        >>> rules = RuleSet([rr.Rule("a", "b"), rr.Rule("a", ["b", "c"])])
        >>> print(rules.sort("length")[0])
        a -> b c
        """
        if not keys:
            raise InputError(f"sort needs a key: one of {', '.join(_KEYS)}")
        places: Sequence[int] = range(len(self))
        for key in reversed(keys):
            places = self._column(_arguments.choice(key, "a key of sort", _KEYS)).sorted(places, descending)
        return self._take(places)

    def _column(self, key: str) -> Column:
        column = self._lift if key == "lift" else self._table.column(key)
        if column is None:
            raise InputError(f"these rules have no {key}; use rules.measure(data) first")
        return column

    @cached_property
    def _lift(self) -> Column:
        db = self._data(None)
        with running("measuring") as job:
            return _core.check.lift(self._table, db._native, job)

    def lift(self) -> NDArray[np.float64]:
        """How many times likelier each rule's consequent is after its premise than after any event.

        `lift = confidence / baseline`, where the baseline is the share of all positions in the data after
        which the consequent is contained (before which, for the kinds that look back). A consequent that
        ends every sequence has a baseline near 1, so its rules cannot score much above 1. Lift is NaN
        where the premise or the consequent never occurs, and is computed at its first use.

        >>> rules = RuleSet([rr.Rule("a", "end"), rr.Rule("a", "b")])
        >>> rules.measure([["a", "b", "c", "d", "end"]]).lift().tolist()
        [1.25, 5.0]
        """
        return self._lift.quotients()

    def measure(
        self,
        data: Sequences | StrPath,
        *,
        n_jobs: int = -1,
        progress: bool | None = None,
        timeout: float | None = None,
        max_memory: int | str | None = None,
    ) -> Self:
        """The same rules with their numbers on `data`, whose exceptions `check` then takes as known.

        >>> rule = RuleSet([rr.Rule("lock", "unlock")]).measure([["lock", "unlock", "lock"]])[0]
        >>> rule.confidence, rule.reliability
        (0.5, 0.0)
        """
        limits: dict[str, Any] = {
            "n_jobs": n_jobs,
            "progress": progress,
            "timeout": timeout,
            "max_memory": max_memory,
        }
        db = self._read(data, **limits)
        named = self._named(db)
        with running("measuring", **limits) as job:
            rules = named._with(_core.check.measure(named._table, db._native, job))
        rules._database, rules._recipe = db, db._recipe or self._recipe
        rules._private |= db._private
        rules._known = None if self._known is None else _union(self._known, db.alphabet)
        rules.parameters = {"call": "measure", "sequences": len(db), "of": self.parameters}
        rules.note = ""
        return rules

    def compare(self, other: RuleSet) -> Comparison:
        """What changed from these rules to `other`, as from one release to the next. Events match by text.

        >>> old = RuleSet([rr.Rule("a", "b"), rr.Rule("a", "c")])
        >>> print(old.compare(RuleSet([rr.Rule("a", "b"), rr.Rule("a", "d")])))
        1 appeared, 1 vanished, 1 kept
        + a -> d
        - a -> c
        """
        from recrules._digests import revealed

        if not isinstance(other, RuleSet):
            raise InputError(f"compare takes another RuleSet, not {type(other).__name__}")
        old = self._table.renamed(revealed(self._alphabet, other._alphabet))
        new = other._table.renamed(revealed(other._alphabet, self._alphabet))
        places = old.places_in(new)
        return Comparison(
            appeared=other._take([at for at, place in enumerate(new.places_in(old)) if place is None]),
            vanished=self._take([at for at, place in enumerate(places) if place is None]),
            before=self._take([at for at, place in enumerate(places) if place is not None]),
            after=other._take([place for place in places if place is not None]),
        )

    def matrix(
        self,
        data: Sequences | StrPath | None = None,
        *,
        n_jobs: int = -1,
        progress: bool | None = None,
        timeout: float | None = None,
        max_memory: int | str | None = None,
    ) -> NDArray[np.int8]:
        """Features for scikit-learn: a row for each sequence of `data` and a column for each rule.

        A cell is 1 for satisfied, -1 for violated and 0 for not triggered. By default the data is that
        which the rules came from.

        >>> RuleSet([rr.Rule("a", "b")]).matrix([["a", "b"], ["a"], ["b"]]).tolist()
        [[1], [-1], [0]]
        """
        db = self._data(data)
        with running(
            "checking", n_jobs=n_jobs, progress=progress, timeout=timeout, max_memory=max_memory
        ) as job:
            cells = _core.check.verdicts(self._named(db)._table, db._native, job)
        return cells.reshape(len(self), len(db)).T

    def check(
        self,
        data: Sequences | StrPath,
        *,
        max_violating: Threshold | None = None,
        partial: bool = False,
        n_jobs: int = -1,
        progress: bool | None = None,
        timeout: float | None = None,
        max_memory: int | str | None = None,
    ) -> Report:
        """Find what breaks the rules in `data`: sequences, or files to read as the training data was read.

        Every finding is listed, but `report.ok` is false only for news: an unseen event, a violation of a
        rule that had none in training, or significantly more of them than in training. With
        `max_violating` it is false if more than that share of the sequences has a finding. `partial` says
        that the data was cut from a longer log, and leaves undecided what the cuts may have caused.

        >>> report = RuleSet([rr.Rule("lock", "unlock")]).check([["lock", "unlock"], ["use", "lock"]])
        >>> report.ok, [(v.sequence_id, v.position) for v in report.violations]
        (False, [(1, 1)])
        """
        from recrules.report import Report
        from recrules.violations import Checked

        share = None if max_violating is None else _arguments.share(max_violating, "max_violating")
        limits: dict[str, Any] = {
            "n_jobs": n_jobs,
            "progress": progress,
            "timeout": timeout,
            "max_memory": max_memory,
        }
        db = self._read(data, **limits)
        with running("checking", **limits) as job:
            return Report(Checked.of(self, db, partial, job), share, job)

    def monitor(self) -> Monitor:
        """A checker for events that arrive one at a time.

        >>> monitor = RuleSet([rr.Rule("lock", "unlock")]).monitor()
        >>> monitor.feed("job 7", "lock")
        []
        >>> [str(alert.rule) for alert in monitor.close("job 7")]
        ['lock -> unlock']
        """
        from recrules.monitor import Monitor

        return Monitor(self)

    # Other forms

    def _measures(self) -> tuple[str, ...]:
        """The names of the measures that the table has."""
        table = self._table
        return (*MEASURES, "confidence") * table.has_measures + (
            *OBEDIENCE,
            "reliability",
        ) * table.has_obedience

    def _frame_columns(self, lift: bool) -> dict[str, _frames.Column]:
        from recrules._frames import Coded, Lists

        columns: dict[str, _frames.Column] = {}
        for side in ("premise", "consequent"):
            events = Coded(self._alphabet, self._table.codes(side == "premise"))
            columns[side] = Lists(events, self._column(f"{side}_length").counts())
        columns["kind"] = Coded(KINDS, self._column("kind").counts())
        for key in (*self._measures(), "length", "density", *["lift"] * lift):
            column = self._column(key)
            columns[key] = column.quotients() if key in (*_SHARES, "lift") else column.counts()
        return columns

    def to_pandas(self, *, lift: bool = False) -> Any:
        """A pandas frame with a row for each rule, whose columns are named as the attributes of `Rule`.

        >>> RuleSet([rr.Rule("a", ["b", "c"])]).to_pandas()
          premise consequent        kind  length  density
        0    (a,)     (b, c)  eventually       3      1.0
        """
        from recrules import _frames

        return _frames.to_pandas(self._frame_columns(lift))

    def to_polars(self, *, lift: bool = False) -> Any:
        """The same as a Polars frame, in which the sides are lists.

        >>> RuleSet([rr.Rule("a", ["b", "c"])]).to_polars().row(0)
        (['a'], ['b', 'c'], 'eventually', 3, 1.0)
        """
        from recrules import _frames

        return _frames.to_polars(self._frame_columns(lift))

    def _sheet(self) -> _sheets.Sheet:
        side = _sheets.list_type(self._alphabet)
        columns = {"premise": side, "consequent": side, "kind": "VARCHAR"}
        columns |= {key: "DOUBLE" if key in _SHARES else "BIGINT" for key in self._measures()}
        return _sheets.Sheet(columns, _sheets.in_parts(len(self), self._table.sheet))

    def save(self, path: StrPath) -> None:
        """Write a file, whole or not at all. Its suffix picks the format.

        `.json` is the rule file, which `load` reads and people can edit and commit. `.csv`, `.tsv` and
        `.parquet` hold a row for each rule, and `.html` is a page to explore.

        >>> spec = RuleSet([rr.Rule("lock", "unlock")])
        >>> spec.save("rules.json")
        >>> RuleSet.load("rules.json") == spec
        True
        """
        match _sheets.suffix(path, SUFFIXES):
            case ".json":
                from recrules import _rulefile

                _rulefile.save(self, path)
            case ".html":
                from recrules import display  # type: ignore[attr-defined, unused-ignore]

                with replacing(path) as draft:
                    draft.write_text(display.rules_page(self), encoding="utf-8")
            case _:
                self._sheet().save(path)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a rule file. See `save` for an example."""
        from recrules import _rulefile

        return _rulefile.load(cls(), path)

    def export(self, dialect: str) -> Export:
        """The rules in the language of another tool, with `.text`, `.left_out` and `.names`.

        >>> print(RuleSet([rr.Rule("a", "b")]).export("spot").text, end="")
        G("a" -> X[!] F "b")
        """
        from recrules.export import export

        return export(self, dialect)

    def plot(self, kind: str = "graph", **options: Any) -> Any:
        """Draw the rules with Matplotlib. See `recrules.plots.rules` for the kinds and their options."""
        from recrules import plots  # type: ignore[attr-defined, unused-ignore]

        return plots.rules(self, kind, **options)

    def _repr_html_(self) -> Any:
        from recrules import display  # type: ignore[attr-defined, unused-ignore]

        return display.rules(self)

    def _describe(self, limit: int, *, width: int, colour: bool = False) -> str:
        """A count, and a table of at most `limit` rules."""
        title = _text.counted(len(self), "rule") + (
            f", of which the first {limit}" if len(self) > limit else ""
        )
        if not self:
            return title
        header = ["#", *[key for key in ("support", "confidence", "reliability") if key in self._measures()]]
        rows = []
        for place, rule in enumerate(self[:limit]):
            *_, measures, obedience = rule._row
            numbers = [f"{measures[0]:,}", _text.percent(*measures[2:])] if measures else []
            rows.append(
                [str(place), *numbers, *([_text.percent(*obedience)] if obedience else []), str(rule)]
            )
        return f"{title}\n{_text.table([*header, 'rule'], rows, width=width, colour=colour)}"

    def __repr__(self) -> str:
        text = self._describe(20, width=110)
        return text + ("\n" if self else ": ") + self.note if self.note else text


class Comparison(NamedTuple):
    """The result of `RuleSet.compare`."""

    appeared: RuleSet
    """The rules that only the new set has."""

    vanished: RuleSet
    """The rules that only the old set has."""

    before: RuleSet
    """The rules that both have, with their old numbers."""

    after: RuleSet
    """The same rules in the same order, with their new numbers."""

    def __repr__(self) -> str:
        lines = [
            f"{len(self.appeared):,} appeared, {len(self.vanished):,} vanished, {len(self.after):,} kept"
        ]
        for sign, rules in (("+", self.appeared), ("-", self.vanished)):
            lines += [f"{sign} {_text.clipped(str(rule), 200)}" for rule in rules[:10]]
            lines += [f"{sign} and {len(rules) - 10:,} more"] * (len(rules) > 10)
        return "\n".join(lines)


def _union(known: Iterable[Label], more: Iterable[Label]) -> tuple[Label, ...]:
    return tuple({str(event): event for event in chain(known, more)}.values())


def _ratio(bound: Fraction, at_least: bool) -> tuple[int, int]:
    """A bound in 64 bits. One too fine for that is rounded inwards, by less than any two counts can tell."""
    if max(bound.numerator, bound.denominator) < 2**64:
        return bound.numerator, bound.denominator
    whole, rest = divmod(bound, 1)
    part, denominator = _arguments.ratio(rest if at_least else 1 - rest)
    return whole * denominator + (part if at_least else denominator - part), denominator
