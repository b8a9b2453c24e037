"""Translates a pattern of MIR in a rule into plain Datalog conditions, or atoms, as the engine knows no patterns.

For example, `S_CBRANCH_EXECZ {To:block}` becomes a test of the opcode and a lookup of the block in operand 0.
"""

import copy
import re
import zlib
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ...engine import And, Call, Const, Expr, Literal, Match, Not, Or, Test, Var, suggestion
from ...ir import HOLE, Malformed, Slot, Target
from ...ir.mir import QuotedInstruction, QuotedOperand, named_symbol, parse_quoted, read_operand, target_flags
from .lowering import Lowering
from .mir import COMMUTATIVE, Variants, checked_opcodes, fitting, physical_register

_MAX_ALTERNATIVES = 32
_SOURCES = ("src0", "src1"), ("src0_modifiers", "src1_modifiers")
_TYPE_BITS = re.compile(r"v2[a-z]+16|(?<=[a-z])(?:16|32|64)")

_Place = int | str
"""An explicit operand's position among the inputs, or its name."""


class _Choice(NamedTuple):
    """One of the opcodes that a pattern names."""

    target: Target
    results: int
    slots: tuple[Slot, ...]
    is_variadic: bool

    def slot(self, place: _Place) -> Slot | None:
        if isinstance(place, str):
            return next((slot for slot in self.slots if slot.name == place), None)
        return next(iter(self.slots[self.results + place :]), None)

    def bits(self, place: _Place) -> int:
        """An immediate is as wide as its type says, or else as the register that the opcode works on."""
        if not (slot := self.slot(place)):
            return 64
        if stated := _TYPE_BITS.search(slot.type):
            return int(stated[0]) if stated[0].isdecimal() else 32
        classes = self.target.register_classes
        return min(64, classes[self.slots[0].classes[0]][1]) if self.slots[0].classes[0] else 64

    def swaps(self) -> dict[_Place, _Place]:
        """The places that trade operands if the two sources do. On AMDGPU their modifiers go with them."""
        positions = {slot.name: position for position, slot in enumerate(self.slots[self.results :])}
        named = [pair for pair in _SOURCES if positions.keys() >= set(pair)]
        by_position = [(positions[first], positions[second]) for first, second in named] or [(0, 1)]
        pairs: list[tuple[_Place, _Place]] = [*named, *by_position]
        return {**dict(pairs), **{second: first for first, second in pairs}}


def holder(match: Match, register: str) -> Var:
    """The variable for the first operand that a pattern has as `{register:reg}`."""
    return Var(f"_holds_{register}_{zlib.crc32(repr(match).encode())}", match.pattern.span)


class MachinePattern(Lowering):
    def __init__(self, match: Match) -> None:
        super().__init__(match.pattern)
        self._match = match
        self._captured: set[tuple[str, str]] = {(hole, "") for hole in match.repeated}
        """The holes that an earlier operand has bound, each with its sort."""

    def lower(self, subject: Expr) -> Literal:
        instr = self.hidden()
        return And((self.equal(subject, instr), *self._instruction(instr, self.quote.text)))

    def _instruction(self, instr: Var, text: str) -> Iterator[Literal]:
        instructions = parse_quoted(text)
        if len(instructions) != 1 or instructions[0].memory:
            raise Malformed("a pattern is one instruction, without memory operands; `memory_access` has those")
        quoted = instructions[0]
        opcodes = checked_opcodes(quoted, is_pattern=True)
        choices = {name: _choice(name, quoted) for name in opcodes}
        yield from self._opcode(instr, quoted, opcodes)
        yield from (self.atom("instr_flag", instr, flag) for flag in quoted.flags if flag != COMMUTATIVE)

        for index, operand in enumerate(quoted.results):
            if operand.text != "_" and not operand.hole and not operand.text.startswith(("$", "%")):
                raise Malformed("a result is a register", operand.text)
            yield from self._operand(operand, instr, self.constant(index))
        for operand in quoted.implicit:
            yield from self._operand(operand, instr, Var("_", self.span))
        yield from self._inputs(instr, quoted, choices)

    # The opcode

    def _opcode(self, instr: Var, quoted: QuotedInstruction, opcodes: Variants) -> Iterator[Literal]:
        if not opcodes:
            hole = HOLE.fullmatch(quoted.opcodes[0])
            yield self.atom("opcode", instr, self.variable(hole[1]) if hole else Var("_", self.span))
            if quoted.arguments and not quoted.results:
                yield Not(self.atom("is", instr, "debug"), self.span)
        elif any(opcodes.values()):
            if len(opcodes) > _MAX_ALTERNATIVES:
                raise Malformed(f"this stands for more than {_MAX_ALTERNATIVES} opcodes", quoted.opcodes[0])
            yield Or(tuple(self._variant(instr, name, values) for name, values in opcodes.items()))
        else:
            yield from self.one_of(instr, list(opcodes))

    def _variant(self, instr: Var, opcode: str, values: Mapping[str, int | str]) -> Literal:
        parts = (self.equal(self.variable(name), self.constant(value)) for name, value in values.items())
        return And((self.atom("opcode", instr, opcode), *parts))

    # The explicit inputs

    def _inputs(self, instr: Var, quoted: QuotedInstruction, choices: dict[str, _Choice]) -> Iterator[Literal]:
        listed = [operand for operand in quoted.arguments if not operand.name]
        first: Expr = self.constant(len(quoted.results))
        if not choices and quoted.results:
            yield self.atom("result_count", instr, first)
        elif not choices and listed:
            yield self.atom("result_count", instr, first := self.hidden())
        elif listed and not quoted.results:
            if len(counts := {choice.results for choice in choices.values()}) > 1:
                raise Malformed("these opcodes differ in their number of results, so their operands do not line up")
            first = self.constant(counts.pop())

        places: list[tuple[_Place, QuotedOperand]] = [*enumerate(listed)]
        places += [(operand.name, operand) for operand in quoted.arguments if operand.name]
        if COMMUTATIVE in quoted.flags:
            swaps, other = _swaps(choices), copy.copy(self)
            other._captured = set(self._captured)
            swapped = other._placed(instr, first, [(swaps.get(at, at), operand) for at, operand in places], choices)
            yield Or((And(tuple(self._placed(instr, first, places, choices))), And(tuple(swapped))))
        else:
            yield from self._placed(instr, first, places, choices)

        if quoted.rest and listed != quoted.arguments:
            raise Malformed("the remaining operands follow those that are listed in order, not by name", quoted.rest)
        if quoted.rest not in ("", "_"):
            yield self.atom("remaining_machine_operands", instr, len(listed), self.variable(quoted.rest))

        is_fixed = choices and not any(choice.is_variadic for choice in choices.values())
        if listed and listed == quoted.arguments and not quoted.is_open and not is_fixed:
            further = self.hidden()
            extra = self.atom("operand", further, instr, self._after(first, len(listed)))
            yield Not(And((extra, self.atom("is_explicit", further))), self.span)

    def _after(self, first: Expr, count: int) -> Expr:
        if isinstance(first, Const):
            return self.constant(int(first.value) + count)
        return Call("+", (first, self.constant(count)), self.span)

    def _placed(
        self, instr: Var, first: Expr, places: list[tuple[_Place, QuotedOperand]], choices: dict[str, _Choice]
    ) -> Iterator[Literal]:
        for place, quoted in places:
            _check_place(place, quoted, choices)
            operand, conditions = self._value(quoted, instr, {name: it.bits(place) for name, it in choices.items()})
            if isinstance(place, str):
                yield self.atom("named_operand", instr, place, operand)
            else:
                yield self.atom("operand", operand, instr, self._after(first, place))
                if not choices or not all(choice.slot(place) for choice in choices.values()):
                    yield Not(self.atom("operand_flag", operand, "implicit"), self.span)
            yield from conditions

    # One operand

    def _operand(self, quoted: QuotedOperand, instr: Var, index: Expr) -> list[Literal]:
        if quoted.name:
            raise Malformed("only an explicit input goes by its name", quoted.name)
        operand, conditions = self._value(quoted, instr, {})
        return [self.atom("operand", operand, instr, index), *conditions]

    def _value(self, quoted: QuotedOperand, instr: Var, widths: dict[str, int]) -> tuple[Var, list[Literal]]:
        """The variable for an operand, and what the pattern asks of it. `widths` has its bits in each opcode."""
        if quoted.text.startswith("("):
            operand, conditions = self._nested(quoted.text)
        elif quoted.hole:
            operand, conditions = self._hole(quoted)
        else:
            operand, conditions = self.capture(quoted.text)
            conditions += self._literal(operand, quoted.text, instr, widths) if quoted.text != "_" else ()
        conditions += (self.atom("operand_flag", operand, flag) for flag in quoted.flags)
        if "implicit" in quoted.flags and "def" not in quoted.flags:
            conditions.append(Not(self.atom("operand_flag", operand, "def"), self.span))
        return operand, conditions

    def _hole(self, quoted: QuotedOperand) -> tuple[Var, list[Literal]]:
        """A hole that occurs again stands for the same value."""
        is_repeated = quoted.hole != "_" and (quoted.hole, quoted.sort) in self._captured
        self._captured.add((quoted.hole, quoted.sort))
        if is_repeated and not quoted.sort:
            again = self.hidden()
            return again, [self.atom("same_machine_value", self.variable(quoted.hole), again)]
        operand, conditions = self.capture(quoted.text)
        if quoted.sort != "reg" or quoted.hole == "_":
            return operand, conditions
        first = holder(self._match, quoted.hole)
        link = self.atom("same_sub_register", first, operand) if is_repeated else self.equal(first, operand)
        return operand, [*conditions, link]

    def _nested(self, text: str) -> tuple[Var, list[Literal]]:
        """The operand is the whole of a virtual register, whose only definition matches a pattern of its own."""
        if not text.endswith(")"):
            raise Malformed("expected a comma behind the nested instruction", text)
        operand, register, definer, result = self.hidden(), self.hidden(), self.hidden(), self.hidden()
        return operand, [
            self.atom("operand_virtual", operand, register),
            self.atom("only_def", register, definer),
            self.atom("operand", result, definer, 0),
            self.atom("same_register", result, operand),
            *self._instruction(definer, text[1:-1]),
        ]

    def _literal(self, operand: Var, text: str, instr: Var, widths: dict[str, int]) -> Iterator[Literal]:
        token = read_operand(text)
        yield from (self.atom("operand_target_flag", operand, flag) for flag in target_flags(text))
        if token.sub_register:
            yield self.atom("operand_sub_register", operand, token.sub_register)
        if token.kind == "physical":
            yield self.atom("operand_reg", operand, physical_register(self, token.name))
        elif token.kind == "imm":
            yield from self._number(operand, token.value, instr, widths)
        elif symbol := named_symbol(text):
            yield self.atom("operand_symbol", operand, *symbol)
        else:
            yield self.same(operand, token)

    def _number(self, operand: Var, number: int, instr: Var, widths: dict[str, int]) -> Iterator[Literal]:
        """In 32 bits, MIR may write the same value as -1 or as 4294967295."""
        others = {opcode: _other_reading(number, bits) for opcode, bits in widths.items()}
        if not (readings := sorted(set(others.values()) - {number})):
            yield self.atom("operand_imm", operand, number)
            return
        written = self.hidden()
        yield self.atom("operand_imm", operand, written)
        yield Test("in", (written, *map(self.constant, [number, *readings])), self.span)
        for reading in readings:
            if excluded := [opcode for opcode, other in others.items() if other != reading]:
                is_reading = self.equal(written, self.constant(reading))
                yield Not(And((is_reading, *self.one_of(instr, excluded))), self.span)


def _choice(name: str, quoted: QuotedInstruction) -> _Choice:
    target, opcode = fitting(name, quoted, is_pattern=True)
    return _Choice(target, opcode.defs, target.operands(opcode), "variadic" in opcode.properties)


def _other_reading(number: int, bits: int) -> int:
    """The unsigned number for a negative one, and the other way round. Most numbers have just the one reading."""
    if bits < 64 and -(1 << bits - 1) <= number < 0:
        return number + (1 << bits)
    return number - (1 << bits) if bits < 64 and 1 << bits - 1 <= number < 1 << bits else number


def _swaps(choices: dict[str, _Choice]) -> dict[_Place, _Place]:
    if not choices:
        raise Malformed("this needs named opcodes, as they say which operands are the sources", COMMUTATIVE)
    first, *others = (choice.swaps() for choice in choices.values())
    if any(other != first for other in others):
        raise Malformed("these opcodes have their sources in different places", COMMUTATIVE)
    return first


def _check_place(place: _Place, quoted: QuotedOperand, choices: dict[str, _Choice]) -> None:
    """Refuses an operand that none of the opcodes can have there."""
    slots = [choice.slot(place) for choice in choices.values()]
    if isinstance(place, str) and choices and not any(slots):
        names = sorted({slot.name for choice in choices.values() for slot in choice.slots} - {""})
        hint = suggestion(place, names) or f"; it has {', '.join(names) or 'no named operands'}"
        raise Malformed(f"this opcode has no operand '{place}'{hint}", place)
    is_number = quoted.sort == "imm" or re.fullmatch(r"-?\d+", quoted.text)
    if is_number and slots and all(slot and slot.type == "register" and slot.classes[0] for slot in slots):
        raise Malformed("this operand is always a register, so the pattern can never match", quoted.text)
