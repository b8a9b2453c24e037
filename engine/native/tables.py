"""Generates the code that reads and fills tables, for one layout at a time."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from ..plan.layout import Layout
from .arithmetic import compare
from .emit import Label, Value, Word
from .memory import BATCH, OUT_OF_MEMORY, Index, Table
from .runtime import Kernel

_MULTIPLIER = 0x9E3779B97F4A7C15 - (1 << 64)
_LOOKAHEAD = 12
_MAX_ROWS = 1 << 31


class Probe(NamedTuple):
    """The slot where a search ended, the hash bits that belong in it, and the row that it names, if found."""

    slot: Value
    tag: Value
    row: Value


class Rows:
    """A table, as generated code sees it."""

    def __init__(self, code: Kernel, layout: Layout, address: Value) -> None:
        self.code, self.layout, self.table = code, layout, Table(address)

    def key(self, columns: tuple[int, ...]) -> Index:
        return Index(self.table.address + (Table.size + Index.size * self.layout.keys.index(columns)))

    def at(self, row: Value) -> Value:
        return self.code.arena + self.table.rows + row * self.layout.stride

    def get(self, at: Value, field: int) -> Value:
        return self.code.load(at + sum(self.layout.fields[:field]), self.layout.fields[field])

    def set(self, at: Value, field: int, value: Word) -> None:
        self.code.store(at + sum(self.layout.fields[:field]), value, self.layout.fields[field])

    def insert(self, words: Value, count: Word) -> None:
        self.code.run(self.table.insert, self.code.arena, self.table.address, words, count)

    def add(self, values: Sequence[Value]) -> None:
        self.insert(self.code.words(values), 1)

    def intern(self, values: Sequence[Value]) -> Value:
        """The number of the row with the key of these values. If there is none, they are added."""
        code, (key,) = self.code, self.layout.keys
        missing, done = code.label(), code.label()
        row = code.cell(self.probe(self.key(key), key, [values[column] for column in key], missing).row)
        code.jump(done)
        code.place(missing)
        row.set(self.table.count)
        self.add(values)
        code.place(done)
        return row.get()

    def _hash(self, key: Sequence[Value]) -> Value:
        state = self.code.word(0)
        for position, value in enumerate(key):
            state = ((state ^ state.shift_unsigned(32)) + value if position else value) * _MULTIPLIER
        return state

    def _home(self, hashed: Value, mask: Value) -> Value:
        return (hashed.shift_unsigned(32) * (mask + 1)).shift_unsigned(32)

    def first_slot(self, index: Index, key: Sequence[Value]) -> Value:
        return self.code.arena + index.slots + self._home(self._hash(key), index.mask) * 4

    def probe(self, index: Index, columns: tuple[int, ...], key: Sequence[Value], missing: Label) -> Probe:
        """Search for a key, and go on if a row has it."""
        code, hashed, mask = self.code, self._hash(key), index.mask
        slots, tag = code.arena + index.slots, hashed.shift_unsigned(8) & 0xFFFFFFFF & ~mask
        cursor = code.cell(self._home(hashed, mask))
        again = code.place()
        position = cursor.get()
        cursor.set((position + 1) & mask)
        slot = slots + position * 4
        entry = code.load(slot, 4)
        code.need(entry.ne(0), missing)
        code.need((entry & ~mask).eq(tag), again)
        row = (entry & mask) - 1
        at, difference = self.at(row), code.word(0)
        for column, value in zip(columns, key, strict=True):
            difference |= self.get(at, column) ^ value
        code.need(difference.eq(0), again)
        return Probe(slot, tag, row)

    def older(self, index: Index, row: Value) -> Value:
        """The address of the number, plus one, of the next older row with the same key."""
        return self.code.arena + index.chain + row * 4

    def update(self, index: Index, columns: tuple[int, ...], chained: bool) -> None:
        """Bring an index up to date with the table. If the table has outgrown it, start it again."""
        code, capacity, count = self.code, self.table.capacity, self.table.count
        with code.when(index.capacity.ne(capacity)):
            code.resize(index.address + Index.slots, capacity * 8, clear=True)
            if chained:
                code.resize(index.address + Index.chain, capacity * 4, clear=True)
            index.capacity, index.mask, index.indexed = capacity, capacity * 2 - 1, 0
        with code.each(index.indexed, count) as row:
            code.tick()
            coming = self.at(_ahead(code, row, 2 * _LOOKAHEAD, count))
            code.prefetch(self.first_slot(index, [self.get(coming, column) for column in columns]))
            at, free = self.at(row), code.label()
            found = self.probe(index, columns, [self.get(at, column) for column in columns], free)
            if chained:
                code.store(self.older(index, row), found.row + 1, 4)
            code.place(free)
            code.store(found.slot, found.tag | (row + 1), 4)
        index.indexed = count


def _ahead(code: Kernel, position: Value, distance: int, end: Value) -> Value:
    return code.select(position + distance < end, position + distance, position)


@functools.lru_cache(1024)
def index_kernel(layout: Layout, columns: tuple[int, ...]) -> str:
    """The step (table, index) that updates an index."""
    code = Kernel()
    Rows(code, layout, code.arena + code.operand(0)).update(Index(code.arena + code.operand(1)), columns, chained=True)
    return code.text()


@functools.lru_cache(1024)
def advance_kernel(layout: Layout) -> str:
    """The step (table) that starts a round: what the last round added becomes the delta."""
    code = Kernel()
    rows = Rows(code, layout, code.arena + code.operand(0))
    table = rows.table
    table.start, table.end = table.end, table.count
    changes = table.dirty_count if layout.merge else table.end - table.start
    code.context.progress |= changes
    if layout.merge:
        with code.each(0, changes) as number:
            code.tick()
            row = code.load(code.arena + table.dirty + number * 4, 4)
            entry, at = code.arena + table.delta + number * 12, rows.at(row)
            code.store(entry, row, 4)
            code.store(entry + 4, rows.get(at, -1))
            rows.set(at, -1, 0)
        table.delta_count, table.dirty_count = changes, 0
    return code.text()


@functools.lru_cache(1024)
def insert_kernel(layout: Layout) -> str:
    """(table, words, count): add rows, each given as `layout.inputs` words."""
    code = Kernel()
    _, address, words, count = code.parameters
    rows = Rows(code, layout, address)
    table = rows.table

    def given(number: Value, fields: Sequence[int]) -> list[Value]:
        start = words + number * (8 * layout.inputs)
        values = (code.load(start + 8 * field) for field in fields)
        return [v & 0xFFFFFFFF if layout.fields[f] == 4 else v for f, v in zip(fields, values, strict=True)]

    with code.when(table.count + count > table.capacity, rare=True):
        _grow(rows, table.count + count)
    before = table.count + table.dirty_count
    with code.each(0, count) as number:
        code.tick()
        for key in layout.keys[:1]:  # First fetch a slot, and some rows later the row that it names.
            index = rows.key(key)
            code.prefetch(rows.first_slot(index, given(_ahead(code, number, 2 * _LOOKAHEAD, count), key)))
            entry = code.load(rows.first_slot(index, given(_ahead(code, number, _LOOKAHEAD, count), key)), 4)
            code.prefetch(rows.at(entry & index.mask) - layout.stride)
        _insert_row(rows, given(number, range(layout.inputs)))
    with code.when((table.count + table.dirty_count).ne(before)):
        code.context.last_growth = code.context.step
    return code.text()


def _grow(rows: Rows, needed: Value) -> None:
    code, table, layout = rows.code, rows.table, rows.layout
    code.fail_if(needed > _MAX_ROWS, OUT_OF_MEMORY)
    zeros = code.call("i64", "llvm.ctlz.i64", f"i64 {(needed - 1) | (BATCH - 1)}", "i1 false")
    table.capacity = capacity = code.word(1) << (code.word(64) - zeros)
    code.resize(table.address + Table.rows, capacity * layout.stride)
    if layout.merge:
        code.resize(table.address + Table.dirty, capacity * 4)
        code.resize(table.address + Table.delta, capacity * 12)
    for key in layout.keys:
        rows.update(rows.key(key), key, chained=False)


def _insert_row(rows: Rows, values: list[Value]) -> None:
    code, table, layout = rows.code, rows.table, rows.layout
    done, probes = code.label(), []
    for key in layout.keys:
        missing = code.label()
        probes.append(rows.probe(rows.key(key), key, [values[column] for column in key], missing))
        if layout.merge:
            _merge(rows, probes[0].row, values[layout.value], done)
        code.jump(done)
        code.place(missing)
    row = table.count
    table.count = row + 1
    at = rows.at(row)
    for field, value in enumerate(values):
        rows.set(at, field, value)
    for probe in probes:
        code.store(probe.slot, probe.tag | (row + 1), 4)
    if layout.merge or layout.mortal:
        rows.set(at, -1, 0)
    if layout.merge:
        _mark_changed(rows, row, values[-1] if layout.merge == "bits" else 1)
    code.place(done)


def _merge(rows: Rows, row: Value, value: Value, unchanged: Label) -> None:
    code, layout, at = rows.code, rows.layout, rows.at(row)
    old = rows.get(at, layout.value)
    change: Word = 1
    if layout.merge == "bits":
        value, change = value | old, value & ~old
        code.need(value.ne(old), unchanged)
    else:
        order, kind = layout.merge.split()
        code.need(compare(code, "<" if order == "min" else ">", kind, value, old), unchanged)
    rows.set(at, layout.value, value)
    _mark_changed(rows, row, change)


def _mark_changed(rows: Rows, row: Value, change: Word) -> None:
    code, table, at = rows.code, rows.table, rows.at(row)
    pending = rows.get(at, -1)
    rows.set(at, -1, pending | change)
    with code.when(pending.eq(0)):
        code.store(code.arena + table.dirty + table.dirty_count * 4, row, 4)
        table.dirty_count += 1
