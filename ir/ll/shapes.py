"""The shapes of LLVM IR's lines, in which each local name is cut down to its `%`."""

import itertools
import operator
import re
from collections.abc import Sequence

from .. import model
from ..errors import Malformed
from ..model import Kind, Piece, Token
from ..shapes import BREAK, Cache, assemble, chunks, code_of, codes_of
from . import tokens
from .cursor import Cursor
from .instructions import Parsed, Role, skip_statement
from .model import Label, Statement
from .opcodes import PROPERTIES
from .types import result_type

_NAME = re.compile(r'(%(?:"[^"\n]*"|[-\w$.]*))', re.ASCII)
_LABEL = re.compile(r'[ \t]*([-\w$.]+|"[^"]*"):', re.ASCII)
_LABEL_LINE = re.compile(rf"{BREAK}{_LABEL.pattern}[ \t\r]*(?:;[^\0\n]*)?\0?(?={BREAK})", re.ASCII)
_A_LABEL = "label:"


class Mark:
    """What a shape is, as one character. Besides these there are the `Kind`s of labels, instructions and the rest."""

    TERMINATOR = "T"
    BROKEN = "?"
    """Not one whole statement."""
    NAMING = "%"
    """Some of its names are no operands, but types or part of a comment. With those put back, it is another shape."""


class Shape(model.Shape):
    """`between` has the text around the operands, and `slots` the positions of their names."""

    def __init__(self, text: str) -> None:
        self.text, self.mark, self.make, self.name_count = text, Kind.OTHER, _other, 0
        self.is_unnamed = False
        self.slots: set[int] = set()
        if text == _A_LABEL:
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
        self.make, self.parsed, self.result = Statement, parsed, result_type(parsed)
        self.is_unnamed = not parsed.defs and self.result != "void"
        self.slots = {operand.start for operand in operands if text[operand.start : operand.end] == "%"}
        self.name_count = len(self.slots)
        if any(text[start] == "%" and end > start + 1 for start, end, *_ in operands):
            raise Malformed("a string that ends in '%' stands before an operand and another string")
        written = [(Role.RESULT, "%")] * self.is_unnamed + [
            (role, text[start:end]) for start, end, role, _, _ in operands
        ]
        self._makers = [tokens.BY_ROLE[role] for role, _ in written]
        head = Kind.INSTRUCTION, parsed.opcode, parsed.defs + self.is_unnamed, " ".join(parsed.flags), ()
        self.set_operands(head, [tokens.BY_ROLE[role][word] for role, word in written])
        self.operand_texts = [word for _, word in written]
        self.targets = [not is_register for is_register in self.is_register] if self.mark == Mark.TERMINATOR else []
        edges = [0, *(edge for operand in operands for edge in operand[:2]), len(text)]
        self.between = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
        self.types = [""] * self.is_unnamed + [operand.type for operand in operands]
        self.annotations = {name: text[start:end] for name, (_, start, end) in parsed.annotations.items()}
        self.comment = text[parsed.end :]

    def names_in(self, text: str) -> dict[int, str]:
        return {code_of(name): name for name in _NAME.findall(text)}

    def token(self, index: int, name: str) -> Token:
        return self._makers[index][name]

    def spelt(self, operands: Sequence[str]) -> str:
        """The text of an instruction with these operands."""
        written = operands[self.is_unnamed :]
        return "".join(itertools.chain(*zip(self.between, written, strict=False), self.between[-1:]))


def _other(text: str, *_: object) -> Piece:
    return Piece(text, Kind.OTHER)


def _label(text: str, *_: object) -> Piece:
    found = _LABEL.match(text)
    assert found
    return Label(text, tokens.blocks["%" + found[1]])


def _first_shape(text: str) -> Shape:
    shape = Shape(text)
    if shape.mark != Mark.BROKEN and text.count("%") > shape.name_count:
        shape.mark = Mark.NAMING
    return shape


_shape, _completed_shape = Cache(_first_shape, 100_000).__getitem__, Cache(Shape, 100_000).__getitem__
_mark, _text = operator.attrgetter("mark"), operator.attrgetter("text")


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
        self._texts = texts
        self.names: list[str] = []
        self.shapes: list[Shape] = []
        for some in chunks(texts):
            parts = _NAME.split(_LABEL_LINE.sub(BREAK + _A_LABEL, BREAK.join(["", *some, ""])))
            self.names += parts[1::2]
            self.shapes += map(_shape, "%".join(parts[::2]).split(BREAK)[1:-1])
        self.marks = "".join([shape.mark for shape in self.shapes])
        if Mark.NAMING in self.marks:
            self._complete()

    def _complete(self) -> None:
        starts = [0, *itertools.accumulate(map(str.count, map(_text, self.shapes), itertools.repeat("%")))]
        names, done = [], 0
        for number in (found.start() for found in re.finditer(Mark.NAMING, self.marks)):
            start, end = starts[number : number + 2]
            self.shapes[number], own = _completed(self.shapes[number], self.names[start:end])
            names += self.names[done:start] + own
            done = end
        self.names, self.marks = names + self.names[done:], "".join(map(_mark, self.shapes))

    def pieces(self) -> list[Piece]:
        return assemble(self._texts, self.shapes, self.names)


def statement(text: str, marks: tuple[str, ...] = ()) -> Statement:
    """One instruction."""
    parts = _NAME.split(text)
    shape, names = _shape("%".join(parts[::2])), parts[1::2]
    if shape.mark == Mark.NAMING:
        shape, names = _completed(shape, names)
    if shape.make is not Statement or shape.mark == Mark.BROKEN:
        problem = f": {shape.problem}" if shape.mark == Mark.BROKEN else ""
        raise Malformed(f"'{text.strip()}' is not an instruction of LLVM IR{problem}")
    piece = Statement(text, codes_of([tokens.UNNUMBERED, *names] if shape.is_unnamed else names), shape)
    piece.marks = marks
    return piece
