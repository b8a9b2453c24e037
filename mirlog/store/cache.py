"""Packs a stored file's input relations, so that a query on the database reads only those it needs and parses no text.

Input relations are the tables in which rules see the IR, such as `opcode`. `mirlog db add` keeps them in the SQL table
`cache`, which is no part of the database's documented format. It is used only by the very mirlog that wrote it, and any
other parses the file's stored text.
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

    Those whose names start with `#` say what the numbers in the others stand for. `#Function`, `#Block` and `#Instr`
    have a column for the first member of each thing, one for its line, and, except in `#Instr`, one for its name.
    """

    def __init__(self, module: Module) -> None:
        self.facts = Inputs(module.functions)
        self.facts.modules = [module]

    @property
    def sizes(self) -> tuple[int, ...]:
        """The numbers of functions, blocks, instructions and operands."""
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
        functions = self.facts.functions
        targets = dict.fromkeys((each.target.name, each.subtarget.cpu, each.subtarget.model) for each in functions)
        return list(zip(*targets, strict=True))

    def _functions(self) -> Columns:
        functions = self.facts.functions
        return self.facts.firsts("Block"), [each.line for each in functions], [f"@{each.name}" for each in functions]

    def _blocks(self) -> Columns:
        """A block is named by its label alone, without its function."""
        index = self.facts.index
        return self.facts.firsts("Instr"), self.origins(index.block_start), self.facts("block_label")[1]

    def _instructions(self) -> Columns:
        return self.facts.firsts("Operand"), self.origins(self.facts.index.position)

    def origins(self, positions: "array[int]") -> "array[int]":
        """The line in the file of what stands at each of some positions."""
        if not positions:
            return positions
        return gather(self.facts.parts[0].lines.origin, gather(self.facts.index.line_at, positions))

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
    positions = {text: position for position, text in enumerate(texts)}
    return texts, array("q", map(positions.__getitem__, values))


def unpack(data: bytes) -> Columns:
    head, _, rest = data.partition(b"\n")
    words = array("q", rest)
    start = 0
    columns = []
    for count, counts_up, texts in json.loads(head):
        if counts_up:
            values = counting(0, count, "q")
        else:
            values = words[start : start + count]
            start += count
        columns.append(list(map(texts.__getitem__, values)) if texts else values)
    return columns
