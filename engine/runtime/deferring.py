"""Avoids computing all of a large relation when the rules that read it need only a little of it.

A stratum, or group of relations, that turns out to be much larger than its inputs is paused, unless it is an output. If
it has only one rule, a rule that reads it then inlines that, provided this is much cheaper. Otherwise the reader finds
the values that it can ask for, and if those are few, reads a copy that is restricted to them. If not, its own stratum
waits too, as its readers may have such values. Only when that fails as well is the first stratum finished.
"""

from __future__ import annotations

import math
import pickle
from collections.abc import Container, Generator

from ..check.core import Op, Relation
from ..codegen.image import Task
from ..codegen.strata import add_stratum, add_task
from ..plan.costs import Estimator
from ..plan.simplify import Simple
from ..transform import demand
from ..transform.demand import Seed, StratumRules
from ..transform.unfolding import unfold
from .arena import Arena
from .loaded import LoadedImage
from .sampling import Measured

_FEW = 1 / 8
"""The share of a relation that is worth a restricted copy."""
_CHEAPER = 1 / 2
"""A rule takes in another if it then costs at most this share of that other alone."""


class Demand:
    def __init__(self, loaded: LoadedImage, arena: Arena, deferred: Container[str]) -> None:
        self._loaded, self._image, self._arena, self._deferred = loaded, loaded.image, arena, deferred

    def restricted(self, task: Task, name: str) -> Generator[str, None, Task | None]:
        """The task, with one of its atoms of a deferred relation restricted. This yields the seeds to compute."""
        reader = self._loaded.linker.definition(task)
        if not isinstance(reader, Simple) or task.is_fixed:
            return None
        number, own = self._loaded.stratum_of[name], self._image.strata[task.stratum].relations
        stratum = self._definition(number)
        (relation,) = (relation for relation in stratum.relations if relation.name == name)

        if unfolded := (yield from self._unfolded(task, reader, number)):
            return unfolded

        def is_finished(other: str) -> bool:
            return other not in own and other not in self._deferred

        is_recursive = any(each.recursive for each in self._image.strata[number].tasks)
        shares: dict[str, tuple[float, Seed]] = {}
        for seed in demand.seeds(reader, relation, is_finished, single_column=is_recursive):
            if seed.name not in shares:
                self._add([demand.seed_definition(seed, relation)], may_pause=True)
                yield seed.name
                shares[seed.name] = math.inf if seed.name in self._deferred else self._share(seed, stratum), seed
        for share, seed in sorted(shares.values(), key=lambda entry: entry[0]):
            if share <= _FEW and (copy := demand.restrict(stratum, seed)):
                self._add(copy)
                return self._variant(task, seed.name, demand.redirect(reader, seed))
        return None

    def _unfolded(self, task: Task, reader: Simple, number: int) -> Generator[str, None, Task | None]:
        stratum, ((relation, *_), (helper, *others)) = self._image.strata[number], self._definition(number)
        definition = stratum.tasks[0]
        if others or definition.recursive or relation.facts or relation.keep:
            return None
        if task.recursive or not (clause := unfold(reader, helper)):
            return None
        yield from definition.positive + definition.others
        variant = self._variant(task, relation.name, clause)
        if any(name in self._deferred for name in definition.positive + definition.others):
            return None
        return variant if self._cost(variant) <= _CHEAPER * self._cost(definition) else None

    def _cost(self, task: Task) -> float:
        with self._loaded.lock:
            linker = self._loaded.linker
            statistics = Measured(linker, self._arena)
            join = linker.versions(task)[0].plan(linker.layouts, statistics)
            return Estimator(linker.layouts, statistics, join.constants, join.wide).total(join)

    def _definition(self, number: int) -> StratumRules:
        stratum = self._image.strata[number]
        relations: list[Relation] = pickle.loads(stratum.declarations)
        clauses = [self._loaded.linker.definition(task) for task in stratum.tasks]
        return StratumRules(relations, [clause for clause in clauses if isinstance(clause, Simple)])

    def _add(self, strata: list[StratumRules], may_pause: bool = False) -> None:
        """A seed may pause, as one that is large is of no use."""
        if strata[0].relations[0].name not in self._loaded.stratum_of:
            with self._loaded.linking() as linker:
                for relations, clauses in strata:
                    if relations[0].name not in self._image.tables:
                        add_stratum(linker, relations, clauses, may_pause)
        with self._loaded.lock:
            self._arena.catch_up()

    def _variant(self, task: Task, change: str, clause: Simple) -> Task:
        key, variants = (task.number, change), self._image.variants
        with self._loaded.lock:
            if key not in variants:
                variants[key] = add_task(self._image, task.stratum, clause)
        return variants[key]

    def _share(self, seed: Seed, stratum: StratumRules) -> float:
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
