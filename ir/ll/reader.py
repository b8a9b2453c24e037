"""Reads a .ll file: finds its functions, and parses their headers."""

import itertools
import re
from array import array
from collections.abc import Iterator
from typing import NamedTuple

from ...engine import Error, Span
from .. import definitions
from ..errors import Malformed
from ..facts import Facts
from ..lines import NAMED, Kind, Texts, Unreadable
from ..module import Definition, Module, Surroundings
from ..options import Options
from . import verdicts
from .cursor import Cursor
from .lines import IRLines
from .procedure import Parameter, Procedure
from .scope import Scope
from .wellformed import check_names

_OPAQUE = r'"[^"]*+"|;[^\n]*+|/\*.*?\*/'
_DEFINE = re.compile(rf'(?>[^";/d]++|{_OPAQUE}|(?<=[-\w$.@%!])d|d(?!efine(?![-\w$.:]))|/)*+(?=define)', re.DOTALL)
_BRACE = re.compile(rf'(?>[^{{}}";/]++|{_OPAQUE}|/)*+([{{}}])', re.DOTALL)
_BLOCK_ADDRESS = re.compile(r'blockaddress\s*\(\s*@("[^"]*"|[-\w$.]+)\s*,\s*%\d')
_LONGEST_NUMBER = 12


class _Header(NamedTuple):
    start: int
    end: int
    name: str
    convention: str
    return_type: str
    parameters: list[Parameter]
    attributes: dict[str, str]
    annotations: dict[str, str]


def read(text: str, file: str, options: Options) -> Module:
    is_checked = verdicts.check_syntax(text, file)
    found = list(_functions(text, file))
    ends = [0, *(end for _, _, end in found)]
    outside = [text[start : header.end] for start, (header, _, _) in zip(ends, found, strict=False)]
    addressed = set(map(definitions.unquote, _BLOCK_ADDRESS.findall(text)))
    scope = Scope("\n".join(["", *outside, text[ends[-1] :]]).replace("\ufeff", "", 1), addressed)
    options = options.in_module(definitions.triple(scope.text))
    target = options.target()
    lines = IRLines(target, len(found))
    functions: list[Procedure] = []
    line, counted = 1, 0
    for written, (header, last, end) in zip(ends, found, strict=False):
        line, counted = line + text.count("\n", counted, header.start), header.start
        definition = Definition(header.convention, scope.expanded(header.attributes))
        around = Surroundings(text[written : header.start], text[header.start : header.end], text[last:end])
        subtarget = options.subtarget(target, definition, Span(file, line, 1))
        no_lines = array("i")
        function = Procedure(
            *(file, header.name, line, around, subtarget, definition, lines, len(functions), no_lines, no_lines),
            outside=scope,
            parameters=header.parameters,
            return_type=header.return_type,
            annotations=header.annotations,
        )
        functions.append(function)
    _read_bodies(lines, functions, [text[header.end : last] + "\n" for header, last, _ in found])
    if not is_checked:
        check_names(Facts(list(functions)))
    return Module(file, list(functions), text[ends[-1] :])


def _read_bodies(lines: IRLines, functions: list[Procedure], bodies: list[str]) -> None:
    names = [parameter.name for function in functions for parameter in function.parameters]
    codes = iter(lines.codes(names, [function.scope for function in functions for _ in function.parameters]))
    origins = [function.line + function.around.header.count("\n") for function in functions]
    try:
        added = lines.add(Texts(bodies, range(len(bodies)), origins, are_from_file=True))
    except Unreadable as error:
        raise Error.at(error.place(functions[0].file), f"mirlog cannot read this: {error.message}") from None
    for function, first, end in zip(functions, *added, strict=True):
        function.parameters = [parameter._replace(code=next(codes)) for parameter in function.parameters]
        function.order = function.former = lines.numbered(first, end, function.first_number())
        if not any(lines.kind[line] == Kind.LABEL for line in function.order):
            raise Error.at(function.place(), "this function has no blocks")


def _functions(text: str, file: str) -> Iterator[tuple[_Header, int, int]]:
    """Each header, where the last line of the body ends, and where the function does."""
    end = 0
    while define := _DEFINE.match(text, end):
        try:
            header = _header(Cursor(text, define.end()))
        except Malformed as error:
            place = Span(file, text.count("\n", 0, define.end()) + 1, 1)
            raise Error.at(place, f"mirlog cannot read this function's header: {error.message}") from None
        end, depth = header.end, 1
        while depth and (brace := _BRACE.match(text, end)):
            end, depth = brace.end(), depth + (1 if brace[1] == "{" else -1)
        if depth:
            raise Error.at(Span(file, text.count("\n", 0, header.start) + 1, 1), "this function's '{' is never closed")
        line = text.rfind("\n", header.end, end)
        yield header, line if line >= 0 and text[line : end - 1].isspace() else end - 1, end


def _header(cursor: Cursor) -> _Header:
    start, _ = cursor.start, cursor.take()
    convention = definitions.convention(" ".join(itertools.chain(*cursor.attributes().items())))
    return_type, name = cursor.type(), definitions.unquote(cursor.take()[1:])
    parameters = list(_parameters(cursor))
    attributes, annotations = {}, {}
    while not cursor.accept("{"):
        if cursor.word in ("prefix", "prologue", "personality"):
            word, _, first = cursor.take(), cursor.type(), cursor.start
            cursor.value()
            attributes[word] = cursor.text[first : cursor.end]
        elif cursor.word.startswith("!"):
            word, first = cursor.take(), cursor.start
            cursor.value()
            annotations[word[1:]] = cursor.text[first : cursor.end]
        elif cursor.at_keyword():
            word, argument = cursor.attribute()
            takes_string = word in ("section", "partition", "gc") and cursor.word.startswith('"')
            attributes[word] = definitions.unquote(cursor.take()) if takes_string else argument
        else:
            raise cursor.expected("'{'")
    return _Header(start, cursor.end, name, convention, return_type, parameters, attributes, annotations)


def _parameters(cursor: Cursor) -> Iterator[Parameter]:
    cursor.expect("(")
    number = 0
    while not cursor.accept(")"):
        if not cursor.accept("..."):
            type, attributes = cursor.type(), cursor.attributes(before_value=True)
            name = cursor.take() if cursor.word.startswith("%") else f"%{number}"
            if name[1:].isdecimal() and len(name) < _LONGEST_NUMBER:
                number = int(name[1:]) + 1
            yield Parameter(name, NAMED, type, attributes)
        cursor.accept(",")
