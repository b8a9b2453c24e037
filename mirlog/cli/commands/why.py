"""`mirlog why`."""

from ..explaining import explains


@explains
def why() -> None:
    """Show the proof of a fact or of an edit."""
