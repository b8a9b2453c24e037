"""Generates the code that collects a rule's rows and inserts them together, so that their cache misses overlap."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..check.core import Goal
from .emit import Value
from .memory import BATCH
from .operands import records_of
from .steps import StepKernel
from .tables import Rows


class _Buffer(NamedTuple):
    rows: Rows
    address: Value
    variables: Sequence[str]

    def entry(self, number: Value) -> Value:
        return self.address + number * (8 * self.rows.layout.inputs)


class Batch:
    """The `records` are built together too, in their order, before the rows that hold them."""

    def __init__(self, code: StepKernel, rows: Rows, variables: Sequence[str], records: Sequence[Goal]) -> None:
        self._code, self._count = code, code.cell(0)
        self._extra = code.cell(0)  # The rows produced, beyond one for each entry.
        self._head = _Buffer(rows, code.arena + code.context.buffer, variables)
        self._records = {
            record: _Buffer(code.rows(records_of(len(fields))), code.stack(BATCH * (len(fields) + 1)), fields)
            for record, *fields in (goal.args for goal in records)
        }

    def add(self, values: Mapping[str, Value], bits: Value | None) -> None:
        """With `bits`, the packed column's value is the number of a word."""
        code, number = self._code, self._count.get()
        for buffer in [*self._records.values(), self._head]:
            known = {variable: values[variable] for variable in buffer.variables if variable not in self._records}
            self._write(buffer, number, known, bits)
        if bits:
            self._extra.set(self._extra.get() + code.count_bits("ctpop", bits) - 1)
        self._count.set(number + 1)

    def _write(self, buffer: _Buffer, number: Value, values: Mapping[str, Value], bits: Value | None = None) -> None:
        code, entry = self._code, buffer.entry(number)
        for position, variable in enumerate(buffer.variables):
            if (value := values.get(variable)) and position == buffer.rows.layout.packed:
                code.store(entry + 8 * position, value if bits else value >> 6)
                code.store(entry + 8 * len(buffer.variables), bits or code.word(1) << (value & 63))
            elif value:
                code.store(entry + 8 * position, value)

    def is_full(self) -> Value:
        return self._count.get().eq(BATCH)

    def flush(self) -> None:
        code, count = self._code, self._count.get()
        for record, buffer in self._records.items():
            buffer.rows.insert(buffer.address, count)
            with code.each(0, count) as number:
                value = code.load(buffer.entry(number) + 8 * len(buffer.variables)) + 1
                for holder in [*self._records.values(), self._head]:
                    if record in holder.variables:
                        self._write(holder, number, {record: value})
        self._head.rows.insert(self._head.address, count)
        code.context.derived += count + self._extra.get()
        self._count.set(0)
        self._extra.set(0)
