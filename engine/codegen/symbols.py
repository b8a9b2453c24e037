"""Generates the kernels that number symbols: those of fact files, and those that the common functors make.

Their texts lie in the context's `store`, one after the other, and a symbol is the number of its row in `SYMBOLS`.
Python numbers symbols too, in runtime/symbols.py. Either side catches up with the other before it adds one.
"""

from .comparing import byte_order, text_of
from .emit import Cell, Code, Value
from .memory import BATCH, Block, Context
from .operands import CATCH_UP, SYMBOLS
from .runtime import Kernel
from .tables import MULTIPLIER, Rows
from .text import LONGEST_NUMBER, SLACK, copy_text, write_decimal

_START, _LENGTH = 1, 2
_HIGH_BITS = 0x8080808080808080 - (1 << 64)


class _SymbolKernel(Kernel):
    def __init__(self) -> None:
        super().__init__()
        self.rows = Rows(self, SYMBOLS.layout, self.arena + self.context.symbols)

    def catch_up(self) -> None:
        with self.when(self.rows.table.count < self.context.python_symbols, rare=True):
            self.host(CATCH_UP)

    def text_of(self, word: Value) -> tuple[Value, Value]:
        return text_of(self, word)

    def skip(self, cursor: Cell, end: Value, most: Value) -> Value:
        """Move over some characters of UTF-8, or over all if `most` is negative, and count them."""
        count = self.cell(0)
        with self.loop() as not_ascii:  # ASCII goes by 8 characters at a time.
            left, wanted = end - cursor.get(), most - count.get()
            step = self.select(wanted.below(left), wanted, left)
            self.need((step := self.select(step < 8, step, 8)) > 0, not_ascii)
            self.need(((self.load(cursor.get()) & _HIGH_BITS) << (self.word(64) - step * 8)).eq(0), not_ascii)
            cursor.set(cursor.get() + step)
            count.set(count.get() + step)
        with self.loop() as done:
            self.need(cursor.get() < end, done)
            self.need(count.get().ne(most), done)
            ones = self.count_bits("ctlz", ~(self.load(start := cursor.get(), 1) << 56))
            with self.loop() as whole:  # A first byte starts with as many ones as its character has bytes.
                cursor.set(following := cursor.get() + 1)
                self.need(following - start < ones, whole)
                self.need(following < end, whole)
                self.need((self.load(following, 1) >> 6).eq(2), whole)
            count.set(count.get() + 1)
        return count.get()

    def room(self, length: Value | int) -> Value:
        """Where the next symbol's text goes. The store may move."""
        self.reserve(Block(self.arena + Context.store), self.context.stored + length + SLACK)
        return self.context.store + self.context.stored

    def number(self, hashed: Value, start: Value, length: Value, is_new: bool = False) -> Value:
        """A text whose hash another one has taken tries the next. There must be room for it."""
        rows, context, key, found = self.rows, self.context, self.cell(hashed), self.cell(0)
        with self.loop() as done:
            before = rows.table.count
            found.set(rows.intern([key.get(), context.stored, length]))
            with self.when(found.get().eq(before)):
                self.call("i64", "memmove", f"i64 {context.store + context.stored}", f"i64 {start}", f"i64 {length}")
                context.stored += length
                self.jump(done)
            if not is_new:
                with self.when(rows.get(at := rows.at(found.get()), _LENGTH).eq(length)):
                    known = context.store + rows.get(at, _START)
                    self.need(byte_order(self, known, start, length).ne(0), done)
            key.set(key.get() + 1)
        return found.get()

    def hash(self, start: Value, end: Value) -> Value:
        state, cursor = self.cell(end - start), self.cell(start)
        with self.loop() as done:
            self.need((left := end - cursor.get()) > 0, done)
            word = self.load(cursor.get()) << self.select(left < 8, self.word(64) - left * 8, 0)
            state.set((state.get() ^ state.get().shift_unsigned(29) ^ word) * MULTIPLIER)
            cursor.set(cursor.get() + 8)
        return state.get()


def lines_kernel() -> Code:
    """(text, count, out): the symbol of each line. Python has let this side catch up."""
    code = _SymbolKernel()
    _, text, count, out = code.parameters
    batch, done, cursor = code.stack(3 * BATCH), code.cell(0), code.cell(text)
    with code.loop() as finished:
        code.need(done.get() < count, finished)
        size, first = code.select(count - done.get() < BATCH, count - done.get(), BATCH), cursor.get()
        with code.each(0, size) as number:
            start = cursor.get()
            end = code.call("i64", "memchr", f"i64 {start}", "i32 10", f"i64 {1 << 40}")
            code.write(batch + number * 24, [code.hash(start, end), start, end - start])
            cursor.set(end + 1)
        code.room(cursor.get() - first)
        code.rows.prefetch(size, lambda number: [code.load(batch + number * 24)])
        with code.each(0, size) as number:
            hashed, start, length = (code.load(batch + number * 24 + 8 * field) for field in range(3))
            code.store(out + (done.get() + number) * 8, code.number(hashed, start, length))
        done.set(done.get() + size)
    return code


def adopt_kernel() -> Code:
    """(text, ends, count): add the symbols that Python has numbered. Text n goes from ends[n] to ends[n + 1]."""
    code = _SymbolKernel()
    _, text, ends, count = code.parameters
    code.room(code.load(ends + count * 8))
    with code.each(0, count) as number:
        start, end = (text + code.load(ends + number * 8 + offset) for offset in (0, 8))
        code.number(code.hash(start, end), start, end - start, is_new=True)
    return code


def cat_kernel() -> Code:
    """(words, count): replace the first of some symbols by all of them joined."""
    code = _SymbolKernel()
    _, words, count, _ = code.parameters
    length = code.cell(0)
    code.catch_up()
    with code.each(0, count) as number:
        length.set(length.get() + code.text_of(code.load(words + number * 8))[1])
    out = code.cell(start := code.room(length.get()))
    with code.each(0, count) as number:
        offset, size = code.text_of(code.load(words + number * 8))
        copy_text(code, code.context.store + offset, size, out)
    code.store(words, code.number(code.hash(start, out.get()), start, length.get()))
    return code


def substr_kernel() -> Code:
    """(words, count): replace a symbol by its part from some character on, of some length or else to its end.

    A fourth word is the symbol that the part must be. Any other part then gets no number, and gives -1.
    """
    code = _SymbolKernel()
    word, first, most = (code.load(code.parameters[1] + 8 * n) for n in range(3))
    code.catch_up()
    offset, length = code.text_of(word)
    code.room(length)
    cursor, end = code.cell(code.context.store + offset), code.context.store + offset + length
    code.skip(cursor, end, first)
    start = cursor.get()
    code.skip(cursor, end, most)
    with code.when(code.parameters[2].eq(4)):
        expected = code.load(code.parameters[1] + 24)
        place, size = code.text_of(expected)
        code.store(code.parameters[1], -1)
        with code.when(size.eq(cursor.get() - start)):
            known, differs = code.context.store + place, code.label()
            with code.each(0, size) as byte:
                code.need(code.load(known + byte, 1).eq(code.load(start + byte, 1)), differs)
            code.store(code.parameters[1], expected)
            code.place(differs)
        code.finish(0)
    code.store(code.parameters[1], code.number(code.hash(start, cursor.get()), start, cursor.get() - start))
    return code


def strlen_kernel() -> Code:
    """(words): replace a symbol by the number of its characters."""
    code = _SymbolKernel()
    words = code.parameters[1]
    code.catch_up()
    offset, length = code.text_of(code.load(words))
    start = code.context.store + offset
    code.store(words, code.skip(code.cell(start), start + length, code.word(-1)))
    return code


def decimal_kernel() -> Code:
    """(words): replace a number by its symbol."""
    code = _SymbolKernel()
    words = code.parameters[1]
    code.catch_up()
    out = code.cell(start := code.room(LONGEST_NUMBER))
    write_decimal(code, code.load(words), out)
    code.store(words, code.number(code.hash(start, out.get()), start, out.get() - start))
    return code
