"""A cluster of separate processes on loopback gives the answers of one machine, whatever happens to it."""

import os
import random
import signal
import subprocess
import sys
import threading
import time

import pytest
from conftest import rows

import recrules as rr


def noise(sequences, length, alphabet="abcdefgh"):
    rng = random.Random(0)
    return rr.Database([rng.choices(alphabet, k=rng.randint(length // 2, length)) for _ in range(sequences)])


def wait_until_idle(client):
    deadline = time.monotonic() + 30
    while any(client.processing().values()):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize(
    "options",
    [{}, {"top": 300}, {"keep": "all", "max_premise": 2}, {"premise_has": "a", "consequent_has": "b"}],
)
@pytest.mark.parametrize("engine", ["rows", "columns"])
def test_rules(client, options, engine):
    client.run(os.putenv, "RECRULES_ENGINE", engine)
    db, options = noise(2000, 24), {"min_support": 100, "min_confidence": 0.4, **options}
    assert rows(rr.mine(db, client=client, **options)) == rows(rr.mine(db, **options)) != []


@pytest.mark.parametrize("options", [{}, {"keep": "closed"}, {"keep": "maximal"}, {"top": 50}])
@pytest.mark.parametrize("itemsets", [False, True])
def test_patterns(client, options, itemsets):
    db = (
        noise(1000, 8, [frozenset(items) for items in ("a", "b", "c", "ab", "cd", "de")])
        if itemsets
        else noise(2000, 24)
    )
    here, there = (rr.mine_patterns(db, min_support=40, client=where, **options) for where in (None, client))
    assert [(p.events, p.support) for p in there] == [(p.events, p.support) for p in here] != []


def test_a_worker_killed_in_mid_run_loses_nothing(client):
    db, options = noise(20_000, 28), {"min_support": 350, "min_confidence": 0.5}
    pids, killed = client.run(os.getpid), []

    def kill_a_busy_worker():
        while not killed:
            busy = [worker for worker, keys in client.processing().items() if len(keys) > 1]
            if busy:
                killed.append(os.kill(pids[busy[0]], signal.SIGKILL))

    killer = threading.Thread(target=kill_a_busy_worker, daemon=True)
    killer.start()
    found = rr.mine(db, client=client, **options)
    was_killed = bool(killed)
    killed.append(None)
    assert was_killed
    assert rows(found) == rows(rr.mine(db, **options)) != []
    client.wait_for_workers(2)


@pytest.mark.parametrize("limit", [{"timeout": 1}, {"max_memory": "5MB"}])
def test_a_spent_budget_stops_the_workers_too(client, limit):
    with pytest.raises(rr.LimitError, match=next(iter(limit))):
        rr.mine(noise(200, 60), min_support=2, min_confidence=0.1, client=client, **limit)
    wait_until_idle(client)
    assert len(rr.mine([["a", "b"]], client=client)) == 1


def test_only_the_sweep_runs_on_a_cluster(client):
    with pytest.raises(rr.InputError, match="one machine"):
        rr.mine([["a", "b"]], algorithm="bob", client=client)


def test_the_command_line_takes_a_scheduler(client):
    command = [sys.executable, "-m", "recrules", "mine", str(rr.datasets.SAMPLE_PATH)]
    here, there = (
        subprocess.run([*command, *more], capture_output=True, check=True).stdout
        for more in ([], ["--scheduler", client.scheduler.address])
    )
    assert here == there != b""
