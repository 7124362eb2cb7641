"""A long search on one Dask worker and on two, and an estimate for many cores from recorded tasks."""

import heapq
import statistics
import sys
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest import mock

from distributed import Client, LocalCluster
from harness import best_of, target

import recrules as rr
from recrules import _cluster
from recrules._job import Job

SECONDS, LONG_SECONDS = 30, 120


def job_of(wanted: float) -> tuple[Callable[..., rr.RuleSet], float, int]:
    """A search on which one thread needs about so many seconds; its time and its count."""
    db = rr.datasets.generate(30_000, mean_length=25, n_events=24, repetition=0.4)
    support, seconds = 3000, 0.0
    while seconds < 0.8 * wanted:
        support = int(support * max(0.4, (seconds / wanted) ** 0.5))
        search = partial(rr.mine, db, min_support=support, min_confidence=0.7, n_jobs=1, progress=False)
        seconds, rules = best_of(search, 1)
    print(f"support {support}: {len(rules):,} rules in {seconds:.1f} s on one thread", flush=True)
    return search, seconds, len(rules)


def on_workers(search: Callable[..., rr.RuleSet], workers: int, count: int) -> float:
    """The seconds on a cluster of one-thread processes."""
    options: dict[str, Any] = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=workers, **options) as cluster, Client(cluster) as client:
        seconds, rules = best_of(partial(search, client=client), 1)
    assert len(rules) == count
    print(f"{workers} of Dask's workers: {seconds:.1f} s", flush=True)
    return seconds


def replay(data: _cluster.Search, cores: int) -> tuple[float, list[bytes]]:
    """Run the tasks one by one, dealt as for so many cores, and time each. Returns when the last would have
    ended, had each started as soon as it existed and a core was free, and what they found."""
    first, seconds = _cluster.deal([_cluster.EVERYTHING], 0, cores, 0)
    waiting, results, now = deque((task, seconds) for task in first), [], 0.0
    busy: list[tuple[float, list[_cluster.Task]]] = []
    while waiting or busy:
        while waiting and len(busy) < cores:
            size, shift = best_of(partial(_cluster.work, data, *waiting.popleft()), 1)
            heapq.heappush(busy, (now + size, shift.left))
            results.append(shift.results)
        now, left = heapq.heappop(busy)
        tasks, seconds = _cluster.deal(left, len(busy) + len(waiting), cores, now)
        waiting.extend((task, seconds) for task in tasks)
    return now, results


def estimate(search: Callable[..., rr.RuleSet], cores: int, seconds: float, count: int) -> float:
    """The speed-up on so many cores. Outside the tasks, whatever leaves one of two threads idle is serial."""
    recorded: list[tuple[float, list[bytes]]] = []

    def farm(client: object, job: Job, name: str, data: bytes) -> list[bytes]:
        if not recorded:
            recorded.append(replay(_cluster.Search(name, data), cores))
        return recorded[0][1]

    with mock.patch.object(_cluster, "farm", farm):
        assert len(search(client=mock.Mock())) == count
        busy, serial = map(statistics.median, zip(*(on_two_threads(search) for _ in range(5)), strict=True))
    walk, results = recorded[0]
    print(
        f"{cores} cores: {len(results):,} tasks in {walk:.2f} s; outside {busy:.3f} s, {serial:.3f} s serial"
    )
    return seconds / (walk + serial + (busy - serial) / cores)


def on_two_threads(search: Callable[..., rr.RuleSet]) -> tuple[float, float]:
    """The processor seconds of a search on a mock cluster, and the seconds in which a thread was idle."""
    started = time.process_time()
    seconds, _rules = best_of(partial(search, client=mock.Mock(), n_jobs=2), 1)
    busy = time.process_time() - started
    return busy, max(0.0, 2 * seconds - busy)


def main(*parts: str) -> None:
    """Run "workers", "estimate", or both."""
    if not parts or "workers" in parts:
        search, _, count = job_of(SECONDS)
        one, two = (on_workers(search, workers, count) for workers in (1, 2))
        target("two workers over one", one / two, at_least=1.6)
    if not parts or "estimate" in parts:
        search, seconds, count = job_of(LONG_SECONDS)
        for cores in (16, 64):
            speed_up = estimate(search, cores, seconds, count)
            target(f"estimated speed-up on {cores} cores", speed_up, at_least=0.75 * cores)


if __name__ == "__main__":
    main(*sys.argv[1:])
