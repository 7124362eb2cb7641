"""Findings as text: the trace around a trigger, the step that never came, and a trace that obeys."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from recrules import _core
from recrules._job import running
from recrules._text import BOLD, DIM, GREEN, RED, YELLOW, clipped, counted, painted, shown
from recrules.errors import InputError
from recrules.report import Finding, Report
from recrules.violations import Occurrence, Step, Violation

RawLines = Mapping[tuple[str | None, int | None], str]

_SIGNS = {
    "trigger": (">", YELLOW),
    "premise": ("*", YELLOW),
    "consequent": ("+", GREEN),
    "unseen": ("?", RED),
}
_IN_BRIEF = 10
_MAX_STEPS = 40


def windows(finding: Finding) -> tuple[list[Step], list[Step]]:
    """The steps that are shown of the first violation, and of the sequence that obeys."""
    return finding.first.window(), [] if finding.example is None else finding.example.window(1)


def read_raw_lines(report: Report, findings: Iterable[Finding]) -> RawLines:
    """The input's own text for each step that is shown of these findings."""
    wanted: dict[str, set[int]] = {}
    for finding in findings:
        for step in (step for window in windows(finding) for step in window):
            if step.file in (None, "<stdin>") or report._checked.db._recipe.get("format") == "parquet":
                raise InputError("raw lines are read again from the input, which must be text files")
            wanted.setdefault(str(step.file), set()).add(step.line or 0)
    raw: dict[tuple[str | None, int | None], str] = {}
    with running("reading raw lines") as job:
        for file, numbers in wanted.items():
            lines = _core.check.lines(file, sorted(numbers), job)
            raw.update(zip([(file, number) for number in sorted(numbers)], lines, strict=True))
    return raw


@dataclass(frozen=True)
class Narrator:
    """How findings are to be told."""

    width: int = 110
    colour: bool = False
    raw: RawLines = field(default_factory=dict)

    @classmethod
    def of(cls, report: Report, limit: int | None, raw_lines: bool, **style: Any) -> Self:
        """A narrator for the first `limit` findings of `report`."""
        return cls(raw=read_raw_lines(report, report.findings[:limit]) if raw_lines else {}, **style)

    def report(self, report: Report, limit: int | None) -> str:
        """Some findings in full, more in brief, and last the summary, where a log's reader looks first."""
        told = report.findings[:limit]
        parts = [self.finding(finding) for finding in told]
        if rest := report.findings[len(told) :]:
            lines = [f"{counted(len(rest), 'more finding')}, with the sequences that have each:"]
            # Unseen events follow the rules that are news, which must not crowd them out.
            unseen = [finding for finding in rest if finding.unseen_event is not None][: _IN_BRIEF // 2]
            for finding in list(dict.fromkeys([*rest[: _IN_BRIEF - len(unseen)], *unseen, *rest]))[
                :_IN_BRIEF
            ]:
                subject = f"{'' if finding.is_news else '(no news) '}{finding.rule or finding.title}"
                lines.append(clipped(f"{finding.violating:>9,}  {subject}", self.width))
            lines += [f"{'':9}  and {len(rest) - _IN_BRIEF:,} more"] * (len(rest) > _IN_BRIEF)
            parts.append("\n".join(lines))
        return "\n\n".join([*parts, painted(report.summary, GREEN if report.ok else RED, self.colour)])

    def finding(self, finding: Finding) -> str:
        """One finding with its evidence."""
        first, example = finding.first, finding.example
        broken, obeying = windows(finding)
        steps = list(self._steps(broken))
        if isinstance(first, Violation):
            gap = painted(f"! {missing(first)}", RED, self.colour)
            steps.insert(0 if "before" in first.rule.kind else len(steps), gap)
        lines = [
            finding.summary,
            f"Sequence {shown(first.sequence_id)}{_at(first)}:",
            *(f"  {s}" for s in steps),
        ]
        if example is not None:
            lines += [f"Sequence {shown(example.sequence_id)} obeys{_at(example)}:"]
            lines += [f"  {step}" for step in self._steps(obeying)]
        return "\n  ".join([painted(clipped(finding.title, 6 * self.width), BOLD, self.colour), *lines])

    def _steps(self, steps: list[Step]) -> Iterator[str]:
        digits = len(str(steps[-1].position))
        if len(steps) > _MAX_STEPS:
            centre = next(at for at, step in enumerate(steps) if step.mark in ("trigger", "unseen"))
            reach = _MAX_STEPS // 2
            steps = [
                step for at, step in enumerate(steps) if abs(at - centre) < reach or at in (0, len(steps) - 1)
            ]
        # The heading names the file, so a line number is enough unless the sequence spans several.
        files, lines = {step.file for step in steps}, {step.line for step in steps}
        sources = [
            f"{shown(step.file or '')}:{step.line}"
            if len(files) > 1
            else f"line {step.line}" * (len(lines) > 1)
            for step in steps
        ]
        size, expected = max(map(len, sources)), 0
        for step, source in zip(steps, sources, strict=True):
            if step.position > expected:
                yield painted(
                    f"  {'':{digits}}  ({counted(step.position - expected, 'event')})", DIM, self.colour
                )
            expected = step.position + 1
            sign, style = _SIGNS.get(step.mark or "", (" ", ""))
            start = f"{sign} {step.position:>{digits}}  " + f"{source:{size}}  " * bool(size)
            line = start + clipped(_plain(str(step.event)), max(self.width - 4 - len(start), 40))
            yield painted(line, style, self.colour and bool(style))
            if (step.file, step.line) in self.raw:
                yield f"  {'':{digits}}  | {clipped(_plain(self.raw[step.file, step.line]), 2000)}"


def missing(violation: Violation) -> str:
    """The step that never came, in words."""
    rule, event = violation.rule, clipped(shown(violation.missing), 300)
    back = "before" in rule.kind
    if rule.kind.startswith("paired"):
        return f"no {'earlier' if back else 'later'} {event} is left for position {violation.position}"
    nearest = (violation.reached or (violation.position,))[0 if back else -1]
    return f"no {event} {'comes before' if back else 'follows'} position {nearest}"


def _at(place: Occurrence) -> str:
    return "" if place.file is None else f", at {shown(place.file)}:{place.line}"


def _plain(text: str) -> str:
    return text if text.isprintable() and text else repr(text)
