"""Generates the native support functions that every compiled program has, and defines `Kernel`, the base of the others.

The main one is the driver, `drive`, which calls the code of a group of rules until they derive nothing new. The rest
allocate and free memory, enforce `.limitsize`, and call Python now and then so that it can handle Ctrl-C.
"""

import mmap
from collections.abc import Iterator

from .emit import Code, Value, Word
from .memory import (
    AT_SIZE_LIMIT,
    BATCH,
    CANCELLED,
    DONE,
    ONCE,
    OUT_OF_MEMORY,
    OVER_MEMORY_LIMIT,
    RAISED,
    TOO_MANY_ROUNDS,
    Block,
    Context,
    ScheduledCall,
    Table,
)
from .operands import POLL

_HUGE = 4 << 20
_CACHE_LINE = 64


class Kernel(Code):
    """A function whose first parameter is the arena. For a step, the second is the step's own operands."""

    def __init__(self) -> None:
        super().__init__()
        self.arena = self.parameters[0]
        self.context = Context(self.arena)
        self.calls_python = False

    def operand(self, position: int) -> Value:
        with self.at_entry():
            return self.load(self.parameters[1] + 8 * position)

    def resize(self, block: Value, size: Word, clear: bool = False) -> None:
        self.run(self.context.resize, self.arena, block, size, int(clear))

    def reserve(self, block: Block, size: Value) -> None:
        with self.when(size > block.bytes, rare=True):
            self.resize(block.address, size * 2)

    def batches(self, count: Value) -> Iterator[tuple[Value, Value]]:
        """Yields, inside a loop, the position and the size of a batch."""
        with self.each(0, (count + (BATCH - 1)) >> (BATCH.bit_length() - 1)) as number:
            first = number * BATCH
            yield first, self.select(count - first < BATCH, count - first, BATCH)

    def host(self, function: Word, *args: Value, callee: Value | None = None) -> Value:
        """Call Python. An exception, Ctrl-C included, unwinds the kernels and reaches whoever started them."""
        self.calls_python = True
        name = f"@format{len(args)}"
        self.declarations[name] = f'{name} = private constant [{len(args) + 2} x i8] c"{"L" * (len(args) + 1)}\\00"'
        words = [f"i64 {callee or self.context.host}", f"ptr {name}", *(f"i64 {arg}" for arg in (function, *args))]
        result = self.call("i64", "PyObject_CallFunction", *words, signature="i64, ptr, ...")
        self.fail_if(result.eq(0), RAISED)
        value = self.call("i64", "PyLong_AsLongLong", f"i64 {result}")
        self.call("void", "Py_DecRef", f"i64 {result}")
        return value

    def tick(self, in_join: bool = False) -> None:
        """Count a loop iteration. Now and then, let Python handle signals and run its other threads.

        In the loops of a join, all tables are whole. So there Python may also stop the step, to run another plan.
        """
        self.context.fuel = fuel = self.context.fuel - 1
        with self.when(fuel < 0, rare=True):
            self.run(self.context.poll, self.arena, int(in_join))


def poll() -> Code:
    """(in_join): what a kernel calls every so many loop iterations, so that Python can handle Ctrl-C.

    in a worker thread: fail if it has been cancelled, and otherwise return
    if a join that threads could share has run long enough: have its outermost loop pause
    call Python, which inside a join may also stop it for a better plan
    """
    code = Kernel()
    context = code.context
    context.fuel = context.full_fuel
    with code.when(context.worker.ne(0)):
        context.polls += 1
        code.finish(code.select(context.worker.eq(CANCELLED), RAISED, 0))
    with code.when(context.polls_left.ne(0)):
        context.polls_left -= 1
        context.limit = code.select(context.polls_left.eq(0), 0, context.limit)
    with code.when(code.select(code.parameters[1].eq(0), 0, context.review).ne(0)):
        code.host(1, callee=context.review)
        code.finish(0)
    code.host(POLL)
    return code


def resize() -> Code:
    """(block, size, clear): change a block's size, keeping its contents or zeroing it."""
    code = Kernel()
    _, address, size, clear = code.parameters
    block = Block(address)
    left = code.context.memory_left + block.bytes - size
    code.fail_if(left < 0, OVER_MEMORY_LIMIT)
    old = code.select(block.bytes.eq(0), 0, block.start)
    new = code.cell(0)
    with code.when(clear.ne(0)):
        code.call("void", "free", f"i64 {old}")
        block.bytes = 0
        whole_lines = (size + (_CACHE_LINE - 1)) & -_CACHE_LINE
        new.set(code.call("i64", "aligned_alloc", f"i64 {_CACHE_LINE}", f"i64 {whole_lines}"))
    with code.when(clear.eq(0)):
        new.set(code.call("i64", "realloc", f"i64 {old}", f"i64 {size}"))
    start = new.get()
    code.fail_if(start.eq(0), OUT_OF_MEMORY)
    block.start, block.bytes = start, size
    code.context.memory_left = left
    if hasattr(mmap, "MADV_HUGEPAGE"):
        with code.when(size > _HUGE - 1):
            slack = start & (mmap.PAGESIZE - 1)
            code.call("i32", "madvise", f"i64 {start - slack}", f"i64 {size + slack}", f"i32 {mmap.MADV_HUGEPAGE}")
    with code.when(clear.ne(0)):
        code.call("i64", "memset", f"i64 {start}", "i32 0", f"i64 {size}")
    return code


def release() -> Code:
    """(blocks, count): free the blocks at some offsets."""
    code = Kernel()
    _, offsets, count, _ = code.parameters
    with code.each(0, count) as number:
        block = Block(code.arena + code.load(offsets + number * 8))
        with code.when(block.bytes.ne(0)):
            code.call("void", "free", f"i64 {block.start}")
            code.context.memory_left += block.bytes
            block.bytes = 0
    return code


def size_limit() -> Code:
    """The step (table, rows) that ends a recursion once a table has so many rows."""
    code = Kernel()
    code.fail_if(code.operand(1) <= Table(code.arena + code.operand(0)).count, AT_SIZE_LIMIT)
    return code


def drive() -> Code:
    """(steps, count, loop): evaluate a stratum, which is a group of relations that depend on each other.

    run steps[:loop]
    repeat:
        run steps[loop:]
        stop if none of them has reported progress
        fail if that was the last round that the limit allows
    """
    code = Kernel()
    _, steps, count, loop = code.parameters
    context, first = code.context, code.cell(0)
    with code.loop() as done:
        with code.each(first.get(), count) as number:
            context.progress = code.select(number.eq(loop), 0, context.progress)
            context.step = offset = code.load(steps + number * 8)
            step = ScheduledCall(code.arena + offset)
            with code.when(step.state.ne(DONE)):
                context.extent = 0
                code.run(step.kernel, code.arena, step.address + ScheduledCall.size)
                with code.when(context.limit.eq(0), rare=True):
                    code.host(offset, callee=context.share)
                step.state = code.select(step.state.eq(ONCE), DONE, step.state)
                with code.when(context.watch.ne(0), rare=True):
                    code.host(offset, callee=context.watch)
            code.tick()
        code.branch_unless(code.select(loop < count, context.progress, 0).ne(0), done)
        context.rounds_left -= 1
        code.fail_if(context.rounds_left < 0, TOO_MANY_ROUNDS)
        first.set(loop)
    return code
