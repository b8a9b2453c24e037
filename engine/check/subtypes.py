"""Works out the declared subtype of each variable, and refuses a variable that would have to be of two disjoint ones.

`Instr` and `Block` are both subtypes of `number`. infer.py finds only that root type, so it is this step of the checker
that catches a rule which uses an instruction as a block.

As in Soufflé, only the conditions that are not negated say what a variable holds. A negation may ask about a value of
another subtype, and a constant or a computed value fits any column of the row that a rule derives.
"""

from collections.abc import Container, Iterable, Iterator, Mapping
from typing import NamedTuple

from ..diagnostics import Report, Span
from ..graphs import components
from ..schema import Column, Functor, display
from .core import Clause, Goal, Op, Relation, walk
from .infer import Inference, Variables, subject
from .types import Extent, Types

Typed = list[tuple[Clause, Variables]]


class Occurrence(NamedTuple):
    """Somewhere that a variable stands, with the values that it takes and what a message calls it."""

    variable: str
    span: Span
    extent: Extent
    description: str


class Subtypes:
    """`shipped` has the library's types. Mixing those up is a mistake even in a negation, as their numbers overlap."""

    def __init__(
        self, types: Types, relations: Mapping[str, Relation], functors: Mapping[str, Functor], shipped: Container[str]
    ) -> None:
        self._types = types
        self._relations = relations
        self._functors = functors
        self._shipped = shipped
        self._inferred: dict[tuple[str, int], Extent] = {}

    def complete_columns(self, typed: Typed, inference: Inference) -> None:
        """Give each undeclared column the smallest type that covers what its rules put there."""
        undeclared: dict[str, Typed] = {}
        for name, relation in self._relations.items():
            if not all(column.type for column in relation.columns):
                undeclared[name] = []
        reads: dict[str, list[str]] = {name: [] for name in undeclared}
        for clause, variables in typed:
            if clause.head.name in undeclared:
                undeclared[clause.head.name].append((clause, variables))
                reads[clause.head.name] += [goal.name for goal in walk(clause.body)]
        for names in components(reads, undeclared):
            rules = [rule for name in names for rule in undeclared.get(name, ())]
            recursive = any(read in names for name in names for read in reads.get(name, ()))
            while True:
                grown = [self._widen(*rule) for rule in rules]
                if not recursive or not any(grown):
                    break
        for name in undeclared:
            relation = self._relations[name]
            extents = (self._inferred.get((name, position)) for position in range(len(relation.columns)))
            relation.columns = tuple(
                Column(column.name, self._types.narrowest(extent) if extent else inference.column(name, position).root)
                for position, (column, extent) in enumerate(zip(relation.columns, extents, strict=True))
            )

    def of_variables(self, clause: Clause, variables: Variables, report: Report) -> dict[str, str]:
        in_body = self._extents(clause.body, variables, report)
        extents = self._in_negations(clause.body, in_body, variables, report) | in_body
        equal = _equal_variables(_positive(clause.body))
        for place in self._places(clause.head, variables):
            if common := extents.get(place.variable, place.extent) & place.extent:
                extents.update(dict.fromkeys(equal.get(place.variable, [place.variable]), common))
            elif place.variable in in_body:
                self._mismatch(place, extents[place.variable], report)
        named = {name: self._types.narrowest(extent) for name, extent in extents.items()}
        return {name: named.get(name, unknown.root) for name, unknown in variables.items()}

    def _widen(self, clause: Clause, variables: Variables) -> bool:
        extents = self._extents(clause.body, variables, Report())
        grew = False
        for position, arg in enumerate(clause.head.args):
            old = self._inferred.get((clause.head.name, position), frozenset())
            if not extents.get(arg, old) <= old:
                self._inferred[clause.head.name, position] = old | extents[arg]
                grew = True
        return grew

    def _extents(self, body: Iterable[Goal], variables: Variables, report: Report) -> dict[str, Extent]:
        """What each variable can hold, given every positive place where it or a variable equal to it stands."""
        goals = list(_positive(body))
        equal = _equal_variables(goals)
        extents: dict[str, Extent] = {}
        for goal in goals:
            for place in self._places(goal, variables):
                if common := extents.get(place.variable, place.extent) & place.extent:
                    extents.update(dict.fromkeys(equal.get(place.variable, [place.variable]), common))
                else:
                    self._mismatch(place, extents[place.variable], report)
        return extents

    def _in_negations(
        self, body: Iterable[Goal], outside: dict[str, Extent], variables: Variables, report: Report
    ) -> dict[str, Extent]:
        """Check each negation on its own, and return what the variables that are its own can hold."""
        own: dict[str, Extent] = {}
        for negation in (goal for goal in _positive(body) if goal.op is Op.NONE):
            inside = self._extents(negation.body, variables, report)
            for goal in _positive(negation.body):
                for place in self._places(goal, variables):
                    extent = outside.get(place.variable, place.extent)
                    if not extent & place.extent and self._are_shipped(extent, place.extent):
                        self._mismatch(place, extent, report)
            own |= self._in_negations(negation.body, inside | outside, variables, report)
            own |= {name: extent for name, extent in inside.items() if name not in negation.args}
        return own

    def _are_shipped(self, *extents: Extent) -> bool:
        return all(self._types.narrowest(extent) in self._shipped for extent in extents)

    def _mismatch(self, place: Occurrence, extent: Extent, report: Report) -> None:
        has, wanted = (display(self._types.narrowest(side)) for side in (extent, place.extent))
        message = f"{subject(place.variable)} has the type {has}, but {place.description} has the type {wanted}"
        report.error(place.span, message)

    def _places(self, goal: Goal, variables: Variables) -> Iterator[Occurrence]:
        declared: tuple[str, ...] = ()
        match goal.op, goal.name:
            case Op.SCAN, name:
                for position, column in enumerate(self._relations[name].columns):
                    extent = self._types.extent(column.type) if column.type else self._inferred.get((name, position))
                    if extent:
                        description = f"the column '{column.name}' of '{display(name)}'"
                        yield Occurrence(goal.args[position], goal.spans[position], extent, description)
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
            yield Occurrence(name, span, self._types.extent(type_name), "this place")


def _positive(body: Iterable[Goal]) -> Iterator[Goal]:
    """A body's goals, with those inside its aggregates but not those inside its negations."""
    for goal in body:
        yield goal
        if goal.op is Op.REDUCE:
            yield from _positive(goal.body)


def _equal_variables(goals: Iterable[Goal]) -> dict[str, set[str]]:
    equal: dict[str, set[str]] = {}
    for goal in goals:
        is_extreme = goal.op is Op.REDUCE and goal.name in ("min", "max")
        if is_extreme or (goal.op is Op.TEST and goal.name == "="):
            pair = (goal.args[0], goal.target) if is_extreme else goal.args
            group = set(pair).union(*(equal.get(name, ()) for name in pair))
            equal.update(dict.fromkeys(group, group))
    return equal
