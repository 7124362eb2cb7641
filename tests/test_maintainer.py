import pickle
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import brute_force
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import recrules as rr
from recrules._arguments import support_count

FORMAT_1 = Path(__file__).with_name("fixtures") / "format-1.state"
VISITS = "who;what;when\nann;home;2024-01-01\nann;pay;2024-01-20\nbob;home;2024-01-02\nbob;odd;2024-01-03\n"

EVENTS = st.sampled_from(["a", "b", "c", 5])
THRESHOLDS = st.sampled_from([1, 2, 3, 5, 0.2, 0.5, "75%", 1.0])


def command(*words):
    return subprocess.run(
        [sys.executable, "-m", "recrules", *map(str, words)], capture_output=True, text=True
    )


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Updates(RuleBasedStateMachine):
    """Both algorithms against the brute force on a plain dict."""

    @initialize(data=st.data(), nested=st.booleans(), threshold=THRESHOLDS)
    def start(self, data, nested, threshold):
        self.sequences = st.lists(st.sets(EVENTS, min_size=1, max_size=2) if nested else EVENTS, max_size=4)
        self.model = dict(enumerate(data.draw(st.lists(self.sequences, max_size=12))))
        self.next_id, self.threshold = len(self.model), threshold
        self.both = [rr.Maintainer(self.model, min_support=threshold, algorithm=a) for a in ("tree", "ma_d")]
        self.expected = self.mine()

    def mine(self):
        found = brute_force.patterns(
            list(self.model.values()), support_count(self.threshold, len(self.model))
        )
        return [(rr.patterns.Pattern(events), support) for events, support in found]

    def update(self, method, argument):
        old, self.expected = dict(self.expected), self.mine()
        new = dict(self.expected)
        for kept in self.both:
            changes = getattr(kept, method)(argument)
            assert [(p, p.support) for p in changes.appeared] == [
                row for row in new.items() if row[0] not in old
            ]
            assert [(p, p.support) for p in changes.vanished] == [
                row for row in old.items() if row[0] not in new
            ]
            assert changes.kept == len(old.keys() & new.keys())

    def some_ids(self, data):
        return data.draw(st.lists(st.sampled_from(list(self.model)), unique=True, max_size=3))

    @rule(data=st.data())
    def add(self, data):
        more = data.draw(st.lists(self.sequences, max_size=4))
        self.model |= dict(enumerate(more, self.next_id))
        self.next_id += len(more)
        self.update("add", more)

    @precondition(lambda self: self.model)
    @rule(data=st.data())
    def delete(self, data):
        ids = self.some_ids(data)
        self.model = {id: events for id, events in self.model.items() if id not in ids}
        self.update("delete", ids)

    @precondition(lambda self: self.model)
    @rule(data=st.data())
    def append(self, data):
        more = {
            id: data.draw(self.sequences)[: max(0, 6 - len(self.model[id]))] for id in self.some_ids(data)
        }
        self.model |= {id: self.model[id] + events for id, events in more.items()}
        self.update("append", more)

    @precondition(lambda self: self.model)
    @rule(data=st.data())
    def delete_transactions(self, data):
        ids = [id for id in self.some_ids(data) if self.model[id]]
        positions = {
            id: data.draw(st.lists(st.integers(0, len(self.model[id]) - 1), max_size=3)) for id in ids
        }
        for id in ids:
            self.model[id] = [event for at, event in enumerate(self.model[id]) if at not in positions[id]]
            if not self.model[id]:
                del self.model[id]
        self.update("delete_transactions", positions)

    @rule(threshold=THRESHOLDS)
    def set_min_support(self, threshold):
        self.threshold = threshold
        self.update("set_min_support", threshold)

    @rule()
    def save_and_load(self):
        with tempfile.TemporaryDirectory() as folder:
            for index, kept in enumerate(self.both):
                kept.save(Path(folder, str(index)))
                self.both[index] = rr.Maintainer.load(Path(folder, str(index)))

    @invariant()
    def equals_mining_afresh(self):
        for kept in self.both:
            assert [(pattern, pattern.support) for pattern in kept.patterns] == self.expected
            assert [(id, list(events)) for id, events in kept.database.items()] == list(self.model.items())


TestUpdates = Updates.TestCase
TestUpdates.settings = settings(
    max_examples=40, stateful_step_count=15, deadline=None, derandomize=True, database=None
)


@pytest.mark.parametrize("simd", ["best", "portable"])
@pytest.mark.parametrize(
    ("length", "itemset_size", "events", "share"),
    [(10, None, 60, 0.02), (90, None, 2000, 0.1), (6, 3, 150, 0.05)],
)
def test_a_sliding_window_over_drifting_data(simd, length, itemset_size, events, share, monkeypatch):
    monkeypatch.setenv("RECRULES_ENGINE", simd)
    options = {"mean_length": length, "n_events": events, "itemset_size": itemset_size}
    old, new = (list(rr.datasets.generate(600, seed=seed, **options).values()) for seed in (1, 2))
    kept, rng = rr.Maintainer(old, min_support=share, n_jobs=3), random.Random(1)
    for start in range(0, 240, 20):
        kept.add(new[start : start + 20])
        kept.delete(range(start, start + 20))
        kept.append({rng.randrange(300, 600): rng.choice(new)})
        assert kept.patterns == rr.mine_patterns(kept.database, min_support=share)
        kept = pickle.loads(pickle.dumps(kept)) if start % 60 == 0 else kept


@pytest.mark.parametrize("algorithm", ["tree", "ma_d"])
@pytest.mark.parametrize(
    ("method", "argument", "error"),
    [
        ("delete", ["k", "nobody"], "no sequence has the id"),
        ("delete_transactions", {"k": [0], "j": [1]}, "no position 1"),
        ("delete_transactions", {"k": [-1]}, "count from 0"),
        ("append", {"k": ["z"], "nobody": ["a"]}, "no sequence has the id"),
        ("add", {"new": ["z"], "k": ["a"]}, "already"),
        ("add", [["7"]], "only str or only int"),
        ("set_min_support", 0, "min_support"),
        ("add", [list(range(100, 160))] * 2, "raise min_support"),
    ],
)
def test_a_failed_update_changes_nothing(algorithm, method, argument, error):
    kept = rr.Maintainer({"k": ["a", 7], "j": ["a"]}, min_support=2, algorithm=algorithm, max_memory="1MB")
    before = pickle.dumps(kept)
    with pytest.raises(rr.Error, match=error):
        getattr(kept, method)(argument)
    assert kept._packed() == pickle.loads(before)._packed()
    assert [str(pattern) for pattern in kept.add([["a", 7]]).appeared] == ["a 7", "7"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a timer signal")
def test_an_interrupted_update_changes_nothing():
    kept = rr.Maintainer([["a"]] * 3, min_support=2)
    handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    with pytest.raises(KeyboardInterrupt):
        kept.add([list(range(60))] * 2)
    signal.signal(signal.SIGALRM, handler)
    assert (len(kept.database), kept.patterns.to_dict()) == (3, {("a",): 3})


def test_times_are_kept_in_order_and_expire():
    def table(*rows):
        return rr.Database.from_frame(
            dict(zip(("case", "event", "time"), map(list, zip(*rows, strict=True)), strict=True))
        )

    kept = rr.Maintainer(table(("k", "a", 1), ("k", "c", 9), ("j", "a", 2)))
    kept.append(table(("k", "b", 5)))
    kept.expire(before=5)
    assert (dict(kept.database), kept.database.times("k")) == ({"k": ("b", "c")}, (5, 9))
    with pytest.raises(rr.InputError, match="missing"):
        kept.add([["a"]])
    with pytest.raises(rr.InputError, match="has none"):
        rr.Maintainer([["a"]]).expire(before=5)


@pytest.mark.parametrize("algorithm", ["tree", "ma_d"])
def test_deleted_means_gone(algorithm):
    db = rr.Database({"alice": ["a", "typed"], "bob": ["a", "b"], "eve": ["b"]}).rename_events(
        {"typed": "secret"}
    )
    kept = rr.Maintainer(db.keep_events(["a", "b", "secret"]), min_support=1, algorithm=algorithm)
    kept.save("kept.state")
    Path(".kept.state.0123abcd.tmp").write_bytes(Path("kept.state").read_bytes())
    kept.delete("alice")
    kept.save("kept.state")
    for path in Path().iterdir():
        assert not any(word in path.read_bytes() for word in (b"alice", b"secret", b"typed"))


def test_deleted_means_gone_from_the_templates_of_a_log():
    Path("app.log").write_text(
        "".join(f"req-{n} opened\nreq-{n} {'exploded' if n < 4 else 'closed'}\n" for n in range(9))
    )
    kept = rr.Maintainer(rr.read("app.log", sequence=r"req-\d"))
    assert b"exploded" in kept._packed()
    kept.delete([f"req-{n}" for n in range(4)])
    assert b"exploded" not in kept._packed()
    assert rr.read("app.log", like=pickle.loads(pickle.dumps(kept))) == rr.read("app.log", like=kept)


def test_two_updates_cannot_lose_one():
    rr.Maintainer([["a"], ["b"]]).save("kept.state")
    first, second = rr.Maintainer.load("kept.state"), rr.Maintainer.load("./kept.state")
    for id in (0, 1):
        first.delete(id)
        first.save("kept.state")
    with pytest.raises(rr.InputError, match="has changed"):
        second.save("kept.state")
    assert not rr.Maintainer.load("kept.state").database


def test_every_damaged_file_is_a_clear_error():
    content = FORMAT_1.read_bytes()
    for at in range(len(content)):
        for damaged in (content[:at], content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]):
            Path("bad.state").write_bytes(damaged)
            with pytest.raises(rr.InputError, match=r"bad\.state .*damaged"):
                rr.Maintainer.load("bad.state")


def test_format_1_still_opens():
    kept = rr.Maintainer.load(FORMAT_1)
    assert dict(kept.database) == {"ann": ("home", "pay"), "bob": ("home", "odd")}
    assert kept.patterns.to_dict() == {("home",): 2}
    assert len(kept.expire(older_than="1d").appeared) == 1


def test_a_process_killed_while_saving_leaves_a_file_that_opens():
    script = "import recrules as rr; kept = rr.Maintainer([range(15)])\n"
    script += "while True: kept.save('k.state'); print(flush=True)"
    for delay in (0.0, 0.003, 0.007):
        with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as saver:
            saver.stdout.readline()
            deadline = time.monotonic() + delay
            while time.monotonic() < deadline + 1 and not any(Path().glob("*.tmp")):
                pass
            time.sleep(delay / 10)
            saver.kill()
        assert len(rr.Maintainer.load("k.state").patterns) == 2**15 - 1


def test_the_commands_keep_a_window():
    Path("old.csv").write_text(VISITS)
    Path("new.csv").write_text("who;what;when\nann;home;2024-02-10\ncy;pay;2024-02-11\n")
    columns = ["--sequence", "who", "--event", "what", "--time", "when"]
    assert command("patterns", "old.csv", *columns, "--min-support", 2, "--state", "s").returncode == 0
    before = Path("s").read_bytes()
    for words in (["--add", "new.csv", "--delete", "bob"], ["--delete", "bob,nobody"], ["--expire", "soon"]):
        failed = command("update", "s", *words)
        assert (failed.returncode, failed.stderr.count("\n"), Path("s").read_bytes()) == (2, 1, before)
    done = command("update", "s", "--add", "new.csv", "--existing", "append", "--expire", "30d")
    assert done.stdout.splitlines()[1:] == ['appeared\t["pay"]\t2\t1', 'vanished\t["home"]\t2\t1']
    assert dict(rr.Maintainer.load("s").database) == {"ann": ("pay", "home"), "cy": ("pay",)}
