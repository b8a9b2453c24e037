"""Translates between the numbers by which rules know things in the IR and the names that users see.

To a rule, a block is only a number. Answers and messages show it as `@f:bb.1`, and a query may name it in that way.
"""

import functools
import json
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from ..engine import Span, Type, Values, compound, display
from ..ir import FUNCTION_SHIFT, Facts, FilledTemplate, New
from ..ir import PLACES as PLACES

_TYPES = "ir.types::"
_HOLE = re.compile(r"\{\s*(\w+)\s*\}")


@dataclass(frozen=True, slots=True, order=True)
class Entity:
    """A function, block, instruction, operand or register. A physical register has no file."""

    kind: str
    name: str
    file: str = ""
    line: int = 0

    def __str__(self) -> str:
        return self.name


class Names(ABC):
    """Translates between the numbers by which rules know things in the IR, and names such as `@f:bb.1`.

    The abstract methods raise LookupError for a number that stands for nothing.
    """

    @abstractmethod
    def spell(self, kind: str, value: int) -> str: ...

    @abstractmethod
    def locate(self, kind: str, value: int) -> Span: ...

    @abstractmethod
    def members(self, kind: str, parent: int) -> range:
        """The blocks of a function, the instructions of a block or the operands of an instruction, or all functions."""

    @abstractmethod
    def registers_named(self, name: str) -> list[int]:
        """The virtual registers that a name may stand for, in any function."""

    def entity(self, kind: str, value: Any) -> Any:
        """The `Entity` that a value stands for in the IR, or else the value itself."""
        try:
            if kind in PLACES:
                place = self.locate(kind, value)
                return Entity(kind, self.spell(kind, value), place.file, place.line)
            if kind == "Reg" and value >= 0:
                owner = value >> FUNCTION_SHIFT
                if not owner:  # A physical register belongs to no function.
                    return Entity(kind, self.spell(kind, value))
                place = self.locate("Function", owner - 1)
                return Entity(kind, self.spell(kind, value), place.file, place.line)
        except LookupError:
            pass
        return value

    def find(self, kind: str, name: str) -> list[int]:
        """The things with this name, of which each file may have one. Double quotes in it are ignored."""
        wanted = name.replace('"', "") + ":"
        found = [0]
        for level in PLACES[: PLACES.index(kind) + 1]:
            members = (member for parent in found for member in self.members(level, parent))
            spelt = {member: self.spell(level, member).replace('"', "") + ":" for member in members}
            if level == kind:
                found = [member for member, text in spelt.items() if wanted == text]
            else:
                found = [member for member, text in spelt.items() if wanted.startswith(text)]
        return found


class Speller(Names):
    """The names in functions that have been read."""

    def __init__(self, facts: Facts) -> None:
        self.facts = facts

    def spell(self, kind: str, value: int) -> str:
        return self.facts.spell(kind, value)

    def locate(self, kind: str, value: int) -> Span:
        return self.facts.place(kind, value)

    def members(self, kind: str, parent: int) -> range:
        return self.facts.members(kind, parent)

    def registers_named(self, name: str) -> list[int]:
        return list(self.facts.registers_named(name))

    def parent(self, kind: str, value: int) -> tuple[str, int]:
        """What a block, an instruction or an operand is in."""
        above = self.facts.function_of(kind, value) if kind == "Block" else self.facts.parent(kind, value)[0]
        return PLACES[PLACES.index(kind) - 1], above

    def place(self, kind: str, value: Any) -> Span | None:
        try:
            return self.locate(kind, value) if kind in PLACES and isinstance(value, int) else None
        except LookupError:
            return None

    def text(self, kind: str, value: Any) -> str:
        """A value as a rule or a query would spell it."""
        if isinstance(value, FilledTemplate):
            return f"`{self._filled(value)}`"
        if isinstance(value, New):
            return f"new {kind}({', '.join(self.text(*pair) for pair in value.values)})"
        return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else str(self.entity(kind, value))

    def _filled(self, code: FilledTemplate) -> str:
        """A template on one line, with what stands in each hole."""
        names = dict.fromkeys(_HOLE.findall(code.text))
        fillings = {name: self._filling(*pair) for name, pair in zip(names, code.values, strict=False)}
        text = _HOLE.sub(lambda hole: fillings.get(hole[1], hole[0]), code.text)
        return "; ".join(filter(None, map(str.strip, text.split("\n"))))

    def _filling(self, kind: str, value: Any) -> str:
        if kind == "Operand" and self.place(kind, value):
            return self.facts.operand_name(value)
        return value if isinstance(value, str) else self.text(kind, value).strip("`")


def shown_value(values: Values, names: Names, word: int, type: Type) -> tuple[Any, Any]:
    """What a value sorts by, and how a caller sees it."""
    if type.kind in ("record", "sum"):
        text = values.fold(word, type, lambda value, part: str(names.entity(ir_type(part), value)), compound)
        return text, text
    kind = ir_type(type)
    value = values.decoder(type)(word)
    entity = names.entity(kind, value)
    if kind == "Reg":  # By function, and then so that %9 comes before %10.
        return (value >> FUNCTION_SHIFT, len(str(entity)), str(entity)), entity
    return value, entity


@functools.lru_cache(1024)
def ir_type(type: Type) -> str:
    """Function, Block, Instr, Operand, Reg or Code if a type is one of those or below it, and else its kind."""
    return next((display(name) for name in type.lineage if name.startswith(_TYPES)), type.kind)
