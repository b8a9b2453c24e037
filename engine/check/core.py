"""The checked program: flat clauses, in which every argument is a variable. All later stages work on these.

A *relation* is a table of rows. A *clause* adds a row, its *head*, for each way to satisfy all the *goals* of its
*body*. A goal that reads a relation is an *atom*. A *stratum* is a set of relations that depend on each other, and so
are computed together. The rule on the left becomes the clause on the right:

    next(I, N + 1) :- index(I, N).        next(I, #2) :- index(I, N), #1 = 1, #2 = +(N, #1).

A name with a `#` is one that the compiler has made.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from ..diagnostics import Span
from ..schema import Column, Schema

Literal = int | float | str

UNPACKED = "#unpacked"
"""The qualifier of a relation that a kernel reads or writes a row at a time."""

KEYED = "#keyed"
"""The qualifier of a relation whose choice domains are keys: its rules never give it a choice."""


class Op(Enum):
    SCAN = "name(args) is a row; in a subsumption rule, `target` is that row's identity"
    CONST = "args[0] is `value`"
    APPLY = "args[0] is the functor `name` of the other args; `range` gives many values"
    TEST = "the comparison `name` holds; `=` also binds either side"
    PACK = "args[0] is the record of the other args, whichever side is known"
    REDUCE = "args[0] is the aggregate `name` of `target` over `body`, which reads the other args"
    SOME = "`body`, which reads args, has a solution"
    NONE = "`body`, which reads args, has no solution"


class Goal(NamedTuple):
    """One condition. `spans` locates each argument, and `kind` is the primitive type that an operation works on."""

    op: Op
    name: str
    args: tuple[str, ...]
    span: Span
    spans: tuple[Span, ...] = ()
    kind: str = ""
    value: Literal = 0
    body: tuple[Goal, ...] = ()
    target: str = ""

    def rename(self, names: Mapping[str, str]) -> Goal:
        op, name, args, span, spans, kind, value, body, target = self
        args = tuple(map(names.get, args, args))
        body = body and tuple(goal.rename(names) for goal in body)
        return Goal(op, name, args, span, spans, kind, value, body, names.get(target, target))

    def binds(self) -> tuple[str, ...]:
        """The variables that are known once the goal has run."""
        return (*self.args, self.target) if self.op is Op.SCAN and self.target else self.args

    def is_ready(self, known: Container[str]) -> bool:
        match self.op:
            case Op.SCAN | Op.CONST:
                return True
            case Op.TEST if self.name == "=":
                return any(arg in known for arg in self.args)
            case Op.PACK if self.args[0] in known:
                return True
            case Op.PACK | Op.APPLY | Op.REDUCE:
                return all(arg in known for arg in self.args[1:])
        return all(arg in known for arg in self.args)

    def __str__(self) -> str:
        body = ", ".join(map(str, self.body))
        match self.op:
            case Op.SCAN | Op.TEST:
                return f"{self.name}({', '.join(self.args)})"
            case Op.CONST:
                return f"{self.args[0]} = {self.value!r}"
            case Op.APPLY | Op.PACK:
                return f"{self.args[0]} = {self.name or 'record'}({', '.join(self.args[1:])})"
            case Op.REDUCE:
                return f"{self.args[0]} = {self.name} {self.target} : {{ {body} }}"
        return f"{self.op.name.lower()} {{ {body} }}"


def walk(goals: Iterable[Goal]) -> Iterator[Goal]:
    """Goals, and those nested in them."""
    for goal in goals:
        yield goal
        if goal.body:
            yield from walk(goal.body)


def variables(goals: Iterable[Goal]) -> set[str]:
    return {arg for goal in walk(goals) for arg in goal.binds()}


def known_after(goals: Iterable[Goal], known: Iterable[str] = ()) -> tuple[set[str], list[Goal]]:
    """The variables that goals can bind in some order, and the goals that can never run."""
    found = set(known)
    waiting = list(goals)
    while True:
        blocked = []
        for goal in waiting:
            if goal.is_ready(found):
                found.update(goal.binds())
            else:
                blocked.append(goal)
        if len(blocked) == len(waiting):
            return found, blocked
        waiting = blocked


class Clause(NamedTuple):
    """Derives the head. If the head has a `target`, the clause drops the row with that identity instead."""

    head: Goal
    body: tuple[Goal, ...]
    span: Span
    types: tuple[tuple[str, str], ...] = ()
    """The type of each variable, once that is known."""

    def __str__(self) -> str:
        action = "drop " if self.head.target else ""
        return f"{action}{self.head} :- {', '.join(map(str, self.body))}."


class Extremum(NamedTuple):
    """Says that a relation keeps only the "min" or the "max" of a column, for each value of its other columns."""

    order: str
    column: int


class GraphOperator(NamedTuple):
    """The built-in algorithm that computes a relation, and the relations that it reads."""

    name: str
    inputs: tuple[str, ...]


class Criterion(NamedTuple):
    """A column, whether its min or its max is preferred, and the primitive type of its values."""

    column: int
    order: str
    kind: str


@dataclass
class Relation:
    """A column's type is empty until it has been inferred."""

    name: str
    columns: tuple[Column, ...]
    span: Span
    qualifiers: frozenset[str] = frozenset()
    choices: tuple[tuple[int, ...], ...] = ()
    keep: Extremum | None = None
    frontier: tuple[Criterion, Criterion] | None = None
    """Stands for a subsumption: a row is dropped if another is as good in both ways, and equal in the other columns."""
    operator: GraphOperator | None = None
    source: str = ""
    """The name under which the caller supplies rows."""
    size_limit: int | None = None
    """From `.limitsize`: the recursion starts no further round once the relation has this many rows."""
    facts: list[tuple[Literal, ...]] = field(default_factory=list)
    clauses: list[Clause] = field(default_factory=list)
    written: list[Clause] = field(default_factory=list)
    """The clauses and facts as they were before inlining. Explanations speak of these."""

    def reads(self) -> list[str]:
        scanned = [goal.name for clause in self.clauses for goal in walk(clause.body) if goal.op is Op.SCAN]
        return list(dict.fromkeys([*scanned, *(self.operator.inputs if self.operator else ())]))


class TypedProgram(NamedTuple):
    """A program whose columns have their types, with all its clauses as written. A dialect gets to see this."""

    clauses: list[Clause]
    relations: Mapping[str, Relation]
    schema: Schema


class Checked(NamedTuple):
    """`strata` holds the relations that the `goals` need, those that depend on each other together, in order.

    `relations` has the others too, and `inlined` the clauses that stand in for the atoms of some of them.
    """

    schema: Schema
    strata: list[list[Relation]]
    goals: list[str]
    relations: Mapping[str, Relation]
    inlined: Mapping[str, list[Clause]]

    def __str__(self) -> str:
        blocks = []
        for stratum in self.strata:
            blocks.append("\n".join(str(clause) for relation in stratum for clause in relation.clauses))
        return "\n\n".join(filter(None, blocks))
