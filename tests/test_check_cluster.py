"""Checking files on a cluster gives the report of one machine, or a refusal."""

import io
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path
from random import Random

import pytest

import recrules as rr

SPEC = rr.RuleSet([rr.Rule("open", "close"), rr.Rule("read", "open", kind="before")])
WRITERS = {
    "txt": lambda runs: "".join(" ".join(events) + "\n" for events in runs.values()),
    "csv": lambda runs: "case,event\n" + "".join(f"{id},{event}\n" for id in runs for event in runs[id]),
    "log": lambda runs: "".join(
        f"2024-05-01 10:00:00 INFO {event} done for job-{id}\n" for id in runs for event in runs[id]
    ),
    "strace": lambda runs: "".join(f"{id % 1000 + 1} {event}(3) = 0\n" for id in runs for event in runs[id]),
    "xes": lambda runs: "<log>{}</log>".format(
        "".join(
            f'<trace><string key="concept:name" value="{id}"/>\n'
            + "".join(f'<event><string key="concept:name" value="{event}"/></event>\n' for event in runs[id])
            + "</trace>"
            for id in runs
        )
    ),
}


@pytest.fixture(autouse=True)
def _elsewhere_than_the_workers(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(suffix, files=3, sequences=40):
    rng = Random(0)
    Path("in").mkdir()
    for file in range(files):
        ids = rng.sample(range(1000 * file, 1000 * file + 999), sequences)
        runs = {id: rng.choices(["open", "read", "close"], k=rng.randint(1, 5)) for id in ids}
        Path(f"in/{file:03}.{suffix}").write_text(WRITERS[suffix](runs))
    return "in"


def saved(report):
    report.save("report.json")
    return Path("report.json").read_text(), repr(report)


@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize("suffix", ["txt", "csv", "strace", "xes"])
def test_the_report_is_that_of_one_machine(client, suffix, partial):
    folder = write(suffix)
    if suffix != "xes":
        Path("in/empty").touch()
    here = SPEC.check(folder, partial=partial)
    assert saved(SPEC.check(folder, partial=partial, client=client)) == saved(here)
    assert here.violations or here.undecided


def test_logs_are_read_with_the_saved_templates_and_no_others(client):
    db = rr.read(write("log"), sequence=r"job-\d+")
    rules = rr.mine(db, min_confidence=0.3, max_premise=1, max_consequent=1)
    with Path("in/001.log").open("a") as log:
        log.write("2024-05-01 10:00:00 ERROR the disk is full in job-1999\n")
    report = rules.check(["in/*.log"], client=client)
    assert saved(report) == saved(rules.check("in"))
    assert len(report.unseen_events) == 1
    rules._recipe = {"format": "log", "options": {"sequence": r"job-\d+"}}
    with pytest.raises(rr.InputError, match="no saved templates"):
        rules.check("in", client=client)


@pytest.mark.parametrize(
    ("second", "text", "message"),
    [
        ("b.csv", "case,event\nk,close\n", '"k" is in more than one'),
        ("b.csv", "case,event,time\nj,open,1\n", "files of one kind"),
        ("b.txt", "open close\n", "files of one kind"),
        ("b.csv", "what,ever\n1,2\n", r"b\.csv"),
    ],
)
def test_files_that_cannot_be_read_apart_are_refused(client, second, text, message):
    Path("a.csv").write_text("case,event\nk,open\n")
    Path(second).write_text(text)
    with pytest.raises(rr.InputError, match=message):
        SPEC.check(["a.csv", second], client=client)


def test_data_that_is_no_file(client, monkeypatch):
    assert SPEC.check([["open"]], client=client).violating_ids == {0}
    monkeypatch.setattr(sys, "stdin", io.StringIO("open\n"))
    with pytest.raises(rr.InputError, match="standard input"):
        SPEC.check("-", client=client)


@pytest.mark.parametrize("limit", [{"timeout": 0.01}, {"max_memory": 1000}])
def test_budgets(client, limit):
    with pytest.raises(rr.LimitError, match=next(iter(limit))):
        SPEC.check(write("txt", files=50), client=client, **limit)


def test_the_command_line_honours_reading_options(client):
    write("csv")
    Path("in/003.csv").write_text("case,event\nk,begin\nk,noise\n")
    SPEC.save("rules.json")
    command = [sys.executable, "-m", "recrules", "check", "rules.json", "in", "--event", "event"]
    command += ["--drop-event", "noise", "--rename-event", "begin", "open", "--collapse-repeats"]
    here, there = (
        subprocess.run([*command, *more], capture_output=True, text=True)
        for more in ([], ["--scheduler", client.scheduler.address])
    )
    assert (there.returncode, there.stdout, there.stderr) == (1, here.stdout, here.stderr)
    assert "\tk\t" in there.stdout


def test_a_worker_killed_in_mid_run_loses_nothing(client):
    folder, pids, killed = write("txt", files=200), client.run(os.getpid), []

    def kill_a_busy_worker():
        while not killed:
            if busy := [worker for worker, keys in client.processing().items() if keys]:
                killed.append(os.kill(pids[busy[0]], signal.SIGKILL))

    threading.Thread(target=kill_a_busy_worker, daemon=True).start()
    report = SPEC.check(folder, client=client)
    was_killed = bool(killed)
    killed.append(None)
    assert was_killed
    assert saved(report) == saved(SPEC.check(folder))
