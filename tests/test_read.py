"""Paths, the choice of format, plain text, and reading one file like another."""

import gzip
import io
import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

import recrules as rr
from recrules.cli import main

CSV = "case,activity,time\nk,b,2\nk,a,1\n"


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, content):
    content = content.encode() if isinstance(content, str) else content
    Path(name).parent.mkdir(exist_ok=True, parents=True)
    Path(name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return name


def sequences(source, **options):
    return list(rr.read(source, **options).values())


@pytest.mark.parametrize(
    "text",
    ["a é\nb\n", "\ufeffa  é \r\n\r\n \r\nb", "a\té\rb\r", "a\xa0e\u0301\nb", "a é\nb".encode("utf-16")],
)
def test_lines_as_people_save_them(text):
    assert sequences(write("a.txt", text)) == [("a", "é"), ("b",)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 -1 2 -1 -2\n3 -1 -2", [(1, 2), (3,)]),
        ("# note\n% note\n1 -1 2 -1\n3 -1\n", [(1, 2), (3,)]),
        ("3 1 3 -1 2 -1 -2\n-2\n", [({1, 3}, {2}), ()]),
        ("@ITEM=1=a=b\n@ITEM=-1=|\n1 -1 2 -1 -2\n", [("a=b", 2)]),
        ("<0> 1 -1 <3> 2 -1 -2\n", [(1, 2)]),
        ("p\nq\n--\np\n", [("p", "q"), ("p",)]),
        ("p q\r\n--\r\np\r\n--\r\n", [("p q",), ("p",)]),
    ],
)
def test_spmf_and_texada_are_told_by_their_markers(text, expected):
    assert sequences(write("a.txt", text)) == sequences(write("a.dat.gz", text)) == expected


def test_spmf_names_belong_to_their_file():
    paths = [write("a.spmf", "@ITEM=1=x\n<4> 1 -1 -2"), write("b.spmf", "@ITEM=1=y\n<5> 1 -1 -2")]
    db = rr.read(paths)
    assert (dict(db), db.times(1), db.sources(1)) == ({0: ("x",), 1: ("y",)}, (5,), (("b.spmf", 2),))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.log", "a b\n", "choose one of lines, spmf"),
        ("a.txt", "2024-01-01 10:00:00 INFO started\n", "raw log"),
        ("a.txt", "1 -1 2\n", "a.txt:1: -1 may be"),
        ("a.txt", "event\n" * 200_000 + "--\n", "a.txt:200001: -- may be"),
        ("a.txt", "who,what\nk,a\n", "cannot tell the format"),
        ("a.txt", b"a\nb \xe9\n", "a.txt:2: .*UTF-8"),
        ("a.xlsx", b"PK\x03\x04\0\0", "not text"),
        ("a.spmf", "1 -1 -2\n1 -1 #SUP: 2\n", "a.spmf:2"),
        ("a.spmf", "1 -1 -2 2 -1 -2\n", "a.spmf:1"),
        ("a.spmf", "<1> 1 -1 2 -1 -2\n", "time mark"),
    ],
    ids=range(10),
)
def test_text_is_never_read_as_the_wrong_format(name, content, message):
    with pytest.raises(rr.InputError, match=message):
        rr.read(write(name, content))


def test_a_named_format_wins_and_is_remembered():
    db = rr.read(write("a.txt", "1 -1\n--\n"), format="lines")
    assert list(db.values()) == sequences("a.txt", like=db) == [("1", "-1"), ("--",)]


@pytest.mark.parametrize(("name", "line"), [("a.txt", "a b {}\n"), ("a.csv", "k,a,{}\n")])
def test_a_truncated_gzip_gives_no_data(name, line):
    whole = gzip.compress((CSV[:19] + "".join(map(line.format, range(50_000)))).encode())
    for length in (5, len(whole) // 2, len(whole) - 4):
        Path(name + ".gz").write_bytes(whole[:length])
        with pytest.raises(rr.InputError, match=rf"{name}.gz:\d+"):
            rr.read(name + ".gz")


def test_paths_globs_folders_and_streams():
    for name, text in {
        "d/b.txt.gz": "b",
        "d/a [1].txt": "a",
        "d/e/c.txt": "c",
        "d/.x": "x",
        "d/z": "",
    }.items():
        write(name, text)
    db = rr.read("d")
    assert dict(db) == dict(rr.read("d/**/*.txt*")) == {0: ("a",), 1: ("b",), 2: ("c",)}
    assert db.sources(2) == ((str(Path("d/e/c.txt")), 1),)
    assert sequences([Path("d/e"), "d/a [1].txt", io.StringIO("s")]) == [("c",), ("a",), ("s",)]
    for source, message in [("e*", "no file"), ([], "nothing"), (None, "paths"), ([["a"]], "Database")]:
        with pytest.raises(rr.InputError, match=message):
            rr.read(source)
    with pytest.raises(rr.InputError, match="one format"):
        rr.read(["d", write("a.csv", CSV)])


@pytest.mark.parametrize("content", [b"a b\n", gzip.compress(b"a\nb\n--\n"), CSV.encode()], ids=range(3))
def test_standard_input(content, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    db = rr.read("-")
    assert list(db.values()) == [("a", "b")]
    assert db.sources(db.ids[0])[0][0] == "<stdin>"


def test_like_replays_options_and_reshapings():
    first = write(
        "a.csv", "who,what,when\nk,a,31/01/2024 10:00\nk,x,31/01/2024 10:01\nk,b,31/01/2024 12:00\n"
    )
    db = rr.read(first, sequence="who", event="what", time="when", session_gap="1h").drop_events("x")
    recipe = json.loads(json.dumps(db._recipe))
    second = write("b.csv", "who,what,when\nj,b,01/02/2024 10:00\nj,a,02/01/2024 10:00\n")
    assert dict(rr.read(second, like=recipe)) == {"j#1": ("a",), "j#2": ("b",)}
    assert dict(rr.read(second, like=db, session_gap="99d")) == {"j#1": ("a", "b")}
    assert rr.read(second, like=db)._recipe == recipe


def test_a_recipe_does_not_force_its_format_on_another():
    db = rr.read(write("a.dat", "who,what\nk,a\nk,a\n"), format="csv", sequence="who", event="what")
    db = db.collapse_repeats()
    assert sequences(write("b.spmf", "1 -1 1 -1 -2"), like=db) == [(1,)]
    assert sequences(write("b.jsonl", '{"who": 1, "what": "b"}'), like=db) == [("b",)]


@pytest.mark.parametrize(
    "recipe",
    [
        7,
        {"format": "xls"},
        {"fromat": "csv"},
        {"options": []},
        {"format": "csv", "options": {"colour": 1}},
        {"format": "csv", "options": {"sequence": {}}},
        {"format": "csv", "options": {"drop_missing": "no"}},
        {"steps": [{"sort": True}]},
        {"steps": [{"flatten": "no"}]},
        {"steps": [{"keep_events": [[]]}]},
        {"steps": [{"session_gap": None}]},
    ],
)
def test_a_mangled_recipe_is_refused(recipe):
    with pytest.raises(rr.InputError):
        rr.read(write("a.csv", CSV), like=recipe)


def test_random_bytes_give_a_database_or_an_input_error():
    pick = random.Random(0)
    pieces = ["1", "2", " ", " ", "-1", "-2", "--", "\n", "\r", "<3>", "@ITEM=1=", "é", "#", "\0", "9" * 30]
    for _ in range(300):
        write("a.txt", "".join(pick.choices(pieces, k=pick.randrange(12))))
        format = pick.choice([None, "lines", "spmf", "texada"])
        try:
            db = rr.read("a.txt", format=format)
        except rr.InputError:
            continue
        assert format in ("lines", "texada") or "-1" not in db.alphabet


def test_the_info_command(capsys):
    write("a.csv", "Report\n" + CSV + "k,c,2\nk,,3\n")
    assert main(["info", "a.csv"]) == 2
    assert "a.csv:6: this row has no event" in capsys.readouterr().err
    assert main(["info", "a.csv", "--drop-missing", "--rename-event", "c", "d"]) == 0
    output = capsys.readouterr().out
    for part in ("a.csv as csv", "ties       1", "title lines: 1", "or time: 1", "k: a, b, d"):
        assert part in output


def test_plain_text_loads_no_heavy_library_and_tables_need_no_frame_library():
    write("a.txt", "a b")
    write("a.csv", CSV)
    script = """
import sys, recrules as rr
rr.read("a.txt")
assert not {"duckdb", "numpy", "nanoarrow", "pandas"} & set(sys.modules)
sys.modules.update(pandas=None, pyarrow=None, polars=None)
assert rr.read("a.csv")["k"] == rr.Database.from_frame({"case": [1, 1], "event": ["a", "b"]})[1]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_public_files(data):
    for name, counts in {
        "formats/sepsis_semicolon.csv": (1050, 15_214, 4447),
        "formats/running-example.csv": (6, 42, 0),
        "formats/StackAr_texada.txt": (87, 8212, 0),
        "formats/contextPrefixSpanWithNames.txt": (4, 31, 0),
        "sequences/kosarak.txt.gz": (69_999, 558_373, 0),
    }.items():
        info = rr.read(data / name).info
        assert (info.sequences, info.events, info.ties) == counts


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("name", "after_event", "after_sequence"),
    [("a.txt", " ", "\n"), ("a.spmf", " -1 ", "-2\n"), ("a.texada", "\n", "--\n")],
)
def test_text_of_many_blocks(name, after_event, after_sequence, end):
    rng = random.Random(0)
    expected = [tuple(f"e{rng.randrange(999)}" for _ in range(rng.randint(1, 60))) for _ in range(6000)]
    text = "".join(after_event.join(events) + after_event + after_sequence for events in expected)
    db = rr.read([write(name, text.replace("\n", end))] * 2, n_jobs=3)
    assert list(db.values()) == expected * 2
    assert db.sources(len(db) - 1)[-1] == (name, text.count("\n") - (name == "a.texada"))


def test_a_limit_says_what_to_change():
    with pytest.raises(rr.LimitError, match=r"max_memory.*a part of the input"):
        rr.read(write("a.txt", "a b\n" * 100_000), max_memory=1000)
