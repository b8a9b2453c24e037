"""Makes a plan read a copy of a table where the table's own layout does not suit it, and lists those copies.

A copy may be sorted, so that a range of it can be read. It may be packed, which stores one column as bits so that a
rule handles 64 values at once. Or it may be a plain copy of a packed table, so that single values can be indexed.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..check.core import Goal, Literal, Op
from ..diagnostics import Span
from .joins import Join, JoinStep
from .layout import Layout


class Copy(NamedTuple):
    """It has the source's `columns`, in their order, and is sorted by the first `sorted_by` of them."""

    source: str
    columns: tuple[int, ...]
    sorted_by: int = 0
    is_mirror: bool = False
    """Whether the source is still growing, so that each round must add its new rows."""


def copy_join(source: str, arity: int, target: str, span: Span, window: str, row: Sequence[str | int] = ()) -> Join:
    """The source's columns are X0, X1 and so on. A `row` of those and of constants rearranges them."""
    atom = Goal(Op.SCAN, source, tuple(f"X{n}" for n in range(arity)), span)
    head = atom._replace(name=target, args=tuple(map(str, row or atom.args)))
    constants: dict[str, Literal] = {str(value): value for value in row if isinstance(value, int)}
    return Join(head, (JoinStep(atom, window),), constants, None, span)


def sorted_name(table: str, columns: Sequence[int]) -> str:
    return f"{table}#by{'_'.join(map(str, columns))}"


class Copies:
    """Names the copies that plans read, and adds their layouts to the others."""

    def __init__(self, layouts: dict[str, Layout]) -> None:
        self._layouts = layouts
        self.by_name: dict[str, Copy] = {}

    def with_bits(self, goal: Goal, wide: str) -> Goal:
        """Make an atom read a table that is packed in the wide variable's column."""
        if wide not in goal.args or goal.op is Op.TEST:
            return goal
        if goal.op is Op.NONE:
            return goal._replace(body=(self.with_bits(goal.body[0], wide),))
        column, arity = goal.args.index(wide), len(goal.args)
        if self._layouts[goal.name].packed == column:
            return goal
        copy = Copy(goal.name, tuple(range(arity)))
        return goal._replace(name=self._add(f"{goal.name}#bits{column}", Layout.of_bits(arity, column), copy))

    def redirect(self, join: Join) -> Join:
        """The join, with a sorted copy for each order, and a plain one where a packed table cannot be indexed."""
        return join._replace(steps=self._redirect(join.steps, join.wide))

    def _redirect(self, steps: tuple[JoinStep, ...], wide: str | None) -> tuple[JoinStep, ...]:
        result = []
        for step in steps:
            if step.order:
                step = self._sorted(step)
            elif step.key and _wants_values(step, self._layouts, wide):
                step = self._plain(step)
            result.append(step._replace(body=self._redirect(step.body, wide), rival=self._redirect(step.rival, wide)))
        return tuple(result)

    def _sorted(self, step: JoinStep) -> JoinStep:
        assert step.order
        atom, leading = step.goal, (*(step.key or ()), step.order.column)
        columns = (*leading, *(n for n in range(len(atom.args)) if n not in leading))
        copy = Copy(atom.name, columns, len(leading))
        name = self._add(sorted_name(atom.name, leading), Layout.of_words(len(columns)), copy)
        return step._replace(
            goal=atom._replace(name=name, args=tuple(atom.args[n] for n in columns)),
            key=tuple(range(len(leading) - 1)),
            order=step.order._replace(column=len(leading) - 1),
        )

    def _plain(self, step: JoinStep) -> JoinStep:
        atom, is_mirror = step.goal, step.window != "all"
        name, arity = f"{atom.name}#{'mirror' if is_mirror else 'plain'}", len(atom.args)
        self._add(name, Layout((0,) * arity, keys=()), Copy(atom.name, tuple(range(arity)), is_mirror=is_mirror))
        return step._replace(goal=atom._replace(name=name))

    def _add(self, name: str, layout: Layout, copy: Copy) -> str:
        self._layouts[name], self.by_name[name] = layout, copy
        return name


def _wants_values(step: JoinStep, layouts: Mapping[str, Layout], wide: str | None) -> bool:
    """Whether an atom looks for one value in a packed column, where an index would find 64 at once."""
    key, layout = step.key or (), layouts[step.goal.name]
    return layout.packed in key and key not in layout.keys and step.goal.args[layout.column] != wide
