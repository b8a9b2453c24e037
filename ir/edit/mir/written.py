"""Describes the instructions that a pass has written or reworded, for rules/edit/verifier.dl.

The relations of the whole function and the whole table would say the same, but take much longer to load.
"""

from __future__ import annotations

import functools
from array import array
from collections.abc import Callable, Iterator
from typing import Any

from ....engine import Coded, gather, kernel
from ...facts import CODE_MASK
from ...hashing import Map, has_absent
from ...index import FUNCTION_SHIFT, Selection
from ...lines import Lines
from ...mir import header
from ...relations import Columns, Inputs
from ...target import Opcode, name_code
from ...tokens import Token, TokenTrait
from ..evaluation import as_columns
from .accesses import select_within
from .operands import defaults
from .parts import parts_of


class Written:
    def __init__(self, inputs: Inputs, instructions: array[int]) -> None:
        self._inputs, self._instructions = inputs, instructions
        self._lines = lines = inputs.parts[0].lines
        self._target = lines.target
        self._heads = gather(inputs.index.head, instructions)
        self._operands = select_within(inputs, instructions)

        # Few tokens occur here, so they get numbers of their own.
        numbers = array("q", gather(lines.token, self._operands.row))
        distinct = array("q", set(numbers))
        self._tokens = [lines.tokens[number] for number in distinct]
        self._positions = Map.of(distinct, array("q", range(len(distinct)))).look_up(numbers)

    def suppliers(self) -> dict[str, Callable[[], Columns]]:
        described = {
            "written_flag": self._flags,
            "written_form": self._forms,
            "written_form_flag": self._form_flags,
            "written_number": self._numbers,
            "wanted_operand": self._slots,
            "wanted_arity": self._arities,
            "wanted_implicit": self._implicit,
            "lacks_written": self._lacking,
            "fits_class": self._memberships,
            "within_class": self._subclasses,
            "class_size": self._class_sizes,
            "part_size": self._part_sizes,
        }
        by_rows = {name: functools.partial(_as_columns, rows) for name, rows in described.items()}
        each = self._operands
        return by_rows | {
            "written_instr": self._written,
            "written_class": lambda: self._classes,
            "written_operand": lambda: (each.instruction, each.index, each.operand, self._positions, each.key),
        }

    def _written(self) -> Columns:
        inputs, owners = self._inputs, self._inputs.functions_of("Instr", self._instructions)
        modes = array("q", [self._target.mode(function.subtarget) for function in inputs.functions])
        opcodes = Coded([head.opcode for head in inputs.heads], self._heads)
        return self._instructions, opcodes, owners, gather(modes, owners)

    def _flags(self) -> Iterator[tuple[int, str]]:
        flags = {head: self._inputs.heads[head].flags.split() for head in set(self._heads)}
        if any(flags.values()):
            pairs = zip(self._instructions, self._heads, strict=True)
            yield from ((instruction, flag) for instruction, head in pairs for flag in flags[head])

    def _forms(self) -> Iterator[tuple[int, str, int, str]]:
        for position, token in enumerate(self._tokens):
            yield position, _kind(token), token.value if token.kind == "physical" else 0, token.sub_register

    def _numbers(self) -> Iterator[tuple[int, int]]:
        return ((position, token.value) for position, token in enumerate(self._tokens) if token.kind == "imm")

    def _form_flags(self) -> Iterator[tuple[int, str]]:
        for position, token in enumerate(self._tokens):
            yield from ((position, flag) for flag in token.flags)
            if "(" in token.suffix.replace("(tied-def", ""):
                yield position, "typed"

    # Opcodes

    @functools.cached_property
    def _opcodes(self) -> dict[str, Opcode]:
        names = {self._inputs.heads[head].opcode for head in set(self._heads)}
        return {name: opcode for name in names if (opcode := self._target.opcode(name))}

    @functools.cached_property
    def _slot_rows(self) -> list[tuple[int, str, int, str, str, int]]:
        modes = {self._target.mode(function.subtarget) for function in self._inputs.functions}
        return [
            (mode, name, index, slot.type, slot.register_class(mode), -1 if slot.tied_to is None else slot.tied_to)
            for name, opcode in self._opcodes.items()
            for index, slot in enumerate(self._target.operands(opcode))
            for mode in modes
        ]

    def _slots(self) -> Iterator[tuple[Any, ...]]:
        return iter(self._slot_rows)

    def _arities(self) -> Iterator[tuple[str, int, int, int]]:
        for name, opcode in self._opcodes.items():
            yield name, opcode.defs, opcode.operands, int("variadic" in opcode.properties)

    def _implicit(self) -> Iterator[tuple[str, str, int, int]]:
        for name, opcode in self._opcodes.items():
            for (register, is_def), text in defaults(opcode).items() if "call" not in opcode.properties else ():
                for spelt in (register, *parts_of(self._target, register)):
                    yield name, text, name_code(spelt), int(is_def)

    def _lacking(self) -> Iterator[tuple[str, str]]:
        cpus = {function.subtarget.cpu for function in self._inputs.functions}
        for name, opcode in self._opcodes.items():
            yield from ((cpu, name) for cpu in cpus.intersection(self._target.lacking(opcode)))

    # Register classes

    @functools.cached_property
    def _classes(self) -> tuple[array[int], Coded]:
        """The virtual registers that the operands name, and their classes.

        The YAML is read only for a register whose class no operand states.
        """
        inputs, lines = self._inputs, self._lines
        registers = array("q")
        _find_virtual(lines, self._operands, Map(len(self._operands.key)), registers)
        stating = inputs.select(TokenTrait.VIRTUAL | TokenTrait.HAS_CLASS, among=registers)
        positions = Map.of(stating.key, gather(lines.token, stating.row)).look_up(registers)
        names = [token.register_class for token in lines.tokens]
        if has_absent(positions):
            listed = functools.cache(lambda function: header.register_classes(inputs.functions[function]))
            for row, register in enumerate(registers):
                if positions[row] == Map.ABSENT:
                    positions[row] = len(names)
                    names.append(listed((register >> FUNCTION_SHIFT) - 1).get(register & CODE_MASK, ""))
        return registers, Coded(names, positions)

    @functools.cached_property
    def _used_classes(self) -> set[str]:
        classes = self._classes[1]
        return {classes.values[position] for position in set(classes.positions)}

    @functools.cached_property
    def _wanted_classes(self) -> set[str]:
        return {row[4] for row in self._slot_rows} - {""}

    def _memberships(self) -> Iterator[tuple[int, str]]:
        for name in {token.name for token in self._tokens if token.kind == "physical"}:
            if register := self._target.register(name):
                classes = self._wanted_classes.intersection(self._target.classes_of(register))
                yield from ((name_code(name), each) for each in classes)

    def _subclasses(self) -> Iterator[tuple[str, str]]:
        for wanted in self._wanted_classes:
            yield from ((each, wanted) for each in self._used_classes.intersection(self._target.subclasses(wanted)))

    def _class_sizes(self) -> Iterator[tuple[str, str, int]]:
        known = self._target.register_classes
        return ((name, *known[name]) for name in self._wanted_classes | self._used_classes if name in known)

    def _part_sizes(self) -> Iterator[tuple[str, int, int]]:
        for name in {token.sub_register for token in self._tokens} - {""}:
            if place := self._target.sub_register_indices.get(name):
                yield name, *place[:2]


@kernel
def _find_virtual(lines: Lines, operands: Selection, seen: Map, registers: array[int]) -> None:
    """Each virtual register that some operands name, once."""
    for number in range(len(operands.row)):
        is_virtual = lines.token_traits[lines.token[operands.row[number]]] & TokenTrait.VIRTUAL
        if is_virtual and seen.get(operands.key[number]) == Map.ABSENT:
            seen.put(operands.key[number], 0)
            registers.append(operands.key[number])


def _as_columns(rows: Callable[[], Iterator[tuple[Any, ...]]]) -> Columns:
    return as_columns(list(rows()))


def _kind(token: Token) -> str:
    if token.name in ("$noreg", "_"):
        return "no register"
    return "frame index" if token.name.startswith(("%stack.", "%fixed-stack.")) else token.kind
