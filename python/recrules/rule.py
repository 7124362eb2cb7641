"""One rule."""

from dataclasses import dataclass, field

from recrules._arguments import Label


@dataclass(frozen=True, slots=True)
class Rule:
    """Whenever `premise` happens, `consequent` eventually follows."""

    premise: tuple[Label, ...]
    consequent: tuple[Label, ...]
    kind: str = "eventually"
    support: int | None = field(default=None, compare=False)
    instance_support: int | None = field(default=None, compare=False)
    satisfied: int | None = field(default=None, compare=False)
    triggered: int | None = field(default=None, compare=False)
    obeying: int | None = field(default=None, compare=False)
    triggering: int | None = field(default=None, compare=False)
