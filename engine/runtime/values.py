"""Converts Python values to the 64-bit words that tables hold, and back, for a program's inputs and results.

A number or a float is its own bits. A string is the number of a symbol, and a record is the number of its row in a
table of records, where 0 stands for nil. A value of a sum type is the number of its branch, or, if any branch has
fields, a record of that and the fields.
"""

from __future__ import annotations

import struct
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any, Generic, NamedTuple, TypeVar

from ..codegen.operands import records_of
from ..kernels.calling import kernel
from ..schema import Type, display
from .arena import Arena, Halt
from .columns import Coded, gather
from .symbols import Symbols, Texts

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


Leaf = Callable[[Value, Type], T]
Node = Callable[[str, Sequence[T] | None], T]
"""Gets the branch, which is empty for a record, and the fields, which are None for nil."""


class _Level(Generic[T]):
    """Values of one type. Each group has a branch, the words that are of it, and a level for each field."""

    def __init__(self, words: list[int], type: Type) -> None:
        self.words, self.type = words, type
        self.results: dict[int, Any] = dict.fromkeys(words)
        self.groups: list[tuple[str, list[int], list[_Level[T]]]] = []

    def column(self) -> list[T]:
        return list(map(self.results.__getitem__, self.words))

    def combine(self, node: Node[T]) -> None:
        if self.type.kind == "record" and 0 in self.results:
            self.results[0] = node("", None)
        while self.groups:
            branch, words, parts = self.groups.pop()
            fields = zip(*(part.column() for part in parts), strict=True) if parts else repeat(())
            self.results.update(zip(words, map(node, repeat(branch), fields), strict=False))


class Values:
    def __init__(self, types: Mapping[str, Type], symbols: Symbols, arena: Arena) -> None:
        self.symbols = symbols
        self._types, self._arena = types, arena
        self._records: dict[tuple[int, ...], int] = {}
        self._copies: dict[int, array[int]] = defaultdict(lambda: array("q"))

    def words(self, column: Iterable[Value], type: Type) -> array[int]:
        """Records may be encoded only before any rule has run."""
        if isinstance(column, Texts):
            return self.symbols.numbers_of_texts(column)
        if isinstance(column, Coded):
            return gather(self.words(column.values, type), column.positions)
        if type.kind == "number" and isinstance(column, array) and column.typecode == "q":
            return column
        if type.kind in _CODES:
            values = tuple(self.symbols.numbers(column) if type.kind == "symbol" else column)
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
        return lambda word: self.decode([word], type)[0]

    def decode(self, words: Iterable[int], type: Type) -> list[Value]:
        if type.kind in ("record", "sum"):
            return self.fold_all(words, type, lambda value, _: value, _compound)
        if type.kind == "number":
            return list(words)
        if type.kind == "symbol":
            return self.symbols.column(list(words))
        return list(map(self.decoder(type), words))

    def fold(self, word: int, type: Type, leaf: Leaf[T], node: Node[T]) -> T:
        return self.fold_all([word], type, leaf, node)[0]

    def fold_all(self, words: Iterable[int], type: Type, leaf: Leaf[T], node: Node[T]) -> list[T]:
        """Combine the parts of values from the inside out, a level at a time, as a list may be too long to recurse."""
        words = list(words)
        levels = [_Level[T](words, type)]
        for level in levels:
            if level.type.kind in ("record", "sum"):
                self._open(level)
                levels += [part for _, _, parts in level.groups for part in parts]
        while True:
            level = levels.pop()
            if level.type.kind in ("record", "sum"):
                level.combine(node)
            else:
                decoded = map(self.decoder(level.type), level.results)
                level.results = dict(zip(level.results, map(leaf, decoded, repeat(level.type)), strict=True))
            if not levels:
                return level.column()

    def _open(self, level: _Level[T]) -> None:
        type, groups = level.type, defaultdict[int, dict[int, int]](dict)
        if type.kind == "record":
            groups[0] = {word: word for word in level.results if word}
        words = list(level.results) if type.kind == "sum" else []
        tags, payloads = (words, words) if type.is_enum else self._columns(words, 2)
        for word, tag, payload in zip(words, tags, payloads, strict=True):
            if not 0 <= tag < len(type.branches):
                raise Halt(f"a cast has made a value that is not a {display(type.name)}")
            groups[tag][word] = payload
        for tag, records in groups.items():
            name, names = type.branches[tag] if type.kind == "sum" else ("", type.fields)
            if records:
                columns = self._columns(records.values(), len(names))
                parts = [_Level[T](column, self._types[field]) for column, field in zip(columns, names, strict=True)]
                level.groups.append((display(name), list(records), parts))

    def _columns(self, records: Collection[int], arity: int) -> list[list[int]]:
        """The fields of some records. They never change, so all those that are new since the last time are copied."""
        known, table = self._copies[arity], records_of(arity).name
        for record in (min(records), max(records)) if arity and records else ():
            if not 0 < record * arity <= len(known):
                if not (self._arena.has(table) and 0 < record <= self._arena.count(table)):
                    raise Halt(f"a cast or a sum has made a record of the number {record}, which stands for none")
                known += self._arena.read(table, len(known) // arity, self._arena.count(table))
        positions = array("q", [(record - 1) * arity for record in records])
        return [_fields(known, positions, field) for field in range(arity)]

    def keys(self, words: Sequence[int]) -> Iterator[tuple[list[Type], list[int], list[list[int]]]]:
        """Groups what `new Type(values)` has made. A group has those types, its words, and the values as columns."""
        signatures, payloads = self._columns([-word for word in words], 2)
        rows_of: dict[int, list[int]] = defaultdict(list)
        for row, signature in enumerate(signatures):
            rows_of[signature].append(row)
        for signature, rows in rows_of.items():
            types = [self._types[name] for name in self.symbols.text(signature).split()]
            own_words, own_payloads = (list(map(column.__getitem__, rows)) for column in (words, payloads))
            yield types, own_words, self._columns(own_payloads, len(types) - 1)


def _fields(words: array[int], starts: array[int], field: int) -> list[int]:
    found = array("q", [0]) * len(starts)
    _copy_fields(words, starts, field, found)
    return found.tolist()


@kernel
def _copy_fields(words: array[int], starts: array[int], field: int, found: array[int]) -> None:
    for row in range(len(starts)):
        found[row] = words[starts[row] + field]


def _compound(branch: str, fields: Sequence[Value] | None) -> Value:
    if fields is None:
        return None
    return Variant(branch, tuple(fields)) if branch else tuple(fields)
