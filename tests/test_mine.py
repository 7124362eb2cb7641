"""Every algorithm, layout and instruction set against the definitions."""

import random
from fractions import Fraction

import brute_force
import pytest
from conftest import ENGINES, rows

import recrules as rr

WORKED_CASE = [list("abecbdcd"), list("acbeaedcbd")]
ALGORITHMS = ["sweep", "bob", "lkl08"]


def words(*lines):
    return [line.split() for line in lines]


def by_text(rules):
    return {f"{' '.join(r.premise)} -> {' '.join(r.consequent)}": r for r in rules}


def random_options(rng, db):
    """Thresholds, and each further option now and then."""
    events = sorted({event for sequence in db for event in sequence})
    options = {
        "min_instance_support": rng.randint(1, 5),
        "max_premise": rng.randint(1, 3),
        "max_consequent": rng.randint(1, 3),
        "premise_has": rng.sample(events, min(len(events), rng.randint(1, 2))),
        "consequent_has": rng.sample(events, min(len(events), rng.randint(1, 2))),
        "exclude": rng.sample(events, min(len(events), 1)),
        "keep": "all",
        "top": rng.randint(1, 12),
    }
    return {name: value for name, value in options.items() if rng.random() < 0.2}


@pytest.mark.parametrize("seed", range(12))
def test_small_databases_match_the_brute_force(seed, monkeypatch):
    rng = random.Random(seed)
    answers = 0
    for _ in range(40):
        alphabet = "abcde"[: rng.randint(1, 5)]
        db = [rng.choices(alphabet, k=rng.randint(0, 8)) for _ in range(rng.randint(1, 5))]
        db += rng.choices(db, k=rng.randint(0, 2))
        support, confidence = rng.randint(1, 3), Fraction(rng.randint(0, 6), 6)
        options = random_options(rng, db)
        expected = brute_force.rules(db, support, confidence, **options)
        answers += len(expected)
        options |= {"min_support": support, "min_confidence": confidence}
        assert rows(rr.mine(db, algorithm="lkl08", **options)) == expected, (db, options)
        for engine in ENGINES:
            monkeypatch.setenv("RECRULES_ENGINE", engine)
            for algorithm in ("sweep", "bob"):
                found = rr.mine(db, algorithm=algorithm, n_jobs=1, **options)
                assert rows(found) == expected, (db, options, engine, algorithm)
    assert answers > 100


def planted(rng, sequences, length, alphabet):
    """Noise of any length, with a few shared events and a loop in it, so that rules are few but real."""
    db = []
    for _ in range(sequences):
        sequence = [rng.randrange(10, alphabet + 10) for _ in range(rng.randint(length // 8, length))]
        motif = [0] + [1, 2] * rng.randint(0, 2) + rng.sample([3, 4, 1], rng.randint(1, 3))
        for place, event in zip(sorted(rng.choices(range(len(sequence)), k=len(motif))), motif, strict=True):
            sequence[place] = event
        db.append(sequence)
    return db


@pytest.mark.parametrize(
    ("sequences", "length", "alphabet", "support", "limit"),
    [
        (90, 12, 6, 12, None),  # several groups of lanes, packed more than once
        (40, 100, 50, 17, None),  # several planes
        (40, 70, 100, 7, None),  # too many events for one word
        (50, 70, 400, 3, None),  # too many for one byte
        (20, 700, 30, 12, 1),  # long enough for the index
        (12, 700, 4000, 3, None),  # both
    ],
)
@pytest.mark.parametrize("seed", range(2))
def test_algorithms_agree_on_long_sequences_and_large_alphabets(
    sequences, length, alphabet, support, limit, seed, monkeypatch
):
    db = rr.Database(planted(random.Random(seed), sequences, length, alphabet))
    options = {"min_support": support, "min_confidence": 0.4, "max_premise": limit, "max_consequent": limit}
    expected = rows(rr.mine(db, algorithm="lkl08", **options))
    assert len(expected) > 10
    for engine in ENGINES:
        monkeypatch.setenv("RECRULES_ENGINE", engine)
        assert rows(rr.mine(db, **options)) == expected, engine
        assert rows(rr.mine(db, algorithm="bob", **options)) == expected, engine


@pytest.mark.parametrize("seed", range(8))
def test_long_loops_agree_across_layouts(seed, monkeypatch):
    """Fillers that must last across many words of positions."""
    rng = random.Random(seed)
    db = [list("abc"), list("abcabdc"), list("adbcab")]
    for _ in range(3):
        runs = [
            rng.choice(["ab", "abc", "adbc", "a", "b", "c"]) * rng.choice([1, 1, 2, 40, 90]) for _ in range(5)
        ]
        db.append(list("".join(runs)))
    options = {"min_support": 4, "min_confidence": rng.choice([0.1, 0.5, 0.8])}
    expected = rows(rr.mine(db, algorithm="lkl08", **options))
    assert expected
    for engine in ENGINES:
        monkeypatch.setenv("RECRULES_ENGINE", engine)
        assert rows(rr.mine(db, **options)) == expected, engine
        assert rows(rr.mine(db, algorithm="bob", **options)) == expected, engine


@pytest.mark.parametrize("options", [{}, {"top": 50}, {"max_premise": 2}])
def test_a_large_noisy_log_is_zoomed_in_on_without_loss(options):
    rng = random.Random(0)

    def trace():
        flow = rng.randrange(40)
        steps = [10 * flow + step for step in (0, 1, 2, 1, 3, 4, 5, 4, 6) if rng.random() < 0.85]
        for _ in range(9):
            steps.insert(rng.randint(0, len(steps)), 1000 + rng.randrange(100))
        return steps

    db = rr.Database([trace() for _ in range(20_000)])
    options |= {"min_support": 250, "min_confidence": 0.6}
    expected = rows(rr.mine(db, algorithm="bob", **options))
    assert len(expected) >= 50
    assert [rows(rr.mine(db, n_jobs=jobs, **options)) for jobs in (1, 4)] == [expected] * 2


def test_an_alphabet_too_large_for_two_bytes():
    db = [[event, "x", event + 1] for event in range(70_000)] * 2
    rules = rr.mine(db, min_support=2, min_confidence=1)
    assert rows(rules) == [((0,), ("x", 1), 2, 2, 2, 2)] + [
        ((event, "x"), (event + 1,), 2, 2, 2, 2) for event in range(1, 70_000)
    ]


@pytest.mark.parametrize(
    "options", [{}, {"top": 500}, {"keep": "all", "max_premise": 2}, {"algorithm": "bob"}]
)
def test_threads_and_input_order_change_nothing(options):
    rng = random.Random(0)
    db = [rng.choices("abcdefgh", k=rng.randint(5, 25)) for _ in range(400)]
    options = {"min_support": 24, "min_confidence": 0.4, **options}
    expected = rows(rr.mine(db, n_jobs=1, **options))
    assert len(expected) >= 500
    for n_jobs in (2, 7):
        rng.shuffle(db)
        assert rows(rr.mine(db, n_jobs=n_jobs, **options)) == expected


def test_top_needs_no_threshold_where_the_full_answer_is_out_of_reach():
    rng = random.Random(1)
    db = [["start", *rng.choices("abcdef", k=rng.randint(2, 60)), "end"] for _ in range(300)]
    top = rr.mine(db, top=20, timeout=30)
    assert rows(top) == rows(rr.mine(db, min_support=top[19].support)[:20])


@pytest.mark.parametrize("algorithm", ALGORITHMS)
class TestThePaper:
    def test_running_example(self, algorithm):
        options = {"min_support": 2, "min_confidence": 0.5, "algorithm": algorithm}
        assert len(rr.mine(WORKED_CASE, keep="all", **options)) == 253
        rules = by_text(rr.mine(WORKED_CASE, **options))
        assert len(rules) == 20
        rule = rules["a b -> c d"]
        assert (rule.support, rule.instance_support, rule.satisfied, rule.triggered) == (2, 3, 3, 4)
        assert "a b -> c" not in rules

    def test_a_longer_consequent_lowers_confidence(self, algorithm):
        rules = by_text(
            rr.mine(WORKED_CASE, min_support=2, min_confidence=0, keep="all", algorithm=algorithm)
        )
        assert (rules["a b -> c d"].confidence, rules["a b -> e c d"].confidence) == (0.75, 0.5)

    def test_confidences_are_equal_by_value(self, algorithm):
        db = words("a b b c", "a b b c")
        everything = by_text(rr.mine(db, min_support=2, keep="all", algorithm=algorithm))
        assert (everything["b -> c"].triggered, everything["a -> b c"].triggered) == (4, 2)
        assert list(by_text(rr.mine(db, min_support=2, algorithm=algorithm))) == ["a -> b b c", "a -> b"]

    def test_instance_support_filters_and_never_prunes(self, algorithm):
        options = {"min_support": 2, "min_confidence": 0.5, "min_instance_support": 3, "keep": "all"}
        rules = by_text(rr.mine(WORKED_CASE, algorithm=algorithm, **options))
        assert "a -> b e c b" not in rules
        assert rules["a -> b e c b d"].instance_support == 3

    def test_an_event_before_the_premise_prunes_it(self, algorithm):
        assert list(by_text(rr.mine(words("x a b", "x a b"), algorithm=algorithm))) == ["x -> a b"]

    def test_an_event_after_the_consequent_does_not_prune_it(self, algorithm):
        rules = by_text(rr.mine(words("a b c c c d"), min_confidence=1, algorithm=algorithm))
        assert rules["a -> b c"].instance_support == 3

    def test_a_witness_beyond_a_length_limit_hides_nothing(self, algorithm):
        rules = rr.mine(words("a b c"), max_premise=1, max_consequent=1, algorithm=algorithm)
        assert list(by_text(rules)) == ["a -> b", "a -> c", "b -> c"]

    def test_single_insertions_do_not_decide_redundancy(self, algorithm):
        assert "b -> a" in by_text(
            rr.mine(words("b a c c"), max_premise=1, max_consequent=2, algorithm=algorithm)
        )
        assert "b -> a" not in by_text(rr.mine(words("b a c c"), algorithm=algorithm))

    def test_support_is_that_of_the_whole(self, algorithm):
        assert not rr.mine(words("a b", "a", "a"), min_support=2, min_confidence=0, algorithm=algorithm)

    def test_a_wanted_rule_is_not_hidden_behind_an_unwanted_one(self, algorithm):
        assert list(by_text(rr.mine(words("a b c"), premise_has="b", algorithm=algorithm))) == ["a b -> c"]

    def test_exclude_leaves_the_number_of_sequences_alone(self, algorithm):
        db = words("a b", "x", "x", "x")
        assert not rr.mine(db, min_support="50%", exclude="x", algorithm=algorithm)


def test_density_and_ranking():
    rules = rr.mine(WORKED_CASE, min_support=2, min_confidence=0.5)
    dense = rules.filter(min_density=0.81).sort("length", "support")
    wholes = [rule.premise + rule.consequent for rule in dense]
    assert 0 < len(dense) < len(rules)
    assert all(len(set(whole)) / len(whole) >= 0.81 for whole in wholes)
    assert list(map(len, wholes)) == sorted(map(len, wholes), reverse=True)


def test_integers_come_by_value_before_strings():
    rules = rr.mine([["b", "z"], ["B", "z"], [10, "z"], [9, "z"], [-1, "z"]], min_support=1)
    assert [rule.premise[0] for rule in rules] == [-1, 9, 10, "B", "b"]


def test_a_long_chain_is_one_rule():
    chain = [f"e{number}" for number in range(5000)]
    [rule] = rr.mine([chain, chain], min_support=2, timeout=60)
    assert (rule.premise, rule.consequent) == (("e0",), tuple(chain[1:]))
