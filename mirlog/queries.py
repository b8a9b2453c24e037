"""Questions about IR."""

from collections.abc import Iterable, Mapping
from operator import itemgetter
from typing import Any, NamedTuple

from .engine.diagnostics import Diagnostic
from .engine.program import DEFAULT_LIMITS, NO_FUNCTORS, Program
from .engine.request import ANSWER
from .engine.run import notation
from .engine.run.arena import Limits
from .engine.run.functors import Function as Functor
from .engine.schema import Type
from .evaluation import Evaluation, ir_type
from .ir.facts import FUNCTION_SHIFT
from .ir.model import Module
from .modules import StrPath, reported
from .passes import request
from .settings import Settings, check_settings

_PLACES = ("Function", "Block", "Instr", "Operand")


class Entity(NamedTuple):
    """A function, block, instruction, operand or register. A physical register has no file."""

    kind: str
    name: str
    file: str = ""
    line: int = 0

    def __str__(self) -> str:
        return self.name


class Answers(NamedTuple):
    """The bindings of a query's variables, sorted in IR order. Records and sums are given as text."""

    columns: list[str]
    rows: list[tuple[Any, ...]]


class Query:
    """A rule body, compiled. It may use the shipped relations, and those of the rule files given."""

    def __init__(
        self,
        body: str,
        *rules: StrPath,
        settings: Settings | None = None,
        functors: Mapping[str, Functor] = NO_FUNCTORS,
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        self._program = Program(request(rules, settings, body))
        self._functors, self._limits = dict(functors), limits
        self.warnings: list[Diagnostic] = [w for w in self._program.warnings if w.span.file != "<query>"]
        check_settings(settings, [self._program])

    def run(self, modules: Module | Iterable[Module]) -> Answers:
        """Evaluate on all the modules together, so that an aggregate spans them."""
        functions = [f for module in ([modules] if isinstance(modules, Module) else modules) for f in module.functions]
        evaluation = Evaluation(self._program, functions, self._functors, self._limits)
        with reported(), evaluation.database as database:
            types = database.types(ANSWER)
            rows: list[tuple[int, ...]] = []
            for count, words in database.batches(ANSWER):
                rows += zip(*[iter(words)] * len(types), strict=True) if types else [()] * count
            with database.blaming(ANSWER):
                shown = [
                    {word: _show(evaluation, word, type) for word in {row[n] for row in rows}}
                    for n, type in enumerate(types)
                ]
        pairs = [tuple(zip(*map(dict.__getitem__, shown, row), strict=True)) or ((), ()) for row in rows]
        values = [row for _, row in sorted(pairs, key=itemgetter(0))]
        return Answers([column.name for column in self._program.schema.columns[ANSWER]], values)


def _show(evaluation: Evaluation, word: int, type: Type) -> tuple[Any, Any]:
    """What a value sorts by, and how a caller sees it."""
    kind, values = ir_type(type), evaluation.database.values
    if type.kind in ("record", "sum"):
        text = values.fold(word, type, lambda value, part: str(_entity(evaluation, value, part)), notation.compound)
        return text, text
    value = values.decoder(type)(word)
    entity = _entity(evaluation, value, type)
    return (value >> FUNCTION_SHIFT, len(str(entity)), str(entity)) if kind == "Reg" else value, entity


def _entity(evaluation: Evaluation, value: Any, type: Type) -> Any:
    kind, locator = ir_type(type), evaluation.locator
    try:
        if kind in _PLACES:
            return Entity(kind, locator.spell(kind, value), *locator.place(kind, value)[:2])
        if kind == "Reg" and value >= 0:
            owner = value >> FUNCTION_SHIFT
            return Entity(kind, locator.register(value), *(locator.place("Function", owner - 1)[:2] if owner else ()))
    except LookupError:
        pass
    return value
