"""Gives numbers to the new registers and blocks of one function, and spells what templates hold."""

import functools
import itertools
from collections.abc import Collection
from operator import attrgetter
from typing import Any

from ...errors import Malformed
from ...facts import FUNCTION_SHIFT
from ...locate import Locator
from ...mir import header, operands
from ...model import NAMED, Instruction, Token, register_codes
from ..actions import Batch, New
from ..names import Names, new_blocks, new_registers

_RESULT_ONLY = {"def", "dead", "early-clobber"}
_USE_ONLY = {"killed", "internal", "debug-use"}


class MIRNames(Names):
    def __init__(self, locator: Locator, function: int, batches: list[Batch]) -> None:
        super().__init__(locator, function)
        self.new_classes: dict[int, str] = {}
        """The class of each new register, by its number."""
        self.nearby: list[Instruction] = []
        """Where to look for a register's class first."""
        keys = sorted(new_registers(batches), key=New.order)
        self._registers = {key: self.fresh_register(self._class_of(key)) for key in keys}
        if born := new_blocks(batches):
            blocks = itertools.chain(self._function.blocks, self._function.former)
            self._name_blocks(born, itertools.count(1 + max(map(attrgetter("number"), blocks))))

    def _class_of(self, key: New) -> str:
        name = key.values[0][1] if key.values else None
        if not isinstance(name, str) or name not in self._function.target.register_classes:
            raise Malformed(f"the first value of 'new Reg(...)' is the register's class, which {name!r} is not")
        return name

    @functools.cached_property
    def _first_free(self) -> int:
        codes = [-1, *register_codes(self._function.instructions()), *header.register_numbers(self._function)]
        return 1 + (highest if (highest := max(codes)) < NAMED else max(filter(NAMED.__gt__, codes)))

    @functools.cached_property
    def _classes(self) -> dict[int, str]:
        return _stated_classes(self._function.instructions())

    def register_class(self, code: int) -> str:
        """Empty if only `registers:` has the class, where it need not be repeated."""
        return self.new_classes.get(code) or _stated_classes(self.nearby).get(code) or self._classes.get(code, "")

    def fresh_register(self, register_class: str) -> int:
        number = self._first_free + len(self.new_classes)
        self.new_classes[number] = register_class
        return number

    def register(self, register: int | New, is_result: bool = False) -> str:
        if isinstance(register, New):
            code = self._registers[register]
            return f"%{code}:{self.new_classes[code]}" if is_result else f"%{code}"
        name, owner = self._existing(register), register >> FUNCTION_SHIFT
        register_class = is_result and owner and self.register_class(register ^ owner << FUNCTION_SHIFT)
        return f"{name}:{register_class}" if register_class else name

    def spell(self, kind: str, value: Any, flags: Collection[str] = (), is_result: bool = False) -> str:
        """The text for a hole, with the flags that stand before it."""
        if kind == "Operand":
            return self._copy(self.token(value), flags, is_result)
        if kind == "Reg":
            text = self.register(value, is_result or "def" in flags)
        elif kind == "Block":
            text = f"%bb.{self.block(value)}"
        elif kind in ("number", "unsigned", "symbol"):
            text = str(value)
        else:
            raise Malformed(f"a template cannot hold a value of the type {kind}")
        return operands.flagged(text, flags, is_result) if flags else text

    def _copy(self, token: Token, flags: Collection[str], is_result: bool) -> str:
        if token.kind not in ("physical", "virtual") or not (token.flags or flags or is_result or token.suffix):
            return token.text
        defines = is_result or "def" in flags
        needs_class = defines and token.kind == "virtual" and not token.register_class
        register_class = self.register_class(token.value) if needs_class else token.register_class
        suffix = "" if "tied-def" in token.suffix else token.suffix
        words = _flags_of_copy(token.flags, tuple(flags), is_result)
        return words + operands.register(token.name, token.sub_register, register_class, suffix)


def _stated_classes(instructions: list[Instruction]) -> dict[int, str]:
    return {code: token.register_class for each in instructions for token, code in each.named() if token.register_class}


@functools.lru_cache(1024)
def _flags_of_copy(own: tuple[str, ...], added: tuple[str, ...], is_result: bool) -> str:
    """An operand keeps those of its flags that make sense in its new place."""
    defines = is_result or "def" in added
    kept = set(own) - {"implicit"} - (_USE_ONLY if defines else _RESULT_ONLY)
    if defines != ("def" in own):
        kept.discard("undef")
    return operands.flagged("", kept.union(added), is_result)
