"""Estimates how many solutions each step of a rule's plan has, and what it costs. This is the planner's cost model.

A step runs one of the rule's conditions, and a solution is a set of values that satisfies the steps so far. ordering.py
compares orders of the steps by these estimates, and runtime/tuning.py decides by them whether to change a plan.

A cost of 1 is one turn of a loop over rows, which is a few nanoseconds. The estimates assume that where two columns
are joined, the one with fewer values has only values of the other.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..check.core import Goal, Literal, Op
from .joins import Join, JoinStep
from .layout import Layout
from .statistics import Census, Statistics

Domains = dict[str, float]
"""The known variables, each with the number of values that it is drawn from."""

INSERT, DISTINCT = 4, 8
_PROBE, _FAR_PROBE, _CACHED_ROWS = 2, 6, 1 << 16
_INDEX_A_ROW, _COPY_A_ROW, _SORT_A_ROW = 4, 4, 14
_ARITHMETIC, _RECORD, _TEXT, _PYTHON = 0.2, 8, 10, 300
_SKEWED = 2
_LEAST_PASSING, _MOST_PASSING = 0.6, 0.9
"""For a negation. A rule's guards tend to agree, so that many of them drop few more rows than one."""
_PASSING = {"=": 0.1, "!=": 0.95, "contains": 0.2, "match": 0.2}
"""The share of rows that pass a test. For the others it is a half."""


class Effect(NamedTuple):
    """The solutions and the cost for each row that reaches a step, and the cost of the indexes that it needs."""

    fanout: float
    cost: float
    setup: float = 0


class Estimator:
    def __init__(
        self, layouts: Mapping[str, Layout], statistics: Statistics, constants: Mapping[str, Literal], wide: str | None
    ) -> None:
        self._layouts, self._statistics, self._constants, self._wide = layouts, statistics, constants, wide
        self.solutions: dict[int, float] = {}
        """For the `id` of each step of the last join that was costed, its solutions in all."""

    def total(self, join: Join) -> float:
        self.solutions = {}
        effect = self.chain(join.steps, dict.fromkeys(self._constants, 1), 1)
        return effect.setup + effect.cost + effect.fanout * INSERT

    def chain(self, steps: Sequence[JoinStep], domains: Domains, rows: float, cut: bool = False) -> Effect:
        """The effect of steps that `rows` rows reach. With `cut`, they stop at their first solution."""
        fanout, cost, setup, most_rows = 1.0, 0.0, 0.0, rows
        for position, step in enumerate(steps):
            if step.distinct is not None:  # Some rows are taken to repeat, even if they need not.
                values = math.prod(domains[variable] for variable in step.distinct)
                cost, fanout = cost + fanout * DISTINCT, min(fanout / 3, values / rows)
            is_rest = step.cut and not (cut and position == 0)
            if is_rest:
                effect = self.chain(steps[position:], domains, rows * fanout, cut=True)
            else:
                effect = self.effect(step, domains, rows * fanout)
            if step.rival and not is_rest:  # The shorter of two lists is mostly one of the many short ones.
                skew = self.census(step.goal, domains).skew
                fanout, setup = fanout / skew, setup + self.chain(step.rival, domains, rows * fanout).setup
            cost, setup = cost + likely(rows * fanout, most_rows) / rows * effect.cost, setup + effect.setup
            fanout *= effect.fanout
            most_rows = max(most_rows, rows * fanout)
            if is_rest:
                break
            self.solutions[id(step)] = rows * fanout
            domains = self.after(step.goal, domains)
        if cut and fanout > 1:
            for step in steps:
                self.solutions[id(step)] = max(rows, self.solutions[id(step)] / fanout)
            return Effect(1, self._start(steps[0]) + cost * share_until_first(fanout, steps[0]), setup)
        return Effect(fanout, cost, setup)

    def effect(self, step: JoinStep, domains: Domains, rows: float) -> Effect:
        goal = step.goal
        if goal.op is Op.SCAN:
            return self._scan(step, domains)
        if goal.body or step.body:
            return self._nested(step, domains, rows)
        if goal.op is Op.TEST:
            is_text = goal.kind == "symbol" and goal.name not in ("=", "!=")
            passing = _PASSING.get(goal.name, 0.5) if all(arg in domains for arg in goal.args) else 1
            return Effect(passing, _TEXT if is_text else _ARITHMETIC)
        is_test = goal.args[0] in domains
        if goal.op is Op.PACK:
            return Effect(0.5 if is_test and any(arg in domains for arg in goal.args[1:]) else 1, _RECORD)
        if goal.name == "range":
            values = self._statistics.values_in_a_range
            if not is_test:
                return Effect(values, values)
            return Effect(0.3, values if len(goal.args) > 3 or goal.kind == "float" else _ARITHMETIC)
        cost = _TEXT if goal.kind == "symbol" or goal.name == "to_string" else _ARITHMETIC
        return Effect(_PASSING["="] if is_test else 1, _PYTHON if goal.name in ("user", "^") else cost)

    def after(self, goal: Goal, domains: Domains) -> Domains:
        """The domains once a goal has run."""
        result = dict(domains)
        if goal.op is Op.SCAN:
            fixed = self._fixed(goal)
            for column, arg in enumerate(goal.args):
                if arg not in self._constants:
                    values = self._statistics.census(goal.name, fixed, (column,)).distinct
                    result[arg] = min(values, result.get(arg, values))
        widest = max((domains.get(arg, 1) for arg in goal.args), default=1)
        for arg in goal.binds():
            result.setdefault(arg, widest)
        return result

    def census(self, atom: Goal, domains: Domains) -> Census:
        joined = tuple(n for n, arg in enumerate(atom.args) if arg in domains and arg not in self._constants)
        return self._statistics.census(atom.name, self._fixed(atom), joined)

    def _fixed(self, atom: Goal) -> tuple[tuple[int, Literal], ...]:
        return tuple((n, self._constants[arg]) for n, arg in enumerate(atom.args) if arg in self._constants)

    def _scan(self, step: JoinStep, domains: Domains) -> Effect:
        atom, layout = step.goal, self._layouts[step.goal.name]
        census, size = self.census(atom, domains), self._size(atom)
        matches = census.rows / max(census.distinct, _combinations([domains[a] for a in atom.args if a in domains]))
        if census.skew >= _SKEWED:  # The values that are common in one table tend to be common in others.
            matches = math.sqrt(matches * census.rows / census.distinct)
        if all(arg in domains for arg in atom.args):
            matches = min(matches, _MOST_PASSING)
        if self._wide in atom.args:
            words = self._statistics.density(atom.name)
            matches = max(matches, min(1, matches * words)) if self._wide in domains else matches / words
        if step.order:
            sides = bool(step.order.lows) + bool(step.order.highs)
            matches = min(matches, (matches, matches / 2, math.sqrt(matches))[sides])
            is_built = self._statistics.is_built(atom.name, (*(step.key or ()), step.order.column), ordered=True)
            return Effect(matches, self._start(step) + matches, 0 if is_built else size * _SORT_A_ROW)
        if step.key is None:
            return Effect(matches, size / self._statistics.density(atom.name) + matches)
        if step.key in layout.keys:
            return Effect(min(matches, 1), self._start(step))
        setup = 0.0
        if not self._statistics.is_built(atom.name, step.key, ordered=False):
            needs_copy = layout.packed in step.key and atom.args[layout.column] != self._wide
            rows = size if needs_copy else size / self._statistics.density(atom.name)
            setup = rows * (_INDEX_A_ROW + _COPY_A_ROW * needs_copy)
        return Effect(matches, self._start(step) + matches, setup)

    def _size(self, atom: Goal) -> float:
        return self._statistics.census(atom.name, (), ()).rows

    def _start(self, step: JoinStep) -> float:
        """The cost of finding an atom's first row."""
        if step.goal.op is not Op.SCAN:
            return 0
        size = self._size(step.goal)
        if step.order:
            return math.log2(size + 2)
        return _FAR_PROBE if size > _CACHED_ROWS else _PROBE

    def _nested(self, step: JoinStep, domains: Domains, rows: float) -> Effect:
        goal = step.goal
        if goal.op is Op.REDUCE:
            passing = _PASSING["="] if goal.args[0] in domains else 1
            if step.grouped:
                body = self.chain(step.body, dict.fromkeys(self._constants, 1), 1)
                return Effect(passing, _PROBE, body.setup + body.cost + body.fanout * _PROBE)
            share = aggregated(goal, domains, rows) / rows if step.remember else 1
            body = self.chain(step.body, domains, rows * share)
            return Effect(passing, body.cost * share + _RECORD * step.remember, body.setup)
        body = self.chain(step.body, domains, rows, cut=True)
        if goal.op is Op.SOME:
            return body
        return Effect(min(_MOST_PASSING, max(_LEAST_PASSING, 1 - body.fanout)), body.cost, body.setup)


def aggregated(aggregate: Goal, domains: Domains, rows: float) -> float:
    """How often an aggregate runs if its results are remembered."""
    return min(rows, math.prod(domains[arg] for arg in aggregate.args[1:]))


def likely(rows: float, most_rows: float) -> float:
    """The rows to reckon with. The product of many filters is mostly too small, and a plan for none takes any risk."""
    return max(rows, min(most_rows, math.sqrt(most_rows)))


def share_until_first(solutions: float, first: JoinStep) -> float:
    """The part of a search that it takes to find one of its solutions. Out of order, they may all lie far back."""
    return 1 / (solutions if first.order else math.sqrt(solutions))


def _combinations(domains: list[float]) -> float:
    """The values that some variables take together. They are seldom independent, so each further one counts less."""
    if len(domains) == 1:
        return domains[0]
    return math.prod(values ** (0.5**n) for n, values in enumerate(sorted(domains, reverse=True)))
