"""Results as frames of pandas or Polars, neither of which needs PyArrow here."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recrules._arguments import Label
from recrules._sheets import are_ints
from recrules.errors import Error


class Coded(NamedTuple):
    """A column of names, given by their numbers."""

    names: Sequence[Label]
    codes: NDArray[np.integer]


class Lists(NamedTuple):
    """A column of lists, none of them empty, whose items lie end to end."""

    items: Coded | NDArray[np.integer]
    lengths: NDArray[np.integer]


class Taken(NamedTuple):
    """The entries of another column at these rows."""

    column: "Column"
    rows: NDArray[np.integer]


Column = NDArray[Any] | Coded | Lists | Taken


def to_pandas(columns: Mapping[str, Column]) -> Any:
    """A pandas frame. Lists are tuples, so that it can be grouped and joined by them."""
    return _library("pandas").DataFrame(
        {name: _array(column) for name, column in columns.items()}, copy=False
    )


def to_polars(columns: Mapping[str, Column]) -> Any:
    """A Polars frame. A column that mixes int and str names holds their text."""
    polars = _library("polars")
    return polars.DataFrame({name: _series(polars, column) for name, column in columns.items()})


def _array(column: Column) -> Any:
    match column:
        case Coded(names, codes):
            return np.array(names, dtype=np.int64 if are_ints(names) else object)[codes]
        case Lists(items, lengths):
            flat = tuple(_array(items).tolist())
            ends = [0, *np.cumsum(lengths).tolist()]
            tuples = map(flat.__getitem__, map(slice, ends, ends[1:]))
            return np.fromiter(tuples, dtype=object, count=len(lengths))
        case Taken(inner, rows):
            return _array(inner)[rows]
    return column


def _series(polars: Any, column: Column) -> Any:
    match column:
        case Coded(names, codes):
            ints = are_ints(names)
            values = names if ints else list(map(str, names))
            return polars.Series(values, dtype=polars.Int64 if ints else polars.String).gather(codes)
        case Lists(items, lengths):
            rows = polars.Series(np.repeat(np.arange(len(lengths), dtype=np.uint32), lengths)).set_sorted()
            flat = polars.DataFrame({"row": rows, "item": _series(polars, items)})
            return flat.group_by("row", maintain_order=True).agg("item")["item"]
        case Taken(inner, rows):
            return _series(polars, inner).gather(rows)
    return polars.Series(column, nan_to_null=True)


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ModuleNotFoundError:
        raise Error(f"to_{name}() needs {name}; run: pip install {name}") from None
