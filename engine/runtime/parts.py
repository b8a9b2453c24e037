"""Finishes a long run of recursive rules on several threads, if its rows fall into independent parts.

Liveness is an example, as the rows of one register never depend on those of another. plan/splitting.py finds a column
like that of the register, and threads.py calls this module to deal the rows out by it.

A part is a little evaluation of its own. Its arena, or working memory, borrows the finished tables, and starts with its
share of the rows that the recursion has so far. It inserts, indexes and changes plans by itself. At the end the rows
are put together.
"""

from array import array
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor, Future, as_completed, wait

from ..codegen import jit
from ..codegen.image import Task
from ..codegen.memory import Context
from ..codegen.operands import POLL, SYMBOLS
from ..diagnostics import Error
from ..plan.layout import Layout
from ..plan.simplify import Simple
from ..plan.splitting import splitting_columns
from .arena import Arena, Halt, address
from .loaded import LoadedImage, Planned
from .running import Runner

_LARGEST_SHARE = 0.75
"""If one part would get more of the rows, threads gain too little."""


class _Cancelled(Exception):
    pass


class PartedRecursion:
    def __init__(
        self, loaded: LoadedImage, arena: Arena, plans: Sequence[Planned], repacked: Mapping[str, str]
    ) -> None:
        """`plans` are those of the recursive tasks."""
        self._loaded, self._arena, self._plans = loaded, arena, plans
        self._tasks: list[Task] = list({plan.task.number: plan.task for plan in plans}.values())
        tables = (repacked.get(name, name) for name in loaded.image.strata[self._tasks[0].stratum].relations)
        self._layouts: dict[str, Layout] = {name: loaded.image.tables[name].layout for name in tables}
        self._parts: list[Arena] = []
        self._is_cancelled = False
        self.ways = self._ways()
        """The columns that the rows could be dealt out by."""

    def _ways(self) -> list[dict[str, int]]:
        with self._loaded.lock:
            definitions = [self._loaded.linker.definition(task) for task in self._tasks]
        clauses = [definition for definition in definitions if isinstance(definition, Simple)]
        if len(clauses) < len(definitions) or any(task.is_fixed for task in self._tasks):
            return []
        return list(splitting_columns(clauses, self._layouts))

    def finish(self, pool: Executor, threads: int) -> bool:
        """False if the recursion is still as it was, because no column deals its rows out evenly, or a part has failed.

        The main thread then goes on alone. It meets that error too, unless the part only lacked memory.
        """
        try:
            try:
                if not any(self._deal(columns, threads) for columns in self.ways):
                    return False
                self._run(pool)
            except (Error, Halt):
                return False
            self._gather()
            return True
        finally:
            self._close_parts()

    def _deal(self, columns: Mapping[str, int], threads: int) -> bool:
        """Make the parts, and tell whether their shares are even enough."""
        self._close_parts()
        is_packed = {name: self._layouts[name].packed == column for name, column in columns.items()}
        for number in range(threads):
            self._parts.append(part := self._new_part(threads))
            for name, column in columns.items():
                shift = 6 if any(is_packed.values()) and not is_packed[name] else 0
                self._transfer(name, self._arena, part, [column, shift, number, threads])
        sizes = [sum(map(part.count, self._layouts)) for part in self._parts]
        return max(sizes) <= _LARGEST_SHARE * sum(sizes)

    def _new_part(self, threads: int) -> Arena:
        loaded, owner = self._loaded, self._arena
        with loaded.lock:
            part = Arena(
                loaded.image, loaded.machine, owner.limits._replace(memory=owner[Context.memory_left] // threads)
            )
        for name in {SYMBOLS.name}.union(*(task.positive + task.others for task in self._tasks)):
            part.borrow(owner, name)
        part[Context.store] = owner[Context.store]
        return part

    def _transfer(self, table: str, source: Arena, target: Arena, selection: list[int]) -> None:
        """`selection` has the fields of a `PartSelection` in codegen/parts.py, but for its table."""
        offset = self._loaded.image.tables[table].offset
        job, kernel = array("q", [source.address(offset), *selection]), self._loaded.kernel("parts.transfer_kernel")
        target.call(jit.Entry(kernel), self._host, target.address(offset), address(job), 0)

    def _run(self, pool: Executor) -> None:
        running: list[Future[None]] = []
        try:
            for part in self._parts:
                running.append(pool.submit(_PartRunner(self._loaded, part, self._host).run_plans, self._plans))
            for future in as_completed(running):
                future.result()
        finally:
            self._is_cancelled = not all(future.done() for future in running)
            wait(running)

    def _gather(self) -> None:
        while self._parts:
            for name in self._layouts:
                self._transfer(name, self._parts[-1], self._arena, [0, 0, 0, 1])
            self._parts.pop().close()

    def _close_parts(self) -> None:
        while self._parts:
            self._parts.pop().close()

    def _host(self, _call: int) -> int:
        """A part only ever polls."""
        if self._is_cancelled:
            raise _Cancelled
        return 0


class _PartRunner(Runner):
    def run_plans(self, plans: Sequence[Planned]) -> None:
        loaded, arena = self._loaded, self._arena
        arena[Context.locked_drive] = loaded.machine.address("drive")
        arena[Context.locked_poll], arena[Context.poll] = (
            arena[Context.poll],
            loaded.kernel("parts.locking_poll_kernel"),
        )
        arena.drive = jit.Entry(loaded.kernel("parts.unlocked_drive_kernel"))
        self.may_repack = False  # The rows must fit the table that they go back to.
        self._finish(loaded.schedule(list(plans)))

    def review(self, polls: int) -> int:
        self._host(POLL)
        return super().review(polls)
