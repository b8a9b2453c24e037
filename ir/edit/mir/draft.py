"""A block while it is being edited."""

import re
from collections.abc import Callable, Iterable, Sequence

from ...errors import Malformed
from ...mir import lines, shapes
from ...mir.body import make_block
from ...model import Block, Edge, Instruction, Kind, Piece, kinds_of
from ..contents import Entry
from . import instructions

_LABEL = re.compile(r"(\s*bb\.)\d+(\.[^(:]*[^(:\s])?[^:]*?(%ir-block\.(?:\"[^\"]*\"|[-\w$.]+)|(?=:))")


class Draft:
    """`falls_to` is the block that control is meant to reach from the end of this one."""

    def __init__(self, number: int, pieces: list[Piece], numbers: Sequence[int], edges: Iterable[Edge]) -> None:
        self.number, self.pieces, self.lines, self.edges = number, pieces, list(numbers), list(edges)
        self.listed_edges = self.edges[:]
        self.falls_to: int | None = None
        label = pieces[0].text
        self.ending = "\r" * label.endswith("\r")
        self._margin = label[: len(label) - len(label.lstrip())]
        self.indent = self._margin + "  "

    def sibling(self, number: int, same_origin: bool = False) -> "Draft":
        """A new, empty block. With `same_origin` it stands for the same block of LLVM IR as this one."""
        found = _LABEL.match(self.pieces[0].text) if same_origin else None
        origin = f"{found[2] or ''}{found[3] and f' ({found[3]})'}" if found else ""
        label = shapes.piece(f"{self._margin}bb.{number}{origin}:{self.ending}")
        return Draft(number, [label, self.blank()], self.lines[:1] * 2, [])

    def blank(self) -> Piece:
        return Piece(self.ending, Kind.OTHER)

    def kinds(self) -> str:
        return kinds_of(self.pieces)

    def splice(self, start: int, end: int, entries: Sequence[Entry]) -> None:
        self.pieces[start:end] = [piece for piece, _ in entries]
        self.lines[start:end] = [line for _, line in entries]

    def start(self) -> int:
        """The position for a new first instruction."""
        first = re.search("[IH]", self.kinds())
        return first.start() if first else self.end()

    def end(self) -> int:
        return len(self.kinds().rstrip(Kind.OTHER))

    def add(self, position: int, text: str) -> None:
        piece = shapes.piece(f"{self.indent}{text}{self.ending}")
        self.splice(position, position, [(piece, self.lines[position - 1])])

    def change(self, select: Callable[[Instruction], bool], change: Callable[[lines.Parts], lines.Parts]) -> None:
        for position, piece in enumerate(self.pieces):
            if isinstance(piece, Instruction) and select(piece):
                self.pieces[position] = instructions.rewritten(piece, change(lines.parts(piece)))

    def split(self, position: int, number: int) -> "Draft":
        """Move the pieces from a position on, and the successors, to a new block that this one falls into."""
        if re.search(r"H[I.]*$", self.kinds()[:position]):
            raise Malformed("a block cannot be split inside a bundle")
        rest = self.sibling(number, same_origin=True)
        rest.splice(1, 2, list(zip(self.pieces[position:], self.lines[position:], strict=True)))
        self.splice(position, len(self.pieces), [(self.blank(), self.lines[position - 1])])
        rest.edges, rest.falls_to = self.edges, self.falls_to
        self.edges, self.falls_to = [Edge(number, 1 << 31)], number
        return rest

    def _set_list(self, kind: str, key: str, entries: list[str], keep_empty: bool) -> None:
        positions = [position for position, piece in enumerate(self.pieces) if piece.kind == kind]
        text = f"{key}: {', '.join(entries)}".rstrip()
        for position in reversed(positions[1:] if entries or keep_empty else positions):
            self.splice(position, position + 1, [])
        if positions and (entries or keep_empty):
            old = self.pieces[positions[0]].text
            comment = lines.hide(old)[1].rstrip("\r") if ";" in old else ""
            indent = old[: len(old) - len(old.lstrip())]
            self.pieces[positions[0]] = shapes.piece(f"{indent}{text}{comment and ' '}{comment}{self.ending}")
        elif entries or keep_empty:
            self.add(1 + self.kinds().rfind(Kind.SUCCESSORS) if Kind.SUCCESSORS in self.kinds() else 1, text)

    def write_successors(self) -> None:
        self.edges = list(lines.normalized(self.edges))
        entries = [f"%bb.{target}({probability:#010x})" for target, probability in self.edges]
        self._set_list(Kind.SUCCESSORS, "successors", entries, keep_empty=True)

    def live_ins(self) -> list[lines.LiveIn]:
        return [entry for piece in self.pieces if piece.kind == Kind.LIVE_INS for entry in lines.live_ins(piece)]

    def write_live_ins(self, registers: Iterable[lines.LiveIn]) -> None:
        entries = [name if lanes == -1 else f"{name}:0x{lanes % (1 << 64):016X}" for name, _, lanes in registers]
        self._set_list(Kind.LIVE_INS, "liveins", entries, keep_empty=False)

    def block(self) -> Block:
        block = make_block(self.pieces, self.lines)
        block.edges, block.edited = tuple(self.edges), True
        return block
