"""A block of LLVM IR while it is being edited."""

import itertools
from collections.abc import Iterable, Sequence
from typing import cast

from ...errors import Malformed
from ...ll import body, shapes
from ...ll.model import Statement
from ...model import Piece, Token
from ...shapes import code_of
from ..contents import Entry

Sources = list[Token]
"""The label of each predecessor of a block, once for each of its edges, in the order of the layout."""


def indent_of(text: str) -> str:
    return text[: len(text) - len(text.lstrip(" \t"))] or "  "


def respelt(statement: Statement, text: str) -> Statement:
    """The same instruction with another text. It keeps its marks, and the number of a result that has no name."""
    edited = shapes.statement(text, statement.marks)
    if edited.shape.is_unnamed and statement.shape.is_unnamed:
        edited.codes = statement.codes[:1] + edited.codes[1:]
    return edited


class Phi:
    """`inputs` has the text of the value that comes from each block. A new PHI has no `original`."""

    __slots__ = ("_ranks", "_written", "inputs", "name", "original", "type")

    _ranks: dict[int, int]
    _written: list[str]

    def __init__(self, name: str, type: str) -> None:
        self.name, self.type = name, type
        self.original: Statement | None = None
        self.inputs: dict[int, str] = {}

    @classmethod
    def of(cls, original: Statement) -> "Phi":
        name, *written = original.operand_texts()
        phi = cls(name, f"{original.flags} {original.shape.result}".lstrip())
        phi.original, phi.inputs = original, dict(zip(map(code_of, written[1::2]), written[::2], strict=True))
        phi._ranks, phi._written = dict(zip(phi.inputs, itertools.count())), written
        return phi

    def rename(self, old: int, new: int) -> None:
        """Another block takes the place of a predecessor."""
        if old in self.inputs:
            self.inputs[new], self._ranks[new] = self.inputs.pop(old), self._ranks[old]

    def statement(self, sources: Sources, ending: str) -> Statement:
        """Inputs keep their order, and new ones follow them. Those from blocks that are no sources are dropped."""
        values, original = self.inputs, self.original
        labels = [label for label in sources if label.value in values]
        if original:
            labels.sort(key=lambda label: self._ranks.get(label.value, len(self._written)))
        inputs = ", ".join([f"[ {values[label.value]}, {label.text} ]" for label in labels])
        if not original:
            return shapes.statement(f"  {self.name} = phi {self.type} {inputs}{ending}")
        if [text for label in labels for text in (values[label.value], label.text)] == self._written:
            return original
        annotations = "".join(f", !{name} {node}" for name, node in original.shape.annotations.items())
        head = indent_of(original.text) + ("" if original.shape.is_unnamed else f"{self.name} = ")
        return respelt(original, f"{head}phi {self.type} {inputs}{annotations}{original.shape.comment}")


class Draft:
    def __init__(self, number: int, pieces: list[Piece], lines: Sequence[int]) -> None:
        self.number, self.pieces, self.lines = number, pieces, list(lines)

    def splice(self, start: int, end: int, entries: Iterable[Entry]) -> None:
        self.pieces[start:end], self.lines[start:end] = tuple(zip(*entries, strict=True)) or ((), ())

    def start(self) -> int:
        """The position behind the PHIs, and behind an exception pad, which must come first too."""
        position = 1
        for at, piece in enumerate(self.pieces):
            if type(piece) is Statement:
                if piece.opcode != "phi":
                    return at + 1 if piece.opcode.endswith("pad") else position
                position = at + 1
        return position

    def last(self) -> int:
        """The position of the last instruction, or else of the label."""
        position = len(self.pieces) - 1
        while position and type(self.pieces[position]) is not Statement:
            position -= 1
        return position

    def terminator(self) -> Statement | None:
        last = self.pieces[self.last()]
        return last if type(last) is Statement and last.shape.mark == shapes.Mark.TERMINATOR else None

    def end(self) -> int:
        """The position before the terminator, or where that is still to come."""
        return self.last() + (not self.terminator())

    def targets(self) -> list[int]:
        terminator = self.terminator()
        return body.targets(terminator) if terminator else []

    def retarget(self, old: Token, new: Token) -> None:
        if old.value not in self.targets():
            raise Malformed(f"there is no edge from this block to {old.text}")
        last = cast(Statement, self.pieces[position := self.last()])
        texts = [new.text if (t.kind, t.value) == ("block", old.value) else t.text for t in last.operands]
        self.pieces[position] = respelt(last, last.shape.spelt(texts))
