"""The shipped analyses, checks and passes. This package holds rule files only."""

from pathlib import Path

LIBRARY = Path(__file__).parent

PRIVATE = ("edit",)
"""The folders whose relations users' rules do not see without an import."""
