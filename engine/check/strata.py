"""Groups the relations into strata, which are sets that depend on each other, and puts each after those that it reads.

A stratum is computed by running its rules until they add nothing more. That has a single result only if a later row
cannot undo an earlier conclusion. So this refuses a recursion through a negation, an aggregate or a graph operator. It
also refuses to use a minimum or maximum that is still improving, where a better value could undo that use.
"""

from collections.abc import Iterator, Mapping

from ..diagnostics import Report, Span
from ..graphs import components
from ..schema import display
from .core import Clause, Goal, Op, Relation, walk

MAX_RECURSIVE_ATOMS = 32
"""A rule is compiled once for each of its recursive atoms, so their number is limited."""


def stratify(relations: Mapping[str, Relation], roots: list[str]) -> list[list[Relation]]:
    reads = {name: relation.reads() for name, relation in relations.items()}
    return [[relations[name] for name in reversed(names)] for names in components(reads, roots)]


def check_recursion(stratum: list[Relation], report: Report) -> None:
    members = {relation.name: relation for relation in stratum}
    for relation in stratum:
        for name, span, how in _complete_reads(relation):
            if name in members:
                cycle = " -> ".join([display(relation.name), *map(display, _path(members, name, relation.name))])
                report.error(span, f"'{display(relation.name)}' depends on itself through this {how}: {cycle}")
        if relation.keep and (relation.choices or any(clause.head.target for clause in relation.clauses)):
            report.error(relation.span, "a relation with a minimum or maximum has no choice domain or subsumption")
        for clause in relation.clauses:
            if sum(goal.op is Op.SCAN and goal.name in members for goal in clause.body) > MAX_RECURSIVE_ATOMS:
                report.error(clause.span, f"this rule has over {MAX_RECURSIVE_ATOMS} recursive atoms; split it")
            _check_improving(clause, members, report)


def _complete_reads(relation: Relation) -> Iterator[tuple[str, Span, str]]:
    """The relations that must be finished before this one starts."""
    if relation.operator:
        for name in relation.operator.inputs:
            yield name, relation.span, "graph operator"
    for goal in (goal for clause in relation.clauses for goal in clause.body):
        how = "aggregate" if goal.op is Op.REDUCE else "negation"
        yield from ((inner.name, inner.span, how) for inner in walk(goal.body) if inner.op is Op.SCAN)


def _path(members: Mapping[str, Relation], start: str, end: str) -> list[str]:
    paths = {start: [start]}
    queue = [start]
    for name in queue:
        for read in members[name].reads():
            if read in members and read not in paths:
                paths[read] = [*paths[name], read]
                queue.append(read)
    return paths[end]


# A direction is 1 for a value that rises as the recursion goes on, -1 for one that falls, and 0 for neither. These give
# the direction of a kept column, those that a comparison can bear, and how each operand moves a functor's result.
_RISING = {"max": 1, "min": -1}
_COMPARISONS = {">": (1, -1), ">=": (1, -1), "<": (-1, 1), "<=": (-1, 1)}
_FUNCTORS = {"+": (1, 1), "-": (1, -1), "neg": (-1,)}


def _check_improving(clause: Clause, members: Mapping[str, Relation], report: Report) -> None:
    """A minimum or maximum that is still improving may be used only where a better value does no harm.

    Otherwise the result would depend on which of the passing values a rule happened to see.
    """
    moving: dict[str, int] = {}
    sources: list[Goal] = []
    for goal in clause.body:
        keep = members[goal.name].keep if goal.op is Op.SCAN and goal.name in members else None
        if keep and goal.args[keep.column] not in moving:
            moving[goal.args[keep.column]] = _RISING[keep.order]
            sources.append(goal)
    if not moving:
        return
    constants = {goal.args[0]: goal.value for goal in clause.body if goal.op is Op.CONST}
    definitions: set[int] = set()
    for _ in clause.body:
        for number, goal in enumerate(clause.body):
            if number not in definitions and (derived := _derived(goal, moving, constants)):
                variable, direction = derived
                moving[variable] = direction
                definitions.add(number)
    uses = [goal for number, goal in enumerate(clause.body) if number not in definitions]
    for goal in [*uses, clause.head]:
        allowed = [0] * len(goal.args)
        keep = members[goal.name].keep if goal.op is Op.SCAN and goal.name in members else None
        if keep and (goal is clause.head or any(goal is source for source in sources)):
            allowed[keep.column] = _RISING[keep.order]
        elif goal.op is Op.TEST:
            allowed = list(_COMPARISONS.get(goal.name, allowed))
        for arg, span, direction in zip(goal.args, goal.spans, allowed, strict=True):
            if moving.get(arg, direction) != direction:
                message = "this value is still improving inside the recursion, and a better one could undo its use here"
                report.error(span, message, (sources[0].span, "the minimum or maximum is read here"))


def _derived(goal: Goal, moving: Mapping[str, int], constants: Mapping[str, object]) -> tuple[str, int] | None:
    """The variable that a goal computes from moving ones, and its direction, if they all push it the same way."""
    if goal.op is Op.TEST and goal.name == "=":
        out, *operands = sorted(goal.args, key=moving.__contains__)
        slopes: tuple[int, ...] = (1,)
    elif goal.op is Op.APPLY and goal.kind != "symbol":
        out, *operands = goal.args
        slopes = (1,) * len(operands) if goal.name in _RISING else _FUNCTORS.get(goal.name, (0,) * len(operands))
        if goal.name in ("*", "/"):
            # Scaling by a positive constant keeps the direction. A divisor must not move.
            left, right = (_is_positive(constants.get(arg)) for arg in operands)
            slopes = int(right), int(left and goal.name == "*")
    else:
        return None
    directions = {moving[arg] * slope for arg, slope in zip(operands, slopes, strict=True) if arg in moving}
    if out in moving or out in constants or directions not in ({1}, {-1}):
        return None
    return out, directions.pop()


def _is_positive(constant: object) -> bool:
    return isinstance(constant, int | float) and constant > 0
