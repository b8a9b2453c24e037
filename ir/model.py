"""What a file is read into. Every part keeps its text, and is shared or replaced but never changed."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from ..engine import Error, Span
from . import unknown_opcodes
from .target import Opcode, Subtarget, Target

CERTAIN = 1 << 31
"""The probability 1."""

NAMED = 1 << 39
"""Virtual registers below this are numbered, and the rest have a code made from their name."""

Codes = tuple[int, ...]
"""What stands for the virtual registers and blocks that an instruction names, in order."""

_NAMED_KINDS = ("virtual", "block")
_serial = itertools.count()


def signed(word: int) -> int:
    """A number as a signed 64-bit one."""
    return (word + (1 << 63)) % (1 << 64) - (1 << 63)


class Token:
    """An operand, wherever it stands. The kind is physical, virtual, imm, block, mask, other, or trailer.

    `name` is the text without flags, sub-register, class or type. `value` is a register's code, or a number.
    """

    __slots__ = ("flags", "id", "kind", "name", "register_class", "sub_register", "suffix", "text", "value", "word")

    def __init__(self, text: str, flags: tuple[str, ...], kind: str, name: str, value: int = 0) -> None:
        self.id = next(_serial)
        self.word = self.id.to_bytes(8, sys.byteorder)
        self.text, self.flags, self.kind, self.name, self.value = text, flags, kind, name, value
        self.sub_register = self.register_class = self.suffix = ""


class Kind:
    """What a piece is, as one character, so that a function's structure can be searched as a string."""

    LABEL, SUCCESSORS, LIVE_INS, INSTRUCTION, BUNDLE_START, BUNDLE_END, OTHER = "LSVIH}."


class Piece:
    """A line of a function's body, without its newline."""

    __slots__ = ("kind", "text")

    def __init__(self, text: str, kind: str) -> None:
        self.text, self.kind = text, kind


def kinds_of(pieces: Iterable[Piece]) -> str:
    return "".join([piece.kind for piece in pieces])


class Shape:
    """What lines have in common that differ only in the names of virtual registers and blocks.

    `make` builds a line's piece from its text, the codes of its `name_count` names, and this. In an instruction's
    shape, the `tokens` at the indices in `named` stand for any name. The fields of bytes are there to be joined for
    many instructions: the tokens' `ids` as words, whether each token `is_named`, and whether each name `is_register`.
    """

    __slots__ = ("count", "head", "ids", "is_named", "is_register", "make", "name_count", "named", "opcode", "tokens")

    make: Callable[[str, Codes, Any], Piece]
    name_count: int

    def set_operands(self, head: tuple[str, str, int, str, tuple[str, ...]], tokens: list[Token]) -> None:
        """The head is an instruction's kind, opcode, defs, flags and marks."""
        self.head, self.opcode, self.tokens, self.count = head, head[1], tokens, len(tokens)
        self.ids = b"".join([token.word for token in tokens])
        self.named = named = tuple([index for index, token in enumerate(tokens) if token.kind in _NAMED_KINDS])
        self.is_named = bytes([token.kind in _NAMED_KINDS for token in tokens] if named else len(tokens))
        self.is_register = bytes([tokens[index].kind == "virtual" for index in named]) if named else b""

    def defining(self) -> list[int]:
        """The positions among the names of those that the instruction defines."""
        return [position for position, index in enumerate(self.named) if "def" in self.tokens[index].flags]

    def token(self, index: int, name: str) -> Token:
        raise NotImplementedError

    def names_in(self, text: str) -> dict[int, str]:
        """By their codes."""
        raise NotImplementedError


class Instruction(Piece):
    """The first `defs` operands stand before the opcode. `marks` are left by the rules of the running pass."""

    __slots__ = ("codes", "defs", "flags", "marks", "opcode", "shape")

    def __init__(self, text: str, codes: Codes, shape: Shape) -> None:
        self.text, self.codes, self.shape = text, codes, shape
        self.kind, self.opcode, self.defs, self.flags, self.marks = shape.head

    def name(self, code: int) -> str:
        return f"%{code}" if code < NAMED else self.shape.names_in(self.text)[code]

    def names(self) -> list[str]:
        known = self.shape.names_in(self.text) if self.codes and max(self.codes) >= NAMED else {}
        return [known[code] if code >= NAMED else f"%{code}" for code in self.codes]

    def operand(self, index: int) -> Token:
        shape = self.shape
        if not shape.is_named[index]:
            return shape.tokens[index]
        return shape.token(index, self.name(self.codes[shape.is_named.count(1, 0, index)]))

    @property
    def operands(self) -> list[Token]:
        shape, tokens = self.shape, self.shape.tokens[:]
        for index, name in zip(shape.named, self.names(), strict=True):
            tokens[index] = shape.token(index, name)
        return tokens

    def named(self) -> Iterator[tuple[Token, int]]:
        """Each code, behind the token that stands for it in the shape. That is quicker than making the operands."""
        return zip(map(self.shape.tokens.__getitem__, self.shape.named), self.codes, strict=True)


def codes_in(instructions: Iterable[Instruction]) -> list[int]:
    codes: list[int] = []
    for each in instructions:
        codes += each.codes
    return codes


def register_codes(instructions: Sequence[Instruction]) -> Iterator[int]:
    """Those of the virtual registers, as often as they occur."""
    return itertools.compress(codes_in(instructions), b"".join([each.shape.is_register for each in instructions]))


class Edge(NamedTuple):
    target: int
    probability: int


@dataclass(slots=True, eq=False)
class Block:
    """`lines` has each piece's line in the file, or for a new piece that of the one that caused it."""

    number: int
    pieces: list[Piece]
    lines: Sequence[int]
    instructions: list[Instruction]
    kinds: str
    edges: tuple[Edge, ...] = ()
    edited: bool = False
    _positions: Sequence[int] | None = None

    def positions(self) -> Sequence[int]:
        """Where the instructions are among the pieces."""
        if self._positions is None:
            first = self.kinds.find(Kind.INSTRUCTION * (count := len(self.instructions)))
            scattered = (position for position, kind in enumerate(self.kinds) if kind in "IH")
            self._positions = range(first, first + count) if first >= 0 else list(scattered)
        return self._positions


def instructions_in(blocks: Iterable[Block]) -> list[Instruction]:
    instructions: list[Instruction] = []
    for block in blocks:
        instructions += block.instructions
    return instructions


def joined(texts: Iterable[str]) -> str:
    """The lines of some pieces. One that ends in a NUL shares its line with the next."""
    text = "\n".join(texts)
    return text.replace("\0\n", "") if "\0" in text else text


class Definition(NamedTuple):
    """What LLVM IR says about a function."""

    calling_convention: str = ""
    attributes: Mapping[str, str] = {}


class Surroundings(NamedTuple):
    """The text since the last function, and this one's own before and after its body."""

    lead: str
    header: str
    footer: str


@dataclass(slots=True, eq=False)
class Function:
    """`body` is the text of the blocks until one is edited. `former` has the blocks as they were read."""

    file: str
    name: str
    line: int
    around: Surroundings
    body: str | None
    preamble: list[Piece]
    blocks: list[Block]
    target: Target
    subtarget: Subtarget
    definition: Definition
    former: list[Block] = field(default_factory=list)
    unknown_edges: Error | None = None
    """Why the successors of a block that does not list them could not be inferred."""

    value_names: Mapping[int, str] = field(default_factory=dict)
    """In LLVM IR, the names that are not numbers, by their codes."""

    _written: str | None = field(default=None, init=False)

    form: ClassVar[str] = "mir"

    def require_edges(self) -> None:
        if self.unknown_edges:
            raise self.unknown_edges

    def text(self) -> str:
        return "".join(self.parts())

    def parts(self) -> tuple[str, ...]:
        if self._written is None:
            self._written = self._body_text() if self.body is None else self.body
        return self.around.lead, self.around.header, self._written, self.around.footer

    def _body_text(self) -> str:
        lists = [self.preamble, *[block.pieces for block in self.blocks]]
        return joined([piece.text for pieces in lists for piece in pieces])

    def label(self, block: Block) -> str:
        return f"bb.{block.number}"

    def instructions(self) -> list[Instruction]:
        return instructions_in(self.blocks)

    def named_in_header(self) -> list[Token]:
        """The registers that are defined before the first instruction."""
        return []

    def place(self, block: Block | None = None, position: int = 0, culprit: str = "") -> Span:
        """The place of the function, or of a piece of a block, or of some text in that."""
        if block is None:
            return Span(self.file, self.line, 1)
        return place_in(self.file, block.lines[position], block.pieces[position].text, culprit)

    def describe(self, opcode: str, needed: Collection[str] | None = None) -> Opcode:
        """What the target's table says of an opcode that is used here.

        Nothing is guessed about one that it lacks. That is an error, unless all `needed` properties can be ruled out.
        """
        if description := self.target.opcode(opcode) or unknown_opcodes.of_base(opcode, self.target):
            return description
        blocks = ([each.opcode for each in block.instructions] for block in self.blocks)
        undecided = set(needed or ()) - unknown_opcodes.ruled_out(opcode, blocks, self.target)
        if needed and not undecided:
            return unknown_opcodes.WITHOUT_PROPERTIES
        uses = ((b, p) for b in self.blocks for p in b.positions() if getattr(b.pieces[p], "opcode", "") == opcode)
        block, position = next(uses, (None, 0))
        raise Error.at(self.place(block, position, opcode), unknown_opcodes.complaint(opcode, self.target, undecided))

    def unknown(self, what: str, name: str) -> str:
        if self.target.is_known:
            return f"LLVM 22 has no {what} '{name}' on {self.target.name}, and its properties are needed here"
        return f"the properties of the {what} '{name}' are needed here, but there is no table for {self.target.name}"


def place_in(file: str, line: int, text: str, culprit: str = "") -> Span:
    first = text.partition("\n")[0].rstrip("\0")
    column = first.rfind(culprit) if culprit else -1
    return Span(file, line, 1 + (column if column >= 0 else len(first) - len(first.lstrip())), first)


@dataclass(slots=True, eq=False)
class Module:
    file: str
    functions: list[Function]
    tail: str

    def text(self) -> str:
        return "".join([*(part for function in self.functions for part in function.parts()), self.tail])
