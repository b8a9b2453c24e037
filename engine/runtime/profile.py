"""Measures the time that each rule takes and the rows that it produces, for `--profile`.

A rule runs as a plan, which is a series of steps such as a scan or a lookup. For each rule's longest run, the profile
also keeps how many solutions each step had and how many the planner expected, which shows where a plan is bad. Given a
`Profile`, program.py evaluates with the subclasses here, which do the timing.
"""

import time
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ..codegen.image import Origin
from ..codegen.memory import Context
from ..diagnostics import Span
from ..schema import display
from .arena import Arena, Limits
from .functors import Functor
from .loaded import LoadedImage, Schedule
from .relations import Relations, Source
from .running import Paused, Runner


class Item(NamedTuple):
    """A rule, by its name and place, with the relation that it derives. Without a place, the rows are given."""

    relation: str
    name: str = ""
    span: Span | None = None


_PLANNING = Item("(planning and compiling)")


class PlanRun(NamedTuple):
    """One run of a plan. Each step has the solutions that were estimated, those that it had, and its text."""

    seconds: float
    steps: list[tuple[int, int, str]]


class Profile:
    """Adds up over any number of evaluations. A rule's rows are all that it produces, whether new or not."""

    def __init__(self) -> None:
        self.seconds: dict[Item, float] = defaultdict(float)
        self.rows: Counter[Item] = Counter()
        self.longest: dict[Item, PlanRun] = {}
        """The longest run of each rule."""

    def add(self, other: "Profile") -> None:
        self.rows.update(other.rows)
        for item, seconds in other.seconds.items():
            self.seconds[item] += seconds
        for item, run in other.longest.items():
            self.longest[item] = max(run, self.longest.get(item, run))

    def database(
        self, loaded: LoadedImage, supply: Source, functors: Mapping[str, Functor], limits: Limits
    ) -> Relations:
        return _Profiled(self, loaded, supply, functors, limits)


class _Profiled(Relations):
    def __init__(
        self, profile: Profile, loaded: LoadedImage, supply: Source, functors: Mapping[str, Functor], limits: Limits
    ) -> None:
        super().__init__(loaded, supply, functors, limits)
        self._profile, self._filling = profile, Item("")
        self._runner = _Timer(profile, loaded, self._arena, self._host)

    def _fill(self, name: str, origin: Origin) -> None:
        span = None if origin.source else self._image.strata[self._loaded.stratum_of[name]].span
        item, start, before = Item(display(name), span=span), time.perf_counter(), self._total()
        outer, self._filling = self._filling, item
        super()._fill(name, origin)
        self._filling = outer
        self._profile.seconds[item] += time.perf_counter() - start - (self._total() - before)

    def _total(self) -> float:
        """A supplier may have other relations computed, whose time is not its own."""
        return sum(self._profile.seconds.values())

    def _insert(self, name: str, columns: "list[array[int]]") -> None:
        self._profile.rows[self._filling] += len(columns[0]) if columns else 0
        super()._insert(name, columns)


class _Timer(Runner):
    counting = True

    def __init__(self, profile: Profile, loaded: LoadedImage, arena: Arena, host: Callable[..., int]) -> None:
        super().__init__(loaded, arena, host)
        self._profile = profile

    def run(self, tasks: list[int], most_rows: int, may_pause: bool) -> Paused | None:
        start, before = time.perf_counter(), sum(self._profile.seconds.values())
        try:
            return super().run(tasks, most_rows, may_pause)
        finally:
            in_rules = sum(self._profile.seconds.values()) - before
            self._profile.seconds[_PLANNING] += time.perf_counter() - start - in_rules

    def _run(self, schedule: Schedule) -> None:
        arena, profile, names = self._arena, self._profile, self._loaded.image.schema.rules
        items: dict[int, Item] = {}
        for task, _, linked, _ in schedule.plans.values():
            for step in (*linked.preparations, *linked.updates, linked.step):
                items.setdefault(step, Item(display(task.head), names.get(task.span, ""), task.span))
        self.catch_up()
        seconds: dict[int, float] = defaultdict(float)
        start, derived = time.perf_counter(), arena[Context.derived]

        def watch(step: int) -> int:
            nonlocal start, derived
            seconds[step] += time.perf_counter() - start
            if step in schedule.plans:
                profile.rows[items[step]] += arena[Context.derived] - derived
            start, derived = time.perf_counter(), arena[Context.derived]
            return 0

        arena[Context.watch] = id(watch)
        try:
            super()._run(schedule)
        finally:
            arena[Context.watch] = 0
            seconds[arena[Context.step]] += time.perf_counter() - start
            for step in seconds.keys() & items.keys():
                profile.seconds[items[step]] += seconds[step]
        for step, plan in schedule.plans.items():
            longest = profile.longest.get(items[step])
            if step in seconds and (not longest or seconds[step] > longest.seconds):
                profile.longest[items[step]] = PlanRun(seconds[step], self._tuner.describe(plan))
