"""Results as text for people. Names from the data can never act on a terminal."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from functools import lru_cache

from recrules._arguments import Label

BOLD, DIM, RED, GREEN, YELLOW = "1", "2", "31", "32", "33"


@lru_cache(maxsize=4096, typed=True)
def shown(label: Label) -> str:
    """A name as it is if it reads as one word, and otherwise quoted and escaped."""
    text = str(label)
    return text if text.isprintable() and re.fullmatch(r"[^\s'\"]+", text) and text != "->" else repr(text)


def joined(events: Iterable[Label], separator: str = " ") -> str:
    """Several names."""
    return separator.join(map(shown, events))


def clipped(text: str, width: int) -> str:
    """At most `width` characters, the last of which says if more were cut."""
    return text if len(text) <= width else text[: width - 1] + "…"


def counted(count: int, noun: str) -> str:
    """Such as "1 rule" and "2,000 rules"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(part: int, whole: int) -> str:
    """A share that reads 0% or 100% only if it is exactly that."""
    if not whole:
        return "-"
    if part in (0, whole):
        return f"{part // whole:.0%}"
    return f"{min(max(part / whole, 0.001), 0.999):.1%}"


def painted(text: str, style: str, colour: bool) -> str:
    """`text` in one of the styles above, if `colour` is wanted."""
    return f"\x1b[{style}m{text}\x1b[0m" if colour else text


def table(header: Sequence[str], rows: Iterable[Sequence[str]], *, width: int, colour: bool = False) -> str:
    """Columns of numbers aligned on the right, and a last one of text, which wraps over a few lines."""
    cells = [header, *rows]
    widths = [max(len(row[column]) for row in cells) for column in range(len(header) - 1)]
    indent = sum(widths) + 2 * len(widths)
    room = max(width - indent, 40)
    lines = []
    for *numbers, text in cells:
        parts = textwrap.wrap(
            text[: 8 * room],
            room,
            max_lines=6,
            placeholder=" …",
            subsequent_indent="  ",
            break_on_hyphens=False,
        )
        start = "".join(f"{number:>{size}}  " for number, size in zip(numbers, widths, strict=True))
        lines.append(start + ("\n" + " " * indent).join(parts))
    return "\n".join([painted(lines[0], BOLD, colour), *lines[1:]])


def turnover(appeared: int, vanished: int, kept: int) -> str:
    """How a result has changed, in one line."""
    return f"{appeared:,} appeared, {vanished:,} vanished, {kept:,} kept"
