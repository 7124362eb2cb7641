"""Known answers on public data."""

import csv
import hashlib

import pytest

import recrules as rr

RULE_WORKLOADS = [
    "bms1",
    "kosarak",
    "leviathan",
    "msnbc",
    "sign",
    "hdfs",
    "sepsis",
    "bpic2012",
    "nasa",
    "socket",
]


def digest(rules):
    lines = (
        f"{' '.join(r.premise)} -> {' '.join(r.consequent)}"
        f"\t{r.support}\t{r.instance_support}\t{r.satisfied}\t{r.triggered}\n".encode()
        for r in rules
    )
    return hashlib.sha256(b"".join(sorted(lines))).hexdigest()


@pytest.mark.parametrize("name", RULE_WORKLOADS)
@pytest.mark.parametrize(("algorithm", "n_jobs"), [("sweep", 1), ("sweep", 2), ("bob", 1), ("bob", 2)])
def test_rule_workloads(data, name, algorithm, n_jobs):
    with (data.parent / "workloads.tsv").open() as table:
        [row] = [
            row
            for row in csv.DictReader(table, delimiter="\t")
            if (row["task"], row["data"]) == ("rules", name)
        ]
    rules = rr.mine(
        rr.read(data / "sequences" / f"{name}.txt.gz"),
        min_support=int(row["min_support"]),
        min_confidence=float(row["min_confidence"]),
        algorithm=algorithm,
        n_jobs=n_jobs,
    )
    assert (len(rules), digest(rules)) == (int(row["count"]), row["sha256"])


def test_sepsis_has_the_25_responses_that_texada_finds(data):
    db = rr.read(data / "sequences" / "sepsis.txt.gz")
    rules = rr.mine(db, min_support=1, min_confidence=0.8, max_premise=1, max_consequent=1)
    assert sum(rule.premise != rule.consequent for rule in rules) == 25


def test_long_looping_system_call_traces(data):
    db = rr.read(data / "sequences" / "lpr.txt.gz")
    rules = rr.mine(db, min_support=1.0, min_confidence=1)
    assert len(rules) == 3465
    assert rr.mine(db, top=10, timeout=60) == rules[:10]
