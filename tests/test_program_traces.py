"""OTLP, Chrome trace JSON and strace, and damaged input for every reader of traces."""

import json
import random
import shutil
import subprocess
import sys
from datetime import UTC, datetime

import pytest

import recrules as rr


@pytest.fixture
def read(tmp_path):
    def read(format, *contents, **options):
        paths = [tmp_path / name for name in "ab"[: len(contents)]]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return rr.read(paths, format=format, **options)

    return read


def lines_of(db, key):
    return [line for _, line in db.sources(key)]


def span(trace, name, start, end=0):
    return {"traceId": trace, "name": name, "startTimeUnixNano": start, "endTimeUnixNano": end}


def batch(service, *spans):
    attributes = [
        {"key": "n", "value": {"intValue": 1}},
        {"key": "service.name", "value": {"stringValue": service}},
    ]
    return {"scopeSpans": [{"spans": spans}], "resource": {"attributes": attributes}}


def export(*batches, indent=None):
    return json.dumps({"resourceSpans": batches}, indent=indent) + "\n"


def test_otlp_orders_spans_by_exact_start(read):
    start = 1_700_000_000_000_000_000
    first = export(batch("db", span("AB", "query", str(start + 1)))) + '{"resourceLogs": []}\n'
    second = export(batch("web", span("ab", "auth", start, start + 1), span("ab", "GET é", start, start + 9)))
    db = read("otlp", "\ufeff" + first, "\n" + second)
    assert dict(db) == {"ab": ("web:GET é", "web:auth", "db:query")}
    assert lines_of(db, "ab") == [2, 2, 1]
    assert db.times("ab")[0] == datetime.fromtimestamp(1_700_000_000, UTC)


@pytest.mark.parametrize("indent", [None, 1])
def test_otlp_blocks_may_end_inside_a_document(read, indent):
    content = export(
        *(batch("s", span(f"t{n % 9}", f'"],[{n % 5}\\', 9999 - n)) for n in range(4000)), indent=indent
    )
    expected = {f"t{t}": tuple(f's:"],[{n % 5}\\' for n in range(t, 4000, 9))[::-1] for t in range(9)}
    for n_jobs in (1, 3):
        db = read("otlp", content, n_jobs=n_jobs)
        assert dict(db) == expected
        assert "t3" in content.splitlines()[lines_of(db, "t3")[0] - 1]


RECORDS = [
    {"ph": "M", "name": "thread_name", "pid": 1, "tid": 1},
    {"ph": "X", "name": "inner", "pid": 1, "tid": 1, "ts": 5, "dur": 1},
    {"ph": "X", "name": "outer", "pid": 1, "tid": 1, "ts": 5.0, "dur": 3},
    {"ph": "B", "name": "first", "pid": 1, "tid": 1, "ts": 1.5},
    {"ph": "E", "pid": 1, "tid": 1, "ts": 2},
    {"ph": "C", "name": "memory", "pid": 1, "ts": 3},
    {"ph": "i", "name": "mark", "pid": 1, "tid": "io", "ts": "3"},
]
ARRAY = "[" + ",\n".join(map(json.dumps, RECORDS))


@pytest.mark.parametrize(
    "content", [ARRAY + "]", ARRAY, ARRAY + ",\n", f'{{"a": [1, 2], "traceEvents": {ARRAY}], "b": [3, 4]}}']
)
def test_chrome_has_one_event_for_each_slice(read, content):
    db = read("chrome", content)
    assert dict(db) == {"1:1": ("first", "outer", "inner"), "1:io": ("mark",)}
    assert lines_of(db, "1:1") == [4, 3, 2]
    assert db.times("1:1") == (1500, 5000, 5000)


def test_threads_belong_to_their_file(read):
    assert len(read("chrome", ARRAY, ARRAY)) == 4
    assert len(read("strace", "1 close(3) = 0\n", "1 close(3) = 0\n")) == 2


@pytest.mark.parametrize("frame", ["[%s", "[%s,", '{"traceEvents": [%s], "samples": [1, 2]}'])
def test_chrome_blocks_may_end_inside_the_array(read, frame):
    records = (json.dumps({"ph": "i", "name": f"e{n % 7}", "pid": 1, "tid": 1, "ts": n}) for n in range(9000))
    db = read("chrome", frame % ",\n".join(records))
    assert db["1:1"] == tuple(f"e{n % 7}" for n in range(9000))
    assert lines_of(db, "1:1") == list(range(1, 9001))


@pytest.mark.parametrize(
    ("format", "content"),
    [
        ("otlp", export(batch("s", span("t", "a", 1)), batch("s"))),
        ("chrome", f'{{"traceEvents": {ARRAY}]}}\n'),
    ],
)
def test_every_truncation_of_json_is_refused(read, format, content):
    for length in range(1, len(content) - 1, 3):
        with pytest.raises(rr.InputError, match=r"a:\d+: .*(cut short|invalid number)"):
            read(format, content[:length])


@pytest.mark.parametrize(
    ("format", "content", "message"),
    [
        ("otlp", export(batch("s", {"traceId": "t"})), "a:1: a span needs"),
        ("otlp", '{"user": 1}', "not OTLP"),
        ("otlp", export() + "{,}", "a:2: this is not OTLP"),
        ("otlp", '{"a":\n' + "[" * 300, "a:2: the JSON nests more than 256 deep"),
        ("chrome", ARRAY[:-1], "a:7: "),
        ("chrome", '[{"ph": "X", "name": "a"}]', "a:1: an event needs"),
        ("chrome", '[{"user": 1}]', "not Chrome trace JSON"),
        ("strace", "hello\n", "a:1: no line is a system call"),
        ("strace", 'close(3) = 0\nopenat(AT_FDCWD, "/et', "a:2: the file ends in the middle of a call"),
    ],
    ids=range(9),
)
def test_bad_input_is_refused(read, format, content, message):
    with pytest.raises(rr.InputError, match=message):
        read(format, content)


@pytest.mark.parametrize(
    "prefix",
    [
        "",
        "7  ",
        "[pid     7] ",
        "7 12:00:01 ",
        "7<a b> 1700000000.25 ",
        "     0.000123 ",
        "7 [ 257] [00007f3a] ",
    ],
)
def test_strace_prefixes(read, prefix):
    calls = ['openat(AT_FDCWD, "a) = 3", O_RDONLY) = -1 ENOENT (Datei fehlt) <0.1>', "close(3</a>)   = 0"]
    db = read(
        "strace",
        "".join(f"{prefix}{line}\n" for line in [*calls, "--- SIGINT {} ---", "+++ exited with 0 +++"]),
    )
    assert dict(db) == {"7" if "7" in prefix else "main": ("openat:ENOENT", "close")}


def test_strace_times_run_past_midnight(read):
    db = read("strace", "23:59:59.5 getpid() = 1\n00:00:01 getuid() = 1\n")
    assert db.times("main") == (86_399_500_000_000, 86_401_000_000_000)


TERMINAL = """\
pipe2([3, 4], 0) = 0
clone(child_stack=NULL, flags=SIGCHLDstrace: Process 8 attached
, child_tidptr=0x7f) = 8
[pid     8] close(3 <unfinished ...>
[pid     7] write(2, "hi(\\n", 4hi(
) = 4
[pid     8] <... close resumed>) = 0
[pid     7] read(3,  <unfinished ...>
[pid     8] +++ exited with 0 +++
<... read resumed>0x7f, 2) = ? ERESTARTSYS (To be restarted)
close(4) = 0
pause(
"""


def test_strace_on_a_terminal(read):
    db = read("strace", TERMINAL)
    assert dict(db) == {
        "7": ("pipe2", "clone", "write", "read:ERESTARTSYS", "close", "pause"),
        "8": ("close",),
    }
    assert lines_of(db, "7") == [1, 2, 5, 8, 11, 12]


def test_a_childs_close_does_not_hide_a_leak(read):
    assert dict(read("strace", TERMINAL, sequence="descriptor")) == {
        "7:fd3#1": ("pipe2", "read:ERESTARTSYS"),
        "7:fd4#1": ("pipe2", "close"),
        "7:fd2#1": ("write",),
        "8:fd3#1": ("close",),
    }


THREADS = """\
1 openat(AT_FDCWD, "a", O_RDONLY) = 3
1 clone3({flags=CLONE_VM|CLONE_FILES} <unfinished ...>
2 accept(9,  <unfinished ...>
1 <... clone3 resumed>, 88) = 2
1 close(3 <unfinished ...>
2 <... accept resumed>NULL, NULL) = 3
1 <... close resumed>) = 0
1 mmap(NULL, 9, PROT_READ, MAP_PRIVATE, 3, 0) = 0x7f
1 close(3) = 0
1 close(3) = -1 EBADF (Bad file descriptor)
1 socket(AF_INET, SOCK_STREAM|SOCK_CLOEXEC, 0) = 3
1 open("CLOEXEC", O_RDONLY) = 4
1 creat("b", 0666) = 5
1 dup2(4, 5) = 5
1 kill(4, SIGHUP) = 0
1 execve("/bin/true", [], NULL) = 0
1 close_range(5, 8, 0) = 0
"""


def test_descriptors_are_shared_by_threads_and_reused(read):
    assert dict(read("strace", THREADS, sequence="descriptor")) == {
        "1:fd3#1": ("openat", "close"),
        "1:fd9#1": ("accept",),
        "1:fd3#2": ("accept", "mmap", "close", "close:EBADF"),
        "1:fd3#3": ("socket", "close"),
        "1:fd4#1": ("open", "dup2"),
        "1:fd5#1": ("creat", "close"),
        "1:fd5#2": ("dup2", "close"),
    }


LEAKY = """
import os, threading
for n in range(9):
    fd = os.open(os.devnull, os.O_WRONLY)
    os.write(fd, b"x")
    if n != 4:
        closer = threading.Thread(target=os.close, args=[fd])
        closer.start(), closer.join()
if os.fork():
    os.wait()
"""


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
@pytest.mark.parametrize("flags", ["-f", "-fq", "-fqq -tt -T -yy", "-f -ttt -o /dev/stderr"])
def test_real_strace_shows_the_leak(read, flags):
    run = subprocess.run(["strace", *flags.split(), sys.executable, "-ISc", LEAKY], capture_output=True)
    if run.returncode:
        pytest.skip("strace may not trace here")
    assert len(read("strace", run.stderr)) == 10
    lives = read("strace", run.stderr, sequence="descriptor").values()
    assert [life for life in lives if life[0] == "openat" and life[-1] != "close"] == [("openat", "write")]


SAMPLES = {
    "otlp": export(batch("s", span("t", "é", "1", 2)), batch("r", span("u", "b", 3))),
    "chrome": ARRAY,
    "strace": TERMINAL + THREADS + "[pid 3] 12:00:01.5 (+ 0.1) dup(3<é>) = 4\n1700000000.5 fork() = 3\n",
    "xes": '<?xml version="1.0"?><log><classifier name="c" keys="a"/><!-- é --><trace><event>'
    '<string key="concept:name" value="é&amp;"/><date key="time:timestamp" value="2024-01-01T00:00:00Z"/>'
    "</event></trace></log>",
    "log": "2024-03-01 12:00:00,1 +01:00 [é] INFO a.B - user é R1 at fe80::1 GET /a/1?b 用\n\tat R2\n"
    '<3>1 Mar  1 12:00:00 h a[1]: R1 token=é.\n{"ts":1709294400.5,"msg":"R1 \\u00e9"}\n'
    'h - - [01/Mar/2024:12:00:00 +0100] "GET /R1 HTTP/1.1" 200 \x1b[0m<*>\n',
}


def damage(rng, content):
    content = bytearray(content)
    for _ in range(rng.randint(1, 6)):
        at, other = rng.randrange(len(content) + 1), rng.randrange(len(content) + 1)
        pieces = [b"", content[other : other + rng.randrange(30)], rng.randbytes(1), b"9" * 19, "é".encode()]
        content[at : at + rng.randrange(4)] = rng.choice([*pieces, bytes([rng.choice(b' \n"<>[]{}:,./\\')])])
    return bytes(content)


@pytest.mark.parametrize("format", SAMPLES)
def test_damaged_input_is_read_or_refused(read, format):
    rng, outcomes = random.Random(format), set()
    options = {"log": {"sequence": r"R\d+"}, "strace": {"sequence": "descriptor"}}.get(format, {})
    for _ in range(300):
        try:
            db = read(format, damage(rng, SAMPLES[format].encode()), n_jobs=1, **options)
            outcomes.update(len(db[key]) == len(db.sources(key)) for key in db)
        except rr.InputError:
            pass
    assert outcomes == {True}


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("otlp_dotnet_traces.json", (2, 186)),
        ("chrome116_trace.json", (12, 2553)),
        ("viztracer_multithread.json", (5, 582)),
        ("dag_jobs.strace", (7, 161)),
    ],
)
def test_public_traces(data, name, sizes):
    db = rr.read(data / "formats" / name)
    assert (len(db), sum(map(len, db.values()))) == sizes
