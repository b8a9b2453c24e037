"""Evaluates a program on some facts, and holds the result."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Self

from ..diagnostics import Error, Span
from ..native.image import Image, Origin, Stratum, Task
from ..native.memory import Context, Table
from ..schema import Type, display
from .arena import Arena, Halt, Limits, Machine, NoFixpoint
from .functors import Function, Host
from .values import Value, Values

Columns = Sequence[Iterable[Value]]
Supplier = Callable[[str], Columns]
"""Gives the rows of an input relation, as a sequence for each column. With no columns, one dummy column counts them."""

_EXPORT_AT_ONCE = 1 << 15


class Loaded:
    """What all evaluations of one image share."""

    def __init__(self, image: Image) -> None:
        self.image, self.machine = image, Machine(image)
        self.stratum_of = {name: number for number, stratum in enumerate(image.strata) for name in stratum.relations}
        self.reads = [_reads(stratum) for stratum in image.strata]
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


class Database:
    """A relation is computed when it is first read, and with it only what it turns out to need."""

    def __init__(self, loaded: Loaded, supply: Supplier, functors: Mapping[str, Function], limits: Limits) -> None:
        image = loaded.image
        self._loaded, self._image, self._supply = loaded, image, supply
        self._arena = Arena(image, loaded.machine, limits)
        self.lines = self._arena.lines
        self.values = Values(image.schema.types, image.symbols, self._arena)
        self._host = Host(image.host_calls, image.schema, functors, self.values, self._arena).call
        self._done: set[int] = set()
        self._readers = dict(loaded.readers)
        self._failed = False
        self._supplied = {name: self._encode(name, supply(source)) for name, source in loaded.with_records}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._arena.close()

    def types(self, relation: str) -> list[Type]:
        return self._loaded.types[relation]

    def rows(self, relation: str) -> Iterator[tuple[Value, ...]]:
        """The rows of an output relation, in no particular order."""
        decoders = [self.values.decoder(type) for type in self.types(relation)]
        for count, words in self.batches(relation):
            with self.blaming(relation):
                columns = [list(map(decode, words[n :: len(decoders)])) for n, decode in enumerate(decoders)]
            yield from zip(*columns, strict=True) if columns else [()] * count

    def word_rows(self, relation: str) -> list[tuple[int, ...]]:
        """The same, as machine words."""
        return _as_rows(self.batches(relation), len(self.types(relation)))

    def size(self, relation: str) -> int:
        return sum(count for count, _ in self.batches(relation))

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
            elif (number := self._loaded.stratum_of[name]) not in self._done:
                self._done.add(number)
                stack.append(self._evaluate(number))
        self._failed = False

    @contextmanager
    def blaming(self, relation: str) -> Iterator[None]:
        """Report a failure at the definition of a relation."""
        with _reported(lambda _: self._image.strata[self._loaded.stratum_of[relation]].span):
            yield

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
        stratum, live = self._image.strata[number], []
        for task in stratum.tasks:
            for name in task.positive:
                yield name
                if not self._arena.count(name):
                    break
            else:
                yield from task.others
                live.append(task)
        for name, origin in stratum.relations.items():
            if origin.facts or origin.source:
                with self.blaming(name):
                    self._fill(name, origin)
        if once := _steps(task for task in live if not task.recursive):
            self._run(once)
        if recursive := [task for task in live if task.recursive]:
            self._run(stratum.advance + _steps(recursive), [task for task in recursive if task.invents_values])
        for name in self._loaded.reads[number]:
            self._readers[name] -= 1
            if not self._readers[name]:
                self._arena.release(name)

    def _run(self, steps: list[int], inventive: Sequence[Task] = ()) -> None:
        def culprit(halt: BaseException) -> Span:
            if not isinstance(halt, NoFixpoint):
                return self._image.spans[self._arena[Context.step]]
            suspects, last = [step for task in inventive for step in task.joins], self._arena[Context.last_growth]
            return self._image.spans[last if last in suspects else suspects[0]]

        with _reported(culprit):
            self._drive(steps, bounded=bool(inventive))

    def _drive(self, steps: list[int], bounded: bool) -> None:
        self._arena.run(steps, self._host, bounded)

    def _fill(self, name: str, origin: Origin) -> None:
        width = len(self.types(name)) or 1
        if origin.facts:
            self._insert(name, [origin.facts[n::width] for n in range(width)])
        if origin.source:
            self._insert(name, self._supplied.pop(name, []) or self._encode(name, self._supply(origin.source)))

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


def _steps(tasks: Iterable[Task]) -> list[int]:
    tasks = list(tasks)
    indexes = dict.fromkeys(step for task in tasks for step in task.indexes)
    return [*indexes, *(step for task in tasks for step in task.joins)]


@contextmanager
def _reported(where: Callable[[BaseException], Span]) -> Iterator[None]:
    try:
        yield
    except (Halt, MemoryError) as halt:
        raise Error.at(where(halt), str(halt) or "out of memory in this rule") from None
