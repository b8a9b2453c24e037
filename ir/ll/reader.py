"""Reads the text of LLVM IR into a `Module`, on which rules can then run. ir/formats.py calls it for .ll and .bc files.

It has LLVM check the syntax (see verdicts.py), finds the functions, and parses their headers. lines.py reads their
bodies, and the rest of the module is kept as text in a `Scope`.
"""

import re
from array import array
from collections.abc import Iterator, Mapping

from ...engine import Error, Span
from .. import definitions
from ..definitions import FunctionDefinition
from ..errors import Malformed
from ..facts import Facts
from ..lines import Kind, TextsToScan, Unreadable
from ..locations import Locations
from ..module import Module, Surroundings
from ..options import Options
from . import verdicts
from .cursor import Cursor
from .headers import Header, parse_header
from .lines import IRLines
from .procedure import Procedure
from .scope import Scope
from .wellformed import check_names

_OPAQUE = r'"[^"]*+"|;[^\n]*+|/\*.*?\*/'
_DEFINE = re.compile(rf'(?>[^";/d]++|{_OPAQUE}|(?<=[-\w$.@%!])d|d(?!efine(?![-\w$.:]))|/)*+(?=define)', re.DOTALL)
_BRACE = re.compile(rf'(?>[^{{}}";/]++|{_OPAQUE}|/)*+([{{}}])', re.DOTALL)
_BLOCK_ADDRESS = re.compile(r'blockaddress\s*\(\s*@("[^"]*"|[-\w$.]+)\s*,\s*%\d')


def read(text: str, file: str, options: Options) -> Module:
    is_checked = verdicts.check_syntax(text, file)
    module = _module(text, file, options, {})
    if not is_checked:
        check_names(Facts(module.functions))
    return module


def read_again(text: str, earlier: Module, scope: Scope) -> Module:
    """Read the verified text of a module after an edit. For messages, its functions keep their original lines."""
    return _module(text, earlier.file, scope.options, {function.name: function.line for function in earlier.functions})


def scope_of_module(module: Module) -> Scope | None:
    """What stands outside a module's functions, or None if the module is MIR."""
    first = next(iter(module.functions), None)
    return first.outside if isinstance(first, Procedure) else module.outside


def _module(text: str, file: str, options: Options, first_lines: Mapping[str, int]) -> Module:
    found = list(_functions(text, file))
    ends = [0, *(end for _, _, end in found)]
    outside = [text[start : header.end] for start, (header, _, _) in zip(ends, found, strict=False)]
    addressed = set(map(definitions.unquote, _BLOCK_ADDRESS.findall(text)))
    scope = Scope("\n".join(["", *outside, text[ends[-1] :]]).replace("\ufeff", "", 1), addressed, file, options)
    options = options.in_module(definitions.triple(scope.text))
    target = options.target()
    lines = IRLines(target, len(found))
    lines.locations = Locations(scope.text)
    functions: list[Procedure] = []
    line, counted = 1, 0
    for written, (header, last, end) in zip(ends, found, strict=False):
        line += text.count("\n", counted, header.start)
        counted = header.start
        definition = FunctionDefinition(header.convention, scope.expanded(header.attributes))
        around = Surroundings(text[written : header.start], text[header.start : header.end], text[last:end])
        subtarget = options.subtarget(target, definition, Span(file, line, 1))
        no_lines = array("i")
        first_line = first_lines.get(header.name, line)
        function = Procedure(
            *(file, header.name, first_line, around, subtarget, definition, lines, len(functions), no_lines, no_lines),
            outside=scope,
            symbol=header.symbol,
            parameters=header.parameters,
            return_type=header.return_type,
            annotations=header.annotations,
        )
        functions.append(function)
    _read_bodies(lines, functions, [text[header.end : last] + "\n" for header, last, _ in found])
    return Module(file, list(functions), text[ends[-1] :], None if functions else scope)


def _read_bodies(lines: IRLines, functions: list[Procedure], bodies: list[str]) -> None:
    names = [parameter.name for function in functions for parameter in function.parameters]
    codes = iter(lines.codes(names, [function.scope for function in functions for _ in function.parameters]))
    origins = [function.line + function.around.header.count("\n") for function in functions]
    try:
        added = lines.add(TextsToScan(bodies, range(len(bodies)), origins, are_from_file=True))
    except Unreadable as error:
        raise Error.at(error.place(functions[0].file), f"mirlog cannot read this: {error.message}") from None
    for function, first, end in zip(functions, *added, strict=True):
        function.parameters = [parameter._replace(code=next(codes)) for parameter in function.parameters]
        function.order = function.former = lines.numbered(first, end, function.first_number())
        if not any(lines.kind[line] == Kind.LABEL for line in function.order):
            raise Error.at(function.place(), "this function has no blocks")


def _functions(text: str, file: str) -> Iterator[tuple[Header, int, int]]:
    """Each header, where the last line of the body ends, and where the function does."""
    end = 0
    while define := _DEFINE.match(text, end):
        try:
            header = parse_header(Cursor(text, define.end()))
        except Malformed as error:
            place = Span(file, text.count("\n", 0, define.end()) + 1, 1)
            raise Error.at(place, f"mirlog cannot read this function's header: {error.message}") from None
        end = header.end
        depth = 1
        while depth and (brace := _BRACE.match(text, end)):
            end = brace.end()
            depth += 1 if brace[1] == "{" else -1
        if depth:
            raise Error.at(Span(file, text.count("\n", 0, header.start) + 1, 1), "this function's '{' is never closed")
        line = text.rfind("\n", header.end, end)
        yield header, line if line >= 0 and text[line : end - 1].isspace() else end - 1, end
