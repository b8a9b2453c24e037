"""Describes the instructions of MIR that a pass has written, changed or moved, and what their opcodes require.

review.py gives these tables to rules/edit/verifier.dl, which refuses instructions that LLVM's MachineVerifier would not
accept. The usual tables about the whole function and the whole target would say the same, but take much longer to load.
"""

from __future__ import annotations

import functools
from array import array
from collections.abc import Callable, Iterator
from itertools import compress
from typing import Any, cast

from ....engine import Coded, gather, kernel
from ...facts import CODE_MASK
from ...hashing import Map, has_absent
from ...index import FUNCTION_SHIFT, Selection
from ...lines import Lines
from ...mir import header, memory, symbols
from ...mir.lines import MachineLines
from ...relations import Columns, Inputs
from ...target import Opcode, Slot, name_code
from ...tokens import Token, TokenTrait
from ..evaluation import as_columns
from .accesses import select_within
from .operands import defaults, is_open_ended
from .parts import parts_of

_ANNOTATIONS = ("debug-location", "debug-instr-number")

_KINDS = {
    "%stack.": "frame index",
    "%fixed-stack.": "frame index",
    "%subreg.": "sub-register index",
    "!": "metadata",
    ".": "imm",
}
"""How operands start that the reader leaves as text."""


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
            "written_text": lambda: ((position, token.name) for position, token in enumerate(self._tokens)),
            "written_type": self._register_types,
            "written_trailer": self._trailers,
            "wanted_trait": self._traits,
            "wanted_name": self._names,
            "wanted_early_clobber": self._early_clobbers,
            "names_missing_global": self._missing_globals,
            "wanted_operand": self._slots,
            "wanted_arity": self._arities,
            "wanted_implicit": self._implicit,
            "lacks_written": self._lacking,
            "fits_class": self._memberships,
            "within_class": self._subclasses,
            "class_size": self._class_sizes,
            "part_size": self._part_sizes,
            "index_size": self._index_sizes,
            "physical_size": self._physical_sizes,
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
            if token.suffix:
                yield position, "tied" if "tied-def" in token.suffix else "typed"

    def _trailers(self) -> Iterator[tuple[int, str]]:
        lines, index = self._lines, self._inputs.index
        own = gather(index.line_at, gather(index.position, self._instructions))
        starts, ends = gather(lines.operands_end, own), gather(lines.code_end, own)
        rows = compress(zip(self._instructions, own, starts, ends, strict=True), map(int.__lt__, starts, ends))
        for instruction, line, start, end in rows:
            annotations, _, accesses = lines.part(line, start, end).partition("::")
            yield from ((instruction, name) for name in _ANNOTATIONS if name in annotations)
            for access in memory.memory_operands(accesses, {}) if accesses else ():
                yield from ((instruction, kind) for kind in access.kinds)

    def _missing_globals(self) -> Iterator[tuple[int, str]]:
        """A file without LLVM IR may be an excerpt, so nothing is known to be missing from it."""
        lines = cast("MachineLines", self._lines)
        for position, token in enumerate(self._tokens):
            if token.kind == "other" and "@" in token.name and lines.embedded:
                name, _ = symbols.named_symbol(token.name) or ("", 0)
                if name.startswith("@") and name[1:] not in lines.global_names:
                    yield position, name[1:]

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
            for name, index, slot in self._each_slot()
            for mode in modes
        ]

    def _slots(self) -> Iterator[tuple[Any, ...]]:
        return iter(self._slot_rows)

    def _traits(self) -> Iterator[tuple[str, str]]:
        return ((name, trait) for name, opcode in self._opcodes.items() for trait in sorted(opcode.properties))

    def _each_slot(self) -> Iterator[tuple[str, int, Slot]]:
        for name, opcode in self._opcodes.items():
            yield from ((name, index, slot) for index, slot in enumerate(self._target.operands(opcode)))

    def _names(self) -> Iterator[tuple[str, int, str]]:
        return ((name, index, slot.name) for name, index, slot in self._each_slot())

    def _early_clobbers(self) -> Iterator[tuple[str, int]]:
        return ((name, index) for name, index, slot in self._each_slot() if slot.is_early_clobber)

    def _arities(self) -> Iterator[tuple[str, int, int, int]]:
        for name, opcode in self._opcodes.items():
            yield name, opcode.defs, opcode.operands, int(is_open_ended(name, opcode))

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
    def _stated(self) -> tuple[array[int], array[int]]:
        """The virtual registers that the operands name, each with a token that states its class, if one does."""
        registers = array("q")
        _find_virtual(self._lines, self._operands, Map(len(self._operands.key)), registers)
        stating = self._inputs.select(TokenTrait.VIRTUAL | TokenTrait.HAS_CLASS, among=registers)
        return registers, Map.of(stating.key, gather(self._lines.token, stating.row)).look_up(registers)

    def _register_types(self) -> Iterator[tuple[int, str, int, int]]:
        lines, (registers, tokens) = cast(MachineLines, self._lines), self._stated
        suffixes = {token: lines.tokens[token].suffix for token in set(tokens) - {Map.ABSENT}}
        if types := {token: text.strip("( )") for token, text in suffixes.items() if text and "tied-def" not in text}:
            pointers = memory.pointer_bits(lines.embedded, self._target.name)
            for register, token in compress(zip(registers, tokens, strict=True), map(types.__contains__, tokens)):
                yield register, types[token], *memory.lanes_and_bits(types[token], pointers)

    @functools.cached_property
    def _classes(self) -> tuple[array[int], Coded]:
        """The YAML is read only for a register whose class no operand states."""
        inputs, lines = self._inputs, self._lines
        registers, positions = self._stated[0], self._stated[1][:]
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

    def _index_sizes(self) -> Iterator[tuple[int, int]]:
        for position, token in enumerate(self._tokens):
            if place := self._target.sub_register_indices.get(token.name.removeprefix("%subreg.")):
                yield position, place[1]

    def _physical_sizes(self) -> Iterator[tuple[int, str, int]]:
        for name in {token.name for token in self._tokens if token.kind == "physical"}:
            if register := self._target.register(name):
                yield name_code(name), register.bank, register.bits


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
    return next((kind for start, kind in _KINDS.items() if token.name.startswith(start)), token.kind)
