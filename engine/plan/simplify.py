"""Takes constants and plain equations out of a clause's body, so that only real work is left to order.

A clause is one rule, in which the checker has made every argument a variable. Its body is a list of goals, the
conditions that the planner orders into nested loops. Here is one before and after:

    p(X) :- q(X, Y), r(Z, C), Y = Z, C = 3.     ==>     p(X) :- q(X, Z), r(Z, C).     with the constants {C: 3}
"""

from typing import NamedTuple

from ..check.core import Clause, Goal, Literal, Op, walk
from ..diagnostics import Span


class Simple(NamedTuple):
    head: Goal
    body: tuple[Goal, ...]
    constants: dict[str, Literal]
    span: Span


def simplify(clause: Clause) -> Simple:
    constants = {goal.args[0]: goal.value for goal in walk(clause.body) if goal.op is Op.CONST}
    # The clause is wrapped as one goal with the head's arguments, so that a renaming reaches the head too.
    whole = _simplify(Goal(Op.SOME, "", clause.head.args, clause.span, body=clause.body), set(constants))
    return Simple(clause.head._replace(args=whole.args), whole.body, constants, clause.span)


def _simplify(parent: Goal, fixed: set[str]) -> Goal:
    """Give one name to the variables that a body equates, unless both are `fixed`.

    A fixed variable is a constant, or gets its value outside this body, which is then that of a negation, an aggregate
    or a test for existence. It has to keep its name, so an equation between two of them stays as a comparison.
    """
    names: dict[str, str] = {}
    kept = []
    for goal in parent.body:
        if goal.op is Op.TEST and goal.name == "=" and goal.kind != "float":  # As floats, 0.0 and -0.0 are equal.
            old, new = sorted((names.get(arg, arg) for arg in goal.args), key=fixed.__contains__)
            if old not in fixed:
                names = {name: new if to == old else to for name, to in names.items()} | {old: new}
                continue
        if goal.op is not Op.CONST:
            kept.append(goal)
    parent = parent._replace(body=tuple(kept))
    parent = parent.rename(names) if names else parent
    body = (_simplify(goal, fixed.union(goal.args)) if goal.body else goal for goal in parent.body)
    return parent._replace(body=tuple(body))
