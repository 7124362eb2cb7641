"""Telling a file's format from its suffix and its markers."""

import re
from collections.abc import Mapping
from itertools import islice
from typing import Any

from recrules import _core
from recrules.errors import InputError
from recrules.readers import files

FORMATS = ("lines", "spmf", "texada", "csv", "parquet", "jsonl", "xes", "log", "otlp", "chrome", "strace")
ALIASES = {"tsv": "csv", "ndjson": "jsonl"}
TABLES = ("csv", "parquet", "jsonl", "frame")

_SUFFIXES = {name: name for name in ("csv", "parquet", "spmf", "texada", "xes", "strace")}
_SUFFIXES |= {"tsv": "csv", "pq": "parquet"}
_HEAD = 1 << 20
_SAMPLE = 20  # lines

_SYSTEM_CALL = r"(\[pid +\d+\] )?[ \d:.]*(\w+\(.*(\) += |<unfinished)|<\.\.\. \w+ resumed|(---|\+\+\+) \w)"
_LOG_LINE = r"\d\d:\d\d:\d\d|^\W*\d{4}-\d\d-\d\d\b|^\W*\d{6}.*\b(INFO|WARN|WARNING|ERROR|DEBUG)\b"


def head(path: str) -> str:
    """The start of a file's text."""
    return _core.readers.head(path, _HEAD)


def choose(inputs: files.Files, options: Mapping[str, Any], recipe: Mapping[str, Any]) -> str:
    """The one format of all the files. `recipe` speaks for text that bears no marker."""
    found: dict[str, str] = {}
    for path in inputs.paths:
        if format := _detect(path, options, recipe, is_stream=path in inputs.streams):
            found.setdefault(format, path)
    if len(found) > 1:
        examples = " and ".join(f"{path} is {format}" for format, path in islice(found.items(), 2))
        raise InputError(f"{examples}; read files of one format, or name it with format= (--format)")
    if found:
        return next(iter(found))
    # Empty files fit any format that takes the options.
    return "csv" if options.keys() - {"sequence", "masks", "templates"} else "log" if options else "lines"


def _detect(
    path: str, options: Mapping[str, Any], recipe: Mapping[str, Any], *, is_stream: bool
) -> str | None:
    """The format of a file, unless it is empty."""
    suffix = files.suffix(path)
    if suffix in _SUFFIXES:
        return _SUFFIXES[suffix]
    text, usual = head(path), recipe.get("format")
    if not text or text.isspace():
        return None
    if text.startswith("PAR1") and "\0" in text:
        return "parquet"
    if text[0] == "\0" and "\0" not in text.lstrip("\0")[:1000] and ("sequence" in options or usual == "log"):
        return "log"  # that was rotated by truncation
    if "\0" in text[:1000]:
        raise InputError(f"{path} is not text; unpack it, or save it as UTF-8 text or CSV")
    if re.match(r"\s*<(\?xml|!--|!DOCTYPE|(\w+:)?log[\s>])", text) and re.search(r"<(\w+:)?log[\s>]", text):
        return "xes"
    is_json = suffix in ("json", "jsonl", "ndjson")
    if usual == "log" or (recipe.get("named") and usual not in ("parquet", "xes") and not is_json):
        return str(usual)

    sequence = options.get("sequence")
    if is_json or re.match(r'\s*(\[\s*)?\{\s*"', text):
        if re.search(r'"(resourceSpans|resource_spans)"\s*:', text):
            return "otlp"
        if '"traceEvents"' in text or re.match(r'\s*\[[^]]*?"ph"\s*:', text):
            return "chrome"
        if is_json or not _is_expression(sequence):
            return "jsonl"

    lines = [line for line in text[: 1 << 14].splitlines() if line.strip()][:_SAMPLE]
    if sequence in (None, "process", "descriptor") and "(" in text and _most(_SYSTEM_CALL, lines, re.match):
        return "strace"
    if options.keys() & {"event", "time"} or _has_header(text, lines, options, recipe):
        return "csv"
    if sequence is not None:
        return "log"
    return _plain(path, text, lines, usual, may_be_lines=is_stream or suffix == "txt")


def _plain(path: str, text: str, lines: list[str], usual: str | None, *, may_be_lines: bool) -> str:
    """The format of text that needs no options."""
    data = [line.split() for line in lines if line[0] not in "#%@"]
    whole = data[:-1] if len(text) > 1 << 14 else data
    is_spmf = whole and all(words[-1] in ("-1", "-2") for words in whole)
    if is_spmf or text.startswith(("@CONVERTED_FROM", "@ITEM=")):
        return "spmf"
    if _most(_LOG_LINE, lines, re.search):
        raise InputError(
            f"{path} looks like a raw log; give a regular expression for its ids with sequence= "
            "(--sequence), or name another format with format= (--format)"
        )
    if usual == "texada" or ("--" in text and re.search(r"(?m)(^|\r)[ \t]*--[ \t]*(\r|$)", text)):
        return "texada"
    if usual in ("spmf", "strace") and not may_be_lines:
        return usual
    widths = {line.count(",") + line.count(";") for line in lines}
    is_table = len(lines) > 1 and len(widths) == 1 and re.fullmatch(r'[\w":]*([,;][\w":]+)+', lines[0])
    if (may_be_lines or usual == "lines") and not is_table:
        return "lines"
    raise InputError(
        f"cannot tell the format of {path}; choose one of {', '.join(FORMATS)} with format= (--format), "
        "or for a raw log give sequence= (--sequence)"
    )


def _has_header(text: str, lines: list[str], options: Mapping[str, Any], recipe: Mapping[str, Any]) -> bool:
    """Whether the text has the columns that a table needs."""
    if not any(delimiter in line for line in lines for delimiter in ",;\t|"):
        return False
    from recrules.readers import columns

    usual = recipe.get("options", {}) if recipe.get("format") in TABLES else {}
    wanted = {**usual, **options}
    return columns.find_header(text, wanted.get("sequence"), wanted.get("event")).is_complete


def _is_expression(sequence: object) -> bool:
    """Whether this is a regular expression rather than the name of a field."""
    return isinstance(sequence, re.Pattern) or (
        isinstance(sequence, str) and bool(set(sequence) & set("\\([+*"))
    )


def _most(pattern: str, lines: list[str], test: Any) -> bool:
    return 2 * sum(bool(test(pattern, line[:2000])) for line in lines) > len(lines)
