"""Generates the native functions that add rows to a table, and that grow it or widen its columns as the rows need.

Inputs and the results of rules are both inserted by these. A further function starts each round of a recursion, by
marking the rows that the last round has added or changed as the new ones, which are called the delta.
"""

from collections.abc import Callable, Sequence

from ..plan.layout import Layout
from .arithmetic import compare
from .emit import Code, Label, Value, Word
from .memory import BATCH, KEY_TAKEN, OUT_OF_MEMORY, PUT_ASIDE, Block, ColumnLayout, Context, PackedChange, Table
from .runtime import Kernel
from .tables import CACHED_ROWS, Rows

_MAX_ROWS = 1 << 31


def insert_kernel(layout: Layout) -> Code:
    """(table, words, count): add at most a batch of rows, each given as `layout.inputs` words.

    grow the table and widen its fields, if these rows need that
    prefetch their slots, if the table is large
    for each row:
        if a row has its key: merge the two, if the table keeps bits, a minimum or a maximum
        else: append the row, and enter it in the index of each key

    A worker thread may not change the table, so it puts such rows aside, to be inserted later.
    """
    code = Kernel()
    _, address, words, count = code.parameters
    rows = Rows(code, layout, address)
    table, fields = rows.table, range(layout.inputs - layout.numbered)

    def given(number: Value, fields: Sequence[int]) -> list[Value]:
        start = words + number * (8 * layout.inputs)
        return [code.load(start + 8 * field) for field in fields]

    def update_keys() -> None:
        for key in layout.keys:
            rows.update(rows.key(key), key, chained=False)

    worker, aside = code.context.worker, Block(code.arena + Context.aside)
    with code.when(worker.eq(0)):
        make_room(rows, words, count, update_keys)
    with code.when(worker.ne(0), rare=True):
        code.context.offered += count
        code.reserve(aside, (code.context.aside_count + count) * (8 * layout.inputs))
    before, searching = table.count + table.dirty_count, worker.ne(PUT_ASIDE)
    if layout.keys:
        with code.when(searching), code.when(table.count > CACHED_ROWS):
            rows.prefetch(count, lambda number: given(number, layout.keys[0]))
    with code.each(0, count) as number:
        values, put_aside, done = given(number, fields), code.label(), code.label()
        code.branch_unless(searching, put_aside)
        row = _insert_row(rows, values, lambda: code.branch_unless(worker.eq(0), put_aside))
        if layout.numbered:
            code.store(words + ((number + 1) * layout.inputs - 1) * 8, row)
        code.jump(done)
        code.place(put_aside)
        code.write(aside.start + code.context.aside_count * (8 * layout.inputs), values)
        code.context.aside_count += 1
        code.place(done)
    with code.when((table.count + table.dirty_count).ne(before)):
        code.context.last_growth = code.context.step
    return code


def make_room(rows: Rows, words: Value, count: Value, after_growing: Callable[[], None]) -> None:
    """Let a table grow for some rows that are given as words, and its fields for their values."""
    code, table, layout = rows.code, rows.table, rows.layout
    narrow = [field for field in range(layout.inputs - layout.numbered) if layout.fields[field] != 8]
    cells = {field: code.cell(0) for field in narrow}
    with code.each(0, count if narrow else 0) as number:
        entry = words + number * (8 * layout.inputs)
        for field, cell in cells.items():
            cell.set(cell.get() | code.load(entry + 8 * field))
    seen = {field: cell.get() for field, cell in cells.items()}  # All the bits of each field's coming values.
    excess = code.widen(table.count + count > table.capacity)
    for field, bits in seen.items():
        excess |= bits & ~rows.column(field).mask
    with code.when(excess.ne(0), rare=True):
        masks = code.stack(3 * len(layout.fields))
        code.write(masks, [seen.get(field, 0) for field in range(len(layout.fields))])
        code.run(code.context.reshape, code.arena, table.address, masks, table.count + count + table.coming)
        if layout.merge:
            code.resize(table.address + Table.places, table.capacity * 4)
        after_growing()
    if layout.merge:
        code.reserve(Block(table.address + Table.dirty), (table.dirty_count + count) * PackedChange.size)


def _insert_row(rows: Rows, values: list[Value], before_changing: Callable[[], None]) -> Value:
    code, table, layout = rows.code, rows.table, rows.layout
    done, probes, number = code.label(), [], code.cell(0)
    for key in layout.keys:
        missing = code.label()
        probes.append(rows.probe(rows.key(key), key, [values[column] for column in key], missing))
        number.set(probes[-1].row)
        if layout.merge:
            _merge(rows, probes[0].row, values[layout.value], done, before_changing)
        for column in range(len(layout.widths)) if layout.checked else ():
            code.fail_if(rows.get(rows.at(probes[-1].row), column).ne(values[column]), KEY_TAKEN)
        code.jump(done)
        code.place(missing)
    before_changing()
    number.set(row := table.count)
    table.count = row + 1
    store_row(rows, row, values)
    for probe in probes:
        code.store(probe.slot, probe.tag | (row + 1), 4)
    code.place(done)
    return number.get()


def store_row(rows: Rows, row: Value, values: list[Value]) -> None:
    """Each word spills into the fields after it, so this must be the last row."""
    at = rows.at(row)
    alive = [rows.code.word(0)] if rows.layout.subsumable else []
    for field, value in enumerate(values + alive):
        rows.code.store(rows.field(at, field), value)


def _merge(rows: Rows, row: Value, value: Value, done: Label, before_changing: Callable[[], None]) -> None:
    """Merge a value into the row that has its key. If that changes an old row, list it for the next round."""
    code, table, layout = rows.code, rows.table, rows.layout
    field = rows.field(rows.at(row), layout.value)
    old = code.load(field)
    gained: Word = 0
    if layout.merge == "bits":
        value, gained = value | old, value & ~old
        code.branch_unless(value.ne(old), done)
    else:
        order, kind = layout.merge.split()
        code.branch_unless(compare(code, "<" if order == "min" else ">", kind, value, old), done)
    before_changing()
    code.store(field, value)
    code.branch_unless(row < table.end, done)  # A later row is new in the next round anyway.
    place, unlisted = table.places + row * 4, code.label()
    code.branch_unless((number := code.load(place, 4)) < table.dirty_count, unlisted)
    change = PackedChange(table.dirty + number * PackedChange.size)
    code.branch_unless(change.row.eq(row), unlisted)
    change.bits |= gained
    code.jump(done)
    code.place(unlisted)
    code.store(place, number := table.dirty_count, 4)
    change = PackedChange(table.dirty + number * PackedChange.size)
    change.row, change.bits, table.dirty_count = row, gained, number + 1


def reshape_kernel() -> Code:
    """(table, masks, count): make room for `count` rows, and widen each field to hold the bits of its mask.

        for each field: work out its new width and offset
        double the capacity until it is enough
        if the rows have become wider, for each row from the last: move its fields to their new places

    The caller leaves room for twice as many words after the masks, which serve as scratch.
    """
    code = Kernel()
    _, address, masks, count = code.parameters
    table, stride = Table(address), code.cell(0)
    offsets, values = masks + table.fields * 8, masks + table.fields * 16

    def column(field: Value) -> ColumnLayout:
        return ColumnLayout(address + Table.size + field * ColumnLayout.size)

    code.fail_if(count > _MAX_ROWS, OUT_OF_MEMORY)
    with code.each(0, table.fields) as field:
        bits = code.bit_length(code.load(masks + field * 8) | column(field).mask)
        code.store(masks + field * 8, code.select(bits.eq(64), -1, (code.word(1) << (bits & 63)) - 1))
        code.store(offsets + field * 8, stride.get())
        stride.set(stride.get() + ((bits + 7) >> 3))
    count = _foreseen(code, table, count)
    with code.loop() as enough:  # An index has the next power of two of slots, so it is at most 5/8 full.
        code.branch_unless(table.capacity < count, enough)
        table.capacity = code.select(table.capacity.eq(0), BATCH * 5 // 8, table.capacity * 2)
    code.resize(address + Table.rows, table.capacity * stride.get() + 8)
    with code.each(0, code.select(stride.get().eq(table.stride), 0, table.count)) as number:
        row = table.count - 1 - number
        old, new = table.rows + row * table.stride, table.rows + row * stride.get()
        following = code.load(new + stride.get())
        with code.each(0, table.fields) as field:
            code.store(values + field * 8, code.load(old + column(field).offset) & column(field).mask)
        with code.each(0, table.fields) as field:
            code.store(new + code.load(offsets + field * 8), code.load(values + field * 8))
        code.store(new + stride.get(), following)
    with code.each(0, table.fields) as field:
        column(field).offset, column(field).mask = code.load(offsets + field * 8), code.load(masks + field * 8)
    table.stride = stride.get()
    return code


def _foreseen(code: Kernel, table: Table, count: Value) -> Value:
    """The rows to make room for. That is three times `count` if a join first fills the table and has far to go."""
    context = code.context
    filling = code.widen(context.head.eq(table.address - code.arena)) & code.widen(table.end.eq(0))
    early = code.widen(context.reached * 3 < context.extent) & code.widen(count > table.capacity)
    return code.select((filling & early).ne(0), code.select(count < _MAX_ROWS >> 2, count * 3, count), count)


def advance_kernel() -> Code:
    """The step (table) that starts a round: what the last round added or changed becomes the delta."""
    code = Kernel()
    table = Table(code.arena + code.operand(0))
    table.start, table.end = table.end, table.count
    table.delta_count, table.dirty_count = table.dirty_count, 0
    dirty, delta = Block(table.address + Table.dirty), Block(table.address + Table.delta)
    dirty.start, dirty.bytes, delta.start, delta.bytes = delta.start, delta.bytes, dirty.start, dirty.bytes
    code.context.progress |= table.delta_count | (table.end - table.start)
    return code


def load_kernel() -> Code:
    """(table, job, count): insert rows that are given by column.

    The job holds the bytes from one value to the next, the column to pack or -1, the number of columns, and addresses.

    for each batch of rows:
        for each column: copy its values into the buffer
        split each value of a packed column into the number of a word and a bit
        insert the buffer
    """
    code = Kernel()
    _, table, job, total = code.parameters
    words, size, packed = code.arena + code.context.buffer, Table(table).inputs * 8, code.load(job + 8)
    for start, count in code.batches(total):
        with code.each(0, code.load(job + 16)) as column:
            source = code.load(job + 24 + column * 8) + start * (step := code.load(job))
            with code.each(0, count) as row:
                code.store(words + row * size + column * 8, code.load(source + row * step))
        with code.each(0, code.select(packed < 0, 0, count)) as row:
            value = code.load(place := words + row * size + packed * 8)
            code.store(place, value >> 6)
            code.store(words + (row + 1) * size - 8, code.word(1) << (value & 63))
        Table(table).coming = total - start - count
        code.run(Table(table).insert, code.arena, table, words, count)
    return code
