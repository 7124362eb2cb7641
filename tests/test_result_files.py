"""The rule file, sheets, report files, and the commands that write them."""

import csv
import io
import json
import pickle
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import duckdb
import pytest

import recrules as rr
from recrules.cli import main

AWKWARD = [
    "GET /x",
    "-1",
    "--",
    "é",
    "=1+1",
    "<b>",
    "@a",
    'say "hi", twice',
    "tab\tand\nline",
    "",
    "\x1b",
    "'",
    "NULL",
]
TRAINING = [["open", "lock", "unlock", "close"]] * 8 + [["open", "lock", "unlock"]] * 2


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def mined():
    return rr.mine(TRAINING, min_support=5, min_confidence=0.7)


def name(cell):
    return json.loads(cell) if cell.startswith('"') else cell


def test_the_rule_file_keeps_numbers_names_and_the_gate():
    for rules in (
        mined(),
        mined().measure(TRAINING),
        rr.RuleSet([rr.Rule(AWKWARD, [7, 10**30])]),
        rr.RuleSet(),
    ):
        rules.save("rules.json")
        loaded = rr.RuleSet.load("rules.json")
        assert loaded.to_pandas().equals(rules.to_pandas())
        loaded.save("again.json")
        assert Path("again.json").read_text("utf-8") == Path("rules.json").read_text("utf-8")
    mined().save("rules.json")
    today = [*TRAINING, ["open", "open", "new"]]
    assert repr(rr.RuleSet.load("rules.json").check(today)) == repr(mined().check(today))


def test_version_1_stays_readable():
    rules = rr.RuleSet.load(Path(__file__).parent / "fixtures" / "rules-1.json")
    assert (rules[0], rules[0].reliability, rules[1].confidence) == (
        rr.Rule("lock", "unlock", kind="paired"),
        1,
        0.8,
    )
    Path("today.txt").write_text("open 7 rare close\nopen\n")
    assert rules.check("today.txt").ok
    report = rules.check([["open", "rare", "close", "new"]])
    assert (report.violations[0].rule.premise, report.unseen_events) == (("rare",), {"new"})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_rule_file_written_by_hand_on_windows(encoding):
    text = '{"version": 1,\r\n"rules": [{"premise": "é", "consequent": ["b"]}]}'
    Path("rules.json").write_bytes(text.encode(encoding))
    assert list(rr.RuleSet.load("rules.json")) == [rr.Rule("é", "b")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"version": 1,\n"rules": [,]}', "rules.json:2"),
        ("[]", "not a rule file"),
        ("[" * 100_000, "not the JSON"),
        ('{"version": 2, "rules": []}', "version 2"),
        ('{"version": 1, "rules": [], "rules": []}', "twice"),
        ('{"version": 1, "rules": [], "known": []}', "'known'"),
        ('{"version": 1, "rules": {}}', "must be a list"),
        ('{"version": 1, "rules": ["a -> b"]}', "rule 0"),
        ('{"version": 1, "rules": [{"premise": ["a"], "consequence": ["b"]}]}', "'consequence'"),
        ('{"version": 1, "rules": [{"premise": ["a"]}]}', "consequent needs"),
        ('{"version": 1, "rules": [{"premise": "a", "consequent": "b", "support": 3}]}', "must be counts"),
        (
            '{"version": 1, "rules": [{"premise": "a", "consequent": "b", "violated_in": [3, 2]}]}',
            "must be counts",
        ),
    ],
)
def test_a_bad_rule_file_is_explained(text, message):
    Path("rules.json").write_text(text)
    with pytest.raises(rr.InputError, match=message):
        rr.RuleSet.load("rules.json")


def test_awkward_names_read_back_from_sheets_and_are_no_formulas():
    rules = rr.RuleSet([rr.Rule(event, "end") for event in AWKWARD])
    report = rules.check({event: [event] for event in AWKWARD})
    for result in (rules, report):
        for suffix, dialect in [(".csv", {}), (".tsv", {"delimiter": "\t", "quoting": csv.QUOTE_NONE})]:
            result.save("out" + suffix)
            rows = list(csv.DictReader(io.StringIO(Path("out" + suffix).read_text("utf-8")), **dialect))
            assert [json.loads(row["premise"]) for row in rows] == [[event] for event in AWKWARD]
            assert not any(cell.startswith(tuple("=+-@\t")) for row in rows for cell in row.values())
            assert result is rules or [name(row["sequence_id"]) for row in rows] == AWKWARD
        result.save("out.parquet")
        assert duckdb.sql("SELECT premise FROM 'out.parquet'").fetchall() == [([event],) for event in AWKWARD]
    assert duckdb.sql("SELECT event FROM 'out.parquet'").fetchall() == [(event,) for event in AWKWARD]
    report.save("out.xml")
    assert len(ElementTree.parse("out.xml").findall(".//failure")) == len(AWKWARD)
    assert report.to_polars()["sequence_id"].to_list() == report.to_pandas()["event"].tolist() == AWKWARD


def test_parquet_takes_ints_no_rules_and_very_long_rules():
    for rules in (
        rr.RuleSet([rr.Rule(1, [2, 3])]),
        rr.RuleSet(),
        rr.RuleSet([rr.Rule("a", ["x" * 3000] * 1000)]),
    ):
        rules.save("out.parquet")
        rows = duckdb.sql("SELECT consequent FROM 'out.parquet'").fetchall()
        assert rows == [(list(rule.consequent),) for rule in rules]


@pytest.mark.parametrize(
    ("today", "options", "code"),
    [
        ("open lock unlock close\nopen lock unlock", [], 0),
        ("open lock unlock close\nopen lock unlock", ["--max-violating", "0"], 1),
        ("open lock close", [], 1),
        ("open lock close", ["--partial"], 0),
        ("open lock unlock close crash", [], 1),
        ("open lock unlock close crash", ["--max-violating", "100%"], 0),
    ],
)
def test_the_exit_code_json_and_junit_agree(today, options, code):
    mined().save("rules.json")
    Path("today.txt").write_text(today)
    for output in ("report.json", "report.xml"):
        assert main(["check", "rules.json", "today.txt", "-o", output, *options]) == code
    assert json.loads(Path("report.json").read_text())["ok"] == (code == 0)
    suite = ElementTree.parse("report.xml").find("testsuite")
    assert (int(suite.get("failures")) > 0) == bool(suite.findall("*/failure")) == (code == 1)


def test_what_cannot_be_checked_exits_2(capsys):
    mined().save("rules.json")
    Path("today.txt").write_text("close")
    for words in (["rules.json", "today.txt"], ["absent.json", "today.txt"], ["rules.json", "absent.txt"]):
        assert main(["check", *words]) == 2
    assert main(["check", "rules.json", "today.txt", "-o", "rules.json"]) == 2
    for output in ("report.txt", "absent/report.json"):
        with pytest.raises(SystemExit, match="2"):
            main(["check", "rules.json", "today.txt", "-o", output])
    assert len(capsys.readouterr().err.splitlines()) == 6


def test_a_pipe_gets_every_row_and_stderr_the_explanation(capsys):
    rr.RuleSet([rr.Rule("lock", "unlock")]).save("rules.json")
    Path("today.txt").write_text("lock unlock\n\nuse lock\n")
    assert main(["check", "rules.json", "today.txt"]) == 1
    out, err = capsys.readouterr()
    [row] = csv.DictReader(io.StringIO(out), delimiter="\t")
    assert (row["sequence_id"], row["position"], row["file"], row["line"]) == ("1", "1", "today.txt", "3")
    assert "today.txt:3" in err
    assert "\x1b" not in err


def test_rules_go_down_a_pipe_without_numpy():
    Path("traces.txt").write_text("a b\na b\n")
    script = (
        "import sys, recrules.cli as c; c.main(['mine', 'traces.txt']); assert 'numpy' not in sys.modules"
    )
    done = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True)
    assert done.stdout.splitlines()[1] == '["a"]\t["b"]\teventually\t2\t2\t2\t2\t1.0'


SECRET = "swordfishopensesame"


def write_log(path, jobs, extra=""):
    lines = [
        f"2024-05-01 10:00:00 INFO job-{job} {text}"
        for job in jobs
        for text in ("started work", "all done now")
    ]
    lines[1:1] = [f"2024-05-01 10:00:00 INFO job-{jobs[0]} {extra}"] * bool(extra)
    Path(path).write_text("\n".join(lines) + "\n")


def test_a_secret_in_one_line_stays_out_of_the_rule_file_and_still_counts(tmp_path):
    write_log("good.log", range(700100, 700130), f"the password is {SECRET} today")
    db = rr.read(tmp_path / "good.log", sequence=r"job-\d+")
    [rare] = [event for event in db.alphabet if SECRET in event]
    rules = rr.mine(db, min_support=1, premise_has=rare)
    for saved in (rr.RuleSet(list(rules)), rules[:1].measure(db), rules):
        saved.save("rules.json")
        for private in (SECRET, "7001", str(tmp_path)):
            assert private not in Path("rules.json").read_text()
    loaded = rr.RuleSet.load("rules.json")
    assert not loaded.check("good.log").findings
    assert not loaded.compare(rules).appeared
    assert rules[0] in {violation.rule for violation in loaded.check([list(rules[0].premise)]).violations}
    broken = [pickle.loads(pickle.dumps(v.rule)) for v in loaded.check([list(rules[0].premise)]).violations]
    for derived in (loaded.measure([[rare]] * 100), rr.RuleSet(broken)):
        derived.save("derived.json")
        assert SECRET not in Path("derived.json").read_text()
    monitor = loaded.monitor()
    assert not [alert for event in rules[0].premise for alert in monitor.feed(0, event)]
    assert monitor.close(0)


def test_reports_quote_raw_lines_only_on_request():
    write_log("good.log", range(30))
    rr.mine(rr.read("good.log", sequence=r"job-\d+")).save("rules.json")
    write_log("today.log", range(3), "started work")
    line = "2024-05-02 11:22:33 INFO job-9 started work"
    Path("today.log").write_text(Path("today.log").read_text() + line)
    for output in ("report.json", "report.xml"):
        for options in ([], ["--raw-lines"]):
            assert main(["check", "rules.json", "today.log", "-o", output, *options]) == 1
            assert (line in Path(output).read_text()) == bool(options)
