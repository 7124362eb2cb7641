"""`learn` against the definitions, and the way it tunes itself."""

import random
from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise, product

import pytest

import recrules as rr
from recrules.cli import main
from recrules.rule import KINDS

ROUNDS = 120


def contains(sequence, pattern):
    rest = iter(sequence)
    return all(event in rest for event in pattern)


@cache
def violates(sequence, kind, premise, consequent):
    if kind.endswith("before"):
        sequence, premise, consequent = sequence[::-1], premise[::-1], consequent[::-1]
    ends = [at for at, event in enumerate(sequence) if event == premise[-1]]
    if kind.startswith("paired"):
        return any(sequence[at:].count(premise) > sequence[at:].count(consequent) for at in ends)
    return any(
        contains(sequence[:at], premise[:-1]) and not contains(sequence[at + 1 :], consequent) for at in ends
    )


def dependable(sequences, kind, min_support, min_reliability, max_premise, max_consequent):
    """Every dependable rule, and its obeying and triggering sequences. Events are letters."""

    def parts(longest):
        return {
            "".join(part) for s in set(sequences) for n in range(longest) for part in combinations(s, n + 1)
        }

    paired = kind.startswith("paired")
    found = {}
    for premise, consequent in product(
        parts(1 if paired else max_premise), parts(1 if paired else max_consequent)
    ):
        triggering = [s for s in sequences if contains(s, premise)]
        obeying = [s for s in triggering if not violates(s, kind, premise, consequent)]
        support = (
            sum(premise != consequent and s.count(premise) > 1 for s in obeying) if paired else len(obeying)
        )
        if support >= min_support and len(obeying) >= min_reliability * len(triggering):
            found[kind, premise, consequent] = len(obeying), len(triggering)
    return found


def learn(sequences, **options):
    return rr.learn([list(sequence) for sequence in sequences], **options)


def spelled(rules):
    return {(r.kind, "".join(r.premise), "".join(r.consequent)): (r.obeying, r.triggering) for r in rules}


def mutated(rng, sequence, events):
    letters = list(sequence)
    for _ in range(rng.choice([0, 0, 1, 1, 2, 3])):
        at = rng.randint(0, len(letters))
        letters[at : at + rng.randint(0, 1)] = rng.choices(events, k=rng.randint(0, 1))
    return "".join(letters)


def random_case(rng, kind):
    """Variations on a few sequences, so that many rules hold and many nearly do."""
    events = "abcdef"[: rng.randint(2, 6 if kind.startswith("paired") else 4)]
    themes = ["".join(rng.choices(events, k=rng.randint(2, 7))) for _ in range(rng.randint(1, 3))]
    if rng.random() < 0.25:
        themes = ["".join(rng.sample("abcde", 5))]
    if kind.startswith("paired") and rng.random() < 0.6:
        themes = [rng.choice([theme * 2, "".join(event * 2 for event in theme)]) for theme in themes]
    sequences = [mutated(rng, rng.choice(themes), events) for _ in range(rng.randint(1, 9))]
    setting = {
        "min_support": rng.choice([1, 1, 2, 3, len(sequences)]),
        "min_reliability": rng.choice([1, 1, Fraction(9, 10), Fraction(3, 4), Fraction(1, 2), 0]),
        "max_premise": rng.choice([1, 2, 2, 3, 4]),
        "max_consequent": rng.choice([1, 2, 2, 3, 4]),
    }
    return events, sequences + rng.choices(sequences, k=rng.randint(0, 4)), setting


@pytest.mark.parametrize("kind", KINDS)
def test_a_sequence_violates_a_dependable_rule_exactly_if_it_violates_a_learned_one(kind):
    rng, dropped = random.Random(kind), 0
    for _ in range(ROUNDS):
        events, sequences, setting = random_case(rng, kind)
        everything = dependable(sequences, kind, **setting)
        learned = spelled(learn(sequences, kinds=kind, **setting))
        assert learned.items() <= everything.items(), (sequences, setting)
        dropped += len(everything) - len(learned)

        # The hardest cases obey all learned rules, so most are made by changing one that does.
        obeying = ["", *sequences]
        for _ in range(150):
            new = mutated(rng, rng.choice(obeying), events)[:16]
            if new not in obeying[len(sequences) + 1 :] and not any(violates(new, *rule) for rule in learned):
                assert not any(violates(new, *rule) for rule in everything), (sequences, setting, new)
                obeying.append(new)
        violates.cache_clear()
    assert dropped > ROUNDS / 10


@pytest.mark.parametrize("kind", KINDS)
def test_false_alarms_are_those_of_learning_without_each_sequence(kind):
    rng, total = random.Random(f"alarms {kind}"), 0
    for _ in range(ROUNDS):
        _, sequences, setting = random_case(rng, kind)
        sequences *= rng.choice([1, 1, 3])
        sequences += [mutated(rng, sequence, "ab") for sequence in sequences[:8]]
        left_open = rng.choice([[], ["min_support"], ["min_support", "max_premise", "max_consequent"]])
        rules = learn(sequences, kinds=kind, **{**setting, **dict.fromkeys(left_open)})
        setting.update({name: rules.parameters[name] for name in left_open})
        assert spelled(rules) == spelled(learn(sequences, kinds=kind, **setting)), (sequences, setting)

        if setting["min_support"] == len(sequences):
            setting["min_support"] -= 1
        expected = 0
        for sequence in set(sequences):
            others = list(sequences)
            others.remove(sequence)
            if any(violates(sequence, *rule) for rule in spelled(learn(others, kinds=kind, **setting))):
                expected += sequences.count(sequence)
        assert rules.parameters["false_alarms"] == expected, (sequences, setting, left_open)
        total += expected
    assert total > ROUNDS / 10


def test_long_loops_and_many_rows_give_the_rules_of_the_definition():
    rng = random.Random(5)
    bodies = ["ab", "acb", "aabb", "acdb", "cd", "ccdd"]
    sequences = ["s" + "".join(rng.choices(bodies, k=rng.randint(5, 25))) + "ef" for _ in range(700)]
    sequences += [*sequences[:40] * 6, "sabaef", "sbaabfe"]
    spec = learn(sequences, min_support=100, min_reliability=0.99, max_premise=2, max_consequent=2)
    assert {rule.kind for rule in spec} == set(KINDS)
    assert all(rule.obeying >= 0.99 * rule.triggering for rule in spec)
    rules = spelled(spec)
    assert rules["paired", "a", "b"] == (940, 942)
    assert rules["eventually", "e", "f"] == (941, 942)
    assert ("eventually", "s", "cd") in rules


@pytest.mark.parametrize("limit", [2, 6])
def test_a_chain_needs_only_its_links(limit):
    chain = list(range(300))
    spec = rr.learn(
        [chain] * 20, min_reliability=0.99, max_premise=2, max_consequent=limit, kinds="eventually"
    )
    assert [(*rule.premise, *rule.consequent) for rule in spec] == list(pairwise(chain))


def test_a_large_protocol_is_learned_although_no_answer_is_short():
    loops = [[f"{name}{step}" for step in range(30)] * 2 for name in "abc"]
    spec = rr.learn(loops * 10)
    assert (len(spec), spec.parameters["min_support"]) == (4 * 3 * 29, 10)


def test_pairing_needs_a_trigger_that_repeats():
    assert not learn(["lu"] * 20, kinds="paired")
    assert spelled(learn(["lluu", "lulu"] * 10, kinds=["paired", "paired-before"])) == {
        ("paired", "l", "u"): (20, 20),
        ("paired-before", "u", "l"): (20, 20),
    }


def noisy(count, seed=0):
    rng = random.Random(seed)
    return [
        "".join([*rng.sample("abcdefghijkl", 4), "O", *rng.sample("mnopqrst", 3), "C"]) for _ in range(count)
    ]


def test_neither_threads_nor_order_change_the_answer():
    sequences = noisy(400) + ["OC"] * 100
    first = learn(sequences, n_jobs=1)
    for order in (sorted(sequences), sequences[::-1]):
        other = learn(order, n_jobs=3)
        assert list(spelled(other).items()) == list(spelled(first).items())
        assert other.parameters == first.parameters


def test_tuning_drops_rules_that_hold_by_chance():
    def flagged(spec):
        return sum(any(violates(new, *rule) for rule in spelled(spec)) for new in noisy(200, seed=1))

    tuned = learn(noisy(60))
    assert ("eventually", "m", "C") in spelled(tuned)
    assert tuned.parameters["tuned"] == ["min_support", "max_premise", "max_consequent"]
    assert flagged(tuned) <= 6
    assert flagged(learn(noisy(60), min_support=3, max_premise=2, max_consequent=2)) > 50


@pytest.mark.parametrize(
    ("sequences", "options", "advice"),
    [
        ([], {}, "no sequences"),
        (["ab"] * 3, {"min_support": 4}, "more than the 3 sequences"),
        (["ab"] * 20 + ["ba"] * 10, {}, "try min_reliability=0.666"),
        (["a", "b", ""], {}, "lower min_support"),
        (["ab"] * 20, {"kinds": "paired"}, "add other kinds"),
        (
            ["ab"] * 10 + ["cd"] * 10 + ["ef"] * 10 + ["gh"] * 10 + ["c", "e", "g"],
            {},
            "set min_support=10, max_premise=2",
        ),
    ],
)
def test_an_empty_answer_says_what_to_try(sequences, options, advice):
    spec = learn(sequences, **options)
    assert len(spec) == 0
    assert advice in spec.note


@pytest.mark.parametrize(
    "options",
    [{"kinds": ()}, {"kinds": "after"}, {"min_support": 0}, {"min_reliability": 2}, {"max_premise": 0}],
)
def test_bad_settings_are_refused(options):
    with pytest.raises(rr.InputError, match=next(iter(options)).removesuffix("s")):
        learn(["ab"], **options)


def test_itemsets_are_refused():
    with pytest.raises(rr.InputError, match="flatten"):
        rr.learn([[{"a", "b"}, {"c"}]])


@pytest.mark.parametrize("limit", [{"timeout": 0.2}, {"max_memory": "5MB"}])
def test_an_exploding_search_keeps_to_its_budget(limit):
    rng = random.Random(0)
    sequences = [rng.choices(range(20), k=2000) for _ in range(5)]
    with pytest.raises(rr.LimitError, match=f"{next(iter(limit))}=.*lower max_premise"):
        rr.learn(sequences, min_support=1, min_reliability=0.2, max_consequent=9, **{"timeout": 20, **limit})


def test_the_command_writes_rules_that_check_reads(tmp_path, capsys):
    good, bad, rules = tmp_path / "good.txt", tmp_path / "bad.txt", str(tmp_path / "rules.json")
    good.write_text("lock use unlock\nlock unlock\n" * 10)
    bad.write_text("lock use\n")
    assert main(["learn", str(good), "--kinds", "eventually,paired", "-o", rules]) == 0
    assert "min_support=10" in capsys.readouterr().err
    assert list(rr.RuleSet.load(rules)) == [rr.Rule("lock", "unlock"), rr.Rule("use", "unlock")]
    assert [main(["check", rules, str(path)]) for path in (good, bad)] == [0, 1]
