"""Parses the MIR that rules quote, with its holes, for patterns and templates alike."""

import functools
import re
from typing import NamedTuple

from ..errors import Malformed
from ..holes import HOLE
from . import lines, operands

_WORD = r"(?:\w|\{\s*\w+\s*\})+"
_HEAD = re.compile(
    rf"\s*((?:(?:[a-z][-a-z]*\s+(?=[A-Za-z_{{])|\{{\w+\}}\s+(?=[A-Z]|\{{\w+\}}\s)))*)({_WORD}(?:\s*\|\s*{_WORD})*)(?=\s|\Z)"
)
_FLAGS = re.compile(rf"\s*((?:(?:implicit-def|{'|'.join(operands.FLAGS)})\s+)*)(.*?)\s*", re.DOTALL)


class QuotedOperand(NamedTuple):
    """`hole` is the variable, and `sort` what follows its colon, if the operand is one hole and flags."""

    flags: tuple[str, ...]
    text: str
    hole: str
    sort: str


class QuotedInstruction(NamedTuple):
    """`opcodes` are alternatives. An open instruction ends in `...`, for any further operands."""

    results: list[QuotedOperand]
    flags: list[str]
    opcodes: list[str]
    arguments: list[QuotedOperand]
    implicit: list[QuotedOperand]
    memory: str
    is_open: bool


def parse_quoted_operand(text: str) -> QuotedOperand:
    found = _FLAGS.fullmatch(text.translate(operands.REVEAL))
    assert found
    flags, body = tuple(found[1].replace("implicit-def", "implicit def").split()), found[2]
    if hole := HOLE.fullmatch(body):
        return QuotedOperand(flags, body, hole[1], hole[2] or "")
    if body != "_" and not HOLE.search(body):
        operands.read_operand(text)
    return QuotedOperand(flags, body, "", "")


@functools.lru_cache(4096)
def parse_quoted(text: str) -> list[QuotedInstruction]:
    """One instruction to a line. A comma at the end of a line, or a `|` at the start of the next, joins the two."""
    codes = (lines.hide(line)[0] for line in re.split(r"(?<![,\s])[ \t]*\n(?!\s*\|)", text))
    return [_instruction(code) for code in codes if code.strip()]


def _instruction(code: str) -> QuotedInstruction:
    code, _, memory = code.partition("::")
    results, _, rest = code.rpartition("=")
    if not (head := _HEAD.match(rest)):
        raise Malformed("expected an opcode", rest)
    listed = rest[head.end() :].split(",") if rest[head.end() :].strip() else []
    is_open = bool(listed) and listed[-1].strip() == "..."
    given = [parse_quoted_operand(part) for part in listed[: len(listed) - is_open]]
    return QuotedInstruction(
        [parse_quoted_operand(part) for part in results.split(",")] if "=" in code else [],
        head[1].split(),
        [opcode.strip() for opcode in head[2].split("|")],
        [operand for operand in given if "implicit" not in operand.flags],
        [operand for operand in given if "implicit" in operand.flags],
        memory.strip().translate(operands.REVEAL),
        is_open,
    )
