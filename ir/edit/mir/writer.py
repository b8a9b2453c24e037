"""Gives the text of the new names, labels, branches and PHIs that a pass's edits need in MIR.

The steps that apply edits serve both MIR and LLVM IR, so they leave the syntax to a `Writer` (see ../writer.py). To
change an instruction's operands, opcode or flags, this one takes the line apart with parts.py and puts it together
again. It also remembers the class of each new virtual register, for the function's `registers:` list.
"""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any

from ...errors import Malformed
from ...facts import Facts
from ...lines import Kind, Lines
from ...mir import header, labels, operands
from ...module import Function
from ...target import Target
from ..names import Spellings
from ..templates import Templates
from ..writer import PartChange, PhiInputs, Rejected, Writer
from . import values
from .estate import MachineEstate
from .parts import Parts
from .templates import MachineTemplates

REGISTERS, BLOCKS = "%", "%bb."
"""The stems of new names."""

_DEBUG_LOCATION = re.compile(r"debug-location\s+!\d+")
_GENERIC = re.compile(r"\w+\((?:[sp][0-9]+|<(?:vscale x )?[0-9]+ x [sp][0-9]+>)\)")
_FLAG_ACTIONS = ("set_flag", "clear_flag")


class MachineWriter(Writer):
    title = "MIR"

    def __init__(self, lines: Lines) -> None:
        super().__init__(lines)
        self.estate = MachineEstate(lines)
        self.new_classes: dict[int, dict[int, str]] = defaultdict(dict)
        """For each function's scope, the class of each register that the pass has made."""
        self._highest_listed: dict[int, int] = {}
        self._margins: dict[int, str] = {}

    # Names

    def stem(self, kind: str, hint: Any) -> str:
        if kind == "Block":
            return BLOCKS
        if isinstance(hint, str) and (hint in self.lines.target.register_classes or _GENERIC.fullmatch(hint)):
            return REGISTERS
        message = f"the first value of 'new Reg(...)' is the register's class, which {hint!r} is not"
        raise Malformed(f'{message}; in GlobalISel it is a bank and a type, as in "_(s32)"')

    def stem_beside(self, register: str) -> str:
        return REGISTERS

    def first_unused(self, function: Function, stem: str) -> int:
        if stem == BLOCKS:
            return 1 + self.lines.highest_block[function.scope]
        if function.scope not in self._highest_listed:
            self._highest_listed[function.scope] = header.highest_register(function)
        return 1 + max(self.lines.highest_register[function.scope], self._highest_listed[function.scope])

    def note_register(self, function: Function, name: str, hint: Any) -> None:
        self.new_classes[function.scope][int(name[1:])] = hint.partition("(")[0]

    def templates(self, names: Spellings) -> Templates:
        return MachineTemplates(names)

    # Instructions

    def margin(self, function: Function) -> str:
        """The indentation of a function's labels. With less, a line would end the body."""
        if function.scope not in self._margins:
            label = next(line for line in function.order if self.lines.kind[line] == Kind.LABEL)
            self._margins[function.scope] = self.lines.indentation(label)
        return self._margins[function.scope]

    def surroundings(self, function: Function, line: int | None) -> tuple[str, str]:
        margin = self.margin(function)
        if line is None:
            return margin + "  ", ""
        text = self.lines.part(line)
        indentation = text[: len(text) - len(text.lstrip())]
        location = _DEBUG_LOCATION.search(text) if "debug-location" in text else None
        return indentation if len(indentation) >= len(margin) else margin + "  ", location[0] if location else ""

    def reworded(self, line: int, changes: list[PartChange]) -> str:
        parts = Parts.of(self.lines, line)
        before = parts.text()
        for change in sorted(changes, key=lambda change: (change.action in _FLAG_ACTIONS, change)):
            try:
                _make(change, parts, self.lines.target)
            except Malformed as error:
                raise Rejected(change, error.message) from None
        parts.erase_operands({change.operand for change in changes if change.action == "erase_operand"})
        for change in (change for change in changes if change.action == "set_opcode"):
            try:
                parts.set_opcode(change.value, self.lines.target)
            except Malformed as error:
                raise Rejected(change, error.message) from None
        return self.lines.part(line) if parts.text() == before else parts.text()

    def register_in(self, value: str) -> str:
        return operands.read_operand(value).name

    def with_value(self, use: str, value: str) -> str:
        return values.with_value(self.lines.target, use, value)

    def retargeted(self, line: int, blocks: dict[int, str]) -> str:
        """An operand keeps its `target-flags(...)`."""
        first = self.lines.first_operand[line]
        flags = {index: self.lines.operand_text(line, first + index).partition(BLOCKS)[0] for index in blocks}
        return self.lines.spliced(line, {index: flags[index] + name for index, name in blocks.items()})

    def jump(self, target: str) -> str:
        return f"{self.lines.target.jump} {target}"

    def label(self, name: str, like: int, is_part: bool) -> str:
        """A part stands for the same block of LLVM IR as the whole."""
        origin = labels.origin_of(self.lines.part(like)) if is_part else ""
        return f"{self.lines.indentation(like)}{name.removeprefix('%')}{origin}:\n"

    def with_brace(self, line: int, opens_bundle: bool) -> str:
        parts = Parts.of(self.lines, line)
        parts.opens_bundle = opens_bundle
        return parts.text()

    # PHIs

    def phi_value(self, line: int, row: int) -> str:
        return self.lines.operand_text(line, row)

    def with_inputs(self, line: int, inputs: PhiInputs) -> str:
        parts = Parts.of(self.lines, line)
        parts.arguments = [text for pair in inputs for text in pair]
        return parts.text()

    def new_phi(self, result: str, type: str, inputs: PhiInputs) -> str:
        return f"{result} = PHI {', '.join(text for pair in inputs for text in pair)}".rstrip()

    def phi_like(self, facts: Facts, phi: int, name: str) -> tuple[str, str]:
        function, row = facts.function("Instr", phi), self.lines.first_operand[facts.index.line(phi)]
        result = self.lines.tokens[self.lines.token[row]]
        register_class = result.register_class or header.register_classes(function).get(self.lines.code[row], "_")
        self.note_register(function, name, register_class)
        return f"{name}:{register_class}{result.suffix}", ""


def _make(change: PartChange, parts: Parts, target: Target) -> None:
    action, index, value, _ = change
    match action:
        case "set_operand":
            parts.set_value(index, value)
        case "set_register":
            parts.set_register(index, value, target)
        case "set_flag":
            parts.set_flags(index, {*parts.token(index).flags, value})
        case "clear_flag":
            parts.set_flags(index, set(parts.token(index).flags) - {value})
        case "set_instr_flag" if value not in parts.flags:
            parts.flags.append(value)
        case "clear_instr_flag" if value in parts.flags:
            parts.flags.remove(value)
        case "erase_annotation" if value == "memory":
            parts.memory = ""
        case "erase_annotation":
            parts.annotations.pop(value, None)
