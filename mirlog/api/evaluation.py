"""Runs a program on IR, and turns the numbers in its rows back into what they stand for."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, chain, repeat
from typing import TYPE_CHECKING, Any

from ..engine import Facts, Functor, Halt, Limits, Program, Type, Values
from ..ir import AllFacts, Code, Firings, Function, Head, Key, Locator, New, Rule, Vocabulary
from .facts import asked_properties, mentioned, supplier
from .names import Speller, ir_type

if TYPE_CHECKING:
    from ..engine import Profile

_KEYED = ("Block", "Reg", "Code")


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
        from_ir = AllFacts(functions, vocabulary or Vocabulary(), mentioned(program), asked_properties(program))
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
                columns = [keys.decode(words[n :: len(types)].tolist(), type) for n, type in enumerate(types)]
            starts = accumulate((arity for _, arity in actions), initial=0)
            heads = [
                Head(action, ir_type(types[start]), columns[start : start + arity])
                for (action, arity), start in zip(actions, starts, strict=False)
            ]
            found.append(Firings(Rule(name, priority, span), heads))
        return found


class Keys:
    """Decodes the columns of actions. A block, register or piece of code that a rule has made has a negative number."""

    def __init__(self, values: Values) -> None:
        self._values = values
        self._keys: dict[int, Key] = {}

    def decode(self, words: Sequence[int], type: Type) -> list[Any]:
        try:
            self._make(words if ir_type(type) in _KEYED else ())
        except Halt:
            self._keys.clear()  # Some are still empty.
            raise
        return self._known(words, type)

    def _known(self, words: Sequence[int], type: Type) -> list[Any]:
        return list(map(self._keys.get, words, words)) if ir_type(type) in _KEYED else self._values.decode(words, type)

    def _make(self, words: Iterable[int]) -> None:
        """The keys among some words, and those that they hold."""
        groups = []
        while fresh := [word for word in set(words).difference(self._keys) if word < 0]:
            words = []
            for (made, *types), some, columns in self._values.keys(fresh):
                keys: list[Key] = [Code() for _ in some] if ir_type(made) == "Code" else [New() for _ in some]
                self._keys.update(zip(some, keys, strict=True))
                groups.append((keys, types, columns))
                words += chain(
                    *(column for type, column in zip(types, columns, strict=True) if ir_type(type) in _KEYED)
                )
        for keys, types, columns in groups:
            decoded = list(map(self._known, columns, types))
            pairs = [zip(repeat(ir_type(type)), column) for type, column in zip(types, decoded, strict=True)]
            texts: Iterable[str] = repeat("")
            if type(keys[0]) is Code and pairs:
                texts, pairs = map(str, decoded[0]), pairs[1:]
            Key.fill(keys, texts, zip(*pairs, strict=True) if pairs else repeat(()))
