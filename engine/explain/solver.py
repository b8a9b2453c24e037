"""Answers the questions of prover.py: given values for some variables, which values satisfy this part of a rule's body?

It evaluates the program without the rewrites of transform/, and frees no relation, so that all can be asked about. Each
question, called a probe, is planned and compiled to native code like a rule.
"""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..check.core import Checked, Clause, Goal, Op, walk
from ..check.ground import ground
from ..check.inline import expand
from ..codegen.link import Linker
from ..codegen.memory import BATCH, Table
from ..codegen.operands import TableOf
from ..codegen.strata import add_symbols, start_image
from ..diagnostics import Error
from ..plan.layout import Layout
from ..plan.ordering import plan_join
from ..plan.simplify import Simple, simplify
from ..runtime.arena import Limits
from ..runtime.functors import Functor
from ..runtime.loaded import LoadedImage
from ..runtime.relations import Relations, Supplier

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


class Prober:
    """Adds steps to a program that has started to run. That program is as it was written, with no transformation.

    The goals come from the program's own rules, so they need no symbol and no functor that it lacks.
    """

    def __init__(self, program: Checked) -> None:
        self.program = program
        image = start_image(program).image
        clauses = (clause for relation in program.relations.values() for clause in relation.written)
        written = (goal for clause in clauses for goal in clause.body)
        add_symbols(image, (goal.value for goal in walk(written) if goal.op is Op.CONST))
        self._loaded = LoadedImage(image)
        self._probes: dict[object, _Probe] = {}
        self._ready: dict[object, bool] = {}

    def solver(self, supply: Supplier, functors: Mapping[str, Functor], limits: Limits) -> "Solver":
        """Starts the program."""
        return Solver(self, self._loaded, supply, functors, limits)

    def _clauses(self, goals: tuple[Goal, ...], known: tuple[str, ...], wanted: tuple[str, ...]) -> list[Clause]:
        span = goals[0].span
        given = Goal(Op.SCAN, f"#given{len(known)}", known, span, (span,) * len(known))
        found = Goal(Op.SCAN, f"#found{len(wanted)}", wanted, span, (span,) * len(wanted))
        clause = Clause(found, goals, span)
        return [ground(clause._replace(body=(given, *way))) for way in expand(goals, self.program.inlined, clause)]

    def is_ready(self, goal: Goal, known: Iterable[str]) -> bool:
        """Whether a goal can give all its other variables their values."""
        inputs = tuple(sorted(set(known).intersection(goal.args)))
        key = goal, inputs
        if key not in self._ready:
            try:
                self._clauses((goal,), inputs, goal.args)
            except Error:
                self._ready[key] = False
            else:
                self._ready[key] = True
        return self._ready[key]

    def probe(self, goals: tuple[Goal, ...], known: tuple[str, ...], wanted: tuple[str, ...], limited: bool) -> _Probe:
        if (key := (goals, known, wanted, limited)) not in self._probes:
            with self._loaded.linking() as linker:
                self._probes[key] = self._link(linker, goals, known, wanted, limited)
        return self._probes[key]

    def _link(
        self, linker: Linker, goals: tuple[Goal, ...], known: tuple[str, ...], wanted: tuple[str, ...], limited: bool
    ) -> _Probe:
        tables = {f"#given{len(known)}": len(known), f"#found{len(wanted)}": len(wanted)}
        for name, arity in tables.items():
            linker.table(TableOf(name, Layout.of_words(arity)), writable=True)
        clauses = [simplify(clause) for clause in self._clauses(goals, known, wanted)]
        # An inline relation may have clauses that fit none of its atoms. The program lacks what only those read.
        clauses = [clause for clause in clauses if all(name in linker.layouts for name in _reads(clause))]
        joins = [linker.join(plan_join(clause, {0: "delta"}, None, linker.layouts), limited) for clause in clauses]
        reads = [name for clause in clauses for name in _reads(clause)]
        steps = [step for join in joins for step in (*join.preparations, join.step)]
        given, found = tables
        return _Probe(given, found, steps, list(dict.fromkeys(reads)))


def _reads(probe: Simple) -> list[str]:
    """The relations of the program that a probe reads. Its first atom has the known values."""
    return [goal.name for goal in walk(probe.body[1:]) if goal.op is Op.SCAN]


class Solver(Relations):
    def __init__(
        self, prober: Prober, loaded: LoadedImage, supply: Supplier, functors: Mapping[str, Functor], limits: Limits
    ) -> None:
        super().__init__(loaded, supply, functors, limits)
        self.program = prober.program
        self.is_ready = prober.is_ready
        self._prober = prober
        self._readers = dict.fromkeys(self._readers, -1)  # So no relation is freed after its last reader.
        self._runner.may_repack = False  # A probe is linked for the first layouts.
        self._given: dict[str, set[tuple[int, ...]]] = {}

    def solutions(
        self, goals: Sequence[Goal], known: Bindings, every: bool = False, only: Sequence[str] | None = None
    ) -> list[Bindings]:
        """The solutions of the goals, sorted. Each adds to `known` the goals' variables, or just those in `only`."""
        if not goals:
            return [known]
        names = dict.fromkeys(arg for goal in goals for arg in goal.args)
        given = tuple(name for name in names if name in known)
        wanted = tuple(name for name in (names if only is None else only) if name not in known)
        probe = self._prober.probe(tuple(goals), given, wanted, not every)
        self._runner.catch_up()
        for relation in probe.reads:
            self.compute(relation)
        arena = self._arena
        for table in (probe.given, probe.found):
            arena.set(table, Table.count, 0)
        arena.insert(probe.given, array("q", [known[name] for name in given]), 1, self._host)
        arena.set(probe.given, Table.end, 1)
        self._runner.run_steps(probe.steps)
        count = arena.count(probe.found)
        rows: set[tuple[int, ...]] = set()
        if wanted:
            words = iter(arena.read(probe.found, 0, count))
            rows.update(zip(*[words] * len(wanted), strict=True))
        elif count:
            rows.add(())
        return [known | dict(zip(wanted, row, strict=True)) for row in sorted(rows)]

    def given(self, relation: str) -> set[tuple[int, ...]]:
        """The rows that were supplied for an input, as against those that its rules add."""
        if relation not in self._given:
            columns = self._encode(relation, self._supply(self.program.relations[relation].source))
            self._given[relation] = {row[: len(self.types(relation))] for row in zip(*columns, strict=True)}
        return self._given[relation]
