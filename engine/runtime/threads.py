"""Shares the loops of one long-running rule among threads. relations.py sets this up if given more than one thread.

Each thread takes a range of the outermost loop, on a copy of the arena, which holds the tables' headers but not their
rows. The tables are only read: insertion puts rows aside, without those that the table already has. Between such waves,
what was put aside is inserted: by all threads if there are many rows and the table is a plain set (see claiming.py),
and else by the main one.
"""

import functools
import itertools
import time
from array import array
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait

from ..codegen import jit
from ..codegen.memory import CANCELLED, ENDLESS, FILTER, PUT_ASIDE, Block, Context, ScheduledCall, Table
from ..plan.layout import Layout
from .arena import Arena, address
from .claiming import SharedTable, can_be_claimed
from .loaded import LoadedImage, Planned
from .running import Split

_POLLS_BEFORE_SHARING = 4
_RANGES_TO_A_THREAD = 4
_SECONDS_TO_A_WAVE = 0.02
_BYTES_TO_A_RANGE = 32 << 20
_ROWS_WORTH_SHARING = 1 << 14
_MOSTLY = 0.6
"""If the main thread inserts alone, and that takes this share of a wave, threads gain less than they cost."""


class Team:
    def __init__(
        self, loaded: LoadedImage, arena: Arena, host: Callable[..., int], review: Callable[[int], int], threads: int
    ) -> None:
        self._loaded, self._review, self.size = loaded, review, threads
        self._arena, self._host, self.pool = arena, host, ThreadPoolExecutor(threads)
        self._ranges, self._share = threads * _RANGES_TO_A_THREAD, self._finish_step
        arena[Context.polls_before_sharing], arena[Context.share] = _POLLS_BEFORE_SHARING, id(self._share)

    def close(self) -> None:
        self._arena[Context.polls_before_sharing] = 0
        self.pool.shutdown()

    def split(self, plans: list[Planned], repacked: Mapping[str, str]) -> Split | None:
        from .parts import PartedRecursion

        parts = PartedRecursion(self._loaded, self._arena, plans, repacked)
        return functools.partial(parts.finish, self.pool, self.size) if parts.ways else None

    def _finish_step(self, step: int) -> int:
        """Native code calls this when a step has paused."""
        arena = self._arena
        try:
            self._share_out(step)
        finally:
            arena[Context.first], arena[Context.limit], arena[Context.polls_before_sharing] = (
                0,
                ENDLESS,
                _POLLS_BEFORE_SHARING,
            )
        return 0

    def _share_out(self, step: int) -> None:
        arena, mode = self._arena, FILTER
        first, end, table = arena[Context.reached], arena[Context.extent], arena[Context.head]
        size, arena[Context.polls_before_sharing] = max(first, 1), 0
        while first < end:
            size = min(size, -((first - end) // self._ranges))
            starts = range(first, min(end, first + size * self._ranges), size)
            began, before = time.perf_counter(), arena[table + Table.count] + arena[table + Table.dirty_count]
            offered, inserting = self._wave(step, table, starts, mode)
            gained = arena[table + Table.count] + arena[table + Table.dirty_count] - before
            first, mode = starts[-1] + size, FILTER if gained * 2 < offered else PUT_ASIDE
            seconds = time.perf_counter() - began
            size = max(1, int(size * min(2, _SECONDS_TO_A_WAVE / seconds)))
            is_serial = not can_be_claimed(self._layout(table))
            if is_serial and inserting > seconds * _MOSTLY and seconds > _SECONDS_TO_A_WAVE / 2:
                self._alone(step, first, end)
                break

    def _alone(self, step: int, first: int, end: int) -> None:
        self._arena[Context.first], self._arena[Context.limit] = first, end
        self._arena.run_step(step, self._host)

    def _insert(self, table: int, copies: "list[array[int]]") -> None:
        """Insert what the threads have put aside."""
        arena, layout = self._arena, self._layout(table)
        pieces = [(copy[(Context.aside + Block.start) // 8], copy[Context.aside_count // 8]) for copy in copies]
        if can_be_claimed(layout) and sum(count for _, count in pieces) >= _ROWS_WORTH_SHARING:
            SharedTable(self._loaded, arena, table, layout).insert(pieces, self.pool, self.size, self._host)
        else:
            for words, count in pieces:
                arena.insert_entries(table, words, count, self._host)
        arena[Context.derived] += sum(copy[Context.derived // 8] for copy in copies)

    def _layout(self, table: int) -> Layout:
        return next(stored.layout for stored in self._loaded.image.tables.values() if stored.offset == table)

    def _wave(self, step: int, table: int, starts: range, mode: int) -> tuple[int, float]:
        """Returns the number of entries that the join produced, and the seconds that inserting them took."""
        arena, kernel = self._arena, jit.Unlocked(self._arena[step])
        settings = {Context.worker: mode, Context.memory_left: _BYTES_TO_A_RANGE, Context.derived: 0}
        copies = [arena.copy(settings | {Context.first: n, Context.limit: n + starts.step}) for n in starts]
        running: list[Future[int]] = []

        def work(copy: "array[int]") -> int:
            return int(kernel(address(copy), address(copy) + step + ScheduledCall.size, 0, 0))

        try:
            running += (self.pool.submit(work, copy) for copy in copies)
            failures, began = [future.result() for future in running], time.perf_counter()
            finished = [copy for copy, failed in zip(copies, failures, strict=True) if not failed]
            self._insert(table, finished)
            for start in itertools.compress(starts, failures):
                # It has put too much aside, or met an error that the main thread will now meet too.
                self._alone(step, start, start + starts.step)
            inserting, arena[Context.reached] = time.perf_counter() - began, starts[-1]
            self._review(sum(copy[Context.polls // 8] for copy in copies))
            return sum(copy[Context.offered // 8] for copy in copies), inserting
        finally:
            for copy in copies:
                copy[Context.worker // 8] = CANCELLED
            wait(running)
            for copy in copies:
                arena.machine.release(copy, array("q", [Context.aside]))
