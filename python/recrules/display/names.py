"""Names from the data, made fit to look at."""

import re
from collections.abc import Iterable
from unicodedata import east_asian_width

from recrules._arguments import Label
from recrules.rule import _WORDS

ARROWS = {kind: words[0].replace("->", "→") for kind, words in _WORDS.items()}
"""For each kind, what stands between a rule's sides."""

THEN = "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}"
"""What stands between two events of a side."""


def plain(label: Label) -> str:
    """A name as it is, or quoted and escaped if some of it would be invisible."""
    text = str(label)
    return text if text and text.isprintable() and text == text.strip() else repr(text)


def shortened(text: str, width: int) -> str:
    """At most `width` characters. The middle goes, since log templates often differ only at the end.

    >>> shortened("Took <*> seconds to build instance", 20)
    'Took <*> seco…stance'
    """
    tail = width // 3
    return text if len(text) <= width else f"{text[: width - tail - 1]}…{text[-tail:]}"


def wrapped(text: str, width: int, limit: int) -> list[str]:
    """At most `limit` lines, of which the last is the end of the text. They break at spaces or punctuation.

    >>> wrapped("java.net.Socket.getInputStream", 20, 4)
    ['java.net.Socket.', 'getInputStream']
    """
    line = rf".{{1,{width}}}(?= |$)|.{{1,{width - 1}}}[./:+_,(]|.{{1,{width}}}"
    lines = re.findall(rf" *({line})", shortened(text, 2 * width * limit))
    return lines if len(lines) <= limit else [*lines[: limit - 1], "…" + " ".join(lines[-2:])[1 - width :]]


def absent(events: Iterable[Label]) -> str:
    """A name that none of `events` has. A rule that asks for it is violated at each of its triggers."""
    return "!" * (1 + max((len(str(event)) for event in events), default=0))


def columns(text: str) -> int:
    """The width in a monospace font."""
    return sum(2 if east_asian_width(letter) in "WF" else 1 for letter in text)
