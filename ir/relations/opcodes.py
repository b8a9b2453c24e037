"""Builds the relations that say what a machine opcode's operands must be, which CPUs lack it, and what forms it has.

Each function that registry.py registers builds the relation of its name, which is a table that rules query.
rules/ir/target.dl says what their columns mean. The rows come from the target's table. That is large, so they cover
only the opcodes that the input or the rules name, unless the rules need all of them.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ..target import Opcode, Slot, Target, name_code
from .registry import ALL_OPCODES, Inputs, Rows, by_rows, shared, whole_if
from .target import mentioned_opcodes


class _DescribedOpcode(NamedTuple):
    """`cpus` are those of the functions in a file that uses the opcode."""

    name: str
    opcode: Opcode
    target: Target
    cpus: frozenset[str]


@shared
def _described(inputs: Inputs) -> list[_DescribedOpcode]:
    """The machine opcodes that the input or the rules name. One that no table has gets no rows."""
    found: dict[tuple[str, Target, frozenset[str]], Opcode] = {}
    for part in inputs.parts:
        lines = part.lines
        cpus = frozenset(function.subtarget.cpu for function in inputs.functions[part.first : part.end])
        used = [head.opcode for head in lines.heads] if lines.form == "mir" else []
        for name in filter(None, [*mentioned_opcodes(inputs, lines), *used]):
            if opcode := lines.target.opcode(name) or lines.describe(name):
                found[name, lines.target, cpus] = opcode
    return [_DescribedOpcode(name, opcode, target, cpus) for (name, target, cpus), opcode in found.items()]


def _slots(inputs: Inputs) -> Iterator[tuple[str, int, Slot]]:
    for name, opcode, target, _ in _described(inputs):
        yield from ((name, index, slot) for index, slot in enumerate(target.operands(opcode)))


@whole_if(ALL_OPCODES)
def opcode_arity(inputs: Inputs) -> Rows:
    return ((name, opcode.defs, opcode.operands) for name, opcode, *_ in _described(inputs))


@whole_if(ALL_OPCODES)
def opcode_operand(inputs: Inputs) -> Rows:
    return ((name, index, slot.name) for name, index, slot in _slots(inputs) if slot.name)


@whole_if(ALL_OPCODES)
def opcode_operand_type(inputs: Inputs) -> Rows:
    return ((name, index, slot.type) for name, index, slot in _slots(inputs))


@by_rows
def function_mode(inputs: Inputs) -> Rows:
    return ((number, each.target.mode(each.subtarget)) for number, each in enumerate(inputs.functions))


@whole_if(ALL_OPCODES)
def opcode_class(inputs: Inputs) -> Rows:
    for name, opcode, target, cpus in _described(inputs):
        for mode in sorted({mode for cpu in cpus for mode in target.modes(cpu)}):
            classes = (slot.register_class(mode) for slot in target.operands(opcode))
            yield from ((mode, name, index, each) for index, each in enumerate(classes) if each)


@whole_if(ALL_OPCODES)
def opcode_tie(inputs: Inputs) -> Rows:
    return ((name, index, slot.tied_to) for name, index, slot in _slots(inputs) if slot.tied_to is not None)


@whole_if(ALL_OPCODES)
def opcode_early_clobber(inputs: Inputs) -> Rows:
    return ((name, index) for name, index, slot in _slots(inputs) if slot.is_early_clobber)


@whole_if(ALL_OPCODES)
def opcode_implicit_def(inputs: Inputs) -> Rows:
    return ((name, name_code(each)) for name, opcode, *_ in _described(inputs) for each in opcode.implicit_defs)


@whole_if(ALL_OPCODES)
def opcode_implicit_use(inputs: Inputs) -> Rows:
    return ((name, name_code(each)) for name, opcode, *_ in _described(inputs) for each in opcode.implicit_uses)


@whole_if(ALL_OPCODES)
def cpu_lacks(inputs: Inputs) -> Rows:
    for name, opcode, target, cpus in _described(inputs):
        yield from ((cpu, name) for cpu in target.lacking(opcode) if cpu in cpus)


@whole_if(ALL_OPCODES)
def opcode_size(inputs: Inputs) -> Rows:
    return ((name, opcode.size) for name, opcode, *_ in _described(inputs) if opcode.size)


@whole_if(ALL_OPCODES)
def opcode_form(inputs: Inputs) -> Rows:
    return ((name, *form) for name, opcode, *_ in _described(inputs) for form in opcode.forms)
