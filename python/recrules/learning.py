"""Learning a short specification from good sequences."""

from collections.abc import Iterable
from typing import NamedTuple

from recrules import _arguments, _core
from recrules._arguments import Threshold
from recrules._job import running
from recrules._text import counted
from recrules.database import Sequences, as_database
from recrules.errors import InputError
from recrules.rule import KINDS
from recrules.ruleset import RuleSet


class _Setting(NamedTuple):
    min_support: int
    max_premise: int
    max_consequent: int
    false_alarms: int

    def __str__(self) -> str:
        return (
            f"min_support={self.min_support}, max_premise={self.max_premise}, "
            f"max_consequent={self.max_consequent}"
        )


def learn(
    db: Sequences,
    *,
    min_support: Threshold | None = None,
    min_reliability: Threshold = 0.999,
    max_premise: int | None = None,
    max_consequent: int | None = None,
    kinds: str | Iterable[str] = KINDS,
    n_jobs: int = -1,
    progress: bool | None = None,
    timeout: float | None = None,
    max_memory: int | str | None = None,
) -> RuleSet:
    """A few short rules that say all that the dependable rules of `db` say.

    A rule is dependable if it is within the length limits and is obeyed by `min_support` sequences and by
    `min_reliability` of those that trigger it. Within each kind, any sequence that violates a dependable
    rule violates a returned one.

    What is left as None is tuned, for an answer that is short and raises few false alarms. The result's
    `parameters` hold the setting chosen, and its `note` gives the account in a line.

    >>> spec = learn([["open", "read", "close"], ["open", "close"]] * 20, kinds="eventually")
    >>> [(rule.premise, rule.consequent) for rule in spec]
    [(('open',), ('close',)), (('read',), ('close',))]
    >>> spec.parameters["min_support"], spec.parameters["false_alarms"]
    (10, 0)
    """
    db = as_database(db)
    support = None if min_support is None else _arguments.support_count(min_support, len(db))
    reliability = _arguments.share(min_reliability, "min_reliability")
    lengths = (
        _arguments.optional_count(max_premise, "max_premise"),
        _arguments.optional_count(max_consequent, "max_consequent"),
    )
    asked = {_arguments.choice(kind, "a kind", KINDS) for kind in _arguments.labels(kinds, "kinds")}
    wanted = [kind for kind in KINDS if kind in asked]
    if not wanted:
        raise InputError(f"kinds must name at least one of {', '.join(map(repr, KINDS))}")

    advice = "raise min_support or min_reliability, or lower max_premise or max_consequent"
    with running(
        "learning", n_jobs=n_jobs, progress=progress, timeout=timeout, max_memory=max_memory, advice=advice
    ) as job:
        table, chosen, passed_over, closest = _core.learn.learn(
            job, db._native, support, _arguments.ratio(reliability), lengths, wanted
        )

    setting = _Setting(*chosen)
    given = zip(_Setting._fields, (support, *lengths), strict=False)
    parameters = {
        "call": "learn",
        **setting._asdict(),
        "min_reliability": float(reliability),
        "kinds": wanted,
        "tuned": [name for name, value in given if value is None],
        "sequences": len(db),
    }
    if len(table):
        note = _account(len(table), setting, len(db))
    elif passed_over is not None:
        note = f"No rules: {_overfitting(_Setting(*passed_over), len(db))}."
    else:
        note = f"No rules: {_shortfall(support, closest, wanted, len(db))}."
    return RuleSet._found(table, db, parameters, note)


def _alarms(setting: _Setting, sequences: int) -> str:
    return f"{setting.false_alarms:,} of {sequences:,} ({setting.false_alarms / sequences:.2%})"


def _account(rules: int, setting: _Setting, sequences: int) -> str:
    learned = f"Learned {counted(rules, 'rule')} from {counted(sequences, 'sequence')} at {setting}"
    if sequences == 1:
        return f"{learned}. False alarms cannot be measured on one sequence; expect many."
    return f"{learned}. False alarms, leaving out each sequence in turn: {_alarms(setting, sequences)}."


def _overfitting(setting: _Setting, sequences: int) -> str:
    return (
        f"those that hold are too many to read or raise too many false alarms, {_alarms(setting, sequences)} "
        f"at best; learn from more sequences, or set {setting} to get them anyway"
    )


def _shortfall(support: int | None, closest: tuple[int, int] | None, kinds: list[str], sequences: int) -> str:
    """Which threshold no rule reaches."""
    if not sequences:
        return "the data holds no sequences"
    if support is not None and support > sequences:
        return f"min_support={support} is more than the {counted(sequences, 'sequence')} there are; lower it"
    if closest is not None:
        obeying, triggering = closest
        return (
            f"the most reliable short rule is obeyed by only {obeying:,} of the {triggering:,} sequences "
            f"that trigger it; try min_reliability={1000 * obeying // triggering / 1000}"
        )
    if all(kind.startswith("paired") for kind in kinds):
        return (
            "no event that repeats in enough sequences has a partner of its own each time; "
            "lower min_support or min_reliability, or add other kinds"
        )
    return (
        "no two events occur in the same order in enough sequences; lower min_support, and see that "
        "the events' names do not hold ids or times"
    )
