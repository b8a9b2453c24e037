"""Parses the MIR that rules write in backquotes, such as `{D} = S_MOV_B32 {X}`.

The same syntax serves for a pattern, which matches an instruction, and for a template, which writes one. It is MIR with
some additions that the scanner of files does not know: variables in braces, called holes, `_` for any operand, `...`
for further operands, and `|` between opcodes.
"""

import functools
import re
from typing import NamedTuple

from ..errors import Malformed
from ..holes import HOLE
from ..limits import NESTING
from . import operands

_WORD = r"(?:\w|\{\s*\w+\s*\})+"
_HEAD = re.compile(
    rf"\s*((?:(?:[a-z][-a-z]*\s+(?=[A-Za-z_{{])|\{{\w+\}}\s+(?=[A-Z]|\{{\w+\}}\s)))*)({_WORD}(?:\s*\|\s*{_WORD})*)(?=\s|\Z)"
)
_FLAGS = re.compile(
    rf"\s*(?:([a-z]\w*)\s*:\s*)?((?:(?:implicit-def|{'|'.join(operands.FLAGS)})\s+)*)(.*?)\s*", re.DOTALL
)
_NESTING = re.compile(r'"[^"\n]*"|`[^`\n]*`|/\*.*?\*/|[();"`]|/\*', re.DOTALL)
_HIDE = str.maketrans(",;=:{}", "\1\2\3\4\5\6")
_REVEAL = {hidden: chr(shown) for shown, hidden in _HIDE.items()}
"""Separators inside strings, brackets and comments are hidden while a line is split."""


class QuotedOperand(NamedTuple):
    """`hole` is the variable, and `sort` what follows its colon, if the operand is one hole and flags.

    A pattern may give an operand's `name`, as in `clamp: 0`.
    """

    flags: tuple[str, ...]
    text: str
    hole: str
    sort: str
    name: str = ""

    @property
    def is_mask(self) -> bool:
        return operands.is_mask(self.text)

    @property
    def is_implicit(self) -> bool:
        return "implicit" in self.flags or self.is_mask


class QuotedInstruction(NamedTuple):
    """`opcodes` are alternatives. An open instruction has `...` for any further operands, or a hole named `rest`.

    A register mask counts as `implicit`, as it has no place among an opcode's operands.
    """

    results: list[QuotedOperand]
    flags: list[str]
    opcodes: list[str]
    arguments: list[QuotedOperand]
    implicit: list[QuotedOperand]
    memory: str
    is_open: bool
    rest: str = ""


def parse_quoted_operand(text: str) -> QuotedOperand:
    found = _FLAGS.fullmatch(text.translate(_REVEAL))
    assert found
    name, words, body = found.groups("")
    flags = tuple(words.replace("implicit-def", "implicit def").split())
    if hole := HOLE.fullmatch(body):
        return QuotedOperand(flags, body, hole[1], hole[2] or "", name)
    if body != "_" and not HOLE.search(body) and not body.startswith("("):
        operands.read_operand(words + body)  # This raises if the operand is malformed.
    return QuotedOperand(flags, body, "", "", name)


@functools.lru_cache(4096)
def parse_quoted(text: str) -> list[QuotedInstruction]:
    """One instruction to a line. A comma at the end of a line, or a `|` at the start of the next, joins the two."""
    codes = (_without_inner_separators(line) for line in re.split(r"(?<![,\s])[ \t]*\n(?!\s*\|)", text))
    return [_instruction(code) for code in codes if code.strip()]


def _instruction(code: str) -> QuotedInstruction:
    code, _, memory = code.partition("::")
    results, _, rest = code.rpartition("=")
    if not (head := _HEAD.match(rest)):
        raise Malformed("expected an opcode", rest)
    listed = rest[head.end() :].split(",") if rest[head.end() :].strip() else []
    is_open = bool(listed) and listed[-1].strip() == "..."
    given = [parse_quoted_operand(part) for part in (listed[:-1] if is_open else listed)]
    arguments = [operand for operand in given if not operand.is_implicit]
    further = arguments.pop().hole if arguments and arguments[-1].sort == "rest" and not is_open else ""
    for operand in given:
        if operand.sort == "rest" and operand.hole != further:
            raise Malformed("this hole must end the explicit operands", operand.text)
    return QuotedInstruction(
        [parse_quoted_operand(part) for part in results.split(",")] if "=" in code else [],
        head[1].split(),
        [opcode.strip() for opcode in head[2].split("|")],
        arguments,
        [operand for operand in given if operand.is_implicit],
        memory.strip().translate(_REVEAL),
        is_open or bool(further),
        further,
    )


def operand_count(text: str) -> int:
    """How many operands a text has, with commas between them."""
    return _without_inner_separators(text).count(",") + 1 if text else 0


def _without_inner_separators(line: str) -> str:
    """A line up to its `;` comment, with the separators in strings, brackets and comments hidden."""
    parts = []
    start = 0
    opened: list[int] = []
    for token in _NESTING.finditer(line):
        between = line[start : token.start()]
        found = token[0]
        rest = line[token.start() :]
        parts.append(between.translate(_HIDE) if opened else between)
        start = token.end()
        if found == ";":
            break
        if found == "/*":
            raise Malformed("this comment is never closed", rest)
        if found in ('"', "`"):
            raise Malformed("this string is never closed", rest)
        if found == "(":
            opened.append(token.start())
            if len(opened) > NESTING:
                raise Malformed(f"brackets nest deeper than the limit of {NESTING}", rest)
        elif found == ")":
            if not opened:
                raise Malformed("this bracket was never opened", rest)
            opened.pop()
        parts.append(found.translate(_HIDE))
    else:
        parts.append(line[start:])
    if opened:
        raise Malformed("this bracket is never closed", line[opened[-1] :])
    return "".join(parts)
