"""Python values to machine words and back."""

import struct
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from ..native.operands import records_of
from ..schema import Type, display
from .arena import Arena, Halt

T = TypeVar("T")

Value = Any
"""An int, float or str; a tuple or None for a record; a `Variant` for a sum."""

_CODES = {"number": "q", "unsigned": "Q", "float": "d", "symbol": "q"}


class Variant(NamedTuple):
    """A value of a sum type."""

    branch: str
    fields: tuple[Value, ...] = ()


def wrap(number: int) -> int:
    return (number + (1 << 63)) % (1 << 64) - (1 << 63)


class Symbols(dict[str, int]):
    """Numbers each text on first sight."""

    def __init__(self, texts: Sequence[str]) -> None:
        super().__init__(zip(texts, range(len(texts)), strict=True))
        self.texts = list(texts)

    def __missing__(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"{text!r} is not a symbol")
        number = self[text] = len(self.texts)
        self.texts.append(text)
        return number

    def text(self, word: int) -> str:
        if not 0 <= word < len(self.texts):
            raise Halt(f"a cast has made a symbol of the number {word}, which stands for none")
        return self.texts[word]


class Values:
    def __init__(self, types: Mapping[str, Type], symbols: Sequence[str], arena: Arena) -> None:
        self.symbols = Symbols(symbols)
        self._types, self._arena = types, arena
        self._records: dict[tuple[int, ...], int] = {}
        self._signatures: dict[int, list[Type]] = {}
        self._copies: dict[int, array[int]] = defaultdict(lambda: array("q"))

    def words(self, column: Iterable[Value], type: Type) -> "array[int]":
        """Records may be encoded only before any rule has run."""
        if type.kind == "number" and isinstance(column, array) and column.typecode == "q":
            return column
        if type.kind in _CODES:
            values = tuple(map(self.symbols.__getitem__, column) if type.kind == "symbol" else column)
            try:
                return array("q", struct.Struct(f"{len(values)}{_CODES[type.kind]}").pack(*values))
            except struct.error as error:
                raise ValueError(error) from None
        return array("q", [self._encode(value, type) for value in column])

    def _encode(self, value: Value, type: Type) -> int:
        if type.kind == "record":
            return 0 if value is None else self._pack(value, type.fields)
        if type.kind != "sum":
            return self.words([value], type)[0]
        branch, fields = value
        tag = [display(known.name) for known in type.branches].index(branch)
        return tag if type.is_enum else self._pack((tag, self._pack(fields, type.branches[tag].fields)), ["number"] * 2)

    def _pack(self, values: Sequence[Value], types: Sequence[str]) -> int:
        fields = tuple(self._encode(value, self._types[name]) for value, name in zip(values, types, strict=True))
        if fields not in self._records:
            table = records_of(len(fields)).name
            self._arena.insert(table, array("q", [*fields, 0]), 1, lambda _: 0)
            self._records[fields] = self._arena.count(table)
        return self._records[fields]

    def decoder(self, type: Type) -> Callable[[int], Value]:
        match type.kind:
            case "number":
                return int
            case "unsigned":
                return ((1 << 64) - 1).__and__
            case "float":
                return lambda word: struct.unpack("d", struct.pack("q", word))[0]
            case "symbol":
                return self.symbols.text
        return lambda word: self.fold(word, type, lambda value, _: value, _compound)

    def fold(
        self, word: int, type: Type, leaf: Callable[[Value, Type], T], node: Callable[[str, list[T] | None], T]
    ) -> T:
        """Combine the parts of a value from the inside out, without recursion, as a list may be long.

        `node` gets the branch, which is empty for a record, and the fields, which are None for nil.
        """
        results: list[T] = []
        pending: list[tuple[int, Type] | tuple[int, str]] = [(word, type)]
        while pending:
            number, what = pending.pop()
            if isinstance(what, str):
                start = len(results) - number
                results[start:] = [node(what, results[start:])]
            elif what.kind not in ("record", "sum"):
                results.append(leaf(self.decoder(what)(number), what))
            elif what.kind == "record" and not number:
                results.append(node("", None))
            else:
                branch, names, fields = self._open(number, what)
                pending.append((len(names), branch))
                pending += reversed(list(zip(fields, map(self._types.__getitem__, names), strict=True)))
        return results[0]

    def _open(self, word: int, type: Type) -> tuple[str, tuple[str, ...], Sequence[int]]:
        if type.kind == "record":
            return "", type.fields, self._fields(word, len(type.fields))
        tag, payload = (word, 0) if type.is_enum else self._fields(word, 2)
        if not 0 <= tag < len(type.branches):
            raise Halt(f"a cast has made a value that is not a {display(type.name)}")
        name, fields = type.branches[tag]
        return display(name), fields, self._fields(payload, len(fields))

    def _fields(self, record: int, arity: int) -> Sequence[int]:
        """Records never change, so all those that are new since the last time are copied at once."""
        known = self._copies[arity]
        if arity and not 0 < record * arity <= len(known):
            table = records_of(arity).name
            if not (self._arena.has(table) and 0 < record <= self._arena.count(table)):
                raise Halt(f"a cast or a sum has made a record of the number {record}, which stands for none")
            known += self._arena.read(table, len(known) // arity, self._arena.count(table))
        return known[(record - 1) * arity : record * arity]

    def key(self, word: int) -> tuple[int, Sequence[int]]:
        """The signature of what `new Type(values)` has made, and the values as words."""
        signature, payload = self._fields(-word, 2)
        return signature, self._fields(payload, len(self._signatures.get(signature) or self.key_types(signature)) - 1)

    def key_types(self, signature: int) -> list[Type]:
        """The type of a key, and then those of its values."""
        types = self._signatures[signature] = [self._types[name] for name in self.symbols.text(signature).split()]
        return types


def _compound(branch: str, fields: list[Value] | None) -> Value:
    if fields is None:
        return None
    return Variant(branch, tuple(fields)) if branch else tuple(fields)
