"""Exports, judged by tools that others wrote: flloat and Spin always, Spot if it is installed."""

import json
import random
import shutil
import subprocess

import pytest

import recrules as rr
from recrules.cli import main
from recrules.export import _SPIN_WORDS, DIALECTS

AWKWARD = [
    *[
        "GET /x",
        "get x",
        "e_get_x",
        "e_get_x_2",
        "Fetch",
        "last_login",
        "end_tx",
        "true",
        "a-b",
        "a_b",
        "-1",
        1,
    ],
    *[
        "--",
        "é",
        "ü",
        "=1+1",
        "<b>",
        'say "x"',
        "back\\",
        "two\nlines",
        " x",
        "",
        "a, b",
        "a]|",
        "{}",
        "X",
        "r1",
    ],
    *["init", "linux", "x" * 600],
]

needs_spin = pytest.mark.skipif(not shutil.which("spin"), reason="Spin is not installed")


def chain(events):
    return rr.RuleSet([rr.Rule([event], [events[at - 1]]) for at, event in enumerate(events)])


def random_rules(seed, count):
    rng = random.Random(seed)

    def side():
        return rng.choices("abc", k=rng.choice([1, 1, 2, 2, 3]))

    rules = [rr.Rule(side(), side(), kind=rng.choice(["eventually", "before"])) for _ in range(count)]
    return list(dict.fromkeys(rules))


def random_traces(seed, count):
    rng = random.Random(seed)
    return [rng.choices("abcd", k=rng.randint(1, 8)) for _ in range(count)]


def verdicts(rule, traces):
    """Whether `check` finds each trace free of violations. One more trace makes sure of a trigger."""
    violating = rr.RuleSet([rule]).check([*traces, rule.premise]).violating_ids
    return [number not in violating for number in range(len(traces))]


@pytest.mark.parametrize(
    ("dialect", "expected"),
    [
        ("spot", 'G("a" -> X G("b" -> X[!] F "c"))'),
        ("ltlf", "G(a -> WX(G(b -> X(F(c)))))"),
        ("nusmv", "LTLSPEC G (a -> X G (b -> X F c))"),
        ("spin", "ltl r1 { [] (a -> [] (b -> <> c)) }"),
        ("text", rr.Rule(["a", "b"], "c").sentence),
    ],
)
def test_each_dialect_has_its_spelling(dialect, expected):
    exported = rr.RuleSet([rr.Rule(["a", "b"], "c")]).export(dialect)
    assert (exported.text, exported.left_out) == (expected + "\n", ())


def test_declare_gets_what_longer_rules_imply():
    exact = [rr.Rule("a", "b"), rr.Rule("b", "a", kind="before")]
    longer = [rr.Rule("a", ["b", "a", "c"]), rr.Rule(["x", "y"], "z"), rr.Rule("x", "x")]
    exported = rr.RuleSet(exact + longer).export("declare")
    assert exported.text.splitlines() == [
        *["activity a", "activity b", "activity c"],
        *["Response[a, b] | | |", "Precedence[a, b] | | |", "Response[a, c] | | |"],
    ]
    assert exported.left_out == tuple(longer)


@pytest.mark.parametrize("dialect", [dialect for dialect in DIALECTS if dialect != "text"])
def test_paired_rules_are_listed_as_left_out(dialect):
    paired = (rr.Rule("a", "b", kind="paired"), rr.Rule("b", "a", kind="paired-before"))
    exported = rr.RuleSet(paired).export(dialect)
    assert (exported.text, exported.left_out, exported.names) == ("", paired, {})
    assert "paired" in exported.note


@pytest.mark.parametrize("dialect", DIALECTS)
def test_different_events_stay_different_and_on_one_line(dialect):
    exported = chain(AWKWARD).export(dialect)
    assert set(exported.names) == set(AWKWARD)
    assert len(set(exported.names.values())) == len(AWKWARD)
    assert len(exported.text.splitlines()) == len(AWKWARD) * (2 if dialect == "declare" else 1)


def test_an_unknown_dialect_is_refused():
    with pytest.raises(rr.InputError, match="'spot'"):
        chain("ab").export("ctl")


@pytest.fixture(scope="module")
def parse_ltlf():
    return pytest.importorskip("flloat.parser.ltlf").LTLfParser()


@pytest.mark.parametrize("dialect", ["ltlf", "nusmv"])
def test_formulas_agree_with_check_under_flloat(parse_ltlf, dialect):
    traces = random_traces(1, 60)
    # NuSMV's runs end in an endless idle state. Here that is one idle step, and a weak next before each `G`.
    idle = [{}] if dialect == "nusmv" else []
    for rule in random_rules(2, 80):
        text = rr.RuleSet([rule]).export(dialect).text.removeprefix("LTLSPEC ")
        if dialect == "nusmv":
            text = text.replace("X G", "WX G")
        formula = parse_ltlf(text)
        holds = [formula.truth([{event: True} for event in trace] + idle, 0) for trace in traces]
        assert holds == verdicts(rule, traces), text


def test_flloat_reads_every_name_as_one_event(parse_ltlf):
    exported = chain(AWKWARD).export("ltlf")
    labels = [parse_ltlf(line).find_labels() for line in exported.text.splitlines()]
    assert labels == [{exported.names[e], exported.names[AWKWARD[at - 1]]} for at, e in enumerate(AWKWARD)]


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def promela(exported, body):
    flags = "".join(f"bool {name};\n" for name in exported.names.values())
    return f"{flags}init {{ {body} }}\n{exported.text}"


@needs_spin
def test_spin_accepts_every_name(tmp_path):
    events = list(dict.fromkeys([*AWKWARD, *_SPIN_WORDS.split()]))
    exported = chain(events).export("spin")
    (tmp_path / "model.pml").write_text(promela(exported, "skip"))
    assert run(tmp_path, "spin", "-a", "model.pml").count(": [] ") == len(events)


@needs_spin
def test_spin_agrees_with_check(tmp_path):
    rules = rr.RuleSet(random_rules(3, 60))
    exported = rules.export("spin")
    stated = [rule for rule in rules if rule not in exported.left_out]
    assert {rule.kind for rule in stated} == {"eventually", "before"}
    # The environment picks the trace, so that one verifier serves for all.
    traces = random_traces(4, 12)
    steps = [
        ["d_step { " + "; ".join(f"{e} = {int(e == now)}" for e in "abc") + " }" for now in [*trace, ""]]
        for trace in traces
    ]
    branches = "".join(
        f':: c_expr {{ !(atoi(getenv("TRACE")) - {n}) }} -> {"; ".join(s)}\n' for n, s in enumerate(steps)
    )
    (tmp_path / "model.pml").write_text(promela(exported, f"if {branches} fi"))
    run(tmp_path, "spin", "-a", "model.pml")
    run(tmp_path, "cc", "-w", "-DNOREDUCE", "-o", "pan", "pan.c")
    for number, rule in enumerate(stated, 1):
        reports = [
            run(tmp_path, "env", f"TRACE={n}", "./pan", "-a", "-w10", "-m99", "-N", f"r{number}")
            for n in range(len(traces))
        ]
        assert ["errors: 0" in report for report in reports] == verdicts(rule, traces), rule


@pytest.mark.skipif(not shutil.which("ltlfilt"), reason="Spot is not installed")
def test_spot_agrees_with_check_and_reads_every_name(tmp_path):
    rules, traces = random_rules(5, 80), random_traces(6, 40)
    (tmp_path / "rules.ltlf").write_text(rr.RuleSet(rules).export("spot").text)
    # Spot decides finite traces through infinite ones that stop being `alive`.
    (tmp_path / "rules.ltl").write_text(run(tmp_path, "ltlfilt", "--from-ltlf", "rules.ltlf"))
    expected = [verdicts(rule, traces) for rule in rules]
    for number, trace in enumerate(traces):
        letters = ["&".join(["alive", *("!" * (e != now) + e for e in "abc")]) for now in trace]
        word = ";".join([*letters, "cycle{!alive&!a&!b&!c}"])
        done = subprocess.run(
            ["ltlfilt", f"--accept-word={word}", "--format=%L", "rules.ltl"],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.stdout.split() == [str(line) for line, holds in enumerate(expected, 1) if holds[number]]

    (tmp_path / "names.ltlf").write_text(chain(AWKWARD).export("spot").text, encoding="utf-8")
    assert run(tmp_path, "ltlfilt", "--format=%x", "names.ltlf").split() == ["2"] * len(AWKWARD)


def test_the_command_reports_new_names_and_what_it_left_out(tmp_path, capsys):
    path, names, model = (tmp_path / name for name in ("rules.json", "names.json", "rules.smv"))
    paired = rr.Rule("a", "b", kind="paired")
    rr.RuleSet([rr.Rule("GET /x", "b"), paired]).save(path)
    assert main(["export", str(path), "--to", "nusmv"]) == 0
    out, err = capsys.readouterr()
    assert out == "LTLSPEC G (e_get_x -> X F b)\n"
    assert "e_get_x is 'GET /x'" in err
    assert paired.sentence in err

    assert main(["export", str(path), "--to", "nusmv", "-o", str(model), "--names", str(names)]) == 0
    assert model.read_text() == out
    assert json.loads(names.read_text()) == {"GET /x": "e_get_x", "b": "b"}
