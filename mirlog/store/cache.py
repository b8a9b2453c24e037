"""A file's input relations, packed, so that a query reads only those that it needs and parses no text.

This is no part of the format. It is used only by the very mirlog that wrote it, and any other reads the source.
"""

import functools
import json
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, ClassVar

from isal import isal_zlib

from ..engine import Coded, Error, gather
from ..ir import OF_TARGET, PLACES, RELATIONS, Columns, Inputs, Module, counting
from ..language import library_entries


@functools.cache
def column_types() -> dict[str, list[str]]:
    return {entry.name: entry.column_types for entry in library_entries() if entry.kind == "decl"}


class Extract:
    """The relations of one module, numbered as if it were the only one.

    Those whose names start with `#` say what the numbers in the others stand for.
    """

    def __init__(self, module: Module) -> None:
        self.facts = Inputs(module.functions)
        self.facts.modules = [module]

    @property
    def sizes(self) -> tuple[int, ...]:
        """Of functions, blocks, instructions and operands."""
        return tuple(map(self.facts.count, PLACES))

    def columns(self, relation: str) -> Columns:
        if relation in self._OWN:
            return self._OWN[relation](self)
        return self.facts(relation)

    def packed(self) -> Iterator[tuple[str, bytes]]:
        """A relation that cannot be had for this file is left out. Whoever needs it will meet the same error."""
        for relation in [*self._OWN, *(name for name in RELATIONS if name not in OF_TARGET)]:
            with suppress(Error):
                yield relation, pack(self.columns(relation))

    def _targets(self) -> Columns:
        targets = dict.fromkeys((f.target.name, f.subtarget.cpu, f.subtarget.model) for f in self.facts.functions)
        return list(zip(*targets, strict=True))

    def _functions(self) -> Columns:
        functions = self.facts.functions
        return self.facts.firsts("Block"), [each.line for each in functions], [f"@{each.name}" for each in functions]

    def _blocks(self) -> Columns:
        """The names lack those of their functions."""
        index = self.facts.index
        return self.facts.firsts("Instr"), self.origins(index.block_start), self.facts("block_label")[1]

    def _instructions(self) -> Columns:
        return self.facts.firsts("Operand"), self.origins(self.facts.index.position)

    def origins(self, positions: "array[int]") -> "array[int]":
        """The line in the file of what stands at each of some positions."""
        return (
            gather(self.facts.parts[0].lines.origin, gather(self.facts.index.line_at, positions))
            if positions
            else positions
        )

    def _physical_registers(self) -> Columns:
        return list(zip(*self.facts.physical_names.items(), strict=True))

    def _virtual_registers(self) -> Columns:
        """The names that are not numbers, in the order of their codes."""
        return [[name for part in self.facts.parts for name in part.lines.names()]]

    _OWN: ClassVar[dict[str, Callable[["Extract"], Columns]]] = {
        "#targets": _targets,
        "#Function": _functions,
        "#Block": _blocks,
        "#Instr": _instructions,
        "#Reg": _physical_registers,
        "#names": _virtual_registers,
    }


def pack(columns: Columns) -> bytes:
    """A line of JSON, and then a word for each value. A text is its position in a list of the distinct ones."""
    heads, parts = [], []
    for values in columns:
        texts, words = _as_words(values)
        counts_up = len(words) > 1 and words[-1] == len(words) - 1 and words == counting(0, len(words), "q")
        heads.append((len(words), counts_up, texts))
        parts.append(b"" if counts_up else words.tobytes())
    return isal_zlib.compress(b"".join([json.dumps(heads).encode(), b"\n", *parts]), 1)


def _as_words(values: Sequence[Any]) -> "tuple[list[str], array[int]]":
    if isinstance(values, Coded):
        texts, words = _as_words(values.values)
        return texts, gather(words, values.positions)
    if not values or not isinstance(values[0], str):
        return [], values if isinstance(values, array) and values.typecode == "q" else array("q", values)
    texts = list(dict.fromkeys(values))
    return texts, array("q", map(dict(zip(texts, range(len(texts)), strict=True)).__getitem__, values))


def unpack(data: bytes) -> Columns:
    head, _, rest = data.partition(b"\n")
    words, start, columns = array("q", rest), 0, []
    for count, counts_up, texts in json.loads(head):
        values = counting(0, count, "q") if counts_up else words[start : (start := start + count)]
        columns.append(list(map(texts.__getitem__, values)) if texts else values)
    return columns
