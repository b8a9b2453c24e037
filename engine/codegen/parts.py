"""Generates the native helpers with which several threads each run an independent part of one recursion.

One helper copies the rows of a part from one table to another, choosing them by a hash of one column. The other two let
a thread run without Python's interpreter lock, and take that back to poll. runtime/parts.py has the scheme.
"""

from .emit import Code
from .memory import ColumnLayout, Field, Struct, Table
from .runtime import Kernel
from .tables import MULTIPLIER


class PartSelection(Struct):
    """The rows of a table that fall into one of some parts, by a hash of one field."""

    table = Field()
    field = Field()
    shift = Field()  # The low bits of the field that do not count, as another table packs them into words.
    part = Field()
    parts = Field()


def transfer_kernel() -> Code:
    """(table, selection): insert the selected rows of a table with the same layout, which may be in another arena.

    for each batch of the other table's rows:
        for row in batch: if hash(row[field]) is in the part: append its fields to the buffer
        insert the buffer
    """
    code = Kernel()
    target, selection = Table(code.parameters[1]), PartSelection(code.parameters[2])
    source, words = Table(selection.table), code.arena + code.context.buffer
    for first, size in code.batches(source.count):
        selected = code.cell(0)
        with code.each(first, first + size) as row:
            at, entry = source.rows + row * source.stride, words + selected.get() * source.fields * 8
            with code.each(0, source.fields) as field:
                column = ColumnLayout(source.address + Table.size + field * ColumnLayout.size)
                code.store(entry + field * 8, code.load(at + column.offset) & column.mask)
            hashed = ((code.load(entry + selection.field * 8) >> selection.shift) * MULTIPLIER).shift_unsigned(32)
            part = (hashed * selection.parts) >> 32
            selected.set(selected.get() + code.widen(part.eq(selection.part)))
        target.coming = code.select(selection.parts.eq(1), source.count - first - size, 0)
        code.run(target.insert, code.arena, target.address, words, selected.get())
    return code


def unlocked_drive_kernel() -> Code:
    """Like `drive`, but other threads may run Python meanwhile."""
    code = Kernel()
    code.context.thread = code.call("i64", "PyEval_SaveThread")
    status = code.status_of(code.context.locked_drive, *code.parameters)
    code.call("void", "PyEval_RestoreThread", f"i64 {code.context.thread}")
    code.finish(status)
    return code


def locking_poll_kernel() -> Code:
    """Like `poll`, for a thread that has let go of the interpreter's lock."""
    code = Kernel()
    code.call("void", "PyEval_RestoreThread", f"i64 {code.context.thread}")
    status = code.status_of(code.context.locked_poll, *code.parameters)
    code.call("i64", "PyEval_SaveThread")
    code.finish(status)
    return code
