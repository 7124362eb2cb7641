"""Results as HTML: short views for notebooks, and whole pages that need no network.

Notebooks and `save` call these functions, so there is seldom a need to.
"""

from recrules.display.page import patterns_page, report_page, rules_page
from recrules.display.views import changes, comparison, database, patterns, report, rules

__all__ = [
    "changes",
    "comparison",
    "database",
    "patterns",
    "patterns_page",
    "report",
    "report_page",
    "rules",
    "rules_page",
]
