"""Checking events as they arrive."""

from collections.abc import Hashable, KeysView
from functools import cache
from typing import Any, NamedTuple

from recrules import _arguments, _core
from recrules._arguments import Label
from recrules._digests import digest
from recrules.rule import Rule
from recrules.ruleset import RuleSet

_VERDICTS = ("not triggered", "satisfied", "violated")


class Alert(NamedTuple):
    """One violation, or one occurrence of an unseen event."""

    sequence_id: Any
    """The key that the event was fed under."""

    rule: Rule | None
    unseen_event: Label | None = None


class Monitor:
    """Gives the verdicts and the counts of violations that `check` does, and keeps no events.

    Each open key takes a few numbers for each rule. A violation of a rule that looks back is certain as
    soon as its premise is complete, and one of a rule that looks ahead when its key is closed.

    >>> monitor = rr.RuleSet([rr.Rule("read", "open", kind="before"), rr.Rule("open", "close")]).monitor()
    >>> [str(alert.rule) for alert in monitor.feed("fd 3", "read")]
    ['read -> earlier open']
    >>> monitor.feed("fd 4", "open")
    []
    >>> monitor.verdicts("fd 4")
    ['not triggered', 'violated']
    >>> [(alert.sequence_id, str(alert.rule)) for alert in monitor.close_all()]
    [('fd 4', 'open -> close')]
    """

    def __init__(self, rules: RuleSet) -> None:
        self._native, self._rule = _core.check.Monitor(rules._table), cache(rules.__getitem__)
        self._states: dict[Hashable, _core.check.State] = {}
        self._knows_events = rules._known is not None
        self._known = set(map(str, rules._known or ()))
        self._codes = {str(event): code for code, event in enumerate(rules._alphabet)}

    @property
    def open_keys(self) -> KeysView[Any]:
        """The keys that have been fed and not closed."""
        return self._states.keys()

    def feed(self, key: Hashable, event: Label) -> list[Alert]:
        """Take the next event of the sequence `key`, and return what is now certain."""
        text = event if type(event) is str else str(*_arguments.labels([event], "an event"))
        state = self._states.get(key)
        if state is None:
            state = self._states[key] = self._native.open()
        alerts = []
        if self._knows_events and text not in self._known:
            if digest(text) in self._known:
                text = digest(text)
            else:
                alerts.append(Alert(key, None, event))
        code = self._codes.get(text)
        if code is not None and (certain := self._native.feed(state, code)):
            alerts += self._alerts(key, certain)
        return alerts

    def close(self, key: Hashable) -> list[Alert]:
        """End the sequence `key`, forget it, and return the violations that its end makes certain."""
        state = self._states.pop(key, None)
        return [] if state is None else self._alerts(key, self._native.close(state))

    def close_all(self) -> list[Alert]:
        """Close every open key."""
        return [alert for key in list(self._states) for alert in self.close(key)]

    def forget(self, key: Hashable) -> None:
        """Drop a sequence whose end will never be known, and leave what it still owes undecided."""
        self._states.pop(key, None)

    def verdicts(self, key: Hashable) -> list[str]:
        """For each rule, were `key` closed now: "violated", "satisfied" or "not triggered"."""
        state = self._states.get(key) or self._native.open()
        return [_VERDICTS[verdict] for verdict in self._native.verdicts(state)]

    def _alerts(self, key: Hashable, counts: list[tuple[int, int]]) -> list[Alert]:
        return [alert for index, count in counts for alert in [Alert(key, self._rule(index))] * count]
