"""The text of an edited function: its numbers in order, its `; preds` true, and no debug record left dangling."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ...engine import Error
from ..model import NAMED, Block, Piece, Token, joined
from .body import first_number
from .model import IMPLICIT, Procedure, Statement, label_of, statements

_LABEL = re.compile(r'([ \t]*)(?:[-\w$.]+|"[^"]*"):(.*?)(\r?\0?)', re.DOTALL)
_PREDECESSORS = re.compile(r"\s*; (?:preds = .*|No predecessors!)")
_COMMENT_COLUMN = 50


def body_text(function: Procedure) -> str:
    numbers, lost = _renumbered(function), _lost_to_debug_records(function)
    now, affected = _predecessors(function.blocks), _affected(function)
    is_listed = any("; preds = " in block.pieces[0].text for block in function.former)
    texts = [piece.text for piece in function.preamble]
    for block in function.blocks:
        first = len(texts)
        if numbers or lost:
            texts += [_renamed(piece, numbers, lost) for piece in block.pieces]
        else:
            texts += [piece.text for piece in block.pieces]
        if texts[first] != IMPLICIT and (numbers or block.number in affected):
            sources = [numbers.get(token.value, token.text) for token in now[block.number]]
            texts[first] = _label(block, numbers, sources, is_listed and block is not function.blocks[0])
    text = joined(texts)
    return re.sub(r"\n\s*uselistorder\s.*", "", text) if "uselistorder" in text else text  # Edits outdate them.


def _affected(function: Procedure) -> set[int]:
    """The blocks that are new, or have gained or lost a predecessor."""
    former = {block.number: block.edges for block in function.former}
    affected = {block.number for block in function.blocks}.difference(former)
    for block in function.blocks:
        if (before := former.pop(block.number, ())) != block.edges:
            affected |= dict(before).keys() ^ dict(block.edges).keys()
    return affected.union(target for edges in former.values() for target, _ in edges)


def _predecessors(blocks: list[Block]) -> dict[int, list[Token]]:
    found: dict[int, list[Token]] = defaultdict(list)
    for block in blocks:
        label = label_of(block)
        for edge in block.edges:
            found[edge[0]].append(label)
    return found


def _label(block: Block, numbers: dict[int, str], sources: list[str], is_listed: bool) -> str:
    found = _LABEL.fullmatch(block.pieces[0].text)
    assert found
    indent, rest, ending = found.groups()
    head = f"{indent}{numbers.get(block.number, label_of(block).text)[1:]}:"
    if ending != "\0" and (_PREDECESSORS.fullmatch(rest) or (is_listed and not rest)):
        comment = f"; preds = {', '.join(sources)}" if sources else "; No predecessors!"
        return f"{head:{_COMMENT_COLUMN - 1}} {comment}{ending}"
    return head + rest + ending


def _definitions(function: Procedure) -> Iterator[tuple[int, bool]]:
    """The code of each label and result in order, and whether the text leaves it to be counted."""
    for block in function.blocks:
        yield block.number, block.pieces[0].text == IMPLICIT
        yield from [(each.codes[0], each.shape.is_unnamed) for each in statements(block) if each.defs]


def _renumbered(function: Procedure) -> dict[int, str]:
    """Nothing while the numbers rise, as LLVM allows gaps. Otherwise they are all counted anew."""
    if function.is_in_order:
        return {}
    expected = first = first_number(function)
    for code, is_counted in _definitions(function):
        if code != expected if is_counted else code < expected:
            break
        expected = code + 1 if code < NAMED else expected
    else:
        return {}
    if function.name in function.scope.addressed:
        raise Error.at(function.place(), "this function must be renumbered, but a blockaddress names a block by number")
    counted = (code for code, is_counted in _definitions(function) if is_counted or code < NAMED)
    kept = {token.value: token.text for token in function.named_in_header()}
    return kept | {code: f"%{number}" for number, code in enumerate(counted, first)}


def defined(function: Procedure) -> set[int]:
    return {code for code, _ in _definitions(function)}.union(token.value for token in function.named_in_header())


def _lost_to_debug_records(function: Procedure) -> set[int]:
    """The values that are gone, but that debug records name."""
    if not function.scope.has_variables:
        return set()
    named = (pair for each in function.instructions() for pair in each.named())
    return {code for token, code in named if "debug-use" in token.flags} - defined(function)


def _renamed(piece: Piece, numbers: dict[int, str], lost: set[int]) -> str:
    if not isinstance(piece, Statement):
        return piece.text

    def spelt(token: Token) -> str:
        if token.kind not in ("virtual", "block"):
            return token.text
        if token.value in lost and "debug-use" in token.flags:
            return "poison"
        # A number that nothing defines must not come to mean another value.
        return numbers.get(token.value, f"%gone.{token.value}") if numbers and token.value < NAMED else token.text

    return piece.shape.spelt(list(map(spelt, piece.operands)))
