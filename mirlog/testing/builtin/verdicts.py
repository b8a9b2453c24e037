"""Defines the two ways in which the built-in FileCheck does not pass a test: it finds a mismatch, or it cannot tell.

In both, `line` is a line of the check file, or 0 if no line is to blame.
"""

from dataclasses import dataclass


@dataclass
class Mismatch(Exception):
    """FileCheck fails here."""

    line: int
    details: str


@dataclass
class Unsupported(Exception):
    """Only LLVM's FileCheck can tell."""

    line: int
    what: str
