"""Hides debug instructions from rules that say nothing of them, so that `-g` cannot change what those rules do.

The rules then number instructions and operands as if the debug lines were not there. The editor sees all lines, so
what the rules ask for is renumbered on its way there.
"""

from __future__ import annotations

from array import array
from collections.abc import Sequence

from ..engine import gather, kernel
from .facts import Facts
from .index import Index, find_with_traits
from .module import Function
from .tokens import HeadTrait

_IS_DEBUG = bytes(bool(traits & HeadTrait.DEBUG) for traits in range(256))


def debug_instructions(facts: Facts) -> array[int]:
    is_debug = facts.head_traits().translate(_IS_DEBUG)
    found = array("q")
    if True in is_debug:
        find_with_traits(facts.index, array("B", is_debug), 1, found)
    return found


class WithoutDebugLines:
    """`functions` are those of `whole`, less the `hidden` instructions."""

    def __init__(self, whole: Facts, hidden: array[int]) -> None:
        self._numbers = {"Instr": array("q"), "Operand": array("q")}
        _list_others(whole.index, hidden, self._numbers["Instr"], self._numbers["Operand"])

        line_at, ends = array("i"), array("q")
        _drop_positions(whole.index, gather(whole.index.position, hidden), line_at, ends)
        self.functions: list[Function] = [
            function.with_order(line_at[start:end])
            for function, start, end in zip(whole.functions, [0, *ends], ends, strict=False)
        ]

    def renumbered(self, kind: str, values: Sequence[int]) -> Sequence[int]:
        """Translate the numbers that the rules use to those of `whole`. An invalid number stays invalid."""
        if kind not in self._numbers or not values:
            return values
        numbers = self._numbers[kind]
        if min(values) >= 0 and max(values) < len(numbers):
            return gather(numbers, array("q", values))
        return array("q", [numbers[value] if 0 <= value < len(numbers) else -1 for value in values])


@kernel
def _list_others(index: Index, hidden: array[int], instructions: array[int], operands: array[int]) -> None:
    passed = 0
    for instruction in range(len(index.position)):
        if passed < len(hidden) and hidden[passed] == instruction:
            passed += 1
        else:
            instructions.append(instruction)
            for operand in range(index.first_operand[instruction], index.first_operand[instruction + 1]):
                operands.append(operand)


@kernel
def _drop_positions(index: Index, dropped: array[int], line_at: array[int], ends: array[int]) -> None:
    """The lines at all other positions, and where each function ends among them."""
    passed = 0
    for function in range(len(index.first_position) - 1):
        for position in range(index.first_position[function], index.first_position[function + 1]):
            if passed < len(dropped) and dropped[passed] == position:
                passed += 1
            else:
                line_at.append(index.line_at[position])
        ends.append(len(line_at))
