"""The shapes of MIR's lines. With `%0` for each name, a shape is a line of MIR itself."""

import itertools
import re
from collections.abc import Sequence
from typing import Any

from ..errors import Malformed
from ..model import Edge, Instruction, Kind, Piece, Shape, Token
from ..shapes import BREAK, Cache, assemble, chunks, code_of, codes_of
from . import lines

_NAME = re.compile(r"(%(?!(?:bb|stack|fixed-stack|const|jump-table|subreg|ir-block|ir)\.)[-\w$]+)", re.ASCII)
_BLOCK = re.compile(r"%bb\.(?=[0-9]{1,9}(?![-\w$]))")
_LABEL = re.compile(rf"{BREAK} *bb\.[0-9]{{1,9}}(?:\.[-\w$.]*)?(?: \([-\w%., ]*\))?:\r?(?={BREAK})", re.ASCII)
_MEMORY = re.compile(rf' :: \([^\n;{{}}*`"]*\)(?=\r?{BREAK})')
_DIGITS = re.compile(r"([0-9]+)")
_A_LABEL = "bb.0:"


class _Shape(Shape):
    __slots__ = ("chances",)

    def __init__(self, text: str) -> None:
        self.make, self.name_count = _as_written, text.count("%0")
        try:
            parsed = lines.parse(text.replace("%bb.%0", "%bb.0"))
        except Malformed:
            return
        if text == _A_LABEL:
            self.make = _label
        elif isinstance(parsed, lines.Parsed):
            self._take(parsed)
            if not any(self.tokens[index].value for index in self.named) and len(self.named) == self.name_count:
                self.make = Instruction
        elif isinstance(parsed, lines.Successors):
            self.chances = [[weight for _, weight in edges] for edges in (parsed.weights, parsed.edges)]
            self.make = _successors if len(parsed.weights) == self.name_count == text.count("%bb.%0") else _as_written
        elif parsed.kind != Kind.LABEL:
            self.make = (
                _live_ins if parsed.kind == Kind.LIVE_INS else _other if parsed.kind == Kind.OTHER else self.make
            )

    def _take(self, parsed: lines.Parsed) -> None:
        self.set_operands((parsed.kind, parsed.opcode, parsed.defs, parsed.flags, ()), parsed.operands)

    def names_in(self, text: str) -> dict[int, str]:
        return {code_of(name): name for name in _NAME.findall(text)}

    def token(self, index: int, name: str) -> Token:
        like = self.tokens[index]
        if (code := code_of(name)) == like.value:
            return like
        name = f"%bb.{code}" if like.kind == "block" else name
        token = Token(like.text.replace(like.name, name, 1), like.flags, like.kind, name, code)
        token.sub_register, token.register_class, token.suffix = like.sub_register, like.register_class, like.suffix
        return token


class _OwnShape(_Shape):
    """That of a line with a `%` that is no operand, as in a comment or a string."""

    __slots__ = ()

    def __init__(self, parsed: lines.Parsed) -> None:
        self._take(parsed)


def _as_written(text: str, *_: Any) -> Piece:
    if not isinstance(parsed := lines.parse(text), lines.Parsed):
        return parsed
    shape = _OwnShape(parsed)
    return Instruction(text, tuple([shape.tokens[index].value for index in shape.named]), shape)


def _label(text: str, *_: Any) -> Piece:
    label = lines.Label(text, Kind.LABEL)
    label.number = int(_DIGITS.split(text, 1)[1])
    return label


def _successors(text: str, targets: Sequence[int], shape: _Shape) -> Piece:
    piece, (weights, chances) = lines.Successors(text, Kind.SUCCESSORS), shape.chances
    piece.edges = tuple(map(Edge, targets, chances))
    piece.weights = piece.edges if weights == chances else tuple(map(Edge, targets, weights))
    return piece


def _live_ins(text: str, *_: Any) -> Piece:
    return Piece(text, Kind.LIVE_INS)


def _other(text: str, *_: Any) -> Piece:
    return Piece(text, Kind.OTHER)


_shape = Cache(_Shape, 100_000).__getitem__


def pieces(texts: list[str]) -> list[Piece]:
    """Raises `Malformed` unless each text is one piece."""
    return list(itertools.chain.from_iterable(map(_pieces, chunks(texts))))


def _pieces(texts: list[str]) -> list[Piece]:
    joined = _LABEL.sub(BREAK + _A_LABEL, BREAK.join(["", *texts, ""]))
    parts = _NAME.split(_BLOCK.sub("%bb.%", _MEMORY.sub(" :: ()", joined)))
    return assemble(texts, list(map(_shape, "%0".join(parts[::2]).split(BREAK)[1:-1])), parts[1::2])


def piece(text: str) -> Piece:
    parts = _NAME.split(_BLOCK.sub("%bb.%", text) if "%bb." in text else text)
    shape = _shape("%0".join(parts[::2]))
    return shape.make(text, codes_of(parts[1::2]), shape)
