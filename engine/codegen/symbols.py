"""Generates the native functions, or kernels, that intern strings, so that rules can store and compare them as numbers.

The strings come from input files, from Python, and from functors, which are functions in rules such as `cat` and
`substr`.

An interned string, or symbol, is the number of its row in `SYMBOLS`, and its text lies in the context's `store`. Only
`number_kernel` adds one. The other kernels say where some texts lie, and hand them to it as a batch, so that their
cache misses overlap.

The kernel of a functor takes (entries, count, operands). An entry has the operands, and then a word for the result.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from .comparing import byte_order, text_of
from .emit import Cell, Code, Value, Word
from .memory import BATCH, Block, Context, Field, Struct
from .operands import END, HASH, NOT_ASCII, START, SYMBOLS
from .runtime import Kernel
from .tables import CACHED_ROWS, MULTIPLIER, Rows
from .text import LONGEST_NUMBER, SLACK, copy_text, write_decimal

_HIGH_BITS = 0x8080808080808080 - (1 << 64)


class _Text(Struct):
    """A text that is to be numbered."""

    start = Field()
    end = Field()
    result = Field()  # The address that gets its number.
    hash = Field()


class _SymbolKernel(Kernel):
    def __init__(self) -> None:
        super().__init__()
        self.rows = Rows(self, SYMBOLS.layout, self.arena + self.context.symbols)

    def room(self, length: Word) -> Value:
        """Where the text of the next symbol goes. The store may move."""
        self.reserve(Block(self.arena + Context.store), self.context.stored + length + SLACK)
        return self.context.store + self.context.stored

    def entry(self, number: Value) -> Value:
        _, entries, _, operands = self.parameters
        return entries + number * (operands + 1) * 8

    @contextmanager
    def numbering(self, count: Value) -> Iterator[tuple[Value, _Text]]:
        """A loop whose body fills in a `_Text`. Behind it they are all numbered, so there must be room for them."""
        texts = self.stack(BATCH * _Text.size // 8)
        with self.each(0, count) as number:
            yield number, _Text(texts + number * _Text.size)
        self.run(self.context.number, self.arena, texts, count)

    def is_ascii(self, word: Value) -> Value:
        return (self.rows.get(self.rows.at(word), HASH) & NOT_ASCII).eq(0)

    def skip(self, cursor: Cell, end: Value, most: Value, is_ascii: Value) -> Value:
        """Move over some characters of UTF-8, or over all if `most` is negative, and count them."""
        left = end - cursor.get()
        count = self.cell(self.select(is_ascii, self.select(most.below(left), most, left), 0))
        cursor.set(cursor.get() + count.get())
        with self.loop() as done:
            self.branch_unless(count.get().ne(most), done)
            self.branch_unless(cursor.get() < end, done)
            ones = self.count_bits("ctlz", ~(self.load(start := cursor.get(), 1) << 56))
            with self.loop() as whole:  # A first byte starts with as many ones as its character has bytes.
                cursor.set(following := cursor.get() + 1)
                self.branch_unless(following - start < ones, whole)
                self.branch_unless(following < end, whole)
                self.branch_unless((self.load(following, 1) >> 6).eq(2), whole)
            count.set(count.get() + 1)
        return count.get()

    def part(self, operands: Value) -> tuple[Value, Value]:
        """The start and the end of a substring, given a symbol, its first character, and at most how many follow."""
        word, first, most = (self.load(operands + 8 * position) for position in range(3))
        start, length = text_of(self, word)
        cursor, is_ascii = self.cell(start), self.is_ascii(word)
        self.skip(cursor, start + length, first, is_ascii)
        begun = cursor.get()
        self.skip(cursor, start + length, most, is_ascii)
        return begun, cursor.get()


def number_kernel() -> Code:
    """(texts, count): number at most a batch of `_Text`s. The store has room for them all.

    for text in texts:
        key = hash(text)
        while the row with that key has another text: key = the next key
        if no row has that key: append the text to the store, and add a row
    """
    code = _SymbolKernel()
    _, texts, count, _ = code.parameters
    rows, context = code.rows, code.context
    with code.each(0, count) as number:
        text = _Text(texts + number * _Text.size)
        text.hash = _hash(code, text.start, text.end)
    with code.when(count > 1), code.when(rows.table.count > CACHED_ROWS):
        rows.prefetch(count, lambda number: [_Text(texts + number * _Text.size).hash])
    with code.each(0, count) as number:
        text = _Text(texts + number * _Text.size)
        key, length = code.cell(text.hash), text.end - text.start
        with code.loop() as done:
            before = rows.table.count
            code.store(text.result, found := rows.intern([key.get(), context.stored, context.stored + length]))
            with code.when(found.eq(before)):
                target = context.store + context.stored
                code.call("i64", "memmove", f"i64 {target}", f"i64 {text.start}", f"i64 {length}")
                context.stored += length
                context.longest = code.select(context.longest < length, length, context.longest)
                code.jump(done)
            start, end = (rows.get(rows.at(found), field) for field in (START, END))
            with code.when((end - start).eq(length)):
                code.branch_unless(byte_order(code, context.store + start, text.start, length).ne(0), done)
            key.set(key.get() + 2 * NOT_ASCII)
    return code


def _hash(code: Code, start: Value, end: Value) -> Value:
    state, all_bits, cursor = code.cell(end - start), code.cell(0), code.cell(start)
    with code.loop() as done:
        code.branch_unless((left := end - cursor.get()) > 0, done)
        word = code.load(cursor.get()) << code.select(left < 8, code.word(64) - left * 8, 0)
        state.set((state.get() ^ state.get().shift_unsigned(29) ^ word) * MULTIPLIER)
        all_bits.set(all_bits.get() | word)
        cursor.set(cursor.get() + 8)
    return state.get() & ~NOT_ASCII | code.select((all_bits.get() & _HIGH_BITS).eq(0), 0, NOT_ASCII)


def texts_kernel() -> Code:
    """(text, ends, count): replace ends[n] by the symbol of the text from there to ends[n + 1]."""
    code = _SymbolKernel()
    _, base, ends, count = code.parameters
    for first, size in code.batches(count):
        places = ends + first * 8
        code.room(code.load(places + size * 8) - code.load(places))
        with code.numbering(size) as (number, text):
            text.result = place = places + number * 8
            text.start, text.end = base + code.load(place), base + code.load(place + 8)
    return code


def cat_kernel() -> Code:
    """The texts are joined in the free part of the store, so a new one seldom has to move.

    make room for the total length of all operands
    for each entry: append the texts of its operands
    number the joined texts
    """
    code = _SymbolKernel()
    _, _, count, operands = code.parameters
    length = code.cell(0)
    with code.each(0, count) as number, code.each(0, operands) as position:
        length.set(length.get() + text_of(code, code.load(code.entry(number) + position * 8))[1])
    out = code.cell(code.room(length.get()))
    with code.numbering(count) as (number, text):
        entry, text.start = code.entry(number), out.get()
        with code.each(0, operands) as position:
            copy_text(code, *text_of(code, code.load(entry + position * 8)), out)
        text.end, text.result = out.get(), entry + operands * 8
    return code


def substr_kernel() -> Code:
    """`substr`: find each entry's part of its symbol's text, make room for them all, and number them."""
    code = _SymbolKernel()
    _, _, count, operands = code.parameters
    length = code.cell(0)
    with code.each(0, count) as number:
        start, end = code.part(code.entry(number))
        length.set(length.get() + end - start)
    code.room(length.get())
    with code.numbering(count) as (number, text):
        text.start, text.end = code.part(entry := code.entry(number))
        text.result = entry + operands * 8
    return code


def decimal_kernel() -> Code:
    """`to_string` of a number."""
    code = _SymbolKernel()
    _, _, count, operands = code.parameters
    out = code.cell(code.room(count * LONGEST_NUMBER))
    with code.numbering(count) as (number, text):
        entry, text.start = code.entry(number), out.get()
        write_decimal(code, code.load(entry), out)
        text.end, text.result = out.get(), entry + operands * 8
    return code


def is_substr_kernel() -> Code:
    """(entry): whether the substring of three operands is the fourth. That numbers nothing."""
    code = _SymbolKernel()
    entry, differs = code.parameters[1], code.label()
    start, end = code.part(entry)
    expected, length = text_of(code, code.load(entry + 24))
    code.store(entry + 32, 0)
    code.branch_unless(length.eq(end - start), differs)
    with code.each(0, length) as byte:
        code.branch_unless(code.load(expected + byte, 1).eq(code.load(start + byte, 1)), differs)
    code.store(entry + 32, 1)
    code.place(differs)
    return code


def strlen_kernel() -> Code:
    """(entry): the number of a symbol's characters."""
    code = _SymbolKernel()
    entry = code.parameters[1]
    start, length = text_of(code, word := code.load(entry))
    code.store(entry + 8, code.skip(code.cell(start), start + length, code.word(-1), code.is_ascii(word)))
    return code
