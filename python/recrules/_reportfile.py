"""A report as JSON, and as JUnit's XML."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, TextIO
from xml.etree import ElementTree

from recrules._explain import Narrator, RawLines, read_raw_lines, windows
from recrules._rulefile import listed
from recrules._text import clipped
from recrules.report import Finding, Report
from recrules.violations import Step

VERSION = 1

_encoded = json.JSONEncoder(ensure_ascii=False).encode


def write_json(report: Report, file: TextIO, raw_lines: bool) -> None:
    """Write the verdict, then a line for each finding, violation, unseen event and undecided trigger."""
    raw = read_raw_lines(report, report.findings) if raw_lines else {}
    head = {
        "version": VERSION,
        "ok": report.ok,
        "summary": report.summary,
        "sequences": report.sequence_count,
        "events": report.event_count,
        "rules": len(report.rules),
        "max_violating": None if report.max_violating is None else float(report.max_violating),
        "violating_ids": report._checked.outcome.ids(False),
        "unseen_events": report._checked.outcome.unseen(),
    }
    lists = {
        "findings": (_finding(finding, raw) for finding in report.findings),
        "violations": _places(report, report.violations._rows()),
        "unseen": _places(report, report.unseen._rows()),
        "undecided": _places(report, report.undecided._rows()),
    }
    file.write("{\n" + ",\n".join(f'  "{name}": {_encoded(value)}' for name, value in head.items()))
    for name, entries in lists.items():
        file.write(f',\n  "{name}": ')
        file.writelines(listed(map(_encoded, entries)))
    file.write("\n}\n")


def _finding(finding: Finding, raw: RawLines) -> dict[str, Any]:
    def steps(window: list[Step]) -> list[dict[str, Any]]:
        quoted = [{"raw_line": raw[step.file, step.line]} if raw else {} for step in window]
        return [step._asdict() | more for step, more in zip(window, quoted, strict=True)]

    rule, (broken, obeying) = finding.rule, windows(finding)
    entry: dict[str, Any] = {"unseen_event": finding.unseen_event}
    if rule is not None:
        entry = {
            "rule": finding.index,
            "kind": rule.kind,
            "premise": rule.premise,
            "consequent": rule.consequent,
        }
    for name in ("title", "summary", "is_news", "p_value", "triggering", "violating"):
        entry[name] = getattr(finding, name)
    entry["first"] = {"sequence_id": finding.first.sequence_id, "steps": steps(broken)}
    entry["example"] = finding.example and {
        "sequence_id": finding.example.sequence_id,
        "steps": steps(obeying),
    }
    return entry


def _places(report: Report, rows: Iterable[tuple[Any, ...]]) -> Iterator[dict[str, Any]]:
    index, consequent = None, ()
    for rule, _, sequence_id, position, event, file, line, matched, _, missing in rows:
        entry = {"sequence_id": sequence_id, "position": position, "event": event, "file": file, "line": line}
        if rule is not None:
            if rule != index:
                index, consequent = rule, report._checked.named[rule].consequent
            entry = {"rule": rule, **entry, "matched": matched, "missing": consequent[missing]}
        yield entry


def write_junit(report: Report, file: TextIO, raw_lines: bool) -> None:
    """Write a test for each rule and unseen event. Some test fails exactly if the gate does."""
    narrator = Narrator.of(report, None, raw_lines)
    suite = ElementTree.Element("testsuite", name="recrules")

    def case(group: str, name: str) -> ElementTree.Element:
        return ElementTree.SubElement(
            suite, "testcase", classname=f"recrules.{group}", name=clipped(name, 1000)
        )

    for finding in report.findings:
        test = case(finding.rule.kind if finding.rule else "unseen", finding.title)
        if not report.ok and (finding.is_news or report.max_violating is not None):
            detail = ElementTree.SubElement(test, "failure", message=finding.summary)
        else:
            detail = ElementTree.SubElement(test, "system-out")
        detail.text = narrator.finding(finding)
    for index, rule in enumerate(report._checked.named):
        triggers, _, violations, _, undecided, _ = report._checked.outcome.counts(index, False)
        if not violations:
            test = case(rule.kind, rule.sentence)
            if triggers == undecided:
                ElementTree.SubElement(test, "skipped", message="undecided" if triggers else "not triggered")
    counts = {"tests": len(suite), "errors": 0}
    counts |= {"failures": len(suite.findall("*/failure")), "skipped": len(suite.findall("*/skipped"))}
    suite.attrib |= {name: str(count) for name, count in counts.items()}
    root = ElementTree.Element("testsuites")
    root.append(suite)
    ElementTree.indent(root)
    file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
    ElementTree.ElementTree(root).write(file, encoding="unicode")
    file.write("\n")
