"""The token of each name and constant, made once."""

import re
from collections.abc import Callable

from ..definitions import unquote
from ..model import Token, signed
from ..shapes import Cache, code_of
from .instructions import Role

PLAIN_NAME = re.compile(r"[-a-zA-Z$._][-\w$.]*", re.ASCII)

_INTEGER = re.compile(r"-?\d{1,20}")
_FLAGS = {Role.RESULT: ("def",), Role.DEBUG: ("debug-use",)}


def canonical(name: str) -> str:
    """`%"a"` is `%a`, and `%07` is `%7`."""
    if name[1:2] == '"':
        return f"%{plain}" if PLAIN_NAME.fullmatch(plain := unquote(name[1:])) else name
    return f"%{name.lstrip('%0') or 0}" if name[1:2] == "0" else name


def _maker(role: int) -> Callable[[str], Token]:
    flags, kind = _FLAGS.get(role, ()), "block" if role == Role.BLOCK else "virtual"

    def make(text: str) -> Token:
        if text[:1] == "%":
            name = canonical(text)
            return Token(text, flags, kind, name, code_of(name))
        if text in ("true", "false"):
            return Token(text, flags, "imm", text, int(text == "true"))
        if _INTEGER.fullmatch(text) and -(1 << 63) <= int(text) < 1 << 64:
            return Token(text, flags, "imm", text, signed(int(text)))
        return Token(text, flags, "other", text)

    return make


BY_ROLE = {role: Cache(_maker(role)) for role in (Role.RESULT, Role.VALUE, Role.BLOCK, Role.DEBUG)}
results, blocks = BY_ROLE[Role.RESULT], BY_ROLE[Role.BLOCK]

UNNUMBERED = f"%{10**10 - 1}"
"""The result of a new instruction that names none. It takes up a number, which is found when it is written."""
