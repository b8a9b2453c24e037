"""Python's handle on the native memory of one evaluation, which is one run of a program on some input.

That memory starts from the arena, an array of words with the header of every table and the operands of every step (see
codegen/memory.py). Each evaluation gets its own copy, so that many can share one compiled program. `Arena` calls native
code on that copy, turns its failures into exceptions, and frees the tables at the end.
"""

import ctypes
import os
import weakref
from array import array
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ..codegen import jit, memory
from ..codegen.image import Image
from ..codegen.memory import ENDLESS, FUEL, Block, Context, ScheduledCall, Table, key_offsets

_ZEROS = array("q", [0])
_HOST = Context.host // 8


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


def no_symbol(word: int) -> Halt:
    return Halt(f"a cast has made a symbol of the number {word}, which stands for none")


class ImageCode:
    """An image's code, loaded, and the arena that every evaluation starts from. Both grow as the image does."""

    def __init__(self, image: Image) -> None:
        self.arena, self.blocks = array("q"), array("q")
        self.slots: list[tuple[int, int]] = []
        """The offsets in the arena that hold a kernel's address, with that address."""
        self._image, self._code = image, list[jit.LoadedCode]()
        self.addresses: dict[str, int] = {}
        self.catch_up()
        self.kernels = {job: jit.Entry(self.addresses[name]) for job, name in image.shared.items()}

    def catch_up(self) -> None:
        image = self._image
        if len(image.objects) > len(self.addresses):
            self._code.append(jit.LoadedCode({k: code for k, code in image.objects.items() if k not in self.addresses}))
            self.addresses.update(self._code[-1].addresses)
        arena = self.arena + image.arena[len(self.arena) :]
        arena[Context.buffer // 8] = image.arena[Context.buffer // 8]
        slots = [(offset, self.addresses[kernel]) for offset, kernel in image.kernel_slots[len(self.slots) :]]
        for offset, kernel in slots:
            arena[offset // 8] = kernel
        zeros = address(_ZEROS)
        for block in image.blocks[len(self.blocks) :]:
            arena[(block + Block.start) // 8] = zeros
        self.arena, self.blocks, self.slots = arena, image.blocks[:], self.slots + slots

    def address(self, job: str) -> int:
        """That of a kernel which every program has."""
        return self.addresses[self._image.shared[job]]

    def release(self, words: "array[int]", blocks: "array[int]") -> None:
        self.kernels["release"](address(words), address(blocks), len(blocks), 0)


def address(words: "array[int]") -> int:
    return words.buffer_info()[0]


class Arena:
    """It must be made, and catch up, while the machine is not growing."""

    def __init__(self, image: Image, machine: ImageCode, limits: Limits) -> None:
        self._tables, self.machine, self.limits = image.tables, machine, limits
        self.words, self._blocks, self.slots = machine.arena[:], machine.blocks[:], machine.slots
        self._base, self.drive = address(self.words), machine.kernels["drive"]
        self[Context.rounds_left] = ENDLESS
        self[Context.memory_left], self[Context.limit] = min(limits.memory, ENDLESS), ENDLESS
        self[Context.fuel] = self[Context.full_fuel] = FUEL
        self.close = weakref.finalize(self, machine.release, self.words, self._blocks)

    def __getitem__(self, offset: int) -> int:
        return self.words[offset // 8]

    def __len__(self) -> int:
        return 8 * len(self.words)

    def __setitem__(self, offset: int, value: int) -> None:
        self.words[offset // 8] = value

    def catch_up(self) -> None:
        """Add the machine's new steps and tables. The arena may move, so no kernel may be running on it."""
        machine = self.machine
        self.words.extend(machine.arena[len(self.words) :])
        self._blocks.extend(machine.blocks[len(self._blocks) :])
        for offset, kernel in machine.slots[len(self.slots) :]:
            self[offset] = kernel
        self._base, self.slots = address(self.words), machine.slots
        self[Context.buffer] = machine.arena[Context.buffer // 8]

    def copy(self, changes: Mapping[int, int]) -> "array[int]":
        """The copy shares the blocks."""
        words = self.words[:]
        for offset, value in changes.items():
            words[offset // 8] = value
        return words

    def borrow(self, owner: "Arena", table: str) -> None:
        """Read a finished table of another arena. Its blocks get no size here, so that they are not freed."""
        offset, layout, blocks = self._tables[table]
        end = offset + key_offsets(layout)[-1]
        self.words[offset // 8 : end // 8] = owner.words[offset // 8 : end // 8]
        for block in blocks:
            if offset <= block < end:
                self[block + Block.bytes] = 0

    def address(self, offset: int) -> int:
        return self._base + offset

    def has(self, table: str) -> bool:
        return table in self._tables and self._tables[table].offset < len(self)

    def count(self, table: str) -> int:
        return self[self._tables[table].offset + Table.count]

    def set(self, table: str, field: int, value: int) -> None:
        self[self._tables[table].offset + field] = value

    def rows_address(self, table: str) -> int:
        return self[self._tables[table].offset + Table.rows]

    def read(self, table: str, start: int, end: int) -> "array[int]":
        """Some rows of a table whose fields are all words."""
        size = 8 * len(self._tables[table].layout.widths)
        return array("q", self.copy_of(self.rows_address(table) + start * size, (end - start) * size))

    def copy_of(self, start: int, size: int) -> bytes:
        if not self.close.alive:
            raise ValueError("the database is closed")
        return ctypes.string_at(start, size)

    def insert(self, table: str, words: "array[int]", count: int, host: Callable[..., int]) -> None:
        offset = self._tables[table].offset
        self.call(jit.Entry(self[offset + Table.insert]), host, self._base + offset, address(words), count)

    def insert_columns(self, table: str, columns: "list[array[int]]", host: Callable[..., int]) -> None:
        (offset, layout, _), total = self._tables[table], len(columns[0])
        if any(len(column) != total for column in columns):
            raise ValueError(f"the columns of {table} differ in length")
        job = array("q", [8, -1 if layout.packed is None else layout.packed, len(layout.widths)])
        job.extend(map(address, columns))
        self.call(self.machine.kernels["load"], host, self._base + offset, address(job), total)

    def insert_entries(self, table: int, start: int, count: int, host: Callable[..., int]) -> None:
        """Insert what lies at an address, in the form that insertion takes, into the table at an offset."""
        size = 8 * self[table + Table.inputs]
        job = array("q", [size, -1, size // 8, *range(start, start + size, 8)])
        self.call(self.machine.kernels["load"], host, self._base + table, address(job), count)

    def run_shared(self, job: str, *args: int) -> None:
        """A kernel that only polls. It may run while another one waits for Python."""
        host = self[Context.host]
        self.call(self.machine.kernels[job], lambda _: 0, *args)
        self[Context.host] = host

    def run_step(self, step: int, host: Callable[..., int]) -> None:
        self[Context.step] = step
        self.call(jit.Entry(self[step + ScheduledCall.kernel]), host, self._base + step + ScheduledCall.size, 0, 0)

    def run(self, steps: "array[int]", loop: int, host: Callable[..., int]) -> None:
        """Run steps, and then those from `loop` on until a round makes no progress."""
        self.words[_HOST] = id(host)
        status = self.drive(self._base, *steps.buffer_info(), loop)
        if status and status != memory.AT_SIZE_LIMIT:
            raise self._failure(status)

    def limit_rounds(self, bounded: bool) -> None:
        self[Context.rounds_left] = min(self.limits.rounds, ENDLESS) if bounded else ENDLESS

    def charge(self, size: int) -> None:
        """Count memory that Python has taken for the evaluation."""
        self[Context.memory_left] -= size
        if self[Context.memory_left] < 0:
            raise self._failure(memory.OVER_MEMORY_LIMIT)

    def release(self, table: str) -> None:
        self.machine.release(self.words, array("q", filter(len(self).__gt__, self._tables[table].blocks)))
        self.set(table, Table.count, 0)

    def reset(self, table: str, contents: str | None = None) -> None:
        """Empty a table. If another one has `contents` for it, that hands them over and is left empty instead."""
        offset, layout, _ = self._tables[table]
        start, size = offset // 8, key_offsets(layout)[-1] // 8
        self.release(table)
        if contents:
            source = self._tables[contents].offset // 8
            self.words[start : start + size], start = self.words[source : source + size], source
        self.words[start : start + size] = self.machine.arena[start : start + size]

    def call(self, kernel: Callable[..., int], host: Callable[..., int], *args: int) -> None:
        self.words[_HOST] = id(host)
        if status := kernel(self._base, *args):
            raise self._failure(status)

    def _failure(self, status: int) -> Halt:
        rounds, megabytes = self.limits.rounds, self.limits.memory >> 20
        return {
            memory.TOO_MANY_ROUNDS: NoFixpoint(
                f"this rule still derives new rows after {rounds:,} rounds; if it does end, raise --max-rounds"
            ),
            memory.OVER_MEMORY_LIMIT: Halt(
                f"this rule takes the evaluation past {megabytes:,} MB; if it does end, raise --max-memory"
            ),
            memory.OUT_OF_MEMORY: Halt("out of memory in this rule"),
            memory.KEY_TAKEN: Halt("two different rows agree on a choice domain, which in a shipped relation is a key"),
            memory.NO_SYMBOL: no_symbol(self[Context.stray]),
            memory.DIVISION_BY_ZERO: Halt("division by zero in this rule"),
        }[status]
