"""Decides where floats are compared as numbers, so that 0.0 equals -0.0, and where they are compared as bits.

Tables hold bits, so the two zeros are different rows, and a variable stands for one of them. As in Soufflé, the Datalog
engine whose results we match, a constant or a computed value is compared as a number, both in an equation and where a
rule looks it up in a table without negation. encode.py and ground.py apply this to each rule.
"""

from collections.abc import Callable, Iterator

from .core import Goal, Op, known_after
from .flatten import fresh


def with_equations(body: tuple[Goal, ...], is_float: Callable[[str], bool]) -> Iterator[Goal]:
    """Rewrite `level(-V)` as `level(X), X = -V`, and make an equation of two variables one of their bits."""
    computed = {goal.args[0] for goal in body if goal.op in (Op.CONST, Op.APPLY, Op.REDUCE)}
    # Any other constant has only one spelling in bits, so an index can look it up.
    zeros = {goal.args[0] for goal in body if goal.op is Op.CONST and goal.value == 0}
    inexact = zeros | {goal.args[0] for goal in body if goal.op is Op.APPLY}
    for goal in body:
        if _is_equation(goal) and computed.isdisjoint(goal.args):
            yield goal._replace(kind="number")
        elif goal.op is Op.SCAN:
            stored = {arg: fresh() for arg in goal.args if arg in inexact and is_float(arg)}
            yield goal.rename(stored)
            for value, column in stored.items():
                yield Goal(Op.TEST, "=", (column, value), goal.span, (goal.span, goal.span), "float")
        else:
            yield goal


def as_comparisons(body: tuple[Goal, ...]) -> tuple[Goal, ...]:
    """Turn each equation whose sides get their values elsewhere into `<=` and `>=`.

    An equation may bind either side, and then the order of a join would decide which of the zeros is found.
    """
    for equation in filter(_is_equation, body):
        others = tuple(goal for goal in body if goal is not equation)
        known, _ = known_after(others)
        if known.issuperset(equation.args):
            body = (*others, equation._replace(name="<="), equation._replace(name=">="))
    return body


def _is_equation(goal: Goal) -> bool:
    return goal.op is Op.TEST and goal.name == "=" and goal.kind == "float"
