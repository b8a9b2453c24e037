"""Turns a rule's templates, such as `{D} = S_MOV_B32 {X}`, into the text of MIR.

Each variable in braces is replaced by the text of its value. This also adds what a template may leave out: the opcode's
implicit operands, the class of a virtual register that is defined, and the debug location.
"""

from __future__ import annotations

import functools
from array import array
from collections.abc import Iterable, Sequence
from itertools import repeat

from ....engine import gather
from ...facts import CODE_MASK
from ...hashing import Map
from ...holes import HOLE, hole_names
from ...index import virtual
from ...mir import operands, quotes
from ...mir.quotes import QuotedInstruction, QuotedOperand
from ...tokens import Cache, Token, TokenTrait
from ..names import Group, Spellings
from ..templates import Templates, escaped, formatted
from .operands import copy_format, implicit_operands

_BEHIND_OPERANDS, _BEHIND_OPCODE = "\0", "\1"
"""These hold the place of the debug location, which has a comma before it only behind an operand."""


class MachineTemplates(Templates):
    def __init__(self, names: Spellings) -> None:
        super().__init__(names)
        self._lines = names.lines

    def instructions(
        self, codes: Sequence[int], functions: Sequence[int], indentations: Sequence[str], locations: Sequence[str]
    ) -> list[str]:
        texts = []
        for text, indentation, location in zip(
            self._each(codes, functions, self._code), indentations, locations, strict=True
        ):
            if location:
                text = text.replace(_BEHIND_OPERANDS, f", {location}").replace(_BEHIND_OPCODE, f" {location}")
            else:
                text = text.replace(_BEHIND_OPERANDS, "").replace(_BEHIND_OPCODE, "")
            texts.append(indentation + text.replace("\n", "\n" + indentation) + "\n" if text else "")
        return texts

    def operands(self, codes: Sequence[int], functions: Sequence[int], is_result: bool = False) -> list[str]:
        def fill(group: Group) -> Iterable[str]:
            return self._operand(group, quotes.parse_quoted_operand(group.signature.template), is_result)

        return self._each(codes, functions, fill)

    def registers(self, registers: Sequence[int], functions: Sequence[int], is_result: bool = False) -> list[str]:
        names = self.names.registers(registers, functions)
        return list(map(str.__add__, names, self._classes(registers))) if is_result else names

    # Instructions

    def _code(self, group: Group) -> Iterable[str]:
        columns = [self._instruction(group, quoted) for quoted in quotes.parse_quoted(group.signature.template)]
        return map("\n".join, zip(*columns, strict=True)) if columns else [""] * len(group)

    def _instruction(self, group: Group, quoted: QuotedInstruction) -> list[str]:
        results = [self._operand(group, operand, is_result=True) for operand in quoted.results]
        flags = [map(_flag_words.__getitem__, self._filled(group, flag)) for flag in quoted.flags]
        opcodes = self._filled(group, quoted.opcodes[0])
        arguments = [self._operand(group, operand) for operand in quoted.arguments]
        written = [self._operand(group, operand) for operand in quoted.implicit]
        rests = self._hole(group, quoted.rest, (), False) if quoted.rest else [""] * len(opcodes)
        endings = Cache(functools.partial(self._ending, len(results), len(arguments)))
        ending = map(endings.__getitem__, zip(opcodes, rests, *written, strict=True))
        columns = [*results, *flags, opcodes, *arguments, ending]

        format = ", ".join(["{}"] * len(results)) + " = " if results else ""
        format += "{}" * len(flags) + "{}"
        format += " " + ", ".join(["{}"] * len(arguments)) if arguments else ""
        format += "{}"
        if quoted.memory:
            format += " :: {}"
            columns.append(self._filled(group, quoted.memory))
        return formatted(format, columns, len(group))

    def _ending(self, result_count: int, argument_count: int, given: tuple[str, ...]) -> str:
        """What follows the listed operands, given the opcode, the remaining operands, and the written implicit ones."""
        opcode, rest, written = given[0], given[1], given[2:]
        explicit_count = argument_count + quotes.operand_count(rest)
        implicit = implicit_operands(self._lines.target, opcode, result_count, explicit_count, written)
        further = [rest, *implicit] if rest else implicit
        if argument_count:
            return "".join(f", {operand}" for operand in further) + _BEHIND_OPERANDS
        return f" {', '.join(further)}{_BEHIND_OPERANDS}" if further else _BEHIND_OPCODE

    # Operands

    def _operand(self, group: Group, quoted: QuotedOperand, is_result: bool = False) -> list[str]:
        if not quoted.hole:
            return self._flagged(self._filled(group, quoted.text), quoted.flags, is_result)
        return self._hole(group, quoted.hole, quoted.flags, is_result)

    def _filled(self, group: Group, text: str) -> list[str]:
        """Some text with holes in it, such as an opcode."""
        names = [name for name, _ in HOLE.findall(text)]
        format = "{}".join(map(escaped, HOLE.split(text)[::3]))
        return formatted(format, [self._hole(group, name, (), False) for name in names], len(group))

    def _hole(self, group: Group, name: str, flags: tuple[str, ...], is_result: bool) -> list[str]:
        position = hole_names(group.signature.template).index(name)
        kind, values = group.signature.kinds[position], group.holes[position]
        if kind == "Operand":
            return self._copies(values, group.functions, flags, is_result)
        if kind == "Reg":
            texts = self.registers(values, group.functions, is_result or "def" in flags)
        elif kind == "Block":
            texts = self.names.blocks(values, group.functions)
        elif kind == "Code":
            texts = self.operands(values, group.functions, is_result)
        else:
            texts = self._plain(kind, values)
        return self._flagged(texts, flags, is_result)

    def _flagged(self, texts: list[str], flags: tuple[str, ...], is_result: bool) -> list[str]:
        return list(map(operands.flagged("", flags, is_result).__add__, texts)) if flags else texts

    def _copies(
        self, originals: Sequence[int], functions: Sequence[int], flags: tuple[str, ...], is_result: bool
    ) -> list[str]:
        lines = self._lines
        rows = self.names.operand_rows(originals, functions)
        codes = gather(lines.code, rows)
        formats = Cache[int, str](lambda token: copy_format(lines.tokens[token], flags, is_result))
        classes: Iterable[str] = repeat("")
        if is_result or "def" in flags:
            classes = self._classes(list(map(virtual, functions, codes)))
        chosen = map(formats.__getitem__, gather(lines.token, rows))
        return list(map(str.format, chosen, map(lines.name, codes), codes, classes))

    # Register classes

    @functools.cached_property
    def _class_tokens(self) -> Map:
        """For each virtual register, a token that states its class."""
        stating = self.names.facts.select(TokenTrait.VIRTUAL | TokenTrait.HAS_CLASS)
        return Map.of(stating.key, gather(self._lines.token, stating.row))

    def _classes(self, registers: Sequence[int]) -> list[str]:
        """Each behind its colon. A class that only `registers:` has need not be repeated."""
        rows, tokens = self.names.keys.rows, self._lines.tokens
        if max(registers) <= CODE_MASK:
            return [f":{rows[register][1]}" if register < 0 else "" for register in registers]
        stating = self._class_tokens.look_up(array("q", registers))
        return [
            f":{rows[register][1]}" if register < 0 else _stated(tokens[token]) if token >= 0 else ""
            for register, token in zip(registers, stating, strict=True)
        ]


def _stated(token: Token) -> str:
    """A register's class, and its type if it is one of GlobalISel's."""
    return f":{token.register_class}{'' if 'tied-def' in token.suffix else token.suffix}"


_flag_words = Cache[str, str](lambda flags: f"{flags.strip()} " if flags.strip() else "")
