"""Holds a compiled program, or image, once its code is loaded into this process, for all its evaluations to share.

A rule is compiled only when it first has work, so the image grows here, under a lock, and is saved back to the cache.
This module also builds schedules. A schedule lists the native steps that compute one stratum, which is a group of
relations that depend on each other.
"""

from __future__ import annotations

import functools
import threading
import time
from array import array
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from ..cache import digest
from ..codegen.image import Image, Linked, Stratum, Task
from ..codegen.memory import Table
from .arena import ImageCode
from .symbols import Texts

if TYPE_CHECKING:
    from ..codegen.link import Linker
    from ..plan.joins import Join

HOT_ROWS = 1 << 12
"""Rules that read fewer rows run as drafts, as they take far longer to optimize than to run."""

_MOST_SCHEDULES = 4096
_SECONDS_WORTH_SAVING = 0.25


class Planned(NamedTuple):
    """A version of a task, and the plan that it runs. `join` is None for the first plan, which knew no data."""

    task: Task
    version: int
    linked: Linked
    join: Join | None = None


class Schedule(NamedTuple):
    """The steps of a stratum. Those from `loop` on are a round of its recursion."""

    steps: array[int]
    loop: int
    plans: dict[int, Planned]
    """By their steps."""
    inventive: list[int]
    """The recursive steps that compute new values, and so may go on for ever."""
    scratch: list[str]
    """The tables that only this stratum uses."""


class LoadedImage:
    def __init__(self, image: Image, save: Callable[[], None] = lambda: None) -> None:
        """`save` stores the image, so that the next process finds the rules linked."""
        self.image, self.machine, self.lock = image, ImageCode(image), threading.RLock()
        self.schedules: dict[tuple[int, ...], Schedule] = {}
        self._save, self._unsaved_seconds = save, 0.0
        self._rows_read: dict[Hashable, int] = {}
        self.stratum_of: dict[str, int] = {}
        self.counts: dict[str, int] = {}
        """For each relation, the word in the arena that has its number of rows."""
        self.reads: list[set[str]] = []
        self._add_strata()
        self.readers = Counter(name for names in self.reads for name in names) + Counter(image.goals)
        schema = image.schema
        self.types = {name: [schema.types[c.type] for c in columns] for name, columns in schema.columns.items()}
        self.with_records = [
            (name, origin.source)
            for stratum in image.strata
            for name, origin in stratum.origins.items()
            if origin.source and any(type.kind in ("record", "sum") for type in self.types[name])
        ]

    def _add_strata(self) -> None:
        """Restricted copies are no readers of their own, as the strata that they stand for hold on to their inputs."""
        image = self.image
        for number, stratum in enumerate(image.strata[len(self.reads) :], len(self.reads)):
            self.reads.append(_reads(stratum) if number < image.written_strata else set())
            for name in stratum.relations:
                self.stratum_of[name], self.counts[name] = number, (image.tables[name].offset + Table.count) // 8

    @functools.cached_property
    def symbol_texts(self) -> Texts:
        return Texts.of(self.image.symbols)

    @functools.cached_property
    def linker(self) -> Linker:
        from ..codegen.link import Linker

        return Linker(self.image)

    @contextmanager
    def linking(self, drafting: bool = False) -> Iterator[Linker]:
        """Let the image grow, and then load what is new."""
        with self.lock:
            start, save = time.perf_counter(), self._save
            self._save = lambda: None  # After an interruption, the image may not be whole.
            self.linker.drafting = drafting
            yield self.linker
            self.machine.catch_up()
            self._add_strata()
            self._save = save
            self._unsaved_seconds += time.perf_counter() - start

    def save(self, least_seconds: float = _SECONDS_WORTH_SAVING) -> None:
        """Store the image, if linking has taken so long since the last time."""
        if self._unsaved_seconds > least_seconds:
            with self.lock:
                self._unsaved_seconds = 0
                self._save()

    def is_hot(self, work: Hashable, rows: int) -> bool:
        """Count the rows that a stratum or an export reads. Once those of all evaluations are many, it is optimized."""
        self._rows_read[work] = total = self._rows_read.get(work, 0) + rows
        return total >= HOT_ROWS

    def optimize(self, steps: Sequence[int]) -> None:
        if not self.image.drafts_of.keys().isdisjoint(steps):
            with self.linking() as linker:
                for step in self.image.drafts_of.keys() & steps:
                    linker.optimize(step)

    def kernel(self, generator: str, *args: Hashable) -> int:
        """The address of a kernel that is no step, and that few evaluations need."""
        with self.lock:
            if (generator, args) not in self.image.extras:
                with self.linking() as linker:
                    self.image.extras[generator, args], _ = linker.kernel(generator, *args)
            return self.machine.addresses[self.image.extras[generator, args]]

    def export(self, relation: str, table: str, drafting: bool) -> tuple[int, str]:
        """`table` is the relation's name, or its second one if it has been packed anew."""
        if table not in self.image.exports:
            with self.linking(drafting) as linker:
                span = self.image.strata[self.stratum_of[relation]].span
                self.image.exports[table] = linker.export(table, span)
        return self.image.exports[table]

    def first_schedule(self, key: tuple[int, ...], drafting: bool) -> Schedule:
        """The key says whether to count solutions, and then has the numbers of the tasks that have work."""
        counting, tasks = bool(key[0]), [self.image.tasks[number] for number in key[1:]]
        versions = [(task, version) for task in tasks for version in range(task.versions)]
        wanted = [(task, version, None) for task, version in versions]
        schedule = self.schedule(self.planned(wanted, counting, drafting))
        if len(self.schedules) < _MOST_SCHEDULES:
            self.schedules[key] = schedule
        return schedule

    def planned(
        self, wanted: Sequence[tuple[Task, int, Join | None]], counting: bool, drafting: bool = False
    ) -> list[Planned]:
        """Link the plans that the image lacks."""
        plans = self.image.plans
        keys = [
            (task.number, version, digest(join.steps, join.wide) if join else "", counting)
            for task, version, join in wanted
        ]
        if not all(key in plans for key in keys):
            with self.linking() as linker:
                for key, (task, version, join) in zip(keys, wanted, strict=True):
                    if key not in plans:
                        # A join that keeps its first plan is never stopped, so a draft of it could run for long.
                        linker.drafting = drafting and not (task.is_fixed and linker.versions(task))
                        plans[key] = linker.plan(task, version, join, counting)
        return [Planned(task, n, plans[key], join) for key, (task, n, join) in zip(keys, wanted, strict=True)]

    def schedule(self, plans: list[Planned], begun: Schedule | None = None, stopped: int = 0) -> Schedule:
        """If a schedule has `begun`, this one takes over from it, at the plan with the position `stopped`."""
        plans = sorted(plans, key=lambda plan: plan.task.recursive)
        recursive = [plan.linked for plan in plans if plan.task.recursive]
        mirrors = {name: self.image.mirrors[name] for linked in recursive for name in linked.mirrors}
        updates = list(dict.fromkeys(step for linked in recursive for step in linked.updates))
        steps: list[int] = []
        for plan in plans[stopped:]:
            if not plan.task.recursive:
                steps += [*plan.linked.preparations, plan.linked.step]
        preparations = dict.fromkeys(step for linked in recursive for step in linked.preparations)
        if not begun or not plans[stopped].task.recursive:
            steps += preparations
        else:  # The round must be finished.
            steps += [step for step in preparations if step not in begun.plans]
            steps += [step for name in mirrors if name not in begun.scratch for step in mirrors[name].seed]
            steps += [*updates, *(plan.linked.step for plan in plans[stopped:])]
        loop = len(steps)
        if recursive:
            steps += self.image.strata[plans[0].task.stratum].advance
            steps += [step for mirror in mirrors.values() for step in mirror.update]
            steps += [*updates, *(linked.step for linked in recursive)]
        inventive = [plan.linked.step for plan in plans if plan.task.recursive and plan.task.invents_values]
        scratch = [*mirrors, *(name for plan in plans for name in plan.linked.scratch)]
        return Schedule(array("q", steps), loop, {plan.linked.step: plan for plan in plans}, inventive, scratch)


def _reads(stratum: Stratum) -> set[str]:
    return {name for task in stratum.tasks for name in task.positive + task.others}
