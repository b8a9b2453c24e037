"""Finds the lower and upper bounds that a rule's comparisons and ranges put on its variables.

With `Low <= X, X < High`, a plan can read just that range from a copy of a table that is sorted by X, instead of
testing every row.
"""

from collections import defaultdict
from collections.abc import Container, Sequence

from ..check.core import Goal, Op
from .joins import Bound, Order


class Bounds:
    def __init__(self, goals: Sequence[Goal]) -> None:
        self._lows: dict[str, list[Bound]] = defaultdict(list)
        self._highs: dict[str, list[Bound]] = defaultdict(list)
        numeric = [goal for goal in goals if goal.kind == "number"]
        self._sums = {goal.args[0]: goal for goal in numeric if goal.op is Op.APPLY and goal.name in ("+", "-")}
        for goal in numeric:
            if goal.op is Op.TEST and goal.name in ("<", "<=", ">", ">="):
                low, high = goal.args if goal.name[0] == "<" else goal.args[::-1]
                self._limit(low, high, self._highs, self._lows)
                self._limit(high, low, self._lows, self._highs)
            elif goal.op is Op.APPLY and goal.name == "range":  # A range may also run downwards.
                value, start, end = goal.args[:3]
                self._lows[value].append(Bound(start, "min", end))
                self._highs[value].append(Bound(start, "max", end))

    def _limit(self, value: str, limit: str, same: dict[str, list[Bound]], opposite: dict[str, list[Bound]]) -> None:
        """A limit on a sum or a difference also limits its operands: `To - From <= 25` gives `From >= To - 25`."""
        same[value].append(Bound(limit))
        if value not in self._sums:
            return
        _, left, right = self._sums[value].args
        if self._sums[value].name == "+":
            same[left].append(Bound(limit, "-", right))
            same[right].append(Bound(limit, "-", left))
        else:
            same[left].append(Bound(limit, "+", right))
            opposite[right].append(Bound(left, "-", limit))

    def order(self, variable: str, column: int, known: Container[str]) -> Order:
        """An order on the variable's column, with the bounds that can be computed from the known variables."""

        def usable(bounds: Sequence[Bound]) -> tuple[Bound, ...]:
            return tuple(bound for bound in bounds if bound.left in known and (bound.right or bound.left) in known)

        return Order(column, usable(self._lows.get(variable, ())), usable(self._highs.get(variable, ())))

    def __contains__(self, variable: str) -> bool:
        return variable in self._lows or variable in self._highs
