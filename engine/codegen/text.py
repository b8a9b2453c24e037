"""Generates the native functions, or kernels, that write and read fact files.

A fact file holds one relation, with a row to a line and a delimiter between the columns. It can have millions of rows,
so runtime/factreader.py and runtime/factwriter.py call these kernels rather than loop in Python. In memory each value
is a 64-bit word. The Python here only emits LLVM IR: a `code.cell` is a mutable variable of the emitted function, and
`code.branch_unless(condition, label)` branches to the label unless the condition holds.
"""

from .emit import Cell, Code, Label, Value, Vector
from .memory import Field, Struct

LONGEST_NUMBER = 20
SLACK = 32
"""These kernels read and overwrite up to this many bytes behind a text."""

RECENT_NUMBERS = 1 << 14

_GROUP = 10**8
_MOST_DIGITS = 19
"""So many digits fit in a word, if it is taken as unsigned."""
_COPIED_AT_ONCE = 16


class Spelling(Struct):
    """How to write a column. Without `ends`, its words are numbers, and else each picks one of `count` texts."""

    texts = Field()
    ends = Field()  # The first text's start and end, as offsets from `texts`.
    stride = Field()  # The bytes from there to those of the next text.
    count = Field()
    separator = Field()
    separator_length = Field()


class Writing(Struct):
    """The output buffer, and how many rows are written so far. A `Spelling` for each column follows in memory."""

    out = Field()
    limit = Field()  # No row starts behind this.
    written = Field()
    columns = Field()
    recent = Field()  # The address of `RECENT_NUMBERS` times a `Spelt`, which start as zeros.


class Spelt(Struct):
    """A number that was written not long ago."""

    number = Field()
    digits = Field()  # At most seven, and in the highest byte their count.


def write_kernel() -> Code:
    """Emit `write(job, words, count)`, which writes rows until all `count` are done or the buffer is full.

    for row in job.written..count:
        if out >= job.limit: break
        for each column: write its number or its text, and then its separator

    `job` is a `Writing`. If a word is out of range for its column's texts, the kernel returns its position plus one.
    """
    code = Code()
    address, words, count, _ = code.parameters
    job, full = Writing(address), code.label()
    out, columns, recent = code.cell(job.out), job.columns, job.recent
    Spelt(recent).number, Spelt(recent).digits = 0, ord("0") | 1 << 56
    with code.each(job.written, count) as row:
        code.branch_unless(out.get() < job.limit, full)
        with code.each(0, columns) as column:
            position, spelling = row * columns + column, Spelling(address + Writing.size + column * Spelling.size)
            word, ends = code.load(words + position * 8), spelling.ends
            with code.when(ends.ne(0)):
                code.fail_if(spelling.count.below_or_equal(word), position + 1)
                start = code.load(place := ends + word * spelling.stride)
                copy_text(code, spelling.texts + start, code.load(place + 8) - start, out)
            with code.when(ends.eq(0)):
                _write_number(code, word, recent, out)
            copy_text(code, spelling.separator, spelling.separator_length, out)
        job.written = row + 1
    code.place(full)
    job.out = out.get()
    return code


def _write_number(code: Code, number: Value, recent: Value, out: Cell) -> None:
    """The numbers in a relation tend to repeat, and copying their digits is quicker than working them out."""
    spelt, start = Spelt(recent + (number & (RECENT_NUMBERS - 1)) * Spelt.size), out.get()
    unknown, done = code.label(), code.label()
    code.branch_unless(spelt.number.eq(number), unknown)
    code.store(start, digits := spelt.digits)
    out.set(start + (digits >> 56))
    code.jump(done)
    code.place(unknown)
    write_decimal(code, number, out)
    code.branch_unless((length := out.get() - start) < 8, done)
    spelt.number, spelt.digits = number, code.load(start) & ((1 << 56) - 1) | length << 56
    code.place(done)


def copy_text(code: Code, source: Value, length: Value, out: Cell) -> None:
    """Append a text at `out`. It is copied several words at a time, so the last step may run past its end."""
    start, done = out.get(), code.cell(0)
    with code.loop() as end:
        for step in range(0, _COPIED_AT_ONCE, 8):
            code.store(start + done.get() + step, code.load(source + done.get() + step))
        done.set(done.get() + _COPIED_AT_ONCE)
        code.branch_unless(done.get() < length, end)
    out.set(start + length)


def write_decimal(code: Code, number: Value, out: Cell) -> None:
    """Append a signed number at `out`, in groups of eight digits that each take one store.

    The minus sign is always stored, and the digits overwrite it unless the number is negative. The lower groups wait
    on the stack until the highest has been written, without its leading zeros.
    """
    code.store(out.get(), ord("-"), 1)
    rest, groups, later = code.cell(code.select(number < 0, code.word(0) - number, number)), code.stack(2), code.cell(0)
    with code.loop() as first:
        code.branch_unless(code.word(_GROUP - 1).below(rest.get()), first)
        high = code.value(f"udiv i64 {rest.get()}, {_GROUP}")
        code.store(groups + later.get() * 8, rest.get() - high * _GROUP)
        later.set(later.get() + 1)
        rest.set(high)
    digits, start, zeros = _digits(rest.get()), out.get() + code.widen(number < 0), int.from_bytes(b"0" * 8)
    # The bits of the leading zeros, in whole bytes. Bit 56 keeps the last digit, so that 0 is written too.
    blank = code.count_bits("cttz", digits | 1 << 56) & 56
    code.store(start, (digits | zeros).shift_unsigned(blank))
    out.set(start + 8 - (blank >> 3))
    with code.each(0, later.get()) as group:
        code.store(out.get(), _digits(code.load(groups + (later.get() - 1 - group) * 8)) | zeros)
        out.set(out.get() + 8)


def _digits(group: Value) -> Value:
    """The eight digits of a number below 10**8, one to a byte, with the first in the lowest byte.

    The three steps divide by 10,000, 100 and 10. Each splits all parts of the word at once, and divides by multiplying
    with a scaled reciprocal: 12345678 becomes 1234 5678, then 12 34 56 78, and then single digits.
    """
    high = (group * 109_951_163) >> 40
    parts = high | (group - high * 10_000) << 32
    high = ((parts * 10_486) >> 20) & 0x7F_0000_007F
    parts = high | (parts - high * 100) << 16
    high = ((parts * 103) >> 10) & 0x000F_000F_000F_000F
    return high | (parts - high * 10) << 8


class Sink(Struct):
    """Where a column's cells go. Each takes a word at `out`: its number, or else where its text ends in `texts`."""

    out = Field()
    texts = Field()  # Zero for a column of numbers.
    delimiter = Field()


def split_kernel() -> Code:
    """Emit `split(sinks, columns, text, lines)`, which appends each field of each line to its column's `Sink`.

    This is the fast path. It returns 1, and leaves the file to the reader in Python, at an empty line, a wrong count of
    fields, or a number that is more than a minus sign and digits, or too large. Otherwise it returns 0.

    for each line, for each column:
        parse a number, or copy the text up to the next delimiter
        check that the delimiter follows, or after the last column the line's end
    """
    code = Code()
    sinks, columns, text, lines = code.parameters
    cursor, odd = code.cell(text), code.label()
    with code.each(0, lines) as line:
        code.branch_unless(code.load(cursor.get(), 1).ne(ord("\n")), odd)
        with code.each(0, columns) as column:
            sink = Sink(sinks + column * Sink.size)
            texts, cell = sink.texts, sink.out + line * 8
            with code.when(texts.eq(0)):
                code.store(cell, _read_number(code, cursor, odd))
            with code.when(texts.ne(0)):
                start, out = cursor.get(), code.cell(texts + code.load(cell - 8))
                _skip_field(code, cursor, sink.delimiter)
                copy_text(code, start, cursor.get() - start, out)
                code.store(cell, out.get() - texts)
            terminator = code.select(column + 1 < columns, sink.delimiter, ord("\n"))
            code.branch_unless(code.load(cursor.get(), 1).eq(terminator), odd)
            cursor.set(cursor.get() + 1)
    code.finish(0)
    code.place(odd)
    code.finish(1)
    return code


def _read_number(code: Code, cursor: Cell, odd: Label) -> Value:
    negative = code.load(cursor.get(), 1).eq(ord("-"))
    cursor.set(start := cursor.get() + code.widen(negative))
    size = code.cell(0)
    with code.loop() as end:
        code.branch_unless((digit := code.load(cursor.get(), 1) - ord("0")).below(10), end)
        size.set(size.get() * 10 + digit)
        cursor.set(cursor.get() + 1)
    code.branch_unless((cursor.get() - start - 1).below(_MOST_DIGITS), odd)
    code.branch_unless(size.get().below_or_equal(code.widen(negative) + ((1 << 63) - 1)), odd)
    return code.select(negative, code.word(0) - size.get(), size.get())


def _skip_field(code: Code, cursor: Cell, delimiter: Value) -> None:
    """Move to the next delimiter or line end, looking at `SLACK` bytes in each step."""
    with code.loop() as found:
        bytes = Vector.load(code, cursor.get(), SLACK, width=1)
        stops = bytes.equal(delimiter) | bytes.equal(ord("\n"))
        cursor.set(cursor.get() + code.count_bits("cttz", stops | 1 << SLACK))
        code.branch_unless(stops.eq(0), found)
