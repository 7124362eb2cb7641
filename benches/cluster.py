"""A long search on one Dask worker and on two, and an estimate for many cores from recorded tasks."""

import heapq
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from unittest import mock

from distributed import Client, LocalCluster
from harness import best_of, target

import recrules as rr
from recrules import _cluster
from recrules._job import Job

SECONDS = 30


@dataclass
class Recorded:
    """How long a task ran, and the tasks that it left."""

    seconds: float
    left: list["Recorded"] = field(default_factory=list)


def long_job() -> tuple[Callable[..., rr.RuleSet], float, int]:
    """A search whose threshold is lowered until one thread needs about `SECONDS`; its time and its count."""
    db = rr.datasets.generate(30_000, mean_length=25, n_events=24, repetition=0.4)
    support, seconds = 3000, 0.0
    while seconds < 0.8 * SECONDS:
        support = int(support * max(0.4, (seconds / SECONDS / 1.1) ** 0.7))
        search = partial(rr.mine, db, min_support=support, min_confidence=0.5, n_jobs=1, progress=False)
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


def record(search: Callable[..., rr.RuleSet], slice_seconds: float, count: int) -> tuple[Recorded, float]:
    """Run the search here, cut into tasks as a cluster would. Returns them, and the time outside them."""
    root, walking = Recorded(0), [0.0]

    def farm(client: object, job: Job, name: str, data: bytes) -> list[bytes]:
        site, results = _cluster.Search(name, data).site, []
        began, pending = time.perf_counter(), [(root, None)]
        while pending:
            recorded, task = pending.pop()
            recorded.seconds, (found, left) = best_of(partial(site.work, task, slice_seconds, job), 1)
            recorded.left = [Recorded(0) for _ in left]
            pending += zip(recorded.left, left, strict=True)
            results.append(found)
        walking[0] = time.perf_counter() - began
        return results

    with mock.patch.object(_cluster, "farm", farm):
        seconds, rules = best_of(partial(search, client=mock.Mock()), 1)
    assert len(rules) == count
    return root, seconds - walking[0]


def replay(root: Recorded, cores: int) -> float:
    """When the last task ends, if each starts once it exists and a core is free."""
    free, ready, end = [0.0] * cores, [(0.0, 0, root)], 0.0
    while ready:
        created, _, task = heapq.heappop(ready)
        done = max(created, free[0]) + task.seconds
        heapq.heapreplace(free, done)
        end = max(end, done)
        for child in task.left:
            heapq.heappush(ready, (done, id(child), child))
    return end


def main(*parts: str) -> None:
    """Run "workers", "estimate", or both."""
    search, seconds, count = long_job()
    if not parts or "workers" in parts:
        one, two = (on_workers(search, workers, count) for workers in (1, 2))
        target("two workers over one", one / two, at_least=1.6)
    if not parts or "estimate" in parts:
        root, outside = record(search, seconds / 2000, count)
        print(f"outside the tasks, and counted as serial: {outside:.3f} s")
        for cores in (16, 64):
            speed_up = seconds / (outside + replay(root, cores))
            target(f"estimated speed-up on {cores} cores", speed_up, at_least=0.75 * cores)


if __name__ == "__main__":
    main(*sys.argv[1:])
