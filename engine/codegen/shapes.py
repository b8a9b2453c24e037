"""Takes the names and constants out of a join, which is the plan of a rule's loops. What is left is its shape.

link.py generates code for the shape, so that similar rules share it and less is compiled. For example,
`a(X) :- b(X, 1).` and `c(Y) :- d(Y, 2).` are compiled once, if their tables have the same layouts.
"""

from collections.abc import Mapping
from typing import Any

from ..check.core import Goal, Literal, Op
from ..diagnostics import Span
from ..plan.joins import Bound, Join, JoinStep, Order
from ..plan.layout import Layout
from .operands import Automaton, Constant, IndexOn, Operand, TableOf

NATIVE_MATCH = "match by table"

_NOWHERE = Span("")


class _Numbers(dict[str, str]):
    def __missing__(self, name: str) -> str:
        number = self[name] = str(len(self))
        return number


Shape = tuple[Any, ...]
"""A join and its layouts, as plain tuples, which are quick to hash. Variables and tables are numbered."""


def restore(shape: Shape) -> tuple[Join, list[Layout]]:
    """Of the constants, only divisors have their values."""

    def goal(op: str, name: str, args: tuple[str, ...], kind: str, value: Literal, target: str) -> Goal:
        return Goal(Op[op], name, args, _NOWHERE, (), kind, value, (), target)

    def step(own: Shape, body: Shape, rival: Shape, *others: Any) -> JoinStep:
        window, key, remember, order, cut, distinct, grouped = others
        return JoinStep(goal(*own), window, key, steps(body), remember, order, cut, steps(rival), distinct, grouped)

    def steps(plain: Shape) -> tuple[JoinStep, ...]:
        return tuple(step(*each) for each in plain)

    head, body, constants, wide, layouts = shape
    return Join(goal(*head), steps(body), dict(constants), wide, _NOWHERE), [Layout(*layout) for layout in layouts]


def _has_automaton(pattern: Literal | None) -> bool:
    from .automata import automaton

    return isinstance(pattern, str) and automaton(pattern) is not None


class Shaped:
    def __init__(self, join: Join, layouts: Mapping[str, Layout], name: str) -> None:
        """`name` goes before those of the tables that the join has to itself."""
        self._variables, self._tables, self._name = _Numbers({"": ""}), _Numbers(), name
        self._divisors: set[str] = set()
        self._given = join.constants
        head, steps = self._goal(join.head), self._steps(join.steps)
        used = {new: old for old, new in self._variables.items() if old in join.constants}
        self._constants = {new: join.constants[old] for new, old in used.items()}
        constants = tuple((new, join.constants[old] if old in self._divisors else "") for new, old in used.items())
        wide, stored = join.wide and self._variables[join.wide], tuple(tuple(layouts[name]) for name in self._tables)
        self.shape: Shape = head, steps, constants, wide, stored
        self._names = {number: table for table, number in self._tables.items()}

    def _goal(self, goal: Goal) -> Shape:
        op, name, args, _, _, kind, value, _, target = goal
        if op is Op.APPLY and name in ("/", "%"):
            self._divisors.add(args[2])
        if op is Op.TEST and name == "match" and _has_automaton(self._given.get(args[0])):
            name = NATIVE_MATCH
        name, args = self._tables[name] if op is Op.SCAN else name, self._renamed(args)
        return op.name, name, args, kind, value, self._variables[target]

    def _steps(self, steps: tuple[JoinStep, ...]) -> Shape:
        return tuple(map(self._step, steps))

    def _step(self, step: JoinStep) -> Shape:
        parts = self._goal(step.goal), self._steps(step.body), self._steps(step.rival)
        distinct = step.distinct and self._renamed(step.distinct)
        return *parts, step.window, step.key, step.remember, self._order(step.order), step.cut, distinct, step.grouped

    def _order(self, order: Order | None) -> Order | None:
        def renamed(bounds: tuple[Bound, ...]) -> tuple[Bound, ...]:
            return tuple(Bound(self._variables[left], op, self._variables[right]) for left, op, right in bounds)

        return order and order._replace(lows=renamed(order.lows), highs=renamed(order.highs))

    def _renamed(self, variables: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(self._variables.__getitem__, variables))

    def operand(self, operand: Operand) -> Operand:
        """What an operand of the shape's kernel stands for in this join."""
        match operand:
            case TableOf():
                return self._table(operand)
            case IndexOn(table, columns, finished):
                return IndexOn(self._table(table), columns, finished)
            case Constant(str(variable)):
                return Constant(self._constants[variable])
            case Automaton(variable):
                return Automaton(str(self._constants[variable]))
        return operand

    def _table(self, table: TableOf) -> TableOf:
        own = self._name if table.name.startswith("#memo") else ""
        return TableOf(self._names.get(table.name) or own + table.name, table.layout)
