"""The public class `Query`, which answers a question about IR, as `mirlog query` does."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from operator import itemgetter
from typing import TYPE_CHECKING, Protocol, runtime_checkable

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
from .answers import Answers, row_type
from .arguments import Modules, read_all, rule_names
from .evaluation import Evaluation
from .facts import given_facts
from .names import Names, shown_value
from .notes import Note
from .unknowns import without_undescribed

if TYPE_CHECKING:
    from .explain.steps import Step


@runtime_checkable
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
        *rules: StrPath | Sequence[StrPath],
        text: str | None = None,
        settings: Settings | None = None,
        functors: Mapping[str, Functor] = NO_FUNCTORS,
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        if not isinstance(body, str):
            raise TypeError(f"the body of a query must be a str, but is {type(body).__name__}")
        self._program = Program(request(rule_names(rules), settings, body)._replace(text=text).defining(functors))
        self._functors = dict(functors)
        self._limits = limits
        self.requests = [self._program.request]
        self.warnings: list[Diagnostic] = list(self._program.warnings)
        check_settings(settings, [self._program])

    def run(self, source: Modules | Store, facts: Facts | None = None) -> Answers:
        """Evaluate on all the files together, so that an aggregate spans them."""
        facts = given_facts(facts, [self._program])
        if not isinstance(source, Store):
            return self._run_on_modules(read_all(source), facts)
        with source.evaluate(self._program, self._functors, self._limits, facts) as (relations, names):
            return self._answers(relations, names)

    def _run_on_modules(self, modules: list[Module], facts: Facts) -> Answers:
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

    def why(self, modules: Modules, facts: Facts | None = None) -> Iterator[Step]:
        """A proof of each answer."""
        from .explain import answers

        return answers.why(self._evaluation(modules, facts))

    def why_not(self, modules: Modules, facts: Facts | None = None) -> Iterator[Step]:
        """The first condition that fails, in each alternative of the query and in each rule that could satisfy that."""
        from .explain import answers

        return answers.why_not(self._evaluation(modules, facts))

    def _evaluation(self, source: Modules, facts: Facts | None = None) -> Evaluation:
        modules = read_all(source)
        facts = given_facts(facts, [self._program])
        functions = [function for module in modules for function in module.functions]
        return Evaluation(self._program, functions, self._functors, self._limits, facts=facts, modules=modules)

    def _answers(self, relations: Relations, names: Names) -> Answers:
        types = relations.types(ANSWER)
        rows = relations.word_rows(ANSWER)
        shown = []  # For each column, the sort key and the value of each distinct word.
        with relations.blaming(ANSWER):
            for position, type in enumerate(types):
                words = {row[position] for row in rows}
                shown.append({word: shown_value(relations.values, names, word, type) for word in words})
        # Each row becomes a pair: its sort keys, and its values.
        pairs = [tuple(zip(*map(dict.__getitem__, shown, row), strict=True)) or ((), ()) for row in rows]
        pairs.sort(key=itemgetter(0))
        columns = [column.name for column in self._program.schema.columns[ANSWER]]
        make_row = row_type(tuple(columns))._make
        ordered = [make_row(values) for _, values in pairs]
        return Answers(columns, ordered, [display(type.name) for type in types])
