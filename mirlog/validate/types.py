"""Gives the sizes of LLVM IR's types, and converts their values to and from bytes, for `mirlog validate`.

A value is an integer with its bits, None for poison, or a tuple for a vector, an array or a structure.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any

from .endings import NoModel

Value = Any

_FLOATS = {"half": 16, "float": 32, "double": 64}
_MOST_ELEMENTS = 1 << 16
_TOKEN = re.compile(r'c?"[^"]*"|[%@]"[^"]*"|<\{|\}>|[-+%@$.\w]+|\S')
_NAMED_TYPE = re.compile(r'(?m)^[ \t]*(%(?:"[^"]*"|[-$.\w]+))\s*=\s*type\s+(.*)')
_DATA_LAYOUT = re.compile(r'(?m)^[ \t]*target\s+datalayout\s*=\s*"([^"]*)"')


class TypeKind(Enum):
    INTEGER = auto()
    FLOAT = auto()
    POINTER = auto()
    VECTOR = auto()
    ARRAY = auto()
    STRUCTURE = auto()


@dataclass(frozen=True)
class ValueType:
    """`bits` is without padding. `size` is in bytes, from one element of an array to the next."""

    kind: TypeKind
    bits: int
    size: int
    align: int
    length: int = 0
    fields: tuple[ValueType, ...] = ()
    """Those of a structure, or else the one type of the elements."""
    offsets: tuple[int, ...] = ()

    @cached_property
    def key(self) -> str:
        """Stands for the type in a dictionary, and is quicker to hash."""
        return repr(self)

    @cached_property
    def stored_size(self) -> int:
        return (self.bits + 7) // 8

    @property
    def scalar(self) -> ValueType:
        return self.fields[0] if self.kind is TypeKind.VECTOR else self

    @cached_property
    def is_scalar(self) -> bool:
        return self.kind in (TypeKind.INTEGER, TypeKind.FLOAT, TypeKind.POINTER)

    def members(self) -> Sequence[ValueType]:
        if self.length > _MOST_ELEMENTS:
            raise NoModel("a value with so many elements")
        return self.fields if self.kind is TypeKind.STRUCTURE else self.fields * self.length

    def offset_of(self, index: int) -> int:
        return self.offsets[index] if self.kind is TypeKind.STRUCTURE else index * self.fields[0].size

    def filled(self, scalar: Callable[[ValueType], Value]) -> Value:
        return scalar(self) if self.is_scalar else tuple(member.filled(scalar) for member in self.members())

    def packed(self, value: Value) -> tuple[int, int]:
        """A value's bits in little-endian order, and a mask of those that are poison."""
        if value is None:
            return 0, (1 << self.bits) - 1
        if self.is_scalar:
            return value, 0
        bits = poison = 0
        for (member, shift), element in zip(self._shifts, value, strict=True):
            if isinstance(element, int):
                bits |= element << shift
            else:
                element_bits, element_poison = member.packed(element)
                bits, poison = bits | element_bits << shift, poison | element_poison << shift
        return bits, poison

    def unpacked(self, bits: int, poison: int) -> Value:
        if self.is_scalar:
            mask = (1 << self.bits) - 1
            return None if poison & mask else bits & mask
        return tuple([member.unpacked(bits >> shift, poison >> shift) for member, shift in self._shifts])

    @cached_property
    def padding(self) -> int:
        """A mask of the bits in the bytes that belong to no member."""
        if self.kind not in (TypeKind.ARRAY, TypeKind.STRUCTURE):
            return 0
        used = sum(((1 << 8 * member.stored_size) - 1 ^ member.padding) << shift for member, shift in self._shifts)
        return (1 << self.bits) - 1 ^ used

    @cached_property
    def _shifts(self) -> list[tuple[ValueType, int]]:
        """Each member, with the position of its lowest bit."""
        return [
            (member, index * member.bits if self.kind is TypeKind.VECTOR else 8 * self.offset_of(index))
            for index, member in enumerate(self.members())
        ]


class Tokens:
    def __init__(self, text: str) -> None:
        self._reversed: list[str] = _TOKEN.findall(text)[::-1]

    def peek(self) -> str:
        return self._reversed[-1] if self._reversed else ""

    def take(self) -> str:
        if not self._reversed:
            raise NoModel("a type or a constant that spans lines")
        return self._reversed.pop()

    def accept(self, token: str) -> bool:
        return self.peek() == token and bool(self.take())

    def items(self, read: Callable[[], Any], end: str) -> list[Any]:
        """A list with commas, whose opening bracket has been taken."""
        found = []
        while not self.accept(end):
            found.append(read())
            self.accept(",")
        return found


class ValueTypes(dict[str, ValueType]):
    """The types of one module, by their text. One that the machine lacks raises NoModel."""

    def __init__(self, module_text: str) -> None:
        self._named = dict(_NAMED_TYPE.findall(module_text))
        layout = _DATA_LAYOUT.search(module_text)
        specifications = [part.split(":") for part in layout[1].split("-")] if layout else []
        self._layout = {"p": [64, 64], "i1": [8], "i8": [8], "i16": [16], "i32": [32], "i64": [32]}
        for name, *numbers in specifications:
            self._layout["p" if name == "p0" else name] = [int(number) for number in numbers if number.isdigit()]

    def __missing__(self, text: str) -> ValueType:
        if "E" in self._layout:
            raise NoModel("big-endian targets")
        tokens = Tokens(text)
        type = self.read(tokens)
        if tokens.peek() not in ("", ";"):
            raise NoModel(f"the type {text}")
        self[text] = type
        return type

    def read(self, tokens: Tokens) -> ValueType:
        token = tokens.take()
        if token in self._named:
            return self[self._named[token]]
        if token in _FLOATS:
            return self._aligned(
                TypeKind.FLOAT, _FLOATS[token], self._layout.get(f"f{_FLOATS[token]}", [_FLOATS[token]])[0]
            )
        if re.fullmatch(r"i\d+", token):
            return self._integer(int(token[1:]))
        if token == "ptr":
            return self._pointer(tokens)
        if token in ("{", "<{"):
            return _structure(tokens.items(lambda: self.read(tokens), "}" if token == "{" else "}>"), token == "<{")
        if token in ("<", "[") and tokens.peek().isdigit():
            return self._sequence(tokens, is_vector=token == "<")
        raise NoModel(f"the type {tokens.peek() if token == '<' else token}")

    @staticmethod
    def _aligned(kind: TypeKind, bits: int, align_bits: int) -> ValueType:
        align = align_bits // 8
        return ValueType(kind, bits, _round_up((bits + 7) // 8, align), align)

    def _integer(self, bits: int) -> ValueType:
        """A width that the layout does not list is aligned like the next larger one, or else like the largest."""
        listed = sorted(int(name[1:]) for name in self._layout if re.fullmatch(r"i\d+", name))
        like = next((width for width in listed if width >= bits), listed[-1])
        return self._aligned(TypeKind.INTEGER, bits, self._layout[f"i{like}"][0])

    def _pointer(self, tokens: Tokens) -> ValueType:
        space = ""
        if tokens.accept("addrspace"):
            _, space, _ = tokens.take(), tokens.take(), tokens.take()
        bits, align, *others = self._layout.get(f"p{space}", self._layout["p"])
        if bits < 32 or (len(others) > 1 and others[1] != bits):
            raise NoModel(f"the pointers of address space {space or 0}")
        return self._aligned(TypeKind.POINTER, bits, align)

    def _sequence(self, tokens: Tokens, is_vector: bool) -> ValueType:
        count, _, element, _ = int(tokens.take()), tokens.take(), self.read(tokens), tokens.take()
        if not is_vector:
            return ValueType(
                TypeKind.ARRAY, 8 * count * element.size, count * element.size, element.align, count, (element,)
            )
        bits = count * element.bits
        natural = max(8, 1 << (bits - 1).bit_length())
        vector = self._aligned(TypeKind.VECTOR, bits, self._layout.get(f"v{bits}", [natural])[0])
        return replace(vector, length=count, fields=(element,))


def _structure(fields: list[ValueType], is_packed: bool) -> ValueType:
    offsets, end, align = [], 0, 1
    for field in fields:
        field_align = 1 if is_packed else field.align
        offsets.append(_round_up(end, field_align))
        end, align = offsets[-1] + field.size, max(align, field_align)
    size = _round_up(end, align)
    return ValueType(TypeKind.STRUCTURE, 8 * size, size, align, len(fields), tuple(fields), tuple(offsets))


def _round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


def bounds(text: str, bits: int) -> tuple[int, int]:
    """The start and the length of a range such as `i32 0, 5`, which may wrap around."""
    start, end = map(int, re.findall(r"(?<!\w)-?\d+", text)[-2:])
    return start % (1 << bits), (end - start) % (1 << bits)
