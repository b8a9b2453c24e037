"""Runs a program on IR, and turns the numbers in its rows back into what they stand for."""

from __future__ import annotations

import itertools
from array import array
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from .engine.program import Facts, Program
from .engine.run.arena import Limits
from .engine.run.functors import Function as Functor
from .engine.run.values import Values
from .engine.schema import Type
from .ir.edit.actions import Code, Firings, Head, New, Rule
from .ir.errors import Place
from .ir.locate import Locator
from .ir.model import Function
from .ir.target_facts import AllFacts
from .ir.vocabulary import Vocabulary
from .spelling import Speller
from .supply import ir_type, mentioned, supplier

if TYPE_CHECKING:
    from .engine.run.profile import Profile

_KEYED = ("Block", "Reg", "Code")
_Signature = tuple[bool, list[str], list[Callable[[int], Any] | None]]
"""Whether keys are code, their values' kinds, and a decoder for each value that is not such a key itself."""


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

    def firings(self, phase: int) -> list[Firings]:
        found, keys = [], Keys(self.database.values)
        for name, priority, span, relation, actions in self.program.schema.phases[phase].rules:
            words = array("q")
            for _, more in self.database.batches(relation):
                words += more
            if not words:
                continue
            types = self.database.types(relation)
            with self.database.blaming(relation):
                columns = [list(map(keys.decoder(type), words[n :: len(types)])) for n, type in enumerate(types)]
            starts = itertools.accumulate((arity for _, arity in actions), initial=0)
            heads = [
                Head(action, ir_type(types[start]), columns[start : start + arity])
                for (action, arity), start in zip(actions, starts, strict=False)
            ]
            found.append(Firings(Rule(name, priority, Place(*span)), heads))
        return found


class Keys(dict[int, "int | New | Code"]):
    """The block, register or piece of code for a number. A negative number is one that a rule has made."""

    def __init__(self, values: Values) -> None:
        self._values = values
        self._signatures: dict[int, _Signature] = {}

    def decoder(self, type: Type) -> Callable[[int], Any]:
        return self.__getitem__ if ir_type(type) in _KEYED else self._values.decoder(type)

    def __missing__(self, word: int) -> int | New | Code:
        made: int | New | Code = word
        if word < 0:
            signature, fields = self._values.key(word)
            is_code, kinds, decoders = self._signatures.get(signature) or self._signature(signature)
            values = tuple(
                [
                    (kind, decode(field) if decode else self[field])
                    for kind, decode, field in zip(kinds, decoders, fields, strict=True)
                ]
            )
            made = Code(str(values[0][1]) if values else "", values[1:]) if is_code else New(values)
        self[word] = made
        return made

    def _signature(self, signature: int) -> _Signature:
        made, *held = self._values.key_types(signature)
        decoders = [None if ir_type(type) in _KEYED else self._values.decoder(type) for type in held]
        self._signatures[signature] = ir_type(made) == "Code", list(map(ir_type, held)), decoders
        return self._signatures[signature]
