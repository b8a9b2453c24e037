"""Lets a rule write a plain number where the type is a vector, so that one rule serves scalars and vectors.

lines.py passes the LLVM IR that a pass writes through here, which turns each such number into a vector constant.
"""

import re

from ..errors import Malformed
from .constants import element_of, float_literal, integer_literal
from .cursor import Cursor
from .instructions import Operand, Parsed

_HAS_VECTOR = re.compile(r"<\s*(?:vscale|\d+)\s*x\s")


def with_splats(text: str) -> str:
    """Some instructions, in which `add <2 x i8> %x, 1` has become `add <2 x i8> %x, splat (i8 1)`."""
    if not _HAS_VECTOR.search(text):
        return text
    cursor = Cursor(text)
    operands: list[Operand] = []
    try:
        while cursor.word:
            operands += Parsed(cursor).operands
    except Malformed:
        return text  # The scanner says what is wrong with it.
    for start, end, _, type, _ in reversed(operands):
        if element_of(type) != type:
            text = text[:start] + _for_vector(text[start:end], element_of(type)) + text[end:]
    return text


def _for_vector(value: str, element: str) -> str:
    if integer_literal(value) == 0:
        return "zeroinitializer"
    if integer_literal(value) is None and float_literal(value) is None:
        return value
    return f"splat ({element} {value})"
