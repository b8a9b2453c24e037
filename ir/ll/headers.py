"""Parses the header of a function of LLVM IR: a `declare`, or a `define` up to its `{`.

reader.py gets the name, parameters, return type and attributes of each defined function from this. globals.py uses it
to describe functions as globals, including those that are only declared.
"""

import itertools
from collections.abc import Mapping
from typing import NamedTuple

from .. import definitions
from ..lines import NAMED
from .cursor import Cursor
from .tokens import canonical

_LONGEST_NUMBER = 12


class Parameter(NamedTuple):
    name: str
    code: int
    type: str
    attributes: Mapping[str, str]


class Header(NamedTuple):
    """`symbol` is the name as operands spell it. `keywords` stand before the type, and `attributes` at the end."""

    start: int
    end: int
    symbol: str
    keywords: dict[str, str]
    return_type: str
    parameters: list[Parameter]
    is_variadic: bool
    attributes: dict[str, str]
    annotations: dict[str, str]

    @property
    def name(self) -> str:
        return definitions.unquote(self.symbol[1:])

    @property
    def convention(self) -> str:
        return definitions.convention(" ".join(itertools.chain(*self.keywords.items())))


def parse_header(cursor: Cursor) -> Header:
    """Parse a `define` up to and including its `{`, or a `declare` up to the end of the cursor's text."""
    start = cursor.start
    closing = "{" if cursor.take() == "define" else ""
    attributes: dict[str, str] = {}
    annotations: dict[str, str] = {}
    while cursor.word.startswith("!"):
        annotations.update([_annotation(cursor)])
    keywords = cursor.attributes()
    return_type = cursor.type()
    symbol = canonical(cursor.take() or "@")
    parameters, is_variadic = _parameters(cursor)
    while cursor.word != closing:
        if cursor.word in ("prefix", "prologue", "personality"):
            word = cursor.take()
            cursor.type()
            first = cursor.start
            cursor.value()
            attributes[word] = cursor.text[first : cursor.end]
        elif cursor.word.startswith("!"):
            annotations.update([_annotation(cursor)])
        elif cursor.at_keyword():
            word, argument = cursor.attribute()
            takes_string = word in ("section", "partition", "gc") and cursor.word.startswith('"')
            attributes[word] = definitions.unquote(cursor.take()) if takes_string else argument
        else:
            raise cursor.expected("'{'")
    cursor.take()
    return Header(start, cursor.end, symbol, keywords, return_type, parameters, is_variadic, attributes, annotations)


def _annotation(cursor: Cursor) -> tuple[str, str]:
    name = cursor.take()
    first = cursor.start
    cursor.value()
    return name[1:], cursor.text[first : cursor.end]


def _parameters(cursor: Cursor) -> tuple[list[Parameter], bool]:
    """The parameters, and whether they end in `...`."""
    cursor.expect("(")
    parameters = []
    number = 0
    is_variadic = False
    while not cursor.accept(")"):
        is_variadic = cursor.accept("...")
        if not is_variadic:
            type = cursor.type()
            attributes = cursor.attributes(before_value=True)
            name = cursor.take() if cursor.word.startswith("%") else f"%{number}"
            if name[1:].isdecimal() and len(name) < _LONGEST_NUMBER:
                number = int(name[1:]) + 1
            parameters.append(Parameter(name, NAMED, type, attributes))
        cursor.accept(",")
    return parameters, is_variadic
