"""Writes relations as fact files. Native code spells numbers and symbols, and Python each distinct other value."""

import functools
import operator
from array import array
from collections.abc import Sequence
from typing import BinaryIO

from ..codegen.text import LONGEST_NUMBER, RECENT_NUMBERS, SLACK, Spelt, Writing
from ..schema import Type
from . import notation
from .arena import Machine, address
from .factformat import Format
from .relations import Relations
from .symbols import Stored, Symbols, Texts

_BYTES_AT_ONCE = 1 << 18


def _stored(texts: Sequence[str], quoted: bool = False) -> Stored:
    encoded = Texts.of(['"' + text.replace('"', '""') + '"' for text in texts] if quoted else texts)
    data, ends = encoded
    longest = max(map(operator.sub, ends[1:], ends), default=0)
    return Stored(address(data), address(ends), ends.itemsize, len(texts), longest, encoded)


def _symbols(symbols: Symbols, quoted: bool) -> Stored:
    return _stored(symbols.texts(), quoted) if quoted else symbols.in_store()


class Writer:
    """For a database whose outputs are all computed."""

    def __init__(self, database: Relations, machine: Machine) -> None:
        self._database, self._kernel = database, machine.kernels["write"]
        self._symbols = functools.cache(functools.partial(_symbols, database.values.symbols))
        self._buffer, self._recent = array("B"), array("B", [0]) * (RECENT_NUMBERS * Spelt.size)

    def write(self, relation: str, form: Format, stream: BinaryIO) -> None:
        types = self._database.types(relation)
        separators = [_stored([form.delimiter])] * (len(types) - 1) + [_stored(["\n"])]
        for count, words in self._database.batches(relation):
            if not types:
                stream.write(b"()\n")
                continue
            with self._database.blaming(relation):
                texts = [self._texts(words, position, types, form.quoted) for position in range(len(types))]
                self._write(words, count, list(zip(texts, separators, strict=True)), stream)

    def _texts(self, words: "array[int]", position: int, types: list[Type], quoted: bool) -> Stored | None:
        """The texts of a column, if it needs any. Its words become their numbers."""
        type, cells = types[position], slice(position, None, len(types))
        if type.kind in ("number", "symbol"):
            return self._symbols(quoted) if type.kind == "symbol" else None
        numbers = {word: number for number, word in enumerate(set(words[cells]))}
        words[cells] = array("q", map(numbers.__getitem__, words[cells]))
        spelt = notation.spell(self._database.values, numbers, type, quoted)
        return _stored(spelt, quoted and type.kind in ("record", "sum"))

    def _write(
        self, words: "array[int]", count: int, columns: list[tuple[Stored | None, Stored]], stream: BinaryIO
    ) -> None:
        size = _BYTES_AT_ONCE + SLACK
        job = array("q", [0, 0, 0, len(columns), address(self._recent)])
        for texts, separator in columns:
            size += (texts.longest if texts else LONGEST_NUMBER) + separator.longest
            job.extend([texts.start, texts.ends, texts.stride, texts.total] if texts else [0] * 4)
            job.extend([separator.start, separator.longest])
        if len(self._buffer) < size:
            self._buffer = array("B", bytes(size))
        start = address(self._buffer)
        while job[Writing.written // 8] < count:
            job[Writing.out // 8], job[Writing.limit // 8] = start, start + _BYTES_AT_ONCE
            if stray := self._kernel(address(job), address(words), count, 0):
                self._database.values.symbols.text(words[stray - 1])  # This raises the error.
            stream.write(memoryview(self._buffer)[: job[Writing.out // 8] - start])
