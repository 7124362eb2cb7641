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

Task: TypeAlias = tuple[list[int], int, int] | None
"""Neighbouring subtrees of the search; None is the whole tree."""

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

    results: list[bytes]
    left: list[Task]
    done: float
    found: int


def work(search: Search, tasks: list[Task], seconds: float) -> Shift:
    """Do tasks from the end of the list, where the small ones are, for about so long. Split the last."""
    site, left, results, done = search.site, list(tasks), [], 0.0
    deadline = time.monotonic() + seconds
    with running("searching", n_jobs=1, progress=False) as job:
        while left and (not results or time.monotonic() < deadline):
            found, rest = site.work(left.pop(), max(0.0, deadline - time.monotonic()), job)
            results.append(found)
            left.extend(rest)
            done += job.progress[0]
        return Shift(results, left, done, job.progress[1])


def farm(client: Client, job: Job, name: str, data: bytes) -> list[bytes]:
    """Run a search on the cluster, and return what its tasks found."""
    results: list[bytes] = []
    done, found, size = 0.0, 0, 0
    with calls(client) as pending:
        # Scattered data would die with its worker. As the argument of a call, the scheduler keeps it.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": 2**62}):
            search = client.submit(Search, name, data, pure=False)
        pending.add(client.submit(work, search, [None], _SHORTEST_SHIFT, pure=False))
        slots = sum(client.nthreads().values()) or 1
        while pending:
            for shift in finished(pending):
                results += shift.results
                done, found, size = (
                    done + shift.done,
                    found + shift.found,
                    size + sum(map(len, shift.results)),
                )
                # Two calls a thread keep every one busy. While there are fewer, calls return soon and split.
                batches = min(len(shift.left), max(1, 2 * slots - len(pending)))
                seconds = _LONGEST_SHIFT if len(pending) + batches > slots else _SHORTEST_SHIFT
                for first in range(batches):
                    pending.add(client.submit(work, search, shift.left[first::batches], seconds, pure=False))
            job.checkpoint(done, found, _UNPACKED * size)
    return results


@contextmanager
def calls(client: Client) -> Iterator[set[Future]]:
    """A set for the calls under way. Those that are still in it when the block ends are cancelled."""
    pending: set[Future] = set()
    try:
        yield pending
    finally:
        if pending and client.status == "running":
            client.cancel(list(pending))


def finished(pending: set[Future]) -> list[Any]:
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
