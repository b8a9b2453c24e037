"""Generates the native function that samples a table, so that the planner can estimate what a lookup in it will find.

It counts the pairs and triples of sampled rows that agree in some columns. From those, runtime/sampling.py estimates
how many distinct values the columns have, and how uneven they are. One function serves tables of every layout:

    for each sampled row that has the constants:
        seen = counts[hash of the row's columns]
        pairs += seen; triples += seen * (seen - 1) / 2
        counts[hash] += 1
"""

from .emit import Code, Value
from .memory import CensusJob, ColumnLayout, Table
from .runtime import Kernel
from .tables import MULTIPLIER


def census_kernel() -> Code:
    """(table, job): fill in the results of a `CensusJob`."""
    code = Kernel()
    table, job = Table(code.parameters[1]), CensusJob(code.parameters[2])
    constants = job.address + CensusJob.size
    columns = constants + job.constants * 16
    with code.each(0, job.samples) as number:
        random = _mix(_mix(number + 1))
        row = code.select(job.at_random.ne(0), (random.shift_unsigned(32) * table.count) >> 32, number)
        sample, skip = _Sample(code, table, job, row, random), code.label()
        with code.when(job.subsumable.ne(0)):
            code.branch_unless(sample.field(table.fields - 1).eq(0), skip)
        with code.each(0, job.constants) as position:
            pair = constants + position * 16
            code.branch_unless(sample.value(code.load(pair)).eq(code.load(pair + 8)), skip)
        state = code.cell(1)
        with code.each(0, job.columns) as position:
            column = code.load(columns + position * 8)
            state.set(_mix(state.get() + (sample.value(column) >> code.select(column.eq(job.coarse), 6, 0))))
        seen = _count(code, job, _mix(state.get()))
        job.matches += 1
        job.values += code.count_bits("ctpop", sample.bits)
        job.pairs += seen
        job.triples += (seen * (seen - 1)) >> 1
        code.place(skip)
    return code


def _mix(word: Value) -> Value:
    product = word * MULTIPLIER
    return product ^ product.shift_unsigned(29)


class _Sample:
    """A row. Of the values in a packed word it stands for one, which `random` picks."""

    def __init__(self, code: Kernel, table: Table, job: CensusJob, row: Value, random: Value) -> None:
        self._code, self._table, self._job, self._at = code, table, job, table.rows + row * table.stride
        self.bits = code.select(job.packed < 0, 1, self.field(code.select(table.fields > 0, table.fields - 1, 0)))
        rest = code.cell(self.bits)
        with code.each(0, ((random & 0xFFFF) * code.count_bits("ctpop", self.bits)) >> 16):
            rest.set(rest.get() & (rest.get() - 1))
        self._bit = code.count_bits("cttz", rest.get())

    def field(self, number: Value) -> Value:
        column = ColumnLayout(self._table.address + Table.size + number * ColumnLayout.size)
        return self._code.load(self._at + column.offset) & column.mask

    def value(self, column: Value) -> Value:
        word = self.field(column)
        return self._code.select(column.eq(self._job.packed), (word << 6) | self._bit, word)


def _count(code: Kernel, job: CensusJob, hashed: Value) -> Value:
    """Add one to the count of a hash, and return what it was. A slot has the hash, and the count in its low bits."""
    cursor, tag = code.cell(hashed), hashed & -(1 << 20)
    with code.loop() as found:
        entry = code.load(slot := job.slots + (cursor.get() & job.slot_mask) * 8)
        code.branch_unless(entry.ne(0), found)
        code.branch_unless((entry & -(1 << 20)).ne(tag), found)
        cursor.set(cursor.get() + 1)
    seen = entry & ((1 << 20) - 1)
    code.store(slot, tag | (seen + 1))
    return seen
