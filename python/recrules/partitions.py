"""Checking data part by part, in other processes or on other machines, and merging the outcomes.

>>> spec = rr.RuleSet([rr.Rule("lock", "unlock")])
>>> parts = [check(spec, data=[["lock", "unlock"]]), check(spec, data=[["lock"], ["lock", "unlock"]])]
>>> report = merge(spec, partitions=parts)
>>> report.sequence_count, report.violating_ids
(3, frozenset({1}))
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

from recrules import _arguments, _core, _digests
from recrules._arguments import Threshold
from recrules._files import StrPath
from recrules._job import running
from recrules.database import Database, Sequences
from recrules.report import Report
from recrules.ruleset import RuleSet
from recrules.violations import Checked


@dataclass(frozen=True)
class Partition:
    """The outcome for one part. It pickles, and holds only the sequences that a report can show."""

    _native: _core.check.Partition
    _recipe: Mapping[str, Any]

    @classmethod
    def _of(cls, checked: Checked) -> Self:
        with running("checking", n_jobs=1) as job:
            return cls(checked.outcome.partition(job), {"format": checked.db._recipe.get("format")})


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
    listed = list(partitions)
    parts = [partition._native for partition in listed]
    with running("merging", **limits) as job:
        db = Database._wrap(_core.check.Partition.excerpts(parts, job))
        db._recipe = listed[0]._recipe if listed else {}
        named, unseen = rules._named(db), _digests.unseen(db.alphabet, rules._known)
        outcome = _core.check.Outcome.merged(named._table, db._native, unseen, parts, job)
        return Report(Checked(rules, named, db, outcome), share, job)


def _restore(rules: RuleSet, partition: Partition, max_violating: Fraction | None) -> Report:
    return merge(rules, partitions=[partition], max_violating=max_violating)
