"""A file's input relations, packed, so that a query reads only those that it needs and parses no text.

This is no part of the format. It is used only by the very mirlog that wrote it, and any other reads the source.
"""

import functools
import json
import zlib
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, ClassVar

from ..engine import Error
from ..ir import RELATIONS, AllFacts, Columns, Locator, Module, Vocabulary
from ..language import library_entries

_TOKEN_BITS = 32


@functools.cache
def column_types() -> dict[str, list[str]]:
    return {entry.name: entry.column_types for entry in library_entries() if entry.kind == "decl"}


class Extract:
    """The relations of one module, numbered as if it were the only one.

    Those whose names start with `#` say what the numbers in the others stand for.
    """

    def __init__(self, module: Module, file_id: int) -> None:
        self.facts, self._file_id = AllFacts(module.functions, Vocabulary(), ()), file_id

    @property
    def sizes(self) -> tuple[int, ...]:
        """Of functions, blocks, instructions and operands."""
        facts = self.facts
        return len(facts.functions), len(facts.blocks), len(facts.instructions), facts.first_operand[-1]

    def columns(self, relation: str) -> Columns:
        if relation in self._OWN:
            return self._OWN[relation](self)
        pairs = zip(column_types()[relation], self.facts(relation), strict=False)
        unique = (self._file_id << _TOKEN_BITS).__add__  # Another file may have been read by another process.
        return [array("q", map(unique, values)) if kind == "Token" else values for kind, values in pairs]

    def packed(self) -> Iterator[tuple[str, bytes]]:
        """A relation that cannot be had for this file is left out. Whoever needs it will meet the same error."""
        for relation in [*self._OWN, *RELATIONS]:
            with suppress(Error):
                yield relation, pack(self.columns(relation))

    def _targets(self) -> Columns:
        targets = dict.fromkeys((f.target.name, f.subtarget.cpu, f.subtarget.model) for f in self.facts.functions)
        return list(zip(*targets, strict=True))

    def _functions(self) -> Columns:
        return self._places("Function", len(self.facts.functions), self.facts.first_block)

    def _blocks(self) -> Columns:
        return self._places("Block", len(self.facts.blocks), self.facts.first_instruction)

    def _places(self, kind: str, count: int, first_members: list[int]) -> Columns:
        locator = Locator(self.facts)
        lines = [locator.place(kind, number).line for number in range(count)]
        return first_members, lines, [locator.spell(kind, number) for number in range(count)]

    def _instructions(self) -> Columns:
        return self.facts.first_operand, [block.lines[at] for block in self.facts.blocks for at in block.positions()]

    def _registers(self) -> Columns:
        values = {code: name for function in self.facts.functions for code, name in function.value_names.items()}
        return list(zip(*(self.facts.register_names | values).items(), strict=True))

    _OWN: ClassVar[dict[str, Callable[["Extract"], Columns]]] = {
        "#targets": _targets,
        "#Function": _functions,
        "#Block": _blocks,
        "#Instr": _instructions,
        "#Reg": _registers,
    }


def pack(columns: Columns) -> bytes:
    """A line of JSON, and then a word for each value. A text is its position in a list of the distinct ones."""
    heads, parts = [], []
    for values in columns:
        texts = list(dict.fromkeys(values)) if values and isinstance(values[0], str) else []
        numbers = map(dict(zip(texts, range(len(texts)), strict=True)).__getitem__, values) if texts else values
        words = array("q", numbers)
        counts_up = len(words) > 1 and words[-1] == len(words) - 1 and words == array("q", range(len(words)))
        heads.append((len(words), counts_up, texts))
        parts.append(b"" if counts_up else words.tobytes())
    return zlib.compress(b"".join([json.dumps(heads).encode(), b"\n", *parts]), 1)


def unpack(data: bytes) -> Columns:
    head, _, rest = data.partition(b"\n")
    words, start, columns = array("q", rest), 0, []
    for count, counts_up, texts in json.loads(head):
        values: Sequence[Any] = range(count) if counts_up else words[start : (start := start + count)]
        columns.append(list(map(texts.__getitem__, values)) if texts else values)
    return columns
