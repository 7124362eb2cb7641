"""What a notebook shows of a result: a bounded part of it, with no scripts."""

from __future__ import annotations

import heapq
from itertools import islice
from typing import TYPE_CHECKING, Any

from recrules.display.render import render

if TYPE_CHECKING:
    from recrules.changes import Changes
    from recrules.comparison import Comparison
    from recrules.database import Database
    from recrules.patternset import PatternSet
    from recrules.report import Finding, Report
    from recrules.ruleset import RuleSet

_ROWS, _COMMONEST, _CHANGES, _FINDINGS, _UNSEEN, _STEPS = 15, 8, 8, 10, 3, 12


def database(db: Database) -> str:
    """What was read, the commonest events and the first sequences.

    >>> "2 sequences" in database(rr.Database([["a", "b"], ["a"]]))
    True
    """
    counts = zip(db.alphabet, db._native.counts(), strict=True)
    return render(
        "database.html",
        info=db.info,
        facts=[row for row in db.info.rows() if row[0] not in ("events", "items", "commonest", "examples")],
        commonest=heapq.nlargest(_COMMONEST, counts, key=lambda pair: pair[1]),
    )


def rules(rules: RuleSet) -> str:
    """The first rules with their measures.

    >>> "unlock" in rules(rr.RuleSet([rr.Rule("lock", "unlock")]))
    True
    """
    return render("rules.html", rules=rules, shown=list(rules[:_ROWS]))


def patterns(patterns: PatternSet) -> str:
    """The first patterns with their supports.

    >>> "3 patterns" in patterns(rr.mine_patterns([["a", "b"]]))
    True
    """
    return render("patterns.html", patterns=patterns, shown=list(patterns[:_ROWS]))


def changes(changes: Changes) -> str:
    """The first patterns that appeared, beside the first that vanished.

    >>> "1 appeared" in changes(rr.Maintainer([["a"], ["a"], ["b"]], min_support="50%").delete([0, 1]))
    True
    """
    return render("changes.html", changes=changes, limit=_CHANGES)


def comparison(comparison: Comparison) -> str:
    """The first rules that appeared, and the first that vanished.

    >>> "1 vanished" in comparison(rr.mine([["a", "b"]]).compare(rr.mine([["a", "c"]])))
    True
    """
    return render("comparison.html", comparison=comparison, limit=_CHANGES)


def report(report: Report) -> str:
    """The verdict, and the first findings with their evidence.

    >>> "Failed" in report(rr.RuleSet([rr.Rule("lock", "unlock")]).check([["lock"]]))
    True
    """
    # Unseen events come after the broken rules, which must not crowd them out.
    unseen = (finding for finding in report.findings[_FINDINGS:] if finding.unseen_event is not None)
    findings = [*report.findings[:_FINDINGS], *islice(unseen, _UNSEEN)]
    return render(
        "report.html",
        report=report,
        explained=[(finding, *_evidence(finding)) for finding in findings],
        rest=len(report.findings) - len(findings),
    )


def _evidence(finding: Finding) -> tuple[Any, ...]:
    """The steps around the first violation, those of a sequence that obeys, and what is missing in words."""
    from recrules._explain import missing, windows
    from recrules.violations import Violation

    shown = []
    for place, steps in zip((finding.first, finding.example), windows(finding), strict=True):
        centre = place.position if place else 0
        shown.append(sorted(sorted(steps, key=lambda step: abs(step.position - centre))[:_STEPS]))
    return *shown, missing(finding.first) if isinstance(finding.first, Violation) else None
