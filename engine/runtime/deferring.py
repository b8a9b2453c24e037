"""Decides when a relation is computed only for the values that a rule asks for.

A stratum that turns out to be much larger than its inputs is paused, unless it is an output. A rule that reads it then
finds the values that it can ask for. If those are few, it reads a copy that is restricted to them. If not, and its own
readers may have such values, its stratum waits too. Only when that fails as well is the first stratum finished.
"""

from __future__ import annotations

import math
import pickle
from collections.abc import Container, Generator

from ..check.core import Op, Relation
from ..codegen.image import Task
from ..codegen.strata import add_stratum, add_task
from ..plan.simplify import Simple
from ..transform import demand
from ..transform.demand import Definition, Seed
from .arena import Arena
from .loaded import Loaded
from .sampling import Measured

_FEW = 1 / 8
"""The share of a relation that is worth a restricted copy."""


class Demand:
    def __init__(self, loaded: Loaded, arena: Arena, deferred: Container[str]) -> None:
        self._loaded, self._image, self._arena, self._deferred = loaded, loaded.image, arena, deferred

    def restricted(self, task: Task, name: str) -> Generator[str, None, Task | None]:
        """The task, with one of its atoms of a deferred relation restricted. This yields the seeds to compute."""
        reader = self._loaded.linker.definition(task)
        if not isinstance(reader, Simple):
            return None
        number, own = self._loaded.stratum_of[name], self._image.strata[task.stratum].relations
        stratum = self._definition(number)
        (relation,) = (relation for relation in stratum.relations if relation.name == name)

        def is_finished(other: str) -> bool:
            return other not in own and other not in self._deferred

        is_recursive = any(each.recursive for each in self._image.strata[number].tasks)
        shares: dict[str, tuple[float, Seed]] = {}
        for seed in demand.seeds(reader, relation, is_finished, single_column=is_recursive):
            if seed.name not in shares:
                self._add([demand.seed_definition(seed, relation)])
                yield seed.name
                shares[seed.name] = self._share(seed, stratum), seed
        for share, seed in sorted(shares.values(), key=lambda entry: entry[0]):
            if share <= _FEW and (copy := demand.restrict(stratum, seed)):
                self._add(copy)
                return self._redirected(task, reader, seed)
        return None

    def _definition(self, number: int) -> Definition:
        stratum = self._image.strata[number]
        relations: list[Relation] = pickle.loads(stratum.declarations)
        clauses = [self._loaded.linker.definition(task) for task in stratum.tasks]
        return Definition(relations, [clause for clause in clauses if isinstance(clause, Simple)])

    def _add(self, strata: list[Definition]) -> None:
        if strata[0].relations[0].name not in self._loaded.stratum_of:
            with self._loaded.linking() as linker:
                for relations, clauses in strata:
                    if relations[0].name not in self._image.tables:
                        add_stratum(linker, relations, clauses)
        with self._loaded.lock:
            self._arena.catch_up()

    def _redirected(self, task: Task, reader: Simple, seed: Seed) -> Task:
        key, variants = (task.number, seed.name), self._image.variants
        with self._loaded.lock:
            if key not in variants:
                variants[key] = add_task(self._image, task.stratum, demand.redirect(reader, seed), task.may_replan)
        return variants[key]

    def _share(self, seed: Seed, stratum: Definition) -> float:
        """The seed's rows, over the combinations of values that its columns can have in the whole relation."""
        with self._loaded.lock:
            statistics = Measured(self._loaded.linker, self._arena)

            def values(clause: Simple, column: int) -> float:
                variable, counts = clause.head.args[column], []
                for atom in clause.body:
                    if atom.op is Op.SCAN and variable in atom.args and self._arena.count(atom.name):
                        counts.append(statistics.census(atom.name, (), (atom.args.index(variable),)).distinct)
                return min(counts, default=1)

            def domain(column: int) -> float:
                clauses = (clause for clause in stratum.clauses if clause.head.name == seed.atom.name)
                so_far = statistics.census(seed.atom.name, (), (column,)).distinct
                return max([so_far, *(values(clause, column) for clause in clauses)])

            return statistics.census(seed.name, (), ()).rows / math.prod(map(domain, seed.columns))
