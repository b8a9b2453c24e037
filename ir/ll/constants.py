"""Reads the value of a number in LLVM IR, which depends on its type: `i8 255`, `i8 -1` and `i8 u0xFF` are one constant.

tokens.py uses this so that rules match and compare constants by their value, however those are spelt. A vector whose
elements are all the same number counts as that number.
"""

import re
import struct
from typing import NamedTuple

from ..errors import Malformed
from .cursor import Cursor

FLOAT_WIDTHS = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "x86_fp80": 80, "fp128": 128, "ppc_fp128": 128}

_DECIMAL = re.compile(r"(-?)0*(\d{1,4000})")
_HEXADECIMAL = re.compile(r"[us]0x[0-9a-fA-F]{1,3000}")
_FRACTION = re.compile(r"[-+]?\d+\.\d*(?:[eE][-+]?\d+)?")
_FLOAT_BITS = re.compile(r"0x([HR]?)([0-9a-fA-F]{1,16})")
_INTEGER_TYPE = re.compile(r"[ib](\d{1,7})")
_VECTOR_TYPE = re.compile(r"<(?:vscale x )?\d+ x (.*)>")
_LONGEST_DECIMAL_BITS = 13_000
"""Python refuses to print a number with many more digits."""


class Integer(NamedTuple):
    """`value` is the one that LLVM prints: signed, but 1 for `true`."""

    value: int
    bits: int

    def spellings(self) -> set[str]:
        """Its signed and its unsigned reading, in decimal."""
        unsigned = self.value % (1 << self.bits)
        readings = {self.value, unsigned, _signed(unsigned, self.bits)}
        return {str(each) for each in readings if each.bit_length() <= _LONGEST_DECIMAL_BITS}


def _signed(value: int, bits: int) -> int:
    half = 1 << (bits - 1)
    return (value + half) % (2 * half) - half


def element_of(type: str) -> str:
    """The type of a vector's elements. Any other type is returned unchanged."""
    vector = _VECTOR_TYPE.fullmatch(type)
    return vector[1] if vector else type


def integer_width(type: str) -> int | None:
    found = _INTEGER_TYPE.fullmatch(type)
    return int(found[1]) if found else None


def is_float_type(type: str) -> bool:
    return type in FLOAT_WIDTHS


def integer_literal(text: str) -> int | None:
    """In `s0x`, the highest bit that is set is the sign, so `s0x01` is -1."""
    if text in ("true", "false"):
        return int(text == "true")
    if decimal := _DECIMAL.fullmatch(text):
        sign, digits = decimal.groups()
        return int(sign + digits)
    if not _HEXADECIMAL.fullmatch(text):
        return None
    bits = int(text[3:], 16)
    return bits - (1 << bits.bit_length()) if text[0] == "s" and bits else bits


def float_literal(text: str) -> float | None:
    """The bits of a `half` follow `0xH`, those of a `bfloat` `0xR`, and those of a `double` a plain `0x`."""
    if _FRACTION.fullmatch(text):
        return float(text)
    if not (found := _FLOAT_BITS.fullmatch(text)):
        return None
    letter, digits = found.groups()
    bits = int(digits, 16)
    if letter == "H":
        return float(struct.unpack(">e", (bits & 0xFFFF).to_bytes(2))[0])
    if letter == "R":
        return float(struct.unpack(">f", ((bits & 0xFFFF) << 16).to_bytes(4))[0])
    return float(struct.unpack(">d", bits.to_bytes(8))[0])


def number(text: str, type: str) -> Integer | float | None:
    """The value of a constant of some type. An index of an aggregate has no type."""
    element = element_of(type)
    if text.startswith(("splat", "<")) and element != type:
        values = [number(each, element) for each in _elements(text)]
        return values[0] if len(set(map(repr, values))) == 1 else None
    if is_float_type(element):
        return 0.0 if text == "zeroinitializer" else float_literal(text)
    bits = integer_width(element or "i64")
    value = 0 if text == "zeroinitializer" else integer_literal(text)
    if not bits or value is None:
        return None
    return Integer(value & 1 if bits == 1 else _signed(value, bits), bits)


def _elements(vector: str) -> set[str]:
    """The distinct texts of the elements in `splat (i8 1)` or `<i8 1, i8 1>`."""
    cursor = Cursor(vector)
    texts = set()
    cursor.accept("splat")
    try:
        while cursor.take() in ("(", "<", ","):
            cursor.type()
            start = cursor.start
            cursor.value()
            texts.add(vector[start : cursor.end])
    except Malformed:
        return set()
    return texts
