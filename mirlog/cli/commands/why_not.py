"""Defines `mirlog why-not`, which shows where a query or a rule fails to match. ../explaining.py does the work."""

from ..explaining import explains


@explains
def why_not() -> None:
    """Show where a query, or each rule of a pass, fails."""
