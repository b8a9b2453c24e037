"""Defines `mirlog why`, which shows how the rules arrive at a fact or an edit. ../explaining.py does the work."""

from ..explaining import explains


@explains
def why() -> None:
    """Show the proof of a fact or of an edit."""
