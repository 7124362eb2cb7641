import copy
import json
import pickle
import random
from datetime import UTC, date, datetime, timedelta
from itertools import groupby

import numpy as np
import pandas as pd
import pytest

import recrules as rr
from recrules import _clock


def timed(*rows):
    return rr.Database.from_frame(dict(zip(("case", "event", "time"), zip(*rows, strict=True), strict=True)))


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        (None, "list of sequences"),
        (7, "list of sequences"),
        (np.array(7), "list of sequences"),
        ("traces.txt", "recrules.read"),
        (pd.DataFrame({"a": [1]}), "from_frame"),
        (["abc"], "list of events"),
        ([1, 2], "list of events"),
        ([None], "list of events"),
        ([{"a"}], "list of events"),
        ([{"a": 1}], "list of events"),
        (np.array([1, 2]), "list of events"),
        ([[1.5]], "str .* or an int"),
        ([[7, "7"]], "both 7"),
        (pd.Series([["a"], ["b"]], index=[1, 1]), "id twice"),
    ],
)
def test_bad_arguments(argument, message):
    with pytest.raises(rr.InputError, match=message):
        rr.Database(argument)


def test_arrays_and_series():
    assert dict(rr.Database(np.array([[1, 2], [3, 1]]))) == {0: (1, 2), 1: (3, 1)}
    assert dict(rr.Database([np.array(["a", "b"]), np.array([], dtype=str)])) == {0: ("a", "b"), 1: ()}
    grouped = pd.DataFrame({"user": ["k", "j", "k"], "page": [1, 2, 3]}).groupby("user")["page"].agg(list)
    assert dict(rr.Database(grouped)) == {"j": (2,), "k": (1, 3)}


def test_pickling_keeps_times_sources_and_recipe():
    db = timed(("k", "a", 1), ("k", "b", 1), ("j", "é", 2)).group_ties()
    for twin in (pickle.loads(pickle.dumps(db)), copy.deepcopy(db), rr.Database(db)):
        assert twin == db
        assert (twin.times("k"), twin.sources("j"), twin._recipe) == ((1,), (("<frame>", 3),), db._recipe)
        assert twin.info == db.info


@pytest.mark.parametrize("seed", range(20))
def test_reshapings_equal_their_definitions(seed):
    pick = random.Random(seed)
    rows = [(pick.choice("ijk"), pick.choice("abcd"), pick.randrange(-6, 6)) for _ in range(40)]
    db = timed(*rows)
    plain = {
        id: sorted(((time, row, event) for row, (case, event, time) in enumerate(rows, 1) if case == id))
        for id in db
    }

    def spelled(db):
        return {
            id: list(zip(db.times(id), (row for _, row in db.sources(id)), db[id], strict=True)) for id in db
        }

    assert spelled(db) == plain
    assert db.info.ties == sum(len(steps) - len({step[0] for step in steps}) for steps in plain.values())
    assert spelled(db.select(["k", "i"])) == {id: plain[id] for id in "ik"}
    without = {id: [step for step in steps if step[2] != "a"] for id, steps in plain.items()}
    assert spelled(db.drop_events("a")) == spelled(db.keep_events([*"bcd"])) == without
    assert spelled(db.collapse_repeats()) == {
        id: [next(run) for _, run in groupby(steps, lambda step: step[2])] for id, steps in plain.items()
    }
    sessions = {}
    for id, steps in plain.items():
        number = 0
        for at, step in enumerate(steps):
            number += at == 0 or step[0] - steps[at - 1][0] > 1
            sessions.setdefault(f"{id}#{number}", []).append(step)
    assert spelled(db.split_sessions(1)) == sessions

    sets = {
        id: tuple({step[2] for step in run} for _, run in groupby(steps, lambda step: step[0]))
        for id, steps in plain.items()
    }
    grouped = db.group_ties()
    assert dict(grouped) == sets
    for id, itemsets in sets.items():
        assert grouped.flatten()[id] == tuple(item for items in itemsets for item in sorted(items))
        assert grouped.drop_events("b")[id] == tuple(filter(None, (items - {"b"} for items in itemsets)))
        assert grouped.collapse_repeats()[id] == tuple(items for items, _ in groupby(itemsets))
        merged = tuple({item.replace("d", "a") for item in items} for items in itemsets)
        assert grouped.rename_events({"d": "a"}).flatten()[id] == sum(map(tuple, map(sorted, merged)), ())


@pytest.mark.parametrize(
    ("reshape", "message"),
    [
        (lambda db: db.keep_events("opne"), "did you mean 'open'"),
        (lambda db: db.select(5), "no sequence with the id"),
        (lambda db: db.split_sessions("1h"), "needs times"),
        (lambda db: db.group_ties(), "no times"),
        (lambda db: db.rename_events(["open"]), "mapping or a function"),
        (lambda db: db.rename_events(lambda event: None), "str and int"),
    ],
)
def test_bad_reshapings(reshape, message):
    with pytest.raises(rr.InputError, match=message):
        reshape(rr.Database([["open", "close"]]))


def test_private_names_stay_private_and_out_of_the_recipe(tmp_path):
    db = rr.Database([["key=hunter2", "a", "b"]])
    db._private = frozenset({"key=hunter2"})
    kept = db.keep_events(["key=hunter2", "a"])
    shouted = kept.rename_events(str.upper)
    assert shouted._private == {"KEY=HUNTER2"}
    assert "hunter" not in json.dumps(shouted._recipe).lower()
    (tmp_path / "new.txt").write_text("b key=hunter2 a c")
    assert rr.read(tmp_path / "new.txt", like=kept)[0] == ("key=hunter2", "a")


def test_ticks_from_times_and_durations():
    noon = _clock.tick("1970-01-02T13:00+01:00", "utc", "before")
    assert noon == 36 * 3600 * 10**9
    for same in (
        datetime(1970, 1, 2, 12),
        pd.Timestamp("1970-01-02 12:00Z"),
        np.datetime64("1970-01-02T12:00"),
    ):
        assert _clock.tick(same, "utc", "before") == noon
    assert _clock.earlier(noon, "11h 60min", "utc", "age") == _clock.tick(date(1970, 1, 2), "utc", "before")
    assert _clock.duration(_clock.storable(timedelta(1, 0, 5)), "utc", "gap") == 86400 * 10**9 + 5000
    assert _clock.time(noon, "utc") == datetime(1970, 1, 2, 12, tzinfo=UTC)
    assert _clock.tick(2.5, "integer", "before") == 3
    floats = [_clock.tick(number, "float", "before") for number in (-2.5, -1, 0, "0.5", 3)]
    assert floats == sorted(floats)
    assert _clock.earlier(floats[-1], 5.5, "float", "age") == floats[0]
    for value, clock in [
        (30, "utc"),
        ("1M", "utc"),
        ("-1d", "utc"),
        ("1d", "integer"),
        (1, None),
        (-1, "float"),
    ]:
        with pytest.raises(rr.InputError, match="gap"):
            _clock.duration(value, clock, "gap")


def test_info_cannot_steer_a_terminal():
    assert "\x1b" not in str(rr.Database({"\x1b[2J": ["\x1b[31m"]}).info)
