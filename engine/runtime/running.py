"""Runs the schedules of one evaluation, and changes a join's plan when the data calls for it."""

from __future__ import annotations

import functools
from array import array
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..codegen.memory import Context
from ..diagnostics import Error, Span
from .arena import Arena, Halt, NoFixpoint
from .loaded import Loaded, Planned, Schedule

if TYPE_CHECKING:
    from ..codegen.image import Task
    from ..plan.joins import Join
    from .tuning import Tuner

LARGE = 1 << 19
"""A rule whose inputs have so many rows is planned from them at once, before it builds any index in vain."""

_FIRST_REVIEW = 2
"""The polls after which a join's plan is reviewed, with one more for each relation that it reads."""
_REVIEW_GROWTH = 4
_WORTH_RELEASING = 1 << 10
_REVIEW = Context.review // 8


class _Replan(Exception):
    """Unwinds a running join."""

    def __init__(self, step: int, join: Join) -> None:
        self.step, self.join = step, join


class Runner:
    counting = False
    """Whether the joins count the solutions of their steps."""

    def __init__(self, loaded: Loaded, arena: Arena, host: Callable[..., int]) -> None:
        self._loaded, self._arena, self._host = loaded, arena, host
        self._plans: dict[int, Planned] = {}
        self._polls: dict[int, tuple[int, int]] = {}
        """For each step, its polls so far, and those at which it is next reviewed."""

    @functools.cached_property
    def _tuner(self) -> Tuner:
        from .tuning import Tuner

        return Tuner(self._loaded, self._arena)

    def run(self, tasks: list[int], are_large: bool) -> None:
        """Evaluate a stratum, given the numbers of its tasks that have work."""
        loaded = self._loaded
        if are_large:
            schedule = self._from_data([loaded.image.tasks[number] for number in tasks])
        else:
            key = (self.counting, *tasks)
            schedule = loaded.schedules.get(key) or loaded.first_schedule(key)
        self._arena.limit_rounds(bool(schedule.inventive))
        while True:
            try:
                self._run(schedule)
                break
            except _Replan as change:
                schedule = self._changed(schedule, change)
        for table in schedule.scratch:
            self.release(table)

    def release(self, table: str) -> None:
        if self._arena.count(table) > _WORTH_RELEASING:
            self._arena.release(table)

    def run_steps(self, steps: list[int]) -> None:
        """Run steps that belong to no task."""
        self._run(Schedule(array("q", steps), len(steps), {}, [], []))

    def catch_up(self) -> None:
        if self._arena.slots is not self._loaded.machine.slots:
            with self._loaded.lock:
                self._arena.catch_up()

    def _run(self, schedule: Schedule) -> None:
        arena, review, spans = self._arena, self.review, self._loaded.image.spans
        self.catch_up()
        self._plans, arena.words[_REVIEW] = schedule.plans, id(review)
        try:
            arena.run(schedule.steps, schedule.loop, self._host)
        except NoFixpoint as halt:
            last = arena[Context.last_growth]
            raise blame(spans[last if last in schedule.inventive else schedule.inventive[0]], halt) from None
        except (Halt, MemoryError) as halt:
            raise blame(spans[arena[Context.step]], halt) from None
        finally:
            arena.words[_REVIEW] = 0

    def _from_data(self, tasks: list[Task]) -> Schedule:
        wanted = []
        for task in tasks:
            is_large = not task.recursive and sum(map(self._arena.count, task.positive)) >= LARGE
            join = self._tuner.better(task, 0, None, 0) if task.may_replan and is_large else None
            wanted += [(task, version, join) for version in range(task.versions)]
        return self._loaded.schedule(self._loaded.planned(wanted, self.counting))

    def review(self, polls: int) -> int:
        """Native code calls this as a join runs."""
        step = self._arena[Context.step]
        plan = self._plans.get(step)
        if not plan or not plan.task.may_replan:
            return 0
        task = plan.task
        before, due = self._polls.get(step, (0, _FIRST_REVIEW + len(task.positive) + len(task.others)))
        polls += before
        self._polls[step] = polls, due if polls < due else polls * _REVIEW_GROWTH
        if polls >= due and (join := self._tuner.better(task, plan.version, plan.join, polls)):
            raise _Replan(step, join)
        return 0

    def _changed(self, schedule: Schedule, change: _Replan) -> Schedule:
        """The new plan does the stopped one's step again. What that has inserted stays, and is right."""
        plans, position = list(schedule.plans.values()), list(schedule.plans).index(change.step)
        task, version, _, _ = plans[position]
        (plans[position],) = self._loaded.planned([(task, version, change.join)], self.counting)
        return self._loaded.schedule(plans, schedule, position)


def blame(span: Span, halt: BaseException) -> Error:
    return Error.at(span, str(halt) or "out of memory in this rule")
