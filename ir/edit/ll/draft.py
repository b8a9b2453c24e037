"""A block of LLVM IR while it is being edited."""

from collections.abc import Iterable, Mapping, Sequence
from typing import cast

from ...errors import Malformed
from ...ll import body, shapes
from ...ll.model import Statement
from ...model import Piece, Token
from ...shapes import code_of
from ..contents import Entry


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

    __slots__ = ("_written", "inputs", "name", "original", "type")

    def __init__(self, name: str, type: str, original: Statement | None = None, written: Sequence[str] = ()) -> None:
        self.name, self.type, self.original = name, type, original
        self._written = list(written)
        self.inputs = dict(zip(map(code_of, written[1::2]), written[::2], strict=True)) if written else {}

    @classmethod
    def of(cls, original: Statement) -> "Phi":
        name, *written = original.operand_texts()
        return cls(name, f"{original.flags} {original.shape.result}".lstrip(), original, written)

    def statement(self, sources: Mapping[int, list[Token]], ending: str) -> Statement:
        """`sources` has a predecessor's label once for each of its edges. The inputs from other blocks are dropped."""
        pairs = [(value, label.text) for block, value in self.inputs.items() for label in sources.get(block, ())]
        inputs = ", ".join([f"[ {value}, {label} ]" for value, label in pairs])
        if not (original := self.original):
            return shapes.statement(f"  {self.name} = phi {self.type} {inputs}{ending}")
        if [text for pair in pairs for text in pair] == self._written:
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
