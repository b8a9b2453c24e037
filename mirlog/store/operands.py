"""Fills the SQL table `operands` when `mirlog db add` stores a file of IR. That table has most of a database's rows.

Handing SQLite each row from Python takes longer than storing it. So the few distinct operands go into a temporary
table, each operand of a function becomes one number in a JSON list, and SQL joins the two.
"""

from __future__ import annotations

import sqlite3
from array import array
from collections.abc import Iterator
from typing import Any

from ..engine import kernel
from ..ir import Inputs, Token
from .connection import storable
from .records import StoredFile

_CREATE_DISTINCT = """
CREATE TEMP TABLE IF NOT EXISTS distinct_operands
    (id INTEGER PRIMARY KEY, kind, text, flags, register, sub_register, is_def, immediate, block_id)
"""

_INSERT = """
INSERT INTO operands
SELECT :first_operand + each.key, :first_instruction + each.value / :kinds / :width, :function,
       each.value / :kinds % :width, kind, text, flags, register, sub_register, is_def, immediate, block_id
FROM json_each(:numbers) each CROSS JOIN temp.distinct_operands ON distinct_operands.id = each.value % :kinds
"""


def insert_operands(connection: sqlite3.Connection, file: StoredFile, facts: Inputs) -> None:
    distinct, kinds = _distinct(file, facts)
    connection.execute(_CREATE_DISTINCT)
    connection.execute("DELETE FROM temp.distinct_operands")
    connection.executemany("INSERT INTO temp.distinct_operands VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", distinct)
    for function in range(file.functions):
        instructions = facts.within(function, "Instr")
        numbers = array("B")
        width = _pack(facts.firsts("Operand"), instructions.start, instructions.stop, kinds, len(distinct), numbers)
        parameters = {
            "first_operand": file.first_operand + facts.within(function, "Operand").start,
            "first_instruction": file.first_instruction + instructions.start,
            "function": file.first_function + function,
            "kinds": len(distinct),
            "width": width,
            "numbers": f"[{str(numbers, 'ascii').removesuffix(',')}]",
        }
        connection.execute(_INSERT, parameters)


@kernel
def _pack(firsts: array[int], first: int, end: int, kinds: array[int], kind_count: int, numbers: array[int]) -> int:
    """Writes a number for each operand, made of its instruction, its position and its kind, in mixed radix.

    Gives the radix of the position.
    """
    width = 1
    for instruction in range(first, end):
        width = max(width, firsts[instruction + 1] - firsts[instruction])
    for instruction in range(first, end):
        for operand in range(firsts[instruction], firsts[instruction + 1]):
            place = (instruction - first) * width + operand - firsts[instruction]
            _write_number(numbers, place * kind_count + kinds[operand])
    return width


def _write_number(text: array[int], number: int) -> None:
    """In decimal, with a comma after it."""
    power = 1
    while power <= number // 10:
        power *= 10
    while power:
        text.append(ord("0") + number // power % 10)
        power //= 10
    text.append(ord(","))


def _distinct(file: StoredFile, facts: Inputs) -> tuple[list[tuple[Any, ...]], array[int]]:
    """The distinct operands, and which of them each operand is. A token is one, unless it names something."""
    tokens = facts.parts[0].lines.tokens
    rows = [_row(number, token, token.name) for number, token in enumerate(tokens)]
    kinds = array("q", facts("operand_token")[1])
    numbers: dict[tuple[int, str, int | None], int] = {}
    for operand, name, block in _named(file, facts):
        key = kinds[operand], name, block
        if key not in numbers:
            numbers[key] = len(rows)
            rows.append(_row(len(rows), tokens[kinds[operand]], name, block))
        kinds[operand] = numbers[key]
    return rows, kinds


def _named(file: StoredFile, facts: Inputs) -> Iterator[tuple[int, str, int | None]]:
    operands, _, _, blocks = facts("block_operand")
    block_ids = {operand: file.first_block + block for operand, block in zip(operands, blocks, strict=True)}
    named, names = facts("operand_name")
    return zip(named, names, map(block_ids.get, named), strict=True)


def _row(number: int, token: Token, name: str, block: int | None = None) -> tuple[Any, ...]:
    text = storable(name)
    register = text if token.kind in ("physical", "virtual") else None
    immediate = token.value if token.kind == "imm" else None
    flags = " ".join(token.flags)
    is_def = "def" in token.flags
    return number, token.kind, text, flags, register, token.sub_register or None, is_def, immediate, block
