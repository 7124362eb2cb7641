"""Checking files on a Dask cluster: a worker reads and checks each, and only the outcomes come back.

The report is the one that a single machine gives. Where files cannot be read apart, there is a refusal.
"""

import dataclasses
import functools
import os
import pickle
from collections.abc import Mapping
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from distributed import Client

from recrules import _cluster
from recrules._job import running
from recrules.errors import InputError
from recrules.partitions import Partition, merged
from recrules.readers import files, read, recipe
from recrules.report import Report
from recrules.ruleset import RuleSet
from recrules.violations import Checked

_CALLS_A_THREAD = 4  # keeps it busy, and leaves little to cancel
_IDS_BELONG_TO_A_FILE = ("strace", "chrome")


class _Plan(NamedTuple):
    """What is the same for every file."""

    rules: RuleSet
    reading: Mapping[str, Any]
    partial: bool
    files: int
    limits: dict[str, Any]


class _Result(NamedTuple):
    """What a worker makes of one file."""

    name: str
    partition: bytes
    manner: str | None
    """How the file was read, unless it is empty. One machine reads all files in one manner."""


def check(
    rules: RuleSet,
    source: object,
    *,
    client: Client,
    share: Fraction | None,
    partial: bool,
    limits: Mapping[str, Any],
    options: Mapping[str, Any] = {},
) -> Report:
    """Check the files that `source` names. `options`, which are those of `read`, override the rules' own."""
    reading = _reading(recipe.of(rules), options)
    with running("checking", client=client, **limits) as job:
        with files.opened(source) as found:
            if found.streams:
                raise InputError("workers cannot read a stream or standard input; give them files")
        each = {**limits, "n_jobs": 1, "progress": False}
        work = functools.partial(_work, _Plan(rules, reading, partial, len(found.paths), each))
        results: dict[str, _Result] = {}
        names, size = list(dict.fromkeys(found.paths)), 0
        waiting, threads = iter(names), sum(client.nthreads().values()) or 1
        with _cluster.calls(client) as pending:
            while len(results) < len(names):
                if more := list(islice(waiting, _CALLS_A_THREAD * threads - len(pending))):
                    pending.update(client.map(work, more, [*map(os.path.abspath, more)], pure=False))
                for result in _cluster.finished(pending):
                    results[result.name], size = result, size + len(result.partition)
                job.checkpoint(len(results) / len(names), 0, size)
        manners = {results[name].manner: name for name in reversed(names) if results[name].manner}
        if len(manners) > 1:
            examples = " and ".join(f"{name} is {manner}" for manner, name in list(manners.items())[:2])
            raise InputError(f"{examples}; a cluster needs files of one kind")
        parts = [pickle.loads(results[name].partition) for name in found.paths]
        return Report(merged(rules, parts, job), share, job)


def _reading(saved: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of `read`. Reshapings join the recipe, where they may name events that one file lacks."""
    if given.get("ids") is not None:
        raise InputError("sequences cannot be chosen by id on a cluster; check on one machine")
    steps = [{name: value} for name, value, _ in recipe.steps(given, saved)]
    options = {name: value for name, value in given.items() if name not in recipe.STEPS}
    return {**options, "like": {**saved, "steps": steps}}


def _work(plan: _Plan, name: str, path: str) -> _Result:
    if not Path(path).is_file():
        raise InputError(f"a worker cannot see {path}; keep the files where every worker finds them")
    db = read(path, **plan.reading, **plan.limits)
    format, is_empty = db._recipe["format"], not db._native.event_count
    if format == "log" and plan.files > 1 and not is_empty:
        given = recipe.checked({name: plan.reading.get(name) for name in recipe.OPTIONS})
        if "templates" not in recipe.options(format, given, plan.reading["like"]):
            raise InputError(
                "no saved templates apply to these logs, so each worker would find its own; "
                "read them as in learning, or check on one machine"
            )
    with running("checking", **plan.limits) as job:
        part = Partition._of(Checked.of(plan.rules, db, plan.partial, job))
    prefix = f"{name}:" if plan.files > 1 and format in _IDS_BELONG_TO_A_FILE else ""
    part = dataclasses.replace(part, _native=part._native.relabelled(name, prefix))
    manner = f"{format} with {db._native.clock or 'no'} times"
    return _Result(name, pickle.dumps(part), None if is_empty else manner)
