"""Finding the columns that hold the sequence, the event and the time."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, NamedTuple, TypeAlias

from recrules.errors import InputError

Names: TypeAlias = str | Sequence[str]

# The usual names, in letters and digits alone. An earlier group wins, and two names of one group are unclear.
_USUAL = {
    "sequence": (
        {"caseconceptname"},
        {"caseid", "case"},
        {"sequence", "sequenceid", "trace", "traceid", "session", "sessionid", "user", "userid"},
    ),
    "event": ({"conceptname"}, {"activity", "activityname"}, {"event", "eventname", "eventtype", "action"}),
    "time": (
        {"timetimestamp"},
        {"completetimestamp"},
        {"timestamp", "datetime", "ts", "eventtime", "eventtimestamp"},
    ),
}
_TIME_LIKE = r"(?i:(?<![a-z])(time|date|timestamp|datetime|ts)(?![a-z])|[_ ]at$)|[a-z](Time|Date|At$)"
_TITLE_LINES = 50


def pick(
    names: Sequence[str], sequence: Names | None, event: Names | None, time: Names | Literal[False] | None
) -> dict[str, list[int]]:
    """The indices of the columns for each role. Without a time, that role is absent."""
    roles = {"sequence": sequence, "event": event, "time": time}
    picked = {role: _pick(names, role, wanted) for role, wanted in roles.items() if wanted is not False}
    return {role: indices for role, indices in picked.items() if indices}


def _pick(names: Sequence[str], role: str, wanted: Names | None) -> list[int]:
    if wanted is not None:
        return [_named(names, role, str(name)) for name in (wanted if isinstance(wanted, list) else [wanted])]
    for group in _USUAL[role]:
        if found := [index for index, name in enumerate(names) if _bare(name) in group]:
            break
    if role == "time" and not found:
        # Neither ordering by `response_time` nor overlooking `created_at` may happen silently.
        found = [index for index, name in enumerate(names) if re.search(_TIME_LIKE, name.strip())]
        if not found or (len(found) == 1 and _bare(names[found[0]]) in ("time", "date")):
            return found
        raise InputError(
            f"cannot tell whether the time is in {_listed([names[index] for index in found])}; name one "
            "column or several with time= (--time), or keep the rows' order with time=False (--no-time)"
        )
    if len(found) != 1:
        raise InputError(
            f"cannot tell which column holds the {role}; choose with {role}= (--{role}) from {_listed(names)}"
        )
    return found


def _named(names: Sequence[str], role: str, wanted: str) -> int:
    for spelling in (str, lambda name: name.strip().casefold()):
        found = [index for index, name in enumerate(names) if spelling(name) == spelling(wanted)]
        if len(found) == 1:
            return found[0]
    problem = "several columns are" if found else "no column is"
    raise InputError(f"{problem} called {wanted!r}; choose {role}= (--{role}) from {_listed(names)}")


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f"{name!r:.60}" for name in names[:60]) + (", ..." if len(names) > 60 else "") or "none"


class Header(NamedTuple):
    """The row of a CSV file that names its columns."""

    names: list[str]
    delimiter: str
    titles: int
    """The lines above it that are not blank."""
    line: int
    """The line on which it ends."""
    is_complete: bool
    """Whether it has the sequence and the event."""


def find_header(text: str, sequence: Names | None, event: Names | None) -> Header:
    """The first row that names the sequence and the event, or failing that, the first of the widest rows."""
    lines = re.split(r"\r\n|\r|\n", text, maxsplit=_TITLE_LINES)[:_TITLE_LINES]
    rows = [Header([], ",", 0, 0, False)]
    for delimiter in ",;\t|":
        reader, start = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 0
        with suppress(csv.Error):
            for names in reader:
                titles = sum(bool(line.strip(delimiter + " ")) for line in lines[:start])
                rows.append(
                    Header([name.strip() for name in names], delimiter, titles, reader.line_num, False)
                )
                start = reader.line_num
    rows.sort(key=lambda row: row.line)
    for row in rows:
        with suppress(InputError):
            if len(row.names) > 1 and pick(row.names, sequence, event, time=False):
                return row._replace(is_complete=True)
    return max(rows, key=lambda row: sum(not re.search(r"^\W*\d|^$|[,;\t|]", name) for name in row.names))
