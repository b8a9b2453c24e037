"""The token of each name and constant, made once."""

import re
from collections.abc import Callable

from ..definitions import unquote
from ..mir.operands import virtual_code
from ..model import Token, signed
from .instructions import Role

PLAIN_NAME = re.compile(r"[-a-zA-Z$._][-\w$.]*", re.ASCII)

_CACHED = 200_000
_INTEGER = re.compile(r"-?\d{1,20}")
_FLAGS = {Role.RESULT: ("def",), Role.DEBUG: ("debug-use",)}


class Tokens(dict[str, Token]):
    def __init__(self, make: Callable[[str], Token]) -> None:
        self._make = make

    def __missing__(self, text: str) -> Token:
        if len(self) > _CACHED:
            self.clear()
        token = self[text] = self._make(text)
        return token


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
            return Token(text, flags, kind, name, virtual_code(name))
        if text in ("true", "false"):
            return Token(text, flags, "imm", text, int(text == "true"))
        if _INTEGER.fullmatch(text) and -(1 << 63) <= int(text) < 1 << 64:
            return Token(text, flags, "imm", text, signed(int(text)))
        return Token(text, flags, "other", text)

    return make


BY_ROLE = {role: Tokens(_maker(role)) for role in (Role.RESULT, Role.VALUE, Role.BLOCK, Role.DEBUG)}
results, blocks = BY_ROLE[Role.RESULT], BY_ROLE[Role.BLOCK]

UNNUMBERED = results[f"%{10**10 - 1}"]
"""The result of a new instruction that names none. It takes up a number, which is found when it is written."""
