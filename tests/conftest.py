import os
from pathlib import Path

import pytest

ENGINES = [f"{layout},{simd}" for layout in ("rows", "columns") for simd in ("best", "avx2", "portable")]
ENGINES += ["rows,zoom", "columns,zoom"]
"""Values of RECRULES_ENGINE that reach every layout on every instruction set of this machine."""


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets that RECRULES_DATA names. Tests that need it skip without it."""
    folder = os.environ.get("RECRULES_DATA")
    if not folder:
        pytest.skip("RECRULES_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="module")
def client():
    """A Dask cluster of two processes on loopback."""
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        yield client


def rows(rules):
    """Rules as the brute force gives them."""
    return [(r.premise, r.consequent, r.support, r.instance_support, r.satisfied, r.triggered) for r in rules]
