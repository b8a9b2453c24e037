"""Defines `Facts`, a view of some functions in which each block, instruction and operand has a number.

Rules know things only by those numbers, which index.py computes. The builders of relations and the editor use this
class to get from a number to its parent, its text or its place in the file. The methods that take such a number raise
LookupError if it stands for nothing, as arithmetic in a rule can make one.
"""

from __future__ import annotations

import bisect
import functools
import itertools
from array import array
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from ..engine import Diagnostic, Span, gather
from . import index as kernels
from . import unknown_opcodes
from .edges import Edges, find_edges, normalize
from .hashing import Map, has_absent
from .index import FUNCTION_SHIFT, Index, Part, Selection, counting, parents
from .lines import NAMED, Lines
from .module import Function
from .target import Opcode, known_targets
from .tokens import InstructionHead, Token, TokenTrait

CODE_MASK = (1 << FUNCTION_SHIFT) - 1

PLACES = ("Function", "Block", "Instr", "Operand")
"""The kinds of things that stand at a line of a file, each made up of the next."""


class Gone(NamedTuple):
    """A block that a pass has erased."""

    function: int
    label: int


class Facts:
    def __init__(self, functions: list[Function]) -> None:
        self.functions = functions
        self.index = index = Index()
        for function in functions:
            index.line_at += function.order
            index.first_position.append(len(index.line_at))

        self.parts: list[Part] = []
        first = head_count = token_count = 0
        for lines, members in itertools.groupby(functions, attrgetter("lines")):
            part = Part(lines, first, first + len(list(members)), head_count, token_count)
            self.parts.append(part)
            kernels.add_part(index, part)
            first = part.end
            head_count += len(lines.heads)
            token_count += len(lines.tokens)
        self._counts = [(len(part.lines.heads), len(part.lines.tokens)) for part in self.parts]
        index.first_instruction.append(len(index.position))
        self._selections: dict[int, Selection] = {}

    def count(self, kind: str) -> int:
        """How many there are of one of the `PLACES`."""
        return len(self.functions) if kind == "Function" else self.firsts(kind)[-1]

    def firsts(self, kind: str) -> array[int]:
        """Where the members of each parent start, and then their total. For "Instr", that is a number per block."""
        index = self.index
        return {"Block": index.first_block, "Instr": index.first_instruction, "Operand": index.first_operand}[kind]

    def members(self, kind: str, parent: int) -> range:
        """The blocks of a function, the instructions of a block or the operands of an instruction, or all functions."""
        if kind == "Function":
            return range(len(self.functions))
        return range(*self.firsts(kind)[parent : parent + 2])

    def parent(self, kind: str, value: int) -> tuple[int, int]:
        """What a block, an instruction or an operand is in, and its position there."""
        firsts = self.firsts(kind)
        if not 0 <= value < firsts[-1]:
            raise LookupError(value)
        parent = bisect.bisect(firsts, value) - 1
        return parent, value - firsts[parent]

    def function_of(self, kind: str, value: int) -> int:
        if kind == "Block" and value >= self.count("Block"):
            return self._gone(value).function
        for level in reversed(PLACES[1 : PLACES.index(kind) + 1]):
            value = self.parent(level, value)[0]
        if not 0 <= value < len(self.functions):
            raise LookupError(value)
        return value

    def functions_of(self, kind: str, values: array[int]) -> array[int]:
        """`function_of` for many values at once. None of them may be an erased block."""
        if values and (stray := kernels.first_outside(values, self.count(kind))) < len(values):
            raise LookupError(values[stray])
        if len(self.functions) == 1:
            return array("q", [0]) * len(values)
        return values if kind == "Function" else parents(self._function_starts[kind], values)

    @functools.cached_property
    def _function_starts(self) -> dict[str, array[int]]:
        blocks = self.index.first_block
        instructions = gather(self.index.first_instruction, blocks)
        return {"Block": blocks, "Instr": instructions, "Operand": gather(self.index.first_operand, instructions)}

    def within(self, function: int, kind: str) -> range:
        """A function's blocks, instructions or operands."""
        return range(*self._function_starts[kind][function : function + 2])

    def function(self, kind: str, value: int) -> Function:
        return self.functions[self.function_of(kind, value)]

    # Heads and tokens

    @functools.cached_property
    def heads(self) -> list[InstructionHead]:
        counted = zip(self.parts, self._counts, strict=True)
        return [head for part, (count, _) in counted for head in part.lines.heads[:count]]

    def head_traits(self) -> bytes:
        counted = zip(self.parts, self._counts, strict=True)
        return b"".join(part.lines.head_traits[:count] for part, (count, _) in counted)

    def tokens_of(self, part: Part) -> list[Token]:
        """The tokens that a part's table had when these facts were made. Edits may have added more since."""
        return part.lines.tokens[: self._counts[self.parts.index(part)][1]]

    def head(self, instruction: int) -> InstructionHead:
        return self.heads[self.index.head[instruction]]

    def with_head(self, is_wanted: Sequence[int]) -> array[int]:
        """The instructions whose head is wanted. There is a truth value for each of the `heads`."""
        instructions = array("q")
        if any(is_wanted):
            kernels.find_with_traits(self.index, array("B", is_wanted), 1, instructions)
        return instructions

    def describe(self, function: int, opcode: str, needed: Collection[str] | None = None) -> Opcode:
        """What is known of an opcode that a function uses.

        Nothing is guessed about an unknown one. That is an error, unless all `needed` properties can be ruled out.
        """
        owner = self.functions[function]
        if description := owner.lines.describe(opcode):
            return description
        blocks = (self.members("Instr", block) for block in self.within(function, "Block"))
        opcodes = ([self.head(instruction).opcode for instruction in block] for block in blocks)
        undecided = set(needed or ()) - unknown_opcodes.ruled_out(opcode, opcodes, owner.target)
        if needed and not undecided:
            return unknown_opcodes.WITHOUT_PROPERTIES
        uses = (each for each in self.within(function, "Instr") if self.head(each).opcode == opcode)
        place = next((owner.place_of(self.index.line(each), opcode) for each in uses), owner.place())
        error = Diagnostic(place, unknown_opcodes.complaint(opcode, owner.target, undecided))
        raise unknown_opcodes.Undescribed({(owner.file, owner.line): error})

    # Operands

    def select(self, traits: int, among: array[int] | None = None) -> Selection:
        """The operands whose token has all of some traits, and that name one of some virtual registers."""
        if among is None and traits in self._selections:
            return self._selections[traits]
        selection = Selection()
        wanted = Map(0) if among is None else Map.of(among, among)
        if among is None or among:
            for part in self.parts:
                kernels.select_operands(self.index, part, traits, wanted, selection)
        return selection if among is not None else self._selections.setdefault(traits, selection)

    def _row(self, operand: int) -> tuple[Lines, int, int]:
        """An operand's table, and its line and its row there."""
        instruction, index = self.parent("Operand", operand)
        lines = self.function("Instr", instruction).lines
        line = self.index.line(instruction)
        return lines, line, lines.first_operand[line] + index

    def token(self, operand: int) -> Token:
        lines, _, row = self._row(operand)
        return lines.tokens[lines.token[row]]

    def operand_name(self, operand: int) -> str:
        """An operand's text without flags, sub-register or class."""
        lines, _, row = self._row(operand)
        return lines.operand_name(row)

    # Blocks

    @functools.cached_property
    def blocks_by_key(self) -> Map:
        return Map.of(self.index.block_key, counting(0, self.count("Block"), "q"))

    @functools.cached_property
    def named_blocks(self) -> array[int]:
        """The block of each operand that names one, or -1 if its function has no such block."""
        return self.blocks_by_key.look_up(self.select(TokenTrait.BLOCK).key)

    def repeated_blocks(self) -> Iterator[tuple[int, int]]:
        """Each block that repeats a label, with the first block that has that label."""
        firsts = self.blocks_by_key.look_up(self.index.block_key)
        if firsts != counting(0, len(firsts), "q"):
            yield from ((block, first) for block, first in enumerate(firsts) if first != block)

    def missing_blocks(self) -> list[tuple[int, int]]:
        """The positions of the lines that name a block which their function lacks, each with the block's code."""
        missing = list(zip(self.edges.dangling, self.edges.dangling_code, strict=True))
        if has_absent(self.named_blocks):
            named = self.select(TokenTrait.BLOCK)
            for instruction, key, block in zip(named.instruction, named.key, self.named_blocks, strict=True):
                if block == Map.ABSENT:
                    missing.append((self.index.position[instruction], key & CODE_MASK))
        return sorted(missing)

    @functools.cached_property
    def edges(self) -> Edges:
        """The edges of the CFG. Where an opcode is not known they are a guess, which `require_edges` refuses."""
        edges = Edges(self.count("Block"))
        for part in self.parts:
            find_edges(self.index, part, self.blocks_by_key, part.lines.form == "mir", edges)
        for block in edges.weighted:
            self._apply_profile(edges, block)
        return edges

    def _apply_profile(self, edges: Edges, block: int) -> None:
        terminator = self.index.line(self.members("Instr", block)[-1])
        totals = Counter[int]()
        for code, weight in self.function("Block", block).branch_weights(terminator):
            totals[code] += weight
        if totals:
            first = bisect.bisect_left(edges.source, block)
            end = bisect.bisect_right(edges.source, block)
            chances = array("q", [totals[self.index.block_code[target]] for target in edges.target[first:end]])
            normalize(chances, 0)
            edges.probability[first:end] = chances

    def require_edges(self, functions: Collection[int] | None = None) -> Edges:
        """The edges. Raises an error where the successors of a block depend on an opcode that is not known."""
        edges = self.edges
        for positions, needed in ((edges.unknown_branches, ["phi"]), (edges.unknown_ends, None)):
            for position in positions:
                function = self.function_at(position)
                lines = self.functions[function].lines
                if functions is None or function in functions:
                    self.describe(function, lines.heads[lines.head[self.index.line_at[position]]].opcode, needed)
        return edges

    def label_line(self, block: int) -> int:
        if block >= self.count("Block"):
            return self._gone(block).label
        return self.index.line_at[self.index.block_start[block]]

    def label(self, block: int) -> str:
        """`bb.3` or `%exit`."""
        lines = self.function("Block", block).lines
        return lines.label(lines.code[lines.first_operand[self.label_line(block)]])

    def lines_of_kind(self, part: Part, kind: int) -> tuple[array[int], array[int]]:
        """The blocks and the lines of a part's lists of successors or live-ins."""
        blocks, found = array("q"), array("q")
        kernels.find_lines(self.index, part, kind, blocks, found)
        return blocks, found

    # Before any pass

    @functools.cached_property
    def former(self) -> Facts:
        """The facts of the functions as they were read, before any pass."""
        if all(function.order is function.former for function in self.functions):
            return self
        return Facts([function.with_order(function.former) for function in self.functions])

    @functools.cached_property
    def former_blocks(self) -> tuple[array[int], list[Gone]]:
        """The present number of each block of `former`, and the erased blocks, which are numbered after the others."""
        former = self.former
        gone: list[Gone] = []
        numbers = self.blocks_by_key.look_up(former.index.block_key)
        if has_absent(numbers):
            for block in [block for block, number in enumerate(numbers) if number == Map.ABSENT]:
                numbers[block] = self.count("Block") + len(gone)
                gone.append(Gone(former.index.block_function[block], former.label_line(block)))
        return numbers, gone

    def _gone(self, block: int) -> Gone:
        _, gone = self.former_blocks
        return gone[block - self.count("Block")]

    # Places and names

    def function_at(self, position: int) -> int:
        return bisect.bisect(self.index.first_position, position) - 1

    def place_at(self, position: int, culprit: str = "") -> Span:
        return self.functions[self.function_at(position)].place_of(self.index.line_at[position], culprit)

    def block_place(self, block: int) -> Span:
        return self.function("Block", block).place_of(self.label_line(block))

    def operand_place(self, operand: int) -> Span:
        lines, line, row = self._row(operand)
        return self.function("Operand", operand).place_of(line, lines.operand_text(line, row))

    def place(self, kind: str, value: int) -> Span:
        if kind == "Block":
            return self.block_place(value)
        if kind == "Operand":
            return self.operand_place(value)
        function = self.function(kind, value)
        return function.place() if kind == "Function" else function.place_of(self.index.line(value))

    def text(self, instruction: int) -> str:
        """An instruction's line, without the blanks around it."""
        return self.function("Instr", instruction).lines.part(self.index.line(instruction)).strip(" \t\r\n")

    def register(self, register: int) -> str:
        owner = register >> FUNCTION_SHIFT
        code = register & CODE_MASK
        if owner:
            return self.function("Function", owner - 1).lines.name(code)
        return physical_name(code) or self.physical_names[code]

    @functools.cached_property
    def physical_names(self) -> dict[int, str]:
        """The name of each physical register in an operand, by its code. The target's table may lack some."""
        tokens = (token for part in self.parts for token in part.lines.tokens)
        return {token.value: token.name for token in tokens if token.kind == "physical"}

    def registers_named(self, name: str) -> Iterator[int]:
        """The virtual registers that a name may stand for, in any function."""
        for number, function in enumerate(self.functions):
            for code in codes_named(name, function.lines.names()):
                yield kernels.virtual(number, code)

    def spell(self, kind: str, value: int) -> str:
        """`@f`, `@f:bb.3`, `@f:bb.3:0` and `@f:bb.3:0:1` are a function, a block, an instruction and an operand."""
        if kind == "Reg":
            return self.register(value)
        if kind == "Function":
            return f"@{self.function(kind, value).name}"
        if kind == "Block":
            return f"@{self.function(kind, value).name}:{self.label(value)}"
        parent, index = self.parent(kind, value)
        return f"{self.spell(PLACES[PLACES.index(kind) - 1], parent)}:{index}"


def codes_named(name: str, names: Sequence[str]) -> list[int]:
    """The codes that a virtual register's name has in a module with these names."""
    if name[1:].isdecimal() and len(name) < 12:
        return [int(name[1:])]
    return [code for code, each in enumerate(names, NAMED) if each == name]


@functools.lru_cache(1 << 16)
def physical_name(code: int) -> str | None:
    return next(filter(None, (target.register_name(code) for target in known_targets())), None)
