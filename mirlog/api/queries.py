"""Questions about IR."""

from __future__ import annotations

import functools
import warnings
from collections import namedtuple
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ..engine import (
    ANSWER,
    DEFAULT_LIMITS,
    NO_FUNCTORS,
    Diagnostic,
    Facts,
    Functor,
    Limits,
    Program,
    Relations,
    StrPath,
    display,
)
from ..ir import Module
from ..language import Settings, check_settings, request
from .evaluation import Evaluation
from .facts import check_facts
from .names import Names, shown_value
from .notes import Note
from .unknowns import without_undescribed

if TYPE_CHECKING:
    from .explain.steps import Step


class Answers(NamedTuple):
    """The bindings of a query's variables, sorted in IR order. Records and sums are given as text.

    Each row is a named tuple. `types` has the name of each column's type, such as Block or symbol.
    """

    columns: list[str]
    rows: list[Any]
    types: list[str]


class Store(Protocol):
    """Files that have been read before, such as those of a `Database`."""

    def evaluate(
        self, program: Program, functors: Mapping[str, Functor], limits: Limits, facts: Facts | None
    ) -> AbstractContextManager[tuple[Relations, Names]]:
        """The program's relations over all the files, and the names of what is in them."""


class Query:
    """A rule body, compiled. It may use the shipped relations, and those of the rule files and the `text` given."""

    def __init__(
        self,
        body: str,
        *rules: StrPath,
        text: str | None = None,
        settings: Settings | None = None,
        functors: Mapping[str, Functor] = NO_FUNCTORS,
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        self._program = Program(request(rules, settings, body)._replace(text=text).defining(functors))
        self._functors, self._limits, self.requests = dict(functors), limits, [self._program.request]
        self.warnings: list[Diagnostic] = list(self._program.warnings)
        check_settings(settings, [self._program])

    def run(self, source: Module | Iterable[Module] | Store, facts: Facts | None = None) -> Answers:
        """Evaluate on all the files together, so that an aggregate spans them."""
        if isinstance(source, Module | Iterable):
            return self._run_on_modules([source] if isinstance(source, Module) else list(source), facts)
        check_facts(facts, [self._program])
        with source.evaluate(self._program, self._functors, self._limits, facts) as (relations, names):
            return self._answers(relations, names)

    def _run_on_modules(self, modules: list[Module], facts: Facts | None) -> Answers:
        check_facts(facts, [self._program])
        functions = [function for module in modules for function in module.functions]

        def attempt(positions: list[int]) -> Answers:
            some = [functions[position] for position in positions]
            evaluation = Evaluation(self._program, some, self._functors, self._limits, facts=facts, modules=modules)
            with evaluation.database as relations:
                return self._answers(relations, evaluation.names)

        answers, skipped = without_undescribed([self._program], functions, attempt, "is left out", "warning")
        for message in skipped:
            warnings.warn(str(message), Note, stacklevel=3)
        return answers

    def why(self, modules: Module | Iterable[Module], facts: Facts | None = None) -> Iterator[Step]:
        """A proof of each answer."""
        from .explain import answers

        return answers.why(self._evaluation(modules, facts))

    def why_not(self, modules: Module | Iterable[Module], facts: Facts | None = None) -> Iterator[Step]:
        """The first condition that fails, in each alternative of the query and in each rule that could satisfy that."""
        from .explain import answers

        return answers.why_not(self._evaluation(modules, facts))

    def _evaluation(self, modules: Module | Iterable[Module], facts: Facts | None = None) -> Evaluation:
        check_facts(facts, [self._program])
        modules = [modules] if isinstance(modules, Module) else list(modules)
        functions = [function for module in modules for function in module.functions]
        return Evaluation(self._program, functions, self._functors, self._limits, facts=facts, modules=modules)

    def _answers(self, relations: Relations, names: Names) -> Answers:
        types, rows = relations.types(ANSWER), relations.word_rows(ANSWER)
        with relations.blaming(ANSWER):
            shown = [
                {word: shown_value(relations.values, names, word, type) for word in {row[n] for row in rows}}
                for n, type in enumerate(types)
            ]
        pairs = [tuple(zip(*map(dict.__getitem__, shown, row), strict=True)) or ((), ()) for row in rows]
        columns = [column.name for column in self._program.schema.columns[ANSWER]]
        ordered = list(map(_row_type(tuple(columns))._make, map(itemgetter(1), sorted(pairs, key=itemgetter(0)))))
        return Answers(columns, ordered, [display(type.name) for type in types])


@functools.lru_cache(256)
def _row_type(columns: tuple[str, ...]) -> Any:
    """A class that is made at run time has no name to be pickled by, so its rows are pickled with their columns."""
    fields = namedtuple("fields", columns, rename=True)  # type: ignore[misc]
    return type("Row", (fields,), {"__slots__": (), "__reduce__": lambda row: (_row, (columns, tuple(row)))})


def _row(columns: tuple[str, ...], values: tuple[Any, ...]) -> Any:
    return _row_type(columns)._make(values)
