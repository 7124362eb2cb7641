"""Results as rows of tab-separated text, CSV or Parquet."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from recrules._arguments import Label
from recrules._files import StrPath, replacing
from recrules.errors import InputError

ROWS_AT_ONCE = 8192


class Sheet(NamedTuple):
    """A table that Rust writes, in which a list is a JSON array."""

    columns: Mapping[str, str]
    """Each column's name and its type in DuckDB. A `NAME` is text, or else a JSON string."""

    rows: Callable[[bool], Iterable[bytes]]
    """Gives the rows, some at a time, as CSV if its argument is true and else separated by tabs."""

    def write(self, stream: BinaryIO, *, csv: bool = False) -> None:
        """Write the header and every row in UTF-8."""
        stream.write(("," if csv else "\t").join(self.columns).encode() + b"\n")
        stream.writelines(self.rows(csv))

    def save(self, path: StrPath) -> None:
        """Write a .csv, .tsv or .parquet file, whole or not at all."""
        kind = suffix(path, (".csv", ".tsv", ".parquet"))
        with replacing(path) as draft:
            if kind == ".parquet":
                self._write_parquet(draft)
            else:
                with draft.open("wb") as stream:
                    self.write(stream, csv=kind == ".csv")

    def _write_parquet(self, path: Path) -> None:
        import tempfile

        import duckdb

        from recrules._duckdb import connect

        def typed(name: str, kind: str) -> str:
            cell = f'"{name}"'
            if kind == "NAME":
                return f"""if({cell} ^@ '"', {cell}::JSON ->> '$', {cell}) AS {cell}"""
            return f"{cell}{'::JSON' if kind.endswith('[]') else ''}::{kind} AS {cell}"

        # A row is as long as its rule, and DuckDB's buffers follow the longest that it must expect.
        longest = 2**21

        def rows(csv: bool) -> Iterator[bytes]:
            nonlocal longest
            for part in self.rows(csv):
                if len(part) > longest:
                    longest = max(longest, max(map(len, part.split(b"\n"))) + 1)
                yield part

        with (
            tempfile.TemporaryDirectory() as folder,
            connect(temp_directory=folder) as sql,
        ):
            text = Path(folder, "rows.tsv")
            with text.open("wb") as stream:
                Sheet(self.columns, rows).write(stream)
            try:
                sql.read_csv(
                    str(text),
                    header=True,
                    sep="\t",
                    quotechar="",
                    auto_detect=False,
                    columns=dict.fromkeys(self.columns, "VARCHAR"),
                    max_line_size=longest,
                ).select(", ".join(typed(*column) for column in self.columns.items())).to_parquet(
                    str(path), use_tmp_file=False
                )
            except duckdb.IOException as error:
                raise OSError(str(error)) from None


def in_parts(count: int, part: Callable[[int, int, bool], bytes]) -> Callable[[bool], Iterator[bytes]]:
    """The `rows` of a sheet of `count` rows, from a function that writes those from a start to a stop."""
    return lambda csv: (part(start, start + ROWS_AT_ONCE, csv) for start in range(0, count, ROWS_AT_ONCE))


def are_ints(labels: Sequence[Label]) -> bool:
    """Whether a column of these names holds 64-bit integers. Otherwise it holds their text."""
    return bool(labels) and all(isinstance(label, int) and -(2**63) <= label < 2**63 for label in labels)


def list_type(alphabet: Sequence[Label]) -> str:
    """The type of a column of lists of these events."""
    return "BIGINT[]" if are_ints(alphabet) else "VARCHAR[]"


def suffix(path: StrPath, choices: Sequence[str]) -> str:
    """The suffix of `path`, in lower case, which picks one of several formats."""
    found = Path(path).suffix.lower()
    if found not in choices:
        listed = f"{', '.join(choices[:-1])} or {choices[-1]}"
        raise InputError(f"the suffix picks the format, so {str(path)!r} must end in {listed}")
    return found
