"""The shipped analyses, checks and passes. This package holds rule files only."""
