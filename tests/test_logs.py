"""Raw logs: headers, masking, templates, freezing and privacy."""

import csv
import gzip
import json
import random
import re
import string
from collections import Counter, defaultdict
from datetime import UTC, datetime

import pytest

import recrules as rr
from recrules._job import running
from recrules.readers.traces import read_log

ID = r"R\d+"
STAMP = "2024-03-01 12:00:00,123"


@pytest.fixture
def write(tmp_path):
    def write(lines, name="app.log"):
        path = tmp_path / name
        path.write_text("".join(line + "\n" for line in lines), encoding="utf-8")
        return str(path)

    return write


def read(path, **options):
    return rr.read(path, format="log", **{"sequence": ID, **options})


def reading(path, **options):
    with running("reading") as job:
        result = read_log([path], job, **options)
    return rr.Database._wrap(result.native), result


def word(rng, length=8):
    return "".join(rng.choice("bcfhklmprstv") + rng.choice("aiou") for _ in range(length // 2))


@pytest.mark.parametrize(
    ("line", "template"),
    [
        (
            "081109 203615 148 INFO dfs.Node$Sink: Received block R1 of size 91",
            "Received block <*> of size <*>",
        ),
        (f"{STAMP} [pool-1-thread-2] ERROR com.shop.Pay - No funds for R1", "No funds for <*>"),
        (f"{STAMP}  INFO 12 --- [shop] [     main] c.s.Web   : Served R1 in 12 ms", "Served <*> in <*>"),
        (f"{STAMP} - shop - INFO - lock held R1", "lock held <*>"),
        (f"{STAMP} | INFO     | app.db:run:12 - query R1", "query <*>"),
        (f"[{STAMP}] [INFO] [db] connected R1", "[db] connected <*>"),
        (f"web | {STAMP} INFO order.created id=R1", "order.created id=<*>"),
        (f"{STAMP} INFO order.paid: id=R1", "order.paid: id=<*>"),
        (f"{STAMP} INFO [worker-2] op=open id=R1", "op=open id=<*>"),
        (f"{STAMP} error reading R1", "error reading <*>"),
        (f"{STAMP} payment ERROR for R1", "payment ERROR for <*>"),
        (f"{STAMP} R1 ERROR", "<*> ERROR"),
        (f"\x1b[2m{STAMP}\x1b[0m \x1b[32m INFO\x1b[0m shop::web: ready R1", "ready <*>"),
        ("Mar  1 12:00:03 gate postfix/smtpd[22]: queued R1", "queued <*>"),
        ("Mar  1 12:00:03 gate kernel: usb R1 gone", "kernel: usb <*> gone"),
        ("2024-03-01T12:00:04.1+01:00 gate app[3]: opened R1", "opened <*>"),
        ("<34>1 2003-10-11T22:14:15.003Z gate su - ID47 - su failed R1", "su failed <*>"),
        ("I0102 15:04:05.123456     123 sync.go:12] Syncing pod R1", "Syncing pod <*>"),
        (
            "[Sun Dec 04 04:47:44 2005] [core:error] [client 1.2.3.4] No file /www/x for R1",
            "No file <*> for <*>",
        ),
        (
            '1.2.3.4 - frank [10/Oct/2000:13:55:36 -0700] "GET /v2/cart/12/add?s=R1 HTTP/1.1" 200 9 "-" "a"',
            "GET /v2/cart/<*>/add 2xx",
        ),
        ('time="2024-03-01T12:00:00Z" level=info msg="job began" job=R1', 'msg="job began" job=<*>'),
        (
            '{"ts": 1709294400.5, "req": "R1", "msg": "caf\\u00e9 has 3 \\"seats\\"\\nmore"}',
            'café has <*> "seats"',
        ),
        ('{"req":"R1","what":"lock","n":3}', '{"req":"<*>","what":"lock","n":<*>}'),
        ("job ran at 12:00:00 for R1", "job ran at <*> for <*>"),
        ("R1 saw fe80::ab:cd and aa:bb:cc:dd:ee:ff and deadbeef", "<*> saw <*> and <*> and <*>"),
        ("R1 got https://a.example/x?y=z from bob@example.org", "<*> got <*> from <*>"),
        ("R1 used C:\\Users\\bob and mail.example.com", "<*> used C:<*> and <*>"),
        ("R1 flushed on Fri Jun 17 07:07:00 2005, 3.5 MB", "<*> flushed on <*>"),
        ("R1 came with token abcdefgh, password=swordfish", "<*> came with token <*>, password=<*>"),
        ("R1 job7.started step2", "<*>.started step2"),
        ("用户R1登录成功", "用户<*>登录成功"),
        ("R1", "<*>"),
    ],
)
def test_a_line_becomes_a_readable_template(write, line, template):
    assert dict(read(write([line]))) == {"R1": (template,)}


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("2024-03-01T12:00:00.25+01:00", (2024, 3, 1, 11, 0, 0, 250000)),
        ("2024/03/01 12:00:00,250 INFO", (2024, 3, 1, 12, 0, 0, 250000)),
        ("2024-03-01 12:00:00 -0530", (2024, 3, 1, 17, 30)),
        ("h - - [01/Mar/2024:12:00:00 +0100]", (2024, 3, 1, 11)),
        ("[Fri Mar 01 12:00:00 2024]", (2024, 3, 1, 12)),
        ("Mar 01, 2024 1:00:00 PM", (2024, 3, 1, 13)),
        ("Mar  1 12:00:00 gate app[1]:", None),
        ("01/03/2024 12:00:00", None),
        ("2024-13-01 12:00:00", None),
    ],
)
def test_a_time_is_kept_only_if_it_takes_no_guess(write, header, expected):
    times = read(write([f"{header} opened R1"])).times("R1")
    assert times == (expected and (datetime(*expected, tzinfo=UTC),))


@pytest.mark.parametrize("value", ["1709294400.5", "1709294400500", '"2024-03-01T12:00:00.5Z"'])
def test_the_time_of_a_json_line(write, value):
    db = read(write([f'{{"time": {value}, "msg": "opened R1"}}']))
    assert db.times("R1") == (datetime(2024, 3, 1, 12, 0, 0, 500000, tzinfo=UTC),)


@pytest.mark.parametrize(
    "stamps",
    [("2024-03-01 12:00:01", "2024-03-01 12:00:00"), ("Jan  1 00:00:01 h a[1]:", "Dec 31 23:59:59 h a[1]:")],
)
def test_rotated_files_merge_in_order_of_time(write, stamps):
    new, old = write([f"{stamps[0]} close R1"]), write(["", f"{stamps[1]} open R1"], "app.log.1")
    db = read([new, old])
    assert db["R1"] == ("open <*>", "close <*>")
    assert db.sources("R1") == ((old, 2), (new, 1))


def test_a_line_may_name_several_sequences_or_none(write):
    db, result = reading(write(["drop R1 R2 R1", "tick", "drop R3"]), sequence=ID)
    assert dict(db) == dict.fromkeys(["R1", "R2", "R3"], ("drop <*>",))
    assert result.skipped == {"lines without an id": 1}


@pytest.mark.parametrize(
    "sequence",
    [r"who=(\w+)", r"(who)=(?P<id>\w+)", r"what=(\w+)|who=(\w+)", re.compile(r"WHO=(\w+)", re.IGNORECASE)],
)
def test_a_group_holds_the_id(write, sequence):
    assert dict(reading(write(["hello who=ann"]), sequence=sequence)[0]) == {"ann": ("hello who=<*>",)}


def test_stack_traces_continue_a_line(write):
    lines = [
        f"{STAMP} ERROR charge failed",
        "java.lang.IllegalStateException: R1 declined",
        "\tat com.shop.Pay.charge(Pay.java:12)",
        "Caused by: java.io.IOException: R1",
        "\t... 3 more",
        f"{STAMP} ERROR refund of R1 failed",
        "Traceback (most recent call last):",
        '  File "x.py", line 1, in <module>',
        "    refund('R1')",
        "KeyError: 'R1'",
        "printed by R1",
        " INFO aligned R1",
    ]
    db, result = reading(write(lines), sequence=ID)
    assert db["R1"] == ("charge failed", "refund of <*> failed", "printed by <*>", "aligned <*>")
    assert [line for _, line in db.sources("R1")] == [1, 6, 11, 12]
    assert result.skipped == {"lines that continue a message": 8}


def test_a_line_reads_the_same_after_lines_that_differ_in_digits(write):
    rng, choices = random.Random(3), {"#": "0123", "~": "1de"}
    outlines = [
        "20##-##-## ##:##:## +##00 INFO R# step# took ## ms",
        "2024-03-01 12:00:00 INFO ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~#.Job: R# saved as x.#~~~~~~~~~~~~~~~~~~~~",
        "Feb ## 12:00:0# gate kernel: R# reset ##",
        'h - - [0#/Mar/2024:12:00:00 +0100] "GET /v#/R# HTTP/1.1" #00 9',
        '{"ts": 170929440#, "msg": "R# \\u00e#"}',
    ]
    for outline in outlines:
        lines = [re.sub("[#~]", lambda mark: rng.choice(choices[mark[0]]), outline) for _ in range(40)]
        lines = [re.sub(r"R\d", f"R{number + 10}", line) for number, line in enumerate(lines)]
        together = read(write(lines))
        for key, line in zip(together, lines, strict=True):
            alone = read(write([line]))
            assert together[key] == alone[key]
            assert None in (times := {together.times(key), alone.times(key)}) or len(times) == 1


def test_masks_hide_more(write):
    path = write(["R1 picked red", "R2 picked blue"])
    assert len(read(path).alphabet) == 2
    assert read(path, masks=["red|blue"]).alphabet == ("<*> picked <*>",)


def test_names_merge_and_outcomes_do_not(write):
    rng = random.Random(1)
    verbs = [
        "started",
        "paused",
        "resumed",
        "stopped",
        "failed",
        "done",
        "open",
        "close",
        "deleted",
        "created",
        "lost",
        "ok",
        "timeout",
    ]
    lines = []
    for number in range(600):
        lines += [
            f"R{number} the virtual machine is {rng.choice(verbs)}",
            f"R{number} user {rng.choice(['ann', 'bob', 'u7'])} logged {rng.choice(['in', 'out'])}",
            f"R{number} {word(rng)} sent a letter to {word(rng)} about {word(rng)}",
            f"R{number} action={rng.choice(['view', 'cart', 'pay', 'ship', 'rate', 'swap', 'gift'])} now",
        ]
    events = read(write(lines)).alphabet
    assert len(events) == len(verbs) + 2 + 1 + 7
    assert {"<*> user <*> logged in", "<*> user <*> logged out"} <= set(events)
    assert "<*> <*> sent a letter to <*> about <*>" in events


def mixed_log(rng, count):
    names = [word(rng) for _ in range(40)]
    kinds = [
        lambda: f"Invalid user {word(rng, 12)} from 10.0.0.{rng.randrange(99)}",
        lambda: f"moved {word(rng)} into the folder of {rng.choice(names)}",
        lambda: f"cache {rng.choice(['hit', 'miss'])} for {rng.choice(names)}",
        lambda: f"job {rng.choice([*names[:2], 'j1', 'failed'])}",
        lambda: " ".join(rng.choices(names[:6], k=rng.randint(1, 4))),
        lambda: "crashed\njava.lang.Error: no\n" + "\tat a.B.c(B.java:1)\n" * rng.randrange(3),
    ]
    return [f"{STAMP} INFO [R{rng.randrange(count // 9)}] {rng.choice(kinds)()}" for _ in range(count)]


@pytest.mark.parametrize(("seed", "count"), [*((seed, 30 * seed) for seed in range(1, 12)), (0, 220_000)])
def test_frozen_templates_and_any_number_of_threads_give_the_same_events(write, seed, count):
    path = write(mixed_log(random.Random(seed), count))
    trained, result = reading(path, sequence=ID)
    again, same = reading(path, **json.loads(json.dumps(result.settings)))
    assert dict(again) == dict(trained) == dict(read(path, n_jobs=1)) == dict(read(path, n_jobs=5))
    assert (same.settings, same.private) == (result.settings, result.private)
    assert len(trained.alphabet) < 2000
    assert not any("Error" in event or "at a" in event for event in trained.alphabet)


def test_a_later_file_maps_to_the_trained_events(write):
    rng = random.Random(2)
    training = [f"R{n} Invalid user {word(rng)} from 10.0.0.{n}" for n in range(9)]
    training += [
        "R1 job 7",
        "R2 job 8",
        "R1 called from 10.0.0.1",
        "R2 called from 10.0.0.2",
        "R3 disk 3 is 91% full",
    ]
    trained, result = reading(write(training), sequence=ID)
    later = ["R50 Invalid user zed from 1.1.1.1", "R50 called from localhost", "R50 disk 12 is 99% full"]
    later += ["R51 job vanishes", "R51 called from unmapped"]
    later += [f"R52 quota of user {word(rng)} is at 93%" for _ in range(3)]
    db, frozen = reading(write(later, "later.log"), **result.settings)
    assert set(db["R50"]) <= set(trained.alphabet)
    assert db["R51"] == ("<*> job vanishes", "<*> called from unmapped")
    assert set(db["R52"]) == {"<*> quota of user <*> is at <*>"}
    assert frozen.settings == result.settings


def test_templates_can_be_written_by_hand(write):
    db, _ = reading(write(["R1 picked red", "R2 picked blue"]), sequence=ID, templates=["<*>  picked <*>"])
    assert db.alphabet == ("<*> picked <*>",)


@pytest.mark.parametrize("secret", ["correcthorse", "sk_live_4eC39Hq", "192.168.7.7", "eve@example.org"])
@pytest.mark.parametrize(
    "planted",
    [
        "R1 rotated to {}",
        "{} leaked to R1 R2 R3 R4 R5",
        "R1 opened file {}",
        "R1 Invalid user {} from 1.1.1.1",
        "R1 failed\njava.lang.Error: {}\n\tat {}.run(A.java:1)",
        "R1 kept {}\n" + STAMP + " INFO R1 closed",
    ],
)
def test_a_secret_on_one_line_stays_out_of_the_settings(write, tmp_path, secret, planted):
    kinds = ["opened file a.txt", "failed", "Invalid user ann from 1.1.1.1", "Invalid user bob from 1.1.1.1"]
    lines = [f"R{number} {kind}" for number in range(1000, 1020) for kind in kinds]
    db, result = reading(
        write(f"{STAMP} INFO {line}" for line in [*lines, planted.replace("{}", secret)]), sequence=ID
    )
    stored = json.dumps(result.settings)
    assert not any(text in stored for text in (secret, "R1000", str(tmp_path)))
    assert {event for event in db.alphabet if secret in event} <= result.private
    assert "<*> opened file a.txt" in stored


def test_an_id_that_the_pattern_misses_stays_private(write):
    lines = ["who=alice greets alice", "who=alice greets alice", "who=bob waves"]
    assert "alice" not in json.dumps(reading(write(lines), sequence=r"who=(\w+)")[1].settings)


@pytest.mark.parametrize(
    "content",
    [
        b"open R1\r\nclose R1\r\n",
        b"open R1\rclose R1\r",
        b"\xef\xbb\xbfopen R1\nclose R1",
        "open R1\nclose R1\n".encode("utf-16"),
        "open\u00a0R1\nclose R1\n".encode(),
        b"  open\tR1  \n  close R1\n",
        b"open R1\nclose R1\ncaf\xe9\n",
        gzip.compress(b"open R1\n") + gzip.compress(b"close R1\n"),
    ],
)
def test_files_as_they_are_saved(tmp_path, content):
    (tmp_path / "a.log").write_bytes(content)
    db = read(tmp_path / "a.log")
    assert dict(db) == {"R1": ("open <*>", "close <*>")}
    assert [line for _, line in db.sources("R1")] == [1, 2]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"a R1\n" + b"x" * (17 << 20), {}, r"a\.log:\d: a line is longer than 16 MiB"),
        (gzip.compress(b"open R1\n" * 99)[:-9], {}, r"a\.log:\d+: the file is damaged or cut short"),
        (b"nothing\n", {}, "finds an id on no line"),
        (b"a R\xe91\n", {"sequence": r"R\S+"}, r"a\.log:1: an id is not UTF-8"),
        (b"a", {"sequence": "("}, "unclosed group"),
        (b"a", {"sequence": "(?<=a)b"}, "put the id in a group"),
        (b"a", {"masks": ["["]}, "masks="),
        (b"a", {"masks": [3]}, "masks takes text"),
        (b"a", {"templates": {"other": []}}, "'general', 'exact' and 'rare'"),
        (b"a", {"sequence": None}, "needs sequence="),
    ],
    ids=range(10),
)
def test_bad_input_is_refused(tmp_path, content, options, message):
    (tmp_path / "a.log").write_bytes(content)
    with pytest.raises(rr.InputError, match=message):
        reading(str(tmp_path / "a.log"), **{"sequence": ID, **options})


def test_a_very_long_message_ends_in_an_ellipsis(write):
    (event,) = read(write(["R1 " + " ".join(string.ascii_lowercase * 999)])).alphabet
    assert len(event) < 1100
    assert event.endswith("…")


@pytest.mark.parametrize(("name", "floor"), [("HDFS", 1.0), ("OpenSSH", 1.0), ("OpenStack", 0.49)])
def test_grouping_on_loghub(data, name, floor):
    db = read(data / "formats" / f"{name}_2k.log.gz", sequence=r"^\S")
    found, true = defaultdict(set), defaultdict(set)
    for key in db:
        for event, (_, line) in zip(db[key], db.sources(key), strict=True):
            found[event].add(line)
    with gzip.open(data / "formats" / f"{name}_2k.log_structured.csv.gz", "rt") as labels:
        for row in csv.DictReader(labels):
            true[row["EventId"]].add(int(row["LineId"]))
    right = Counter(lines in true.values() for lines in found.values() for _ in lines)
    assert right[True] >= floor * 2000


@pytest.mark.parametrize(
    ("sequence", "id"),
    [
        (re.compile(r"WHO=(\w+)", re.IGNORECASE), "zoë"),
        (re.compile(r"who=([\w-]+)", re.ASCII), "zo"),
        (re.compile(r"who = (\w+)  # the user", re.VERBOSE), "zoë"),
    ],
)
def test_flags_survive_in_the_recipe(write, sequence, id):
    path = write(["RED by who=zoë"])
    db = rr.read(path, sequence=sequence, masks=[re.compile("red  # a colour", re.I | re.X), "blue"])
    assert dict(db) == {id: ("<*> by who=<*>",)}
    assert dict(rr.read(path, like=json.loads(json.dumps(db._recipe)))) == dict(db)


@pytest.mark.parametrize("hole", [10, 20_000_000])
def test_a_log_that_was_rotated_by_truncation(write, hole):
    path = write(["\0" * hole + f"{STAMP} INFO R1 opened", f"{STAMP} INFO R1 closed"])
    assert dict(rr.read(path, sequence=ID)) == {"R1": ("<*> opened", "<*> closed")}


@pytest.mark.parametrize(
    ("mask", "masked", "kept"),
    [(r"7 \w+", "7", "8"), (r"a{16}\d \w+", "a" * 16 + "1", "b" * 16 + "1")],
)
def test_masks_tell_apart_lines_that_look_alike(write, mask, masked, kept):
    path = write([f"R1 got {value} apples" for value in [masked] * 5 + [kept] * 5])
    assert read(path, masks=[mask])["R1"] == ("<*> got <*>",) * 5 + ("<*> got <*> apples",) * 5
