"""Parses lines by their shape: their text with each local name cut down to its `%`.

Nearly every line of LLVM IR is unique, but there are some sixty to a shape, and a shape is parsed only once.
"""

import itertools
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from ..errors import Malformed
from ..model import Kind, Piece, Token
from . import tokens
from .cursor import Cursor
from .instructions import Parsed, skip_statement
from .model import Label, Statement
from .opcodes import PROPERTIES
from .types import result_type

_NAME = re.compile(r'(%(?:"[^"\n]*"|[-\w$.]*))', re.ASCII)
_BREAK = "\0\n"
"""Separates pieces, which may have newlines in them."""
_LABEL = re.compile(r'[ \t]*([-\w$.]+|"[^"]*"):', re.ASCII)
_LABEL_LINE = re.compile(rf"{_BREAK}{_LABEL.pattern}[ \t\r]*(?:;[^\0\n]*)?\0?(?={_BREAK})", re.ASCII)
_CACHED = 100_000


class Mark:
    """What a shape is, as one character. Besides these there are the `Kind`s of labels, instructions and the rest."""

    TERMINATOR = "T"
    BROKEN = "?"
    """Not one whole statement."""
    NAMING = "%"
    """Some of its names are no operands, but types or part of a comment. With those put back, it is another shape."""


class Shape:
    """`plan` has a constant's token, or the tokens to look a name up in. `between` has the text around the operands."""

    def __init__(self, text: str) -> None:
        self.text, self.mark = text, Kind.OTHER
        self.make: Callable[[str, list[Token], Shape], Piece] = _other
        self.plan: list[Token | tokens.Tokens] = []
        self.count, self.is_unnamed = 0, False
        self.slots: set[int] = set()
        """Where the operands' names are."""
        if text == ":":
            self.mark, self.make = Kind.LABEL, _label
            return
        cursor = Cursor(text)
        try:
            if cursor.word in ("", "uselistorder"):
                skip_statement(cursor)
            else:
                self._take(Parsed(cursor))
            if cursor.word:
                raise cursor.expected("the end of the instruction")
        except Malformed as error:
            self.mark, self.problem = Mark.BROKEN, error.message

    def _take(self, parsed: Parsed) -> None:
        text, operands = self.text, parsed.operands
        self.mark = Mark.TERMINATOR if "terminator" in PROPERTIES[parsed.opcode] else Kind.INSTRUCTION
        self.make, self.count, self.parsed = Statement, len(operands), parsed
        self.result = result_type(parsed)
        self.is_unnamed = not parsed.defs and self.result != "void"
        self.head = Kind.INSTRUCTION, parsed.opcode, parsed.defs + self.is_unnamed, " ".join(parsed.flags), ()
        for start, end, role, _, _ in operands:
            self.plan.append(tokens.BY_ROLE[role] if text[start:end] == "%" else tokens.BY_ROLE[role][text[start:end]])
        self.slots = {operand.start for operand in operands if text[operand.start : operand.end] == "%"}
        edges = [0, *(edge for operand in operands for edge in operand[:2]), len(text)]
        self.between = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
        self.types = [""] * self.is_unnamed + [operand.type for operand in operands]
        self.annotations = {name: text[start:end] for name, (_, start, end) in parsed.annotations.items()}
        self.comment = text[parsed.end :]

    def spelt(self, operands: Sequence[str]) -> str:
        """The text of an instruction with these operands."""
        written = operands[self.is_unnamed :]
        return "".join(itertools.chain(*zip(self.between, written, strict=False), self.between[-1:]))


def _other(text: str, _operands: list[Token], _shape: Shape) -> Piece:
    return Piece(text, Kind.OTHER)


def _label(text: str, _operands: list[Token], _shape: Shape) -> Piece:
    found = _LABEL.match(text)
    assert found
    return Label(text, tokens.blocks["%" + found[1]])


class _Shapes(dict[str, Shape]):
    def __init__(self, all_names_cut: bool) -> None:
        self._all_names_cut = all_names_cut

    def __missing__(self, text: str) -> Shape:
        if len(self) > _CACHED:
            self.clear()
        shape = self[text] = Shape(text)
        if self._all_names_cut and shape.mark != Mark.BROKEN and text.count("%") > len(shape.slots):
            shape.mark = Mark.NAMING
        return shape


_shape, _completed_shape = _Shapes(all_names_cut=True).__getitem__, _Shapes(all_names_cut=False).__getitem__
_mark, _make, _plan, _count = map(operator.attrgetter, ("mark", "make", "plan", "count"))


def _completed(shape: Shape, names: Sequence[str]) -> tuple[Shape, list[str]]:
    """Put back the names that are no operands, and leave the others."""
    parts, kept, position = shape.text.split("%"), [], -1
    for number, name in enumerate(names):
        position += len(parts[number]) + 1
        if position in shape.slots:
            kept.append(name)
        parts[number] += "%" if position in shape.slots else name
    return _completed_shape("".join(parts)), kept


class Lines:
    """The shapes of some texts, which are meant to be a statement each. `marks` tells which of them are."""

    def __init__(self, texts: list[str]) -> None:
        parts = _NAME.split(_LABEL_LINE.sub(f"{_BREAK}:", _BREAK.join(["", *texts, ""])))
        self._texts, self.names = texts, parts[1::2]
        self.shapes = list(map(_shape, "%".join(parts[::2]).split(_BREAK)[1:-1]))
        self.marks = "".join(map(_mark, self.shapes))
        if Mark.NAMING in self.marks:
            self.names = list(self._complete(iter(self.names)))
            self.marks = "".join(map(_mark, self.shapes))

    def _complete(self, names: Iterator[str]) -> Iterator[str]:
        for number, shape in enumerate(self.shapes):
            own = list(itertools.islice(names, shape.text.count("%")))
            if shape.mark == Mark.NAMING:
                self.shapes[number], own = _completed(shape, own)
            yield from own

    def pieces(self) -> list[Piece]:
        shapes = self.shapes
        flat = _operands(itertools.chain.from_iterable(map(_plan, shapes)), self.names)
        ends = list(itertools.accumulate(map(_count, shapes)))
        operands = map(flat.__getitem__, map(slice, [0, *ends], ends))
        return list(map(operator.call, map(_make, shapes), self._texts, operands, shapes))


def _operands(plan: Iterable[Token | tokens.Tokens], names: list[str]) -> list[Token]:
    name = iter(names).__next__
    return [step if type(step) is Token else step[name()] for step in plan]  # type: ignore[index]


def statement(text: str, marks: tuple[str, ...] = ()) -> Statement:
    """One instruction."""
    parts = _NAME.split(text)
    shape, names = _shape("%".join(parts[::2])), parts[1::2]
    if shape.mark == Mark.NAMING:
        shape, names = _completed(shape, names)
    if shape.make is not Statement or shape.mark == Mark.BROKEN:
        problem = f": {shape.problem}" if shape.mark == Mark.BROKEN else ""
        raise Malformed(f"'{text.strip()}' is not an instruction of LLVM IR{problem}")
    piece = Statement(text, _operands(shape.plan, names), shape)
    piece.marks = marks
    if shape.is_unnamed:
        piece.operands.insert(0, tokens.UNNUMBERED)
    return piece
