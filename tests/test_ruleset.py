"""Rules, sets of rules and their verbs."""

import pickle
import subprocess
import sys
from fractions import Fraction
from random import Random

import naive_check as naive
import pytest

import recrules as rr

SEQUENCES = [Random(seed).choices("abcd", k=seed % 9) for seed in range(100)]


@pytest.fixture(scope="module")
def mined():
    rules = rr.mine(SEQUENCES, min_support=2, min_confidence=0.1)
    assert len(rules) > 300
    return rules


def test_rules_are_equal_by_kind_and_sides(mined):
    rule = mined[0]
    assert {rule} == {rr.Rule(rule.premise, rule.consequent)}
    assert rule != rr.Rule(rule.premise, rule.consequent, kind="before")
    assert rr.Rule("lock", "unlock").premise == ("lock",)
    with pytest.raises(AttributeError):
        rule.support = 1


@pytest.mark.parametrize(
    "make",
    [
        lambda: rr.Rule([], "a"),
        lambda: rr.Rule("a", [1.5]),
        lambda: rr.Rule({"a", "b"}, "c"),
        lambda: rr.Rule("a", "b", kind="later"),
        lambda: rr.Rule("a", "a", kind="paired"),
        lambda: rr.Rule(["a", "b"], "c", kind="paired-before"),
        lambda: rr.RuleSet([("a", "b")]),
        lambda: rr.RuleSet([rr.Rule(7, "7")]),
        lambda: rr.RuleSet([rr.Rule("a", "b")]).sort("support"),
        lambda: rr.RuleSet([rr.Rule("a", "b")]).sort("colour"),
        lambda: rr.RuleSet([rr.Rule("a", "b")]).filter(min_colour=1),
        lambda: rr.RuleSet([rr.Rule("a", "b")]).lift(),
    ],
)
def test_mistakes_are_input_errors(make):
    with pytest.raises(rr.InputError):
        make()


def test_a_set_is_a_sequence(mined):
    listed = list(mined)
    assert [mined[at] for at in range(-len(mined), 0)] == listed
    assert list(mined[5:200:7]) == listed[5:200:7]
    assert list(mined[[3, 1, -1]]) == [listed[3], listed[1], listed[-1]]
    assert list(mined[mined.to_pandas()["support"] > 9]) == [rule for rule in listed if rule.support > 9]
    assert listed[7] in mined
    assert listed[7] not in mined[8:]
    assert mined[:9] + mined[9:] == mined == rr.RuleSet(listed)
    with pytest.raises(IndexError):
        mined[len(mined)]


@pytest.mark.parametrize(
    ("conditions", "wanted"),
    [
        ({"min_support": 0.07}, lambda r: r.support >= 7),
        ({"max_support": "7.5%", "min_triggered": 30}, lambda r: r.support <= 7 and r.triggered >= 30),
        ({"min_confidence": 1 / 3}, lambda r: 3 * r.satisfied >= r.triggered),
        ({"max_confidence": 1 / 3}, lambda r: 3 * r.satisfied <= r.triggered),
        ({"min_confidence": Fraction(1, 3) + Fraction(1, 10**30)}, lambda r: 3 * r.satisfied > r.triggered),
        ({"max_confidence": Fraction(1, 3) - Fraction(1, 10**30)}, lambda r: 3 * r.satisfied < r.triggered),
        ({"min_density": 0.75, "max_premise": 2}, lambda r: r.density >= 0.75 and len(r.premise) <= 2),
        (
            {"min_length": 4, "has": ["a", "b"]},
            lambda r: r.length >= 4 and {"a", "b"} <= {*r.premise, *r.consequent},
        ),
        ({"premise_has": "a", "consequent_has": "b"}, lambda r: "a" in r.premise and "b" in r.consequent),
        ({"exclude": "c", "kind": "eventually"}, lambda r: "c" not in r.premise + r.consequent),
        ({"min_lift": 1.1}, lambda r: r.lift >= 1.1),
    ],
)
def test_filters_are_exact(mined, conditions, wanted):
    kept = list(mined.filter(**conditions))
    assert kept == [rule for rule in mined if wanted(rule)]
    assert 0 < len(kept) < len(mined)


def test_an_empty_set_says_why(mined):
    assert "passed the filter" in repr(mined.filter(kind="paired"))
    assert mined[:0].to_pandas().shape[0] == mined[:0].to_polars().height == 0
    with pytest.raises(rr.InputError, match="typo"):
        mined.filter(has="typo")


def test_sorting_is_descending_and_stable(mined):
    assert list(mined.sort("length", "confidence")) == sorted(mined, key=lambda r: (-r.length, -r.confidence))
    assert list(mined.sort("density", descending=False)) == sorted(mined, key=lambda r: r.density)


@pytest.mark.parametrize("seed", range(15))
def test_lift_follows_its_formula(seed):
    rules, sequences = naive.random_case(Random(seed), rules=4)
    measured = rr.RuleSet(rules).measure(sequences)
    for rule, lift in zip(measured, measured.lift(), strict=True):
        turned = [naive.upright(rule, sequence) for sequence in sequences]
        later = [
            naive.contains(events[at + 1 :], then) for _, then, events in turned for at in range(len(events))
        ]
        if rule.triggered and any(later):
            assert lift == rule.lift == pytest.approx(rule.confidence / (sum(later) / len(later)))
        else:
            assert (rule.lift, str(lift)) == (None, "nan")


def test_a_consequent_that_ends_every_trace_sinks():
    rules = rr.mine(
        [["x", "lock", "unlock", *"pqrs", "end"]] * 3, min_support=3, keep="all", max_consequent=1
    )
    ranked = rules.filter(max_premise=1, premise_has="lock").sort("lift")
    assert (ranked[0].consequent, ranked[-1].consequent) == (("unlock",), ("end",))


def test_evidence_adds_up_to_the_numbers(mined):
    for rule in mined.measure(SEQUENCES)[::40]:
        evidence = rule.evidence()
        assert evidence.supporting == tuple(
            at
            for at, events in enumerate(SEQUENCES)
            if naive.contains(events, rule.premise + rule.consequent)
        )
        sizes = map(len, (evidence.supporting, evidence.obeying, evidence.triggering, evidence.violations))
        assert tuple(sizes) == (rule.support, rule.obeying, rule.triggering, rule.triggered - rule.satisfied)


def test_measuring_agrees_with_mining(mined):
    columns = list(mined.to_pandas().columns)
    assert mined.measure(SEQUENCES).to_pandas()[columns].equals(mined.to_pandas())


def test_comparing_two_sets(mined):
    new = rr.mine(SEQUENCES[30:], min_support=3, min_confidence=0.3)
    changes = mined.compare(new)
    assert (set(changes.appeared), set(changes.vanished)) == (set(new) - set(mined), set(mined) - set(new))
    assert changes.before == changes.after
    assert [rule.support for rule in changes.after] == [
        new[new.index(rule)].support for rule in changes.after
    ]


def test_frames_hold_the_attributes(mined):
    frame = mined.to_pandas(lift=True)
    for name in frame.columns:
        assert frame[name].tolist() == [getattr(rule, name) for rule in mined]
        column = mined.to_polars(lift=True)[name].to_list()
        assert [tuple(cell) if isinstance(cell, list) else cell for cell in column] == frame[name].tolist()
    assert rr.RuleSet([rr.Rule(1, [2, 3])]).to_polars().row(0)[:2] == ([1], [2, 3])
    assert rr.RuleSet([rr.Rule(1, "a")]).to_pandas()["premise"][0] == (1,)


def test_frames_and_parquet_need_no_pyarrow(tmp_path):
    script = (
        "import sys; sys.modules['pyarrow'] = None; import recrules as rr; "
        "rules = rr.RuleSet([rr.Rule('a', 'b')]); report = rules.check([['a']]); "
        "[(x.to_pandas(), x.to_polars(), x.save('out.parquet')) for x in (rules, report)]"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path)


def test_pickles_keep_the_numbers_and_leave_the_data(mined):
    copy = pickle.loads(pickle.dumps(mined))
    assert copy.to_pandas().equals(mined.to_pandas())
    assert (copy.parameters, copy.check(SEQUENCES).ok) == (mined.parameters, True)
    assert pickle.loads(pickle.dumps(mined[3])).support == mined[3].support
    assert len(pickle.dumps(mined[:1])) < 1000


def test_text_is_bounded_and_cannot_act_on_a_terminal(mined):
    assert len(repr(mined).splitlines()) < 25
    assert "first 20" in repr(mined)
    odd = rr.RuleSet([rr.Rule("\x1b[2J", ["x" * 500] * 500)])
    for text in (repr(odd), repr(odd.check([["\x1b[2J"]]))):
        assert "\x1b" not in text
        assert len(text) < 2000
