"""`check`, the gate, partitions and the monitor, against the definitions."""

import pickle
from collections import Counter
from fractions import Fraction
from math import comb
from random import Random

import naive_check as naive
import pytest

import recrules as rr
from recrules import partitions

LOCK = rr.RuleSet([rr.Rule("lock", "unlock")])
SEEDS = range(60)


def case(seed):
    rules, sequences = naive.random_case(Random(seed))
    return rr.RuleSet([*rules, rr.Rule("a", "b")]), [*sequences, ["a"]]


def places(violations):
    return [(v.rule, v.sequence_id, v.position) for v in violations]


def expected_places(rules, sequences):
    return Counter(
        (rule, number, position)
        for rule in rules
        for number, sequence in enumerate(sequences)
        for position in naive.judge(rule, sequence)[1]
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_measures_verdicts_and_violations_follow_the_definitions(seed):
    rules, sequences = case(seed)
    for rule in rules.measure(sequences, n_jobs=1 + seed % 3):
        counts = (
            rule.support,
            rule.instance_support,
            rule.satisfied,
            rule.triggered,
            rule.obeying,
            rule.triggering,
        )
        assert counts == naive.measures(rule, sequences)
    assert rules.matrix(sequences).tolist() == [[naive.verdict(rule, s) for rule in rules] for s in sequences]
    report, expected = rules.check(sequences), expected_places(rules, sequences)
    assert Counter(places(report.violations)) == expected
    assert len(report.violations) == expected.total()
    assert report.violating_ids == {number for _, number, _ in expected}


@pytest.mark.parametrize("seed", SEEDS[:25])
def test_findings_explain_themselves(seed):
    rules, sequences = case(seed)
    for finding in rules.check(sequences).findings:
        rule, back = finding.rule, naive.looks_back(finding.rule)
        assert finding.first == finding.violations[0]
        for v in finding.violations[:20]:
            events = sequences[v.sequence_id]
            assert tuple(events[at] for at in v.matched) == rule.premise
            assert v.matched[0 if back else -1] == v.position
            spans = v.reached + v.matched if back else v.matched + v.reached
            assert list(spans) == sorted(set(spans))
            done = rule.consequent[v.missing_step + 1 :] if back else rule.consequent[: v.missing_step]
            assert tuple(events[at] for at in v.reached) == done
            if "paired" not in rule.kind:
                rest = events[: v.position] if back else events[v.position + 1 :]
                assert not naive.contains(rest, (v.missing, *done) if back else (*done, v.missing))
        obeying = [number for number, events in enumerate(sequences) if naive.verdict(rule, events) == 1]
        assert (finding.example and finding.example.sequence_id) == min(obeying, default=None)
        if finding.example:
            assert tuple(sequences[obeying[0]][at] for at in finding.example.reached) == rule.consequent
        assert finding.title in str(finding)


def test_many_blocks_batches_and_a_sequence_longer_than_a_lane():
    random = Random(1)
    events = list("abcdef")
    sequences = [random.choices(events, k=random.randrange(12)) for _ in range(6000)]
    sequences[2500] = ["a", *["b"] * 5000, "c", "a"]
    rules = rr.RuleSet([naive.random_rule(random, events) for _ in range(5000)])
    measured, matrix = rules.measure(sequences, n_jobs=3), rules.matrix(sequences, n_jobs=3)
    monitor = rules.monitor()
    for number in [2500, *range(0, 6000, 97)]:
        for event in sequences[number]:
            monitor.feed(number, event)
        names = {-1: "violated", 0: "not triggered", 1: "satisfied"}
        assert monitor.verdicts(number) == [names[cell] for cell in matrix[number].tolist()]
    assert [rule.obeying for rule in measured] == (matrix == 1).sum(axis=0).tolist()
    few = rules[::1000]
    short = sequences[:2500] + sequences[2501:]
    assert Counter(places(few.check(short, n_jobs=3).violations)) == expected_places(few, short)


def test_brackets_match_from_the_inside():
    rules = rr.RuleSet(
        [rr.Rule("lock", "unlock", kind="paired"), rr.Rule("unlock", "lock", kind="paired-before")]
    )
    report = rules.check([["lock", "lock", "unlock"], ["lock", "unlock", "unlock"]])
    assert set(places(report.violations)) == {(rules[0], 0, 0), (rules[1], 1, 2)}
    assert LOCK.check([["lock", "lock", "unlock"]]).ok


def test_events_match_by_text():
    report = rr.RuleSet([rr.Rule(7, 8)]).check([["7", "8"], ["7"]])
    assert report.violating_ids == {1}


def test_mined_rules_have_their_own_exceptions_on_their_own_data_and_pass():
    random = Random(2)
    sequences = [random.choices("abcd", k=8) for _ in range(40)]
    rules = rr.mine(sequences, min_support=8, min_confidence=0.5)
    report = rules.check(sequences)
    assert report.ok
    assert +Counter({rule: rule.triggered - rule.satisfied for rule in rules}) == Counter(
        violation.rule for violation in report.violations
    )
    assert report.findings
    assert rr.RuleSet([pickle.loads(pickle.dumps(rule)) for rule in rules]).check(sequences).ok


def trained(good, bad):
    return rr.mine([["a", "b"]] * good + [["a"]] * bad, min_support=1, min_confidence=0.1)


@pytest.mark.parametrize(
    ("trials", "failures"), [(5, 1), (5, 3), (60, 2), (60, 12), (60, 13), (400, 57), (9, 9)]
)
def test_the_gate_is_a_binomial_test_on_sequences(trials, failures):
    report = trained(90, 10).check([["a", "b"]] * (trials - failures) + [["a", "a", "a"]] * failures)
    rate = Fraction(1, 10)
    tail = sum(comb(trials, k) * rate**k * (1 - rate) ** (trials - k) for k in range(failures, trials + 1))
    assert report.findings[0].p_value == pytest.approx(float(tail), rel=1e-9)
    assert report.ok == (tail > Fraction(1, 100))


def test_the_gate_corrects_for_the_number_of_rules_with_exceptions():
    training = [["a", "b"]] * 90 + [["a"]] * 10
    today = [["a", "b"]] * 2 + [["a"]] * 3
    assert not rr.RuleSet([rr.Rule("a", "b")]).measure(training).check(today).ok
    two = rr.RuleSet([rr.Rule("a", "b"), rr.Rule("c", "d")]).measure([*training, ["c"], ["c", "d"]])
    assert two.check(today).ok


def test_any_violation_of_a_perfect_or_hand_written_rule_is_news():
    today = [["a", "b"]] * 999 + [["a"]]
    assert not trained(5, 0).check(today).ok
    assert trained(90, 10).check(today).ok
    both = trained(90, 10) + rr.RuleSet([rr.Rule("a", "b")])
    for mixed in (both, both[::-1], rr.RuleSet(both), rr.RuleSet([*trained(90, 10), rr.Rule("a", "b")])):
        assert [finding.is_news for finding in mixed.check(today).findings] == [True, False]


def test_unseen_events_are_findings_unless_the_rules_are_hand_written():
    today = [["a", "b"], ["a", "x", "b", "x"]]
    report = trained(5, 0).check(today)
    assert (report.ok, report.unseen_events, report.violating_ids, report.violations) == (
        False,
        {"x"},
        {1},
        [],
    )
    assert report.unseen.to_pandas()["position"].tolist() == [1, 3]
    assert rr.RuleSet([rr.Rule("a", "b")]).check(today).ok


def test_news_comes_before_known_exceptions():
    rules = rr.mine([["a", "b"]] * 5 + [["a"]] * 5 + [["c", "d"]] * 5, min_support=5, min_confidence=0.5)
    findings = rules.check([["a"], ["c"], ["x"]]).findings
    assert [(str(f.rule or f.unseen_event), f.is_news) for f in findings] == [
        ("c -> d", True),
        ("x", True),
        ("a -> b", False),
    ]


def test_max_violating_is_an_exact_share():
    today = [["lock", "unlock"]] * 93 + [["lock"]] * 7
    assert LOCK.check(today, max_violating=0.07).ok
    assert not LOCK.check(today, max_violating="6.9%").ok
    assert not trained(5, 5).check([["a"], ["a", "b"]], max_violating=0).ok
    with pytest.raises(rr.InputError, match="max_violating"):
        LOCK.check(today, max_violating=3)


@pytest.mark.parametrize("data", [[], [[]], [["other"]]])
def test_checking_nothing_is_an_error(data):
    with pytest.raises(rr.InputError, match="nothing was checked"):
        LOCK.check(data)


def test_itemsets_are_refused():
    with pytest.raises(rr.InputError, match="flatten"):
        LOCK.check([[{"lock", "x"}]])


def test_a_scan_keeps_to_its_budget():
    with pytest.raises(rr.LimitError):
        LOCK.check([["lock"] * 100_000], max_memory=10_000)


@pytest.mark.parametrize("seed", SEEDS[:10])
def test_without_a_clock_any_sequence_may_be_cut(seed):
    rules, sequences = case(seed)
    report = rules.check(sequences, partial=True)
    assert (report.ok, report.violations, report.violating_ids) == (True, [], set())
    assert Counter(places(report.undecided)) == expected_places(rules, sequences)


def write_rotated(path, prefix=""):
    """Jobs that open and close, of which the first and last are cut and two in the middle are faulty."""
    rows = []
    for job in range(60):
        events = {0: ["close"], 20: ["open"], 30: ["close"], 59: ["open"]}.get(job, ["open", "close"])
        rows += [f"{prefix}{job},{event},{10 * job + step}" for step, event in enumerate(events)]
    path.write_text("\n".join(["job,event,time", *rows]))
    return path


def read_rotated(paths):
    return rr.read(paths, sequence="job", event="event", time="time")


OPEN = rr.RuleSet([rr.Rule("open", "close"), rr.Rule("close", "open", kind="before")])


def test_files_and_frames_are_read_as_the_training_data_was(tmp_path):
    paths = [str(write_rotated(tmp_path / f"{name}.csv", name)) for name in "ab"]
    rules = rr.mine(read_rotated(paths[0]))
    assert rules.check(paths).sequence_count == 120
    frame = pytest.importorskip("polars").read_csv(paths[1])
    assert rules.check(frame).violating_ids == rules.check(paths[1]).violating_ids == {"b20", "b59"}


def test_partial_excuses_only_what_lies_near_the_cuts(tmp_path):
    report = OPEN.check(read_rotated(write_rotated(tmp_path / "a.csv")), partial=True)
    assert (report.ok, report.violating_ids, report.undecided_ids) == (False, {"20", "30"}, {"0", "59"})
    assert {(v.sequence_id, v.line) for v in report.violations} == {("20", 41), ("30", 60)}


def same_files(one, other, tmp_path):
    for suffix in (".json", ".xml", ".csv"):
        one.save(tmp_path / f"one{suffix}")
        other.save(tmp_path / f"other{suffix}")
        assert (tmp_path / f"one{suffix}").read_text() == (tmp_path / f"other{suffix}").read_text()


@pytest.mark.parametrize("seed", SEEDS[:15])
def test_partitions_merge_into_the_report_of_one_machine(seed, tmp_path):
    rules, sequences = case(seed)
    rules += rr.mine([["a", "b", "c"], ["a"]], min_support=1, min_confidence=0.5)
    cuts = sorted(Random(seed).choices(range(len(sequences)), k=3))
    parts = [sequences[start:stop] for start, stop in zip([0, *cuts], [*cuts, None], strict=True)]
    sent = [pickle.dumps(partitions.check(pickle.loads(pickle.dumps(rules)), data=part)) for part in parts]
    merged, whole = partitions.merge(rules, partitions=map(pickle.loads, sent)), rules.check(sequences)
    same_files(merged, whole, tmp_path)
    assert repr(pickle.loads(pickle.dumps(merged))) == repr(pickle.loads(pickle.dumps(whole))) == repr(whole)


def test_partitions_of_files_keep_lines_and_cuts(tmp_path):
    paths = [write_rotated(tmp_path / f"{name}.csv", name) for name in "ab"]
    parts = [partitions.check(OPEN, data=read_rotated(path), partial=True) for path in paths]
    same_files(
        partitions.merge(OPEN, partitions=parts), OPEN.check(read_rotated(paths), partial=True), tmp_path
    )


def test_every_part_of_a_report_pickles():
    report = rr.learn([["a", "b"]] * 20).check([["a", "b"]] * 5000 + [["x", *"a" * 500]])
    assert len(pickle.dumps(list(report.violations))) < 100_000  # they share their sequence
    assert len(pickle.dumps(report)) < 100_000
    for part in (report.violations, report.unseen, report.findings[0].violations):
        for sent in (part, list(part)):
            received = pickle.loads(pickle.dumps(sent))
            assert received == part
            assert received[-1].window(None) == part[-1].window(None)
    assert [*map(str, pickle.loads(pickle.dumps(report.findings)))] == [*map(str, report.findings)]


def test_a_partition_leaves_its_data_behind():
    part = partitions.check(LOCK, data=[["lock", "unlock"]] * 50_000 + [["lock"]])
    assert len(pickle.dumps(part)) < 1000


def test_a_sequence_torn_between_partitions_is_refused():
    parts = [partitions.check(LOCK, data={"job": [event]}) for event in ("lock", "unlock")]
    with pytest.raises(rr.InputError, match='"job" is in more than one partition'):
        partitions.merge(LOCK, partitions=parts)


@pytest.mark.parametrize("seed", SEEDS[:30])
def test_the_monitor_agrees_on_interleaved_sequences(seed):
    rules, sequences = case(seed)
    turns = [key for key, events in enumerate(sequences) for _ in events]
    Random(seed).shuffle(turns)
    monitor, rest = rules.monitor(), [iter(events) for events in sequences]
    alerts = [alert for key in turns for alert in monitor.feed(key, next(rest[key]))]
    assert all(naive.looks_back(alert.rule) for alert in alerts)
    for key, events in enumerate(sequences):
        names = ["not triggered", "satisfied", "violated"]
        assert monitor.verdicts(key) == [names[naive.verdict(rule, events)] for rule in rules]
    alerts += monitor.close_all()
    expected = Counter((rule, key) for rule, key, _ in expected_places(rules, sequences).elements())
    assert Counter((alert.rule, alert.sequence_id) for alert in alerts) == expected
    assert not monitor.open_keys


def test_the_monitor_reports_unseen_events_at_once():
    monitor = trained(5, 0).monitor()
    assert monitor.feed("key", "a") == []
    assert [alert.unseen_event for alert in monitor.feed("key", "x")] == ["x"]
    monitor.forget("key")
    assert monitor.close("key") == []
