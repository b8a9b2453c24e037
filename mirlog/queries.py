"""Questions about IR."""

from __future__ import annotations

import functools
from collections import namedtuple
from collections.abc import Iterable, Iterator, Mapping
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from .engine.diagnostics import Diagnostic
from .engine.program import DEFAULT_LIMITS, NO_FUNCTORS, Facts, Program
from .engine.request import ANSWER
from .engine.run import notation
from .engine.run.arena import Limits
from .engine.run.database import Database as Relations
from .engine.run.functors import Function as Functor
from .engine.run.values import Values
from .engine.schema import Type, display
from .evaluation import Evaluation
from .ir.facts import FUNCTION_SHIFT
from .ir.model import Module
from .modules import StrPath, reported
from .passes import request
from .settings import Settings, check_settings
from .spelling import Entity as Entity
from .spelling import Names
from .supply import check_facts, ir_type

if TYPE_CHECKING:
    from .store.database import Database
    from .workbench.steps import Step


class Answers(NamedTuple):
    """The bindings of a query's variables, sorted in IR order. Records and sums are given as text.

    Each row is a named tuple. `types` has the name of each column's type, such as Block or symbol.
    """

    columns: list[str]
    rows: list[Any]
    types: list[str]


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
        self._program = Program(request(rules, settings, body)._replace(text=text))
        self._functors, self._limits = dict(functors), limits
        self.warnings: list[Diagnostic] = list(self._program.warnings)
        check_settings(settings, [self._program])

    def run(self, source: Module | Iterable[Module] | Database, facts: Facts | None = None) -> Answers:
        """Evaluate on all the files together, so that an aggregate spans them."""
        if isinstance(source, Module | Iterable):
            evaluation = self._evaluation(source, facts)
            with reported(), evaluation.database as relations:
                return self._answers(relations, evaluation.names)
        check_facts(facts, [self._program])
        with (
            source.stored_facts() as stored,
            stored.evaluate(self._program, self._functors, self._limits, facts) as rows,
        ):
            return self._answers(rows, stored)

    def why(self, modules: Module | Iterable[Module], facts: Facts | None = None) -> Iterator[Step]:
        """A proof of each answer."""
        from .workbench import answers

        return answers.why(self._evaluation(modules, facts))

    def why_not(self, modules: Module | Iterable[Module], facts: Facts | None = None) -> Iterator[Step]:
        """The first condition that fails, in each alternative of the query and in each rule that could satisfy that."""
        from .workbench import answers

        return answers.why_not(self._evaluation(modules, facts))

    def _evaluation(self, modules: Module | Iterable[Module], facts: Facts | None = None) -> Evaluation:
        check_facts(facts, [self._program])
        functions = [f for module in ([modules] if isinstance(modules, Module) else modules) for f in module.functions]
        return Evaluation(self._program, functions, self._functors, self._limits, facts=facts)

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


def shown_value(values: Values, names: Names, word: int, type: Type) -> tuple[Any, Any]:
    """What a value sorts by, and how a caller sees it."""
    if type.kind in ("record", "sum"):
        text = values.fold(word, type, lambda value, part: str(names.entity(ir_type(part), value)), notation.compound)
        return text, text
    kind, value = ir_type(type), values.decoder(type)(word)
    entity = names.entity(kind, value)
    return (value >> FUNCTION_SHIFT, len(str(entity)), str(entity)) if kind == "Reg" else value, entity
