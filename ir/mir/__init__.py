"""Machine IR text."""
