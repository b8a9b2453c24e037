"""Runs a program, which is a set of compiled rules, on IR, and turns the numbers in its results back into names.

The engine knows nothing of LLVM, so queries, checks and each round of a pass reach it through an `Evaluation`. That
supplies the functions to the rules as input relations, which are tables of numbered blocks, instructions and so on. It
also holds the database of what the rules derive. For a pass, it reads the firings from there, which are the matches of
the rules that ask for edits.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from ..engine import ANSWER, Facts, Functor, Limits, Program
from ..ir import ActingRule, Firings, Function, Head, Inputs, Keys, Module, WithoutDebugLines, debug_instructions
from .facts import asked_properties, mentioned, supplier
from .names import Speller, ir_type

if TYPE_CHECKING:
    from ..engine import Profile


def _hides_debug(program: Program) -> bool:
    """Whether debug instructions are hidden from a program, as they are from a pass or a check that asks for none.

    A query always sees them, so that it gives the same answers on files as on a database, which stores them.
    """
    schema = program.schema
    return bool(schema.phases) and ANSWER not in schema.columns and not schema.traits["debug"]


class Evaluation:
    def __init__(
        self,
        program: Program,
        functions: list[Function],
        functors: Mapping[str, Functor],
        limits: Limits,
        facts: Facts | None = None,
        profile: Profile | None = None,
        is_editing: bool = False,
        modules: Sequence[Module] = (),
    ) -> None:
        """Start to evaluate a program on some functions.

        The rules may be shown the IR without its debug instructions, which changes the numbers of the others. `inputs`
        has all of the IR, and the actions from `firings` use its numbers. `names` uses the numbers that the rules see.
        """
        self.program = program
        self.functors = functors
        self.limits = limits
        self.inputs = Inputs(functions, mentioned(program), asked_properties(program))
        self.inputs.modules = modules
        shown = self.inputs
        self.view: WithoutDebugLines | None = None
        if _hides_debug(program) and (hidden := debug_instructions(self.inputs)):
            self.view = WithoutDebugLines(self.inputs, hidden)
            shown = Inputs(self.view.functions, mentioned(program), asked_properties(program))
            shown.modules = modules
        self.names = Speller(shown)
        self.supply = supplier(program, shown, self.names, facts, is_editing)
        self.database = program.evaluate(self.supply, functors, limits, profile)

    def firings(self, phase: int) -> list[Firings]:
        found = []
        keys = Keys(self.database.values, ir_type, self.view)
        for name, priority, span, relation, actions in self.program.schema.phases[phase].rules:
            words = self.database.words(relation)
            if not words:
                continue
            types = self.database.types(relation)
            with self.database.blaming(relation):
                columns = [keys.decode(words[n :: len(types)], type) for n, type in enumerate(types)]
            kinds = list(map(ir_type, types))
            starts = accumulate((arity for _, arity in actions), initial=0)
            heads = [
                Head(action, kinds[start : start + arity], columns[start : start + arity])
                for (action, arity), start in zip(actions, starts, strict=False)
            ]
            found.append(Firings(ActingRule(name, priority, span), heads, keys))
        return found
