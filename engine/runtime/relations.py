"""Evaluates a compiled program on some input rows, and gives Python the relations that result.

A relation is computed when it is first read, after the relations that it needs. A rule that needs a row of an empty
relation is skipped, and a large table is freed after its last reader. running.py runs the rules themselves.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any, Self

from ..codegen.image import Origin, Task
from ..codegen.memory import Table
from ..diagnostics import Error
from ..schema import Type, display
from .arena import Arena, Halt, Limits
from .functors import Functor, Host
from .loaded import LoadedImage
from .running import WORTH_RELEASING, Paused, Runner, blame
from .symbols import Symbols
from .values import Value, Values

if TYPE_CHECKING:
    from .threads import Team

Columns = Sequence[Iterable[Value]]
Supplier = Callable[[str], Columns]
"""Gives the rows of an input relation, as a sequence for each column. With no columns, one dummy column counts them."""
Source = Callable[[str], Columns | Iterator[Columns]]
"""The same, or piece by piece."""

_EXPORT_AT_ONCE = 1 << 13


class Relations:
    """A relation is computed when it is first read, and with it only what it turns out to need."""

    def __init__(self, loaded: LoadedImage, supply: Source, functors: Mapping[str, Functor], limits: Limits) -> None:
        image = loaded.image
        self._loaded, self._image = loaded, image
        self._supply: Callable[[str], Any] = supply
        with loaded.lock:
            self._arena = Arena(image, loaded.machine, limits)
        try:
            symbols = Symbols(image.symbols, loaded.symbol_texts, self._arena)
        except (Halt, ValueError) as error:
            raise Error.at(image.strata[0].span, f"the program's symbols cannot be stored: {error}") from None
        self.values = Values(image.schema.types, symbols, self._arena)
        self._host = Host(image, functors, self.values, self._arena).call
        self._runner = Runner(loaded, self._arena, self._host)
        self._started: set[str] = set()
        self._deferred: dict[str, Paused | None] = {}
        """The relations that have started, but wait until a reader needs all of their rows."""
        self._readers = dict(loaded.readers)
        self._failed = False
        self.team: Team | None = None
        self._supplied = {name: list(self._pieces(name, source)) for name, source in loaded.with_records}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._arena.close()

    @contextmanager
    def threads(self, count: int) -> Iterator[None]:
        """Meanwhile, long joins and recursions are shared among threads."""
        if count == 1 or self._image.order_matters:
            yield
            return
        from .threads import Team

        with closing(Team(self._loaded, self._arena, self._host, self._runner.review, count)) as team:
            self.team, self._runner.split = team, team.split
            try:
                yield
            finally:
                self.team = self._runner.split = None

    def types(self, relation: str) -> list[Type]:
        return self._loaded.types[relation]

    def rows(self, relation: str) -> Iterator[tuple[Value, ...]]:
        """The rows of an output relation, in no particular order."""
        types = self.types(relation)
        for count, words in self.batches(relation):
            with self.blaming(relation):
                columns = [self.values.decode(words[n :: len(types)], type) for n, type in enumerate(types)]
            yield from zip(*columns, strict=True) if columns else [()] * count

    def columns(self, relation: str) -> list[Sequence[Value]]:
        """The same by column, which is far cheaper for many rows. Numbers stay in arrays."""
        types, words = self.types(relation), self.words(relation)
        columns = [words[n :: len(types)] for n in range(len(types))]
        with self.blaming(relation):
            return [
                column if type.kind == "number" else self.values.decode(column, type)
                for column, type in zip(columns, types, strict=True)
            ]

    def words(self, relation: str) -> array[int]:
        """The machine words of all the rows, one row after the other."""
        joined = array("q")
        for _, words in self.batches(relation):
            joined.extend(words)
        return joined

    def word_rows(self, relation: str) -> list[tuple[int, ...]]:
        """The rows as tuples of machine words."""
        return _as_rows(self.batches(relation), len(self.types(relation)))

    def size(self, relation: str) -> int:
        batches, layout = self.batches(relation), self._image.tables[relation].layout
        counted = layout.packed is None and not layout.subsumable
        return self._arena.count(relation) if counted else sum(count for count, _ in batches)

    def batches(self, relation: str) -> Iterator[tuple[int, array[int]]]:
        """The rows of an output relation as machine words, a number of rows at a time."""
        if relation not in self._image.goals:
            raise KeyError(f"{relation} is not an output of the program")
        self.compute(relation)
        return self._export(relation)

    def compute(self, relation: str) -> None:
        """A supplier may call this too, for a relation that does not depend on its input."""
        self._require_usable()
        if relation in self._started and relation not in self._deferred:
            return
        stack, started, stratum_of = [self._whole(relation)], self._started, self._loaded.stratum_of
        try:
            while stack:
                name = next(stack[-1], None)
                if name is None:
                    stack.pop()
                elif name not in started:
                    stack.append(self._evaluate(stratum_of[name], True))
        except BaseException:
            self._failed = True  # Half a stratum is of no use to later calls.
            raise
        self._loaded.save()

    @contextmanager
    def blaming(self, relation: str) -> Iterator[None]:
        """Report a failure at the definition of a relation."""
        try:
            yield
        except (Halt, MemoryError) as halt:
            raise blame(self._image.strata[self._loaded.stratum_of[relation]].span, halt) from None

    def _require_usable(self) -> None:
        if self._failed or not self._arena.close.alive:
            raise ValueError("the database is closed, or its evaluation has failed")

    def _export(self, relation: str) -> Iterator[tuple[int, array[int]]]:
        arena, stored = self._arena, self._arena.count(relation)
        if not stored:
            return
        is_hot = self._loaded.is_hot(relation, stored)
        step, copy = self._loaded.export(relation, self._runner.repacked.get(relation, relation), drafting=not is_hot)
        if is_hot:
            self._loaded.optimize([step])
        self._runner.catch_up()
        stride = _EXPORT_AT_ONCE >> 4 if self._image.tables[relation].layout.merge == "bits" else _EXPORT_AT_ONCE
        for start in range(0, stored, stride):
            if not arena.close.alive:
                self._require_usable()
            arena.set(relation, Table.start, start)
            arena.set(relation, Table.end, min(stored, start + stride))
            arena.set(copy, Table.count, 0)
            self._runner.run_steps([step])
            yield arena.count(copy), arena.read(copy, 0, arena.count(copy))

    def _whole(self, relation: str) -> Iterator[str]:
        """Compute all rows of a relation, even if it has been deferred."""
        number = self._loaded.stratum_of[relation]
        if relation in self._deferred:
            paused, *_ = [self._deferred.pop(name) for name in self._image.strata[number].relations]
            if paused:
                self._runner.resume(paused)
                self._release_inputs(number)
                return
        yield from self._evaluate(number, may_defer=False)

    def _evaluate(self, number: int, may_defer: bool) -> Iterator[str]:
        """Evaluate a stratum. This yields each relation that it needs, to have that computed first."""
        loaded, started, words = self._loaded, self._started, self._arena.words
        stratum, counts = self._image.strata[number], loaded.counts
        deferred, may_defer = self._deferred, may_defer and bool(stratum.declarations)
        started.update(stratum.relations)
        live, most_rows = [], 0
        for task in stratum.tasks:
            rows = 0
            for name in task.positive:
                if name not in started:
                    if self._reads_an_empty_table(task):
                        break
                    yield name
                if not (count := words[counts[name]]) and name not in deferred:
                    break
                rows += count
            else:
                for name in task.others:
                    if name not in started:
                        yield name
                    rows += words[counts[name]]
                served = (yield from self._served(task, may_defer)) if deferred else task
                if not served:
                    deferred.update(dict.fromkeys(stratum.relations))
                    return
                live.append(served.number)
                if rows > most_rows:
                    most_rows = rows
        for name, origin in stratum.origins.items():
            try:
                self._fill(name, origin)
            except (Halt, MemoryError) as halt:
                raise blame(stratum.span, halt) from None
        if live and (paused := self._runner.run(live, most_rows, may_defer)):
            deferred.update(dict.fromkeys(stratum.relations, paused))
        elif stratum.tasks:
            self._release_inputs(number)

    def _reads_an_empty_table(self, task: Task) -> bool:
        """Of those that are finished. That saves computing the others, wherever the empty one is written."""
        for name in task.positive:
            if name in self._started and not self._arena.words[self._loaded.counts[name]]:
                return name not in self._deferred
        return False

    def _served(self, task: Task, may_defer: bool) -> Generator[str, None, Task | None]:
        """The task, reading no deferred relation. None if its stratum is better deferred too."""
        while waiting := [name for name in task.positive + task.others if name in self._deferred]:
            from .deferring import Demand

            demand = Demand(self._loaded, self._arena, self._deferred)
            for name in waiting:
                if restricted := (yield from demand.restricted(task, name)):
                    task = restricted
                    yield from task.positive + task.others
                    break
            else:
                if may_defer:
                    return None
                yield from self._whole(waiting[0])
        return task

    def _release_inputs(self, number: int) -> None:
        readers, words, counts = self._readers, self._arena.words, self._loaded.counts
        for name in self._loaded.reads[number]:
            readers[name] -= 1
            if not readers[name] and words[counts[name]] > WORTH_RELEASING:
                self._arena.release(name)

    def _fill(self, name: str, origin: Origin) -> None:
        width = len(self._image.tables[name].layout.widths) or 1
        if origin.facts:
            self._insert(name, [origin.facts[n::width] for n in range(width)])
        if origin.source:
            for columns in self._supplied.pop(name) if name in self._supplied else self._pieces(name, origin.source):
                self._insert(name, columns)

    def _pieces(self, name: str, source: str) -> Iterator[list[array[int]]]:
        given = self._supply(source)
        return (self._encode(name, columns) for columns in (given if isinstance(given, Iterator) else [given]))

    def _encode(self, name: str, columns: Columns) -> list[array[int]]:
        types = self.types(name) or [self._image.schema.types["number"]]
        try:
            return [self.values.words(column, type) for column, type in zip(columns, types, strict=bool(columns))]
        except (TypeError, ValueError, OverflowError, RecursionError) as error:
            span = self._image.strata[self._loaded.stratum_of[name]].span
            raise Error.at(span, f"the rows given for '{display(name)}' do not fit its columns: {error}") from None

    def _insert(self, name: str, columns: list[array[int]]) -> None:
        if columns and columns[0]:
            self._arena.insert_columns(name, columns, self._host)


def _as_rows(batches: Iterable[tuple[int, array[int]]], width: int) -> list[tuple[int, ...]]:
    rows: list[tuple[int, ...]] = []
    for count, words in batches:
        rows += zip(*[iter(words)] * width, strict=True) if width else [()] * count
    return rows
