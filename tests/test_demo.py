from pathlib import Path

import recrules as rr
from recrules.cli import main


def test_the_sample_teaches_a_protocol_that_only_the_bugs_break():
    good, faulty = rr.datasets.sample(), rr.datasets.faulty_sample()
    rules = rr.learn(good)
    assert rules.check(good).ok

    report = rules.check(faulty)
    pairs = [("lock.acquire", "lock.release"), ("file.open", "file.close"), ("db.begin", "db.commit")]
    assert {finding.rule for finding in report.findings} == {rr.Rule(a, b, kind="paired") for a, b in pairs}
    unbalanced = {id for id, trace in faulty.items() for a, b in pairs if trace.count(a) > trace.count(b)}
    assert report.violating_ids == unbalanced


def test_the_sample_suits_the_defaults_of_mine():
    assert 50 < len(rr.mine(rr.datasets.sample())) < 2000


def test_the_demo_shows_each_bug_and_leaves_nothing_behind(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    assert main(["demo"]) == 0

    out, err = capsys.readouterr()
    for missing in ("db.commit", "file.close", "lock.release"):
        assert f"no later {missing}" in out
    assert "at faulty_sample.txt:" in out
    assert "recrules check rules.json" in out
    assert "\x1b" not in out
    assert not err
    assert Path.cwd() == tmp_path
    assert not list(tmp_path.iterdir())
