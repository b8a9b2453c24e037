"""The shipped analyses, checks and passes. This package holds rule files only."""

from pathlib import Path

LIBRARY = Path(__file__).parent
