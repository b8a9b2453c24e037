"""Generates the code that collects a rule's rows and inserts them together, so that their cache misses overlap.

rules.py uses this in the innermost loop of a rule. A row holds a record (a tuple) or a symbol (a string) as a number,
and to find that number takes a hash lookup too. So one buffer holds the rows, and another the operands of each record
or symbol that only they need. A flush does this:

    for each such value, in the order of the plan:
        find the numbers of all its entries, and copy the numbers to the buffers that hold the value
    insert the rows
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..check.core import Goal, Op
from .emit import Value
from .memory import BATCH
from .operands import records_of
from .steps import StepKernel
from .tables import Rows

_KERNELS = {"cat": "cat", "+": "cat", "substr": "substr", "to_string": "decimal"}


class _Buffer(NamedTuple):
    address: Value
    variables: Sequence[str]
    words: int
    packed: int | None = None

    def entry(self, number: Value) -> Value:
        return self.address + number * (8 * self.words)


def make_symbols(code: StepKernel, functor: Goal, entries: Value, count: Value) -> None:
    """Run a functor's kernel in symbols.py."""
    code.run(getattr(code.context, _KERNELS[functor.name]), code.arena, entries, count, len(functor.args) - 1)


class InsertionBatch:
    def __init__(self, code: StepKernel, rows: Rows, variables: Sequence[str], late: Sequence[Goal]) -> None:
        self._code, self._rows, self._count = code, rows, code.cell(0)
        self._extra = code.cell(0)  # The rows produced, beyond one for each entry.
        self._head = _Buffer(code.arena + code.context.buffer, variables, rows.layout.inputs, rows.layout.packed)
        self._late = [
            (goal, _Buffer(code.stack(BATCH * len(goal.args)), goal.args[1:], len(goal.args))) for goal in late
        ]
        self._buffers = [*(buffer for _, buffer in self._late), self._head]

    def add(self, values: Mapping[str, Value], bits: Value | None) -> None:
        """With `bits`, the packed column's value is the number of a word."""
        code, number = self._code, self._count.get()
        for buffer in self._buffers:
            self._write(buffer, number, values, bits)
        if bits:
            self._extra.set(self._extra.get() + code.count_bits("ctpop", bits) - 1)
        self._count.set(number + 1)

    def _write(self, buffer: _Buffer, number: Value, values: Mapping[str, Value], bits: Value | None = None) -> None:
        code, entry = self._code, buffer.entry(number)
        for position, variable in enumerate(buffer.variables):
            if (value := values.get(variable)) and position == buffer.packed:
                code.store(entry + 8 * position, value if bits else value >> 6)
                code.store(entry + 8 * len(buffer.variables), bits or code.word(1) << (value & 63))
            elif value:
                code.store(entry + 8 * position, value)

    def is_full(self) -> Value:
        return self._count.get().eq(BATCH)

    def flush(self) -> None:
        code, count = self._code, self._count.get()
        for goal, buffer in self._late:
            if goal.op is Op.PACK:
                code.rows(records_of(len(buffer.variables))).insert(buffer.address, count)
            else:
                make_symbols(code, goal, buffer.address, count)
            with code.each(0, count) as number:
                result = code.load(buffer.entry(number) + 8 * len(buffer.variables))
                value = result + 1 if goal.op is Op.PACK else result  # The record 0 is nil.
                for holder in self._buffers:
                    if goal.args[0] in holder.variables:
                        self._write(holder, number, {goal.args[0]: value})
        self._rows.insert(self._head.address, count)
        code.context.derived += count + self._extra.get()
        self._count.set(0)
        self._extra.set(0)
