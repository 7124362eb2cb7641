"""Frequent patterns that stay exact as their data changes."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from recrules import _arguments, _clock, _statefile
from recrules._arguments import Label, Threshold
from recrules._core.patterns import Edit, Ledger, PatternTable, Store
from recrules._files import StrPath
from recrules._job import Job, running
from recrules._text import counted
from recrules.changes import Changes
from recrules.database import Database, Events, Sequences, as_database
from recrules.errors import InputError
from recrules.pattern import Pattern
from recrules.patterns import why_empty
from recrules.patternset import PatternSet

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from recrules.ruleset import RuleSet

_REFERENCE_PATTERN_BYTES = 300


class Maintainer:
    """The frequent patterns of data that changes. They always equal those of mining it afresh.

    Each update returns its `Changes`. One that fails or is interrupted leaves everything as it was.

    >>> kept = Maintainer([["a", "b"], ["a", "b"], ["c", "d"], ["e"]], min_support="50%")
    >>> [str(pattern) for pattern in kept.delete([1, 3]).appeared]
    ['c d', 'c', 'd']
    >>> kept
    <Maintainer: 6 patterns in 1 or more of 2 sequences>

    Args:
        db: A `Database`, or lists of events or of sets.
        min_support: An int is a count. A share is taken anew of the sequences after each update.
        algorithm: `"tree"` keeps counts, and its work follows the size of a change. `"ma_d"` is plain Python:
            Ren and Zhou's algorithm for deletions, and GSP for the rest.
        n_jobs, progress, timeout, max_memory: As for `mine`. They hold for each update.
    """

    def __init__(
        self,
        db: Sequences,
        *,
        min_support: Threshold = 0.1,
        algorithm: Literal["tree", "ma_d"] = "tree",
        n_jobs: int = -1,
        progress: bool | None = None,
        timeout: float | None = None,
        max_memory: int | str | None = None,
    ) -> None:
        db = as_database(db)
        limits = {"n_jobs": n_jobs, "progress": progress, "timeout": timeout, "max_memory": max_memory}
        self._start(algorithm, min_support, db._recipe, db._private, limits)
        count = _arguments.support_count(self._threshold, len(db))
        with self._running() as job:
            self._ledger = Ledger(db._native, job)
            self._store = (
                Store(self._ledger, count, job) if algorithm == "tree" else self._refer(count, None, job)
            )

    def _start(
        self,
        algorithm: str,
        threshold: Threshold,
        recipe: Mapping[str, Any],
        private: Iterable[Label],
        limits: Mapping[str, Any],
    ) -> None:
        self._algorithm = _arguments.choice(algorithm, "algorithm", ("tree", "ma_d"))
        self._threshold = _arguments.support(threshold)
        self._recipe, self._private, self._limits = recipe, frozenset(private), limits
        self._lock = threading.RLock()
        # These two are made at their first use after each update.
        self._patterns: PatternSet | None = None
        self._database: Database | None = None
        self._digests: dict[Path, bytes] = {}  # the files as they were last read or written

    def _running(self) -> AbstractContextManager[Job]:
        return running("updating", **self._limits, advice="raise min_support")

    # The present

    @property
    def min_support(self) -> int | Fraction:
        """The threshold: a count, or a share of the sequences."""
        return self._threshold

    @property
    def patterns(self) -> PatternSet:
        """The frequent patterns. Later updates do not change the set that this gives."""
        with self._lock:
            if self._patterns is None:
                patterns = self._listed(self._store.patterns())
                if not patterns:
                    with running("updating") as job:
                        patterns.note = why_empty(self.database, self._store.min_support, job)
                self._patterns = patterns
            return self._patterns

    @property
    def database(self) -> Database:
        """The sequences, with ids and times. Later updates do not change the database that this gives."""
        with self._lock:
            if self._database is None:
                with running("updating", n_jobs=1) as job:
                    db = Database._wrap(self._ledger.database(job))
                db._recipe, db._private = (
                    self._recipe,
                    self._private and self._private.intersection(db.alphabet),
                )
                self._database = db
            return self._database

    def rules(self, **options: Any) -> RuleSet:
        """The recurrent rules of the data as it stands. They are mined again, not maintained.

        It takes the options of `mine`, and by default this maintainer's threshold and limits.

        >>> kept = Maintainer([["a", "b"], ["a", "b"], ["a"]], min_support=2)
        >>> len(kept.rules()), len(kept.delete(2).appeared), len(kept.rules())
        (0, 0, 1)
        """
        from recrules.mining import mine

        return mine(self.database, **{"min_support": self._threshold, **self._limits, **options})

    def _listed(self, table: PatternTable) -> PatternSet:
        """Patterns that lead to the sequences as they are when that is asked."""
        reference = weakref.ref(self)

        def data() -> Database | None:
            return None if (kept := reference()) is None else kept.database

        parameters = {
            "call": "Maintainer",
            "sequences": len(self._ledger),
            "min_support": self._store.min_support,
        }
        parameters |= {"keep": "all", "max_length": None, "top": None}
        return PatternSet._found(table, self._ledger.has_itemsets, data, self._private, parameters)

    def __repr__(self) -> str:
        patterns, sequences = counted(len(self._store), "pattern"), counted(len(self._ledger), "sequence")
        return f"<Maintainer: {patterns} in {self._store.min_support:,} or more of {sequences}>"

    # Updates

    def delete(self, ids: Label | Iterable[Label]) -> Changes:
        """Delete whole sequences. An unknown id is an error.

        >>> Maintainer({"k": ["a"], "j": ["a"]}, min_support=2).delete("k").vanished[0]
        <Pattern a: support 2>
        """
        return self._update(lambda _: self._ledger.deleting(_arguments.labels(ids, "ids")), shrinks=True)

    def delete_transactions(self, positions: Mapping[Any, int | Iterable[int]]) -> Changes:
        """Delete the events, or itemsets, at positions from 0. A sequence that loses its last goes.

        >>> kept = Maintainer({"k": ["a", "b", "c"], "j": ["a"]})
        >>> _ = kept.delete_transactions({"k": [0, 2], "j": [0]})
        >>> dict(kept.database)
        {'k': ('b',)}
        """
        listed = []
        for id, given in _by_id(positions, "delete_transactions", "[0, 3]").items():
            places = _arguments.labels(given, "a list of positions")
            if not all(isinstance(place, int) and 0 <= place < 2**32 for place in places):
                raise InputError(f"positions are whole numbers that count from 0, not {places!r:.80}")
            listed.append((id, list(map(int, places))))
        return self._update(lambda _: self._ledger.thinning(listed), shrinks=True)

    def expire(self, *, before: object = None, older_than: _clock.Duration | None = None) -> Changes:
        """Delete the events before a time, or those over a duration like `"30d"` older than the newest.

        A sequence that loses its last event goes. The data must have times.

        >>> table = {"user": [7, 7, 9], "event": ["a", "b", "c"], "time": [1, 30, 5]}
        >>> kept = Maintainer(rr.Database.from_frame(table, sequence="user"))
        >>> _ = kept.expire(before=10)
        >>> dict(kept.database)
        {7: ('b',)}
        """
        if (before is None) == (older_than is None):
            raise InputError("expire takes either before= and a time, or older_than= and a duration")

        def edit(_: Job) -> Edit:
            ledger = self._ledger
            if older_than is None:
                return ledger.expiring(_clock.tick(before, ledger.clock, "expire"))
            return ledger.expiring(_clock.earlier(ledger.newest() or 0, older_than, ledger.clock, "expire"))

        return self._update(edit, shrinks=True)

    def add(self, more: Sequences, *, existing: Literal["error", "append"] = "error") -> Changes:
        """Add sequences, by default under the next numbers. An id that exists is an error, or extended.

        >>> kept = Maintainer([["a"], ["b"]])
        >>> _ = kept.add([["c"]])
        >>> kept.database.ids
        (0, 1, 2)
        """
        return self._take(
            more, True, _arguments.choice(existing, "existing", ("error", "append")) == "append"
        )

    def append(self, events: Mapping[Any, Events]) -> Changes:
        """Extend sequences. Data with times takes a `Database` with times, and stays in time order.

        >>> Maintainer({"k": ["a"], "j": ["a", "b"]}, min_support=2).append({"k": ["b"]}).appeared[0]
        <Pattern a b: support 2>
        """
        return self._take(_by_id(events, "append", "['a', 'b']"), False, True)

    def set_min_support(self, min_support: Threshold) -> Changes:
        """Change the threshold.

        >>> Maintainer([["a"], ["a", "b"]], min_support=1).set_min_support("100%").kept
        1
        """
        return self._update(lambda _: self._ledger.deleting(()), threshold=_arguments.support(min_support))

    def _take(self, more: Sequences, creates: bool, extends: bool) -> Changes:
        db = as_database(more)
        with self._lock:
            before, self._private = self._private, self._private | db._private
            try:
                return self._update(lambda job: self._ledger.adding(db._native, creates, extends, job))
            except BaseException:
                self._private = before
                raise

    def _update(
        self, plan: Callable[[Job], Edit], *, shrinks: bool = False, threshold: int | Fraction | None = None
    ) -> Changes:
        with self._lock, self._running() as job:
            edit, before = plan(job), (self._store, self._threshold, self._patterns, self._database)
            old = self.patterns if shrinks and self._algorithm == "ma_d" else None
            try:
                self._ledger.set(edit, True)
                self._threshold, self._patterns, self._database = threshold or self._threshold, None, None
                count = _arguments.support_count(self._threshold, len(self._ledger))
                if self._algorithm == "tree":
                    self._store = self._store.updated(self._ledger, edit, count, job)
                else:
                    self._store = self._refer(count, old, job)
                return self._since(before[0])
            except BaseException:
                self._ledger.set(edit, False)
                self._store, self._threshold, self._patterns, self._database = before
                raise

    def _since(self, old: Store) -> Changes:
        appeared, vanished, kept = self._store.since(old)
        return Changes(self._listed(appeared), self._listed(vanished), kept)

    def _refer(self, count: int, old: PatternSet | None, job: Job) -> Store:
        """The store by the references: MA_D if the data has only shrunk since `old`, and else GSP."""
        from recrules.reference import gsp, ma_d

        def on_candidate(held: int) -> None:
            job.checkpoint(0.0, held, held * _REFERENCE_PATTERN_BYTES)

        if old is None:
            found = gsp(self.database, count, on_candidate=on_candidate)
        else:
            old_count = self._store.min_support
            found = ma_d(
                old.to_dict(), self.database, count, old_min_count=old_count, on_candidate=on_candidate
            )
        return Store.bare(PatternSet(map(Pattern._of, found.items()))._table, count)

    # Files

    def save(self, path: StrPath) -> None:
        """Write the data and the patterns, whole or not at all. Nothing that was deleted is written.

        If this maintainer has read or written the file before and it has changed since, this is an error.

        >>> Maintainer([["a", "b"], ["a"]], min_support=2).save("kept.state")
        >>> Maintainer.load("kept.state")
        <Maintainer: 1 pattern in 2 or more of 2 sequences>
        """
        with self._lock:
            content, place = self._packed(), Path(path).resolve()
            _statefile.write(path, content, self._digests.get(place))
            self._digests[place] = _statefile.digest(content)

    @classmethod
    def load(
        cls,
        path: StrPath,
        *,
        n_jobs: int = -1,
        progress: bool | None = None,
        timeout: float | None = None,
        max_memory: int | str | None = None,
    ) -> Self:
        """Read what `save` wrote, where there is an example. The limits hold for each later update."""
        content = Path(path).read_bytes()
        limits = {"n_jobs": n_jobs, "progress": progress, "timeout": timeout, "max_memory": max_memory}
        kept = cls._unpacked(content, str(path), limits)
        kept._digests[Path(path).resolve()] = _statefile.digest(content)
        return kept

    def __reduce__(self) -> tuple[Any, ...]:
        return self._unpacked, (self._packed(), "the pickle", self._limits)

    def _packed(self) -> bytes:
        with self._lock:
            db, threshold = self.database, self._threshold
            header = {
                "algorithm": self._algorithm,
                "min_support": threshold if isinstance(threshold, int) else threshold.as_integer_ratio(),
                "reader": _statefile.scrubbed(self._recipe, set(map(str, db.alphabet))),
                "private": sorted(db._private, key=str),
            }
            return _statefile.pack(header, self._store.encode(self._ledger, db._native))

    @classmethod
    def _unpacked(cls, content: bytes, name: str, limits: Mapping[str, Any]) -> Self:
        header, body = _statefile.unpack(content, name)
        kept, threshold = cls.__new__(cls), header["min_support"]
        threshold = threshold if isinstance(threshold, int) else Fraction(*threshold)
        kept._start(header["algorithm"], threshold, header["reader"], header["private"], limits)
        with running("loading", **limits) as job:
            try:
                kept._ledger, kept._store = Store.decode(body, job)
            except InputError as error:
                raise InputError(
                    f"{name} is damaged, as {error}; restore it, or mine the data again"
                ) from None
        return kept


def _by_id(value: Any, call: str, example: str) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{call} takes a mapping from ids, such as {{7: {example}}}, not {value!r:.80}")
    return value
