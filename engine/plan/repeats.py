"""Finds where a rule's inner loops would repeat their work, because the outer ones have changed only dead variables.

In `r(A, D) :- e(A, B), e(B, C), e(C, D).` many values of B lead to the same A and C. The loop over `e(C, D)` need only
run once for each such pair, which a table of the pairs that were seen takes care of. ordering.py has such places marked
in each plan that it makes.
"""

from collections.abc import Mapping, Sequence

from ..check.core import Op, variables
from .costs import DISTINCT, INSERT, Estimator
from .joins import Join, JoinStep
from .layout import Layout

_WORTH_A_TEST = 6 * DISTINCT
"""The least cost of the rest of a join for each row. So if nothing repeats after all, little is lost."""


def without_repeats(join: Join, estimator: Estimator, layouts: Mapping[str, Layout]) -> Join:
    steps, domains, rows = list(join.steps), dict.fromkeys(join.constants, 1.0), 1.0
    if join.head.target or any(step.rival for step in steps):
        return join
    distinct: set[str] = set()
    for position, step in enumerate(join.steps):
        if step.cut or join.wide in domains:
            break
        rest = [each.goal for each in steps[position:]]
        inner = variables(each.goal for some in steps[position:] for each in some.body)
        live = (variables([join.head, *rest]) | inner).intersection(domains) - join.constants.keys()
        known = _determined({*live, *join.constants}, steps[:position], layouts)
        if step.goal.op in (Op.SCAN, Op.REDUCE) and not known.issuperset(distinct):
            effect = estimator.chain(steps[position:], domains, rows)
            if effect.cost + effect.fanout * INSERT >= _WORTH_A_TEST:
                steps[position], distinct = (
                    step._replace(distinct=tuple(name for name in domains if name in live)),
                    set(live),
                )
        distinct.update(step.goal.binds())
        rows *= estimator.effect(step, domains, rows).fanout
        domains = estimator.after(step.goal, domains)
    return join._replace(steps=tuple(steps))


def _determined(given: set[str], steps: Sequence[JoinStep], layouts: Mapping[str, Layout]) -> set[str]:
    """The variables that have only one value for each of the given ones'."""
    known, size = set(given), -1
    while size != len(known):
        size = len(known)
        for goal in (step.goal for step in steps):
            if goal.op is Op.SCAN:
                follows = any(all(goal.args[n] in known for n in key) for key in layouts[goal.name].keys)
            else:
                follows = goal.name != "range" and goal.is_ready(known)
            known.update(goal.args if follows else ())
    return known
