"""Learning and checking give the same answer on every instruction set."""

import random

import pytest
from conftest import rows

import recrules as rr


@pytest.mark.parametrize("engine", ["avx2", "portable"])
@pytest.mark.parametrize("seed", range(3))
def test_learn_and_check(engine, seed, monkeypatch):
    rng = random.Random(seed)
    good, new = (
        [
            ["open", *rng.choices("abcdef", k=rng.randint(0, 90)), *tail, "close"]
            for tail in rng.choices(tails, k=900)
        ]
        for tails in (["ab"], ["ab", "ba", ""])
    )

    def answer():
        spec = rr.learn(good, min_reliability=0.95)
        return rows(spec), [(v.rule, v.sequence_id, v.position) for v in spec.check(new).violations]

    expected = answer()
    assert all(expected)
    monkeypatch.setenv("RECRULES_ENGINE", engine)
    assert answer() == expected
