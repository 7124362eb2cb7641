"""What every command promises: help, exit codes, pipes, and one sentence for a mistake."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import recrules as rr
from recrules import cli

SECRET = "opensesame"


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rr.RuleSet([rr.Rule("lock", "unlock")]).save("rules.json")
    Path("good.txt").write_text("lock unlock\n")
    Path("bad.txt").write_text("lock\n")


def run(line):
    try:
        return cli.main(line.split())
    except SystemExit as exit:
        return exit.code


@pytest.mark.parametrize("command", cli._COMMANDS)
def test_help(command, capsys):
    assert run(f"{command} --help") == 0
    assert capsys.readouterr().out.startswith(f"usage: recrules {command}")


@pytest.mark.parametrize(
    "line",
    [
        "chek",
        "check good.txt rules.json",
        "check rules.json missing.txt",
        "check missing.json good.txt",
        "check rules.json good.txt -o report.doc",
        "check rules.json good.txt --max-violating 5",
        "learn good.txt --kinds sometimes",
        "learn good.txt -o good.txt/rules.json",
        "mine good.txt --min-support many",
        "export rules.json --to latin",
        "update good.txt --delete 0",
    ],
)
def test_a_mistake_gets_one_line(line, capsys):
    assert run(line) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert "internal error" not in err


@pytest.mark.parametrize("command", ["learn", "mine", "patterns", "check rules.json"])
@pytest.mark.parametrize("source", ["in/data.csv", "in", "in/*.csv"])
def test_an_input_is_never_replaced(command, source, capsys):
    Path("in").mkdir()
    Path("in/data.csv").write_text("case,event\nk,lock\n")
    assert run(f"{command} {source} -o in/../in/data.csv") == 2
    assert "would be replaced" in capsys.readouterr().err
    assert Path("in/data.csv").read_text() == "case,event\nk,lock\n"


@pytest.mark.parametrize("error", [RuntimeError, MemoryError, BaseException])
def test_a_crash_is_not_a_failed_check(error, monkeypatch, capsys):
    def crash(*_, **__):
        raise error

    monkeypatch.setattr(rr.RuleSet, "check", crash)
    assert run("check rules.json good.txt") == 2
    assert capsys.readouterr().err.splitlines()[-1].startswith("recrules: ")


@pytest.mark.parametrize(("name", "code"), [("good.txt", 0), ("bad.txt", 1), ("missing.txt", 2)])
def test_the_verdict_survives_closed_pipes(name, code):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as closed:
        command = [sys.executable, "-m", "recrules", "check", "rules.json", name]
        assert subprocess.run(command, stdout=closed, stderr=closed).returncode == code


def test_a_secret_reaches_no_report_unless_asked_for(capfd):
    def write_log(name, messages):
        Path(name).write_text(
            "".join(f"2024-05-01 10:00:00 INFO job-{job} {text}\n" for job, text in messages)
        )

    good = [(job, text) for job in range(30) for text in ("started work", "all done now")]
    rare = f"the passphrase is {SECRET} today"
    write_log("good.log", [good[0], (0, rare), *good[1:]])
    write_log("today.log", [*good, (99, "started work"), (99, rare), (99, "the disk is full")])
    assert run(r"learn good.log --sequence job-\d+ -o rules.json") == 0
    for suffix in ("json", "xml", "csv"):
        assert run(f"check rules.json today.log -o report.{suffix}") == 1
        assert SECRET not in Path(f"report.{suffix}").read_text()
        assert "the disk is full" in Path(f"report.{suffix}").read_text()
    assert SECRET not in capfd.readouterr().err
    assert run("check rules.json today.log --raw-lines -o report.json") == 1
    assert f"job-99 {rare}" in Path("report.json").read_text()

    rr.mine(rr.read("good.log", sequence=r"job-\d+"), min_support=1, keep="all").save("rules.json")
    capfd.readouterr()
    assert run("check rules.json today.log") == 1
    rows = capfd.readouterr().out
    assert "sha256:" in rows
    assert SECRET not in rows
