"""Generates the code that keeps a Pareto front: it drops a row if another with its key is as good in two columns.

The key is the remaining columns. transform/subsumption.py chooses this for rules that drop rows in just that way, as it
saves comparing each new row with all the others.

Each key has a list of its live rows, which gets worse in the first column, and so better in the second. For a new row:

    place = how many listed rows are better in the first column, found by bisection
    drop the row if the one before that place, or one at it that ties, is as good in the second column
    otherwise list it there, in place of the following rows that are no better in the second column

A dropped row is taken out of the table again, so the table holds only rows that were once on the front.
"""

from ..check.core import Criterion
from ..plan.layout import Layout
from .arithmetic import compare
from .emit import Code, Label, Value
from .memory import Block, Field, Struct, Table
from .operands import Counters, TableOf
from .steps import StepKernel

_ENTRY = 4
"""The bytes of a row's number in a list."""


class List(Struct):
    """It follows its key. The lists lie in one block, and one that is full moves to the end of that."""

    start = Field()
    length = Field()
    capacity = Field()


class Progress(Struct):
    rows = Field()
    list_bytes = Field()


def frontier_kernel(layout: Layout, first: Criterion, second: Criterion) -> Code:
    """The names of the tables are to follow that of the relation."""
    return _Frontier(layout, first, second)


class _Frontier(StepKernel):
    def __init__(self, layout: Layout, first: Criterion, second: Criterion) -> None:
        super().__init__()
        self._key = [column for column in range(len(layout.widths)) if column not in (first.column, second.column)]
        lists = Layout.of_words(len(self._key) + List.size // 8, len(self._key), numbered=True)
        self._rows, self._lists = self.rows(TableOf("", layout)), self.rows(TableOf("#lists", lists))
        self._pool = Block(self._lists.table.address + Table.dirty)
        self._progress = Progress(self.arena + self.ask(Counters(Progress.size // 8)))
        self._first, self._second = first, second
        table = self._rows.table
        kept = self.cell(self._progress.rows)
        with self.each(self._progress.rows, table.count) as row:
            self.tick()
            dropped, done = self.label(), self.label()
            self._add(row, kept.get(), dropped)
            self._move(row, kept.get())
            kept.set(kept.get() + 1)
            self.jump(done)
            self.place(dropped)
            with self.when(row < table.indexed):  # A change of plan has indexed it early, so it must keep its place.
                self._drop(row)
                kept.set(kept.get() + 1)
            self.place(done)
        table.count = self._progress.rows = kept.get()

    def _is_better(self, criterion: Criterion, one: Value, other: Value, or_equal: bool = False) -> Value:
        values = (self._rows.get(self._rows.at(row), criterion.column) for row in (one, other))
        test = ("<" if criterion.order == "min" else ">") + ("=" if or_equal else "")
        return compare(self, test, criterion.kind, *values)

    def _add(self, row: Value, number: Value, dropped: Label) -> None:
        """List a row under the `number` that it is going to have."""
        key = [self._rows.get(self._rows.at(row), column) for column in self._key]
        found = self._lists.find_or_add(key)
        front = List(self._lists.at(found) + 8 * len(key))

        def listed(position: Value) -> Value:
            return self.load(self._pool.start + front.start + position * _ENTRY, _ENTRY)

        low, high = self.cell(0), self.cell(front.length)
        with self.loop() as done:
            self.branch_unless(low.get() < high.get(), done)
            middle = (low.get() + high.get()) >> 1
            is_before = self._is_better(self._first, listed(middle), row, or_equal=True)
            low.set(self.select(is_before, middle + 1, low.get()))
            high.set(self.select(is_before, high.get(), middle))
        with self.when(low.get().ne(0)):
            before = listed(low.get() - 1)
            self.branch_unless(self._is_better(self._second, row, before), dropped)
            low.set(low.get() - self.widen(self._is_better(self._first, row, before, or_equal=True)))
        place, end = low.get(), self.cell(low.get())
        with self.loop() as done:
            self.branch_unless(end.get() < front.length, done)
            self.branch_unless(self._is_better(self._second, row, worse := listed(end.get()), or_equal=True), done)
            self._drop(worse)
            end.set(end.get() + 1)
        self._make_room(front)
        start, following = self._pool.start + front.start, front.length - end.get()
        self._copy(start + (place + 1) * _ENTRY, start + end.get() * _ENTRY, following * _ENTRY)
        self.store(start + place * _ENTRY, number, _ENTRY)
        front.length = place + 1 + following

    def _make_room(self, front: List) -> None:
        with self.when(front.length.eq(front.capacity), rare=True):
            start, front.capacity = self._progress.list_bytes, front.capacity * 2 + 1
            self._progress.list_bytes = start + front.capacity * _ENTRY
            self.reserve(self._pool, self._progress.list_bytes)
            self._copy(self._pool.start + start, self._pool.start + front.start, front.length * _ENTRY)
            front.start = start

    def _drop(self, row: Value) -> None:
        self.store(self._rows.field(self._rows.at(row), -1), 1, 1)

    def _move(self, row: Value, number: Value) -> None:
        self._copy(self._rows.at(number), self._rows.at(row), self._rows.table.stride)

    def _copy(self, target: Value, source: Value, size: Value) -> None:
        self.call("i64", "memmove", f"i64 {target}", f"i64 {source}", f"i64 {size}")
