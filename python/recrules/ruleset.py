"""What can be done with a list of rules."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from recrules import _arguments, _core, _ruleforms, _sheets, _text
from recrules._arguments import Label, Threshold
from recrules._core.rules import Column
from recrules._files import StrPath, replacing
from recrules._job import running
from recrules._rulelist import RuleList, names_files, union
from recrules.database import Sequences
from recrules.errors import InputError
from recrules.rule import KINDS, MEASURES, OBEDIENCE

if TYPE_CHECKING:
    import numpy as np
    from matplotlib.axes import Axes
    from numpy.typing import NDArray

    from recrules.comparison import Comparison
    from recrules.export import Export
    from recrules.monitor import Monitor
    from recrules.report import Report

SUFFIXES = (".json", ".csv", ".tsv", ".parquet", ".html")


class RuleSet(RuleList):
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
        from recrules import _selection

        events = {
            "has": has,
            "premise_has": premise_has,
            "consequent_has": consequent_has,
            "exclude": exclude,
        }
        places = _selection.filtered(self, kind, events, bounds)
        kept = self._take(places)
        kept.note = kept.note or (
            "" if kept else f"none of {_text.counted(len(self), 'rule')} passed the filter"
        )
        return kept

    def sort(self, *keys: str, descending: bool = True) -> Self:
        """The rules ordered by the first key, then the next; ties keep their order.

        The keys are support, instance_support, satisfied, triggered, confidence, obeying, triggering,
        reliability, lift, density, length, premise_length and consequent_length.

        >>> rules = RuleSet([rr.Rule("a", "b"), rr.Rule("a", ["b", "c"])])
        >>> print(rules.sort("length")[0])
        a -> b c
        """
        from recrules import _selection

        return self._take(_selection.ordered(self, keys, descending))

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
        rules._known = None if self._known is None else union(self._known, db.alphabet)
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
        from recrules.comparison import Comparison

        if not isinstance(other, RuleSet):
            raise InputError(f"compare takes another RuleSet, not {type(other).__name__}")
        return Comparison._of(self, other)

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
        client: Any = None,
    ) -> Report:
        """Find what breaks the rules in `data`: sequences, or files to read as the training data was read.

        Every finding is listed, but `report.ok` is false only for news: an unseen event, a violation of a
        rule that had none in training, or significantly more of them than in training. With
        `max_violating` it is false if more than that share of the sequences has a finding. `partial` says
        that the data was cut from a longer log, and leaves undecided what the cuts may have caused.

        With a Dask `client`, each file is read and checked on a worker, and no sequence may span two files.
        Data that is in memory already is checked here, which is quicker than sending it.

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
        if client is not None and names_files(data):
            from recrules import _spread

            return _spread.check(self, data, client=client, share=share, partial=partial, limits=limits)
        db = self._read(data, **limits)
        with running("checking", client=client, **limits) as job:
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

    def to_pandas(self, *, lift: bool = False) -> Any:
        """A pandas frame with a row for each rule, whose columns are named as the attributes of `Rule`.

        >>> RuleSet([rr.Rule("a", ["b", "c"])]).to_pandas()
          premise consequent        kind  length  density
        0    (a,)     (b, c)  eventually       3      1.0
        """
        from recrules import _frames

        return _frames.to_pandas(_ruleforms.columns(self, lift))

    def to_polars(self, *, lift: bool = False) -> Any:
        """The same as a Polars frame, in which the sides are lists.

        >>> RuleSet([rr.Rule("a", ["b", "c"])]).to_polars().row(0)
        (['a'], ['b', 'c'], 'eventually', 3, 1.0)
        """
        from recrules import _frames

        return _frames.to_polars(_ruleforms.columns(self, lift))

    def _sheet(self) -> _sheets.Sheet:
        return _ruleforms.sheet(self)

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
                from recrules import display

                with replacing(path) as draft:
                    draft.write_text(display.rules_page(self), encoding="utf-8")
            case _:
                self._sheet().save(path)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a rule file.

        >>> RuleSet([rr.Rule("lock", "unlock")]).save("rules.json")
        >>> RuleSet.load("rules.json")[0]
        Rule(['lock'], ['unlock'])
        """
        from recrules import _rulefile

        try:
            return _rulefile.load(cls(), path)
        except (FileNotFoundError, IsADirectoryError):
            raise InputError(f"there is no rule file {str(path)!r}; check the path") from None

    def export(self, dialect: str) -> Export:
        """The rules in the language of another tool, with `.text`, `.left_out` and `.names`.

        >>> print(RuleSet([rr.Rule("a", "b")]).export("spot").text, end="")
        G("a" -> X[!] F "b")
        """
        from recrules.export import export

        return export(self, dialect)

    def plot(self, kind: str = "graph", **options: Any) -> Axes:
        """Draw the rules with Matplotlib. See `recrules.plots.rules` for the kinds and their options.

        >>> rr.learn(rr.datasets.sample()).plot("scatter").get_xlabel()
        'support (sequences)'
        """
        from recrules import plots

        return plots.rules(self, kind, **options)

    def _repr_html_(self) -> str:
        from recrules import display

        return display.rules(self)

    def _describe(self, limit: int, *, width: int, colour: bool = False) -> str:
        return _ruleforms.text(self, limit, width=width, colour=colour)

    def __repr__(self) -> str:
        text = self._describe(20, width=110)
        return text + ("\n" if self else ": ") + self.note if self.note else text
