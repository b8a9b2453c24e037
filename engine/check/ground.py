"""Checks that something gives every variable a value, and finds the witnesses of `min` and `max`.

A rule cannot try all possible values, so each variable must get its values from a table or from an equation. checker.py
refuses `p(X) :- X > 3.` for that reason. Datalog calls such a variable ungrounded.

A witness is a variable that takes its values from the rows that reach the extreme, as `B` does in
`widest(B, N) :- N = max W : width(B, W).` There N is the greatest width, and B is each value with that width.
"""

from collections.abc import Iterable

from ..diagnostics import Error, Span
from ..schema import display
from . import floats
from .core import Clause, Goal, Op, known_after, variables
from .flatten import fresh


def ground(clause: Clause) -> Clause:
    head = clause.head
    body = _ground(clause.body, (), zip(head.args, head.spans, strict=True))
    return clause._replace(body=floats.as_comparisons(body))


def _ground(goals: tuple[Goal, ...], given: Iterable[str], wanted: Iterable[tuple[str, Span]]) -> tuple[Goal, ...]:
    known, blocked = known_after(goals, given)
    while aggregate := next((goal for goal in blocked if _has_witnesses(goal, known)), None):
        goals = tuple(new for goal in goals for new in (_witnessed(goal, known) if goal is aggregate else [goal]))
        known, blocked = known_after(goals, known)
    places = [*wanted, *(place for goal in blocked for place in zip(goal.args, goal.spans, strict=True))]
    if unknown := [(name, span) for name, span in places if name not in known]:
        results = {goal.args[0] for goal in blocked if goal.op in (Op.APPLY, Op.REDUCE)}
        for goal in [goal for goal in blocked if goal.name == "=" and results & set(goal.args)]:
            results.update(goal.args)
        # Blame a variable that the author has named, and a cause rather than what is computed from it.
        name, span = min(unknown, key=lambda place: (not display(place[0]), place[0] in results))
        if display(name) == "_":
            raise Error.at(span, "'_' has no value here")
        raise Error.at(span, f"nothing gives '{display(name)}' a value; it needs a positive atom or an equation")
    return tuple(_nested(goal) if goal.op in (Op.REDUCE, Op.NONE) else goal for goal in goals)


def _nested(goal: Goal) -> Goal:
    outer = goal.args[1:] if goal.op is Op.REDUCE else goal.args
    return goal._replace(body=_ground(goal.body, outer, [(goal.target, goal.span)] if goal.target else []))


def _has_witnesses(goal: Goal, known: set[str]) -> bool:
    """Whether a `min` or `max` can itself bind the outer variables that nothing else does."""
    if goal.op is not Op.REDUCE or goal.name not in ("min", "max"):
        return False
    inner, blocked = known_after(goal.body, known)
    return inner.issuperset(goal.args[1:]) and all(_has_witnesses(nested, inner) for nested in blocked)


def _witnessed(aggregate: Goal, known: set[str]) -> list[Goal]:
    """The aggregate with its witnesses made local, and then its body again to find the rows that reach the result."""
    out, *outer = aggregate.args
    inputs = [(arg, span) for arg, span in zip(outer, aggregate.spans[1:], strict=True) if arg in known]
    local = aggregate.rename({name: fresh(name) for name in sorted(variables(aggregate.body) - known)})
    args = (out, *(arg for arg, _ in inputs))
    spans = (aggregate.span, *(span for _, span in inputs))
    local = local._replace(args=args, spans=spans)
    reached = Goal(Op.TEST, "=", (aggregate.target, out), aggregate.span, (aggregate.span,) * 2, aggregate.kind)
    return [local, *aggregate.body, reached]
