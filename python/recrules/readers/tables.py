"""Tables of one event a row. DuckDB reads the cells, and hands three columns at a time to Rust to encode."""

import glob
import gzip
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

import duckdb
import nanoarrow  # type: ignore[import-untyped]

from recrules._core.readers import Lines, Table
from recrules._duckdb import connect
from recrules._job import Job
from recrules.errors import InputError, LimitError
from recrules.readers import columns, formats, frames
from recrules.readers.columns import Names
from recrules.readers.files import Files, is_gzip
from recrules.readers.traces import Reading

_MAX_ROW = 1 << 24  # bytes
_SAMPLE = 1000  # JSON objects
_SMALL_INTEGERS = {"tinyint", "smallint", "integer", "bigint", "utinyint", "usmallint", "uinteger"}
_LARGE_INTEGERS = {"ubigint", "hugeint", "uhugeint"}
_FRACTIONS = {"float", "double", "decimal"}
_NESTED = {"list", "array", "struct", "map", "union", "tuple"}


class _Cells(NamedTuple):
    """A file or frame, ready to be read."""

    relation: duckdb.DuckDBPyRelation
    """The picked columns, in the order of their roles."""
    rows: int
    lines: Lines | None = None


class TableReader:
    """Reads files of one format, or a frame, into one database."""

    def __init__(
        self,
        job: Job,
        *,
        sequence: Names | None = None,
        event: Names | None = None,
        time: Names | Literal[False] | None = None,
        time_format: str | None = None,
        drop_missing: bool = False,
    ) -> None:
        self._job, self._wanted, self._drop_missing = job, (sequence, event, time), drop_missing
        self._table = Table(time_format)
        self._skipped = {"title lines": 0, "empty files": 0}
        self._duckdb = connect(threads=job.threads, arrow_large_buffer_size=True, temp_directory="")
        self.columns: dict[str, tuple[str, ...]] = {}
        """The names of the columns that were picked, by role."""

    def read_files(self, files: Files, format: str) -> Reading:
        """Read CSV, JSON lines or Parquet."""
        with self._duckdb:
            for path in files.paths:
                with _blaming(path):
                    if format == "parquet":
                        self._add(path, self._parquet(path, files), is_text=False)
                    elif (head := formats.head(path)).strip():
                        self._add(
                            path, (self._csv if format == "csv" else self._json)(path, head), is_text=True
                        )
                    else:
                        self._skipped["empty files"] += 1
        return self._finish()

    def read_frame(self, frame: object) -> Reading:
        """Read a table in memory."""
        with self._duckdb, _blaming("<frame>"):
            relation, rows = frames.scan(self._duckdb, frame, self._pick)
            self._add("<frame>", _Cells(relation, rows), is_text=False)
        return self._finish()

    def _pick(self, names: Sequence[str]) -> list[int]:
        picked = columns.pick(names, *self._wanted)
        if self.columns and picked.keys() != self.columns.keys():
            raise InputError("only some of the files have a time column; use time=False (--no-time)")
        self.columns = {role: tuple(names[index] for index in indices) for role, indices in picked.items()}
        return [index for indices in picked.values() for index in indices]

    def _csv(self, path: str, head: str) -> _Cells:
        header = columns.find_header(head, *self._wanted[:2])
        picked = self._pick(header.names)
        self._skipped["title lines"] += header.titles
        with Path(path).open("rb") as file:
            encoding = "utf-16" if file.read(2) == b"\xff\xfe" else "utf-8"
        dialect = (
            f"{_file(path)}, delim={_text(header.delimiter)}, quote='\"', comment='', encoding='{encoding}'"
        )
        escape = '"'
        if '\\"' in head:
            sniffed = self._duckdb.sql(f"SELECT escape FROM sniff_csv({dialect}, ignore_errors=true)")
            escape = "\\" if sniffed.fetchall() == [("\\",)] else escape
        width = len(header.names)
        lines = Lines.of_csv(path, self._job, (ord(header.delimiter), ord(escape), width, header.line))
        # `Lines` has made sure that the rows which DuckDB is told to overlook hold no data.
        types = ", ".join(f"c{index}: 'VARCHAR'" for index in range(width))
        relation = self._duckdb.sql(
            f"FROM read_csv({dialect}, escape='{escape}', columns={{{types}}}, header=false, "
            "auto_detect=false, strict_mode=false, ignore_errors=true, hive_partitioning=false, "
            f"max_line_size={_MAX_ROW}, buffer_size={_MAX_ROW})"
        )
        return _Cells(frames.project(relation, picked), len(lines), lines)

    def _json(self, path: str, head: str) -> _Cells:
        # An array, or objects that are spread over lines, has rows but no lines to speak of.
        lines = None if re.match(r"\s*(\[|\{\s*\n)", head) else Lines.of_json(path, self._job)
        objects = self._duckdb.sql(
            f"FROM read_json_objects({_file(path)}, format='auto', hive_partitioning=false)"
        )
        fields: dict[str, str] = {}
        for (text,) in objects.limit(_SAMPLE).fetchall():
            fields |= _fields(text)
        pointers = list(fields.values())
        wanted = ", ".join(_text(pointers[index]) for index in self._pick(list(fields)))
        values = objects.project(f"json_extract_string(json, [{wanted}]) AS cells")
        count = sum(map(len, self.columns.values()))
        relation = values.project(", ".join(f"cells[{place + 1}] AS c{place}" for place in range(count)))
        return _Cells(relation, len(lines or ()), lines)

    def _parquet(self, path: str, files: Files) -> _Cells:
        if is_gzip(path):
            with gzip.open(path) as unzipped:
                path = files.copy(unzipped, path)
        relation = self._duckdb.sql(f"FROM read_parquet({_text(_literal(path))})")
        [(rows,)] = relation.count("*").fetchall()
        return _Cells(frames.project(relation, self._pick(relation.columns)), rows)

    def _add(self, name: str, cells: _Cells, *, is_text: bool) -> None:
        types = iter(enumerate(column.id for column in cells.relation.types))
        kinds, expressions = [], []
        for role, names in self.columns.items():
            parts = [(f"c{place}", type) for place, type in (next(types) for _ in names)]
            if any(type in _NESTED for _, type in parts):
                raise InputError(f"the {role} column holds lists or records; give one plain value a row")
            kind, expression = _convert(role, parts)
            if is_text:
                kind, expression = "padded", expression if role == "time" else f"nfc_normalize({expression})"
            kinds.append(kind)
            expressions.append(f"{expression} AS {role}_")
        batches = _batches(cells.relation.project(", ".join(expressions)), kinds)
        self._table.add(self._job, name, batches, cells.rows, cells.lines)

    def _finish(self) -> Reading:
        native, incomplete, order = self._table.finish(self._job, self._drop_missing)
        skipped = {**self._skipped, "rows without an id, event or time": incomplete}
        return Reading(native, skipped, {"time_format": order} if order else {})


def _convert(role: str, parts: Sequence[tuple[str, str]]) -> tuple[str, str]:
    """The kind of column that Rust gets for a role, and SQL that makes it of named and typed columns."""
    if len(parts) == 1:
        return _convert_one(role, *parts[0])
    texts = [f"trim(({_convert_one('event', *part)[1]})::VARCHAR)" for part in parts]
    if role == "event":  # which is missing only if all its parts are
        joined = " || '+' || ".join(f"coalesce({text}, '')" for text in texts)
        return "text", f"nullif({joined}, '{'+' * (len(parts) - 1)}')"
    separator = " || ' ' || " if role == "time" else " || '+' || "
    return "text", separator.join(f"nullif({text}, '')" for text in texts)


def _convert_one(role: str, column: str, type: str) -> tuple[str, str]:
    if type in _SMALL_INTEGERS or (role == "time" and type in _LARGE_INTEGERS):
        return "integer", f"{column}::BIGINT"
    if type in _LARGE_INTEGERS:
        return "digits", f"{column}::VARCHAR"
    if type in _FRACTIONS:
        number = f"nullif({column}::DOUBLE, 'nan'::DOUBLE)"
        if role == "time":
            return "float", number
        # One missing value makes floats of a pandas column of integers.
        is_small = "true" if type == "decimal" else f"abs({column}) <= 2 ** 53"
        return "digits", (
            f"CASE WHEN {number} IS NULL THEN NULL "
            f"WHEN {column} = trunc({column}) AND {is_small} THEN {column}::HUGEINT::VARCHAR "
            f"ELSE error('the {role} column holds ' || {column} || '; make it strings or integers') END"
        )
    if role == "time" and type.startswith(("time", "date", "interval")):
        return "instant", f"epoch_ns({column})"
    return "text", f"{column}::VARCHAR"


def _batches(
    relation: duckdb.DuckDBPyRelation, kinds: list[str]
) -> Iterator[tuple[int, list[tuple[str, bytes, bytes, bytes]]]]:
    """Each batch's length, and the kind and Arrow buffers of its columns."""
    with nanoarrow.c_array_stream(relation) as stream:
        for batch in stream:
            encoded = []
            for kind, column in zip(kinds, batch.view().children, strict=True):
                validity, values, *text = map(bytes, column.buffers)
                encoded.append((kind, validity, values, b"".join(text)))
            yield batch.length, encoded


def _fields(text: str) -> dict[str, str]:
    """The JSON pointer to each value of an object, by its dotted name."""
    fields, pending = {}, [("", "", json.loads(text, parse_int=str))]
    while pending:
        name, pointer, value = pending.pop()
        if isinstance(value, dict):
            pending += [
                (f"{name}.{key}", f"{pointer}/{key.replace('~', '~0').replace('/', '~1')}", inner)
                for key, inner in reversed(value.items())
            ]
        elif pointer:
            fields[name[1:]] = pointer
    return fields


def _text(text: str) -> str:
    """A string in SQL."""
    return "'" + text.replace("'", "''") + "'"


def _literal(path: str) -> str:
    """A path that DuckDB takes for neither a pattern nor an address."""
    return glob.escape(str(Path(path).absolute()))


def _file(path: str) -> str:
    return f"{_text(_literal(path))}, compression='{'gzip' if is_gzip(path) else 'uncompressed'}'"


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    """Make what goes wrong in the block an error that names the file."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error) if name in str(error) else f"{name}: {error}") from None
    except duckdb.OutOfMemoryException:
        raise LimitError(f"there is not enough memory to read {name}") from None
    except RecursionError:
        raise InputError(f"{name}: the JSON nests too deeply; flatten it") from None
    except (duckdb.Error, RuntimeError, OSError, EOFError, ValueError) as error:
        # An error in mid-stream comes through Arrow as a `RuntimeError`.
        cause = re.sub(r"^.*?Error: ", "", str(error).partition("\n")[0])
        raise InputError(f"{name}: cannot read the table: {cause:.300}") from None
