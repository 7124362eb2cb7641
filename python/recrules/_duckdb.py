"""A DuckDB connection that downloads nothing and draws nothing."""

from contextlib import suppress
from typing import Any

import duckdb


def connect(**settings: Any) -> duckdb.DuckDBPyConnection:
    """A database in memory, with these settings."""
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    connection = duckdb.connect(config=offline | settings)
    # In a notebook without ipywidgets the bar is off already, and DuckDB refuses to be told so.
    with suppress(duckdb.InvalidInputException):
        connection.execute("SET enable_progress_bar = false")
    return connection
