"""Writes a relation as a fact file, which has one row on each line. factfiles.py calls this for `.output`.

An output can have millions of rows, so native code writes the text, on several threads if the evaluation has them. That
code knows only signed numbers and strings. For a column of any other type, such as floats or records, Python first
spells each distinct value in a batch of rows, and native code copies those texts.
"""

import functools
import itertools
import operator
from array import array
from collections import deque
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from ..codegen import jit
from ..codegen.text import LONGEST_NUMBER, RECENT_NUMBERS, SLACK, Spelt, Writing
from ..schema import Type
from . import notation
from .arena import ImageCode, address, no_symbol
from .factformat import Format
from .relations import Relations
from .symbols import StoredTexts, Symbols, Texts

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

_BYTES_AT_ONCE = 1 << 18
_BYTES_TO_A_THREAD = 1 << 20
"""This holds most batches whole, so that a thread seldom waits for its turn with rows left to spell."""
_MOST_THREADS = 4


def _stored(texts: Sequence[str], quoted: bool = False) -> StoredTexts:
    encoded = Texts.of(['"' + text.replace('"', '""') + '"' for text in texts] if quoted else texts)
    data, ends = encoded
    longest = max(map(operator.sub, ends[1:], ends), default=0)
    return StoredTexts(address(data), address(ends), ends.itemsize, len(texts), longest, encoded)


def _symbols(symbols: Symbols, quoted: bool) -> StoredTexts:
    return _stored(symbols.texts(), quoted) if quoted else symbols.in_store()


class _Batch(NamedTuple):
    """Some rows, and for each column its texts, unless it has numbers, and its separator."""

    words: "array[int]"
    rows: int
    columns: list[tuple[StoredTexts | None, StoredTexts]]


class _Speller:
    """Has the buffers that one thread needs."""

    def __init__(self, machine: ImageCode, piece_size: int) -> None:
        self._kernel, self._piece_size = jit.Unlocked(machine.address("write")), piece_size
        self._buffer, self._recent = array("B"), array("B", [0]) * (RECENT_NUMBERS * Spelt.size)

    def pieces(self, batch: _Batch) -> Iterator[memoryview]:
        """The text of some rows. Each piece overwrites the one before."""
        size = self._piece_size + SLACK
        job = array("q", [0, 0, 0, len(batch.columns), address(self._recent)])
        for texts, separator in batch.columns:
            size += (texts.longest if texts else LONGEST_NUMBER) + separator.longest
            job.extend([texts.start, texts.ends, texts.stride, texts.total] if texts else [0] * 4)
            job.extend([separator.start, separator.longest])
        if len(self._buffer) < size:
            self._buffer = array("B", [0]) * size
        start = address(self._buffer)
        while job[Writing.written // 8] < batch.rows:
            job[Writing.out // 8], job[Writing.limit // 8] = start, start + self._piece_size
            if stray := self._kernel(address(job), address(batch.words), batch.rows, 0):
                raise no_symbol(batch.words[stray - 1])
            yield memoryview(self._buffer)[: job[Writing.out // 8] - start]


class FactWriter:
    """For a database whose outputs are all computed."""

    def __init__(self, database: Relations, machine: ImageCode) -> None:
        self._database, team = database, database.team
        self._symbols = functools.cache(functools.partial(_symbols, database.values.symbols))
        if team:
            self._spellers = [_Speller(machine, _BYTES_TO_A_THREAD) for _ in range(min(team.size, _MOST_THREADS) + 1)]
        else:
            self._spellers = [_Speller(machine, _BYTES_AT_ONCE)]

    def write(self, relation: str, form: Format, stream: BinaryIO) -> None:
        with self._database.blaming(relation):
            if not self._database.types(relation):
                stream.write(b"()\n" * self._database.size(relation))
            elif team := self._database.team:
                self._write_in_turns(self._batches(relation, form), team.pool, stream)
            else:
                for batch in self._batches(relation, form):
                    stream.writelines(self._spellers[0].pieces(batch))

    def _write_in_turns(self, batches: Iterator[_Batch], pool: "Executor", stream: BinaryIO) -> None:
        """Threads spell batches side by side, and each writes its own once the one before is done."""

        def work(speller: _Speller, batch: _Batch, before: "Future[None] | None") -> None:
            for piece in speller.pieces(batch):
                if before:
                    before.result()
                stream.write(piece)

        running: deque[Future[None]] = deque()
        try:
            for speller, batch in zip(itertools.cycle(self._spellers), batches):
                if len(running) == len(self._spellers):
                    running[0].result()
                    running.popleft()
                running.append(pool.submit(work, speller, batch, running[-1] if running else None))
            while running:
                running[0].result()
                running.popleft()
        finally:
            for future in running:
                future.exception()  # No thread may go on reading the tables.

    def _batches(self, relation: str, form: Format) -> Iterator[_Batch]:
        types = self._database.types(relation)
        separators = [_stored([form.delimiter])] * (len(types) - 1) + [_stored(["\n"])]
        for count, words in self._database.batches(relation):
            texts = [self._texts(words, position, types, form.quoted) for position in range(len(types))]
            if count:
                yield _Batch(words, count, list(zip(texts, separators, strict=True)))

    def _texts(self, words: "array[int]", position: int, types: list[Type], quoted: bool) -> StoredTexts | None:
        """The texts of a column, if it needs any. Its words become their numbers."""
        type, cells = types[position], slice(position, None, len(types))
        if type.kind in ("number", "symbol"):
            return self._symbols(quoted) if type.kind == "symbol" else None
        numbers = {word: number for number, word in enumerate(set(words[cells]))}
        words[cells] = array("q", map(numbers.__getitem__, words[cells]))
        spelt = notation.spell(self._database.values, numbers, type, quoted)
        return _stored(spelt, quoted and type.kind in ("record", "sum"))
