"""The sequences behind a rule's numbers."""

from functools import cached_property

from recrules._arguments import Label
from recrules._job import running
from recrules._text import counted
from recrules.database import Database
from recrules.rule import Rule
from recrules.ruleset import RuleSet
from recrules.violations import Checked, Violation, Violations


class Evidence:
    """The ids of the sequences that a rule's measures count, in the order of `database`.

    >>> evidence = rr.Rule("a", "b").evidence([["a", "b"], ["a", "b", "a"], ["a"], ["b"]])
    >>> evidence.supporting, evidence.triggering, evidence.obeying, evidence.violating
    ((0, 1), (0, 1, 2), (0,), (1, 2))
    >>> [(v.sequence_id, v.position) for v in evidence.violations]
    [(1, 2), (2, 0)]
    """

    def __init__(self, rule: Rule, database: Database) -> None:
        self.rule, self.database = rule, database
        first, second = (
            (rule.consequent, rule.premise) if "before" in rule.kind else (rule.premise, rule.consequent)
        )
        # A sequence contains the whole exactly if it triggers a rule with that as its premise.
        self._verdicts = RuleSet([rule, Rule(first + second, first)]).matrix(database)

    def _ids(self, column: int, verdicts: tuple[int, ...]) -> tuple[Label, ...]:
        import numpy as np

        chosen = np.flatnonzero(np.isin(self._verdicts[:, column], verdicts))
        return tuple(map(self.database._native.id, chosen.tolist()))

    @cached_property
    def supporting(self) -> tuple[Label, ...]:
        """Those that contain the whole rule."""
        return self._ids(1, (1, -1))

    @cached_property
    def triggering(self) -> tuple[Label, ...]:
        """Those that contain the premise."""
        return self._ids(0, (1, -1))

    @cached_property
    def obeying(self) -> tuple[Label, ...]:
        """Those that trigger the rule and violate it nowhere."""
        return self._ids(0, (1,))

    @cached_property
    def violating(self) -> tuple[Label, ...]:
        """Those with a trigger that is not satisfied."""
        return self._ids(0, (-1,))

    @cached_property
    def violations(self) -> Violations[Violation]:
        """Each trigger that is not satisfied."""
        with running("checking") as job:
            checked = Checked.of(RuleSet([self.rule]), self.database, False, job)
        return Violations(checked, "violated", enumerate(checked.outcome.sizes("violated")))

    def __repr__(self) -> str:
        return (
            f"<Evidence for {self.rule}: of {counted(len(self.database), 'sequence')}, "
            f"{len(self.supporting):,} supporting, {len(self.obeying):,} obeying "
            f"and {len(self.violating):,} violating>"
        )
