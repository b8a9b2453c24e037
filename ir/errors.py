"""The error for text that cannot be read, and for edits that cannot be made."""

from typing import NamedTuple


class Place(NamedTuple):
    """A position, counted from 1, with the text of its line. Line 0 stands for the whole file."""

    file: str
    line: int = 0
    column: int = 0
    text: str = ""


class IRError(Exception):
    def __init__(self, place: Place, message: str, *notes: tuple[Place, str]) -> None:
        super().__init__(place, message, *notes)
        self.place, self.message, self.notes = place, message, notes


class Malformed(Exception):
    """Some text is not MIR or LLVM IR. Whoever knows where the text stands turns this into an `IRError`."""

    def __init__(self, message: str, culprit: str = "") -> None:
        super().__init__(message, culprit)
        self.message, self.culprit = message, culprit.strip()
