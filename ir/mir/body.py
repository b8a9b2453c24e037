"""Groups the lines of a function's body into blocks, and finds their successors."""

import re
from collections.abc import Sequence
from typing import cast

from ...engine import Error
from ..errors import Malformed
from ..model import CERTAIN, Block, Edge, Function, Instruction, Kind, Piece, kinds_of, place_in
from . import lines, shapes
from .lines import Label, Successors

_BLOCK = re.compile(r"L[^L]*")
_WELL_FORMED = re.compile(r"\.*+(?>L[SV.]*+(?>[I.]++|H[I.]*+\})*+)*+")
_MISPLACED = {
    Kind.SUCCESSORS: "'successors:' must come before the block's instructions",
    Kind.LIVE_INS: "'liveins:' must come before the block's instructions",
    Kind.BUNDLE_START: "this bundle is not closed before the next bundle or block",
    Kind.BUNDLE_END: "this '}' closes no bundle",
}


def make_block(pieces: list[Piece], numbers: Sequence[int], kinds: str = "") -> Block:
    kinds = kinds or kinds_of(pieces)
    instructions = [piece for piece in pieces if type(piece) is Instruction]
    return Block(cast(Label, pieces[0]).number, pieces, numbers, instructions, kinds)


def read_body(function: Function, body: str, first_line: int) -> None:
    """Fill in a function's blocks."""
    texts = body.split("\n")
    numbers: Sequence[int] = range(first_line, first_line + len(texts))
    try:
        pieces = shapes.pieces(texts)
    except Malformed:
        pieces, numbers = _regroup(texts, first_line, function.file)
    kinds = kinds_of(pieces)
    checked = _WELL_FORMED.match(kinds)
    if checked and (at := checked.end()) < len(kinds):
        cause = _MISPLACED[kinds[at]] if "L" in kinds[:at] else "expected a block's label, such as 'bb.0:'"
        raise Error.at(place_in(function.file, numbers[at], pieces[at].text), cause)
    extents = [slice(*found.span()) for found in _BLOCK.finditer(kinds)]
    function.preamble = pieces[: extents[0].start] if extents else pieces
    function.former = function.blocks = [make_block(pieces[part], numbers[part], kinds[part]) for part in extents]
    _check_references(function, body)
    for block, following in zip(
        function.blocks, [*(block.number for block in function.blocks[1:]), None], strict=False
    ):
        try:
            listed = Kind.SUCCESSORS in block.kinds
            block.edges = _listed_edges(block) if listed else infer_edges(function, block.pieces, following)
        except Error as error:
            function.unknown_edges = function.unknown_edges or error.with_traceback(None)


def _regroup(texts: list[str], first_line: int, file: str) -> tuple[list[Piece], list[int]]:
    """Parse lines of which some are not one piece each, or find the one that is malformed."""
    pieces, numbers = [], []
    pending = list(enumerate(texts, first_line))[::-1]
    while pending:
        number, text = pending.pop()
        try:
            pieces.append(shapes.piece(text))
            numbers.append(number)
        except lines.Crowded as crowded:
            pending += [(number, text[crowded.length :]), (number, text[: crowded.length] + "\0")]
        except Malformed as error:
            closing = (n for n in reversed(range(len(pending))) if "*/" in pending[n][1])
            if not isinstance(error, lines.Unfinished) or (end := next(closing, None)) is None:
                raise Error.at(place_in(file, number, text, error.culprit.partition("\n")[0]), error.message) from None
            pending[end:] = [(number, "\n".join([text, *(more for _, more in reversed(pending[end:]))]))]
    return pieces, numbers


def named_blocks(piece: Piece) -> list[int]:
    if isinstance(piece, Successors):
        return [target for target, _ in piece.weights]
    if not isinstance(piece, Instruction) or all(piece.shape.is_register):
        return []
    return [code for code, is_register in zip(piece.codes, piece.shape.is_register, strict=True) if not is_register]


def _check_references(function: Function, body: str) -> None:
    defined: dict[int, Block] = {}
    for block in function.blocks:
        if (first := defined.setdefault(block.number, block)) is not block:
            raise Error.at(
                function.place(block), f"bb.{block.number} is defined twice", (function.place(first), "first")
            )
    if set(map(int, re.findall(r"%bb\.([0-9]{1,9})", body))) <= defined.keys():
        return
    for block in function.blocks:
        for position, piece in enumerate(block.pieces):
            for number in (number for number in named_blocks(piece) if number not in defined):
                raise Error.at(function.place(block, position, f"%bb.{number}"), f"there is no block bb.{number}")


def _listed_edges(block: Block) -> tuple[Edge, ...]:
    if block.kinds.count(Kind.SUCCESSORS) == 1:
        return cast(Successors, block.pieces[block.kinds.find(Kind.SUCCESSORS)]).edges
    return lines.normalized([edge for piece in block.pieces if isinstance(piece, Successors) for edge in piece.weights])


def branch_targets(function: Function, pieces: Sequence[Piece]) -> list[int]:
    naming = [piece for piece in pieces if type(piece) is Instruction and 0 in piece.shape.is_register]
    branches = (piece for piece in naming if "phi" not in function.describe(piece.opcode, ["phi"]).properties)
    return [number for branch in branches for number in named_blocks(branch)]


def infer_edges(function: Function, pieces: Sequence[Piece], following: int | None) -> tuple[Edge, ...]:
    """What llc makes of a block without `successors:`: those that it names, then the one that it falls into."""
    targets = dict.fromkeys(branch_targets(function, pieces))
    if following is not None and falls_through(function, pieces):
        targets[following] = None
    return tuple(Edge(target, CERTAIN // len(targets)) for target in targets)


def falls_through(function: Function, pieces: Sequence[Piece]) -> bool:
    """Whether control can reach the end of a block. A bundle is a barrier if any of its members is."""
    bundled = False
    for piece in reversed(pieces):
        bundled = piece.kind == Kind.BUNDLE_END or (bundled and piece.kind != Kind.BUNDLE_START)
        if isinstance(piece, Instruction):
            properties = function.describe(piece.opcode).properties
            if "barrier" in properties or not (bundled or "debug" in properties):
                return "barrier" not in properties
    return True
