"""Runs the rules of one stratum, which is a group of relations computed together, and steps in if they are slow.

Native code calls `Runner.review` every so many loop iterations. That may stop the running rule, to give it a better
plan or optimized code, to store its table differently, to hand its recursion to threads, or to pause the stratum for
deferring.py. Relations are sets, so it does no harm to run a stopped rule again.
"""

from __future__ import annotations

import functools
from array import array
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from ..codegen.memory import ENDLESS, FUEL, Context
from ..diagnostics import Error, Span
from .arena import Arena, Halt, NoFixpoint
from .loaded import HOT_ROWS, LoadedImage, Planned, Schedule

if TYPE_CHECKING:
    from ..codegen.image import Task
    from ..plan.joins import Join
    from .tuning import Tuner

LARGE = 1 << 22
"""A rule whose inputs have so many rows is planned from them at once, before it builds any index in vain."""

_FIRST_REVIEW = 2
"""The polls after which a join's plan is reviewed, with one more for each relation that it reads."""
_REVIEW_GROWTH = 4
_POLLS_BEFORE_A_PAUSE = 8
_WORK_TO_AN_INPUT_ROW = 8
"""A stratum that takes more loop iterations than this for each row of its inputs may be worth restricting."""
_POLLS_OF_A_DRAFT = 2
_POLLS_BEFORE_A_SPLIT = 16
WORTH_RELEASING = 1 << 10
_REVIEW = Context.review // 8


Split = Callable[[], bool]
"""Lets threads finish a recursion. It returns False if they have left it as it was."""


class _Stop(Exception):
    """Unwinds a running join, to pause its stratum unless one of these is given.

    `join` is a better plan, `column` is the one to pack in its head, and `split` hands its recursion to threads. With
    `again` it just starts once more, in optimized code.
    """

    def __init__(
        self,
        step: int,
        join: Join | None = None,
        column: int | None = None,
        split: Split | None = None,
        again: bool = False,
    ) -> None:
        self.step, self.join, self.column, self.split, self.again = step, join, column, split, again


class Paused(NamedTuple):
    """A stratum's schedule, and the position of the plan that was running."""

    schedule: Schedule
    position: int


class Runner:
    counting = False
    """Whether the joins count the solutions of their steps."""

    def __init__(self, loaded: LoadedImage, arena: Arena, host: Callable[..., int]) -> None:
        self._loaded, self._arena, self._host = loaded, arena, host
        self._plans: dict[int, Planned] = {}
        self._polls: dict[int, tuple[int, int]] = {}
        """For each step, its polls so far, and those at which it is next reviewed."""
        self._stratum_polls, self._most_rows, self._may_pause = 0, 0, False
        self.split: Callable[[list[Planned], Mapping[str, str]], Split | None] | None = None
        """While there are threads, this is offered a long recursion's plans, and the second names of tables."""
        self._may_split, self._may_be_draft = False, False
        self.may_repack = True
        self.repacked: dict[str, str] = {}
        """The second name of each table that has been packed anew."""

    @functools.cached_property
    def _tuner(self) -> Tuner:
        from .tuning import Tuner

        return Tuner(self._loaded, self._arena)

    def run(self, tasks: list[int], most_rows: int, may_pause: bool) -> Paused | None:
        """Evaluate a stratum, given the numbers of its tasks that have work, and the most rows that one reads."""
        loaded = self._loaded
        if self.repacked:
            tasks = [self._renamed(loaded.image.tasks[number]).number for number in tasks]
        is_hot = self.counting or loaded.is_hot(tasks[0], most_rows)
        if most_rows >= LARGE:
            schedule = self._from_data([loaded.image.tasks[number] for number in tasks])
        else:
            key = (self.counting, *tasks)
            schedule = loaded.schedules.get(key) or loaded.first_schedule(key, drafting=not is_hot)
        self._stratum_polls, self._most_rows, self._may_pause = 0, most_rows, may_pause
        # Whether it really is a draft depends on earlier evaluations, which must have no bearing on the plans.
        self._may_be_draft = most_rows < HOT_ROWS and not self.counting
        return self._finish(schedule, is_hot)

    def resume(self, paused: Paused) -> None:
        self._may_pause, self._may_be_draft = False, False
        self._finish(self._loaded.schedule(list(paused.schedule.plans.values()), *paused))

    def _finish(self, schedule: Schedule, is_hot: bool = True) -> Paused | None:
        self._may_split = self.split is not None and not self.counting
        if schedule.inventive:
            self._arena.limit_rounds(bounded=True)
        while True:
            if is_hot:
                self._loaded.optimize(schedule.steps)
            try:
                self._run(schedule)
                paused = None
                break
            except _Stop as stop:
                # The join may have been about to be shared among threads, which the next one must not inherit.
                self._arena[Context.polls_left], self._arena[Context.limit] = 0, ENDLESS
                is_hot, paused = True, Paused(schedule, list(schedule.plans).index(stop.step))
                for table in schedule.plans[stop.step].linked.scratch:  # The join has not finished what it has seen.
                    self._arena.reset(table)
                if stop.join:
                    schedule = self._changed(paused, stop.join)
                elif stop.column is not None:
                    schedule = self._repacked(paused, stop.column)
                elif stop.split and self._has_finished(stop.split, stop.step):
                    paused = None
                    break
                elif stop.split or stop.again:
                    schedule = self._loaded.schedule(list(schedule.plans.values()), *paused)
                else:
                    break
        if schedule.inventive:
            self._arena.limit_rounds(bounded=False)
        for table in () if paused else schedule.scratch:
            if self._arena.count(table) > WORTH_RELEASING:
                self._arena.release(table)
        return paused

    def _has_finished(self, split: Split, step: int) -> bool:
        try:
            return split()
        except (Halt, MemoryError) as halt:
            raise blame(self._loaded.image.spans[step], halt) from None

    def run_steps(self, steps: list[int]) -> None:
        """Run steps that belong to no task."""
        self._run(Schedule(array("q", steps), len(steps), {}, [], []))

    def catch_up(self) -> None:
        if self._arena.slots is not self._loaded.machine.slots:
            with self._loaded.lock:
                self._arena.catch_up()

    def _run(self, schedule: Schedule) -> None:
        arena, review = self._arena, self.review
        if arena.slots is not self._loaded.machine.slots:
            self.catch_up()
        self._plans, arena.words[_REVIEW] = schedule.plans, id(review)
        try:
            arena.run(schedule.steps, schedule.loop, self._host)
        except NoFixpoint as halt:
            last, spans = arena[Context.last_growth], self._loaded.image.spans
            raise blame(spans[last if last in schedule.inventive else schedule.inventive[0]], halt) from None
        except (Halt, MemoryError) as halt:
            raise blame(self._loaded.image.spans[arena[Context.step]], halt) from None
        finally:
            arena.words[_REVIEW] = 0

    def _from_data(self, tasks: list[Task]) -> Schedule:
        wanted = []
        for task in tasks:
            is_large = not task.recursive and sum(map(self._arena.count, task.positive + task.others)) >= LARGE
            join = self._tuner.better(task, 0, None, 0) if is_large and not task.is_fixed else None
            wanted += [(task, version, join) for version in range(task.versions)]
        return self._loaded.schedule(self._loaded.planned(wanted, self.counting))

    def review(self, polls: int) -> int:
        """Native code calls this as a join runs."""
        step = self._arena[Context.step]
        plan = self._plans.get(step)
        if not plan:
            return 0
        task = plan.task
        before, due = self._polls.get(step) or (0, self._first_review(task))
        total = before + polls
        self._polls[step] = total, due if total < due else total * _REVIEW_GROWTH
        if total >= due and not task.is_fixed:
            self._improve(plan, total)
        self._stratum_polls += polls
        if self._may_be_draft and self._stratum_polls >= _POLLS_OF_A_DRAFT and not task.is_fixed:
            self._may_be_draft = False
            del self._polls[step]
            raise _Stop(step, again=True)
        if self._may_pause and total >= _FIRST_REVIEW and self._is_worth_pausing(task, total):
            raise _Stop(step)
        if self._may_split and task.recursive and not self._may_pause:
            self._consider_splitting(plan)
        return 0

    def _consider_splitting(self, plan: Planned) -> None:
        """Each part builds its own indexes, so a recursion must first have done more work than that."""
        if self._stratum_polls < _POLLS_BEFORE_A_SPLIT + self._most_rows * 2 // FUEL:
            return
        self._consider_repacking(plan)
        self._may_split = False
        recursive = [each for each in self._plans.values() if each.task.recursive]
        if self.split and (split := self.split(recursive, self.repacked)):
            raise _Stop(plan.linked.step, split=split)

    def _first_review(self, task: Task) -> int:
        """A join may read its inputs once before it is reviewed. Planning would take about as long as that."""
        names = task.positive + task.others
        return _FIRST_REVIEW + len(names) + sum(map(self._arena.count, names)) // FUEL

    def _improve(self, plan: Planned, polls: int) -> None:
        """Stop a join if there is a better way to go on."""
        self._consider_repacking(plan)
        if join := self._tuner.better(plan.task, plan.version, plan.join, polls):
            raise _Stop(plan.linked.step, join)

    def _consider_repacking(self, plan: Planned) -> None:
        task = plan.task
        if task.recursive and self.may_repack and task.head not in self.repacked:
            from .repacking import denser_column

            if (column := denser_column(self._loaded, self._arena, task.head)) is not None:
                raise _Stop(plan.linked.step, column=column)

    def _is_worth_pausing(self, task: Task, polls: int) -> bool:
        """A recursion loses little by a pause. Another join starts again, so it pauses only if most is left."""
        reached, extent = self._arena[Context.reached], self._arena[Context.extent]
        enough = _POLLS_BEFORE_A_PAUSE + self._most_rows * _WORK_TO_AN_INPUT_ROW // FUEL
        if task.recursive or not extent:
            return self._stratum_polls >= enough
        is_early = reached * _POLLS_BEFORE_A_PAUSE < extent
        return is_early and polls >= _POLLS_BEFORE_A_PAUSE and polls * extent >= enough * reached

    def _changed(self, paused: Paused, join: Join) -> Schedule:
        """The new plan does the stopped one's step again. What that has inserted stays, and is right."""
        plans = list(paused.schedule.plans.values())
        task, version, _, _ = plans[paused.position]
        (plans[paused.position],) = self._loaded.planned([(task, version, join)], self.counting)
        return self._loaded.schedule(plans, *paused)

    def _repacked(self, paused: Paused, column: int) -> Schedule:
        from .repacking import link_repacking

        plans = list(paused.schedule.plans.values())
        task = plans[paused.position].task
        name, steps = link_repacking(self._loaded, task, column)
        self.run_steps(steps)
        self._arena.reset(name, contents=f"{name}#new")  # Its rows are now all new in the next round.
        self.repacked[task.head] = name
        wanted = [(self._renamed(plan.task), plan.version, None) for plan in plans]
        return self._loaded.schedule(self._loaded.planned(wanted, self.counting), *paused)

    def _renamed(self, task: Task) -> Task:
        from .repacking import renamed

        return renamed(self._loaded, task, self.repacked)


def blame(span: Span, halt: BaseException) -> Error:
    return Error.at(span, str(halt) or "out of memory in this rule")
