"""Finds the directives in a check file, such as `CHECK:` and `CHECK-NEXT:`, for the built-in FileCheck to match."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..options import FileCheckOptions
from .patterns import CheckPattern, Piece
from .verdicts import Mismatch, Unsupported

_COMMENT_PREFIXES = ("COM", "RUN")
_KNOWN = re.compile(r"(?:-(NEXT|SAME|EMPTY|NOT|DAG|LABEL)|-COUNT-([1-9][0-9]{0,3}))?(\{LITERAL\})?:")
_DOUBTFUL = re.compile(r"[-_]COUNT-|[\w-]*\{|(?:_|-(?=[A-Z]+-))(?:(?:NEXT|SAME|EMPTY|NOT|DAG|LABEL)-?)+:", re.ASCII)
"""What FileCheck may take for a misspelt directive, or for another spelling of one."""


class CheckDirective(NamedTuple):
    """The kind is the suffix, such as NEXT, and "" for a plain or counted check."""

    kind: str
    repeats: int
    pattern: CheckPattern


def read_directives(text: str, options: FileCheckOptions) -> list[CheckDirective]:
    prefixes = [*options.prefixes, *_COMMENT_PREFIXES]
    if len(set(prefixes)) < len(prefixes) or not all(re.fullmatch(r"[\w-]+", each, re.ASCII) for each in prefixes):
        raise Mismatch(0, "Each prefix must be given once, and consist of letters, digits, '-' and '_'.")
    if text.rstrip(" \t").endswith("-EMPTY:"):
        raise Unsupported(0, "a file that ends in an -EMPTY: without a line break")
    directives: list[CheckDirective] = []
    unused, has_position = set(options.prefixes), False
    for line, prefix, found in _scan(text, prefixes):
        kind, repeats, literal = found.groups("")
        if kind in ("NEXT", "SAME", "EMPTY") and not has_position:
            raise Mismatch(line, f"{prefix}-{kind} has no earlier match to go on from.")
        pattern = _pattern(line, kind, found.string[found.end() :], bool(literal), options)
        if kind == "LABEL" and pattern.has_variables:
            raise Mismatch(line, "A label cannot have variables.")
        directives.append(CheckDirective(kind, int(repeats or 1), pattern))
        unused.discard(prefix)
        has_position |= kind not in ("NOT", "DAG")
    if unused:
        raise Mismatch(0, f"No line has the prefix {', '.join(sorted(unused))}.")
    return directives


def _scan(text: str, prefixes: list[str]) -> Iterator[tuple[int, str, re.Match[str]]]:
    """The first directive of each line, unless a comment prefix comes before it."""
    longest_first = "|".join(sorted(prefixes, key=len, reverse=True))
    word = re.compile(rf"(?<![\w-])(?:{longest_first})", re.ASCII)
    for number, line in enumerate(text.split("\n"), 1):
        for prefix in word.finditer(line):
            if prefix[0] in _COMMENT_PREFIXES:
                if line.startswith(":", prefix.end()):
                    break
            elif found := _KNOWN.match(line, prefix.end()):
                yield number, prefix[0], found
                break
            elif doubtful := _DOUBTFUL.match(line, prefix.end()):
                raise Unsupported(number, f"'{prefix[0]}{doubtful[0]}'")


def _pattern(line: int, kind: str, text: str, is_literal: bool, options: FileCheckOptions) -> CheckPattern:
    full_lines, strict = "match-full-lines" in options.switches, "strict-whitespace" in options.switches
    if not (full_lines and strict):
        text = text.strip(" \t")
    if kind == "EMPTY" and text:
        raise Mismatch(line, "A check for an empty line takes no pattern.")
    if kind != "EMPTY" and not text:
        raise Mismatch(line, "This check has no pattern.")
    if is_literal:
        return CheckPattern(line, [Piece.of_text(text)])
    pattern = CheckPattern.parse(line, text)
    if full_lines and kind != "NOT":
        blanks = "" if strict else " *"
        pattern.pieces = [Piece.of_regex(f"^{blanks}", line), *pattern.pieces, Piece.of_regex(f"{blanks}$", line)]
    return pattern
