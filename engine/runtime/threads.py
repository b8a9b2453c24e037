"""Shares a long join among threads.

Each thread takes a range of the outermost loop, on a copy of the arena. There the tables are only read: insertion puts
rows aside, without those that the table already has. Between such waves, the main thread inserts what was put aside.
"""

import time
from array import array
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait

from ..codegen import jit
from ..codegen.memory import CANCELLED, ENDLESS, PUT_ASIDE, SIFT, Block, Call, Context, Table
from .arena import Arena, address

_PATIENCE = 4
_RANGES_TO_A_THREAD = 4
_SECONDS_TO_A_WAVE = 0.02
_BYTES_TO_A_RANGE = 32 << 20
_MOSTLY = 0.6
"""If inserting takes this share of a wave, threads gain less than they cost."""


class Team:
    def __init__(self, arena: Arena, host: Callable[..., int], review: Callable[[int], int], threads: int) -> None:
        self._review = review
        self._arena, self._host, self._pool = arena, host, ThreadPoolExecutor(threads)
        self._ranges, self._share = threads * _RANGES_TO_A_THREAD, self._finish_step
        arena[Context.patience], arena[Context.share] = _PATIENCE, id(self._share)

    def close(self) -> None:
        self._arena[Context.patience] = 0
        self._pool.shutdown()

    def _finish_step(self, step: int) -> int:
        """Native code calls this when a step has paused."""
        arena = self._arena
        try:
            self._share_out(step)
        finally:
            arena[Context.first], arena[Context.limit], arena[Context.patience] = 0, ENDLESS, _PATIENCE
        return 0

    def _share_out(self, step: int) -> None:
        arena, mode = self._arena, SIFT
        first, end, table = arena[Context.reached], arena[Context.extent], arena[Context.head]
        size, arena[Context.patience] = max(first, 1), 0
        while first < end:
            size = min(size, -((first - end) // self._ranges))
            starts = range(first, min(end, first + size * self._ranges), size)
            began, before = time.perf_counter(), arena[table + Table.count] + arena[table + Table.dirty_count]
            offered, inserting = self._wave(step, table, starts, mode)
            gained = arena[table + Table.count] + arena[table + Table.dirty_count] - before
            first, mode = starts[-1] + size, SIFT if gained * 2 < offered else PUT_ASIDE
            seconds = time.perf_counter() - began
            size = max(1, int(size * min(2, _SECONDS_TO_A_WAVE / seconds)))
            if inserting > seconds * _MOSTLY and seconds > _SECONDS_TO_A_WAVE / 2:
                self._alone(step, first, end)
                break

    def _alone(self, step: int, first: int, end: int) -> None:
        self._arena[Context.first], self._arena[Context.limit] = first, end
        self._arena.run_step(step, self._host)

    def _wave(self, step: int, table: int, starts: range, mode: int) -> tuple[int, float]:
        """Returns the number of entries that the join produced, and the seconds that inserting them took."""
        arena, kernel = self._arena, jit.Unlocked(self._arena[step])
        settings = {Context.worker: mode, Context.memory_left: _BYTES_TO_A_RANGE, Context.derived: 0}
        copies = [arena.copy(settings | {Context.first: n, Context.limit: n + starts.step}) for n in starts]
        running: list[Future[int]] = []

        def work(copy: "array[int]") -> int:
            return int(kernel(address(copy), address(copy) + step + Call.size, 0, 0))

        try:
            running += (self._pool.submit(work, copy) for copy in copies)
            failures, began = [future.result() for future in running], time.perf_counter()
            for copy, start, failed in zip(copies, starts, failures, strict=True):
                if failed:  # It has put too much aside, or met an error that the main thread will now meet too.
                    self._alone(step, start, start + starts.step)
                else:
                    aside = copy[(Context.aside + Block.start) // 8]
                    arena.insert_entries(table, aside, copy[Context.aside_count // 8], self._host)
                    arena[Context.derived] += copy[Context.derived // 8]
            inserting, arena[Context.reached] = time.perf_counter() - began, starts[-1]
            self._review(sum(copy[Context.polls // 8] for copy in copies))
            return sum(copy[Context.offered // 8] for copy in copies), inserting
        finally:
            for copy in copies:
                copy[Context.worker // 8] = CANCELLED
            wait(running)
            for copy in copies:
                arena.machine.release(copy, array("q", [Context.aside]))
