"""The rule file: JSON with one rule or event a line, for people to edit, diff and commit."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from recrules import _arguments
from recrules._core.rules import RuleTable
from recrules._digests import digest
from recrules._files import StrPath, replacing
from recrules.errors import InputError
from recrules.rule import MEASURES, OBEDIENCE, Row, Rule
from recrules.ruleset import RuleSet

VERSION = 1

_SECTIONS = {
    "version": int,
    "parameters": dict,
    "note": str,
    "rules": list,
    "known_events": list,
    "reader": dict,
}
_JSON_NAMES = {int: "a whole number", dict: "an object", str: "a string", list: "a list"}
_RULE_KEYS = dict.fromkeys(("kind", "premise", "consequent", *MEASURES, *OBEDIENCE, "violated_in"))

Rules = TypeVar("Rules", bound=RuleSet)


def save(rules: RuleSet, path: StrPath) -> None:
    """Write the file. Wherever a private event would stand, its digest does."""
    digests = {str(event): digest(event) for event in rules._private}

    def encoded(value: Any, indent: int | None = None) -> str:
        return json.dumps(_hidden(value, digests), ensure_ascii=False, indent=indent).replace("\n", "\n  ")

    note = rules.note
    for text in sorted(digests, key=len, reverse=True):
        note = note.replace(repr(text), digests[text]).replace(text, digests[text])
    sections: dict[str, Iterable[str]] = {"version": [str(VERSION)]}
    if rules.parameters:
        sections["parameters"] = [encoded(dict(rules.parameters), 2)]
    if note:
        sections["note"] = [encoded(note)]
    sections["rules"] = listed(_rule_lines(rules, tuple(map(encoded, rules._alphabet))))
    if rules._known is not None:
        # Sorted as they are written, so that a digest's place says nothing of its name.
        sections["known_events"] = listed(sorted(set(map(encoded, rules._known))))
    if rules._recipe:
        sections["reader"] = [
            json.dumps(dict(rules._recipe), ensure_ascii=False, indent=2).replace("\n", "\n  ")
        ]
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        for number, (name, parts) in enumerate(sections.items()):
            file.write(f'{"," if number else "{"}\n  "{name}": ')
            file.writelines(parts)
        file.write("\n}\n")


def _hidden(value: Any, digests: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _hidden(item, digests) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_hidden(item, digests) for item in value]
    return digests.get(value, value) if isinstance(value, str) else value


def listed(items: Iterable[str]) -> Iterator[str]:
    """A JSON list of these encoded items, one a line, as the value of a top-level key."""
    before = "["
    for item in items:
        yield f"{before}\n    {item}"
        before = ","
    yield "[]" if before == "[" else "\n  ]"


def _rule_lines(rules: RuleSet, names: tuple[str, ...]) -> Iterator[str]:
    forms = ["".join(f', "{key}": %d' for key in keys) for keys in (MEASURES, OBEDIENCE)]
    rows: Iterator[Any] = rules._rows(names)
    trained = rules._with(rules._training)._rows(names)
    for (kind, premise, consequent, measures, obedience), (*_, sequences) in zip(rows, trained, strict=True):
        line = (
            f'{{"kind": "{kind}", "premise": [{", ".join(premise)}], "consequent": [{", ".join(consequent)}]'
        )
        if measures and measures[3]:
            line += forms[0] % measures
            if obedience and obedience[1]:
                line += forms[1] % obedience
            elif sequences and sequences[0] < sequences[1]:
                line += f', "violated_in": [{sequences[1] - sequences[0]}, {sequences[1]}]'
        yield line + "}"


def load(rules: Rules, path: StrPath) -> Rules:
    """Fill an empty set from the file."""
    try:
        document = json.loads(Path(path).read_bytes(), object_pairs_hook=_object)
        _check_sections(document)
        rows, trained = [], []
        for number, entry in enumerate(document["rules"]):
            try:
                row, sequences = _row(entry)
            except InputError as error:
                raise InputError(f"rule {number} (counting from 0): {error}") from None
            rows.append(row)
            trained.append((*row[:4], sequences))
        rules._table, rules._training = RuleTable(rows), RuleTable(trained)
        if "known_events" in document:
            rules._known = _arguments.labels(document["known_events"], '"known_events"')
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: this is not the JSON of a rule file: {error.msg}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path}: this is not the JSON of a rule file, in UTF-8") from None
    rules.parameters, rules.note = document.get("parameters", {}), document.get("note", "")
    rules._recipe = document.get("reader", {})
    return rules


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries = dict(pairs)
    if len(entries) < len(pairs):
        keys = [key for key, _ in pairs]
        raise InputError(f"an object has {max(keys, key=keys.count)!r} twice; keep one")
    return entries


def _check_sections(document: Any) -> None:
    if not isinstance(document, dict) or not {"version", "rules"} <= document.keys():
        raise InputError('this is not a rule file, which is an object with "version" and "rules"')
    if document["version"] != VERSION:
        raise InputError(
            f"it has version {document['version']!r}, and this recrules reads {VERSION}; upgrade recrules"
        )
    for name, value in document.items():
        kind = _SECTIONS[_arguments.choice(name, "a key of the file", list(_SECTIONS))]
        if not isinstance(value, kind):
            raise InputError(f'"{name}" must be {_JSON_NAMES[kind]}')


def _row(entry: Any) -> tuple[Row, tuple[int, ...] | None]:
    """A rule, and the sequences that obeyed and triggered it in training."""
    if not isinstance(entry, dict):
        raise InputError('a rule must be an object such as {"premise": ["lock"], "consequent": ["unlock"]}')
    for key in entry:
        if key not in _RULE_KEYS:
            _arguments.choice(key, "a key of a rule", list(_RULE_KEYS))
    rule = Rule(entry.get("premise", ()), entry.get("consequent", ()), kind=entry.get("kind", "eventually"))
    keys = entry.keys()
    measures = None if keys.isdisjoint(MEASURES) else _counts(map(entry.get, MEASURES), MEASURES)
    obedience = None if keys.isdisjoint(OBEDIENCE) else _counts(map(entry.get, OBEDIENCE), OBEDIENCE)
    sequences = obedience
    if "violated_in" in entry:
        pair = entry["violated_in"]
        violating, triggering = _counts(
            pair if isinstance(pair, list) and len(pair) == 2 else [None], ["violated_in"]
        )
        sequences = triggering - violating, triggering
    return (*rule._row[:3], measures, obedience), sequences


def _counts(values: Iterable[Any], names: Iterable[str]) -> tuple[int, ...]:
    counts = tuple(values)
    if {*map(type, counts)} != {int} or min(counts) < 0 or max(counts) >= 2**32 or counts[-2] > counts[-1]:
        raise InputError(
            f"{', '.join(names)} must be counts, the last no smaller than the one before it; "
            "remove all of a rule's counts to make it strict"
        )
    return counts
