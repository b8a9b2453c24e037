"""Plans each stratum: its tables' layouts, and the semi-naive versions of its rules."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..check.core import Checked, Goal, Op, Relation, walk
from . import copies, packing
from .joins import Join, Step, plan_join
from .layout import Layout
from .simplify import Simple, simplify


class Work(NamedTuple):
    """The joins of one clause. `positive` has the earlier relations that, if empty, leave it nothing to do."""

    joins: list[Join]
    recursive: bool
    invents_values: bool
    positive: list[str]
    others: list[str]


class Stage(NamedTuple):
    relations: list[Relation]
    work: list[Work]
    mirrors: Sequence[Join] = ()
    """These start each round, and add the new rows of a packed table to a plain one."""
    is_sorted: bool = False


class Plan(NamedTuple):
    layouts: dict[str, Layout]
    stages: list[Stage]

    def __str__(self) -> str:
        return "\n\n".join(str(join) for stage in self.stages for work in stage.work for join in work.joins)


class Planner:
    def __init__(self, program: Checked) -> None:
        self._types = program.schema.types
        self._relations: dict[str, Relation] = {}
        self._packing: dict[str, int | None] = {}
        self._mirrors: dict[str, Join] = {}
        self.plan = Plan({}, [])
        for stratum in program.strata:
            self._stratum(stratum)

    def _stratum(self, relations: list[Relation]) -> None:
        members = {relation.name: relation for relation in relations}
        self._relations.update(members)
        clauses = [simplify(clause) for relation in relations for clause in relation.clauses]
        clauses.sort(key=lambda clause: not clause.head.target)  # Subsumed rows go before the rules see them.
        options = {name: self._packable(relation) for name, relation in members.items()}
        if any(relation.size_limit is not None for relation in relations):  # Rows are counted after each round.
            options = {name: [] for name in members}
        self._packing.update(packing.choose(clauses, options, self._packing))
        for name, relation in members.items():
            self.plan.layouts[name] = self._layout(relation, self._packing[name])
        self._mirrors = {}
        work = [self._work(clause, members) for clause in clauses]
        self.plan.stages.append(Stage(relations, work, list(self._mirrors.values())))

    def _packable(self, relation: Relation) -> list[int]:
        if relation.choices or relation.keep or any(clause.head.target for clause in relation.clauses):
            return []
        return [n for n, column in enumerate(relation.columns) if self._types[column.type].kind != "float"]

    def _layout(self, relation: Relation, packed: int | None) -> Layout:
        kinds = [self._types[column.type].kind for column in relation.columns]
        widths = tuple(8 if relation.keep and n == relation.keep[1] else 0 for n in range(len(kinds)))
        columns = tuple(range(len(widths)))
        if packed is not None:
            return Layout(widths, (columns,), "bits", packed)
        if relation.keep:
            order, column = relation.keep
            return Layout(widths, (columns[:column] + columns[column + 1 :],), f"{order} {kinds[column]}", column)
        mortal = any(clause.head.target for clause in relation.clauses)
        return Layout(widths, tuple(dict.fromkeys(relation.choices)) or (columns,), mortal=mortal)

    def _work(self, clause: Simple, stratum: dict[str, Relation]) -> Work:
        wide = packing.wide_variable(clause, self._packing, stratum)
        if wide:
            clause = clause._replace(body=tuple(self._with_bits(goal, wide) for goal in clause.body))
        atoms = {position: goal.name for position, goal in enumerate(clause.body) if goal.op is Op.SCAN}
        growing = [position for position, name in atoms.items() if name in stratum]
        joins = [plan_join(clause, windows, wide, self.plan.layouts) for windows in _versions(growing)]
        read: list[str] = []
        joins = [join._replace(steps=self._with_copies(join.steps, join, set(join.constants), read)) for join in joins]
        positive = [name for name in dict.fromkeys(atoms.values()) if name not in stratum]
        nested = (inner.name for goal in clause.body for inner in walk(goal.body) if inner.op is Op.SCAN)
        invents = any(goal.op in (Op.APPLY, Op.PACK, Op.REDUCE) for goal in clause.body) and not clause.head.target
        return Work(joins, bool(growing), invents, positive, list(dict.fromkeys([*nested, *read])))

    def _with_copies(
        self, steps: tuple[Step, ...], join: Join, known: set[str], read: list[str], parent: Goal | None = None
    ) -> tuple[Step, ...]:
        """`read` gets the copies that must be finished first."""
        result, known = [], set(known)
        for position, step in enumerate(steps):
            goal, finished = step.goal, step.window == "all"
            if step.body:
                step = step._replace(body=self._with_copies(step.body, join, known, read, goal))
            elif step.key and copies.wants_values(step, self.plan.layouts[goal.name], join.wide):
                step = step._replace(goal=goal._replace(name=self._plain(self._relations[goal.name], finished)))
            elif goal.op is Op.SCAN and step.key is None and finished and join.wide not in goal.args:
                between = copies.bounds(step, steps[position + 1 :], known)
                if between and not {"", *join.constants}.issuperset(between[1:]):
                    step = self._sorted(step, *between, descending=bool(parent and parent.name == "max"))
            read += [step.goal.name] * (finished and step.goal.name != goal.name)
            known.update(goal.binds())
            result.append(step)
        return tuple(result)

    def _sorted(self, step: Step, column: int, low: str, high: str, descending: bool) -> Step:
        args = step.goal.args
        order = [column, *(n for n in range(len(args)) if n != column)]
        name = self._stored_copy(self._relations[step.goal.name], f"by{column}", Layout.of_words(len(args)), order)
        goal = step.goal._replace(name=name, args=tuple(args[n] for n in order))
        return Step(goal, "descending" if descending else "ascending", between=(low, high))

    def _plain(self, original: Relation, finished: bool) -> str:
        layout = Layout(self.plan.layouts[original.name].widths, keys=())
        if finished:
            return self._stored_copy(original, "plain", layout)
        name = f"{original.name}#mirror"
        self.plan.layouts[name] = layout
        self._mirrors[name] = copies.copy(original.name, name, original.span, self.plan.layouts, "delta")
        return name

    def _stored_copy(self, original: Relation, suffix: str, layout: Layout, order: Sequence[int] = ()) -> str:
        """With an `order` of the columns, the copy is sorted by the first."""
        name, span, layouts = f"{original.name}#{suffix}", original.span, self.plan.layouts
        if name not in layouts:
            layouts[name] = layout
            join = copies.copy(original.name, name, span, layouts, row=[f"X{n}" for n in order])
            work = Work([join], False, False, [original.name], [])
            self.plan.stages.append(Stage([Relation(name, original.columns, span)], [work], is_sorted=bool(order)))
        return name

    def _with_bits(self, goal: Goal, wide: str) -> Goal:
        """Make an atom read a table that is packed in the wide variable's column, by copying if need be."""
        if wide not in goal.args or goal.op is Op.TEST:
            return goal
        if goal.op is Op.NONE:
            return goal._replace(body=(self._with_bits(goal.body[0], wide),))
        column, original = goal.args.index(wide), self._relations[goal.name]
        if self._packing[goal.name] == column:
            return goal
        return goal._replace(name=self._stored_copy(original, f"bits{column}", self._layout(original, column)))


def _versions(growing: list[int]) -> Iterator[dict[int, str]]:
    """Every new combination of rows has a first atom that is new. There is a version for each choice of it."""
    for first in growing:
        yield {position: "old" if position < first else "seen" for position in growing} | {first: "delta"}
    if not growing:
        yield {}
