"""Fills in templates of MIR."""

import functools
from collections.abc import Callable, Collection, Hashable
from typing import Any

from ...facts import FUNCTION_SHIFT
from ...holes import HOLE, hole_names
from ...mir import lines, operands, quotes
from ...mir.quotes import QuotedInstruction, QuotedOperand
from ...model import Token
from ...target import Target
from ..actions import Code, Values
from .instructions import implicit_operands
from .names import MIRNames

Spell = Callable[[str, Any, Collection[str], bool], str]

_Gap = tuple[int, Collection[str], bool]
"""A value by its position, with the flags that stand before it and whether it is a result."""

_Outline = tuple[list[tuple[str, str]], list[_Gap]]

_VIRTUAL = 1 << FUNCTION_SHIFT
_KEPT_OUTLINES = 4096
_outlines: dict[Hashable, _Outline] = {}


class _Open(int):
    """Stands for the value at a position."""


class Templates:
    """The firings of a rule mostly differ only in operands, blocks and virtual registers. So a template is first made
    into an outline, with gaps for those."""

    def __init__(self, names: MIRNames, target: Target) -> None:
        self._names, self._target = names, target
        self._own = object()

    def instructions(self, code: Code) -> list[tuple[str, str]]:
        """The text of each: up to its last operand, and its memory operands."""
        values, spell = code.values, self._names.spell
        fixed = list(map(self._fixed, values, _explicit_holes(code.text)))
        if not (outline := _outlines.get(key := (code.text, self._target, *fixed))):
            if len(_outlines) > _KEPT_OUTLINES:
                _outlines.clear()
            opened = tuple((kind, _Open(n) if fixed[n] is None else value) for n, (kind, value) in enumerate(values))
            outline = _outlines[key] = self._outline(code.text, opened)
        formats, gaps = outline
        fillings = [spell(*values[position], flags, is_result) for position, flags, is_result in gaps]
        return [(head.format(*fillings), memory) for head, memory in formats]

    def _fixed(self, pair: tuple[str, Any], is_explicit: bool) -> Hashable:
        """What an outline depends on of a value, in any function. That is nothing if the value goes in a gap."""
        kind, value = pair
        if kind in ("number", "unsigned", "symbol") or (kind == "Reg" and type(value) is int and value < _VIRTUAL):
            return pair
        if is_explicit and kind != "Code":
            return None
        if kind == "Operand" and (token := self._names.token(value)).kind != "virtual":
            return token.text, token.flags
        return pair, self._own

    def _outline(self, text: str, values: Values) -> _Outline:
        gaps: list[_Gap] = []

        def spell(kind: str, value: Any, flags: Collection[str], is_result: bool) -> str:
            if type(value) is not _Open:
                return self._names.spell(kind, value, flags, is_result)
            gaps.append((value, flags, is_result))
            return f"\0{len(gaps) - 1}\1"

        filler, formats = _Filler(text, values, spell), []
        for head, memory in (filler.instruction(quoted, self._target) for quoted in quotes.parse_quoted(text)):
            formats.append((head.translate({0: "{", 1: "}", ord("{"): "{{", ord("}"): "}}"}), memory))
        return formats, gaps

    def operand(self, code: Code, is_result: bool) -> Token:
        text = _lone_operand(code, self._names.spell, is_result)
        return (operands.result if is_result else operands.read_operand)(lines.hide(text)[0])


@functools.lru_cache(4096)
def _explicit_holes(text: str) -> list[bool]:
    """Whether each variable stands only for whole explicit operands, on which nothing else of the text depends."""
    others = {
        name
        for quoted in quotes.parse_quoted(text)
        for part in [*quoted.opcodes, *quoted.flags, quoted.memory, *(operand.text for operand in quoted.implicit)]
        + [operand.text for operand in quoted.results + quoted.arguments if not operand.hole]
        for name in hole_names(part)
    }
    return [name not in others for name in hole_names(text)]


def _lone_operand(code: Code, spell: Spell, is_result: bool) -> str:
    return _Filler(code.text, code.values, spell).operand(quotes.parse_quoted_operand(code.text), is_result)


class _Filler:
    def __init__(self, text: str, values: Values, spell: Spell) -> None:
        self._values, self._spell = dict(zip(hole_names(text), values, strict=True)), spell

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
