"""Builds the relations about calls in LLVM IR: their callees, attributes, arguments and operand bundles.

Each function that registry.py registers builds the relation of its name, which is a table that rules query. rules/ir
declares them. `instr_property` is here too. It has the effects that an instruction has beyond those of its opcode, such
as a call that may store, and also covers inline assembly in MIR.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from .machine import assembly_effects
from .registry import Columns, Inputs, by_columns
from .shapes import rows_by_shape

if TYPE_CHECKING:
    from ..ll.scope import Scope
    from ..ll.shapes import Shape


@by_columns
def instr_property(inputs: Inputs) -> Columns:
    def properties(shape: Shape, scope: Scope) -> Iterable[tuple[str]]:
        from ..ll.effects import effects

        return ((name,) for name in sorted(effects(shape, scope)))

    of_llvm_ir, of_assembly = rows_by_shape(inputs, properties), list(assembly_effects(inputs))
    if not of_assembly:
        return of_llvm_ir
    return list(zip(*of_assembly, *zip(*of_llvm_ir, strict=True), strict=True))


@by_columns
def ll_callee(inputs: Inputs) -> Columns:
    return rows_by_shape(inputs, lambda shape, _: [(shape.callee_name,)] if shape.callee else [])


@by_columns
def callee_attribute(inputs: Inputs) -> Columns:
    def attributes(shape: Shape, scope: Scope) -> Iterable[tuple[str, str]]:
        from ..ll.effects import callee_attributes

        return callee_attributes(shape, scope).items()

    return rows_by_shape(inputs, attributes)


@by_columns
def argument_span(inputs: Inputs) -> Columns:
    def span(shape: Shape, _: Scope) -> Iterable[tuple[int, int]]:
        if end := shape.parsed.arguments_end:
            yield shape.result_count + 1, end - shape.parsed.defs - 1

    return rows_by_shape(inputs, span)


@by_columns
def bundle_span(inputs: Inputs) -> Columns:
    def spans(shape: Shape, _: Scope) -> Iterable[tuple[str, int, int]]:
        return ((tag, shape.is_unnamed + operands.start, len(operands)) for tag, operands in shape.parsed.bundles)

    return rows_by_shape(inputs, spans)


@by_columns
def destination_start(inputs: Inputs) -> Columns:
    def start(shape: Shape, _: Scope) -> Iterable[tuple[int]]:
        if shape.opcode in ("invoke", "callbr"):
            yield (shape.is_unnamed + shape.parsed.inputs_end(),)

    return rows_by_shape(inputs, start)


@by_columns
def listed_operand(inputs: Inputs) -> Columns:
    def leads(shape: Shape, _: Scope) -> Iterable[tuple[int, str]]:
        parsed = shape.parsed
        end = len(parsed.operands) if shape.opcode == "getelementptr" else parsed.arguments_end
        for position in range(parsed.defs + 1, end):
            lead = shape.text[parsed.lead_starts[position] : parsed.operands[position].start]
            yield shape.is_unnamed + position, lead

    return rows_by_shape(inputs, leads)
