"""Orders the goals of a clause, and picks the index for each atom."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..check.core import Goal, Literal, Op, walk
from ..diagnostics import Span
from .layout import Layout
from .simplify import Simple

_LATE_WORDS = 64
"""A batch of late records lies on the stack."""


class Step(NamedTuple):
    """A goal in its place. An atom is looked up by the columns in `key`, or scanned if that is None.

    Its `window` says which rows it sees: all of a finished relation; of one that is still growing, those that are
    new in this round (delta), those from before (old), or both (seen); or a range that the caller sets (range).
    A sorted table is read ascending or descending.
    """

    goal: Goal
    window: str = "all"
    key: tuple[int, ...] | None = None
    body: tuple[Step, ...] = ()
    remember: bool = False
    """Whether an aggregate's results are worth keeping in a table."""
    between: tuple[str, str] | None = None
    """For a table that is sorted by its first column, the variables, if any, below and above which it is not read."""

    def lines(self) -> Iterator[str]:
        goal = self.goal
        if goal.op is Op.SCAN:
            by = "" if self.key is None else f" by ({', '.join(goal.args[column] for column in self.key)})"
            by += " between {} and {}".format(*(bound or "any" for bound in self.between)) if self.between else ""
            yield f"for {goal} in {self.window} rows{by}"
        else:
            yield str(goal._replace(body=())).removesuffix(" {  }")
        yield from ("  " + line for step in self.body for line in step.lines())


class Join(NamedTuple):
    """One version of a clause. The `wide` variable, if any, stands for up to 64 values at once."""

    head: Goal
    steps: tuple[Step, ...]
    constants: dict[str, Literal]
    wide: str | None
    span: Span

    @property
    def late_records(self) -> int:
        """How many of the last steps only build records for the head."""
        count = words = 0
        for position in range(len(self.steps) - 1, -1, -1):
            goal = self.steps[position].goal
            bound = (arg for step in self.steps[:position] for arg in step.goal.binds())
            words += len(goal.args)
            if goal.op is not Op.PACK or words > _LATE_WORDS or goal.args[0] in self.constants or goal.args[0] in bound:
                break
            count += 1
        return count

    def __str__(self) -> str:
        lines = [f"{name} = {value!r}" for name, value in self.constants.items()]
        lines += [f"{self.wide} is 64 wide"] * bool(self.wide)
        lines += [line for step in self.steps for line in step.lines()]
        lines.append(f"{'drop' if self.head.target else 'insert'} {self.head}")
        return "\n  ".join([f"rule at {self.span}", *lines])


def plan_join(clause: Simple, windows: Mapping[int, str], wide: str | None, layouts: Mapping[str, Layout]) -> Join:
    """`windows` gives the window of some atoms, by their position in the body."""
    steps = [Step(goal, windows.get(position, "all")) for position, goal in enumerate(clause.body)]
    counting = any(goal.name == "autoinc" and goal.op is Op.APPLY for goal in clause.body)
    wanted = {clause.head.target} if clause.head.target else set(clause.head.args)
    planner = _Planner(layouts, set(clause.constants), wide)
    ordered = planner.order(steps, set(clause.constants), None if counting else wanted)
    return Join(clause.head, ordered, clause.constants, wide, clause.span)


def _is_costly(goal: Goal) -> bool:
    """Whether a goal can fail the run, calls Python or adds a record. It waits for every guard that can go first."""
    return any(
        (inner.op is Op.APPLY and inner.name in ("/", "%", "^", "range", "autoinc", "user", "to_string"))
        or (inner.op in (Op.APPLY, Op.TEST) and inner.kind == "symbol" and inner.name not in ("=", "!="))
        for inner in walk([goal])
    )


class _Planner:
    def __init__(self, layouts: Mapping[str, Layout], constants: set[str], wide: str | None) -> None:
        self._layouts, self._constants, self._wide = layouts, constants, wide

    def order(self, steps: list[Step], known: set[str], wanted: set[str] | None) -> tuple[Step, ...]:
        """Only the distinct values of `wanted` matter, so the rest may stop at one solution. None wants them all."""
        steps, known = list(steps), set(known)
        ordered = self._independent(steps, known, wanted) if wanted else []
        uses = Counter(arg for step in steps for arg in set(step.goal.binds()))
        while steps:
            if wanted and wanted <= known and self._may_stop_early(steps):
                ordered.append(self._some(steps, known))
                break
            ranks = [self._rank(step, known, steps) for step in steps] if len(steps) > 1 else [(0, 0)]
            step = self._place(steps.pop(ranks.index(min(ranks))), known, ordered)
            new = set(step.goal.binds()) - known
            unused = wanted is not None and new and all(uses[arg] == 1 and arg not in wanted for arg in new)
            if unused and self._may_stop_early([step]):
                step = Step(Goal(Op.SOME, "", (), step.goal.span), body=(step,))
            ordered.append(step)
            known |= new
        return tuple(ordered)

    def _may_stop_early(self, steps: list[Step]) -> bool:
        goals = [step.goal for step in steps]
        return any(goal.op is Op.SCAN for goal in goals) and not any(self._wide in goal.args for goal in goals)

    def _some(self, steps: list[Step], known: set[str]) -> Step:
        return Step(Goal(Op.SOME, "", (), steps[0].goal.span), body=self.order(steps, known, set()))

    def _independent(self, steps: list[Step], known: set[str], wanted: set[str]) -> list[Step]:
        """Take out the goals that have no bearing on the wanted variables, to be checked once."""
        linked, apart = wanted - known, list(steps)
        while joined := [step for step in apart if not linked.isdisjoint(step.goal.binds())]:
            linked |= {arg for step in joined for arg in step.goal.binds()} - known
            apart = [step for step in apart if step not in joined]
        if not self._may_stop_early(apart):
            return []
        steps[:] = [step for step in steps if step not in apart]
        return [self._some(apart, known)]

    def _rank(self, step: Step, known: set[str], waiting: list[Step]) -> tuple[int, int]:
        """Lower goes first, and ties go by the order in the rule."""
        goal = step.goal
        if goal.op is not Op.SCAN and not goal.is_ready(known):
            return 9, 0
        if goal.op is Op.TEST and goal.kind == "float" and not known.issuperset(goal.args):
            return 8, 0  # A lookup would tell 0.0 from -0.0, so the atoms go first.
        if goal.op is not Op.SCAN:
            if not _is_costly(goal) and (goal.op is not Op.PACK or goal.args[0] in known):
                return (3 if goal.body else 0), 0
            if goal.op in (Op.APPLY, Op.PACK, Op.REDUCE) and self._feeds(goal, waiting):
                return 5, 0
            return 8, {Op.TEST: 0, Op.NONE: 0}.get(goal.op, 1 + (goal.name == "autoinc"))
        if step.window == "delta":
            return 1, 0
        key = self._key(goal, known)
        joins = sum(goal.args[column] not in self._constants and goal.args[column] != self._wide for column in key)
        if key in self._layouts[goal.name].keys:
            return 2, 0
        return (4, -joins) if joins else (6 if key else 7, 0)

    def _feeds(self, goal: Goal, waiting: list[Step]) -> bool:
        """Whether a computed value leads, through other computations, to the argument of an atom."""
        reached = set(goal.args[:1])
        for other in (step.goal for step in waiting):
            if other.op in (Op.APPLY, Op.PACK) and not reached.isdisjoint(other.args[1:]):
                reached.add(other.args[0])
        return any(step.goal.op is Op.SCAN and not reached.isdisjoint(step.goal.args) for step in waiting)

    def _key(self, atom: Goal, known: set[str]) -> tuple[int, ...]:
        """A key of the table if the known columns cover one, and otherwise all of them that never change."""
        layout = self._layouts[atom.name]
        changing = layout.value if layout.merge else None
        columns = [column for column, arg in enumerate(atom.args) if arg in known and column != changing]
        for key in layout.keys:
            if len(key) <= len(columns) and set(key).issubset(columns):
                return key
        return tuple(columns)

    def _place(self, step: Step, known: set[str], before: list[Step]) -> Step:
        goal = step.goal
        if goal.op is Op.SCAN:
            key = self._key(goal, known)
            usable = step.window not in ("delta", "range") and (key or key in self._layouts[goal.name].keys)
            return step._replace(key=key if usable else None)
        if goal.op is Op.REDUCE:
            wanted = {goal.target} if goal.name in ("min", "max") else None
            body = self.order([Step(inner) for inner in goal.body], known, wanted)
            return step._replace(body=body, remember=any(s.goal.op is Op.SCAN for s in before))
        return step._replace(body=self.order([Step(inner) for inner in goal.body], known, set()))
