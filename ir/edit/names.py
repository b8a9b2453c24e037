"""Gives numbers to the new registers and blocks of one function, and spells what templates hold."""

import functools
import itertools
from collections.abc import Collection, Iterator
from operator import attrgetter
from typing import Any

from ..errors import Malformed
from ..facts import FUNCTION_SHIFT
from ..locate import Locator
from ..mir import header, operands
from ..model import NAMED, Token
from .actions import Action, Code, New, sort_key

_RESULT_ONLY = {"def", "dead", "early-clobber"}
_USE_ONLY = {"killed", "internal", "debug-use"}
BIRTHS = {"create_block": 0, "split_block": 1, "split_edge": 2}
"""The actions that make a block, and the argument that names it."""


class Names:
    def __init__(self, locator: Locator, function: int, actions: list[Action]) -> None:
        self._locator, self._number = locator, function
        self._function = locator.facts.functions[function]
        self.new_classes: dict[int, str] = {}
        """The class of each new register, by its number."""
        self._registers: dict[New, int] = {}
        self._blocks: dict[New, int] = {}
        codes = (arg for action in actions for arg in action.args if type(arg) is Code)
        keys = {key for code in codes for key in _new_registers(code)}
        keys.update(a.args[1] for a in actions if a.name == "set_register" and type(a.args[1]) is New)
        for key in sorted(keys, key=_register_order):
            self._registers[key] = self.fresh_register(self._class_of(key))
        born = {action.args[BIRTHS[action.name]] for action in actions if action.name in BIRTHS}
        if any(type(key) is not New for key in born):
            raise Malformed("a block that an action makes must be named by 'new Block(...)'")
        if born:
            blocks = itertools.chain(self._function.blocks, self._function.former)
            numbers = itertools.count(1 + max(map(attrgetter("number"), blocks)))
            self._blocks = dict(zip(sorted(born, key=New.order), numbers, strict=False))

    def _class_of(self, key: New) -> str:
        name = key.values[0][1] if key.values else None
        if not isinstance(name, str) or name not in self._function.target.register_classes:
            raise Malformed(f"the first value of 'new Reg(...)' is the register's class, which {name!r} is not")
        return name

    @functools.cached_property
    def _tokens(self) -> set[Token]:
        instructions = itertools.chain.from_iterable(map(attrgetter("instructions"), self._function.blocks))
        return set(itertools.chain.from_iterable(map(attrgetter("operands"), instructions)))

    @functools.cached_property
    def _first_free(self) -> int:
        used = [token.value for token in self._tokens if token.kind == "virtual" and token.value < NAMED]
        return 1 + max([-1, *used, *header.register_numbers(self._function)])

    @functools.cached_property
    def _classes(self) -> dict[int, str]:
        return {token.value: token.register_class for token in self._tokens if token.register_class}

    def register_class(self, code: int) -> str:
        """Empty if only `registers:` has the class, where it need not be repeated."""
        return self.new_classes.get(code) or self._classes.get(code, "")

    def fresh_register(self, register_class: str) -> int:
        number = self._first_free + len(self.new_classes)
        self.new_classes[number] = register_class
        return number

    def block(self, block: int | New) -> int:
        """The number in a block's label."""
        if isinstance(block, New):
            if block not in self._blocks:
                raise Malformed("no action in this round makes the new block that this one uses")
            return self._blocks[block]
        self._own("Block", block)
        return self._locator.facts.blocks[block].number

    def _own(self, kind: str, value: int) -> None:
        if self._locator.function_of(kind, value) != self._number:
            raise Malformed(f"{self._locator.spell(kind, value)} belongs to another function")

    def register(self, register: int | New, is_result: bool = False) -> str:
        if isinstance(register, New):
            code = self._registers[register]
            return f"%{code}:{self.new_classes[code]}" if is_result else f"%{code}"
        name, owner = self._locator.register(register), register >> FUNCTION_SHIFT
        if owner and owner != self._number + 1:
            raise Malformed(f"the register {name} belongs to another function")
        register_class = is_result and owner and self.register_class(register ^ owner << FUNCTION_SHIFT)
        return f"{name}:{register_class}" if register_class else name

    def spell(self, kind: str, value: Any, flags: Collection[str] = (), is_result: bool = False) -> str:
        """The text for a hole, with the flags that stand before it."""
        if kind == "Operand":
            self._own(kind, value)
            return self._copy(self._locator.token(value), set(flags), is_result)
        if kind == "Reg":
            text = self.register(value, is_result or "def" in flags)
        elif kind == "Block":
            text = f"%bb.{self.block(value)}"
        elif kind in ("number", "unsigned", "symbol"):
            text = str(value)
        else:
            raise Malformed(f"a template cannot hold a value of the type {kind}")
        return operands.flagged(text, flags, is_result) if flags else text

    def _copy(self, token: Token, flags: set[str], is_result: bool) -> str:
        """An operand keeps those of its flags that make sense in its new place."""
        if not token.flags and not flags and not is_result and not token.suffix:
            return token.text
        if token.kind not in ("physical", "virtual"):
            return token.text
        defines = is_result or "def" in flags
        kept = set(token.flags) - {"implicit"} - (_USE_ONLY if defines else _RESULT_ONLY)
        if defines != ("def" in token.flags):
            kept.discard("undef")
        register_class = token.register_class or (
            defines and token.kind == "virtual" and self.register_class(token.value)
        )
        suffix = "" if "tied-def" in token.suffix else token.suffix
        return operands.flagged(
            operands.register(token.name, token.sub_register, register_class or "", suffix), kept | flags, is_result
        )


def _new_registers(code: Code) -> Iterator[New]:
    for kind, value in code.values:
        if type(value) is Code:
            yield from _new_registers(value)
        elif kind == "Reg" and type(value) is New:
            yield value


def _register_order(key: New) -> tuple[Any, ...]:
    return New(key.values[1:]).order(), sort_key(key.values[:1])
