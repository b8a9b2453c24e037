"""Finds what the numbers in relations stand for."""

import bisect
import functools

from ..engine import Span
from .facts import FUNCTION_SHIFT, Facts
from .model import NAMED, Block, Function, Token
from .target import known_targets


@functools.lru_cache(1 << 16)
def _physical_name(code: int) -> str | None:
    return next(filter(None, (target.register_name(code) for target in known_targets())), None)


class Locator:
    """Its methods raise LookupError for a number that stands for nothing, as arithmetic in a rule can make one."""

    def __init__(self, facts: Facts) -> None:
        self.facts = facts

    @staticmethod
    def _parent(firsts: list[int], child: int) -> tuple[int, int]:
        if not 0 <= child < firsts[-1]:
            raise LookupError(child)
        parent = bisect.bisect(firsts, child) - 1
        return parent, child - firsts[parent]

    def operand(self, operand: int) -> tuple[int, int]:
        """The instruction, and the index in it."""
        return self._parent(self.facts.first_operand, operand)

    def token(self, operand: int) -> Token:
        instruction, index = self.operand(operand)
        return self.facts.instructions[instruction].operand(index)

    def instruction(self, instruction: int) -> tuple[int, int]:
        """The block, and the index in it."""
        return self._parent(self.facts.first_instruction, instruction)

    def block(self, block: int) -> tuple[int, Block]:
        """The function, and the block itself, which may be one that a pass has erased."""
        if block >= len(self.facts.blocks):
            return self.facts.gone[block - len(self.facts.blocks)]
        return self._parent(self.facts.first_block, block)[0], self.facts.blocks[block]

    def function_of(self, kind: str, value: int) -> int:
        if kind == "Operand":
            value = self.operand(value)[0]
        if kind in ("Operand", "Instr"):
            return self._parent(self.facts.function_starts, value)[0]
        if kind == "Function" and value < 0:
            raise LookupError(value)
        return value if kind == "Function" else self.block(value)[0]

    def function(self, kind: str, value: int) -> Function:
        return self.facts.functions[self.function_of(kind, value)]

    def place(self, kind: str, value: int) -> Span:
        function, culprit = self.function(kind, value), ""
        if kind == "Function":
            return function.place()
        if kind == "Block":
            return function.place(self.block(value)[1])
        if kind == "Operand":
            value, culprit = self.operand(value)[0], self.token(value).text
        number, index = self.instruction(value)
        block = self.facts.blocks[number]
        return function.place(block, block.positions()[index], culprit)

    def register(self, register: int) -> str:
        code = register & ((1 << FUNCTION_SHIFT) - 1)
        if register != code:
            known = self.facts.functions[(register >> FUNCTION_SHIFT) - 1].value_names
            return f"%{code}" if code < NAMED else known.get(code) or self.facts.register_names[code]
        return _physical_name(code) or self.facts.register_names[code]

    def spell(self, kind: str, value: int) -> str:
        """`@f`, `@f:bb.3`, `@f:bb.3:0` and `@f:bb.3:0:1` are a function, a block, an instruction and an operand."""
        if kind == "Reg":
            return self.register(value)
        if kind == "Function":
            return f"@{self.function(kind, value).name}"
        if kind == "Block":
            function, block = self.block(value)
            return f"{self.spell('Function', function)}:{self.facts.functions[function].label(block)}"
        parent, index = self.instruction(value) if kind == "Instr" else self.operand(value)
        return f"{self.spell('Block' if kind == 'Instr' else 'Instr', parent)}:{index}"
