"""Matches the pattern of one directive, for the built-in FileCheck.

A pattern is made of text, `{{regex}}`, `[[NAME:regex]]`, `[[NAME]]` and `[[@LINE+n]]`.

FileCheck takes the longest of the leftmost matches, where Python takes the first that it tries. So Python only finds
where the match starts. From there, the pattern's pieces are tried at every length.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .regexes import translate
from .verdicts import Mismatch, Unsupported

_PIECE = re.compile(
    r"""
      \{\{ (?P<regex>.*?) \}\}
    | \[\[ (?P<defined>\$?[A-Za-z_]\w*) :
           (?P<value> (?: \\. | [^\\\[\]] | \[ (?: \\. | \[:\w+:\] | [^\\\[\]] )* \] )+ ) \]\]
    | \[\[ (?P<used>\$?[A-Za-z_]\w*) \]\]
    | \[\[ (?P<here> @LINE (?:[-+][1-9]\d{0,8})? | \#\ *@LINE\ * (?:[-+]\ *[1-9]\d{0,8}\ *)? ) \]\]
    | (?P<text> (?: \[(?=\[\[) | (?!\{\{|\[\[). )+ )
    | (?P<other> .*? (?:\]\]|$) )
    """,
    re.VERBOSE | re.ASCII,
)
_NEVER = "(?!)"

Variables = dict[str, str]


class Piece(NamedTuple):
    """`regex` is for a match that ends its line, and `inside` for one that ends earlier, where no `$` can hold."""

    regex: str
    inside: str
    defined: str = ""
    used: str = ""
    length: int | None = None

    @classmethod
    def of_text(cls, text: str) -> "Piece":
        return cls(re.escape(text), re.escape(text), length=len(text))

    @classmethod
    def of_regex(cls, regex: str, line: int, defined: str = "") -> "Piece":
        return cls(translate(regex, line), translate(regex, line, _NEVER), defined)


class CheckPattern:
    def __init__(self, line: int, pieces: list[Piece], has_variables: bool = False) -> None:
        self.line, self.pieces, self.has_variables = line, pieces, has_variables

    @classmethod
    def parse(cls, line: int, text: str) -> "CheckPattern":
        pattern = cls(line, [])
        for found in _PIECE.finditer(text):
            if found[0]:
                pattern._add(found)
        return pattern

    def _add(self, found: re.Match[str]) -> None:
        name = found["defined"] or found["used"]
        if name and any(piece.defined == name for piece in self.pieces):
            raise Unsupported(self.line, f"a second '{name}' on the line that defines it")
        if found["text"]:
            piece = Piece.of_text(found["text"])
        elif found["regex"] is not None:
            piece = Piece.of_regex(found["regex"], self.line)
        elif found["defined"]:
            piece = Piece.of_regex(found["value"], self.line, name)
        elif found["used"]:
            piece = Piece("", "", used=name)
        elif found["here"] and (number := self.line + int(re.sub(r"[^-\d]", "", found["here"]) or 0)) >= 0:
            piece = Piece.of_text(str(number))
        else:
            raise Unsupported(self.line, f"'{found[0]}'")
        self.pieces.append(piece)
        self.has_variables |= bool(name or found["here"])

    def occurs(self, text: str, variables: Variables) -> int | None:
        """Where the leftmost match starts."""
        regexes = [piece.regex for piece in self._filled(variables)]
        if not any(regexes):
            raise Unsupported(self.line, "a pattern of nothing but empty variables")
        found = re.search("".join(f"(?:{regex})" for regex in regexes), text, re.MULTILINE)
        return found.start() if found else None

    def match(self, text: str, variables: Variables) -> tuple[int, int] | None:
        """The start and the end of the match. The variables that the pattern defines get their values."""
        if (start := self.occurs(text, variables)) is None:
            return None
        offset = text.rfind("\n", 0, start) + 1
        line = text[offset:].partition("\n")[0]
        # Each way to match the pieces so far: the column that it has reached, and what it has defined.
        ways: set[tuple[int, tuple[tuple[str, str], ...]]] = {(start - offset, ())}
        for piece in self._filled(variables):
            ways = {
                (end, (*values, (piece.defined, line[column:end])) if piece.defined else values)
                for column, values in ways
                for end in _ends(piece, line, column)
            }
        longest = max(end for end, _ in ways)
        values, *other_values = (values for end, values in ways if end == longest)
        if other_values:
            raise Unsupported(self.line, "a match that leaves a choice of values for its variables")
        variables.update(values)
        return start, offset + longest

    def _filled(self, variables: Variables) -> Iterator[Piece]:
        for piece in self.pieces:
            if piece.used and piece.used not in variables:
                raise Mismatch(self.line, f"The variable {piece.used} has no value.")
            yield Piece.of_text(variables[piece.used]) if piece.used else piece


def _ends(piece: Piece, line: str, start: int) -> Iterator[int]:
    """The columns at which a piece can end, if it starts at that one."""
    at_end, inside = re.compile(piece.regex), re.compile(piece.inside)
    ends = range(start, len(line) + 1)
    for end in ends if piece.length is None else ends[piece.length : piece.length + 1]:
        if (at_end if end == len(line) else inside).fullmatch(line, start, end):
            yield end
