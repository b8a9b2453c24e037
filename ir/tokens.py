"""Defines `Token`, a parsed operand, and `InstructionHead`, an opcode with its flags.

Real IR repeats the same few of these, so the readers in mir/ and ll/ parse each distinct one only once, and an
instruction refers to them by number (see lines.py). A token leaves out which virtual register or block it names, so
`killed %1` and `killed %2` share one.
"""

from collections.abc import Callable, Hashable
from typing import TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Cache(dict[K, V]):
    """Makes each value on first sight. Looking one up costs no Python call, as it would with `functools`."""

    def __init__(self, make: Callable[[K], V], limit: int = 200_000) -> None:
        self._make = make
        self._limit = limit

    def __missing__(self, key: K) -> V:
        if len(self) > self._limit:
            self.clear()
        value = self[key] = self._make(key)
        return value


def signed(word: int) -> int:
    """A number as a signed 64-bit one."""
    return (word + (1 << 63)) % (1 << 64) - (1 << 63)


class TokenTrait:
    """The bits that tell kernels about a token."""

    VIRTUAL = 1
    BLOCK = 2
    DEFINES = 4
    HAS_CLASS = 8


class Token:
    """An operand, wherever it stands. The kind is physical, virtual, imm, block, mask or other.

    A token leaves out which virtual register or block it names. That is the code of the operand.
    `name` is the text without flags, sub-register, class or type. `value` is a physical register's code, or a number.
    """

    __slots__ = ("flags", "kind", "name", "register_class", "sub_register", "suffix", "text", "traits", "value")

    def __init__(
        self,
        text: str,
        flags: tuple[str, ...],
        kind: str,
        name: str,
        value: int = 0,
        sub_register: str = "",
        register_class: str = "",
        suffix: str = "",
    ) -> None:
        self.text = text
        self.flags = flags
        self.kind = kind
        self.name = name
        self.value = value
        self.sub_register = sub_register
        self.register_class = register_class
        self.suffix = suffix
        self.traits = {"virtual": TokenTrait.VIRTUAL, "block": TokenTrait.BLOCK}.get(kind, 0)
        if "def" in flags:
            self.traits |= TokenTrait.DEFINES
        if register_class:
            self.traits |= TokenTrait.HAS_CLASS

    @property
    def is_named(self) -> bool:
        """Whether the operand's code says which virtual register or block this is."""
        return bool(self.traits & (TokenTrait.VIRTUAL | TokenTrait.BLOCK))


class HeadTrait:
    """The bits that tell kernels about an opcode."""

    PHI = 1
    BARRIER = 2
    DEBUG = 4
    PAD = 8
    UNKNOWN = 16

    @staticmethod
    def of(properties: frozenset[str]) -> int:
        bits = {"phi": HeadTrait.PHI, "barrier": HeadTrait.BARRIER, "debug": HeadTrait.DEBUG, "pad": HeadTrait.PAD}
        return sum(bit for property, bit in bits.items() if property in properties)


class InstructionHead:
    """An instruction's opcode, and the text of its flags."""

    is_shape = False

    def __init__(self, opcode: str, flags: str) -> None:
        self.opcode = opcode
        self.flags = flags
