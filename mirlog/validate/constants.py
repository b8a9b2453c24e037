"""Evaluates the constants of LLVM IR, and lays out its global variables, for the interpreter of `mirlog validate`."""

from __future__ import annotations

import copy
import functools
import re
import zlib
from collections.abc import Callable

from . import floats
from .endings import NoModel
from .memory import GLOBALS, MARGIN, OUTSIDE, SLOT, Object
from .types import Tokens, TypeKind, Value, ValueType, ValueTypes

_DEFINITION = re.compile(r'(?m)^[ \t]*(@(?:"[^"]*"|[-$.\w]+))\s*=\s*(.*)')
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|\\)")
_CASTS = ("bitcast", "ptrtoint", "inttoptr", "addrspacecast", "trunc")
_FUNCTIONS = 0x5800_0000

Undefined = Callable[[ValueType], Value]


class Globals:
    """`slots` has the first slot of each variable. The versions of a module share it, and so agree on addresses."""

    def __init__(self, module_text: str, slots: dict[str, range]) -> None:
        self.types = ValueTypes(module_text)
        self.objects: dict[int, Object] = {}
        """By slot. A variable is put here when its address is first asked for."""
        self._definitions, self._slots = dict(_DEFINITION.findall(module_text)), slots
        self._addresses: dict[str, int] = {}

    def constant(self, text: str, type: ValueType, undefined: Undefined) -> Value:
        return self._read(Tokens(text), type, undefined)

    def object_at(self, slot: int) -> Object | None:
        """The other version may have put a variable's address where this one finds it."""
        if slot not in self.objects:
            for name in [name for name, slots in self._slots.items() if slot in slots and name in self._definitions]:
                self._address(name)
        return self.objects.get(slot)

    def _read(self, tokens: Tokens, type: ValueType, undefined: Undefined) -> Value:
        token = tokens.take()
        typed = functools.partial(self._read_typed, tokens, undefined)
        if token in ("zeroinitializer", "null", "false"):
            return type.filled(lambda _: 0)
        if token == "true":
            return 1
        if token == "poison":
            return type.filled(lambda _: None)
        if token == "undef":
            return type.filled(undefined)
        if token in ("<", "[", "{", "<{"):
            return tuple(tokens.items(typed, {"<": ">", "[": "]", "{": "}", "<{": "}>"}[token]))
        if token.startswith('c"'):
            data = token[2:-1].encode(errors="surrogateescape")
            return tuple(_ESCAPE.sub(lambda found: b"\\" if found[1] == b"\\" else bytes([int(found[1], 16)]), data))
        if token.startswith("@"):
            return self._address(token)
        if token == "splat" and tokens.accept("("):
            return tuple(tokens.items(typed, ")")) * type.length
        if token == "getelementptr" and type.is_scalar:
            return self._element_address(tokens, undefined) & (1 << type.bits) - 1
        if token in _CASTS and type.is_scalar and tokens.accept("("):
            value, _, _, _ = typed(), tokens.take(), self.types.read(tokens), tokens.take()
            if isinstance(value, int):
                return value & (1 << type.bits) - 1
        return _number(token, type)

    def _read_typed(self, tokens: Tokens, undefined: Undefined) -> Value:
        return self._read(tokens, self.types.read(tokens), undefined)

    def _element_address(self, tokens: Tokens, undefined: Undefined) -> int:
        while tokens.peek() in ("inbounds", "nuw", "nusw"):
            tokens.take()
        _, type, _ = tokens.take(), self.types.read(tokens), tokens.take()

        def signed() -> int:
            index_type = self.types.read(tokens)
            value = self._read(tokens, index_type, undefined)
            if not isinstance(value, int):
                raise NoModel("this constant expression")
            return value - (value >> index_type.bits - 1 << index_type.bits)

        address, *indexes = tokens.items(signed, ")")
        for position, index in enumerate(indexes):
            address += type.offset_of(index) if position else index * type.size
            if position:
                type = type.fields[index if type.kind is TypeKind.STRUCTURE else 0]
        return int(address)

    def _address(self, name: str) -> int:
        if name not in self._addresses:
            self._addresses[name] = self._place(name)
        return self._addresses[name]

    def _place(self, name: str) -> int:
        """A function, or an array of unknown length, is somewhere among the memory that the machine does not manage."""
        scattered = zlib.crc32(name.encode(errors="replace")) % (GLOBALS - _FUNCTIONS) & -4096
        if name not in self._definitions:
            return _FUNCTIONS + scattered
        tokens = Tokens(self._definitions[name])
        keywords: list[str] = []
        while not {"global", "constant"}.intersection(keywords):
            keywords.append(tokens.take())
            if keywords[-1] in ("alias", "ifunc"):
                raise NoModel(f"the {keywords[-1]} {name}")
        type = self.types.read(tokens)
        if not type.size and ("constant" not in keywords or tokens.peek() in ("", ",", ";")):
            return OUTSIDE + scattered
        if name not in self._slots:
            first = max((slots.stop for slots in self._slots.values()), default=GLOBALS // SLOT)
            self._slots[name] = range(first, first + (type.size + 2 * MARGIN) // SLOT + 1)
        is_constant = "constant" in keywords
        is_known = is_constant or bool({"internal", "private"}.intersection(keywords))
        has_initializer = tokens.peek() not in ("", ",", ";") and "externally_initialized" not in keywords
        initial = functools.cache(lambda: self._initial_bytes(copy.deepcopy(tokens), type))
        variable = Object(name, self._slots[name].start * SLOT + MARGIN, type.size, is_constant)
        variable.initial = initial if is_known and has_initializer else None
        self.objects.update(dict.fromkeys(self._slots[name], variable))
        return variable.start

    def _initial_bytes(self, tokens: Tokens, type: ValueType) -> bytes | None:
        """None stands for a variable that starts out with anything, as those in AMDGPU's shared memory do."""
        if tokens.peek() in ("undef", "poison"):
            return None
        if tokens.peek() == "zeroinitializer":
            return bytes(type.size)
        return type.packed(self._read(tokens, type, lambda _: 0))[0].to_bytes(type.size, "little")


def _number(token: str, type: ValueType) -> int:
    try:
        if type.kind is TypeKind.INTEGER:
            return int(token) & (1 << type.bits) - 1
        if type.kind is TypeKind.FLOAT and token.startswith("0xH"):
            return int(token[3:], 16)
        if type.kind is TypeKind.FLOAT and token.startswith("0x"):
            return _narrowed(int(token, 16), type.bits)
        if type.kind is TypeKind.FLOAT:
            return floats.BITS_OF[type.bits](float(token))
    except ValueError:
        pass
    raise NoModel(f"the constant {token}")


def _narrowed(double: int, bits: int) -> int:
    """LLVM writes a smaller float as the double of the same value, or a NaN as one with the same leading digits."""
    value = floats.VALUE_OF[64](double)
    if value == value:
        return floats.BITS_OF[bits](value)
    digits = floats.FRACTION_BITS[bits]
    fraction = (double & (1 << 52) - 1) >> 52 - digits
    return double >> 63 << bits - 1 | (1 << bits - 1) - (1 << digits) | fraction
