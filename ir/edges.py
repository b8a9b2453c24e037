"""Builds the control-flow graph: reads each block's successors and their probabilities from its text, as LLVM does.

Rules get these edges as the relation `successor`. From that they derive `edge`, on which analyses such as dominators
and loops rest. The editor uses them too, to keep the lists of successors true. facts.py calls `find_edges` when the
edges are first needed. That is a `@kernel`, which is compiled to native code, so it fills arrays of integers.

In MIR the successors are listed under `successors:`. A block without that list leads to the blocks that it names, and
then to the one that it falls into. In LLVM IR they are those that the terminator names, each once.
"""

from __future__ import annotations

from array import array

from ..engine import kernel
from .characters import find, has_at
from .hashing import Map
from .index import Index, Part, traits_at, virtual
from .lines import Kind, Lines
from .tokens import HeadTrait, TokenTrait

CERTAIN = 1 << 31
"""The probability 1."""


class Edges:
    def __init__(self, block_count: int) -> None:
        # A row for each edge.
        self.source = array("q")
        self.target = array("q")
        self.rank = array("q")
        self.probability = array("q")

        # Some of the blocks.
        self.listing = array("q")
        """Those with a line `successors:`."""
        self.open_ended = array("q")
        """Those whose end control can reach."""
        self.weighted = array("q")
        """Those whose terminator has a `!prof`, which the probabilities here leave out."""

        self.unknown_ends = array("q")
        self.unknown_branches = array("q")
        """The positions of instructions whose opcode is not known, in blocks whose successors have to be inferred."""
        self.dangling = array("q")
        self.dangling_code = array("q")
        """The positions of lists of successors with a block that the function lacks, and that block's code."""

        self.latest = array("q", [-1]) * block_count
        """The last edge into each block so far."""


@kernel
def find_edges(index: Index, part: Part, blocks: Map, is_mir: bool, edges: Edges) -> None:
    lines = part.lines
    for block in range(index.first_block[part.first], index.first_block[part.end]):
        first = len(edges.source)
        last = _deciding_position(index, lines, block)
        traits = traits_at(index, lines, last) if last >= 0 else 0
        is_open = not traits & HeadTrait.BARRIER
        if is_open:
            edges.open_ended.append(block)

        if not is_mir:
            if not is_open:
                _add_named(index, lines, blocks, block, last, edges)
                normalize(edges.probability, first)
                if _has_profile(lines, index.line_at[last]):
                    edges.weighted.append(block)
        elif _add_listed(index, lines, blocks, block, edges):
            edges.listing.append(block)
            normalize(edges.probability, first)
        else:
            _infer(index, lines, blocks, block, is_open, edges)
            if traits & HeadTrait.UNKNOWN and _has_next(index, block):
                edges.unknown_ends.append(last)


def _has_next(index: Index, block: int) -> bool:
    return block + 1 < index.first_block[index.block_function[block] + 1]


def _deciding_position(index: Index, lines: Lines, block: int) -> int:
    """The position of the last non-debug instruction, or of a barrier in the last bundle. -1 if there is none."""
    is_bundled = False
    position = index.block_end[block] - 1
    while position > index.block_start[block]:
        kind = lines.kind[index.line_at[position]]
        is_bundled = kind == Kind.BUNDLE_END or (is_bundled and kind != Kind.BUNDLE_START)
        if kind >= Kind.INSTRUCTION:
            traits = traits_at(index, lines, position)
            if traits & (HeadTrait.BARRIER | HeadTrait.UNKNOWN) or not (is_bundled or traits & HeadTrait.DEBUG):
                return position
        position -= 1
    return -1


def _add_listed(index: Index, lines: Lines, blocks: Map, block: int, edges: Edges) -> bool:
    """Add the edges under a block's `successors:`. Returns whether it has such a line."""
    is_listed = False
    for position in range(index.block_start[block], index.block_end[block]):
        line = index.line_at[position]
        if lines.kind[line] >= Kind.INSTRUCTION:
            break
        if lines.kind[line] == Kind.SUCCESSORS:
            is_listed = True
            for entry in range((lines.first_operand[line + 1] - lines.first_operand[line]) // 2):
                row = lines.first_operand[line] + 2 * entry
                target = blocks.get(virtual(index.block_function[block], lines.code[row]))
                if target == Map.ABSENT:
                    edges.dangling.append(position)
                    edges.dangling_code.append(lines.code[row])
                else:
                    _add_edge(edges, block, target, lines.code[row + 1])
    return is_listed


def _infer(index: Index, lines: Lines, blocks: Map, block: int, is_open: bool, edges: Edges) -> None:
    first = len(edges.source)
    for instruction in range(index.first_instruction[block], index.first_instruction[block + 1]):
        position = index.position[instruction]
        traits = traits_at(index, lines, position)
        if not traits & HeadTrait.PHI:
            names_any = _add_named(index, lines, blocks, block, position, edges)
            if names_any and traits & HeadTrait.UNKNOWN:
                edges.unknown_branches.append(position)
    if is_open and _has_next(index, block):
        _count_edge(edges, block, block + 1)
    for edge in range(first, len(edges.source)):
        edges.probability[edge] = CERTAIN // (len(edges.source) - first)


def _add_named(index: Index, lines: Lines, blocks: Map, block: int, position: int, edges: Edges) -> bool:
    """Add the edges to the blocks that an instruction names. Gives whether there are any."""
    line = index.line_at[position]
    names_any = False
    for row in range(lines.first_operand[line], lines.first_operand[line + 1]):
        if lines.token_traits[lines.token[row]] & TokenTrait.BLOCK:
            target = blocks.get(virtual(index.block_function[block], lines.code[row]))
            if target != Map.ABSENT:
                _count_edge(edges, block, target)
                names_any = True
    return names_any


def _count_edge(edges: Edges, source: int, target: int) -> None:
    """Add an edge, or add 1 to its weight if the block has named that target before."""
    latest = edges.latest[target]
    if latest >= 0 and edges.source[latest] == source:
        edges.probability[latest] += 1
    else:
        _add_edge(edges, source, target, 1)


def _add_edge(edges: Edges, source: int, target: int, weight: int) -> None:
    edge = len(edges.source)
    edges.rank.append(edges.rank[edge - 1] + 1 if edge > 0 and edges.source[edge - 1] == source else 0)
    edges.source.append(source)
    edges.target.append(target)
    edges.probability.append(weight)
    edges.latest[target] = edge


def _has_profile(lines: Lines, line: int) -> bool:
    end = lines.start[line] + lines.code_end[line]
    position = find(lines.text, lines.start[line], end, ord("!"))
    while position < end and not has_at(lines.text, position, b"!prof"):
        position = find(lines.text, position + 1, end, ord("!"))
    return position < end


def normalize(weights: array[int], first: int) -> None:
    """Turn the weights from a row on into probabilities, rounded as llc does on loading."""
    count = len(weights) - first
    total = 0
    for row in range(first, len(weights)):
        total += weights[row]
    for row in range(first, len(weights)):
        weights[row] = (weights[row] * CERTAIN + total // 2) // total if total else (CERTAIN + count // 2) // count
