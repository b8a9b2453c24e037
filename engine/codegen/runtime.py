"""What all kernels have in common, and the kernels that every program has."""

import mmap

from .emit import Code, Value, Word
from .memory import CANCELLED, OUT_OF_MEMORY, OVER_MEMORY_LIMIT, RAISED, TOO_MANY_ROUNDS, Block, Context
from .operands import POLL

_FUEL = 1 << 16
_HUGE = 4 << 20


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

    def tick(self) -> None:
        """Count a loop iteration. Now and then, let Python handle signals and run its other threads."""
        self.context.fuel = fuel = self.context.fuel - 1
        with self.when(fuel < 0, rare=True):
            self.run(self.context.poll, self.arena)


def poll() -> Code:
    code = Kernel()
    context = code.context
    context.fuel = _FUEL
    with code.when(context.worker.ne(0)):
        code.finish(code.select(context.worker.eq(CANCELLED), RAISED, 0))
    with code.when(context.polls_left.ne(0)):
        context.polls_left -= 1
        context.limit = code.select(context.polls_left.eq(0), 0, context.limit)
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
        new.set(code.call("i64", "calloc", f"i64 {size}", "i64 1"))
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


def drive() -> Code:
    """(steps, count, rounds): run a list of steps, again and again while any of them reports progress."""
    code = Kernel()
    _, steps, count, rounds = code.parameters
    with code.each(0, rounds):
        code.context.progress = 0
        with code.each(0, count) as number:
            code.context.step = offset = code.load(steps + number * 8)
            step = code.arena + offset
            code.run(code.load(step), code.arena, step + 8)
            with code.when(code.context.limit.eq(0), rare=True):
                code.host(offset, callee=code.context.share)
            code.tick()
        with code.when(code.context.progress.eq(0)):
            code.finish(0)
    code.finish(TOO_MANY_ROUNDS)
    return code
