"""Checking data part by part, in other processes or on other machines, and merging the outcomes.

>>> spec = rr.RuleSet([rr.Rule("lock", "unlock")])
>>> parts = [check(spec, data=[["lock", "unlock"]]), check(spec, data=[["lock"], ["lock", "unlock"]])]
>>> report = merge(spec, partitions=parts)
>>> report.sequence_count, report.violating_ids
(3, frozenset({1}))
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from recrules import _arguments, _core, _digests
from recrules._arguments import Label, Threshold
from recrules._files import StrPath
from recrules._job import Job, running
from recrules.database import Database, Sequences
from recrules.report import Report
from recrules.ruleset import RuleSet
from recrules.violations import Checked


@dataclass(frozen=True)
class Partition:
    """The outcome for one part. It pickles, and holds only the sequences that a report can show."""

    _native: _core.check.Partition
    _recipe: Mapping[str, Any]
    _private: frozenset[Label]

    @classmethod
    def _of(cls, checked: Checked) -> Self:
        with running("checking", n_jobs=1) as job:
            native = checked.outcome.partition(job)
        return cls(native, {"format": checked.db._recipe.get("format")}, checked.db._private)


def check(rules: RuleSet, *, data: Sequences | StrPath, partial: bool = False, **limits: Any) -> Partition:
    """Check one part. `limits` are `n_jobs`, `progress`, `timeout` and `max_memory`.

    Each sequence must lie within one part; `merge` refuses parts that share an id.
    """
    db = rules._read(data, **limits)
    with running("checking", **limits) as job:
        return Partition._of(Checked.of(rules, db, partial, job))


def merge(
    rules: RuleSet, *, partitions: Iterable[Partition], max_violating: Threshold | None = None, **limits: Any
) -> Report:
    """The report that `rules.check` gives for all parts together, in this order."""
    share = None if max_violating is None else _arguments.share(max_violating, "max_violating")
    with running("merging", **limits) as job:
        return Report(merged(rules, list(partitions), job), share, job)


def merged(rules: RuleSet, partitions: Sequence[Partition], job: Job) -> Checked:
    """The outcome behind the report of `merge`."""
    parts = [partition._native for partition in partitions]
    db = Database._wrap(_core.check.Partition.excerpts(parts, job))
    db._recipe = partitions[0]._recipe if partitions else {}
    db._private = db._private.union(*(partition._private for partition in partitions))
    named, unseen = rules._named(db), _digests.unseen(db.alphabet, rules._known)
    return Checked(rules, named, db, _core.check.Outcome.merged(named._table, db._native, unseen, parts, job))


def _restore(rules: RuleSet, partition: Partition) -> Checked:
    with running("merging") as job:
        return merged(rules, [partition], job)
