"""Thresholds are exact, mistakes are named, and an empty answer explains itself."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

import recrules as rr
from recrules import _arguments

PAIR = [["a", "b"]]


@pytest.mark.parametrize(
    ("threshold", "sequences", "count"),
    [
        (0.07, 100, 7),
        (5 / 6, 6, 5),
        ("7%", 100, 7),
        ("0.5%", 1001, 6),
        (Fraction(1, 3), 10, 4),
        (1, 10, 1),
        (1.0, 10, 10),
        (np.int64(3), 10, 3),
        (np.float64(0.3), 10, 3),
        (1e-300, 10, 1),
    ],
)
def test_support_is_exact(threshold, sequences, count):
    assert _arguments.support_count(threshold, sequences) == count


def test_a_share_counts_empty_sequences():
    assert not rr.mine([["a", "b"], [], []], min_support=0.5)


def test_a_float_is_the_simplest_fraction_that_rounds_to_it():
    for whole in range(1, 80):
        assert all(_arguments.share(part / whole, "x") == Fraction(part, whole) for part in range(whole + 1))
    rng = random.Random(0)
    assert all(float(_arguments.share(value, "x")) == value for value in (rng.random() for _ in range(200)))


def test_confidence_is_compared_exactly():
    db = [["a", "b"]] * 3 + [["a"]] * 7
    assert len(rr.mine(db, min_confidence=0.3)) == 1
    assert not rr.mine(db, min_confidence=math.nextafter(0.3, 1))
    assert not rr.mine(db, min_confidence=Fraction(3, 10) + Fraction(1, 10**40))
    assert len(rr.mine(db, min_confidence=Fraction(3, 10) - Fraction(1, 10**40))) == 1


@pytest.mark.parametrize(
    ("name", "value"),
    [("min_support", value) for value in (0, -1, 2.5, 0.0, math.nan, math.inf, True, "many", "101%", "5")]
    + [("min_confidence", value) for value in (90, -0.1, math.nan, True, None)]
    + [("min_instance_support", value) for value in (0, 0.5, 2.0)]
    + [
        ("max_premise", 0),
        ("max_consequent", "2"),
        ("top", 0),
        ("keep", "closed"),
        ("algorithm", "apriori"),
        ("premise_has", "z"),
        ("consequent_has", [1.5]),
        ("exclude", ["a", "z"]),
        ("n_jobs", 0),
        ("timeout", -1),
        ("max_memory", "lots"),
        ("client", "tcp://somewhere"),
    ],
)
def test_a_bad_argument_is_named(name, value):
    with pytest.raises(rr.InputError, match=name):
        rr.mine(PAIR, **{name: value})


def test_a_misspelt_event_gets_a_suggestion():
    with pytest.raises(ValueError, match="did you mean 'unlock'"):
        rr.mine([["lock", "unlock"]], consequent_has="unlok")


@pytest.mark.parametrize("algorithm", ["sweep", "bob", "lkl08"])
def test_itemsets_must_be_flattened(algorithm):
    with pytest.raises(rr.InputError, match="flatten"):
        rr.mine([[{"x", "y"}, {"z"}]], algorithm=algorithm)


@pytest.mark.parametrize(
    ("size", "count"), [(5, 5), ("2GB", 2 * 10**9), ("1.5 mb", 1_500_000), ("1KiB", 1024)]
)
def test_sizes(size, count):
    assert _arguments.byte_count(size, "x") == count


@pytest.mark.parametrize(
    ("db", "options", "reason"),
    [
        ([], {}, "no sequences"),
        ([["a"], [], ["b"]], {}, "no sequence holds two events"),
        ([["a", "b"], ["a", "b"], ["c"]], {"min_support": 3}, "in more than 2"),
        ([["a", "b"], ["a"]], {}, "reaches confidence 0.9"),
        (PAIR, {"premise_has": "b"}, "that meets premise_has"),
        (PAIR, {"min_instance_support": 5}, "5 or more instances"),
        ([["a", "b", "c"]], {"premise_has": "a", "exclude": "a"}, "exclude removes"),
    ],
)
def test_an_empty_result_says_why(db, options, reason):
    rules = rr.mine(db, **options)
    assert len(rules) == 0
    assert reason in rules.note
    assert reason in " ".join(repr(rules).split())
