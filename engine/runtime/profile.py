"""Measures what each rule costs, by running the same machine code one step at a time."""

import time
from array import array
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from ..codegen.image import Origin
from ..codegen.memory import Context
from ..diagnostics import Span
from ..schema import display
from .arena import Limits
from .functors import Functor
from .relations import Loaded, Relations, Source


class Item(NamedTuple):
    """A rule, by its name and place, with the relation that it derives. Without a place, the rows are given."""

    relation: str
    name: str = ""
    span: Span | None = None


class Profile:
    """Adds up over any number of evaluations. A rule's rows are all that it produces, whether new or not."""

    def __init__(self) -> None:
        self.seconds: dict[Item, float] = defaultdict(float)
        self.rows: Counter[Item] = Counter()

    def add(self, other: "Profile") -> None:
        self.rows.update(other.rows)
        for item, seconds in other.seconds.items():
            self.seconds[item] += seconds

    def database(self, loaded: Loaded, supply: Source, functors: Mapping[str, Functor], limits: Limits) -> Relations:
        return _Profiled(self, loaded, supply, functors, limits)


class _Profiled(Relations):
    def __init__(
        self, profile: Profile, loaded: Loaded, supply: Source, functors: Mapping[str, Functor], limits: Limits
    ) -> None:
        super().__init__(loaded, supply, functors, limits)
        self._profile, self._filling = profile, Item("")
        self._items: dict[int, Item] = {}
        self._joins: set[int] = set()
        names, spans = self._image.schema.rules, self._image.spans
        for task in (task for stratum in self._image.strata for task in stratum.tasks):
            span = spans[task.joins[0]]
            self._joins.update(task.joins)
            for step in task.indexes + task.joins:
                self._items.setdefault(step, Item(display(task.head), names.get(span, ""), span))

    def _drive(self, steps: list[int], bounded: bool) -> None:
        arena = self._arena
        start, derived = time.perf_counter(), arena[Context.derived]
        for step in arena.run_singly(steps, self._host, bounded):
            if item := self._items.get(step):
                self._profile.seconds[item] += time.perf_counter() - start
                self._profile.rows[item] += (arena[Context.derived] - derived) * (step in self._joins)
            start, derived = time.perf_counter(), arena[Context.derived]

    def _fill(self, name: str, origin: Origin) -> None:
        span = None if origin.source else self._image.strata[self._loaded.stratum_of[name]].span
        self._filling, start = Item(display(name), span=span), time.perf_counter()
        super()._fill(name, origin)
        self._profile.seconds[self._filling] += time.perf_counter() - start

    def _insert(self, name: str, columns: "list[array[int]]") -> None:
        self._profile.rows[self._filling] += len(columns[0]) if columns else 0
        super()._insert(name, columns)
