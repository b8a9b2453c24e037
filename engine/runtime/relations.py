"""Evaluates a program on some facts, and holds the result."""

import functools
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any, Self

from ..codegen.image import Image, Origin, Stratum
from ..codegen.memory import Context, Table
from ..diagnostics import Error, Span
from ..schema import Type, display
from .arena import Arena, Halt, Limits, Machine, NoFixpoint
from .functors import Functor, Host
from .values import Value, Values

Columns = Sequence[Iterable[Value]]
Supplier = Callable[[str], Columns]
"""Gives the rows of an input relation, as a sequence for each column. With no columns, one dummy column counts them."""
Source = Callable[[str], Columns | Iterator[Columns]]
"""The same, or piece by piece."""

_EXPORT_AT_ONCE = 1 << 13
_WORTH_RELEASING = 1 << 10


class Loaded:
    """What all evaluations of one image share."""

    def __init__(self, image: Image) -> None:
        self.image, self.machine = image, Machine(image)
        self.stratum_of = {name: number for number, stratum in enumerate(image.strata) for name in stratum.relations}
        self.reads = [_reads(stratum) for stratum in image.strata]
        self.counts = {name: (table.offset + Table.count) // 8 for name, table in image.tables.items()}
        self.schedule = functools.lru_cache(4096)(functools.partial(_schedule, image))
        self.readers = Counter(name for names in self.reads for name in names) + Counter(image.goals)
        schema = image.schema
        self.types = {name: [schema.types[c.type] for c in columns] for name, columns in schema.columns.items()}
        self.with_records = [
            (name, origin.source)
            for stratum in image.strata
            for name, origin in stratum.relations.items()
            if origin.source and any(type.kind in ("record", "sum") for type in self.types[name])
        ]


def _reads(stratum: Stratum) -> set[str]:
    return {*stratum.scratch, *(name for task in stratum.tasks for name in task.positive + task.others)}


class Relations:
    """A relation is computed when it is first read, and with it only what it turns out to need."""

    def __init__(self, loaded: Loaded, supply: Source, functors: Mapping[str, Functor], limits: Limits) -> None:
        image = loaded.image
        self._loaded, self._image = loaded, image
        self._supply: Callable[[str], Any] = supply
        self._arena = Arena(image, loaded.machine, limits)
        self.values = Values(image.schema.types, image.symbols, self._arena)
        self._host = Host(image.host_calls, image.schema, functors, self.values, self._arena).call
        self._started: set[str] = set()
        self._readers = dict(loaded.readers)
        self._failed = False
        self._supplied = {name: list(self._pieces(name, source)) for name, source in loaded.with_records}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._arena.close()

    @contextmanager
    def threads(self, count: int) -> Iterator[None]:
        """Meanwhile, long joins are shared among threads."""
        if count == 1:
            yield
            return
        from .threads import Team

        with closing(Team(self._arena, self._host, count)):
            yield

    def types(self, relation: str) -> list[Type]:
        return self._loaded.types[relation]

    def rows(self, relation: str) -> Iterator[tuple[Value, ...]]:
        """The rows of an output relation, in no particular order."""
        types = self.types(relation)
        for count, words in self.batches(relation):
            with self.blaming(relation):
                columns = [self.values.decode(words[n :: len(types)], type) for n, type in enumerate(types)]
            yield from zip(*columns, strict=True) if columns else [()] * count

    def word_rows(self, relation: str) -> list[tuple[int, ...]]:
        """The same, as machine words."""
        return _as_rows(self.batches(relation), len(self.types(relation)))

    def size(self, relation: str) -> int:
        batches, layout = self.batches(relation), self._image.tables[relation].layout
        counted = layout.packed is None and not layout.mortal
        return self._arena.count(relation) if counted else sum(count for count, _ in batches)

    def batches(self, relation: str) -> Iterator[tuple[int, "array[int]"]]:
        """The rows of an output relation as machine words, a number of rows at a time."""
        if relation not in self._image.goals:
            raise KeyError(f"{relation} is not an output of the program")
        self.compute(relation)
        return self._export(relation)

    def compute(self, relation: str) -> None:
        self._require_usable()
        self._failed = True  # Half a stratum is of no use to later calls.
        stack = [iter([relation])]
        while stack:
            name = next(stack[-1], None)
            if name is None:
                stack.pop()
            elif name not in self._started:
                stack.append(self._evaluate(self._loaded.stratum_of[name]))
        self._failed = False

    @contextmanager
    def blaming(self, relation: str) -> Iterator[None]:
        """Report a failure at the definition of a relation."""
        try:
            yield
        except (Halt, MemoryError) as halt:
            raise _error(self._image.strata[self._loaded.stratum_of[relation]].span, halt) from None

    def _require_usable(self) -> None:
        if self._failed or not self._arena.close.alive:
            raise ValueError("the database is closed, or its evaluation has failed")

    def _export(self, relation: str) -> Iterator[tuple[int, "array[int]"]]:
        arena, (step, copy) = self._arena, self._image.exports[relation]
        stored = arena.count(relation)
        stride = _EXPORT_AT_ONCE >> 4 if self._image.tables[relation].layout.merge == "bits" else _EXPORT_AT_ONCE
        for start in range(0, stored, stride):
            if not arena.close.alive:
                self._require_usable()
            arena.set(relation, Table.start, start)
            arena.set(relation, Table.end, min(stored, start + stride))
            arena.set(copy, Table.count, 0)
            self._run([step])
            yield arena.count(copy), arena.read(copy, 0, arena.count(copy))

    def _evaluate(self, number: int) -> Iterator[str]:
        """Evaluate a stratum. This yields each relation that it needs, to have that computed first."""
        stratum, started, words, counts = (
            self._image.strata[number],
            self._started,
            self._arena.words,
            self._loaded.counts,
        )
        started.update(stratum.relations)
        live = []
        for position, task in enumerate(stratum.tasks):
            for name in task.positive:
                if name not in started:
                    yield name
                if not words[counts[name]]:
                    break
            else:
                yield from task.others
                live.append(position)
        for name, origin in stratum.relations.items():
            if origin.facts or origin.source:
                with self.blaming(name):
                    self._fill(name, origin)
        if any(origin.size_limit is not None for origin in stratum.relations.values()):
            self._run_to_size_limit(number, live)
        else:
            for steps, inventive in self._loaded.schedule(number, *live) if live else ():
                self._run(steps, inventive)
        for name in self._loaded.reads[number]:
            self._readers[name] -= 1
            if not self._readers[name] and words[counts[name]] > _WORTH_RELEASING:
                self._arena.release(name)

    def _run_to_size_limit(self, number: int, live: list[int]) -> None:
        """Evaluate a stratum a round at a time, and start no round once a relation has reached its `.limitsize`."""
        stratum = self._image.strata[number]
        limits = {name: o.size_limit for name, o in stratum.relations.items() if o.size_limit is not None}
        for steps, _ in self._loaded.schedule(number, *(n for n in live if not stratum.tasks[n].recursive)):
            self._run(steps)
        for steps, inventive in self._loaded.schedule(number, *(n for n in live if stratum.tasks[n].recursive)):
            with self.blaming(next(iter(limits))):
                ran = self._arena.run_singly(steps, self._host, bool(inventive))
                while all(self._arena.count(name) < limit for name, limit in limits.items()):
                    if not list(islice(ran, len(steps))):
                        break

    def _run(self, steps: list[int], inventive: Sequence[int] = ()) -> None:
        """The `inventive` steps compute new values, so they may go on for ever."""
        try:
            self._drive(steps, bounded=bool(inventive))
        except NoFixpoint as halt:
            last = self._arena[Context.last_growth]
            raise _error(self._image.spans[last if last in inventive else inventive[0]], halt) from None
        except (Halt, MemoryError) as halt:
            raise _error(self._image.spans[self._arena[Context.step]], halt) from None

    def _drive(self, steps: list[int], bounded: bool) -> None:
        self._arena.run(steps, self._host, bounded)

    def _fill(self, name: str, origin: Origin) -> None:
        width = len(self.types(name)) or 1
        if origin.facts:
            self._insert(name, [origin.facts[n::width] for n in range(width)])
        if origin.source:
            for columns in self._supplied.pop(name) if name in self._supplied else self._pieces(name, origin.source):
                self._insert(name, columns)

    def _pieces(self, name: str, source: str) -> "Iterator[list[array[int]]]":
        given = self._supply(source)
        return (self._encode(name, columns) for columns in (given if isinstance(given, Iterator) else [given]))

    def _encode(self, name: str, columns: Columns) -> "list[array[int]]":
        types = self.types(name) or [self._image.schema.types["number"]]
        try:
            return [self.values.words(column, type) for column, type in zip(columns, types, strict=bool(columns))]
        except (TypeError, ValueError, OverflowError, RecursionError) as error:
            span = self._image.strata[self._loaded.stratum_of[name]].span
            raise Error.at(span, f"the rows given for '{display(name)}' do not fit its columns: {error}") from None

    def _insert(self, name: str, columns: "list[array[int]]") -> None:
        if columns and columns[0]:
            self._arena.insert_columns(name, columns, self._host)


def _as_rows(batches: Iterable[tuple[int, "array[int]"]], width: int) -> list[tuple[int, ...]]:
    rows: list[tuple[int, ...]] = []
    for count, words in batches:
        rows += zip(*[iter(words)] * width, strict=True) if width else [()] * count
    return rows


def _schedule(image: Image, number: int, *live: int) -> list[tuple[list[int], list[int]]]:
    """The runs of a stratum, given which tasks have work. Each has its steps, and those that invent values."""
    stratum, runs = image.strata[number], []
    for recursive in (False, True):
        if tasks := [stratum.tasks[n] for n in live if stratum.tasks[n].recursive == recursive]:
            indexes = dict.fromkeys(step for task in tasks for step in task.indexes)
            steps = [*stratum.advance * recursive, *indexes, *(step for task in tasks for step in task.joins)]
            runs.append((steps, [step for task in tasks if recursive and task.invents_values for step in task.joins]))
    return runs


def _error(span: Span, halt: BaseException) -> Error:
    return Error.at(span, str(halt) or "out of memory in this rule")
