"""Generates the code that reads tables and searches their indexes.

A table holds the rows of one relation. A rule's loops look rows up by some of their columns, and an insertion looks for
a duplicate. rules.py, insertion.py and the other generators emit both through `Rows`, which knows the layout in memory.

A table is an array of rows. An index is a hash table with open addressing, whose 32-bit slots each hold a row's
number plus one in their low bits, and a tag of hash bits in the rest. An empty slot is 0. A lookup emits this:

    slot, tag = from hash(key)
    while slots[slot] != 0:
        if slots[slot] has the tag, and its row has the key: found
        slot = the next slot
    missing

Where several rows may have one key, the slot names the newest, and a chain links each to the next older one.
`HashIndex` in memory.py describes the fields.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..plan.layout import Layout
from .emit import Code, Label, Value, Vector, Word
from .memory import BATCH, Block, ColumnLayout, HashIndex, Table, key_offsets
from .runtime import Kernel

CACHED_ROWS = 1 << 13
"""A table with no more rows is taken to lie in the processor's cache."""

_LOOKAHEAD = 48
_GROUP = 8
"""The slots that a search looks at in one step."""
MULTIPLIER = 0x9E3779B97F4A7C15 - (1 << 64)


class Probe(NamedTuple):
    """The slot where a search ended, the hash bits that belong in it, and the row that it names, if found."""

    slot: Value
    tag: Value
    row: Value


class Rows:
    """A table, as generated code sees it. An insertion may move the rows, and change their stride."""

    def __init__(self, code: Kernel, layout: Layout, address: Value) -> None:
        self.code, self.layout, self.table = code, layout, Table(address)
        self.order: HashIndex | None = None
        """The index whose numbers for the rows are in use, if the table is finished."""

    def key(self, columns: tuple[int, ...]) -> HashIndex:
        return HashIndex(self.table.address + key_offsets(self.layout)[self.layout.keys.index(columns)])

    def column(self, field: int) -> ColumnLayout:
        return ColumnLayout(self.table.address + (Table.size + ColumnLayout.size * (field % len(self.layout.fields))))

    def at(self, row: Value) -> Value:
        start = self.order.rows if self.order else self.table.rows
        return start + row * (8 * len(self.layout.fields) if self.layout.is_fixed else self.table.stride)

    def field(self, at: Value, field: int) -> Value:
        before = self.layout.fields[:field]
        return at + (sum(before) if all(width == 8 for width in before) else self.column(field).offset)

    def get(self, at: Value, field: int) -> Value:
        word = self.code.load(self.field(at, field))
        return word if self.layout.fields[field] == 8 else word & self.column(field).mask

    def insert(self, words: Value, count: Word) -> None:
        self.code.run(self.table.insert, self.code.arena, self.table.address, words, count)

    def add(self, values: Sequence[Value]) -> None:
        self.insert(self.code.words(values), 1)

    def intern(self, values: Sequence[Value]) -> Value:
        """The number of the row with the key of these values. If there is none, they are added."""
        words = self.code.words([*values, 0])
        self.insert(words, 1)
        return self.code.load(words + 8 * len(values))

    def find_or_add(self, key: Sequence[Value]) -> Value:
        """Like `intern`, for keys that are mostly there. They are the first columns, and a new row's others are 0."""
        code, columns, new, found = self.code, self.layout.keys[0], self.code.label(), self.code.label()
        row = code.cell(self.probe(self.key(columns), columns, key, new).row)
        code.jump(found)
        code.place(new)
        row.set(self.intern([*key, *[code.word(0)] * (len(self.layout.widths) - len(key))]))
        code.place(found)
        return row.get()

    def _hash(self, index: HashIndex, key: Sequence[Value]) -> Value:
        if not key:
            return self.code.word(0)
        state, (last, *multipliers) = key[0], (self.code.load(_multiplier(index, n)) for n in range(len(key)))
        for value, multiplier in zip(key[1:], multipliers, strict=True):
            state = state * multiplier + value
        return (state ^ state.shift_unsigned(32) if multipliers else state) * last

    def _start(self, index: HashIndex, key: Sequence[Value]) -> tuple[Value, Value]:
        """The number of a key's first slot, and the hash bits that a slot has if it is for this key."""
        hashed = self._hash(index, key)
        first = hashed.shift_unsigned(index.shift) & ~index.group_mask
        return first, hashed.shift_unsigned(8) & 0xFFFFFFFF & ~index.row_mask

    def _skip_others(self, index: HashIndex, first: Value, tag: Value) -> Value:
        """The first slot of a group that is empty or has the tag, or else its last one.

        This takes no branch that depends on the slots, so the processor can go on to the next search meanwhile.
        """
        code, position = self.code, self.code.cell(first)
        with code.when(index.group_mask.ne(0)):
            group = Vector.load(code, index.slots + first * 4, lanes=_GROUP, width=4)
            stops = group.masked(~index.row_mask).equal(tag) | group.equal(0) | 1 << (_GROUP - 1)
            position.set(first + code.count_bits("cttz", stops))
        return position.get()

    def prefetch(self, count: Value, key: Callable[[Value], list[Value]]) -> None:
        """Fetch the slots for a batch, and then the rows that they seem to name."""
        code, index = self.code, self.key(self.layout.keys[0])
        starts = code.stack(2 * BATCH)
        with code.each(0, count) as number:
            first, tag = self._start(index, key(number))
            code.prefetch(index.slots + first * 4)
            code.write(starts + number * 16, [first, tag])
        with code.each(0, count) as number:
            first, tag = code.load(starts + number * 16), code.load(starts + number * 16 + 8)
            row = (code.load(index.slots + self._skip_others(index, first, tag) * 4, 4) ^ tag) - 1
            code.prefetch(self.at(code.select(row.below(index.row_mask), row, 0)))

    def probe(
        self, index: HashIndex, columns: tuple[int, ...], key: Sequence[Value], missing: Label, shared: bool = False
    ) -> Probe:
        """Search for a key, and go on if a row has it. In a `shared` index, other threads may be filling slots."""
        code, slots, mask, (first, tag) = self.code, index.slots, index.row_mask, self._start(index, key)
        cursor, other, found = code.cell(self._skip_others(index, first, tag)), code.label(), code.label()
        again = code.place()
        position = cursor.get()
        slot = slots + position * 4
        entry = code.load_shared(slot) if shared else code.load(slot, 4)
        code.branch_unless(entry.ne(0), missing)
        code.branch_unless((entry & ~mask).eq(tag), other)
        row = (entry & mask) - 1
        at, difference = self.at(row), code.word(0)
        for column, value in zip(columns, key, strict=True):
            difference |= self.get(at, column) ^ value
        code.branch_unless(difference.ne(0), found)
        code.place(other)
        cursor.set((position + 1) & index.wrap | index.stop)
        code.jump(again)
        code.place(found)
        return Probe(slot, tag, row)

    def count_below(self, values: Sequence[Value], inclusive: bool) -> Value:
        """Count the rows that sort before `values`, by binary search. The table is sorted by its first columns."""
        code = self.code
        low, high = code.cell(0), code.cell(self.table.count)
        with code.loop() as done:
            code.branch_unless(low.get() < high.get(), done)
            middle = (low.get() + high.get()) >> 1
            at, below = self.at(middle), code.word(int(inclusive))
            for column in reversed(range(len(values))):
                found = self.get(at, column)
                below = code.select(found.eq(values[column]), below, code.widen(found < values[column]))
            low.set(code.select(below.ne(0), middle + 1, low.get()))
            high.set(code.select(below.ne(0), high.get(), middle))
        return low.get()

    def older(self, index: HashIndex, row: Value) -> Value:
        """The address of the number, plus one, of the next older row with the same key."""
        return index.chain + row * 4

    def unlink_subsumed(self, index: HashIndex, row: Value) -> None:
        """Unlink the deleted rows that follow a row in its chain, as they would soon be most of the chain.

        A rule with `<=` deletes, or subsumes, a row by setting a flag in its last field.
        """
        code, link = self.code, self.older(index, row)
        with code.loop() as done:
            code.branch_unless((older := code.load(link, 4)).ne(0), done)
            code.branch_unless(self.get(self.at(older - 1), -1).ne(0), done)
            code.store(link, code.load(self.older(index, older - 1), 4), 4)

    def update(self, index: HashIndex, columns: tuple[int, ...], chained: bool) -> None:
        """Bring an index up to date with the table.

        for each row that is not indexed yet:
            slot = the one that has the row's key, or else an empty one
            chain[row] = the row that the slot names, if the index is chained
            make the slot name this row
        """
        code, count = self.code, self.table.count
        self.fit(index, columns, chained)
        with code.each(index.indexed, count) as row:
            code.tick()
            self.prefetch_ahead(index, columns, row, count)
            at, free = self.at(row), code.label()
            if chained:
                code.store(self.older(index, row), 0, 4)
            found = self.probe(index, columns, [self.get(at, column) for column in columns], free)
            if chained:
                code.store(self.older(index, row), found.row + 1, 4)
            code.place(free)
            code.store(found.slot, found.tag | (row + 1), 4)
        index.indexed = count
        if chained:
            self.table.indexed = count

    def prefetch_ahead(self, index: HashIndex, columns: tuple[int, ...], row: Value, end: Value) -> None:
        """In a loop over rows up to `end`, fetch the slot of one that comes soon."""
        code = self.code
        with code.when(code.select(end > CACHED_ROWS, row + _LOOKAHEAD, end) < end):
            coming = self.at(row + _LOOKAHEAD)
            first, _ = self._start(index, [self.get(coming, column) for column in columns])
            code.prefetch(index.slots + first * 4)

    def fit(self, index: HashIndex, columns: tuple[int, ...], chained: bool) -> None:
        """Empty and resize an index if the table has outgrown it, or its key's columns have widened.

        If the key has about as few bits as a row's number, the index is direct: the key itself is the slot's
        number, and nothing collides. `shape` sums up the capacity and that choice, so that one comparison tells
        whether to act.
        """
        code, capacity, one = self.code, self.table.capacity, self.code.word(1)
        masks = [self.column(column).mask for column in columns]
        key_bits = sum((code.count_bits("ctpop", mask) for mask in masks), code.word(0))
        row_bits = code.bit_length(capacity)
        direct = key_bits <= code.select(row_bits < 30, row_bits + 2, row_bits)
        bits = code.select(direct, code.select(key_bits.eq(0), 1, key_bits), row_bits)
        shape = capacity * 128 + code.select(direct, key_bits + 1, 0)
        with code.when(index.shape.ne(shape)):
            slots = one << bits
            code.resize(index.address + HashIndex.slots, slots * 4 + 4, clear=True)
            if chained:
                code.resize(index.address + HashIndex.chain, capacity * 4 + 4)
            index.shape, index.indexed, index.row_mask = shape, 0, (one << row_bits) - 1
            index.shift = shift = code.word(64) - bits
            index.wrap, index.stop = code.select(direct, 0, slots - 1), code.select(direct, slots, 0)
            index.group_mask = code.select(direct, 0, _GROUP - 1)
            for n, mask in enumerate(masks):
                code.store(_multiplier(index, n), code.select(direct, mask + 1 if n else one << shift, MULTIPLIER))


def _multiplier(index: HashIndex, position: int) -> Value:
    return index.address + (HashIndex.size + 8 * position)


def index_kernel(layout: Layout, columns: tuple[int, ...]) -> Code:
    """The step (table, index) that updates an index."""
    code = Kernel()
    Rows(code, layout, code.arena + code.operand(0)).update(
        HashIndex(code.arena + code.operand(1)), columns, chained=True
    )
    return code


def cluster_kernel() -> Code:
    """The step (table, index) that gives an index a copy of a finished table, with the rows of each key adjacent.

    Walking a chain then reads consecutive memory. This is a counting sort:

        if the table is small, or at most a quarter of the chains' links lead far away: return
        for each row:                length[row] = 1 + length[the next older row]
        for each slot in use:        reserve that many places, and give the last to the slot's row
        for each row, newest first:  give the next older row the place before this one's
        for each place:              copy its row there, and link it to the place before if that has the same key
    """
    code = Kernel()
    table, index = Table(code.arena + code.operand(0)), HashIndex(code.arena + code.operand(1))
    count, chain, mask, leaps = table.count, index.chain, index.row_mask, code.cell(0)
    with code.when(index.rows.ne(0)):
        code.finish(0)
    index.rows = table.rows
    with code.each(0, code.select(count > CACHED_ROWS, count, 0)) as row:
        older = code.load(chain + row * 4, 4)
        leaps.set(leaps.get() + code.widen(code.select(older.eq(0), 0, row - older) > _LOOKAHEAD))
    with code.when(leaps.get() * 4 <= count):
        code.finish(0)
    scratch = Block(table.address + Table.dirty)
    code.resize(index.address + HashIndex.copy, count * table.stride + 8)
    code.resize(scratch.address, count * 8 + 4)
    places, sources = scratch.start + 4, scratch.start + 4 + count * 4
    code.store(places - 4, 0, 4)
    with code.each(0, count) as row:  # For now, the length of the chain from each row on.
        code.store(places + row * 4, code.load(places - 4 + code.load(chain + row * 4, 4) * 4, 4) + 1, 4)
    end = code.cell(0)
    with code.each(0, (index.wrap + 1) + index.stop) as number:
        entry = code.load(slot := index.slots + number * 4, 4)
        with code.when(entry.ne(0)):
            place = places - 4 + (entry & mask) * 4
            end.set(end.get() + code.load(place, 4))
            code.store(place, end.get() - 1, 4)
            code.store(slot, entry & ~mask | end.get(), 4)
    with code.each(0, count) as number:
        row = count - 1 - number
        place, older = code.load(places + row * 4, 4), code.load(chain + row * 4, 4)
        code.store(places - 4 + older * 4, place - 1, 4)
        code.store(sources + place * 4, row * 2 + code.widen(older.ne(0)), 4)
    with code.each(0, count) as place:
        source = code.load(sources + place * 4, 4)
        code.store(chain + place * 4, place * (source & 1), 4)
        old, new = table.rows + (source >> 1) * table.stride, index.copy + place * table.stride
        with code.each(0, (table.stride + 7) >> 3) as word:
            code.store(new + word * 8, code.load(old + word * 8))
    code.resize(scratch.address, 8)
    index.rows = index.copy
    return code
