"""CSV, JSON lines, Parquet and frames."""

import csv
import gzip
import io
import random
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import recrules as rr

ROWS = {"case": ["k", "j", "k", "k"], "activity": ["z", "x", "y", "w"], "time": [5, 1, 5, 2]}
SORTED = {"k": ("w", "z", "y"), "j": ("x",)}
CSV = "case,activity,time\nk,z,5\nj,x,1\nk,y,5\nk,w,2\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="a.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return rr.read(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        CSV.replace(",", ";"),
        CSV.replace(",", "\t").encode("utf-16"),
        CSV.replace(",", " | "),
        CSV.replace("\n", "\r"),
        CSV.replace("\n", "\r\n", 2),
        CSV.replace("\n", ",\n"),
        CSV.replace("k,y", "case,activity,time\nk,y"),
        CSV.replace("5\n", "5,\n"),
        CSV.replace("1\n", "1\n\n  \n,,\n"),
        CSV.replace("k,z", '"k", "z"'),
        CSV.replace("case,activity,time", "Case ID , ACTIVITY,Complete Timestamp"),
        "\ufeff" + CSV.strip(),
        "Report, May\n\n" + CSV.replace(",", ";"),
        "Report,,\n,,\nsep=,\n" + CSV,
        ",case:concept:name,concept:name,Activity,time:timestamp\n0,k,z,,5\n1,j,x,,1\n2,k,y,,5\n3,k,w,,2\n",
    ],
)
def test_csv_as_people_save_it(read, text):
    db = read(text)
    assert (dict(db), db.info.ties) == (SORTED, 1)


def test_cells_of_text_stay_text(read):
    db = read("case;activity\nNA;a,b,c,d\n007;=1+1\n7;null\n#1;'q'\n8;5\" disk\n")
    assert dict(db) == {
        "NA": ("a,b,c,d",),
        "007": ("=1+1",),
        "7": ("null",),
        "#1": ("'q'",),
        "8": ('5" disk',),
    }
    assert read('case,activity\nk,"say \\"a, b\\""\n')["k"] == ('say "a, b"',)
    assert read('case,activity\nk,"C:\\"\nk,"""a"""\n')["k"] == ("C:\\", '"a"')


@pytest.mark.parametrize("seed", range(30))
def test_any_written_csv_reads_back_with_its_lines(read, seed):
    pick = random.Random(seed)
    text, expected = io.StringIO(), {}
    quoting = pick.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    writer = csv.writer(text, delimiter=pick.choice(",;\t"), quoting=quoting)
    writer.writerow(["note", "case", "event"])
    for _ in range(12):
        note, event = ("".join(pick.choices('a,;\t"\n é\\', k=pick.randrange(5))) for _ in range(2))
        id, line = pick.choice("jk"), text.getvalue().count("\n") + 1
        writer.writerow([note, id, f"<{event}>"])
        expected.setdefault(id, []).append((f"<{event}>", line))
    db = read(text.getvalue())
    assert {id: list(zip(db[id], (line for _, line in db.sources(id)), strict=True)) for id in db} == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CSV + "k,a\n", "a.csv:6: the header has 3 cells and this row has 2"),
        (CSV.replace("j,x", "j,x,y"), "a.csv:3: the header has 3 cells and this row has 4"),
        (CSV.replace("j,x", 'j,"x'), "a.csv:3: a quote opens"),
        (CSV.replace("j,x", 'j,"x" y'), "a.csv:3: .*outside its quotes"),
        (CSV.replace("j,x", 'j,  "x,y"'), "a.csv:3: .*outside its quotes"),
        (CSV.replace("x", "é").encode("latin-1"), "a.csv:3: .*UTF-8"),
        (CSV + ",a,1\nk,a,\n", "a.csv:6: this row has no id .2 rows .*drop_missing"),
        (CSV + "k,a,soon\n", 'a.csv:6: cannot read "soon"'),
        (CSV + "k,a,2024-01-01\n", "a.csv:6: cannot read"),
        (CSV + 'k,a,"1,234"\n', "a.csv:6: cannot read"),
        ("who;what\n1;2\n", "sequence= .* from 'who', 'what'"),
        ("user,session,event\n1,2,3\n", "which column holds the sequence"),
        ("case,event,response_time\n1,2,3\n", "time=False"),
        ("case,event,Date,Time\n1,2,3,4\n", "'Date', 'Time'"),
        ("case,event,time\nk,a,01/01/2024\nk,a,01/02/2024\n", "a.csv:3: .*time_format="),
        ("case,event,time\nk,a,13/01/2024\nk,a,01/13/2024\n", "a.csv:3: cannot read"),
    ],
)
def test_a_faulty_table_is_refused(read, text, message):
    with pytest.raises(rr.InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("text", "time_format"),
    [
        ("2024-01-31T15:04:00Z", None),
        ("2024-01-31 16:04+01:00", None),
        ("2024-01-31 15:04:00,000", None),
        ("2024-01-31 15:04:00 UTC", None),
        ("2024-01-31 10:04:00 -0500", None),
        ("2024/01/31 15:04:00.000", None),
        ("31.01.2024 15:04", None),
        ("1/31/2024 3:04 PM", None),
        ("1/31/24 15:04", None),
        ("31 Jan 2024 15:04:00", None),
        ("January 31, 2024, 3:04:00 pm", None),
        ("31/Jan/2024:16:04:00 +0100", None),
        ("Wed, 31 Jan 2024 15:04:00 GMT", None),
        ("31/01/24 15:04", "day-first"),
        ("1706713440", "unix"),
        ("1706713440000.0", "unix-ms"),
        ("202401311504", "%Y%m%d%H%M"),
        ("31|01|2024 16:04:00.000+01:00", "%d|%m|%Y %H:%M:%S.%f%z"),
    ],
)
def test_spellings_of_a_time(read, text, time_format):
    db = read(f"case;event;time\nk;a;{text}\n", time_format=time_format)
    assert db.times("k") == (datetime(2024, 1, 31, 15, 4, tzinfo=UTC),)


def test_one_late_date_settles_the_order_of_all(read):
    db = read(
        "case,event,time\nk,a,01/02/2024\nk,b,02/01/2024\n" + "j,c,3/3/2024\n" * 150_000 + "j,c,1/13/2024"
    )
    assert (db["k"], db._recipe["options"]) == (("a", "b"), {"time_format": "month-first"})


def test_numbers_sort_by_value(read):
    assert read("case;event;time\nk;d;10\nk;c;9\nk;b;0,5\nk;a;-1e3\n")["k"] == ("a", "b", "c", "d")


def test_several_columns_for_one_role(read):
    text = "host,pid,verb,path,day,hour\nh,1,GET,/a,2024-01-02,09:00\nh,1,QUIT,,2024-01-01,10:00\n"
    db = read(text, sequence=["host", "pid"], event=["verb", "path"], time=["day", "hour"])
    assert dict(db) == {"h+1": ("QUIT+", "GET+/a")}
    assert read(CSV, time=False)["k"] == ("z", "y", "w")


def test_equal_ids_merge_across_files(read, tmp_path):
    read(gzip.compress(b"time;activity;case\n3;v;k\n"), "b 'x' [1].CSV.gz")
    read("", "c.csv")
    read(CSV)
    db = rr.read(tmp_path)
    assert db["k"] == ("w", "v", "z", "y")
    assert db.sources("k")[1] == (str(tmp_path / "b 'x' [1].CSV.gz"), 2)


def test_json(read):
    lines = ['{"user": {"id": 7}, "a/b": "y", "ts": 2.5}', "", '{"ts": 1, "a/b": "x", "user": {"id": "7"}}']
    options = {"sequence": "user.id", "event": "a/b"}
    db = read("\ufeff" + "\r\n".join(lines), "a.jsonl", **options)
    assert (dict(db), db.sources("7")[0][1]) == ({"7": ("x", "y")}, 3)
    assert read(f"[{lines[0]},\n{lines[2]}]", "a.json", **options) == db
    for text, message in [
        (lines[0] + "\n\n" + lines[2][:-1], "a.jsonl:3"),
        (lines[0] + "\n[1]", "a.jsonl:2"),
        (lines[0] + '\n{"ts": 1}', "a.jsonl:2: this row has no id"),
        (f"[{lines[0]},\n{lines[2]}", "a.jsonl"),
        ('{"a":' * 100_000 + "1" + "}" * 100_000, "a.jsonl"),
    ]:
        with pytest.raises(rr.InputError, match=message):
            read(text, "a.jsonl", **options)


def test_parquet(read):
    file = io.BytesIO()
    pl.DataFrame({**ROWS, "case": [7, 8, 7, 7]}).write_parquet(file)
    whole = file.getvalue()
    for content, name in [(whole, "a.parquet"), (whole, "part-0"), (gzip.compress(whole), "a.parquet.gz")]:
        assert dict(read(content, name)) == {7: SORTED["k"], 8: SORTED["j"]}
    with pytest.raises(rr.InputError, match=r"a\.parquet"):
        read(whole[:-9], "a.parquet")


@pytest.mark.parametrize(
    "make",
    [
        dict,
        pd.DataFrame,
        lambda rows: pd.DataFrame(rows, dtype=object),
        lambda rows: pd.DataFrame(rows).astype("category"),
        lambda rows: pd.DataFrame(rows).assign(other=1j).set_index("case"),
        lambda rows: pd.DataFrame(rows).convert_dtypes(dtype_backend="pyarrow"),
        lambda rows: pd.DataFrame(rows).to_records(),
        lambda rows: {name: np.array(values) for name, values in rows.items()},
        pl.DataFrame,
        pl.LazyFrame,
        lambda rows: pl.DataFrame(rows).cast({"case": pl.Categorical, "activity": pl.Enum([*"zyxwv"])}),
        pa.table,
        pa.record_batch,
        lambda rows: pa.table(rows).to_reader(max_chunksize=1),
        lambda rows: pa.concat_tables([pa.table(rows)] * 2).slice(4),
    ],
)
def test_every_kind_of_frame(make):
    assert dict(rr.Database.from_frame(make(ROWS))) == SORTED


@pytest.mark.parametrize(
    "times",
    [
        pd.to_datetime(["2024-10-27 01:10Z", "2024-10-27 00:50Z"]).tz_convert("Europe/Berlin"),
        pd.to_datetime([2, 1], unit="ns"),
        pd.to_datetime([2, 1], unit="ns", utc=True),
        pd.period_range("2024-01", periods=2, freq="M")[::-1],
        [date(2024, 1, 2), date(2024, 1, 1)],
        [time(10), time(9)],
        [timedelta(days=1), timedelta(hours=2)],
        [Decimal("1.5"), Decimal("-2.5")],
        [-0.5, -1.5],
        np.array([2, 1], dtype="u8"),
        ["10/13/2024", "9/14/2024"],
    ],
)
def test_every_kind_of_time(times):
    frame = pd.DataFrame({"case": 1, "event": ["b", "a"], "time": times})
    assert rr.Database.from_frame(frame)[1] == ("a", "b")
    if not isinstance(times, pd.PeriodIndex):
        assert rr.Database.from_frame(pl.from_pandas(frame))[1] == ("a", "b")


def test_frames_keep_the_types_of_their_columns():
    frame = pd.DataFrame({"case": np.array([2**64 - 1, 5], dtype="u8"), "event": pd.Categorical([3, 4])})
    assert dict(rr.Database.from_frame(frame)) == {2**64 - 1: (3,), 5: (4,)}
    db = rr.Database.from_frame(pd.DataFrame({0: [1, None], 1: " a"}), sequence=0, event=1, drop_missing=True)
    assert (dict(db), sum(db.info.skipped.values())) == ({1: (" a",)}, 1)
    assert len(rr.Database.from_frame(pd.DataFrame(ROWS).head(0))) == 0


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        ("a.csv", "recrules.read"),
        ({"case": [1], "event": [1, 2]}, "as long as"),
        ({"case": [1.5], "event": [1]}, "holds 1.5"),
        (pl.DataFrame({"case": [1], "event": [[1]]}), "lists"),
        (pl.DataFrame({"case": [1], "event": [1], "time": [float("nan")]}), "no time"),
        (pd.DataFrame({"case": [1], "event": [1], "time": [pd.NaT]}), "no time"),
        (pd.DataFrame([[1, 2, 3]], columns=["case", "event", "event"]), "which column"),
        (pd.DataFrame({"case": [7, "7"], "event": "a"}), "only str or only int"),
        (pd.DataFrame({"case": [1], "event": [1j]}), "<frame>"),
    ],
)
def test_a_faulty_frame_is_refused(frame, message):
    with pytest.raises(rr.InputError, match=message):
        rr.Database.from_frame(frame)


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_many_batches_equal_a_stable_sort(n_jobs):
    draw = np.random.default_rng(0).integers
    frame = pl.DataFrame({name: draw(0, 3000, 300_000) for name in ("case", "event", "time")})
    frame = frame.with_columns(pl.col("case").cast(str).str.pad_end(12 + pl.col("case") % 7, "x"))
    expected = frame.sort("time", maintain_order=True).group_by("case").agg("event")
    assert dict(rr.Database.from_frame(frame, n_jobs=n_jobs)) == {
        id: tuple(row) for id, row in expected.rows()
    }
    with pytest.raises(rr.LimitError, match="max_memory"):
        rr.Database.from_frame(frame, n_jobs=n_jobs, max_memory="1MB")


def test_quoted_line_breaks_across_blocks(read):
    note = '"' + "k,no row,1\n" * 9 + '"'
    text = "case,activity,note\n" + "".join(f"k,e{row % 7},{note}\n" for row in range(20_000))
    db = read(text, n_jobs=3)
    assert db["k"] == tuple(f"e{row % 7}" for row in range(20_000))
    assert [line for _, line in db.sources("k")] == list(range(2, 200_000, 10))
