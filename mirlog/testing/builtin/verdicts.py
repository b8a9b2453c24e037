"""The two ways in which a check does not pass. `line` is in the check file, and 0 if no line is to blame."""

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
