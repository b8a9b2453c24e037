"""Solves goals on an evaluation that keeps all its relations. Each question is planned and compiled like a rule."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..check.core import Checked, Clause, Goal, Op, walk
from ..check.ground import ground
from ..check.inline import expand
from ..codegen import jit
from ..codegen.image import Image
from ..codegen.link import Linker
from ..codegen.memory import BATCH, Context, Table
from ..codegen.operands import TableOf
from ..diagnostics import Error
from ..plan.joins import plan_join
from ..plan.layout import Layout
from ..plan.simplify import simplify
from ..runtime.arena import Limits
from ..runtime.functors import Functor
from ..runtime.relations import Loaded, Relations, Supplier

Bindings = dict[str, int]
"""The machine word of each variable."""

SAMPLE = BATCH
"""Unless all are asked for, a search stops at this many solutions."""


class _Probe(NamedTuple):
    """Steps that read the known values from the one row of `given`, and add each solution to `found`."""

    given: str
    found: str
    steps: list[int]
    reads: list[str]


class Prober(Linker):
    """A linker that goes on adding steps to a program that has started to run.

    The goals come from the program's own rules, so they need no symbol and no functor that it lacks.
    """

    def __init__(self, program: Checked) -> None:
        super().__init__(program)
        self.program = program
        self._probes: dict[object, _Probe] = {}
        self._ready: dict[object, bool] = {}

    def solver(self, supply: Supplier, functors: Mapping[str, Functor], limits: Limits) -> "Solver":
        """Starts the program. There is one solver to a prober."""
        image = self.image(())
        solver = Solver(self, image, supply, functors, limits)
        self._allocate(8 * image.buffer_words)
        return solver

    def _clauses(self, goals: tuple[Goal, ...], known: tuple[str, ...], wanted: tuple[str, ...]) -> list[Clause]:
        span = goals[0].span
        given, found = (
            Goal(Op.SCAN, f"#{name}{len(args)}", args, span, (span,) * len(args))
            for name, args in [("given", known), ("found", wanted)]
        )
        clause = Clause(found, goals, span)
        return [ground(clause._replace(body=(given, *way))) for way in expand(goals, self.program.inlined, clause)]

    def is_ready(self, goal: Goal, known: Iterable[str]) -> bool:
        """Whether a goal can give all its other variables their values."""
        key = goal, tuple(sorted(set(known).intersection(goal.args)))
        if key not in self._ready:
            try:
                self._ready[key] = self._clauses((goal,), key[1], goal.args) is not None
            except Error:
                self._ready[key] = False
        return self._ready[key]

    def probe(self, goals: tuple[Goal, ...], known: tuple[str, ...], wanted: tuple[str, ...], limited: bool) -> _Probe:
        if (key := (goals, known, wanted, limited)) not in self._probes:
            tables = {f"#given{len(known)}": len(known), f"#found{len(wanted)}": len(wanted)}
            for name, arity in tables.items():
                self._table(TableOf(name, self._layouts.setdefault(name, Layout((8,) * arity, keys=()))))
            indexes: list[int] = []
            clauses = [simplify(clause) for clause in self._clauses(goals, known, wanted)]
            joins = [self._join(plan_join(c, {0: "delta"}, None, self._layouts), indexes, limited) for c in clauses]
            reads = [goal.name for clause in clauses for goal in walk(clause.body[1:]) if goal.op is Op.SCAN]
            given, found = tables
            self._probes[key] = _Probe(given, found, indexes + joins, list(dict.fromkeys(reads)))
        return self._probes[key]

    def additions(self, start: int) -> tuple["array[int]", dict[int, str]]:
        """The arena from an offset on, and the kernels whose addresses belong in that part."""
        words = self._arena[start // 8 :]
        return words, {offset: name for offset, name in self._slots.items() if offset >= start} if words else {}

    def buffer(self, columns: int) -> int:
        return self._allocate(8 * BATCH * columns)


class Solver(Relations):
    def __init__(
        self, prober: Prober, image: Image, supply: Supplier, functors: Mapping[str, Functor], limits: Limits
    ) -> None:
        super().__init__(Loaded(image), supply, functors, limits)
        self.program, self.is_ready = prober.program, prober.is_ready
        self._prober, self._buffer_columns = prober, image.buffer_words // BATCH
        self._readers = dict.fromkeys(self._readers, -1)  # So no relation is freed after its last reader.
        self._given: dict[str, set[tuple[int, ...]]] = {}
        self._code: dict[str, jit.Loaded] = {}

    def solutions(
        self, goals: Sequence[Goal], known: Bindings, every: bool = False, only: Sequence[str] | None = None
    ) -> list[Bindings]:
        """Each extends `known` with the goals' variables, or with `only` some. They are sorted by those."""
        if not goals:
            return [known]
        names = dict.fromkeys(arg for goal in goals for arg in goal.args)
        given = tuple(name for name in names if name in known)
        wanted = tuple(name for name in (names if only is None else only) if name not in known)
        probe = self._prober.probe(tuple(goals), given, wanted, not every)
        self._load(len(wanted))
        for relation in probe.reads:
            self.compute(relation)
        arena = self._arena
        for table in (probe.given, probe.found):
            arena.set(table, Table.count, 0)
        arena.insert(probe.given, array("q", [known[name] for name in given]), 1, self._host)
        arena.set(probe.given, Table.end, 1)
        self._run(probe.steps)
        count = arena.count(probe.found)
        rows = (
            set(zip(*[iter(arena.read(probe.found, 0, count))] * len(wanted), strict=True)) if wanted else [()][:count]
        )
        return [known | dict(zip(wanted, row, strict=True)) for row in sorted(rows)]

    def given(self, relation: str) -> set[tuple[int, ...]]:
        """The rows that were supplied for an input, as against those that its rules add."""
        if relation not in self._given:
            columns = self._encode(relation, self._supply(self.program.relations[relation].source))
            self._given[relation] = {row[: len(self.types(relation))] for row in zip(*columns, strict=True)}
        return self._given[relation]

    def _load(self, columns: int) -> None:
        """Catch up with the linker."""
        if columns > self._buffer_columns:
            self._arena[Context.buffer], self._buffer_columns = self._prober.buffer(columns), columns
        words, slots = self._prober.additions(len(self._arena))
        if not words:
            return
        self._arena.extend(words)
        missing = set(slots.values()) - self._code.keys()
        objects = {name: jit.compiled(recipe).code for recipe, name in self._prober.kernels.items() if name in missing}
        self._code.update(dict.fromkeys(objects, jit.Loaded(objects)) if objects else {})
        for offset, name in slots.items():
            self._arena[offset] = self._code[name].addresses[name]
