"""Writes relations as fact files. Python spells each distinct value that is no number, and native code the rest."""

import functools
from array import array
from collections.abc import Sequence
from itertools import accumulate
from typing import BinaryIO

from ..native.text import LONGEST_NUMBER, SLACK, Writing
from ..schema import Type
from . import notation
from .arena import Machine, address
from .database import Database
from .factreader import Format

_BYTES_AT_ONCE = 1 << 18


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


class _Texts:
    def __init__(self, texts: Sequence[str], quoted: bool = False) -> None:
        texts = ['"' + text.replace('"', '""') + '"' for text in texts] if quoted else texts
        self._bytes = array("B", _encoded(joined := "".join(texts)) + bytes(SLACK))
        lengths = list(map(len, texts if joined.isascii() else map(_encoded, texts)))
        self._ends = array("q", accumulate(lengths, initial=0))
        self.start, self.longest = address(self._bytes), max(lengths, default=0)
        self.fields = [self.start, address(self._ends), len(lengths)]


class Writer:
    """For a database whose outputs are all computed."""

    def __init__(self, database: Database, machine: Machine) -> None:
        self._database, self._kernel = database, machine.kernels["write"]
        self._symbols = functools.cache(functools.partial(_Texts, database.values.symbols.texts))
        self._buffer = array("B")

    def write(self, relation: str, form: Format, stream: BinaryIO) -> None:
        types = self._database.types(relation)
        separators = [_Texts([form.delimiter])] * (len(types) - 1) + [_Texts(["\n"])]
        for count, words in self._database.batches(relation):
            if not types:
                stream.write(b"()\n")
                continue
            with self._database.blaming(relation):
                texts = [self._texts(words, position, types, form.quoted) for position in range(len(types))]
                self._write(words, count, list(zip(texts, separators, strict=True)), stream)

    def _texts(self, words: "array[int]", position: int, types: list[Type], quoted: bool) -> _Texts | None:
        """The texts of a column, if it needs any. Its words become their numbers."""
        type, cells = types[position], slice(position, None, len(types))
        if type.kind in ("number", "symbol"):
            return self._symbols(quoted) if type.kind == "symbol" else None
        numbers = {word: number for number, word in enumerate(set(words[cells]))}
        words[cells] = array("q", map(numbers.__getitem__, words[cells]))
        spelt = notation.spell(self._database.values, numbers, type, quoted)
        return _Texts(spelt, quoted and type.kind in ("record", "sum"))

    def _write(
        self, words: "array[int]", count: int, columns: list[tuple[_Texts | None, _Texts]], stream: BinaryIO
    ) -> None:
        size = _BYTES_AT_ONCE + SLACK
        job = array("q", [0, 0, 0, len(columns)])
        for texts, separator in columns:
            size += (texts.longest if texts else LONGEST_NUMBER) + separator.longest
            job.extend([*(texts.fields if texts else [0] * 3), separator.start, separator.longest])
        if len(self._buffer) < size:
            self._buffer = array("B", bytes(size))
        start = address(self._buffer)
        while job[Writing.written // 8] < count:
            job[Writing.out // 8], job[Writing.limit // 8] = start, start + _BYTES_AT_ONCE
            if stray := self._kernel(address(job), address(words), count, 0):
                self._database.values.symbols.text(words[stray - 1])  # This raises the error.
            stream.write(memoryview(self._buffer)[: job[Writing.out // 8] - start])
