"""Builds the relations that only MIR has, about inline assembly, memory operands, symbols and the stack frame.

Each function that registry.py registers builds the relation of its name, which is a table that rules query. rules/ir
declares them, and says what their columns mean. The text is parsed by memory.py, symbols.py and header.py in ir/mir.
"""

from __future__ import annotations

import itertools
import re
from array import array
from collections.abc import Callable, Iterable
from typing import Any, cast

from ...engine import kernel
from ..hashing import Interner
from ..index import Index, Part
from ..mir import header, memory, symbols
from ..mir.lines import MachineLines
from ..mir.operands import generic_type
from ..target import name_code
from ..tokens import Token
from .code import machine_functions, token_columns
from .registry import Columns, Inputs, Rows, by_columns, by_rows, shared, spread

_TARGET_ABI = re.compile(r'!"target-abi"\s*,\s*!"(\w+)"')
_LAID_OUT = re.compile(r"isCalleeSavedInfoValid\s*:\s*true|callee-saved-register\s*:\s*['\"]?\$")

_ASSEMBLY_EFFECTS = {"side_effects": 1, "may_load": 8, "may_store": 16, "convergent": 32}
"""The bit for each in the second operand of inline assembly."""


def assembly_effects(inputs: Inputs) -> Rows:
    """Where that operand is no number, as a newer LLVM may print it, the assembly may have any effect."""
    is_assembly = [False] * len(inputs.heads)
    for part in (part for part in inputs.parts if part.lines.form == "mir"):
        for number, head in enumerate(inputs.heads[part.first_head :][: len(part.lines.heads)], part.first_head):
            opcode = part.lines.describe(head.opcode)
            is_assembly[number] = opcode is not None and "inline_asm" in opcode.properties
    for instruction in inputs.with_head(is_assembly):
        for token in map(inputs.token, inputs.members("Operand", instruction)[1:2]):
            bits = token.value if token.kind == "imm" else -1
            yield from ((instruction, effect) for effect, bit in _ASSEMBLY_EFFECTS.items() if bits & bit)


# Memory operands


@kernel
def _find_memory_operands(index: Index, part: Part, words: Interner, owners: array[int], texts: array[int]) -> None:
    """Each instruction that has a `::`, and the number of what follows it among the `words`."""
    lines = part.lines
    first = index.first_instruction[index.first_block[part.first]]
    for instruction in range(first, index.first_instruction[index.first_block[part.end]]):
        line = index.line(instruction)
        end = lines.start[line] + lines.code_end[line]
        quotes = 0
        for position in range(lines.start[line] + lines.operands_end[line], end - 1):
            if lines.text[position] == ord('"'):
                quotes += 1
            if quotes % 2 == 0 and lines.text[position] == ord(":") and lines.text[position + 1] == ord(":"):
                words.text.extend(lines.text[position + 2 : end])
                owners.append(instruction)
                texts.append(words.intern())
                break


@shared
def _memory_operands(inputs: Inputs) -> list[tuple[int, list[memory.MemoryOperand]]]:
    found: list[tuple[int, list[memory.MemoryOperand]]] = []
    for part in inputs.parts:
        if isinstance(part.lines, MachineLines):
            words, owners, texts = Interner(), array("q"), array("q")
            _find_memory_operands(inputs.index, part, words, owners, texts)
            parsed = list(map(part.lines.memory_operands, words.texts(0)))
            found += zip(owners, map(parsed.__getitem__, texts), strict=True)
    return found


def _memory_rows(inputs: Inputs, rows: Callable[[memory.MemoryOperand], Iterable[tuple[Any, ...]]]) -> Rows:
    for instruction, operands in _memory_operands(inputs):
        for index, operand in enumerate(operands):
            yield from ((instruction, index, *row) for row in rows(operand))


@by_rows
def memory_access(inputs: Inputs) -> Rows:
    return _memory_rows(inputs, lambda it: [(kind, it.bytes, it.alignment, it.address_space) for kind in it.kinds])


@by_rows
def memory_flag(inputs: Inputs) -> Rows:
    return _memory_rows(inputs, lambda operand: zip(operand.flags))


@by_rows
def memory_ordering(inputs: Inputs) -> Rows:
    return _memory_rows(inputs, lambda operand: [(operand.ordering, operand.scope)] if operand.ordering else ())


@by_rows
def memory_value(inputs: Inputs) -> Rows:
    return _memory_rows(inputs, lambda operand: [(operand.value, operand.offset)] if operand.value else ())


# Symbols


def _machine_token_rows(inputs: Inputs, name: str, width: int, rows: Callable[[Token], list[Any]]) -> Columns:
    def build(tokens: list[Token]) -> Any:
        owners, found = spread(itertools.count(), list(map(rows, tokens)))
        return owners, *([row[column] for row in found] for column in range(width))

    return token_columns(inputs, name, build, "mir")


@by_columns
def token_symbol(inputs: Inputs) -> Columns:
    def rows(token: Token) -> list[Any]:
        return [named] if token.kind == "other" and (named := symbols.named_symbol(token.name)) else []

    return _machine_token_rows(inputs, "symbol", 2, rows)


@by_columns
def token_target_flag(inputs: Inputs) -> Columns:
    return _machine_token_rows(inputs, "target_flag", 1, lambda token: list(zip(symbols.target_flags(token.text))))


@by_columns
def token_generic_type(inputs: Inputs) -> Columns:
    def rows(token: Token) -> list[Any]:
        return [(type,)] if token.suffix and (type := generic_type(token)) else []

    return _machine_token_rows(inputs, "generic_type", 1, rows)


# The frame


@by_rows
def machine_platform(inputs: Inputs) -> Rows:
    abis: dict[MachineLines, str] = {}
    for number, function in machine_functions(inputs):
        if (lines := cast("MachineLines", function.lines)) not in abis:
            abis[lines] = found[1] if (found := _TARGET_ABI.search(lines.embedded)) else ""
        yield number, lines.triple, abis[lines]


@shared
def _frame_objects(inputs: Inputs) -> list[tuple[int, str, dict[str, str]]]:
    return [
        (number, *each) for number, function in machine_functions(inputs) for each in header.frame_objects(function)
    ]


def _number(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch(r"-?[0-9]{1,18}", text) else default


@by_rows
def frame_object(inputs: Inputs) -> Rows:
    for function, name, fields in _frame_objects(inputs):
        place = _number(fields.get("offset"), 0), _number(fields.get("size"), 0), _number(fields.get("alignment"), 1)
        yield function, name, fields.get("type", "default"), *place


@by_rows
def saved_register(inputs: Inputs) -> Rows:
    for function, name, fields in _frame_objects(inputs):
        if register := fields.get("callee-saved-register"):
            yield function, name, name_code(register)


@by_rows
def frame_is_laid_out(inputs: Inputs) -> Rows:
    for number, function in machine_functions(inputs):
        if any(_LAID_OUT.search(header.section(function.around, key)) for key in ("frameInfo", "fixedStack", "stack")):
            yield (number,)


@by_rows
def listed_callee_saved(inputs: Inputs) -> Rows:
    for number, function in machine_functions(inputs):
        yield from ((number, name_code(name)) for name in header.registers_in(function, "calleeSavedRegisters"))
