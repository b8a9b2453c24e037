"""Generates the native function that sorts a copy of a table.

link.py adds it where a rule's plan reads rows in order, or only those in a range such as `Low <= X, X < High` (see
plan/copies.py). It is a radix sort, from the last column and the lowest digit:

    for column in reversed(leading columns), unless the rows are in its order already:
        for each digit in which the column's values differ:
            count the rows with each digit, and then move each row to its digit's next place
"""

from .emit import Code, Value
from .memory import Block, Table
from .runtime import Kernel

_DIGIT_BITS = 11
_DIGITS = 1 << _DIGIT_BITS
_SIGN = -(1 << 63)


def sort_kernel() -> Code:
    """The step (table, columns) that sorts rows of words by their first columns, as signed numbers."""
    code = Kernel()
    table, columns = Table(code.arena + code.operand(0)), code.operand(1)
    spare = Block(table.address + Table.dirty)
    with code.each(0, code.select(table.count.eq(0), 0, columns)) as number:
        offset = (columns - 1 - number) * 8
        differences, descents, magnitudes = _survey(code, table, offset)
        table.magnitudes |= code.select(number.eq(0), magnitudes, 0)
        with code.each(0, code.select(descents.eq(0), 0, -(-64 // _DIGIT_BITS))) as digit:
            shift = digit * _DIGIT_BITS
            with code.when((differences.shift_unsigned(shift) & (_DIGITS - 1)).ne(0)):
                code.resize(spare.address, table.count * table.stride + 8)
                _distribute(code, table, spare, offset, shift)
                code.tick()
    code.resize(spare.address, 8)
    return code


def _survey(code: Kernel, table: Table, offset: Value) -> tuple[Value, Value, Value]:
    """The bits in which a column's values differ, how often they descend, and all the bits of their magnitudes."""
    start, stride = table.rows + offset, table.stride
    differences, descents, magnitudes, previous = code.cell(0), code.cell(0), code.cell(0), code.cell(code.load(start))
    with code.each(0, table.count) as row:
        value = code.load(start + row * stride)
        differences.set(differences.get() | (value ^ previous.get()))
        descents.set(descents.get() + code.widen(value < previous.get()))
        magnitudes.set(magnitudes.get() | (value ^ (value >> 63)))
        previous.set(value)
    return differences.get(), descents.get(), magnitudes.get()


def _distribute(code: Kernel, table: Table, spare: Block, offset: Value, shift: Value) -> None:
    """Move the rows to the spare block in the order of one digit, and make that the table's."""
    places, source, stride, count = code.stack(_DIGITS), table.rows, table.stride, table.count

    def place_of(row: Value) -> Value:
        return places + ((code.load(source + row * stride + offset) ^ _SIGN).shift_unsigned(shift) & (_DIGITS - 1)) * 8

    with code.each(0, _DIGITS) as digit:
        code.store(places + digit * 8, 0)
    with code.each(0, count) as row:
        place = place_of(row)
        code.store(place, code.load(place) + stride)
    end = code.cell(spare.start)
    with code.each(0, _DIGITS) as digit:
        size = code.load(places + digit * 8)
        code.store(places + digit * 8, end.get())
        end.set(end.get() + size)
    with code.each(0, count) as row:
        place = place_of(row)
        target = code.load(place)
        code.store(place, target + stride)
        with code.each(0, stride >> 3) as word:
            code.store(target + word * 8, code.load(source + row * stride + word * 8))
    rows = Block(table.address + Table.rows)
    rows.start, rows.bytes, spare.start, spare.bytes = spare.start, spare.bytes, rows.start, rows.bytes
