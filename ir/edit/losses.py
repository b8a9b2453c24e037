"""Remembers which rule has erased or changed each definition of a virtual register, through all the rounds of a pass.

If the register still has a reader but no definition at the end, finishing.py fails the pass. This record tells it which
registers to look at, and which rule to blame.
"""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from typing import NamedTuple

from ...engine import Error, gather
from ..facts import Facts
from ..index import Selection, parents, select_definitions, virtual
from ..module import Function
from .actions import ActingRule
from .drafting import renumbered
from .requests import Requests, refusal


class _RoundLosses(NamedTuple):
    """A row for each definition: its register, with the scope for a function's number, its line, and who removed it."""

    registers: array[int]
    lines: array[int]
    batches: array[int]
    causes: list[tuple[ActingRule, str]]


class Losses:
    def __init__(self) -> None:
        self._rounds: list[_RoundLosses] = []

    def note(self, facts: Facts, requests: Requests, removals: Sequence[tuple[int, int]]) -> None:
        """Each removal is a request and an instruction."""
        if not removals:
            return
        blamed = {instruction: request for request, instruction in removals}
        defined = Selection()
        select_definitions(facts.index, facts.parts[0], array("q", blamed), defined)
        registers = renumbered(defined.key, [function.scope for function in facts.functions])
        lines = gather(facts.index.line_at, gather(facts.index.position, defined.instruction))
        batches = parents(requests.firsts, array("q", map(blamed.__getitem__, defined.instruction)))
        self._rounds.append(
            _RoundLosses(registers, lines, batches, [(batch.rule, batch.name) for batch in requests.batches])
        )

    def registers(self, functions: list[Function]) -> array[int]:
        """Those of some functions, with the numbers that they have among them."""
        numbers = [-1] * len(functions[0].lines.highest_block)
        for number, function in enumerate(functions):
            numbers[function.scope] = number
        registers = array("q")
        for each in self._rounds:
            registers += each.registers
        return renumbered(registers, numbers)

    def blame(self, function: Function, code: int, cause: str) -> Error:
        register = virtual(function.scope, code)
        last = next(each for each in reversed(self._rounds) if register in each.registers)
        row = last.registers.index(register)
        return refusal(*last.causes[last.batches[row]], function.place_of(last.lines[row]), cause)
