"""The token of each name and constant, made once."""

import re
from collections.abc import Callable

from ..definitions import unquote
from ..tokens import Cache, Token, signed
from .instructions import Role

PLAIN_NAME = re.compile(r"[-a-zA-Z$._][-\w$.]*", re.ASCII)

_DECIMAL = re.compile(r"(-?)0*(\d{1,20})")
_HEXADECIMAL = re.compile(r"[us]0x[0-9a-fA-F]+")
_FLAGS = {Role.RESULT: ("def",), Role.DEBUG: ("debug-use",)}


def canonical(name: str) -> str:
    """`%"a"` is `%a`, and `%07` is `%7`."""
    if name[1:2] == '"':
        return f"%{plain}" if PLAIN_NAME.fullmatch(plain := unquote(name[1:])) else name
    return f"%{name.lstrip('%0') or 0}" if name[1:2] == "0" else name


def _integer(text: str) -> int | None:
    """In `s0x`, the highest bit that is set is the sign, so `s0x01` is -1."""
    if decimal := _DECIMAL.fullmatch(text):
        return int(decimal[1] + decimal[2])
    if not _HEXADECIMAL.fullmatch(text):
        return None
    bits = int(text[3:], 16)
    return bits - (1 << bits.bit_length()) if text[0] == "s" and bits else bits


def _maker(role: int) -> Callable[[str], Token]:
    flags, kind = _FLAGS.get(role, ()), "block" if role == Role.BLOCK else "virtual"

    def make(text: str) -> Token:
        if text[:1] == "%":
            return Token(text, flags, kind, canonical(text))
        if text in ("true", "false"):
            return Token(text, flags, "imm", text, int(text == "true"))
        if (value := _integer(text)) is not None and -(1 << 63) <= value < 1 << 64:
            return Token(text, flags, "imm", text, signed(value))
        return Token(text, flags, "other", text)

    return make


BY_ROLE = {role: Cache(_maker(role)) for role in (Role.RESULT, Role.VALUE, Role.BLOCK, Role.DEBUG)}
