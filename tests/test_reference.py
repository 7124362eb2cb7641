import inspect
import random
import sys
from fractions import Fraction

import brute_force
import pytest

import recrules as rr
from recrules.reference import gsp, lkl08, ma_d

TABLE_III = [list("abecbdcd"), list("acbeaedcbd")]
EVENTS = ["a", "b", 10, 9, "B"]


def rows(rules):
    return [(r.premise, r.consequent, r.support, r.instance_support, r.satisfied, r.triggered) for r in rules]


def measures(rules):
    return {f"{''.join(row[0])} -> {''.join(row[1])}": row[2:] for row in rows(rules)}


def plain_sequences(rng):
    events = EVENTS[: rng.randint(1, 5)]
    return [rng.choices(events, k=rng.randint(0, 8)) for _ in range(rng.randint(1, 5))]


def itemset_sequences(rng):
    return [
        [set(rng.sample(EVENTS, rng.randint(1, 3))) for _ in range(rng.randint(1, 4))]
        for _ in range(rng.randint(1, 6))
    ]


def candidates_examined(algorithm, *arguments, **options):
    held = []
    algorithm(*arguments, **options, on_candidate=held.append)
    return len(held)


@pytest.mark.parametrize("seed", range(10))
def test_lkl08_equals_brute_force_under_every_option(seed):
    rng = random.Random(seed)
    for _ in range(100):
        sequences = plain_sequences(rng)
        present = [event for event in EVENTS if any(event in sequence for sequence in sequences)]
        thresholds = rng.randint(1, 3), Fraction(rng.randint(0, 6), 6)
        options = {
            "min_instance_support": rng.randint(2, 4),
            "max_premise": rng.randint(1, 3),
            "max_consequent": rng.randint(1, 3),
            "premise_has": rng.sample(present, min(len(present), rng.randint(1, 2))),
            "consequent_has": rng.sample(present, min(len(present), rng.randint(1, 2))),
            "exclude": rng.sample(present, min(len(present), 1)),
            "keep": "all",
            "top": rng.randint(1, 8),
        }
        options = {name: value for name, value in options.items() if rng.random() < 0.25}
        expected = brute_force.rules(sequences, *thresholds, **options)
        assert rows(lkl08(sequences, *thresholds, **options)) == expected, (sequences, thresholds, options)


def test_lkl08_on_the_papers_running_example():
    significant = measures(lkl08(TABLE_III, 2, 0.5, keep="all"))
    non_redundant = measures(lkl08(TABLE_III, 2, 0.5))
    assert (len(significant), len(non_redundant)) == (253, 20)
    assert non_redundant["ab -> cd"] == (2, 3, 3, 4)  # Example 4
    assert significant["ab -> ecd"][2:] == (2, 4)  # Example 8
    assert "ab -> c" in significant.keys() - non_redundant.keys()  # Example 5


def test_lkl08_compares_confidences_by_value():
    assert "b -> c" not in measures(lkl08([list("abbc")] * 2, 2, 1.0))


def test_lkl08_does_not_prune_by_instance_support():
    found = measures(lkl08(TABLE_III, 2, 0.5, 3, keep="all"))
    assert "a -> becb" not in found
    assert found["a -> becbd"][1] == 3


def test_lkl08_judges_redundancy_within_the_constraints():
    assert list(measures(lkl08([list("abc")], 1, 1.0, premise_has="b"))) == ["ab -> c"]
    found = measures(lkl08([list("abc")], 1, 1.0, max_premise=1, max_consequent=1))
    assert list(found) == ["a -> b", "a -> c", "b -> c"]


def test_lkl08_finds_a_witness_that_is_two_events_longer():
    assert "b -> a" not in measures(lkl08([list("bacc")], 1, 1.0))


@pytest.mark.parametrize("seven", [7, 0.07, "7%", Fraction(7, 100)])
def test_thresholds_are_exact_in_every_form(seven):
    sequences = [["a", "b"]] * 7 + [["c", "d"]] * 6 + [[]] * 87
    assert list(measures(lkl08(sequences, seven, "100%"))) == ["a -> b"]
    assert gsp(sequences, seven) == ma_d({}, sequences, seven) == {("a", "b"): 7, ("a",): 7, ("b",): 7}


@pytest.mark.parametrize(
    "options",
    [
        {"min_support": 0},
        {"min_confidence": 90},
        {"min_instance_support": 0.5},
        {"max_premise": 0},
        {"premise_has": "absent"},
        {"exclude": ["absent"]},
        {"keep": "closed"},
        {"top": True},
    ],
)
def test_lkl08_names_a_bad_argument(options):
    with pytest.raises(rr.InputError, match=next(iter(options))):
        lkl08(TABLE_III, **{"min_support": 1, "min_confidence": 1, **options})


def test_lkl08_refuses_itemsets():
    with pytest.raises(rr.InputError, match="flatten"):
        lkl08([[{"x", "y"}, {"z"}]], 1, 1)


def test_long_patterns_need_no_recursion():
    sequences = [["start"] + ["a"] * 120]
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(len(inspect.stack()) + 60)
    try:
        rules, patterns = lkl08(sequences, 1, 1.0), gsp(sequences, 1)
    finally:
        sys.setrecursionlimit(limit)
    assert rules[0].consequent == ("a",) * 120
    assert len(patterns) == 241


@pytest.mark.parametrize("option", [{"top": 1}, {"premise_has": "e"}, {"consequent_has": "e"}])
def test_lkl08_options_cut_the_search(option):
    everything = candidates_examined(lkl08, TABLE_III, 1, 0.5)
    assert candidates_examined(lkl08, TABLE_III, 1, 0.5, **option) < everything


def test_lkl08_prunes_by_theorem_2():
    chain = [list(range(40))]
    assert len(lkl08(chain, 1, 1.0)) == 1
    assert candidates_examined(lkl08, chain, 1, 1.0) < 40**3


@pytest.mark.parametrize("make", [plain_sequences, itemset_sequences])
def test_gsp_equals_brute_force(make):
    rng = random.Random(0)
    for _ in range(150):
        sequences, count = make(rng), rng.randint(1, 3)
        assert list(gsp(sequences, count).items()) == brute_force.patterns(sequences, count), sequences


def test_gsp_counts_only_what_survives_the_join_and_the_prune():
    # Three items; nine pairs and three itemsets; then `(x y) z` alone, as `x z` and `y z` are frequent.
    assert candidates_examined(gsp, [[{"x", "y"}, {"z"}]], 1) == 3 + 12 + 1


@pytest.mark.parametrize("make", [plain_sequences, itemset_sequences])
@pytest.mark.parametrize("drops_sequences", [False, True])
def test_ma_d_equals_mining_afresh(make, drops_sequences):
    rng = random.Random(1)
    for _ in range(100):
        sequences, share = make(rng), Fraction(rng.randint(2, 6), 6)
        remaining = [
            sequence[:1] + [element for element in sequence[1:] if rng.random() < 0.8]
            for sequence in sequences
            if not drops_sequences or rng.random() < 0.6
        ]
        old_count, count = (max(1, -(-share * len(data) // 1)) for data in (sequences, remaining))
        for told in (None, old_count):
            found = ma_d(gsp(sequences, share), remaining, share, old_min_count=told)
            assert list(found.items()) == brute_force.patterns(remaining, count), (sequences, remaining)


def test_ma_d_only_recounts_when_transactions_go():
    old = gsp([list("abc"), list("abc"), list("d")], 2)
    remaining = [list("abc"), list("ac"), list("d")]
    assert ma_d(old, remaining, 2) == {("a", "c"): 2, ("a",): 2, ("c",): 2}
    assert candidates_examined(ma_d, old, remaining, 2) == len(old)


def test_ma_d_finds_new_patterns_when_sequences_go():
    old = gsp([list("ab"), list("ab"), list("cd"), list("e")], 0.5)
    new = ma_d(old, [list("ab"), list("cd")], 0.5)
    assert new.keys() - old.keys() == {("c",), ("d",), ("c", "d")}


@pytest.mark.parametrize(
    "search",
    [
        lambda data, **options: lkl08(data, 2, 0.5, **options),
        lambda data, **options: gsp(data, 2, **options),
        lambda data, **options: ma_d({}, data, 2, **options),
    ],
    ids=["lkl08", "gsp", "ma_d"],
)
class TestEveryAlgorithm:
    def test_takes_lists_mappings_and_databases(self, search):
        by_id = dict(zip("xy", TABLE_III, strict=True))
        assert search(TABLE_III) == search(by_id) == search(rr.Database(by_id))
        assert not search([])

    def test_can_be_stopped_by_its_callback(self, search):
        def stop(held):
            if held >= 5:
                raise rr.LimitError(f"{held} held")

        with pytest.raises(rr.LimitError, match="5 held"):
            search(TABLE_III, on_candidate=stop)
