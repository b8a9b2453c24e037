"""Groups the text of a function's body into statements, and those into blocks with their successors."""

import bisect
import functools
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import cast

from ...engine import Error, Span
from ..errors import Malformed
from ..mir.lines import normalized
from ..model import CERTAIN, NAMED, Block, Edge, Instruction, Kind, Piece, kinds_of, place_in
from ..shapes import code_of
from . import tokens
from .cursor import Cursor
from .instructions import skip_statement
from .model import IMPLICIT, Label, Procedure, Scope, Statement
from .shapes import Lines, Mark

_BLOCK = re.compile(r"L[^L]*")
_UNLABELLED = re.compile(r"(?:\A|(?<=T))\.*+(?=[IT])")
_END_OF_LINE = re.compile(r"[ \t\r]*(?:;[^\n]*)?(?=\n|\Z)")
_COMMENT = re.compile(r"[ \t]*/\*.*?\*/", re.DOTALL)
_BLANKS = re.compile(r"[ \t]*")
_NAMED = re.compile(r"%[^0-9].*")
_edge = functools.partial(tuple.__new__, Edge)


def read_body(function: Procedure, body: str, first_line: int) -> None:
    """Fill in a function's blocks."""
    texts = body.split("\n")
    numbers: Sequence[int] = range(first_line, first_line + len(texts))
    lines = Lines(texts)
    if Mark.BROKEN in lines.marks:
        try:
            texts = list(_regrouped(body, texts, lines.marks))
        except Malformed as error:
            raise Error.at(function.place(), f"mirlog cannot read this function: {error.message}") from None
        numbers = list(itertools.accumulate((t.count("\n") + (t[-1:] != "\0") for t in texts), initial=first_line))
        lines = Lines(texts)
        if (at := lines.marks.find(Mark.BROKEN)) >= 0:
            cause = f"mirlog cannot read this: {lines.shapes[at].problem}"
            raise Error.at(place_in(function.file, numbers[at], texts[at]), cause)
    pieces, kinds = lines.pieces(), lines.marks.replace(Mark.TERMINATOR, Kind.INSTRUCTION)
    starts = [found.end() for found in _UNLABELLED.finditer(lines.marks)]
    has_unnamed = any(shape.is_unnamed for shape in set(lines.shapes))
    if starts or has_unnamed:
        pieces, numbers = _numbered(function, pieces, numbers, starts, has_unnamed)
        kinds = kinds_of(pieces)
    extents = [slice(*found.span()) for found in _BLOCK.finditer(kinds)]
    if not extents:
        raise Error.at(function.place(), "this function has no blocks")
    function.preamble = pieces[: extents[0].start]
    blocks = [make_block(pieces[part], numbers[part], function.scope, kinds[part]) for part in extents]
    function.former = function.blocks = blocks
    function.is_in_order = not has_unnamed and len(starts) <= (pieces[extents[0].start].text == IMPLICIT)
    function.value_names = check_codes(function.place(), lines.names, {})


def split(text: str) -> list[str]:
    """The statements of some text."""
    texts = text.split("\n")
    return list(_regrouped(text, texts, Lines(texts).marks))


def _regrouped(body: str, texts: list[str], marks: str) -> Iterator[str]:
    """A text for each statement, where some lines have several or only a part. A NUL ends one that shares its line."""
    starts, done = [0, *itertools.accumulate(len(text) + 1 for text in texts)], 0
    while (broken := marks.find(Mark.BROKEN, done)) >= 0:
        first = max(done, *(marks.rfind(mark, done, broken) for mark in (Kind.INSTRUCTION, Mark.TERMINATOR)))
        yield from texts[done:first]
        position = starts[first]
        while position < starts[broken + 1] or position != starts[done := bisect.bisect(starts, position) - 1]:
            end = _statement_end(body, position)
            if rest := _END_OF_LINE.match(body, end):
                yield body[position : rest.end()]
                position = rest.end() + 1
            else:
                start, position = position, cast(re.Match[str], _BLANKS.match(body, end)).end()
                yield body[start:position] + "\0"
    yield from texts[done:]


def _statement_end(body: str, position: int) -> int:
    if _END_OF_LINE.match(body, position):
        return position
    if comment := _COMMENT.match(body, position):
        return comment.end()
    skip_statement(cursor := Cursor(body, position))
    return cursor.end if cursor.end > position else len(body)


def _numbered(
    function: Procedure, pieces: list[Piece], numbers: Sequence[int], starts: list[int], has_unnamed: bool
) -> tuple[list[Piece], list[int]]:
    """Give labels to the blocks that start at some positions, and numbers to those and to the unnamed results."""
    pieces, lines = pieces[:], list(numbers)
    for start in reversed(starts):
        pieces.insert(start, Label(IMPLICIT, tokens.blocks["%"]))
        lines.insert(start, lines[start])
    number = first_number(function)
    for piece in pieces if has_unnamed else pieces[: starts[-1] + len(starts)]:
        if isinstance(piece, Label):
            piece.token = tokens.blocks[f"%{number}"] if piece.text == IMPLICIT else piece.token
            code = piece.token.value
        elif isinstance(piece, Statement) and piece.defs:
            if piece.shape.is_unnamed:
                piece.codes = (number, *piece.codes)
            code = piece.codes[0]
        else:
            continue
        number = code + 1 if code < NAMED else number
    return pieces, lines


def first_number(function: Procedure) -> int:
    return 1 + max((token.value for token, _, _ in function.parameters if token.value < NAMED), default=-1)


def check_codes(place: Span, names: list[str], known: Mapping[int, str]) -> dict[int, str]:
    """The names by their codes. Those are hashes of 39 bits: among 10,000 names, two clash once in 10,000 times."""
    seen = dict(known)
    found = _NAMED.findall(joined := "\n".join(dict.fromkeys(names)))
    for name in map(tokens.canonical, found) if '"' in joined else found:
        if (other := seen.setdefault(code_of(name), name)) != name:
            raise Error.at(place, f"mirlog cannot tell {' and '.join(sorted([other, name]))} apart; rename one")
    return seen


def make_block(pieces: list[Piece], numbers: Sequence[int], scope: Scope, kinds: str = "") -> Block:
    instructions: list[Instruction] = [piece for piece in pieces if type(piece) is Statement]
    edges = _edges(cast(Statement, instructions[-1]), scope) if instructions else ()
    number = cast(Label, pieces[0]).token.value
    return Block(number, pieces, numbers, instructions, kinds or kinds_of(pieces), edges)


def targets(last: Statement) -> list[int]:
    """The block of each edge, as often as the terminator names it."""
    return list(itertools.compress(last.codes, last.shape.targets))


def branch_weights(last: Statement, scope: Scope) -> list[int]:
    kind, *items = (scope.items(last.shape.annotations["prof"]) if "prof" in last.shape.annotations else ()) or [""]
    weights = [int(item) % (1 << 32) for item in items if item.lstrip("-").isdecimal()]
    return weights if kind == "branch_weights" and len(weights) == len(targets(last)) else []


def _edges(last: Statement, scope: Scope) -> tuple[Edge, ...]:
    named = targets(last)
    weights = branch_weights(last, scope) if "prof" in last.shape.annotations else ()
    if len(named) == 1:
        return (_edge((named[0], CERTAIN)),)
    if len(named) == 2 and named[0] != named[1] and not weights:
        return _edge((named[0], CERTAIN // 2)), _edge((named[1], CERTAIN // 2))
    total = dict.fromkeys(named, 0)
    for target, weight in zip(named, weights or itertools.repeat(1), strict=False):
        total[target] += weight
    return normalized([Edge(*edge) for edge in total.items()])
