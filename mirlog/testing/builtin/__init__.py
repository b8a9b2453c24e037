"""Stands in for the commonly used part of FileCheck, so that `mirlog test` works on machines without LLVM.

It gives the verdict that FileCheck would give, or refuses to give any.

directives.py   finds the directives of a check file
patterns.py     matches one directive's pattern
regexes.py      translates FileCheck's regular expressions to Python's
matching.py     goes through the directives in order
"""

from .matching import check
from .verdicts import Mismatch, Unsupported

__all__ = ["Mismatch", "Unsupported", "check"]
