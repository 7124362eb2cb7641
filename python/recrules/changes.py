"""What an update did to a maintainer's patterns."""

from typing import Any, NamedTuple

from recrules import _patternfiles, _sheets, _text
from recrules.patternset import PatternSet


class Changes(NamedTuple):
    """The patterns that an update made frequent, and those that it made infrequent, each in result order.

    >>> rr.Maintainer([["a"], ["a"], ["b"]], min_support="50%").delete([0, 1])
    1 appeared, 1 vanished, 0 kept
    + b (support 1)
    - a (support was 2)
    """

    appeared: PatternSet
    """With their new supports."""

    vanished: PatternSet
    """With the supports that they had before."""

    kept: int
    """The number of patterns that were frequent and still are, whatever their support."""

    def _sheet(self) -> _sheets.Sheet:
        first = _patternfiles.sheet(self.appeared, change="appeared")
        second = _patternfiles.sheet(self.vanished, change="vanished")
        return _sheets.Sheet(
            first.columns, lambda csv: (part for s in (first, second) for part in s.rows(csv))
        )

    def _summary(self) -> str:
        return _text.turnover(len(self.appeared), len(self.vanished), self.kept)

    def _describe(self, limit: int, *, width: int, colour: bool = False) -> str:
        """The counts, and at most `limit` patterns of each kind."""
        lines = [self._summary()]
        for sign, style, patterns, words in [
            ("+", _text.GREEN, self.appeared, "support"),
            ("-", _text.RED, self.vanished, "support was"),
        ]:
            texts = [f"{_text.clipped(str(p), 2 * width)} ({words} {p.support:,})" for p in patterns[:limit]]
            texts += [f"and {len(patterns) - limit:,} more"] * (len(patterns) > limit)
            lines += [f"{_text.painted(sign, style, colour)} {text}" for text in texts]
        return "\n".join(lines)

    def _repr_html_(self) -> Any:
        from recrules import display

        return display.changes(self)

    def __repr__(self) -> str:
        return self._describe(10, width=100)
