"""Generates the kernel that turns rows into lines of text."""

from .emit import Cell, Value
from .runtime import Kernel

LENGTH_SHIFT = 32
"""A piece of text is named by its offset in a table of bytes, with its length shifted up by this."""

LONGEST_NUMBER = 20


def lines_kernel() -> str:
    """(job, words, count): write rows, and leave the address behind the last byte in the job's first word.

    The job holds the address to write to, the table's address, the number of columns, and for each column whether its
    words name text rather than being numbers, and the text that follows it.
    """
    code = Kernel()
    _, job, words, count = code.parameters
    out, table, columns = code.cell(code.load(job)), code.load(job + 8), code.load(job + 16)

    def copy(text: Value) -> None:
        source, length, start = table + (text & 0xFFFFFFFF), text.shift_unsigned(LENGTH_SHIFT), out.get()
        with code.each(0, length) as position:
            code.store(start + position, code.load(source + position, 1), 1)
        out.set(start + length)

    with code.each(0, count) as row, code.each(0, columns) as column:
        word, described = code.load(words + (row * columns + column) * 8), job + 24 + column * 16
        is_text = code.load(described)
        with code.when(is_text.ne(0)):
            copy(word)
        with code.when(is_text.eq(0)):
            _decimal(code, word, out)
        copy(code.load(described + 8))
    code.store(job, out.get())
    return code.text()


def _decimal(code: Kernel, number: Value, out: Cell) -> None:
    code.store(out.get(), ord("-"), 1)
    start = out.get() + code.widen(number < 0)
    size = code.select(number < 0, code.word(0) - number, number)
    digits, power, counted = code.cell(1), code.cell(10), code.label()
    again = code.place()
    code.need(power.get().below(size + 1), counted)
    digits.set(digits.get() + 1)
    power.set(power.get() * 10)
    code.jump(again)
    code.place(counted)
    rest, end = code.cell(size), start + digits.get()
    with code.each(0, digits.get()) as place:
        tenth = code.value(f"udiv i64 {rest.get()}, 10")
        code.store(end - place - 1, rest.get() - tenth * 10 + ord("0"), 1)
        rest.set(tenth)
    out.set(end)
