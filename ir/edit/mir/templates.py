"""Fills in templates of MIR."""

import functools
from collections.abc import Callable, Collection
from typing import Any

from ...facts import FUNCTION_SHIFT
from ...holes import HOLE, holes
from ...mir import lines, operands, quotes
from ...mir.quotes import QuotedInstruction, QuotedOperand
from ...model import Token
from ...target import Target
from ..actions import Code, New, Values
from .instructions import implicit_operands
from .names import MIRNames

Spell = Callable[[str, Any, Collection[str], bool], str]

_Gap = tuple[int, Collection[str], bool]
"""A value by its position, with the flags that stand before it and whether it is a result."""


class _Open(int):
    """Stands for the value at a position."""


class Templates:
    """The firings of a rule mostly differ only in operands, blocks and virtual registers. So a template is first made
    into an outline, with gaps for those."""

    def __init__(self, names: MIRNames, target: Target) -> None:
        self._names, self._target = names, target
        self._outlines: dict[tuple[Any, ...], tuple[list[str], list[_Gap]]] = {}

    def instructions(self, code: Code) -> list[tuple[str, str]]:
        """The text of each: up to its last operand, and its memory operands."""
        values, may_be_open = code.values, _explicit_holes(code.text)
        fixed = [
            None if is_explicit and _varies(*pair) else pair
            for is_explicit, pair in zip(may_be_open, values, strict=True)
        ]
        if not (outline := self._outlines.get(key := (code.text, *fixed))):
            opened = tuple((kind, _Open(n) if fixed[n] is None else value) for n, (kind, value) in enumerate(values))
            outline = self._outlines[key] = self._outline(code.text, opened)
        formats, gaps = outline
        spell = self._names.spell
        fillings = [spell(*values[position], flags, is_result) for position, flags, is_result in gaps]
        return [(head.format(*fillings), memory) for head, memory in zip(formats[::2], formats[1::2], strict=True)]

    def _outline(self, text: str, values: Values) -> tuple[list[str], list[_Gap]]:
        gaps: list[_Gap] = []

        def spell(kind: str, value: Any, flags: Collection[str], is_result: bool) -> str:
            if type(value) is not _Open:
                return self._names.spell(kind, value, flags, is_result)
            gaps.append((value, flags, is_result))
            return f"\0{len(gaps) - 1}\1"

        filler, formats = _Filler(text, values, spell), []
        for head, memory in (filler.instruction(quoted, self._target) for quoted in quotes.parse(text)):
            formats += [head.translate({0: "{", 1: "}", ord("{"): "{{", ord("}"): "}}"}), memory]
        return formats, gaps

    def operand(self, code: Code, is_result: bool) -> Token:
        text = _lone_operand(code, self._names.spell, is_result)
        return (operands.result if is_result else operands.operand)(lines.hide(text)[0])


def _varies(kind: str, value: Any) -> bool:
    return kind in ("Operand", "Block") or (kind == "Reg" and (type(value) is New or value >> FUNCTION_SHIFT > 0))


@functools.lru_cache(4096)
def _explicit_holes(text: str) -> list[bool]:
    """Whether each variable stands only for whole explicit operands, on which nothing else of the text depends."""
    others = {
        name
        for quoted in quotes.parse(text)
        for part in [*quoted.opcodes, *quoted.flags, quoted.memory, *(operand.text for operand in quoted.implicit)]
        + [operand.text for operand in quoted.results + quoted.arguments if not operand.hole]
        for name in holes(part)
    }
    return [name not in others for name in holes(text)]


def _lone_operand(code: Code, spell: Spell, is_result: bool) -> str:
    return _Filler(code.text, code.values, spell).operand(quotes.parse_operand(code.text), is_result)


class _Filler:
    def __init__(self, text: str, values: Values, spell: Spell) -> None:
        self._values, self._spell = dict(zip(holes(text), values, strict=True)), spell

    def _fill(self, text: str) -> str:
        return HOLE.sub(lambda hole: self._spell(*self._values[hole[1]], (), False), text)

    def operand(self, quoted: QuotedOperand, is_result: bool = False) -> str:
        kind, value = self._values.get(quoted.hole, ("", None))
        if quoted.hole and kind != "Code":
            return self._spell(kind, value, quoted.flags, is_result)
        text = _lone_operand(value, self._spell, is_result) if kind else self._fill(quoted.text)
        return operands.flagged(text, quoted.flags, is_result) if quoted.flags else text

    def instruction(self, quoted: QuotedInstruction, target: Target) -> tuple[str, str]:
        opcode = self._fill(quoted.opcodes[0])
        results = [self.operand(operand, is_result=True) for operand in quoted.results]
        arguments = list(map(self.operand, quoted.arguments))
        written = tuple(map(self.operand, quoted.implicit))
        arguments += implicit_operands(target, opcode, len(results), len(arguments), written)
        words = [results and f"{', '.join(results)} =", *[self._fill(flag).strip() for flag in quoted.flags]]
        text = " ".join([word for word in [*words, opcode, ", ".join(arguments)] if word])
        return text, quoted.memory and f" :: {self._fill(quoted.memory)}"
