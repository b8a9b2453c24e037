"""`mirlog why-not`."""

from ..explaining import explains


@explains
def why_not() -> None:
    """Show where a query, or each rule of a pass, fails."""
