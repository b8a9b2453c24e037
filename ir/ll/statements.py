"""Splits the text between the functions of LLVM IR into its statements, in any layout that LLVM accepts.

A statement here is one top-level item, such as a global variable, a `declare`, a named type or a metadata node. It may
span lines or share one, so it is taken to end where the next one starts. scope.py finds a module's globals this way,
and ir/edit/ll/globals.py the text that it has to erase.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .cursor import SPACE
from .tokens import canonical

NAME = r'(?:"[^"]*+"|[-\w$.\\]++)'
"""What follows the sigil of a name."""

_STRING_OR_COMMENT = r'"[^"]*+"|;[^\n]*+|/\*.*?\*/'
_KEYWORD = r"declare|define|attributes|source_filename|module|uselistorder(?:_bb)?|target(?=\s+(?:triple|datalayout))"
_START = rf"[@%$!]{NAME}(?={SPACE}=)|(?:{_KEYWORD})(?![-\w$.])"
_TOKEN = rf"[@%$!#]?{NAME}|."
_STATEMENT = re.compile(rf"{SPACE}(?P<all>(?P<first>{_START})(?>{SPACE}(?!{_START})(?:{_TOKEN}))*+)", re.DOTALL)

_PLAIN_METADATA = re.compile(r'(?>\s*+!\d++ = (?:distinct )?!(?>[^"\n;/@=]++|"[^"\n]*+")++(?<=[)}])\r?\n)*+')
"""A run of nodes that have a line each and name no global. They are most of a file with debug information."""

_MENTION = re.compile(rf"(?P<name>@{NAME})|{_STRING_OR_COMMENT}", re.DOTALL)


class Statement(NamedTuple):
    """`first` is the name that it defines, with its sigil, or else its first keyword."""

    first: str
    start: int
    end: int


def statements(text: str) -> Iterator[Statement]:
    """The statements in some text. Metadata nodes that name no global are skipped."""
    position = int(text.startswith("\ufeff"))
    while True:
        skipped = _PLAIN_METADATA.match(text, position)
        if not (found := _STATEMENT.match(text, skipped.end() if skipped else position)):
            return
        yield Statement(found["first"], *found.span("all"))
        position = found.end()


def mentions(text: str) -> Iterator[re.Match[str]]:
    """Each name of a global in some text, outside its strings and comments."""
    return (found for found in _MENTION.finditer(text) if found["name"])


def mentioned_globals(text: str) -> list[str]:
    return list(dict.fromkeys(canonical(found[0]) for found in mentions(text))) if "@" in text else []
