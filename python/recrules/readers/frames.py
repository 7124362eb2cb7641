"""Tables in memory, as DuckDB relations. No library is imported that the table did not come from."""

from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any

import duckdb

from recrules.errors import InputError

Pick = Callable[[Sequence[str]], list[int]]


def scan(
    connection: duckdb.DuckDBPyConnection, frame: Any, pick: Pick
) -> tuple[duckdb.DuckDBPyRelation, int]:
    """The columns that `pick` chooses by name, as `c0`, `c1`, ..., and the number of rows if it is known."""
    if hasattr(frame, "iloc"):
        table = _pandas(frame, pick)
    elif isinstance(frame, dict) or hasattr(frame, "dtype"):
        table = _arrays(frame, pick)
    elif hasattr(frame, "collect_schema"):
        table = _polars(frame, pick)
    elif hasattr(frame, "__arrow_c_stream__"):
        connection.register("frame", _Stream(frame))
        relation = connection.table("frame")
        names = getattr(getattr(frame, "schema", None), "names", relation.columns)
        return project(relation, pick(names)), getattr(frame, "num_rows", 0)
    else:
        raise InputError(f"cannot read a {type(frame).__name__}; convert it to pandas, Polars or PyArrow")
    connection.register("frame", _Stream(table) if hasattr(table, "collect_schema") else table)
    return connection.table("frame"), len(table["c0"])


def project(relation: duckdb.DuckDBPyRelation, indices: list[int]) -> duckdb.DuckDBPyRelation:
    """These columns of a relation, as `c0`, `c1`, ..."""
    return relation.project(", ".join(f"#{index + 1} AS c{place}" for place, index in enumerate(indices)))


class _Stream:
    """Shows DuckDB nothing but the Arrow stream, so that it does not call for PyArrow."""

    def __init__(self, table: Any) -> None:
        self._table = table

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._table.__arrow_c_stream__()


def _pandas(frame: Any, pick: Pick) -> Any:
    import pandas

    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if levels:
        frame = frame.reset_index(levels)
    picked = [frame.iloc[:, index] for index in pick([str(name) for name in frame.columns])]
    table = {}
    for place, column in enumerate(picked):
        if isinstance(column.dtype, pandas.PeriodDtype):
            column = column.dt.start_time
        elif isinstance(column.dtype, pandas.DatetimeTZDtype):
            column = column.dt.tz_convert(None)  # DuckDB drops the nanoseconds of times with a zone
        elif column.dtype == object:
            _refuse_mixed(column.to_numpy(), column.name)
        table[f"c{place}"] = column.array
    return pandas.DataFrame(table, copy=False)


def _polars(frame: Any, pick: Pick) -> Any:
    import polars

    indices = pick(frame.collect_schema().names())
    picked = frame.select(polars.nth(index).alias(f"c{place}") for place, index in enumerate(indices))
    return picked.collect() if hasattr(picked, "collect") else picked


def _refuse_mixed(values: Any, name: object) -> None:
    """DuckDB would make text of the integers, and so one event of 7 and "7"."""
    types = set(map(type, values))
    if any(issubclass(each, str) for each in types) and any(issubclass(each, Integral) for each in types):
        raise InputError(f"the column {name!r} mixes types; use only str or only int, as with astype(str)")


def _arrays(frame: Any, pick: Pick) -> Any:
    import numpy

    names = list(frame if isinstance(frame, dict) else frame.dtype.names)
    table: dict[str, Any] = {}
    for place, index in enumerate(pick([str(name) for name in names])):
        values = frame[names[index]]
        # NumPy would make text of a list's numbers if it also held a string.
        column = numpy.asarray(values, dtype=None if hasattr(values, "dtype") else object)
        if column.ndim != 1 or len(column) != len(table.get("c0", column)):
            raise InputError(
                f"the column {names[index]!r} must be a flat list or array as long as the others"
            )
        if column.dtype.kind == "O":
            _refuse_mixed(column, names[index])
        elif column.dtype.kind in "SUT":
            column = (column.astype(str) if column.dtype.kind == "S" else column).astype(object)
        elif column.dtype.kind in "mM" and numpy.datetime_data(column.dtype)[0] not in ("ms", "us", "ns"):
            column = column.astype(f"{column.dtype.kind}8[us]")
        table[f"c{place}"] = numpy.ascontiguousarray(column)
    return table
