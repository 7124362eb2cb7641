"""A search can be stopped, keeps to its budget, and leaves the interpreter usable."""

import multiprocessing
import pickle
import random
import signal
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import rows

import recrules as rr
from recrules import _job

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals, fork and ulimit")


def noise(sequences=200, length=60, seed=0):
    rng = random.Random(seed)
    return [rng.choices("abcdefgh", k=length) for _ in range(sequences)]


ENDLESS = {"min_support": 2, "min_confidence": 0.1}
PRELUDE = """
import random, sys, time
import recrules as rr
rng = random.Random(0)
db = rr.Database([rng.choices("abcdefgh", k=60) for _ in range(200)])
"""


def python(code, **options):
    return subprocess.Popen(
        [sys.executable, "-c", PRELUDE + textwrap.dedent(code)], stdout=subprocess.PIPE, text=True, **options
    )


@pytest.mark.parametrize("algorithm", ["sweep", "bob", "lkl08"])
@pytest.mark.parametrize("limit", [{"timeout": 0.2}, {"max_memory": "1MB"}])
def test_a_spent_budget_says_what_to_change(algorithm, limit):
    with pytest.raises(rr.LimitError, match=f"{next(iter(limit))}=.*raise min_support"):
        rr.mine(noise(length=30), algorithm=algorithm, **ENDLESS, **limit)
    assert len(rr.mine([["a", "b"]])) == 1


def test_one_event_repeated_twenty_thousand_times():
    with pytest.raises(rr.LimitError, match="max_memory"):
        rr.mine([["a"] * 20_000] * 2, min_support=2, timeout=60, max_memory="100MB")
    [rule, *_] = rr.mine([["a"] * 20_000] * 2, min_support=2, top=1, timeout=60)
    assert (rule.premise, rule.consequent, rule.satisfied) == (("a",), ("a",), 39_998)


@posix
@pytest.mark.parametrize(
    "call", ["mine(db, min_confidence=0.1", "mine(db, algorithm='bob'", "mine_patterns(db"]
)
def test_ctrl_c_stops_a_search(call):
    with python(f"""
        try:
            print("started", flush=True)
            rr.{call}, min_support=2, timeout=60)
        except KeyboardInterrupt:
            print("stopped", len(rr.mine([["a", "b"]])))
    """) as child:
        child.stdout.readline()
        time.sleep(0.4)
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=30)[0] == "stopped 1\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on the address space")
@pytest.mark.parametrize(
    "call", ["mine(db, min_confidence=0.1", "mine(db, algorithm='bob'", "mine_patterns(db"]
)
def test_the_default_budget_respects_ulimit(call):
    with python(f"""
        import resource
        resource.setrlimit(resource.RLIMIT_AS, (800_000_000,) * 2)
        try:
            rr.{call}, min_support=2, n_jobs=2, progress=False)
        except rr.LimitError as error:
            print("max_memory" in str(error), len(rr.mine([["a", "b"]])))
    """) as child:
        assert child.communicate(timeout=120)[0] == "True 1\n"


def count_rules(db):
    return len(rr.mine(db, min_confidence=0.3, n_jobs=2))


@posix
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_mining_works_after_fork():
    db = rr.Database(noise(length=10))
    expected = count_rules(db)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(count_rules, [db, db]).get(timeout=60) == [expected] * 2


def test_python_threads_mine_side_by_side():
    databases = [noise(length=12, seed=seed) for seed in range(6)]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(count_rules, databases)) == list(map(count_rules, databases))


def test_the_gil_is_released():
    ticks, done = [], threading.Event()

    def tick():
        while not done.wait(0.001):
            ticks.append(None)

    ticker = threading.Thread(target=tick)
    ticker.start()
    with pytest.raises(rr.LimitError):
        rr.mine(noise(), **ENDLESS, timeout=0.3, n_jobs=1)
    done.set()
    ticker.join()
    assert len(ticks) > 20


def test_long_work_shows_a_bar_unless_told_not_to(monkeypatch, capsys):
    monkeypatch.setattr(_job, "_BAR_AFTER", 0)
    for progress in (True, False):
        with pytest.raises(rr.LimitError):
            rr.mine(noise(), **ENDLESS, timeout=0.4, progress=progress)
        printed = capsys.readouterr()
        assert (printed.out, "mining:" in printed.err) == ("", progress)


def test_an_exploding_search_says_so_once(monkeypatch, capsys):
    monkeypatch.setattr(_job, "_BAR_AFTER", 0)
    monkeypatch.setattr(_job, "_EXPLODING", 1000)
    with pytest.raises(rr.LimitError):
        rr.mine(noise(), **ENDLESS, timeout=0.5)
    assert capsys.readouterr().err.count("exploding") == 1


def test_results_pickle():
    rules = rr.mine(noise(length=10), min_confidence=0.3)
    assert rows(pickle.loads(pickle.dumps(rules))) == rows(rules) != []


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on file size")
@pytest.mark.parametrize("suffix", ["json", "csv", "parquet", "html"])
def test_a_full_disk_leaves_the_old_file(suffix, tmp_path):
    target = tmp_path / f"rules.{suffix}"
    target.write_text("precious")
    with python(
        f"""
        import resource
        rules = rr.mine([sequence[:14] for sequence in db.values()], min_confidence=0.1, min_support=4)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096,) * 2)
        try:
            rules.save({str(target)!r})
        except (OSError, rr.Error):
            print("refused")
    """
    ) as child:
        assert child.communicate(timeout=60)[0] == "refused\n"
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(target.name, "precious")]
