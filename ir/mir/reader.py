"""Reads the text of a .mir file into a `Module`, on which rules can then run. ir/formats.py calls it.

The file is a YAML stream of an optional LLVM IR module, and then a document for each function. This finds each
function's name, CPU and body. lines.py reads the bodies, and the YAML around them is kept as text.
"""

import re
from array import array
from collections.abc import Iterator

from ...engine import Error, Span
from .. import definitions
from ..definitions import FunctionDefinition
from ..facts import Facts
from ..index import counting
from ..lines import TextsToScan, Unreadable
from ..locations import Locations
from ..module import Function, Module, Surroundings, place_in
from ..options import Options
from ..target import Subtarget, Target
from . import header
from .lines import MachineLines
from .outline import YamlOutline

_MARKER = re.compile(r"\n(---|\.\.\.)(?=\s|\Z)([^\n]*)")
_CONTENT = re.compile(r"\n[ \t]*[^\s#%][^\n]*")
_FIRST_INDENTATION = re.compile(r"\n([ \t]*)[^\s#]")
_BLOCK_SCALAR = re.compile(r"\s*\|[-+\d]*\s*(?:#.*)?")
_USUAL_INDENTATION = 2
_SCHEDULING_GRAPH = "\n========== SCHEDULING DAG =========="


def read(text: str, file: str, options: Options) -> Module:
    mir = without_graph(text)
    module = _Reader(mir, file, options).module()
    return Module(file, module.functions, module.tail + text[len(mir) :])


def empty_function(target: Target, subtarget: Subtarget) -> Function:
    """With this, the relations of a target can be had without any code."""
    around = Surroundings("", "", "")
    no_lines = array("i")
    return Function("", "", 0, around, subtarget, FunctionDefinition(), MachineLines(target, 1), 0, no_lines, no_lines)


def without_graph(text: str) -> str:
    """Triton's dumps end with the machine scheduler's graph, which is neither MIR nor YAML."""
    return text[: text.find(_SCHEDULING_GRAPH) + 1 or None]


class _Reader:
    def __init__(self, text: str, file: str, options: Options) -> None:
        self._mark = "\ufeff" if text.startswith("\ufeff") else ""
        self._text = "\n" + text.removeprefix(self._mark)  # Now a newline starts every line.
        self._file = file
        self._options = options
        self._outline = YamlOutline(self._text)

    def _place(self, position: int, culprit: str = "") -> Span:
        start = self._text.rfind("\n", 0, position) + 1
        line = self._text[start : start + 1000].partition("\n")[0]
        return place_in(self._file, self._text.count("\n", 0, position), line, culprit)

    def _documents(self) -> Iterator[tuple[int, int, bool]]:
        """The start and end of each document that has content, and whether it is a block of text."""
        start, opening = 0, ""
        for marker in [*self._outline.matches(_MARKER, rb"[-.]", 0, len(self._text)), None]:
            end = marker.start() if marker else len(self._text)
            if _BLOCK_SCALAR.fullmatch(opening):
                text_end = self._end_of_text(start, end)
                yield start, text_end, True
                start = text_end
            if _CONTENT.search(self._text, start, end):
                yield start, end, False
            if marker:
                start = marker.end()
                opening = marker[2]

    def _end_of_text(self, start: int, end: int) -> int:
        """For LLVM, a line that is indented less than a block of text starts a document, even without a `---`."""
        first = _FIRST_INDENTATION.search(self._text, start, end)
        if not first or not first[1]:
            return end
        outdented = re.compile(rf"\n {{0,{len(first[1]) - 1}}}\w+[ \t]*:[ \t]+[^\s;]")
        found = self._outline.search(outdented, rb"[\w ]" if len(first[1]) > _USUAL_INDENTATION else rb"\w", start, end)
        return found.start() if found else end

    def module(self) -> Module:
        text = self._text
        documents = list(self._documents())
        embedded = ""
        if documents:
            start, end, is_text = documents[0]
            if is_text:
                embedded = text[start:end]
                del documents[0]
        options = self._options.in_module(definitions.triple(embedded))
        defined = definitions.definitions(embedded)
        target = options.target()
        lines = MachineLines(target, len(documents), options.triple, embedded)
        lines.locations = Locations(embedded)
        functions: list[Function] = []
        bodies: list[str] = []
        origins: list[int] = []
        written = 1
        for start, end, _ in documents:
            content = _CONTENT.search(text, start, end)
            margin = header.margin(content[0] if content else "")
            name_line = re.compile(rf"\n{margin}name[ \t]*:[^\n]*")
            name_lines = self._outline.matches(name_line, b" " if margin else b"n", start, end)
            if not (named := next(name_lines, None)):
                raise Error.at(
                    self._place(content.end() if content else end), "expected a MIR function, with a 'name:'"
                )
            if second := next(name_lines, None):
                raise Error.at(self._place(second.end()), "a line '---' must stand between two functions")
            place = Span(self._file, self._outline.line(named.end()), 1, named[0][1:])
            name = header.name(place)
            definition = defined.get(name, FunctionDefinition())
            subtarget = options.subtarget(target, definition, place)
            first, last = self._body(start, end, margin)
            mark = self._mark if written == 1 else ""
            around = Surroundings(mark + text[written : start + 1], text[start + 1 : first], text[last:end])
            no_lines = array("i")
            scope = len(functions)
            functions.append(
                Function(self._file, name, place.line, around, subtarget, definition, lines, scope, no_lines, no_lines)
            )
            bodies.append(text[first : last + 1] if text.startswith("\n", last) else text[first:last] + "\n")
            origins.append(self._outline.line(first))
            written = end
        try:
            added = lines.add(TextsToScan(bodies, range(len(bodies)), origins, are_from_file=True))
        except Unreadable as error:
            raise Error.at(error.place(self._file), error.message) from None
        for function, first, last in zip(functions, *added, strict=True):
            function.order = function.former = counting(first, last)
        _check_blocks(Facts(functions))
        mark = self._mark if written == 1 else ""
        return Module(self._file, functions, mark + text[written:])

    def _body(self, start: int, end: int, margin: str) -> tuple[int, int]:
        key_line = re.compile(rf"\n{margin}body[ \t]*:[ \t]*([^\n]*)\n?")
        if not (key := self._outline.search(key_line, b" " if margin else b"b", start, end)):
            return end, end
        if not _BLOCK_SCALAR.fullmatch(key[1]):
            if key[1].strip() in ("''", '""'):
                return end, end
            raise Error.at(self._place(key.start() + 1, key[1].strip()), "expected 'body: |'")
        first = _CONTENT.search(self._text, key.end() - 1, end)
        inner = max(len(margin) + 1, len(header.margin(first[0])) if first else 0)
        outdented = re.compile(rf"\n(?: {{0,{len(margin)}}}[^ \t\r\n]| {{0,{inner - 1}}}#)")
        after = self._outline.search(outdented, rb"\S| " if margin else rb"\S", key.end() - 1, end)
        following = after and _CONTENT.search(self._text, after.start(), end)
        if after and (
            after[0][-1] == "%" or (following and not re.match(rf"\n{margin}(?!successors)\w+\s*:", following[0]))
        ):
            raise Error.at(self._place(after.end()), "this line is not indented, so it cuts the function's body short")
        return key.end(), max(key.end(), after.start() if after else end)


def _check_blocks(facts: Facts) -> None:
    """Each block has a number of its own, and each one that is named exists."""
    if repeated := next(facts.repeated_blocks(), None):
        block, first = repeated
        label = facts.label(block)
        raise Error.at(facts.block_place(block), f"{label} is defined twice", (facts.block_place(first), "first"))
    if missing := facts.missing_blocks():
        position, code = missing[0]
        raise Error.at(facts.place_at(position, f"%bb.{code}"), f"there is no block bb.{code}")
