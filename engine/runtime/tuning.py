"""Decides whether a rule is better off with another plan, from what its tables now hold.

A plan, or join, is the order in which a rule loops over its tables. The first is normally chosen from guesses, and a
bad one can be very slow. running.py therefore asks here, and switches if there is a much cheaper one.

Measuring and planning take a millisecond or more, and compiling a new plan takes ten, so this is asked only of joins
that have run for about that long or read a large table. Nothing here looks at a clock or at what the cache holds: the
same input always gets the same plans.
"""

from ..codegen.image import Task
from ..codegen.memory import FUEL, Context
from ..plan.costs import INSERT, Estimator
from ..plan.joins import Join, outline
from .arena import Arena
from .loaded import LoadedImage, Planned
from .sampling import Measured

_LEAST_GAIN = 1.3
_COST_OF_A_CHANGE = 200_000


class Tuner:
    def __init__(self, loaded: LoadedImage, arena: Arena) -> None:
        self._loaded, self._arena = loaded, arena
        self._observed: dict[tuple[int, str], float] = {}
        """For a task and a plan that was given up, what it was going to cost."""

    def better(self, task: Task, number: int, current: Join | None, polls: int) -> Join | None:
        """For a version of a task, which has run the `current` plan, or else its first one, for so many polls."""
        with self._loaded.lock:
            linker = self._loaded.linker
            version, statistics = linker.versions(task)[number], Measured(linker, self._arena)
            current = current or version.plan(linker.layouts, linker.guesses)
            plans = [
                each.plan(linker.layouts, statistics)
                for each in (version, *version.widened(linker.layouts, linker.copies))
            ]
            costs = [self._cost(plan, statistics) for plan in plans]
            staying, changing = self._cost(current, statistics), min(costs)
            best = plans[costs.index(changing)]
        if changing >= staying:
            return None
        if polls and not task.recursive:
            staying = self._remaining(staying, polls)
            changing = max(changing, self._observed.get((task.number, str(best)), 0))
        elif polls:  # A recursion is likely to go on for a good while longer.
            staying, changing = 4 * staying, 4 * changing
        if changing * _LEAST_GAIN + _COST_OF_A_CHANGE >= staying:
            return None
        self._observed[task.number, str(current)] = staying + polls * FUEL
        return best

    def _cost(self, join: Join, statistics: Measured) -> float:
        """That of the join, and of the packed copies that it still has to make."""
        linker, arena = self._loaded.linker, self._arena
        tables = {step.goal.name for step, _ in outline(join.steps)}.intersection(linker.copies.by_name)
        copied = sum(
            statistics.census(name, (), ()).rows for name in tables if not (arena.has(name) and arena.count(name))
        )
        return Estimator(linker.layouts, statistics, join.constants, join.wide).total(join) + copied * INSERT

    def _remaining(self, estimate: float, polls: int) -> float:
        """The cost of the rest of a join, from its estimate and from how far its outermost loop has got."""
        reached, extent = self._arena[Context.reached], self._arena[Context.extent]
        if not extent:
            return max(estimate, polls * FUEL)
        left = 1 - reached / extent
        return max(estimate * left, polls * FUEL * left / max(1 - left, 1 / extent))

    def describe(self, plan: Planned) -> list[tuple[int, int, str]]:
        """For each step of a plan that has counted its solutions: their estimate, their number, and its text."""
        linker = self._loaded.linker
        with self._loaded.lock:
            versions = linker.versions(plan.task)
            if not versions:
                return []
            join = plan.join or versions[plan.version].plan(linker.layouts, linker.guesses)
            estimator = Estimator(linker.layouts, Measured(linker, self._arena), join.constants, join.wide)
            estimator.total(join)
        return [
            (round(estimator.solutions[id(step)]), self._arena[plan.linked.counters + 8 * number], line)
            for number, (step, line) in enumerate(outline(join.steps, join.spelling()))
        ]
