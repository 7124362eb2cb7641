"""Rules as temporal logic, as a Declare model, or as sentences."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import TYPE_CHECKING, TypeAlias

from recrules import _arguments
from recrules._arguments import Label
from recrules.rule import Rule

if TYPE_CHECKING:
    from recrules.ruleset import RuleSet

__all__ = ["DIALECTS", "Export", "export"]

Names: TypeAlias = Mapping[Label, str]


@dataclass(frozen=True)
class Export:
    """Rules in another tool's language.

    >>> exported = rr.RuleSet([rr.Rule("GET /x", "reply")]).export("ltlf")
    >>> exported.text, exported.names, exported.left_out
    ('G(e_get_x -> X(F(reply)))\\n', {'GET /x': 'e_get_x', 'reply': 'reply'}, ())
    """

    text: str
    """One formula, constraint or sentence a line."""

    left_out: tuple[Rule, ...]
    """The rules that the dialect cannot state exactly."""

    names: dict[Label, str]
    """What each event of the text is called there. Different events have different names."""

    note: str = ""
    """Why rules were left out, if any were."""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class _Logic:
    """How a temporal logic spells the parts of a rule. Each `{}` is an event, or what comes after it."""

    whenever: str
    """At each event, the rest holds."""
    whenever_later: str
    """The same, from the next step on if there is one."""
    later: str
    """The event comes after this step."""
    later_then: str
    """The event comes after this step, and the rest holds there."""
    sometime: str
    sometime_then: str
    ahead: str
    """The second event comes before any of the first."""
    ahead_then: str
    """The same, and the rest holds from the next step on."""
    line: str = "{formula}"
    quote: Callable[[str], str] = str

    def lines(self, rules: Iterable[Rule], names: Names) -> list[str]:
        atom = {event: self.quote(name) for event, name in names.items()}.__getitem__
        lines = []
        for number, rule in enumerate(rules, 1):
            state = self._eventually if rule.kind == "eventually" else self._before
            formula = state([*map(atom, rule.premise)], [*map(atom, rule.consequent)])
            lines.append(self.line.format(number=number, formula=formula))
        return lines

    def _eventually(self, premise: Sequence[str], consequent: Sequence[str]) -> str:
        rest = _nest(self.whenever_later, premise[1:], self._later(consequent))
        return self.whenever.format(premise[0], rest)

    def _later(self, events: Sequence[str]) -> str:
        return _nest(self.later_then, events[:-1], self.later.format(events[-1]))

    def _before(self, premise: Sequence[str], consequent: Sequence[str]) -> str:
        """If the premise occurs at all, the consequent is complete before the first of its first event."""
        first, *rest = premise
        occurs = self.sometime_then.format(first, self._later(rest)) if rest else self.sometime.format(first)
        if first in consequent:
            return f"!({occurs})"
        formula = self.ahead.format(first, consequent[-1])
        for event in reversed(consequent[:-1]):
            formula = self.ahead_then.format(first, event, formula)
        return f"({occurs}) -> {formula}"


def _nest(form: str, events: Sequence[str], innermost: str) -> str:
    if not events:
        return innermost
    opening, middle, closing = form.split("{}")
    return f"{opening}{(middle + opening).join(events)}{middle}{innermost}{closing * len(events)}"


_SPOT = _Logic(
    whenever="G({} -> {})",
    whenever_later="X G({} -> {})",
    later="X[!] F {}",
    later_then="X[!] F({} & {})",
    sometime="F {}",
    sometime_then="F({} & {})",
    ahead="(!{} U {})",
    ahead_then="(!{} U ({} & X[!] {}))",
    quote=lambda name: '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"',
)
_LTLF = _Logic(
    whenever="G({} -> {})",
    whenever_later="WX(G({} -> {}))",
    later="X(F({}))",
    later_then="X(F({} & {}))",
    sometime="F({})",
    sometime_then="F({} & {})",
    ahead="(!{} U {})",
    ahead_then="(!{} U ({} & X{}))",
)
_NUSMV = _Logic(
    whenever="G ({} -> {})",
    whenever_later="X G ({} -> {})",
    later="X F {}",
    later_then="X F ({} & {})",
    sometime="F {}",
    sometime_then="F ({} & {})",
    ahead="(!{} U {})",
    ahead_then="(!{} U ({} & X {}))",
    line="LTLSPEC {formula}",
)
_SPIN = _Logic(
    whenever="[] ({} -> {})",
    whenever_later="[] ({} -> {})",
    later="<> {}",
    later_then="<> ({} && {})",
    sometime="<> {}",
    sometime_then="<> ({} && {})",
    ahead="((!{}) U {})",
    ahead_then="((!{}) U ({} && {}))",
    line="ltl r{number} {{ {formula} }}",
)


def _declare(rules: Iterable[Rule], names: Names) -> list[str]:
    constraints = dict.fromkeys(
        f"Response[{names[rule.premise[0]]}, {names[event]}] | | |"
        if rule.kind == "eventually"
        else f"Precedence[{names[event]}, {names[rule.premise[0]]}] | | |"
        for rule in rules
        for event in rule.consequent
        if event != rule.premise[0]
    )
    return [*(f"activity {name}" for name in names.values()), *constraints]


def _is_unpaired(rule: Rule) -> bool:
    return not rule.kind.startswith("paired")


def _needs_no_next(rule: Rule) -> bool:
    whole = rule.premise + rule.consequent if rule.kind == "eventually" else rule.consequent + rule.premise
    return _is_unpaired(rule) and all(event != following for event, following in pairwise(whole))


def _implies_constraints(rule: Rule) -> bool:
    return _is_unpaired(rule) and len(rule.premise) == 1 and set(rule.consequent) != set(rule.premise)


def _identifier(reserved: str) -> str:
    """Matches lower-case identifiers but for the `reserved` words, which may be patterns.

    The limit on their length is for Spin, whose buffers are fixed.
    """
    return rf"(?!(?:{'|'.join(reserved.split())})\Z)[a-z][a-z0-9_]{{0,99}}"


_NUSMV_WORDS = """
    abs array bool boolean case count esac extend floor in init integer max min mod next of process real
    resize self signed sizeof swconst toint typeof union unsigned uwconst word word1 xnor xor
"""
# Promela's words, then those of the C preprocessor and compiler that a model goes through.
_SPIN_WORDS = r"""
    accept.* active always assert atomic bit bool break byte c_code c_decl c_expr c_state c_track chan d_step
    do else empty enabled equivalent eval eventually false fi for full get_priority goto hidden if implies in
    init inline int len local ltl mtype nempty never next nfull notrace np_ od of pc_value pid printf printm
    priority proctype provided release return run select set_priority short show skip stronguntil timeout
    trace true typedef unless unsigned until weakuntil xr xs r\d+
    asm auto case char const continue default double enum errno extern float i386 linux long register restrict
    signed sizeof static struct sv switch typeof uchar uint ulong union unix ushort void volatile while
    stdin stdout stderr sa_.* si_.* sigev_.* st_.time m..seq\d+
"""
_PRINTABLE = r"[^\x00-\x1f\x7f-\x9f\u2028\u2029]*"


@dataclass(frozen=True)
class _Dialect:
    lines: Callable[[Iterable[Rule], Names], list[str]]
    name: str
    """Matches the names that can stay as they are."""
    takes: Callable[[Rule], bool] = _is_unpaired
    """Whether a rule adds to the text."""
    longest: int | None = None
    """The most events in a rule that it states exactly."""
    lacks: str = "paired rules"


_DIALECTS = {
    "spot": _Dialect(_SPOT.lines, _PRINTABLE),
    "ltlf": _Dialect(_LTLF.lines, _identifier("true.* false.* last.* end.*")),
    "nusmv": _Dialect(_NUSMV.lines, _identifier(_NUSMV_WORDS)),
    "spin": _Dialect(
        _SPIN.lines,
        _identifier(_SPIN_WORDS),
        takes=_needs_no_next,
        lacks="paired rules, or those with the same event twice in a row",
    ),
    "declare": _Dialect(
        _declare,
        rf"(?!.*[][,:|#])(?={_PRINTABLE}\Z)\S+(?: \S+)*",
        takes=_implies_constraints,
        longest=2,
        lacks="paired rules, or any but two different events; what a longer rule implies is exported",
    ),
    "text": _Dialect(lambda rules, _: [rule.sentence for rule in rules], r"(?s).*", takes=lambda _: True),
}

DIALECTS = tuple(_DIALECTS)
"""What `export` can write."""


def export(rules: "RuleSet", dialect: str) -> Export:
    """Write rules for Spot, LTLf tools, NuSMV, Spin or Declare, or as "text" for people.

    A formula holds on a trace exactly if the trace does not violate its rule.

    >>> print(export(rr.RuleSet([rr.Rule(["a", "b"], ["c"])]), "spot"), end="")
    G("a" -> X G("b" -> X[!] F "c"))
    """
    chosen = _DIALECTS[_arguments.choice(dialect, "dialect", DIALECTS)]
    taken, left_out = [], []
    for rule in rules:
        if is_taken := chosen.takes(rule):
            taken.append(rule)
        if not is_taken or (chosen.longest and len(rule.premise + rule.consequent) > chosen.longest):
            left_out.append(rule)
    events = dict.fromkeys(chain.from_iterable(rule.premise + rule.consequent for rule in taken))
    names = _names(events, re.compile(chosen.name))
    text = "\n".join([*chosen.lines(taken, names), ""])
    note = f"Left out {len(left_out):,} of {len(rules):,}: {dialect} cannot state {chosen.lacks}."
    return Export(text, tuple(left_out), names, note if left_out else "")


def _names(events: Iterable[Label], allowed: re.Pattern[str]) -> dict[Label, str]:
    """Each event's own name if it is allowed, and otherwise a new identifier that resembles it."""
    names = {event: str(event) for event in events}
    used = set(filter(allowed.fullmatch, names.values()))
    copies: dict[str, int] = {}
    for event in sorted((event for event, name in names.items() if name not in used), key=str):
        name = stem = "_".join(["e", *re.findall("[a-z0-9]+", names[event].lower())])[:64]
        while name in used:
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem}_{copies[stem]}"
        used.add(name)
        names[event] = name
    return names
