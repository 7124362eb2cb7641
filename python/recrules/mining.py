"""Mining recurrent rules."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from recrules import _arguments, _core
from recrules._arguments import Label, Threshold
from recrules._job import Job, running
from recrules.database import Database, Sequences, as_database
from recrules.errors import InputError
from recrules.ruleset import RuleSet

_ADVICE = "raise min_support or min_confidence, set max_premise and max_consequent, or ask for the top few"
_REFERENCE_RULE_BYTES = 400


class _Query(NamedTuple):
    """The arguments of `mine`, checked and exact, with events as numbers."""

    min_support: int
    min_confidence: tuple[int, int] = (0, 1)
    min_instance_support: int = 1
    max_premise: int | None = None
    max_consequent: int | None = None
    premise_has: tuple[int, ...] = ()
    consequent_has: tuple[int, ...] = ()
    exclude: tuple[int, ...] = ()
    keep_all: bool = False
    top: int | None = None


def mine(
    db: Sequences,
    *,
    min_support: Threshold | None = None,
    min_confidence: Threshold = 0.9,
    min_instance_support: int = 1,
    max_premise: int | None = None,
    max_consequent: int | None = None,
    premise_has: Label | Iterable[Label] = (),
    consequent_has: Label | Iterable[Label] = (),
    exclude: Label | Iterable[Label] = (),
    keep: Literal["non-redundant", "all"] = "non-redundant",
    top: int | None = None,
    algorithm: Literal["sweep", "bob", "lkl08"] = "sweep",
    n_jobs: int = -1,
    progress: bool | None = None,
    timeout: float | None = None,
    max_memory: int | str | None = None,
    client: Any = None,
) -> RuleSet:
    """Every rule "whenever the premise happens, the consequent eventually follows" that meets the thresholds.

    Rules come by support, confidence and length, all descending.

    >>> traces = [["lock", "use", "unlock"], ["lock", "unlock", "lock"]]
    >>> rules = mine(traces, min_support=2, min_confidence=0.6)
    >>> [(rule.premise, rule.consequent, rule.satisfied, rule.triggered) for rule in rules]
    [(('lock',), ('unlock',), 2, 3)]

    Args:
        db: A `Database`, or lists of events.
        min_support: The sequences that must contain premise and consequent together. An int is a count; a
            float, a `Fraction` or `"7%"` is a share. By default 10%, or 1 sequence with `top`.
        min_confidence: The share of the premise's occurrences that the consequent must follow.
        min_instance_support: How often premise and consequent must occur together, in all.
        max_premise: The most events in a premise.
        max_consequent: The most events in a consequent.
        premise_has: Events that the premise must all hold.
        consequent_has: Events that the consequent must all hold.
        exclude: Events to ignore.
        keep: `"non-redundant"` drops a rule if a longer one has the same measures; `"all"` does not.
        top: Only the first so many rules. The search finds its own threshold.
        algorithm: `"sweep"`, the 2011 paper's `"bob"`, or `"lkl08"` in plain Python. The answer is the same.
        n_jobs: The number of threads; -1 is all cores.
        progress: Whether to show a bar. By default, in a terminal or a notebook.
        timeout: Seconds after which to raise `LimitError`.
        max_memory: Bytes, or a size such as `"2GB"`, beyond which to raise `LimitError`. By default half of
            what the process can still use.
        client: A Dask `distributed.Client` on whose cluster to search.
    """
    db = as_database(db)
    if min_support is None:
        min_support = "10%" if top is None else 1
    query = _Query(
        _arguments.support_count(min_support, len(db)),
        _arguments.ratio(_arguments.share(min_confidence, "min_confidence")),
        _arguments.count(min_instance_support, "min_instance_support"),
        _arguments.optional_count(max_premise, "max_premise"),
        _arguments.optional_count(max_consequent, "max_consequent"),
        _numbers(premise_has, "premise_has", db),
        _numbers(consequent_has, "consequent_has", db),
        _numbers(exclude, "exclude", db),
        _arguments.choice(keep, "keep", ("non-redundant", "all")) == "all",
        _arguments.optional_count(top, "top"),
    )
    _arguments.choice(algorithm, "algorithm", ("sweep", "bob", "lkl08"))
    if client is not None and algorithm != "sweep":
        raise InputError(f"{algorithm} runs on one machine only; drop client, or use the default algorithm")
    settings = _settings(query, db)
    with running(
        "mining",
        n_jobs=n_jobs,
        progress=progress,
        timeout=timeout,
        max_memory=max_memory,
        client=client,
        advice=f"use the default algorithm, {_ADVICE}" if algorithm == "lkl08" else _ADVICE,
    ) as job:
        if algorithm == "lkl08":
            table = _lkl08(db, settings, job)
        else:
            table = _core.mine.mine(db._native, query, algorithm == "bob", job)
        note = "" if len(table) else f"No rules: {_why_empty(db, query, job)}."
    parameters = {"call": "mine", **settings, "min_confidence": float(settings["min_confidence"])}
    return RuleSet._found(table, db, parameters, note)


def _numbers(events: Label | Iterable[Label], name: str, db: Database) -> tuple[int, ...]:
    labels = _arguments.labels(events, name)
    numbers = {event: number for number, event in enumerate(db.alphabet)} if labels else {}
    for label in labels:
        if label not in numbers:
            from difflib import get_close_matches

            by_text = {str(event): event for event in db.alphabet}
            near = get_close_matches(str(label), by_text, n=1)
            hint = (
                f"did you mean {by_text[near[0]]!r}?" if near else "db.alphabet and `recrules info` list them"
            )
            raise InputError(f"{name} names {label!r}, which is not among the events of the data; {hint}")
    return tuple(numbers[label] for label in labels)


def _settings(query: _Query, db: Database) -> dict[str, Any]:
    """The query as arguments of `mine` again."""
    settings = query._asdict()
    settings["min_confidence"] = Fraction(*query.min_confidence)
    for name in ("premise_has", "consequent_has", "exclude"):
        settings[name] = [db.alphabet[number] for number in settings[name]]
    settings["keep"] = "all" if settings.pop("keep_all") else "non-redundant"
    return settings


def _lkl08(db: Database, settings: dict[str, Any], job: Job) -> _core.rules.RuleTable:
    from recrules.reference import lkl08

    def on_candidate(held: int) -> None:
        job.checkpoint(0.0, held, held * _REFERENCE_RULE_BYTES)

    return RuleSet(lkl08(db, **settings, on_candidate=on_candidate))._table


def _why_empty(db: Database, query: _Query, job: Job) -> str:
    """Which threshold to change, found by mining the simplest rules without it."""

    def first(probe: _Query) -> RuleSet:
        return RuleSet._found(_core.mine.mine(db._native, probe, False, job), db, {})

    if not db:
        return "the data holds no sequences"
    pairs = _Query(query.min_support, max_premise=1, max_consequent=1, exclude=query.exclude, top=1)
    commonest = first(pairs._replace(min_support=1))
    if not commonest:
        return "no sequence holds two events" + (" that are not excluded" if query.exclude else "")
    if (most := commonest[0].support or 0) < query.min_support:
        return (
            f"min_support asks for {query.min_support:,} of the {len(db):,} sequences, and no two events "
            f"follow each other in more than {most:,}; lower it, or ask for the top few"
        )
    constraints = {"premise_has": query.premise_has, "consequent_has": query.consequent_has}
    required = " and ".join(name for name, events in constraints.items() if events)
    if set(query.exclude) & {*query.premise_has, *query.consequent_has}:
        return f"exclude removes an event that {required} requires; name it only once"
    wanted = f"in {query.min_support:,} or more sequences"
    wanted += (
        f" with {query.min_instance_support:,} or more instances" if query.min_instance_support > 1 else ""
    )
    wanted += f" that meets {required}" if required else ""
    wanted += " within the length limits" if query.max_premise or query.max_consequent else ""
    confidence = float(Fraction(*query.min_confidence))
    fix = "lower min_confidence or min_support"
    fix += ", or loosen the other conditions" if required or query.min_instance_support > 1 else ""
    return f"no rule {wanted} reaches confidence {confidence:g}; {fix}"
