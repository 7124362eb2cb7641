"""Results as HTML: short views for notebooks, and whole pages that need no network.

Notebooks and `save` call these functions, so there is seldom a need to.
"""

from recrules.display.page import report_page, rules_page
from recrules.display.views import database, report, rules

__all__ = ["database", "report", "report_page", "rules", "rules_page"]
