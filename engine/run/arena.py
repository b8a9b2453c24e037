"""One evaluation's native memory."""

import ctypes
import os
import weakref
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..native import jit, memory
from ..native.image import Image, Stored
from ..native.memory import Block, Context, Table

_free = ctypes.CFUNCTYPE(None, ctypes.c_int64)(("free", ctypes.pythonapi))
_INSERT_AT_ONCE = 1 << 22


class Limits(NamedTuple):
    """Where an evaluation gives up."""

    rounds: int = 10_000_000
    """Rounds of one recursion. It applies only to rules that compute new values, as the others always end."""
    memory: int = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
    """Bytes of tables and of computed symbols."""


class Halt(Exception):
    """An evaluation cannot go on. The database adds the rule."""


class NoFixpoint(Halt):
    pass


class Machine:
    """An image's code, loaded, and the arena that every evaluation starts from."""

    def __init__(self, image: Image) -> None:
        self._loaded = jit.Loaded(image.objects)
        self.drive = jit.Entry(self._loaded.addresses[image.driver])
        self.lines = jit.Entry(self._loaded.addresses[image.lines])
        self.arena = image.arena + array("q", bytes(8 * image.buffer_words))
        for offset, kernel in image.kernel_slots.items():
            self.arena[offset // 8] = self._loaded.addresses[kernel]


class Arena:
    def __init__(self, image: Image, machine: Machine, limits: Limits) -> None:
        self._tables, self._machine, self._limits = image.tables, machine, limits
        self._words = machine.arena[:]
        self._base = self._words.buffer_info()[0]
        self._words[Context.memory_left // 8] = min(limits.memory, 1 << 62)
        self.close = weakref.finalize(self, _release, self._words, image.tables.values())

    def __getitem__(self, offset: int) -> int:
        return self._words[offset // 8]

    def __len__(self) -> int:
        return 8 * len(self._words)

    def __setitem__(self, offset: int, value: int) -> None:
        self._words[offset // 8] = value

    def extend(self, words: "array[int]") -> None:
        """Add steps and tables. That may move the arena, and the offsets of its blocks are from its start."""
        self._words.extend(words)
        moved, self._base = self._words.buffer_info()[0] - self._base, self._words.buffer_info()[0]
        for block in (block for table in self._tables.values() for block in table.blocks) if moved else ():
            if self[block + Block.bytes]:
                self[block + Block.offset] -= moved

    def has(self, table: str) -> bool:
        return table in self._tables

    def count(self, table: str) -> int:
        return self[self._tables[table].offset + Table.count]

    def set(self, table: str, field: int, value: int) -> None:
        self._words[(self._tables[table].offset + field) // 8] = value

    def read(self, table: str, start: int, end: int) -> "array[int]":
        """Some rows of a table whose fields are all words."""
        offset, layout, _ = self._tables[table]
        size = 8 * len(layout.widths)
        return array("q", ctypes.string_at(self._base + self[offset + Table.rows] + start * size, (end - start) * size))

    def insert(self, table: str, words: "array[int]", count: int, host: Callable[..., int]) -> None:
        offset, layout, _ = self._tables[table]
        kernel = jit.Entry(self[offset + Table.insert])
        for start in range(0, count, _INSERT_AT_ONCE):
            address = words.buffer_info()[0] + 8 * layout.inputs * start
            self._call(kernel, host, self._base + offset, address, min(_INSERT_AT_ONCE, count - start))

    def run(self, steps: Sequence[int], host: Callable[..., int], bounded: bool = False) -> None:
        """Run steps until a round makes no progress."""
        offsets = array("q", steps)
        self._call(self._machine.drive, host, offsets.buffer_info()[0], len(offsets), self._rounds(bounded))

    def run_singly(self, steps: Sequence[int], host: Callable[..., int], bounded: bool) -> Iterator[int]:
        """The same, but stopping to yield each step when it has run."""
        for _ in range(self._rounds(bounded)):
            self[Context.progress] = 0
            for step in steps:
                self[Context.step] = step
                self._call(jit.Entry(self[step]), host, self._base + step + 8, 0, 0)
                yield step
            if not self[Context.progress]:
                return
        raise self._failure(memory.TOO_MANY_ROUNDS)

    def _rounds(self, bounded: bool) -> int:
        return min(self._limits.rounds + 1, 1 << 62) if bounded else 1 << 62

    def lines(self, words: "array[int]", count: int, columns: list[int], texts: bytes, size: int) -> memoryview:
        """Rows as at most `size` bytes of text. native/lines.py describes the arguments."""
        out, table = array("B", bytes(size)), array("B", texts)
        job = array("q", [out.buffer_info()[0], table.buffer_info()[0], len(columns) // 2, *columns])
        self._machine.lines(self._base, job.buffer_info()[0], words.buffer_info()[0], count)
        return memoryview(out)[: job[0] - out.buffer_info()[0]]

    def charge(self, size: int) -> None:
        """Count memory that Python has taken for the evaluation."""
        self._words[Context.memory_left // 8] -= size
        if self[Context.memory_left] < 0:
            raise self._failure(memory.OVER_MEMORY_LIMIT)

    def release(self, table: str) -> None:
        _release(self._words, [self._tables[table]])

    def _call(self, kernel: Callable[..., int], host: Callable[..., int], *args: int) -> None:
        self._words[Context.host // 8] = id(host)
        if status := kernel(self._base, *args):
            raise self._failure(status)

    def _failure(self, status: int) -> Halt:
        rounds, megabytes = self._limits.rounds, self._limits.memory >> 20
        return {
            memory.TOO_MANY_ROUNDS: NoFixpoint(
                f"this rule still derives new rows after {rounds:,} rounds; if it does end, raise --max-rounds"
            ),
            memory.OVER_MEMORY_LIMIT: Halt(
                f"this rule takes the evaluation past {megabytes:,} MB; if it does end, raise --max-memory"
            ),
            memory.OUT_OF_MEMORY: Halt("out of memory in this rule"),
            memory.DIVISION_BY_ZERO: Halt("division by zero in this rule"),
        }[status]


def _release(words: "array[int]", tables: Iterable[Stored]) -> None:
    base = words.buffer_info()[0]
    for offset, _, blocks in tables:
        if words[(offset + Table.capacity) // 8]:
            words[(offset + Table.count) // 8] = 0
            for block in blocks:
                if size := words[(block + Block.bytes) // 8]:
                    _free(base + words[(block + Block.offset) // 8])
                    words[(block + Block.bytes) // 8] = 0
                    words[Context.memory_left // 8] += size
