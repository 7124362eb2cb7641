import csv
import hashlib
import json
import pickle
import random
import subprocess
import sys

import brute_force
import pytest
from conftest import ENGINES

import recrules as rr
from recrules.pattern import Pattern

NAMES = ["GET /x", "a,b", 'say "hi"', "-1", "--", "é", "=1+1", "<b>", "two\nlines", "(x"]
BASKETS = [[{"x", "y"}, {"z"}], [{"x", "y"}, {"w", "z"}], [{"z"}, {"x"}]]


def rows(patterns):
    return [(pattern.events, pattern.support) for pattern in patterns]


def random_sequences(rng, itemsets):
    events = rng.choice([["a", "b"], ["a", "b", "c"], [10, 9, "a", "B", "c"]])

    def element():
        return (
            set(rng.sample(events, rng.randint(1, min(3, len(events))))) if itemsets else rng.choice(events)
        )

    sequences = [
        [element() for _ in range(rng.randint(0, 4 if itemsets else 7))] for _ in range(rng.randint(1, 7))
    ]
    return sequences + rng.choices(sequences, k=rng.randint(0, 2))


@pytest.mark.parametrize("engine", [*ENGINES, "itemsets,best", "itemsets,portable", "itemsets,rows"])
def test_equals_brute_force(engine, monkeypatch):
    monkeypatch.setenv("RECRULES_ENGINE", engine)
    rng = random.Random(engine)
    for _ in range(300 if "itemsets" in engine else 100):
        sequences = random_sequences(rng, "itemsets" in engine)
        options = {
            "min_support": rng.randint(1, 3),
            "keep": rng.choice(["all", "closed", "maximal"]),
            "max_length": rng.choice([None, None, 1, 2, 3, 5]),
            "top": rng.choice([None, None, 1, 4, 30, 20_000]),
        }
        expected = brute_force.patterns(sequences, **options)
        assert rows(rr.mine_patterns(sequences, **options)) == expected, (sequences, options)


@pytest.mark.parametrize("itemset_size", [None, 2.5])
def test_closed_and_maximal_follow_from_all_on_long_sequences(itemset_size):
    """Long sequences take several words a set, and many ties make large groups of candidates."""
    db = rr.datasets.generate(4, mean_length=70, n_events=300, itemset_size=itemset_size, seed=3)
    db = db.keep_events(db.alphabet[:: 1 if itemset_size is None else 3])
    for min_support in (3, 4):
        supports = {p._sets: p.support for p in rr.mine_patterns(db, min_support=min_support, max_length=4)}
        best = {}
        for sets, support in supports.items():
            for i, items in enumerate(sets):
                for j in range(len(items)):
                    part = tuple(filter(None, (*sets[:i], items[:j] + items[j + 1 :], *sets[i + 1 :])))
                    best[part] = max(best.get(part, 0), support)
        for keep, bar in [("closed", supports.get), ("maximal", lambda _: 1)]:
            found = rr.mine_patterns(db, min_support=min_support, max_length=4, keep=keep)
            assert [p._sets for p in found] == [sets for sets in supports if best.get(sets, 0) < bar(sets)]


@pytest.mark.parametrize("itemset_size", [None, 3])
@pytest.mark.parametrize("keep", ["all", "closed", "maximal"])
def test_threads_change_nothing(itemset_size, keep):
    db = rr.datasets.generate(1000, mean_length=12, n_events=60, itemset_size=itemset_size, seed=1)
    options = {"min_support": 130 if itemset_size else 8, "keep": keep}
    alone = rr.mine_patterns(db, **options, n_jobs=1)
    assert len(alone) > 1000
    assert rr.mine_patterns(db, **options, n_jobs=5) == alone
    assert rr.mine_patterns(db, **options, top=500, n_jobs=5) == alone[:500]


@pytest.mark.parametrize("sequence", [list(range(300)), [{3 * n, 3 * n + 1, 3 * n + 2} for n in range(40)]])
def test_an_astronomical_number_of_frequent_patterns_is_never_listed(sequence):
    db, whole = [sequence, sequence, [*sequence, "end"]], Pattern(sequence)
    for options in [{"keep": "closed"}, {"keep": "maximal"}, {"keep": "closed", "max_length": 400}]:
        assert list(rr.mine_patterns(db, min_support=2, timeout=20, **options)) == [whole]
    assert [p.length for p in rr.mine_patterns(db, top=3, timeout=20)] == [
        whole.length - n for n in (0, 1, 1)
    ]


@pytest.mark.parametrize("limit", [{"timeout": 0.1}, {"max_memory": "5MB"}])
def test_budgets_stop_an_explosion(limit):
    with pytest.raises(rr.LimitError, match="raise min_support"):
        rr.mine_patterns([list(range(60))], **limit)


def test_workloads(data):
    with (data.parent / "workloads.tsv").open() as table:
        tasks = [task for task in csv.DictReader(table, delimiter="\t") if task["task"] != "rules"]
    assert tasks
    for task in tasks:
        db = rr.read(data / "sequences" / f"{task['data']}.txt.gz")
        keep = "all" if task["task"] == "frequent" else "closed"
        patterns = rr.mine_patterns(db, min_support=int(task["min_support"]), keep=keep)
        lines = sorted(
            f"{' '.join(events)}\t{support}\n".encode() for events, support in patterns._all_rows()
        )
        assert (len(lines), hashlib.sha256(b"".join(lines)).hexdigest()) == (
            int(task["count"]),
            task["sha256"],
        )


@pytest.mark.parametrize(
    ("name", "min_support", "counts"),
    [
        ("online_retail", 330, [39_301_712, 98_413, 924, 327]),
        ("quest", 98, [8_855_751, 52_369, 51_495, 44_606]),
    ],
)
def test_itemset_counts(data, name, min_support, counts):
    db = rr.read(data / "itemsets" / f"{name}.spmf.gz")
    # The counts come from SPMF's PrefixSpan, which passes over an item 0.
    db = db.drop_events(0) if 0 in db.alphabet else db
    found = [
        rr.mine_patterns(db, min_support=min_support, keep=keep) for keep in ("all", "closed", "maximal")
    ]
    assert [sum(pattern.support for pattern in found[0]), *map(len, found)] == counts


def test_a_cluster_gives_the_same():
    distributed = pytest.importorskip("distributed")
    with distributed.Client(processes=False, n_workers=2, dashboard_address=None) as client:
        for itemset_size, min_support in [(None, 10), (3, 100)]:
            db = rr.datasets.generate(500, mean_length=10, n_events=50, itemset_size=itemset_size)
            options = {"min_support": min_support, "keep": "closed"}
            assert rr.mine_patterns(db, **options, client=client) == rr.mine_patterns(db, **options)


def test_a_pattern_leads_to_its_sequences():
    db = rr.Database(dict(zip("pqr", BASKETS, strict=True)))
    patterns = rr.mine_patterns(db, min_support=1)
    assert all(len(pattern.sequences()) == pattern.support for pattern in patterns)
    assert patterns.get([{"x", "y"}, "z"]).sequences() == ("p", "q")
    assert Pattern(["x", "y"]).sequences(db) == Pattern("unknown").sequences(db) == ()
    with pytest.raises(rr.InputError, match="not tied"):
        pickle.loads(pickle.dumps(patterns))[0].sequences()


def test_a_set_acts_as_a_list():
    patterns = rr.mine_patterns(BASKETS, min_support=1)
    listed = rows(patterns)
    for part in [slice(3), slice(None, None, -2), slice(-50, -60, -1), slice(5, 2), slice(1, None, 2**70)]:
        assert rows(patterns[part]) == listed[part]
    assert rows(patterns[[2, -1]]) == [listed[2], listed[-1]]
    assert patterns[patterns.to_pandas().support > 1] == patterns.filter(min_support="50%")
    assert patterns[3] in patterns
    assert patterns[3] not in patterns[:3]
    assert rr.PatternSet(reversed(patterns)) == patterns[::-1] != patterns
    assert rows(patterns.sort("length", "support", descending=False)) == rows(
        sorted(patterns, key=lambda pattern: (pattern.length, pattern.support))
    )
    assert rows(patterns.filter(has="x", exclude="w", max_length=2, max_support=1)) == [((("z",), ("x",)), 1)]
    with pytest.raises(IndexError):
        patterns[len(patterns)]
    with pytest.raises(rr.InputError, match="not among the events"):
        patterns.filter(has="typo")


def test_a_pickle_holds_only_its_own_patterns():
    patterns = rr.mine_patterns([["a", "secret"], ["a"]], min_support=1)[:1]
    assert b"secret" not in pickle.dumps(patterns)
    assert pickle.loads(pickle.dumps(patterns)) == patterns


@pytest.mark.parametrize("sequences", [[NAMES, NAMES[:3]], [[set(NAMES[:2]), set(NAMES[5:])]], [[1, 2]], []])
def test_every_name_reads_back_from_files_and_frames(sequences, tmp_path):
    import polars

    patterns = rr.mine_patterns(sequences, max_length=3)
    expected = json.loads(json.dumps(rows(patterns)))
    for suffix in ("json", "csv", "tsv", "parquet"):
        patterns.save(tmp_path / f"p.{suffix}")
    document = json.loads((tmp_path / "p.json").read_bytes())
    assert [[each["events"], each["support"]] for each in document["patterns"]] == expected
    for name, dialect in [("p.csv", {}), ("p.tsv", {"delimiter": "\t", "quoting": csv.QUOTE_NONE})]:
        with (tmp_path / name).open(encoding="utf-8") as text:
            found = [
                [json.loads(row["events"]), int(row["support"])] for row in csv.DictReader(text, **dialect)
            ]
        assert found == expected
    for frame in (polars.read_parquet(tmp_path / "p.parquet"), patterns.to_polars()):
        assert [list(row[:2]) for row in frame.rows()] == expected
    assert list(patterns.to_pandas().events) == [pattern.events for pattern in patterns]


def test_spmf_text():
    assert rr.mine_patterns([["1", "2"]] * 2, keep="closed").to_spmf() == "1 -1 2 -1 #SUP: 2\n"
    lines = rr.mine_patterns([[{"-1", "a\nb"}, {"c d"}]], keep="closed").to_spmf().splitlines()
    assert lines[1:] == ["@ITEM=1=-1", '@ITEM=2="a\\nb"', "@ITEM=3=c d", "1 2 -1 3 -1 #SUP: 1"]


def test_an_empty_result_says_why_and_a_long_one_stays_short():
    assert "no event is in more than 2" in repr(rr.mine_patterns([["a"], ["a"], ["b"]], min_support=3))
    assert "no sequences" in rr.mine_patterns([]).note
    assert len(repr(rr.mine_patterns([list(range(14))])).splitlines()) == 22


@pytest.mark.parametrize("options", [{"keep": "open"}, {"max_length": 0}, {"top": -1}, {"min_support": 2.5}])
def test_bad_arguments(options):
    with pytest.raises(rr.InputError, match=next(iter(options))):
        rr.mine_patterns([["a"]], **options)


def test_the_command_pipes_every_row_without_numpy(tmp_path):
    (tmp_path / "in.txt").write_text("a b\na c b\n")
    words = [
        "-X",
        "importtime",
        "-m",
        "recrules",
        "patterns",
        "in.txt",
        "--min-support",
        "2",
        "--keep",
        "closed",
    ]
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True, cwd=tmp_path)
    assert done.stdout == 'events\tsupport\tlength\n["a","b"]\t2\t2\n'
    assert "numpy" not in done.stderr
