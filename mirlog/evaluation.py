"""Runs a program on IR, and turns the numbers in its rows back into what they stand for."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from .engine.program import Facts, Program
from .engine.run.arena import Limits
from .engine.run.functors import Function as Functor
from .engine.run.values import Values
from .ir.edit.actions import Action, Code, Firing, New, Rule
from .ir.errors import Place
from .ir.locate import Locator
from .ir.model import Function
from .ir.target_facts import AllFacts
from .ir.vocabulary import Vocabulary
from .spelling import Speller
from .supply import ir_type, mentioned, supplier

if TYPE_CHECKING:
    from .engine.run.profile import Profile

KEYED = ("Block", "Reg", "Code")
"""The kinds of which rules can make new ones."""


class Evaluation:
    def __init__(
        self,
        program: Program,
        functions: list[Function],
        functors: Mapping[str, Functor],
        limits: Limits,
        vocabulary: Vocabulary | None = None,
        facts: Facts | None = None,
        profile: Profile | None = None,
    ) -> None:
        self.program, self.functors, self.limits = program, functors, limits
        from_ir = AllFacts(functions, vocabulary or Vocabulary(), mentioned(program))
        self.locator = Locator(from_ir)
        self.names = Speller(self.locator)
        self.supply = supplier(program, from_ir, self.names, facts, edited=vocabulary is not None)
        self.database = program.evaluate(self.supply, functors, limits, profile)

    def firings(self, phase: int) -> list[Firing]:
        found: list[Firing] = []
        for name, priority, span, relation, actions in self.program.schema.phases[phase].rules:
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
        values = self.database.values
        return (lambda value: keyed(values, value)) if kind in KEYED else lambda value: value


def keyed(values: Values, value: int) -> int | New | Code:
    """A block, register or piece of code. A negative number is one that a rule has made."""
    if value >= 0:
        return value
    made, types, fields = values.key(value)
    kinds = list(map(ir_type, types))
    pairs = tuple([(k, keyed(values, v) if k in KEYED and v < 0 else v) for k, v in zip(kinds, fields, strict=True)])
    return Code(str(pairs[0][1]) if pairs else "", pairs[1:]) if ir_type(made) == "Code" else New(pairs)
