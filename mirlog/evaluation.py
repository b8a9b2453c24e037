"""Runs a program on IR, and turns the numbers in its rows back into what they stand for."""

import functools
import re
from collections.abc import Callable, Mapping
from typing import Any

from .engine.diagnostics import Error
from .engine.program import Program
from .engine.run.arena import Limits
from .engine.run.functors import Function as Functor
from .engine.schema import Type, display
from .ir.edit.actions import Action, Code, Firing, New, Rule
from .ir.errors import Place
from .ir.facts import RELATIONS
from .ir.locate import Locator
from .ir.model import Function
from .ir.target_facts import AllFacts
from .ir.vocabulary import Vocabulary

_NAMES = re.compile(r"\$\w+|(?<![\w{])[A-Z]\w*")
_KEYED = ("Block", "Reg", "Code")
_TYPES = "ir.types::"


@functools.lru_cache(1024)
def ir_type(type: Type) -> str:
    """Function, Block, Instr, Operand, Reg or Code if a type is one of those or below it, and else its kind."""
    return next((display(name) for name in type.lineage if name.startswith(_TYPES)), type.kind)


@functools.lru_cache(64)
def _mentioned(program: Program) -> dict[str, None]:
    """The registers and opcodes that a program's rules name. This also makes sure that the IR can supply its inputs."""
    for kind, relation, _, span in program.schema.transfers:
        if kind == "input" and display(relation) not in RELATIONS:
            raise Error.at(span, f"the IR has no relation '{display(relation)}'; only `mirlog run` reads fact files")
    return dict.fromkeys(_NAMES.findall(" ".join(program.schema.quotes)))


class Evaluation:
    def __init__(
        self,
        program: Program,
        functions: list[Function],
        functors: Mapping[str, Functor],
        limits: Limits,
        vocabulary: Vocabulary | None = None,
    ) -> None:
        self._program = program
        facts = AllFacts(functions, vocabulary or Vocabulary(), _mentioned(program))
        self.locator = Locator(facts)
        self.database = program.evaluate(facts, functors, limits)

    def firings(self, phase: int) -> list[Firing]:
        found: list[Firing] = []
        for name, priority, span, relation, actions in self._program.schema.phases[phase].rules:
            if not (rows := list(self.database.rows(relation))):
                continue
            rule, kinds = Rule(name, priority, Place(*span)), list(map(ir_type, self.database.types(relation)))
            with self.database.blaming(relation):
                columns = [
                    list(map(self._decoder(kind), column))
                    for kind, column in zip(kinds, zip(*rows, strict=True), strict=True)
                ]
            heads, start = [], 0
            for action, arity in actions:
                heads.append(
                    [Action(action, kinds[start], args) for args in zip(*columns[start : start + arity], strict=True)]
                )
                start += arity
            found += [Firing(rule, list(done)) for done in zip(*heads, strict=True)]
        return found

    def _decoder(self, kind: str) -> Callable[[Any], Any]:
        return self._keyed if kind in _KEYED else lambda value: value

    def _keyed(self, value: int) -> int | New | Code:
        if value >= 0:
            return value
        made, types, values = self.database.values.key(value)
        kinds = list(map(ir_type, types))
        pairs = tuple([(k, self._keyed(v) if k in _KEYED and v < 0 else v) for k, v in zip(kinds, values, strict=True)])
        return Code(str(pairs[0][1]) if pairs else "", pairs[1:]) if ir_type(made) == "Code" else New(pairs)
