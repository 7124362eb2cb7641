"""Find rules of the form "whenever these events happen, those eventually follow", and what breaks them.

>>> import recrules as rr
>>> rules = rr.mine([["lock", "use", "unlock"], ["lock", "unlock"]], min_support=2)
>>> rules[0].premise, rules[0].consequent
(('lock',), ('unlock',))
"""

from importlib import import_module
from typing import TYPE_CHECKING

from recrules._core import __version__
from recrules.errors import Error, InputError, LimitError

if TYPE_CHECKING:
    from recrules import datasets, reference
    from recrules.database import Database
    from recrules.learning import learn
    from recrules.maintainer import Maintainer
    from recrules.mining import mine
    from recrules.patterns import PatternSet, mine_patterns
    from recrules.readers import read
    from recrules.report import Report
    from recrules.rule import Rule
    from recrules.ruleset import RuleSet

__all__ = [
    "Database",
    "Error",
    "InputError",
    "LimitError",
    "Maintainer",
    "PatternSet",
    "Report",
    "Rule",
    "RuleSet",
    "__version__",
    "datasets",
    "learn",
    "mine",
    "mine_patterns",
    "read",
    "reference",
]

# Each name loads at its first use, so that a command pays only for what it runs.
_HOMES = {
    "Database": "database",
    "Maintainer": "maintainer",
    "PatternSet": "patterns",
    "Report": "report",
    "Rule": "rule",
    "RuleSet": "ruleset",
    "learn": "learning",
    "mine": "mining",
    "mine_patterns": "patterns",
    "read": "readers",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'recrules' has no attribute {name!r}")
        module = import_module(f"recrules.{_HOMES.get(name, name)}")
        globals()[name] = getattr(module, name) if name in _HOMES else module
        return globals()[name]


def __dir__() -> list[str]:
    return __all__
