"""Generates the native functions with which several threads insert rows into one table. runtime/claiming.py calls them.

The table must be a plain set, whose only key is the whole row. Finding a row's slot in its hash index is most of the
cost of inserting it, as it misses the cache. So that is what threads share:

    one thread:   append all the rows, whether or not they are new
    all threads:  for each row of a range: claim an empty slot for it, unless one names a row with its key
    one thread:   fill the place of each such repeated row with the table's last one

No row moves while slots are claimed, so one atomic instruction for each row is all that the threads need.
"""

from ..plan.layout import Layout
from .emit import Code, Value
from .insertion import make_room, store_row
from .memory import Field, Struct
from .runtime import Kernel
from .tables import Rows


class Claims(Struct):
    """A range of rows that are to get slots, and the list of those that turn out to repeat a key."""

    first = Field()
    end = Field()
    repeats = Field()  # The address of as many words as there are rows.
    repeat_count = Field()


def append_kernel(layout: Layout) -> Code:
    """(table, words, count): add rows without a slot. If the index has to start again, it is left empty."""
    code = Kernel()
    _, address, words, count = code.parameters
    rows, (key,) = Rows(code, layout, address), layout.keys
    make_room(rows, words, count, lambda: rows.fit(rows.key(key), key, chained=False))
    first = rows.table.count
    with code.each(0, count) as number:
        entry = words + number * (8 * layout.inputs)
        store_row(rows, first + number, [code.load(entry + 8 * field) for field in range(layout.inputs)])
    rows.table.count = first + count
    with code.when(count.ne(0)):
        code.context.last_growth = code.context.step
    return code


def claim_kernel(layout: Layout) -> Code:
    """(table, claims): give the rows of a range their slots. It never calls Python."""
    code = Kernel()
    rows, claims, (key,) = Rows(code, layout, code.parameters[1]), Claims(code.parameters[2]), layout.keys
    index, repeats = rows.key(key), code.cell(0)
    with code.each(claims.first, end := claims.end) as row:
        rows.prefetch_ahead(index, key, row, end)
        missing, done = code.label(), code.label()
        search = code.place()
        found = rows.probe(index, key, _key(rows, row), missing, shared=True)
        code.store(claims.repeats + repeats.get() * 8, row)
        repeats.set(repeats.get() + 1)
        code.jump(done)
        code.place(missing)
        code.branch_unless(code.fill_if_empty(found.slot, found.tag | (row + 1)), search)
        code.place(done)
    claims.repeat_count = repeats.get()
    return code


def close_gaps_kernel(layout: Layout) -> Code:
    """(table, claims): drop the repeated rows of a range. Later ranges must have been through this already."""
    code = Kernel()
    rows, claims, (key,) = Rows(code, layout, code.parameters[1]), Claims(code.parameters[2]), layout.keys
    table, done = rows.table, code.label()
    with code.each(0, claims.repeat_count) as number:
        gap = code.load(claims.repeats + (claims.repeat_count - 1 - number) * 8)
        table.count = last = table.count - 1
        with code.when(gap.ne(last)):
            found = rows.probe(rows.key(key), key, _key(rows, last), done)
            code.store(found.slot, found.tag | (gap + 1), 4)
            code.call("i64", "memcpy", f"i64 {rows.at(gap)}", f"i64 {rows.at(last)}", f"i64 {table.stride}")
    code.place(done)
    return code


def _key(rows: Rows, row: Value) -> list[Value]:
    at = rows.at(row)
    return [rows.get(at, column) for column in rows.layout.keys[0]]
