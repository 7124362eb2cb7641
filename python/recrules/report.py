"""What a check found, and whether that is news."""

from __future__ import annotations

from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

from recrules import _sheets
from recrules._arguments import Label
from recrules._core.rules import RuleTable
from recrules._files import StrPath, replacing
from recrules._job import Job, running
from recrules._text import clipped, counted, percent, shown
from recrules.errors import InputError
from recrules.rule import Rule
from recrules.ruleset import RuleSet
from recrules.violations import Checked, Occurrence, Trigger, Violation, Violations, occurrence, sheet

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SUFFIXES = (".json", ".xml", ".csv", ".tsv", ".parquet", ".html")


class Finding:
    """A rule that is violated, or an event that the training data never held.

    >>> spec = rr.RuleSet([rr.Rule("lock", "unlock")])
    >>> print(spec.check([["lock", "use", "unlock"], ["lock", "use", "exit"]]).findings[0])
    Whenever lock happens, unlock eventually follows.
      Broken in 1 of 2 sequences that trigger it; no exception is known.
      Sequence 1:
        > 0  lock
          1  use
          2  exit
        ! no unlock follows position 0
      Sequence 0 obeys:
        > 0  lock
          1  use
        + 2  unlock
    """

    index: int
    """The rule's place in the rule set."""

    unseen_event: Label | None
    """The event, for a finding that has no rule."""

    is_news: bool
    """Whether the gate fails on it, unless `max_violating` is given."""

    p_value: float | None
    """For a rule that had exceptions in training, the chance of this many at the rate that it had then."""

    def __init__(
        self,
        report: Report,
        index: int,
        is_news: bool,
        p_value: float | None,
        unseen_event: Label | None = None,
    ) -> None:
        self._checked, self._training = report._checked, report._training
        self.index, self.is_news, self.p_value, self.unseen_event = index, is_news, p_value, unseen_event

    @cached_property
    def rule(self) -> Rule | None:
        """The rule, with the measures that it had in training."""
        return self._checked.named[self.index] if self.unseen_event is None else None

    @cached_property
    def _counts(self) -> tuple[int, ...]:
        return self._checked.outcome.counts(self.index, self.unseen_event is not None)

    @property
    def triggering(self) -> int:
        """The sequences that trigger the rule, or hold the event."""
        return self._counts[1]

    @property
    def violating(self) -> int:
        """The sequences that violate the rule, or hold the event."""
        return self._counts[3]

    @cached_property
    def violations(self) -> Violations[Occurrence]:
        """Every violation of the rule, or occurrence of the event."""
        status = "violated" if self.unseen_event is None else "unseen"
        return Violations(self._checked, status, [(self.index, self._counts[2])])

    @cached_property
    def first(self) -> Occurrence:
        """The first of `violations`, which is at hand without listing them."""
        outcome = self._checked.outcome
        found: Occurrence = occurrence(outcome.first(self.index, self.rule is None), outcome, self.rule)
        return found

    @cached_property
    def example(self) -> Trigger | None:
        """A satisfied trigger in a sequence that obeys the rule, if the checked data has one."""
        row = None if self.rule is None else self._checked.outcome.example(self.index)
        return None if row is None else occurrence(row, self._checked.outcome, self.rule)

    @property
    def title(self) -> str:
        """The rule in words, or the event."""
        return self.rule.sentence if self.rule else f"Unseen event: {shown(self.first.event)}"

    @property
    def summary(self) -> str:
        """How often it happens, beside how often it did in training."""
        times = f" ({self._counts[2]:,} times)" if self._counts[2] > self.violating else ""
        if self.rule is None:
            return f"Occurs in {counted(self.violating, 'sequence')}{times}; never in training."
        verb = "triggers" if self.triggering == 1 else "trigger"
        now = f"Broken in {self.violating:,} of {counted(self.triggering, 'sequence')} that {verb} it{times}"
        *_, measures, obedience = self._training.rows(
            self._checked.rules._alphabet, self.index, self.index + 1
        )[0]
        if not (measures and measures[3]):
            return f"{now}; no exception is known."
        (held, tried), noun = (
            (obedience, "sequence") if obedience and obedience[1] else (measures[2:], "trigger")
        )
        if self.p_value is None:
            return f"{now}; in training, in none of {measures[0]:,}."
        verdict = "so this is significantly more" if self.is_news else "so this is no news"
        return f"{now}; in training, in {tried - held:,} of {counted(tried, noun)}, {verdict}."

    def plot(self) -> Axes:
        """Draw the sequence of the first violation, with Matplotlib."""
        return self.first.plot()

    def __str__(self) -> str:
        from recrules._explain import Narrator

        return Narrator().finding(self)

    def __repr__(self) -> str:
        return f"<Finding: {clipped(self.title, 200)} {self.summary}>"


class Report:
    """The result of `RuleSet.check`. Printing it explains the most telling findings.

    >>> spec = rr.RuleSet([rr.Rule("lock", "unlock")])
    >>> report = spec.check({"good": ["lock", "unlock"], "bad": ["lock", "exit"]})
    >>> report.ok, report.violating_ids
    (False, frozenset({'bad'}))
    >>> report.summary
    'Failed: 1 of 2 sequences (50.0%) has findings: 1 rule newly broken.'
    """

    ok: bool
    """The gate's verdict."""

    findings: tuple[Finding, ...]
    """Violated rules that are news, the most surprising first; then unseen events; then known exceptions."""

    sequence_count: int
    """The sequences that were checked."""

    event_count: int
    """The events in them."""

    max_violating: Fraction | None
    """The share of sequences that may have findings, if that is the gate."""

    _training: RuleTable

    def __init__(self, checked: Checked, max_violating: Fraction | None, job: Job) -> None:
        outcome = checked.outcome
        self._checked, self.max_violating = checked, max_violating
        self.event_count, self.sequence_count, self._flagged, triggered = outcome.totals()
        if not triggered and not self._flagged:
            raise InputError(f"nothing was checked: {self._why_nothing()}")
        self._training = checked.rules._trained(job) if self._flagged else checked.rules._table
        broken = [Finding(self, *found) for found in outcome.findings(self._training)]
        unseen = [Finding(self, index, True, None, event) for index, event in enumerate(outcome.unseen())]
        self.findings = tuple(sorted([*broken, *unseen], key=lambda finding: not finding.is_news))
        if max_violating is None:
            self.ok = not (self.findings and self.findings[0].is_news)
        else:
            self.ok = self._flagged <= max_violating * self.sequence_count

    def _why_nothing(self) -> str:
        if not self.event_count:
            return "the data holds no events"
        if not self.rules:
            return "there are no rules"
        return (
            f"none of {counted(self.sequence_count, 'sequence')} triggers a rule; "
            "see that the data is read as the rules expect"
        )

    @property
    def rules(self) -> RuleSet:
        """The rules that were checked."""
        return self._checked.rules

    @cached_property
    def violating_ids(self) -> frozenset[Label]:
        """The sequences that break a rule or hold an unseen event."""
        return frozenset(self._checked.outcome.ids(False))

    @cached_property
    def undecided_ids(self) -> frozenset[Label]:
        """The sequences with an undecided trigger."""
        return frozenset(self._checked.outcome.ids(True))

    @cached_property
    def unseen_events(self) -> frozenset[Label]:
        """The events that the training data never held."""
        return frozenset(self._checked.outcome.unseen())

    @cached_property
    def violations(self) -> Violations[Violation]:
        """Each trigger that is not satisfied, in the order of `findings`."""
        sizes = self._checked.outcome.sizes("violated")
        indices = (finding.index for finding in self.findings if finding.unseen_event is None)
        return Violations(self._checked, "violated", ((index, sizes[index]) for index in indices))

    @cached_property
    def unseen(self) -> Violations[Occurrence]:
        """Each occurrence of an unseen event."""
        return Violations(self._checked, "unseen", enumerate(self._checked.outcome.sizes("unseen")))

    @cached_property
    def undecided(self) -> Violations[Violation]:
        """With `partial`, the triggers that would be violations if their sequences were known to be whole."""
        return Violations(self._checked, "undecided", enumerate(self._checked.outcome.sizes("undecided")))

    @property
    def summary(self) -> str:
        """The verdict and its grounds, in a sentence or two."""
        sequences, unseen = counted(self.sequence_count, "sequence"), len(self.unseen_events)
        text = f"Passed: no findings in {sequences} under {counted(len(self.rules), 'rule')}."
        if self.findings:
            news = sum(finding.is_news for finding in self.findings)
            kinds = [
                (news - unseen, "rule", " newly broken"),
                (unseen, "unseen event", ""),
                (len(self.findings) - news, "rule", " broken about as often as in training, or less"),
            ]
            share = percent(self._flagged, self.sequence_count)
            if self.max_violating is not None:
                share += f", where {percent(*self.max_violating.as_integer_ratio())} may"
            text = (
                f"{'Passed' if self.ok else 'Failed'}: {self._flagged:,} of {sequences} ({share}) "
                f"{'has' if self._flagged == 1 else 'have'} findings: "
                + "; ".join(counted(count, noun) + rest for count, noun, rest in kinds if count)
                + "."
            )
        if self.undecided:
            text += f" Undecided, as the data may be cut: {counted(len(self.undecided), 'trigger')}."
        return text

    def explain(self, limit: int | None = 5, *, raw_lines: bool = False) -> str:
        """The first `limit` findings with their evidence, some more in brief, and the summary.

        With `raw_lines`, the events shown are read again from their files, secrets and all.

        >>> print(rr.RuleSet([rr.Rule("a", "b")]).check([["a", "b"]]).explain())
        Passed: no findings in 1 sequence under 1 rule.
        """
        from recrules._explain import Narrator

        return Narrator.of(self, limit, raw_lines).report(self, limit)

    def to_pandas(self) -> Any:
        """`violations` as a pandas frame. `unseen` and `undecided` have the same method."""
        return self.violations.to_pandas()

    def to_polars(self) -> Any:
        """`violations` as a Polars frame."""
        return self.violations.to_polars()

    def _masked(self) -> Report:
        """The report as a file may hold it."""
        if not self._checked.secrets:
            return self
        with running("masking") as job:
            return Report(self._checked.masked(job), self.max_violating, job)

    def _sheet(self) -> _sheets.Sheet:
        return sheet([self.violations, self.unseen, self.undecided])

    def save(self, path: StrPath, *, raw_lines: bool = False) -> None:
        """Write a file, whole or not at all. Its suffix picks the format.

        `.json` has everything, `.xml` is JUnit and `.html` a page to explore. `.csv`, `.tsv` and `.parquet`
        have a row for each violation, unseen event and undecided trigger. A log template that is rare enough
        to hold a secret is hidden, unless it is an unseen event. With `raw_lines`, JSON and JUnit name them
        all and quote the input's own lines.

        >>> rr.RuleSet([rr.Rule("a", "b")]).check([["a"]]).save("junit.xml")
        """
        kind = _sheets.suffix(path, SUFFIXES)
        report = self if raw_lines else self._masked()
        if kind in (".json", ".xml"):
            from recrules import _reportfile

            with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
                write = _reportfile.write_json if kind == ".json" else _reportfile.write_junit
                write(report, file, raw_lines)
        elif raw_lines:
            raise InputError("raw lines go only into a report that ends in .json or .xml")
        elif kind == ".html":
            from recrules import display

            with replacing(path) as draft:
                draft.write_text(display.report_page(report), encoding="utf-8")
        else:
            report._sheet().save(path)

    def __bool__(self) -> bool:
        """`ok`, so that `assert spec.check(data)` cannot pass by mistake."""
        return self.ok

    def _repr_html_(self) -> str:
        from recrules import display

        return display.report(self)

    def __repr__(self) -> str:
        return self.explain()
