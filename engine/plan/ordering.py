"""Chooses the order in which a rule's conditions run, and how each reads its table, as a database orders a join.

A rule runs as a nest of loops over the tables that it reads. The order does not change which matches it finds, but it
decides how long that takes. Take `opcode(I, "S_BARRIER"), instr(I, B, _)`. One plan visits every instruction and tests
its opcode. Another looks up the few barriers in an index, and then the block of each.

A clause is a rule, a goal is one of its conditions, and an atom is a goal that reads a table (see check/core.py).
`plan_join` gives the cheapest plan that it finds, by the estimates of costs.py. That is a `Join` of joins.py, which
codegen/rules.py turns into code.

This is a beam search: it builds orders a goal at a time, and keeps the most promising few of each length. Without
measured statistics it keeps one, which makes it greedy.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..check.core import Goal, Literal, Op, walk
from .bounds import Bounds
from .costs import INSERT, Domains, Estimator, aggregated, likely, share_until_first
from .joins import Join, JoinStep, is_numbered
from .layout import Layout
from .repeats import without_repeats
from .simplify import Simple
from .statistics import Statistics

_BEAM = 8
_MOST_GOALS_FOR_A_BEAM = 40
_COST_OF_A_LATER_GOAL = 2
_LONG_LIST, _SKEWED = 8, 2
"""A lookup gets a rival if its lists have so many rows, and their lengths vary so much."""


class Wanted(NamedTuple):
    """What a body's solutions are for. Only the distinct values of `variables` matter, or with None every solution.

    Of the variable `best`, if there is one, only the least value matters, or if `descending` the greatest.
    """

    variables: frozenset[str] | None
    best: str = ""
    descending: bool = False


_ANY_SOLUTION = Wanted(frozenset())


def plan_join(
    clause: Simple,
    windows: Mapping[int, str],
    wide: str | None,
    layouts: Mapping[str, Layout],
    statistics: Statistics | None = None,
) -> Join:
    """`windows` gives the window of some atoms, by their position in the body."""
    steps = [JoinStep(goal, windows.get(position, "all")) for position, goal in enumerate(clause.body)]
    planner = _Planner(layouts, statistics or Statistics(layouts), clause.constants, wide)
    wanted, domains = _wanted_by_head(clause, layouts[clause.head.name]), dict.fromkeys(clause.constants, 1.0)

    def plan(wanted: Wanted) -> Join:
        ordered = planner.with_rival(planner.order(steps, domains, 1, wanted), domains, wanted)
        return Join(clause.head, ordered, clause.constants, wide, clause.span)

    join = plan(wanted)
    if not planner.measured:
        return join
    joins = [without_repeats(join, planner.estimator, layouts)]
    if any(step.cut for step in join.steps) and _scans(steps) > 2:  # The search does not foresee what repeats save.
        joins.append(without_repeats(plan(Wanted(None)), planner.estimator, layouts))
    return min(joins, key=planner.estimator.total)


def counts_solutions(clause: Simple) -> bool:
    return any(goal.name == "autoinc" and goal.op is Op.APPLY for goal in walk(clause.body))


def _wanted_by_head(clause: Simple, layout: Layout) -> Wanted:
    head = clause.head
    if counts_solutions(clause):
        return Wanted(None)
    if head.target:
        return Wanted(frozenset([head.target]))
    if layout.merge in ("min number", "max number") and head.args.count(head.args[layout.column]) == 1:
        return Wanted(frozenset(head.args), head.args[layout.column], layout.merge == "max number")
    return Wanted(frozenset(head.args))


def _wanted_by(goal: Goal) -> Wanted:
    """What a negation or an aggregate wants of its body."""
    if goal.op is not Op.REDUCE:
        return _ANY_SOLUTION
    if goal.name in ("min", "max"):
        return Wanted(frozenset([goal.target]), goal.target if goal.kind == "number" else "", goal.name == "max")
    return Wanted(None)


def _can_be_grouped(aggregate: Goal, constants: Mapping[str, Literal]) -> bool:
    """Whether its own atoms give the variables from outside, and it can do no harm for values that nobody asks for."""
    given = {arg for goal in aggregate.body if goal.op is Op.SCAN for arg in goal.args}
    is_open_ended = any(goal.op is Op.APPLY and goal.name == "range" for goal in walk(aggregate.body))
    is_harmless = not is_open_ended and not can_fail(aggregate, constants)
    return is_harmless and given.union(constants).issuperset(aggregate.args[1:])


def can_fail(goal: Goal, constants: Mapping[str, Literal]) -> bool:
    """Whether a goal can stop the run, or has an effect. It waits for every guard that can go first."""
    for inner in walk([goal]):
        if inner.op is Op.TEST and inner.name == "match" and inner.args[0] not in constants:
            return True
        if inner.op is not Op.APPLY:
            continue
        if inner.name in ("/", "%") and not constants.get(inner.args[2]):
            return True
        if inner.name in ("^", "user", "autoinc") or (inner.name.startswith("to_") and inner.kind == "symbol"):
            return True
    return False


def _is_free(goal: Goal, known: Domains) -> bool:
    """Whether a goal that is ready costs so little that it runs at once."""
    if goal.op is Op.PACK:
        return goal.args[0] in known
    if goal.op is Op.TEST and goal.kind == "float":  # A lookup would tell 0.0 from -0.0, so the atoms go first.
        return all(arg in known for arg in goal.args)
    if goal.op is Op.TEST:
        return goal.kind != "symbol" or goal.name in ("=", "!=")
    if goal.op is Op.APPLY and goal.name == "range":
        return goal.args[0] in known and len(goal.args) == 3
    return goal.op is Op.APPLY and goal.kind != "symbol" and goal.name != "to_string"


def _solved(goal: Goal, known: Domains) -> Goal:
    """A sum or difference of integers, turned round if that gives its one unknown operand: `B - A = 4` gives B."""
    if goal.op is not Op.APPLY or goal.name not in ("+", "-") or goal.kind not in ("number", "unsigned"):
        return goal
    result, left, right = goal.args
    if result not in known or (left in known) == (right in known):
        return goal
    if left not in known:
        return goal._replace(name="-" if goal.name == "+" else "+", args=(left, result, right))
    return goal._replace(name="-", args=(right, result, left) if goal.name == "+" else (right, left, result))


class _Planner:
    """What the bodies of one clause share."""

    def __init__(
        self, layouts: Mapping[str, Layout], statistics: Statistics, constants: dict[str, Literal], wide: str | None
    ) -> None:
        self.layouts, self.constants, self.wide = layouts, constants, wide
        self.estimator, self.measured = Estimator(layouts, statistics, constants, wide), statistics.measured
        self._bodies: dict[tuple[int, int], tuple[JoinStep, ...]] = {}
        self._grouped: dict[int, JoinStep | None] = {}

    def order(self, steps: list[JoinStep], domains: Domains, rows: float, wanted: Wanted) -> tuple[JoinStep, ...]:
        apart = self._independent(steps, domains, wanted.variables) if wanted.variables else []
        if not apart:
            return _Search(self, steps, wanted).best(domains, rows)
        once = _some(_Search(self, apart, _ANY_SOLUTION).best(domains, rows))
        return once, *_Search(self, [step for step in steps if step not in apart], wanted).best(domains, rows)

    def _independent(self, steps: list[JoinStep], known: Domains, wanted: frozenset[str]) -> list[JoinStep]:
        """The goals that have no bearing on the wanted variables, so that they can be checked once."""
        linked, apart = set(wanted - known.keys()), list(steps)
        while joined := [step for step in apart if not linked.isdisjoint(step.goal.binds())]:
            linked |= {arg for step in joined for arg in step.goal.binds()} - known.keys()
            apart = [step for step in apart if step not in joined]
        return apart if self.may_stop_early(apart) else []

    def may_stop_early(self, steps: Sequence[JoinStep]) -> bool:
        goals = [step.goal for step in steps]
        loops = any(goal.op is Op.SCAN or goal.name == "range" for goal in goals)
        return loops and not any(self.wide in goal.args for goal in goals)

    def nested(self, step: JoinStep, domains: Domains, rows: float, in_loop: bool) -> JoinStep:
        """A negation or an aggregate, with its body in order."""
        goal = step.goal
        if goal.op is Op.REDUCE:
            rows = aggregated(goal, domains, rows)
        key = id(goal), int(math.log(rows + 1, 8))
        if key not in self._bodies:
            self._bodies[key] = self.order([JoinStep(inner) for inner in goal.body], domains, rows, _wanted_by(goal))
        body = self._bodies[key]
        seeks = any(inner.order and inner.cut for inner in body) and _scans(body) == 1
        return step._replace(body=body, remember=goal.op is Op.REDUCE and in_loop and not seeks)

    def grouped(self, step: JoinStep) -> JoinStep | None:
        """An aggregate that finds the results for all values of the outer variables in one pass, if it can.

        That needs no index. Without statistics it is only safe for one atom, as a join may be large without its keys.
        """
        goal = step.goal
        if id(goal) not in self._grouped:
            steps, groups = (
                [JoinStep(inner) for inner in goal.body],
                frozenset(goal.args[1:]).difference(self.constants),
            )
            self._grouped[id(goal)] = None
            if groups and _can_be_grouped(goal, self.constants) and (self.measured or _scans(steps) == 1):
                wanted = Wanted(groups | {goal.target} if goal.name in ("min", "max") else None)
                body = self.order(steps, dict.fromkeys(self.constants, 1.0), 1, wanted)
                self._grouped[id(goal)] = step._replace(body=body, grouped=True)
        return self._grouped[id(goal)]

    def key(self, atom: Goal, known: Domains) -> tuple[int, ...]:
        """A key of the table if the known columns cover one, and otherwise all of them that never change."""
        layout = self.layouts[atom.name]
        changing = layout.value if layout.merge else None
        columns = [column for column, arg in enumerate(atom.args) if arg in known and column != changing]
        for key in layout.keys:
            if len(key) <= len(columns) and set(key).issubset(columns):
                return key
        return tuple(columns)

    def with_rival(self, steps: tuple[JoinStep, ...], domains: Domains, wanted: Wanted) -> tuple[JoinStep, ...]:
        """Where two atoms can each list a variable's values, and some lists are very long, take the shorter each time.

        That keeps a cyclic rule, such as one for triangles, from walking a hub's neighbours for each of its edges.
        """
        if not self.measured or self.wide or any(step.goal.op is Op.SOME for step in steps):
            return steps
        for position, step in enumerate(steps):
            if step.cut:
                break
            if position and self._lists(step) and self._is_skewed(step.goal, domains):
                new = set(step.goal.args) - domains.keys()
                for other in steps[position + 1 :]:
                    if other.goal.op is not Op.SCAN or new.isdisjoint(other.goal.args):
                        continue
                    first = JoinStep(other.goal, other.window, self.key(other.goal, domains))
                    if self._lists(first):
                        rest = [JoinStep(each.goal, each.window) for each in steps[position:] if each is not other]
                        known, rows = self.estimator.after(first.goal, domains), self._rows(steps[:position])
                        rival = first, *_Search(self, rest, wanted).best(known, rows)
                        return *steps[:position], step._replace(rival=rival), *steps[position + 1 :]
            domains = self.estimator.after(step.goal, domains)
        return steps

    def _rows(self, steps: Sequence[JoinStep]) -> float:
        return self.estimator.chain(steps, dict.fromkeys(self.constants, 1), 1).fanout

    def _lists(self, step: JoinStep) -> bool:
        """Whether a step walks the chain of an index."""
        if step.goal.op is not Op.SCAN or not step.key or step.order:
            return False
        layout, joined = self.layouts[step.goal.name], (step.goal.args[column] for column in step.key)
        return step.key not in layout.keys and layout.packed is None and not self.constants.keys() >= set(joined)

    def _is_skewed(self, atom: Goal, domains: Domains) -> bool:
        census = self.estimator.census(atom, domains)
        return census.rows >= _LONG_LIST * census.distinct and census.skew >= _SKEWED


def _some(body: tuple[JoinStep, ...]) -> JoinStep:
    return JoinStep(Goal(Op.SOME, "", (), body[0].goal.span), body=tuple(step._replace(cut=False) for step in body))


def _scans(steps: Sequence[JoinStep]) -> int:
    return sum(step.goal.op is Op.SCAN for step in steps)


class _Partial(NamedTuple):
    """The start of an order. `waiting` has the positions of the goals that are still to place."""

    steps: tuple[JoinStep, ...]
    waiting: tuple[int, ...]
    domains: Domains
    rows: float
    cost: float
    setup: float
    most_rows: float
    at_cut: tuple[JoinStep, float, float] | None = None
    """The step from which one solution is enough, with the rows and the cost before it."""

    @property
    def likely_rows(self) -> float:
        return likely(self.rows, self.most_rows)

    @property
    def total(self) -> float:
        rows, cost = self.rows, self.cost
        if self.at_cut and rows > self.at_cut[1]:
            first, rows, before = self.at_cut
            cost = before + (cost - before) * share_until_first(self.rows / rows, first)
        return self.setup + cost + rows * (INSERT + _COST_OF_A_LATER_GOAL * len(self.waiting))


class _Search:
    """Orders one body."""

    def __init__(self, planner: _Planner, steps: list[JoinStep], wanted: Wanted) -> None:
        self._planner, self._estimator, self._steps, self._wanted = planner, planner.estimator, steps, wanted
        self._goals = [step.goal for step in steps]
        self._bounds = Bounds(self._goals)
        self._uses = Counter(arg for goal in self._goals for arg in set(goal.binds()))
        self._risky = {n for n, goal in enumerate(self._goals) if can_fail(goal, planner.constants)}
        self._width = _BEAM if planner.measured and len(steps) <= _MOST_GOALS_FOR_A_BEAM else 1

    def best(self, domains: Domains, rows: float) -> tuple[JoinStep, ...]:
        beam = [self._with_free_goals(_Partial((), tuple(range(len(self._steps))), domains, rows, 0, 0, rows))]
        finished = []
        while beam:
            finished += [partial for partial in beam if not partial.waiting]
            longer = [self._extended(partial, *choice) for partial in beam for choice in self._choices(partial)]
            cheapest: dict[tuple[int, ...], _Partial] = {}
            for partial in sorted(longer, key=lambda partial: partial.total):
                cheapest.setdefault(partial.waiting, partial)
            beam = [self._with_free_goals(self._learnt(partial)) for partial in list(cheapest.values())[: self._width]]
        return min(finished, key=lambda partial: partial.total).steps

    def _extended(self, partial: _Partial, position: int, step: JoinStep) -> _Partial:
        """The domains are left as they were, as most partial orders are dropped at once."""
        fanout, cost, setup = self._estimator.effect(step, partial.domains, partial.rows)
        at_cut, rows = partial.at_cut, partial.rows
        if not at_cut and self._is_settled(partial, step):
            step, at_cut = step._replace(cut=True), (step, rows, partial.cost + rows * min(cost, INSERT))
        waiting = tuple(other for other in partial.waiting if other != position)
        cost, setup = partial.cost + partial.likely_rows * cost, partial.setup + setup
        steps, most_rows = (*partial.steps, step), max(partial.most_rows, rows * fanout)
        return _Partial(steps, waiting, partial.domains, rows * fanout, cost, setup, most_rows, at_cut)

    def _learnt(self, partial: _Partial) -> _Partial:
        return partial._replace(domains=self._estimator.after(partial.steps[-1].goal, partial.domains))

    def _with_free_goals(self, partial: _Partial) -> _Partial:
        while True:
            for position in partial.waiting:
                goal = _solved(self._goals[position], partial.domains)
                if position not in self._risky and _is_free(goal, partial.domains) and goal.is_ready(partial.domains):
                    partial = self._learnt(self._extended(partial, position, JoinStep(goal)))
                    break
            else:
                return partial

    def _is_settled(self, partial: _Partial, step: JoinStep) -> bool:
        """Whether further solutions of a step and the rest would tell nothing new."""
        variables, best, _ = self._wanted
        if variables is None:
            return False
        unknown = variables - partial.domains.keys()
        if unknown and not (unknown == {best} and step.order and step.goal.args[step.order.column] == best):
            return False
        return self._planner.may_stop_early([self._steps[position] for position in partial.waiting])

    def _choices(self, partial: _Partial) -> Iterator[tuple[int, JoinStep]]:
        for position in self._candidates(partial):
            step = self._steps[position]
            if step.goal.op is Op.SCAN:
                yield from ((position, way) for way in self._ways_to_read(step, partial))
            elif step.goal.op in (Op.NONE, Op.REDUCE, Op.SOME):
                in_loop = _scans(partial.steps) > 0
                yield position, self._planner.nested(step, partial.domains, partial.likely_rows, in_loop)
                if in_loop and step.goal.op is Op.REDUCE and (grouped := self._planner.grouped(step)):
                    yield position, grouped
            else:
                yield position, step

    def _candidates(self, partial: _Partial) -> list[int]:
        """The goals that may go next."""
        known, goals = partial.domains, self._goals
        if delta := [position for position in partial.waiting if self._steps[position].window == "delta"]:
            return delta
        ready = [position for position in partial.waiting if goals[position].is_ready(known)]
        early = [position for position in ready if position not in self._risky and not self._is_late(position, known)]
        if not any(self._is_connected(goals[position], known) for position in early):
            early += [position for position in ready if position in self._risky and self._feeds(position, partial)]
        return early or sorted(ready, key=self._lateness)[:1]

    def _is_late(self, position: int, known: Domains) -> bool:
        """Whether a goal only makes a value for the head, or equates floats that an atom can still look up."""
        goal = self._goals[position]
        if goal.op is Op.TEST:
            return goal.kind == "float"
        if goal.op not in (Op.APPLY, Op.PACK) or goal.name == "range" or goal.args[0] in known:
            return False
        reached = {goal.args[0]}
        for other in self._goals:  # An expression's operands come before it.
            if other is goal or reached.isdisjoint(other.args):
                continue
            if other.op not in (Op.APPLY, Op.PACK) or other.name == "range" or other.args[0] in reached:
                return False
            reached.add(other.args[0])
        return reached.isdisjoint(known)

    def _lateness(self, position: int) -> tuple[bool, bool, bool]:
        """Tests go first, and records and symbols last but for `autoinc`, so that a batch can make them together."""
        goal = self._goals[position]
        return goal.name == "autoinc", is_numbered(goal), goal.op not in (Op.TEST, Op.NONE)

    def _is_connected(self, goal: Goal, known: Domains) -> bool:
        """Whether a goal is anything but an atom that shares no variable with those before it."""
        constants = self._planner.constants
        return goal.op is not Op.SCAN or any(arg in known and arg not in constants for arg in goal.args)

    def _feeds(self, position: int, partial: _Partial) -> bool:
        """Whether a computed value leads, through other computations, to the argument of an atom."""
        waiting = [self._goals[other] for other in partial.waiting]
        if self._goals[position].op not in (Op.APPLY, Op.REDUCE):
            return False
        reached = set(self._goals[position].args[:1])
        for other in waiting:
            if other.op in (Op.APPLY, Op.PACK) and not reached.isdisjoint(other.args[1:]):
                reached.add(other.args[0])
        return any(goal.op is Op.SCAN and not reached.isdisjoint(goal.args) for goal in waiting)

    def _ways_to_read(self, step: JoinStep, partial: _Partial) -> Iterator[JoinStep]:
        atom, known, planner = step.goal, partial.domains, self._planner
        key, keys = planner.key(atom, known), planner.layouts[atom.name].keys
        if step.window in ("delta", "range"):
            yield step
            return
        if key in keys:
            yield step._replace(key=key)
            return
        lookup = step._replace(key=key or None)
        yield _some((lookup,)) if self._is_only_a_test(atom, known) else lookup
        if step.window != "all" or planner.wide in atom.args:
            return
        for column, variable in enumerate(atom.args):
            if variable not in known and (variable in self._bounds or variable == self._wanted.best):
                order = self._bounds.order(variable, column, known)
                if order.lows or order.highs or variable == self._wanted.best:
                    descending = variable == self._wanted.best and self._wanted.descending
                    yield step._replace(key=key, order=order._replace(descending=descending))

    def _is_only_a_test(self, atom: Goal, known: Domains) -> bool:
        """Whether nothing else needs the variables that an atom binds."""
        wanted, new = self._wanted.variables, [arg for arg in atom.binds() if arg not in known]
        if wanted is None or self._planner.wide in atom.args or (len(self._goals) == 1 and not wanted):
            return False
        return bool(new) and all(self._uses[arg] == 1 and arg not in wanted for arg in new)
