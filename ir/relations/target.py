"""Builds the relations about the target's registers, register masks and classes, and opcodes' properties and latencies.

Each function that registry.py registers builds the relation of its name, which is a table that rules query. Most are
declared in rules/ir/target.dl. The rows come from the target's table. That is large, so most relations cover only the
opcodes and registers that the input or the rules name, unless the rules need all of them. opcodes.py has the other
relations about opcodes.
"""

import functools
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from ...engine import Diagnostic, Error, Span
from ..index import Part
from ..lines import Lines
from ..mir import header
from ..target import ADD_REMEDY, Opcode, Register, Target, name_code
from ..tokens import signed
from ..unknown_opcodes import Undescribed
from .code import live_ins
from .registry import ALL_OPCODES, ALL_REGISTERS, OTHER_FORMS, Inputs, Rows, by_rows, of_target, shared, whole_if

UNIT_SHIFT = 32
"""A unit is its number in its target's table, with the position of that target shifted up by this."""

_KEYS_WITH_REGISTERS = ("calleeSavedRegisters", "fixedStack", "stack", "machineFunctionInfo")


@shared
def _targets(inputs: Inputs) -> list[Target]:
    return list(dict.fromkeys(part.lines.target for part in inputs.parts))


# Opcodes


def mentioned_opcodes(inputs: Inputs, lines: Lines) -> list[str]:
    """What rules name, and may be an opcode. If they ask for other forms, those of the input's opcodes are here too."""
    names = [name for name in inputs.mentioned if name[0].isalpha()]
    if OTHER_FORMS in inputs.mentioned and lines.form == "mir":
        seen = dict.fromkeys(waiting := [*names, *(head.opcode for head in lines.heads if head.opcode)])
        for opcode in map(lines.describe, waiting):
            fresh = {other: None for _, other in (opcode.forms if opcode else ()) if other not in seen}
            seen.update(fresh)
            waiting += fresh
        names = list(seen)
    return names


def _opcodes(inputs: Inputs, part: Part, needed: Collection[str] | None) -> Iterator[tuple[str, Opcode]]:
    lines = part.lines
    for name in mentioned_opcodes(inputs, lines):
        if description := lines.target.opcode(name):
            yield name, description
    stopped: dict[tuple[str, int], Diagnostic] = {}
    for name in dict.fromkeys(head.opcode for head in lines.heads if head.opcode):
        if description := lines.describe(name):
            yield name, description
            continue
        uses = inputs.with_head([head.opcode == name for head in inputs.heads])
        for function in sorted(set(inputs.functions_of("Instr", uses)).intersection(range(part.first, part.end))):
            try:
                yield name, inputs.describe(function, name, needed)
            except Undescribed as error:
                stopped.update(error.functions)
    if stopped:
        raise Undescribed(stopped)


@whole_if(ALL_OPCODES)
def opcode_property(inputs: Inputs) -> Rows:
    """Only the properties that rules ask about are listed."""
    asked = None if inputs.properties is None else frozenset(inputs.properties)
    for part in inputs.parts:
        for name, opcode in _opcodes(inputs, part, inputs.properties):
            yield from _property_rows(name, opcode.properties, asked)


@functools.lru_cache(1 << 16)
def _property_rows(name: str, properties: frozenset[str], asked: frozenset[str] | None) -> list[tuple[str, str]]:
    return [(name, property) for property in sorted(properties if asked is None else properties & asked)]


@whole_if(ALL_OPCODES)
def opcode_timing(inputs: Inputs) -> Rows:
    for part in inputs.parts:
        subtargets = (function.subtarget for function in inputs.functions[part.first : part.end])
        models = dict.fromkeys((subtarget.cpu, subtarget.model) for subtarget in subtargets)
        for name, opcode in _opcodes(inputs, part, None):
            for cpu, model in models:
                if 0 <= model < len(opcode.timings) and (timing := opcode.timings[model]):
                    yield cpu, name, *timing


@by_rows
def scheduled_cpu(inputs: Inputs) -> Rows:
    return ((function.subtarget.cpu,) for function in inputs.functions if function.subtarget.model >= 0)


# Registers


class _DescribedRegister(NamedTuple):
    """`first_unit` is added to the register's units, to keep targets apart."""

    code: int
    name: str
    register: Register
    first_unit: int


def _describe(inputs: Inputs, names: Iterable[str], target: Target) -> Iterator[_DescribedRegister]:
    first_unit = _targets(inputs).index(target) << UNIT_SHIFT
    for name in names:
        if register := target.register(name):
            yield _DescribedRegister(name_code(name), name, register, first_unit)
        elif name not in inputs.mentioned:
            raise _unknown(inputs, "register", name, target)


def _unknown(inputs: Inputs, what: str, name: str, target: Target) -> Error:
    functions = [function for function in inputs.functions if function.target is target]
    lines = ((function, line) for function in functions for line in function.order)
    places = (function.place_of(line, name) for function, line in lines if name in function.lines.part(line))
    place = next(places, Span(functions[0].file))
    if target.is_known:
        return Error.at(place, f"{target.lacks(what, name)}, and its properties are needed here; {ADD_REMEDY}")
    message = f"the properties of the {what} '{name}' are needed here, but there is no table for {target.name}"
    return Error.at(place, f"{message}; {ADD_REMEDY}")


def _named(inputs: Inputs, target: Target) -> dict[str, None]:
    """The registers that rules and operands name."""
    mentioned = (name for name in inputs.mentioned if name[0] == "$")
    tokens = (token for part in inputs.parts if part.lines.target is target for token in part.lines.tokens)
    return dict.fromkeys([*mentioned, *[token.name for token in tokens if token.kind == "physical"]])


@shared
def _registers(inputs: Inputs) -> list[_DescribedRegister]:
    return [each for target in _targets(inputs) for each in _describe(inputs, _named(inputs, target), target)]


@shared
def _related(inputs: Inputs) -> list[_DescribedRegister]:
    """Those registers, the live-ins, those in the YAML, and all their sub-registers."""
    found = []
    for target in _targets(inputs):
        level = _named(inputs, target)
        for part, listed in zip(inputs.parts, live_ins(inputs), strict=True):
            if part.lines.target is target:
                level.update(dict.fromkeys(entry.name for entry in listed.distinct))
        for function in (each for each in inputs.functions if each.target is target and each.form == "mir"):
            in_fields = (name for key in _KEYS_WITH_REGISTERS for name in header.registers_in(function, key))
            level.update(dict.fromkeys(filter(target.register, in_fields)))
        seen = set(level)
        while level:
            found += (described := list(_describe(inputs, level, target)))
            level = {name: None for whole in described for name in whole.register.parts.values() if name not in seen}
            seen.update(level)
    return found


@whole_if(ALL_REGISTERS)
def physical(inputs: Inputs) -> Rows:
    return ((code, name, register.bank, register.bits) for code, name, register, _ in _registers(inputs))


@whole_if(ALL_REGISTERS)
def unit(inputs: Inputs) -> Rows:
    return ((code, first + unit) for code, _, register, first in _registers(inputs) for unit in register.units)


@whole_if(ALL_REGISTERS)
def register_name(inputs: Inputs) -> Rows:
    return ((code, name) for code, name, _, _ in _related(inputs))


@whole_if(ALL_REGISTERS)
def reserved(inputs: Inputs) -> Rows:
    return ((code,) for code, _, register, _ in _related(inputs) if register.reserved)


@whole_if(ALL_REGISTERS)
def unit_lanes(inputs: Inputs) -> Rows:
    for code, _, register, first in _related(inputs):
        yield from ((code, first + unit, signed(lanes)) for unit, lanes in register.units.items())


@whole_if(ALL_REGISTERS)
def sub_register(inputs: Inputs) -> Rows:
    for code, _, register, _ in _related(inputs):
        yield from ((code, index, name_code(part)) for index, part in register.parts.items())


@whole_if(ALL_REGISTERS)
def super_register(inputs: Inputs) -> Rows:
    for code, name, _, first in _registers(inputs):
        wholes = _targets(inputs)[first >> UNIT_SHIFT].wholes.get(name, ())
        yield from ((code, index, name_code(whole)) for index, whole in wholes)


@by_rows
def token_preserves(inputs: Inputs) -> Rows:
    for part in inputs.parts:
        target = part.lines.target
        first_unit = _targets(inputs).index(target) << UNIT_SHIFT
        for number, token in enumerate(part.lines.tokens, part.first_token):
            if token.kind == "mask":
                yield from ((number, first_unit + unit) for unit in sorted(_preserved(inputs, token.name, target)))


@by_rows
def token_first_unit(inputs: Inputs) -> Rows:
    for part in inputs.parts:
        first_unit = _targets(inputs).index(part.lines.target) << UNIT_SHIFT
        tokens = enumerate(part.lines.tokens, part.first_token)
        yield from ((number, first_unit) for number, token in tokens if token.kind == "mask")


@by_rows
def token_halves(inputs: Inputs) -> Rows:
    for part in inputs.parts:
        for number, token in enumerate(part.lines.tokens, part.first_token):
            if token.kind == "mask":
                halved = part.lines.target.partly_preserved(token.name.lower())
                yield from ((number, name_code(name)) for name in halved)


@of_target
def mask_halves(inputs: Inputs) -> Rows:
    for target in _targets(inputs):
        for mask in target.names("mask"):
            yield from ((mask, name_code(name)) for name in target.partly_preserved(mask))


@whole_if(ALL_REGISTERS)
def mask_unit(inputs: Inputs) -> Rows:
    for position, target in enumerate(_targets(inputs)):
        first_unit = position << UNIT_SHIFT
        in_use = {unit for each in _registers(inputs) if each.first_unit == first_unit for unit in each.register.units}
        for mask in target.names("mask"):
            yield from ((mask, first_unit + unit) for unit in in_use.intersection(target.preserved_units(mask) or ()))


def _preserved(inputs: Inputs, mask: str, target: Target) -> set[int]:
    kind, bracket, listed = mask.rstrip(")").partition("(")
    if bracket:
        names = [name.strip() for name in listed.split(",") if name.strip()]
        return {unit for each in _describe(inputs, names, target) for unit in each.register.units}
    if (units := target.preserved_units(kind.lower())) is None:
        raise _unknown(inputs, "register mask", mask, target)
    return units


@whole_if(ALL_REGISTERS)
def class_member(inputs: Inputs) -> Rows:
    for code, _, register, first in _registers(inputs):
        yield from ((name, code) for name in _targets(inputs)[first >> UNIT_SHIFT].classes_of(register))


@whole_if(ALL_REGISTERS)
def constant_register(inputs: Inputs) -> Rows:
    return ((code,) for code, _, register, _ in _related(inputs) if register.is_constant)


@of_target
def subclass(inputs: Inputs) -> Rows:
    for target in _targets(inputs):
        yield from ((inner, name) for name in target.register_classes for inner in target.subclasses(name))


@of_target
def sub_register_index(inputs: Inputs) -> Rows:
    for target in _targets(inputs):
        for name, (offset, bits, lanes) in target.sub_register_indices.items():
            yield name, offset, bits, signed(lanes)


@of_target
def register_class_info(inputs: Inputs) -> Rows:
    return ((name, *info) for target in _targets(inputs) for name, info in target.register_classes.items())
