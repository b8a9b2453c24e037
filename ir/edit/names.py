"""The registers and blocks that the actions on one function name, be they existing or new."""

import itertools
from collections.abc import Iterable

from ..errors import Malformed
from ..facts import FUNCTION_SHIFT
from ..locate import Locator
from ..model import Token
from .actions import Batch, Code, New

BIRTHS = {"create_block": 0, "split_block": 1, "split_edge": 2}
"""The actions that make a block, and the argument that names it."""

_NAME_A_REGISTER = ("set_register", "create_phi")


class Names:
    def __init__(self, locator: Locator, function: int) -> None:
        self._locator, self._number = locator, function
        self._function = locator.facts.functions[function]
        self._blocks: dict[int | New, int] = {}
        self.born: list[int] = []
        """The new blocks, in the order of their names."""
        starts = {"Block": locator.facts.first_block, "Instr": locator.facts.function_starts}
        self._members = {kind: range(*firsts[function : function + 2]) for kind, firsts in starts.items()}

    def _name_blocks(self, keys: list[New], numbers: Iterable[int]) -> None:
        self.born = list(itertools.islice(numbers, len(keys)))
        self._blocks.update(zip(keys, self.born, strict=True))

    def block(self, block: int | New) -> int:
        """A block's `number`."""
        if (number := self._blocks.get(block)) is None:
            if isinstance(block, New):
                raise Malformed("no action in this round makes the new block that this one uses")
            self.own("Block", block)
            number = self._blocks[block] = self._locator.facts.blocks[block].number
        return number

    def own(self, kind: str, value: int) -> None:
        """Make sure that a block or an instruction is in this function."""
        if value not in self._members[kind] and self._locator.function_of(kind, value) != self._number:
            raise Malformed(f"{self._locator.spell(kind, value)} belongs to another function")

    def token(self, operand: int) -> Token:
        instruction, index = self._locator.operand(operand)
        self.own("Instr", instruction)
        return self._locator.facts.instructions[instruction].operand(index)

    def _existing(self, register: int) -> str:
        name = self._locator.register(register)
        if register >> FUNCTION_SHIFT not in (0, self._number + 1):
            raise Malformed(f"the register {name} belongs to another function")
        return name


def new_blocks(batches: list[Batch]) -> list[New]:
    born = {row[BIRTHS[name]] for _, name, _, rows in batches if name in BIRTHS for row in rows}
    if any(type(key) is not New for key in born):
        raise Malformed("a block that an action makes must be named by 'new Block(...)'")
    return sorted(born, key=New.order)


def new_registers(batches: list[Batch]) -> set[New]:
    named = [row[1] for _, name, _, rows in batches if name in _NAME_A_REGISTER for row in rows]
    codes = {row[-1] for batch in batches for row in batch.rows}
    while values := [pair for code in codes if type(code) is Code for pair in code.values]:
        named += [value for kind, value in values if kind == "Reg"]
        codes = {value for kind, value in values if kind == "Code"}
    return {key for key in named if type(key) is New}
