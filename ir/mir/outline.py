"""Indexes the lines of a .mir file by their first characters, so that reader.py finds its structure quickly.

The reader looks for a few lines, such as `---`, `name:` and `body:`, among a great many indented ones. A regular
expression over the whole text would be slow. So native code lists the start and the first character of each line once,
and a pattern is tried only on the lines that start with the right character.
"""

from __future__ import annotations

import bisect
import re
from array import array
from collections.abc import Iterator

from ...engine import kernel


class YamlOutline:
    """Every line of the text starts with its newline, the first too. So do the patterns."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._newlines = array("i")
        initials = array("B")
        _find_lines(array("B", text.encode("ascii", "replace")), self._newlines, initials)  # A byte for each character
        self._initials = initials.tobytes()

    def line(self, position: int) -> int:
        """The number of newlines before a position."""
        return bisect.bisect_left(self._newlines, position)

    def matches(self, pattern: re.Pattern[str], initial: bytes, start: int, end: int) -> Iterator[re.Match[str]]:
        """The pattern is tried on the lines whose first character matches `initial`.

        For a comment, `#` counts as that character however far it is indented.
        """
        for candidate in re.compile(initial).finditer(self._initials, self.line(start), self.line(end)):
            if found := pattern.match(self._text, self._newlines[candidate.start()], end):
                yield found

    def search(self, pattern: re.Pattern[str], initial: bytes, start: int, end: int) -> re.Match[str] | None:
        return next(self.matches(pattern, initial, start, end), None)


@kernel
def _find_lines(text: array[int], newlines: array[int], initials: array[int]) -> None:
    text.append(ord("\n"))
    position = 0
    while position + 1 < len(text):
        first = position + 1
        while text[first] == ord(" "):
            first += 1
        newlines.append(position)
        initials.append(ord("#") if text[first] == ord("#") else text[position + 1])
        position = text.index(ord("\n"), first)
