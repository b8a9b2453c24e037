"""Lets several threads insert rows into one table together, each by claiming slots of its hash index.

Threads that run a rule put their new rows aside. When there are many, threads.py inserts them with `SharedTable`, as
finding each row's slot is most of the cost and would otherwise be left to one thread. This module only calls the native
code. codegen/claiming.py generates that, and describes the steps.
"""

import functools
from array import array
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, wait

from ..codegen import jit
from ..codegen.claiming import Claims
from ..codegen.memory import HashIndex, Table, key_offsets
from ..plan.layout import Layout
from .arena import Arena, address
from .loaded import LoadedImage


def can_be_claimed(layout: Layout) -> bool:
    """Whether rows with one key are all the same, so that it does not matter which of them stays."""
    is_plain = not (layout.merge or layout.subsumable or layout.numbered)
    return is_plain and layout.keys == (tuple(range(len(layout.widths))),)


class SharedTable:
    def __init__(self, loaded: LoadedImage, arena: Arena, offset: int, layout: Layout) -> None:
        self._arena, self._offset, self._index = arena, offset, offset + key_offsets(layout)[0]
        self._append = jit.Entry(loaded.kernel("claiming.append_kernel", layout))
        self._claim = jit.Unlocked(loaded.kernel("claiming.claim_kernel", layout))
        self._close_gaps = jit.Entry(loaded.kernel("claiming.close_gaps_kernel", layout))

    def insert(self, pieces: Sequence[tuple[int, int]], pool: Executor, threads: int, host: Callable[..., int]) -> None:
        """Each piece is the address and the number of some rows, in the form that insertion takes."""
        arena, table = self._arena, self._arena.address(self._offset)
        old, shape = arena[self._offset + Table.count], arena[self._index + HashIndex.shape]
        for words, count in pieces:
            arena.call(self._append, host, table, words, count)
        if (
            arena[self._index + HashIndex.shape] != shape
        ):  # These go first, as a row must not lose its slot to a later one.
            self._claim_slots(range(old), array("q"), pool, threads)
        new = range(old, arena[self._offset + Table.count])
        repeats = array("q", [0]) * len(new)
        for claims in reversed(self._claim_slots(new, repeats, pool, threads)):
            arena.call(self._close_gaps, host, table, address(claims), 0)

    def _claim_slots(self, rows: range, repeats: "array[int]", pool: Executor, threads: int) -> "list[array[int]]":
        """Returns the `Claims` of each thread. `repeats` may be empty for rows that are known to differ."""
        size, table = max(1, -(-len(rows) // threads)), self._arena.address(self._offset)
        jobs = []
        for first in rows[::size]:
            jobs.append(job := array("q", bytes(Claims.size)))
            job[Claims.first // 8], job[Claims.end // 8] = first, min(rows.stop, first + size)
            job[Claims.repeats // 8] = address(repeats) + 8 * (first - rows.start)
        _run_all(pool, [functools.partial(self._claim, 0, table, address(job), 0) for job in jobs])
        return jobs


def _run_all(pool: Executor, jobs: Sequence[Callable[[], int]]) -> None:
    """Even after Ctrl-C this waits for them, as they use memory that would then be freed."""
    running = []
    try:
        for job in jobs:
            running.append(pool.submit(job))
        wait(running)
    finally:
        wait(running)
