"""The shipped analyses, checks and passes. This package holds rule files only."""

from pathlib import Path

LIBRARY = Path(__file__).parent

PRIVATE = (
    "amdgpu/checks",
    "amdgpu/lowering",
    "amdgpu/passes",
    "amdgpu/peephole",
    "checks",
    "edit",
    "passes",
    "reduce",
    "structure/passes",
)
"""The folders whose declarations are not part of the library, and so need no unique names.

Users' rules do not see them without an import, and never add to them.
"""
