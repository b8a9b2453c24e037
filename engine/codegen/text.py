"""Generates the native functions, or kernels, that write and read fact files.

A fact file holds one relation, with a row to a line and a delimiter between the columns. In memory each value is a
64-bit word. The Python here only emits LLVM IR: a `code.cell` is a mutable variable of the emitted function, and
`code.need(condition, label)` branches to the label unless the condition holds.
"""

from .emit import Cell, Code, Value
from .memory import Field, Struct

LONGEST_NUMBER = 20
SLACK = 16
"""These kernels read and overwrite up to this many bytes behind a text."""

_GROUP = 10**8
_SAFE_DIGITS = 18


class Spelling(Struct):
    """How to write a column. Without `ends`, its words are numbers, and else each picks one of `count` texts."""

    texts = Field()
    ends = Field()  # The text n goes from ends[n] to ends[n + 1].
    count = Field()
    separator = Field()
    separator_length = Field()


class Writing(Struct):
    """The output buffer, and how many rows are written so far. A `Spelling` for each column follows in memory."""

    out = Field()
    limit = Field()  # No row starts behind this.
    written = Field()
    columns = Field()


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
    out, columns = code.cell(job.out), job.columns
    with code.each(job.written, count) as row:
        code.need(out.get() < job.limit, full)
        with code.each(0, columns) as column:
            position, spelling = row * columns + column, Spelling(address + Writing.size + column * Spelling.size)
            word, ends = code.load(words + position * 8), spelling.ends
            with code.when(ends.ne(0)):
                code.fail_if(code.value(f"icmp uge i64 {word}, {spelling.count}"), position + 1)
                start = code.load(ends + word * 8)
                copy_text(code, spelling.texts + start, code.load(ends + word * 8 + 8) - start, out)
            with code.when(ends.eq(0)):
                write_decimal(code, word, out)
            copy_text(code, spelling.separator, spelling.separator_length, out)
        job.written = row + 1
    code.place(full)
    job.out = out.get()
    return code


def copy_text(code: Code, source: Value, length: Value, out: Cell) -> None:
    """Append a text at `out`. It is copied `SLACK` bytes at a time, so the last step may run past its end."""
    start, done = out.get(), code.cell(0)
    with code.loop() as end:
        for step in range(0, SLACK, 8):
            code.store(start + done.get() + step, code.load(source + done.get() + step))
        done.set(done.get() + SLACK)
        code.need(done.get() < length, end)
    out.set(start + length)


def write_decimal(code: Code, number: Value, out: Cell) -> None:
    """Append a signed number at `out`, in groups of eight digits that each take one store.

    The minus sign is always stored, and the digits overwrite it unless the number is negative. The lower groups wait
    on the stack until the highest has been written, without its leading zeros.
    """
    code.store(out.get(), ord("-"), 1)
    rest, groups, later = code.cell(code.select(number < 0, code.word(0) - number, number)), code.stack(2), code.cell(0)
    with code.loop() as first:
        code.need(code.word(_GROUP - 1).below(rest.get()), first)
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
    """Where a column's cells go: as words if they are numbers, and else as lines."""

    out = Field()
    is_number = Field()
    delimiter = Field()


def split_kernel() -> Code:
    """Emit `split(sinks, columns, text, lines)`, which appends each field of each line to its column's `Sink`.

    This is the fast path. It returns 1, and leaves the file to the reader in Python, at an empty line, a wrong count of
    fields, or a number that is not an optional minus sign and 1 to `_SAFE_DIGITS` digits. Otherwise it returns 0.
    """
    code = Code()
    sinks, columns, text, lines = code.parameters
    cursor, odd = code.cell(text), code.label()
    with code.each(0, lines):
        code.need(code.load(cursor.get(), 1).ne(ord("\n")), odd)
        with code.each(0, columns) as column:
            sink = Sink(sinks + column * Sink.size)
            is_number, terminator = sink.is_number, code.select(column + 1 < columns, sink.delimiter, ord("\n"))
            with code.when(is_number.ne(0)):
                negative = code.load(cursor.get(), 1).eq(ord("-"))
                cursor.set(start := cursor.get() + code.widen(negative))
                size = code.cell(0)
                with code.loop() as end:
                    code.need((digit := code.load(cursor.get(), 1) - ord("0")).below(10), end)
                    size.set(size.get() * 10 + digit)
                    cursor.set(cursor.get() + 1)
                code.need((cursor.get() - start - 1).below(_SAFE_DIGITS), odd)
                code.store(sink.out, code.select(negative, code.word(0) - size.get(), size.get()))
                sink.out += 8
            with code.when(is_number.eq(0)):
                out, delimiter = code.cell(sink.out), sink.delimiter
                with code.loop() as end:
                    code.need((byte := code.load(cursor.get(), 1)).ne(delimiter), end)
                    code.need(byte.ne(ord("\n")), end)
                    code.store(out.get(), byte, 1)
                    out.set(out.get() + 1)
                    cursor.set(cursor.get() + 1)
                code.store(out.get(), ord("\n"), 1)
                sink.out = out.get() + 1
            code.need(code.load(cursor.get(), 1).eq(terminator), odd)
            cursor.set(cursor.get() + 1)
    code.finish(0)
    code.place(odd)
    code.finish(1)
    return code
