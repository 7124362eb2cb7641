"""XES process logs."""

import gzip
from datetime import UTC, datetime

import pytest

import recrules as rr


def string(key, value, inner=""):
    return f'<string key="{key}" value="{value}">{inner}</string>'


def event(name, *more):
    return f"<event>{string('concept:name', name)}{''.join(more)}</event>\n"


def trace(name, *events):
    return f"<trace>{string('concept:name', name)}\n{''.join(events)}</trace>\n"


def at(time):
    return f'<date key="time:timestamp" value="{time}"/>'


def log(*parts):
    return f"<log>\n{''.join(parts)}</log>\n"


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "a.xes").write_bytes(content.encode() if isinstance(content, str) else content)
        return rr.read(tmp_path / "a.xes", **options)

    return read


PLAIN = log(trace("t", event("é &amp; &#98;"), event("c")))


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.replace("<log>", '<log xmlns="http://www.xes-standard.org/">'),
        PLAIN.replace("<", "<x:").replace("<x:/", "</x:").replace("<x:log>", '<x:log xmlns:x="urn:x">'),
        PLAIN.replace('"', "'").replace("\n", "\r\n"),
        PLAIN.replace("<log>", "<!DOCTYPE log><log><!-- <trace> --><![CDATA[</log>]]><?x <y ?>"),
        PLAIN.encode("utf-8-sig"),
        ('<?xml version="1.0" encoding="UTF-16"?>' + PLAIN).encode("utf-16"),
        ('<?xml version="1.0" encoding="ISO-8859-1"?>' + PLAIN).encode("latin-1"),
        gzip.compress(PLAIN.encode()),
    ],
    ids=range(9),
)
def test_spellings_of_one_log(read, content):
    assert dict(read(content)) == {"t": ("é & b", "c")}


def test_a_nested_name_renames_nothing(read):
    nested = string("note", "x", string("concept:name", "wrong"))
    assert dict(read(log(trace("t", nested, event("a", nested))))) == {"t": ("a",)}


def test_every_trace_counts(read):
    late = f"<trace>{event('b')}{string('concept:name', 'late')}</trace>"
    db = read(log(trace("t"), "<trace/>", trace("t", event("a")), late, event("stray")))
    assert dict(db) == {"t": (), "1": (), "t#2": ("a",), "late": ("b",)}


def test_defaults_classifiers_and_lifecycle(read):
    content = log(
        f'<global scope="event">{string("by whom", "nobody")}</global>',
        f'<global scope="trace">{string("by whom", "wrong")}</global>',
        """<classifier name="Who" keys="concept:name 'by whom'"/>""",
        trace(
            "t",
            event("a", string("lifecycle:transition", "START"), string("by whom", "ann")),
            event("a", string("lifecycle:transition", "Complete")),
            event("b"),
        ),
    )
    assert read(content)["t"] == ("a", "a", "b")
    assert read(content, lifecycle="complete")["t"] == ("a", "b")
    assert read(content, event="Who")["t"] == ("a+ann", "a+nobody", "b+nobody")
    both = read(content, event=["concept:name", "lifecycle:transition"])
    assert both["t"] == ("a+start", "a+complete", "b+complete")
    with pytest.raises(rr.InputError, match=r"a\.xes:3: this event has no What.*Who"):
        read(content, event="What")
    with pytest.raises(rr.InputError, match="change lifecycle="):
        read(content, lifecycle="finish")


def test_times_order_a_trace_if_every_event_has_one(read):
    events = [event("b", at("2024-01-01T10:00:00Z")), event("a", at("2024-01-01T10:30:00.000+01:00"))]
    db = read(log(trace("t", *events)))
    assert db["t"] == ("a", "b")
    assert db.times("t")[0] == datetime(2024, 1, 1, 9, 30, tzinfo=UTC)
    assert [line for _, line in db.sources("t")] == [4, 3]
    assert read(log(trace("t", *events, event("c"))))["t"] == ("b", "a", "c")


def test_blocks_may_end_anywhere(read):
    comment = "<!-- " + "</trace><trace>" * 300 + " -->"
    content = log(*(trace(n, event("a"), comment, event(f"e{n % 7}")) for n in range(300)))
    for n_jobs in (1, 3):
        db = read(content, n_jobs=n_jobs)
        assert dict(db) == {str(n): ("a", f"e{n % 7}") for n in range(300)}
        assert db.sources("299")[1][1] == 4 * 300


def test_every_truncation_is_refused(read):
    for length in range(1, len(PLAIN.encode()) - 1):
        with pytest.raises(rr.InputError, match=r"a\.xes:\d+: "):
            read(PLAIN.encode()[:length])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<!DOCTYPE log [<!ENTITY e "boom">]>' + log(trace("t", event("&e;"))), ":3: .*not expanded"),
        (log("<a>" * 300), ":2: the XML nests more than 256 deep"),
        (log('<a b="' + "x" * (17 << 20) + '"/>'), ":2: .*longer than 16 MiB"),
        (log("<trace><event></trace>"), ":2: </trace> does not close"),
        (log("<trace><trace>"), ":2: <trace> starts before"),
        (log(trace("t", event("a", at("01/02/2024")))), ":3: .*no ISO 8601 time"),
        (PLAIN.encode("latin-1"), ":3: the text is not UTF-8"),
        ("<html></html>", ":1: XES has <log> here"),
        ("", "no <log>"),
    ],
    ids=range(9),
)
def test_bad_input_is_refused(read, content, message):
    with pytest.raises(rr.InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("running-example.xes", (6, 42)),
        ("sepsis.xes.gz", (1050, 15214)),
        ("bpic2012.xes.gz", (13087, 262200)),
    ],
)
def test_public_logs(data, name, sizes):
    db = rr.read(data / "formats" / name)
    assert (len(db), sum(map(len, db.values()))) == sizes
