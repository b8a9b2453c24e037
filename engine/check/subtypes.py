"""Narrows root types to the declared subtypes, and refuses a variable that would have to be of two disjoint ones."""

from collections.abc import Iterator, Mapping

from ..diagnostics import Report, Span
from ..graphs import components
from ..schema import Column, Functor, display
from .core import Clause, Goal, Op, Relation, walk
from .infer import Inference, Variables, subject
from .types import Extent, Types

Typed = list[tuple[Clause, Variables]]


class Subtypes:
    def __init__(self, types: Types, relations: Mapping[str, Relation], functors: Mapping[str, Functor]) -> None:
        self._types, self._relations, self._functors = types, relations, functors
        self._inferred: dict[tuple[str, int], Extent] = {}

    def complete_columns(self, typed: Typed, inference: Inference) -> None:
        """Give each undeclared column the smallest type that covers what its rules put there."""
        undeclared: dict[str, Typed] = {
            name: [] for name, relation in self._relations.items() if not all(c.type for c in relation.columns)
        }
        for clause, variables in typed:
            undeclared.get(clause.head.name, []).append((clause, variables))
        reads = {name: [g.name for c, _ in rules for g in walk(c.body)] for name, rules in undeclared.items()}
        for names in components(reads, undeclared):
            rules = [rule for name in names for rule in undeclared.get(name, ())]
            recursive = any(read in names for name in names for read in reads.get(name, ()))
            while any([self._widen(*rule) for rule in rules]) and recursive:  # noqa: C419 - every rule runs each time.
                pass
        for name in undeclared:
            relation = self._relations[name]
            extents = (self._inferred.get((name, position)) for position in range(len(relation.columns)))
            relation.columns = tuple(
                Column(column.name, self._types.narrowest(extent) if extent else inference.column(name, position).root)
                for position, (column, extent) in enumerate(zip(relation.columns, extents, strict=True))
            )

    def of_variables(self, clause: Clause, variables: Variables, report: Report) -> dict[str, str]:
        extents = self._extents([*walk(clause.body), clause.head], variables, report)
        named = {name: self._types.narrowest(extent) for name, extent in extents.items()}
        return {name: named.get(name, unknown.root) for name, unknown in variables.items()}

    def _widen(self, clause: Clause, variables: Variables) -> bool:
        extents, grew = self._extents(list(walk(clause.body)), variables, Report()), False
        for position, arg in enumerate(clause.head.args):
            old = self._inferred.get((clause.head.name, position), frozenset())
            if not extents.get(arg, old) <= old:
                self._inferred[clause.head.name, position], grew = old | extents[arg], True
        return grew

    def _extents(self, goals: list[Goal], variables: Variables, report: Report) -> dict[str, Extent]:
        """What each variable can hold, given every place where it or a variable equal to it stands."""
        equal: dict[str, set[str]] = {}
        for goal in goals:
            is_extreme = goal.op is Op.REDUCE and goal.name in ("min", "max")
            if is_extreme or (goal.op is Op.TEST and goal.name == "="):
                pair = (goal.args[0], goal.target) if is_extreme else goal.args
                group = set(pair).union(*(equal.get(name, ()) for name in pair))
                equal.update(dict.fromkeys(group, group))
        extents: dict[str, Extent] = {}
        for goal in goals:
            for name, span, extent, column in self._places(goal, variables):
                if common := extents.get(name, extent) & extent:
                    extents.update(dict.fromkeys(equal.get(name, [name]), common))
                else:
                    has, wanted = (display(self._types.narrowest(side)) for side in (extents[name], extent))
                    place = f"the column '{column}' of '{display(goal.name)}'" if column else "this place"
                    report.error(span, f"{subject(name)} has the type {has}, but {place} has the type {wanted}")
        return extents

    def _places(self, goal: Goal, variables: Variables) -> Iterator[tuple[str, Span, Extent, str]]:
        declared: tuple[str, ...] = ()
        match goal.op, goal.name:
            case Op.SCAN, name:
                for position, column in enumerate(self._relations[name].columns):
                    extent = self._types.extent(column.type) if column.type else self._inferred.get((name, position))
                    if extent:
                        yield goal.args[position], goal.spans[position], extent, column.name
            case Op.PACK, "record":
                record = self._types.by_name[variables[goal.args[0]].root]
                declared = (record.name, *record.fields)
            case Op.PACK, "branch":
                sum_type, tag = self._types.branches[str(goal.value)]
                declared = (sum_type.name, *sum_type.branches[tag].fields)
            case Op.APPLY, "as" | "new":
                declared = (str(goal.value),)
            case Op.APPLY, "user":
                declared = (self._functors[str(goal.value)].result, *self._functors[str(goal.value)].parameters)
        for name, span, type_name in zip(goal.args, goal.spans, declared, strict=False):
            yield name, span, self._types.extent(type_name), ""
