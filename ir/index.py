"""Numbers the blocks, instructions and operands of some functions, from 0 and in layout order.

Rules know things only by these numbers, which facts.py has this module compute. An edit shifts them, so they are
computed again each time that a pass's edits have been applied. The loops are in `@kernel` functions, which are compiled
to native code.
"""

from __future__ import annotations

import bisect
from array import array

from ..engine import kernel
from .characters import IS_BLANK, find, skip
from .hashing import Map
from .lines import Kind, Lines
from .tokens import TokenTrait

FUNCTION_SHIFT = 40
"""A virtual register is its code, with one more than its function's number shifted up by this."""


def virtual(function: int, code: int) -> int:
    return (function + 1) << FUNCTION_SHIFT | code


def counting(first: int, end: int, typecode: str = "i") -> array[int]:
    """The numbers in a range. This is much quicker than making an array of the range itself."""
    numbers = array(typecode, [0]) * (end - first)
    _count_from(first, numbers)
    return numbers


@kernel
def _count_from(first: int, numbers: array[int]) -> None:
    for row in range(len(numbers)):
        numbers[row] = first + row


class Index:
    """The numbering, as columns.

    A *position* is an index into `line_at`, which lists the lines of all the functions in order. Each `first_` column
    has one more row, for the end.
    """

    def __init__(self) -> None:
        self.line_at = array("i")

        # A row for each function.
        self.first_position = array("q", [0])
        self.first_block = array("q", [0])

        # A row for each block.
        self.block_function = array("q")
        self.block_code = array("q")
        self.block_key = array("q")
        """Its code with its function, as for a virtual register."""
        self.block_start = array("q")
        self.block_end = array("q")
        self.first_instruction = array("q")

        # A row for each instruction.
        self.position = array("i")
        self.head = array("i")
        self.first_operand = array("q", [0])

        # A row for each member of a bundle.
        self.bundle_member = array("q")
        self.bundle_head = array("q")

    def line(self, instruction: int) -> int:
        return self.line_at[self.position[instruction]]


class Part:
    """The functions from `first` to `end`, whose lines are in one table.

    Its heads and tokens are numbered after those of the parts before it.
    """

    def __init__(self, lines: Lines, first: int, end: int, first_head: int, first_token: int) -> None:
        self.lines = lines
        self.first = first
        self.end = end
        self.first_head = first_head
        self.first_token = first_token


@kernel
def add_part(index: Index, part: Part) -> None:
    lines = part.lines
    for function in range(part.first, part.end):
        end = index.first_position[function + 1]
        bundle = -1
        for position in range(index.first_position[function], end):
            line = index.line_at[position]
            kind = lines.kind[line]
            if kind >= Kind.INSTRUCTION:
                instruction = len(index.position)
                if bundle >= 0:
                    index.bundle_member.append(instruction)
                    index.bundle_head.append(bundle)
                elif kind == Kind.BUNDLE_START:
                    bundle = instruction
                operand_count = lines.first_operand[line + 1] - lines.first_operand[line]
                index.position.append(position)
                index.head.append(part.first_head + lines.head[line])
                index.first_operand.append(index.first_operand[instruction] + operand_count)
            elif kind == Kind.BUNDLE_END:
                bundle = -1
            elif kind == Kind.LABEL:
                if len(index.block_end) > index.first_block[function]:
                    index.block_end[len(index.block_end) - 1] = position
                index.block_function.append(function)
                code = lines.code[lines.first_operand[line]]
                index.block_code.append(code)
                index.block_key.append(virtual(function, code))
                index.block_start.append(position)
                index.block_end.append(end)
                index.first_instruction.append(len(index.position))
        index.first_block.append(len(index.block_start))


# Parents

_FEW = 32


def parents(firsts: array[int], children: array[int]) -> array[int]:
    """The parent of each child, such as the block of each instruction. `firsts` has each parent's first child."""
    if len(children) <= _FEW:
        return array("q", [bisect.bisect(firsts, child) - 1 for child in children])
    found = array("q", [0]) * len(children)
    _find_parents(firsts, children, found)
    return found


@kernel
def first_outside(things: array[int], count: int) -> int:
    """The index of the first number that is not in `range(count)`, or the length if all are."""
    row = 0
    while row < len(things) and 0 <= things[row] < count:
        row += 1
    return row


@kernel
def _find_parents(firsts: array[int], children: array[int], found: array[int]) -> None:
    for row in range(len(children)):
        found[row] = _parent(firsts, children[row])


def _parent(firsts: array[int], child: int) -> int:
    low = 0
    high = len(firsts)
    while low < high:
        middle = (low + high) >> 1
        if firsts[middle] <= child:
            low = middle + 1
        else:
            high = middle
    return low - 1


# Operands


class Selection:
    """Some operands. `row` is an operand's place in the table of lines, and `key` is its code with its function."""

    def __init__(self) -> None:
        self.operand = array("q")
        self.instruction = array("q")
        self.index = array("q")
        self.row = array("q")
        self.key = array("q")

    def add(self, numbers: Index, instruction: int, index: int, row: int, key: int) -> None:
        self.operand.append(numbers.first_operand[instruction] + index)
        self.instruction.append(instruction)
        self.index.append(index)
        self.row.append(row)
        self.key.append(key)


@kernel
def select_operands(index: Index, part: Part, traits: int, wanted: Map, selection: Selection) -> None:
    """Select the operands whose token has all the `traits`, and whose key is in `wanted`. `Map(0)` means any key."""
    lines = part.lines
    for function in range(part.first, part.end):
        first = index.first_instruction[index.first_block[function]]
        for instruction in range(first, index.first_instruction[index.first_block[function + 1]]):
            line = index.line(instruction)
            for row in range(lines.first_operand[line], lines.first_operand[line + 1]):
                if lines.token_traits[lines.token[row]] & traits == traits:
                    key = virtual(function, lines.code[row])
                    if len(wanted.keys) == 1 or wanted.get(key) != Map.ABSENT:
                        selection.add(index, instruction, row - lines.first_operand[line], row, key)


@kernel
def select_definitions(index: Index, part: Part, instructions: array[int], selection: Selection) -> None:
    """The virtual registers that some instructions of a part define."""
    lines = part.lines
    for number in range(len(instructions)):
        instruction = instructions[number]
        line = index.line(instruction)
        function = index.block_function[_parent(index.first_instruction, instruction)]
        for row in range(lines.first_operand[line], lines.first_operand[line + 1]):
            traits = lines.token_traits[lines.token[row]]
            if traits & TokenTrait.VIRTUAL and traits & TokenTrait.DEFINES:
                key = virtual(function, lines.code[row])
                selection.add(index, instruction, row - lines.first_operand[line], row, key)


@kernel
def list_tokens(index: Index, part: Part, tokens: array[int]) -> None:
    """Fill in the token of each operand."""
    lines = part.lines
    first = index.first_instruction[index.first_block[part.first]]
    operand = index.first_operand[first]
    for instruction in range(first, index.first_instruction[index.first_block[part.end]]):
        line = index.line(instruction)
        for row in range(lines.first_operand[line], lines.first_operand[line + 1]):
            tokens[operand] = part.first_token + lines.token[row]
            operand += 1


@kernel
def list_virtual(index: Index, part: Part, operands: array[int], registers: array[int]) -> None:
    """The operands that name a virtual register, each with that register."""
    lines = part.lines
    for function in range(part.first, part.end):
        first = index.first_instruction[index.first_block[function]]
        operand = index.first_operand[first]
        for instruction in range(first, index.first_instruction[index.first_block[function + 1]]):
            line = index.line(instruction)
            for row in range(lines.first_operand[line], lines.first_operand[line + 1]):
                if lines.token_traits[lines.token[row]] & TokenTrait.VIRTUAL:
                    operands.append(operand)
                    registers.append(virtual(function, lines.code[row]))
                operand += 1


@kernel
def find_rows(index: Index, part: Part, operands: array[int], rows: array[int]) -> None:
    """Where some operands of a part are in its table of lines."""
    for number in range(len(operands)):
        instruction = _parent(index.first_operand, operands[number])
        first_row = part.lines.first_operand[index.line(instruction)]
        rows.append(first_row + operands[number] - index.first_operand[instruction])


# Lines of blocks


@kernel
def find_lines(index: Index, part: Part, kind: int, blocks: array[int], found: array[int]) -> None:
    """The lines of a kind that stand ahead of a block's instructions."""
    for block in range(index.first_block[part.first], index.first_block[part.end]):
        for position in range(index.block_start[block], index.block_end[block]):
            line = index.line_at[position]
            if part.lines.kind[line] >= Kind.INSTRUCTION:
                break
            if part.lines.kind[line] == kind:
                blocks.append(block)
                found.append(line)


@kernel
def find_labels_with_brackets(index: Index, part: Part, blocks: array[int]) -> None:
    """The blocks whose label may have attributes, as in `bb.1 (landing-pad):`."""
    lines = part.lines
    for block in range(index.first_block[part.first], index.first_block[part.end]):
        line = index.line_at[index.block_start[block]]
        if find(lines.text, lines.start[line], lines.start[line + 1], ord("(")) < lines.start[line + 1]:
            blocks.append(block)


@kernel
def find_annotated(index: Index, part: Part, instructions: array[int]) -> None:
    """The instructions that have more after their operands than MIR's memory operands, which start with `::`."""
    lines = part.lines
    first = index.first_instruction[index.first_block[part.first]]
    for instruction in range(first, index.first_instruction[index.first_block[part.end]]):
        line = index.line(instruction)
        if lines.may_be_annotated(line):
            rest = skip(lines.text, lines.start[line] + lines.operands_end[line], IS_BLANK)
            if lines.text[rest] != ord(":"):
                instructions.append(instruction)


@kernel
def find_marks(index: Index, part: Part, firsts: array[int], instructions: array[int], marks: array[int]) -> None:
    """A row for each mark of each instruction. The marks of a set are numbered from its entry in `firsts` on."""
    first = index.first_instruction[index.first_block[part.first]]
    for instruction in range(first, index.first_instruction[index.first_block[part.end]]):
        mark_set = part.lines.marks[index.line(instruction)]
        for mark in range(firsts[mark_set], firsts[mark_set + 1]):
            instructions.append(instruction)
            marks.append(mark)


@kernel
def find_with_traits(index: Index, head_traits: array[int], traits: int, instructions: array[int]) -> None:
    """The instructions whose head has any of some traits."""
    for instruction in range(len(index.head)):
        if head_traits[index.head[instruction]] & traits:
            instructions.append(instruction)


@kernel
def find_added(index: Index, first_line: int, instructions: array[int]) -> None:
    """The instructions whose line has been added since the table had so many."""
    for instruction in range(len(index.position)):
        if index.line(instruction) >= first_line:
            instructions.append(instruction)


@kernel
def find_spans(index: Index, blocks: array[int], firsts: array[int], lasts: array[int]) -> None:
    """The first and last instruction of each block that has any."""
    for block in range(len(index.block_start)):
        if index.first_instruction[block] < index.first_instruction[block + 1]:
            blocks.append(block)
            firsts.append(index.first_instruction[block])
            lasts.append(index.first_instruction[block + 1] - 1)


def traits_at(index: Index, lines: Lines, position: int) -> int:
    """The `HeadTrait` bits of the instruction at a position."""
    return lines.head_traits[lines.head[index.line_at[position]]]
