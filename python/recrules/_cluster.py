"""Farming work out to a Dask cluster.

Dask schedules, moves the bytes and redoes what a dead worker loses. Each call here is a pure function of its
arguments and its result is taken once, so the answer is the one that a single machine gives.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import dask.config
from distributed import Client, Future, wait

from recrules._core.cluster import Site
from recrules._job import Job, running

Task: TypeAlias = tuple[list[int], list[int]]
"""The patterns from one up to another, in the order of the walk."""

EVERYTHING: Task = ([], [])

_POLL = 0.05  # seconds
_SHORTEST_SHIFT, _LONGEST_SHIFT = 0.02, 0.7  # seconds; the longest is also the delay of a cancellation
_UNPACKED = 8  # bytes that a result takes in the final filter, for each byte that it travels in


class Search:
    """A search as it travels. Each worker indexes it once, and Dask frees both together."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name, self.data = name, data

    def __reduce__(self) -> tuple[type, tuple[str, bytes]]:
        return Search, (self.name, self.data)

    @cached_property
    def site(self) -> Site:
        with running("indexing", n_jobs=1, progress=False) as job:
            return Site(self.name, self.data, job)


class Shift(NamedTuple):
    """What one call on a worker achieved."""

    results: bytes
    left: list[Task]
    done: float
    found: int


def work(search: Search, task: Task, seconds: float) -> Shift:
    """Work on a task for about so long."""
    with running("searching", n_jobs=1, progress=False) as job:
        return Shift(*search.site.work(task, seconds, job), *job.progress)


def deal(left: list[Task], under_way: int, threads: int, elapsed: float) -> tuple[list[Task], float]:
    """The tasks to submit for what a shift has left, and the seconds after which they return to split again.

    Two calls a thread keep all of them busy. Beyond that, neighbouring tasks are joined again. Threads idle
    through the last shifts of a search, so a shift takes only a small part of the time so far.
    """
    if left and under_way + len(left) > 2 * threads:
        left = [(left[0][0], left[-1][1])]
    is_urgent = under_way + len(left) <= threads
    return left, _SHORTEST_SHIFT if is_urgent else min(max(elapsed / 16, _SHORTEST_SHIFT), _LONGEST_SHIFT)


def farm(client: Client, job: Job, name: str, data: bytes) -> list[bytes]:
    """Run a search on the cluster, and return what its tasks found."""
    results: list[bytes] = []
    started, done, found, size = time.monotonic(), 0.0, 0, 0
    with calls(client) as pending:
        # Scattered data would die with its worker. As the argument of a call, the scheduler keeps it.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": 2**62}):
            search = client.submit(Search, name, data, pure=False)
        pending.add(client.submit(work, search, EVERYTHING, _SHORTEST_SHIFT, pure=False))
        threads = sum(client.nthreads().values()) or 1
        while pending:
            for shift in finished(pending):
                results.append(shift.results)
                done, found, size = done + shift.done, found + shift.found, size + len(shift.results)
                tasks, seconds = deal(shift.left, len(pending), threads, time.monotonic() - started)
                pending.update(client.submit(work, search, task, seconds, pure=False) for task in tasks)
            job.checkpoint(done, found, _UNPACKED * size)
    return results


@contextmanager
def calls(client: Client) -> Iterator[set[Future[Any]]]:
    """A set for the calls under way. Those that are still in it when the block ends are cancelled."""
    pending: set[Future[Any]] = set()
    try:
        yield pending
    finally:
        if pending and client.status == "running":
            client.cancel(list(pending))


def finished(pending: set[Future[Any]]) -> list[Any]:
    """Wait a moment, then remove the calls that have finished and return their results."""
    try:
        wait(list(pending), timeout=_POLL, return_when="FIRST_COMPLETED")
    except TimeoutError:
        return []
    # A result that was lost with its worker is no longer done, and comes round again.
    ready = [call for call in pending if call.done()]
    results = [call.result() for call in ready]
    pending.difference_update(ready)
    return results
