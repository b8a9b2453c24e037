"""Makes the tokens of LLVM IR. A token is the parsed form of an operand, which all that are spelt alike share.

One value can be written in several ways, as `%"a"` and `%a`, or `i8 255` and `i8 -1`, are. This module also gives the
forms by which rules compare such values and patterns match them.
"""

import re

from ..definitions import unquote
from ..tokens import Cache, Token
from .constants import Integer, number
from .instructions import Role

PLAIN_NAME = re.compile(r"[-a-zA-Z$._][-\w$.]*", re.ASCII)

_FLAGS = {Role.RESULT: ("def",), Role.DEBUG: ("debug-use",)}


def canonical(name: str) -> str:
    """`%"a"` is `%a`, and `%07` is `%7`. The same goes for the name of a global."""
    sigil = name[0]
    if name[1:2] == '"':
        plain = unquote(name[1:])
        return sigil + plain if PLAIN_NAME.fullmatch(plain) else name
    return f"{sigil}{name[1:].lstrip('0') or 0}" if name[1:2] == "0" else name


class Number(Token):
    """A constant that is one number. It is an immediate if it is an integer that fits in 64 bits with its sign."""

    __slots__ = ("number", "type")

    def __init__(self, text: str, flags: tuple[str, ...], value: Integer | float, type: str) -> None:
        if isinstance(value, Integer) and -(1 << 63) <= value.value < 1 << 63:
            super().__init__(text, flags, "imm", text, value.value)
        else:
            super().__init__(text, flags, "other", text)
        self.number = value
        self.type = type


def spellings(token: Token) -> set[str]:
    """The forms in which a pattern may ask for the value of a number or a `zeroinitializer`."""
    if not isinstance(token, Number):
        return {"zeroinitializer"} & {token.text}
    value = token.number
    found = value.spellings() if isinstance(value, Integer) else {repr(value)}
    if isinstance(value, Integer) and value.bits == 1:
        found.add("true" if value.value else "false")
    if "0" in found or "0.0" in found:
        found.add("zeroinitializer")
    return found


def value_key(token: Token) -> str:
    """A text that is the same for every spelling of one number, or of one global."""
    if isinstance(token, Number):
        return f"{token.type} {token.number!r}"
    return canonical(token.text) if token.text[0] == "@" else token.text


def token_of(text: str, role: int, type: str = "") -> Token:
    """Only a constant's token depends on its type."""
    return _TOKENS[text, role, "" if text[:1] in ("%", "@") else type]


def _make(key: tuple[str, int, str]) -> Token:
    text, role, type = key
    flags = _FLAGS.get(role, ())
    if text[:1] == "%":
        return Token(text, flags, "block" if role == Role.BLOCK else "virtual", canonical(text))
    value = number(text, type)
    return Token(text, flags, "other", text) if value is None else Number(text, flags, value, type)


_TOKENS = Cache(_make)
