import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets that RECRULES_DATA names. Tests that need it skip without it."""
    folder = os.environ.get("RECRULES_DATA")
    if not folder:
        pytest.skip("RECRULES_DATA is not set")
    return Path(folder)
