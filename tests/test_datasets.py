import subprocess
import sys
from collections import Counter
from pathlib import Path
from statistics import mean

import pytest

import recrules as rr
from recrules import datasets
from recrules.datasets import generate

PAIRS = [("lock.acquire", "lock.release"), ("file.open", "file.close"), ("db.begin", "db.commit")]


def sequences(*arguments, **options):
    return list(generate(*arguments, **options).values())


def test_the_seed_decides_the_data():
    assert sequences(200, seed=3) == sequences(200, seed=3) != sequences(200, seed=4)


@pytest.mark.parametrize("length", [2, 10, 64])
@pytest.mark.parametrize("corruption", [0, 0.25, "90%"])
def test_plain_sequences_have_the_size_asked_for(length, corruption):
    db = generate(3000, mean_length=length, n_events=200, corruption=corruption)
    lengths = [len(sequence) for sequence in db.values()]
    assert len(lengths) == 3000
    assert min(lengths) >= 1
    assert mean(lengths) == pytest.approx(length, rel=0.1)
    assert 180 <= len(set(db.alphabet) & set(range(200))) == len(db.alphabet)


@pytest.mark.parametrize("size", [1, 2.5, 6])
def test_itemsets_have_the_size_asked_for(size):
    found = sequences(1000, mean_length=12, itemset_size=size)
    assert mean(map(len, found)) == pytest.approx(12, rel=0.1)
    assert mean(len(itemset) for sequence in found for itemset in sequence) == pytest.approx(size, rel=0.1)


def test_repetition_makes_events_recur():
    def repeated_share(level):
        found = sequences(1000, repetition=level)
        return 1 - sum(len(set(sequence)) for sequence in found) / sum(map(len, found))

    assert repeated_share(0) < 0.05 < 0.2 < repeated_share(0.5) < repeated_share(1.0)


@pytest.mark.parametrize("itemset_size", [None, 3])
def test_patterns_are_planted_whole_unless_corrupted(itemset_size):
    def shared_by_all(corruption):
        db = generate(
            200, mean_length=8, itemset_size=itemset_size, n_patterns=1, corruption=corruption, seed=2
        )
        return max(map(len, rr.reference.gsp(db, 1.0)), default=0)

    assert shared_by_all(0) >= 3 > shared_by_all(0.5)


def test_one_sequence_can_be_longer_than_a_block():
    assert [len(s) for s in sequences(2, mean_length=200_000)] == pytest.approx([200_000] * 2, rel=0.02)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n_sequences": 0}, "n_sequences"),
        ({"n_sequences": 10**9, "mean_length": 100}, "at most 4,000,000,000"),
        ({"mean_length": float("nan")}, "mean_length"),
        ({"itemset_size": 0.5}, "itemset_size"),
        ({"n_events": 10**8}, "n_events"),
        ({"repetition": 2}, "repetition"),
        ({"corruption": 1}, "corruption"),
        ({"seed": -1}, "seed"),
    ],
)
def test_a_bad_parameter_is_named(options, cause):
    with pytest.raises(rr.InputError, match=cause):
        generate(**options)


def test_the_samples_are_what_the_script_records(tmp_path):
    script = Path(__file__).parents[1] / "examples" / "record_sample.py"
    subprocess.run([sys.executable, script, tmp_path], check=True)
    for path in (datasets.SAMPLE_PATH, datasets.FAULTY_SAMPLE_PATH):
        assert (tmp_path / path.name).read_text() == path.read_text()


def test_only_the_second_batch_has_faults():
    def faults(db):
        return Counter(a for trace in db.values() for a, b in PAIRS if trace.count(a) != trace.count(b))

    assert not faults(datasets.sample())
    assert faults(datasets.faulty_sample()) == {"lock.acquire": 1, "file.open": 1, "db.begin": 1}
    assert set(datasets.faulty_sample().alphabet) <= set(datasets.sample().alphabet)


def test_the_samples_load_without_numpy():
    code = "import sys, recrules as rr; rr.datasets.sample(); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
