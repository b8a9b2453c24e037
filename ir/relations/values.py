"""Builds the input relations that rules/ir/values.dl declares, which describe what only LLVM IR has.

They cover parameters, the types and names of values, attributes, metadata and constants. Each decorated function gives
the rows of the relation of its name.
"""

from __future__ import annotations

import itertools
from array import array
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, cast

from ...engine import Coded, gather
from .. import ll
from ..facts import CODE_MASK
from ..index import virtual
from ..lines import NAMED
from ..tokens import TokenTrait
from .registry import Columns, Inputs, Rows, by_columns, by_rows
from .shapes import constant_tokens, procedures, rows_by_shape

if TYPE_CHECKING:
    from ..ll.procedure import Procedure
    from ..ll.shapes import Shape


def _shapes(inputs: Inputs) -> list[Shape]:
    """Only the heads of LLVM IR's instructions are shapes."""
    return cast("list[Shape]", inputs.heads)


def _with_shape(inputs: Inputs, is_wanted: Callable[[Shape], object]) -> array[int]:
    return inputs.with_head([head.is_shape and bool(is_wanted(head)) for head in _shapes(inputs)])


def _statements(inputs: Inputs, is_wanted: Callable[[Shape], object]) -> Iterator[tuple[int, Shape, Procedure]]:
    instructions = _with_shape(inputs, is_wanted)
    shapes = Coded(_shapes(inputs), gather(inputs.index.head, instructions))
    functions = Coded(inputs.functions, inputs.functions_of("Instr", instructions))
    return zip(instructions, shapes, functions, strict=True)


def _field(inputs: Inputs, is_wanted: Callable[[Shape], object], field: Callable[[Shape], str]) -> Columns:
    """A text for each instruction whose shape is wanted."""
    texts = [field(head) if head.is_shape and is_wanted(head) else "" for head in _shapes(inputs)]
    instructions = inputs.with_head(list(map(bool, texts)))
    return instructions, Coded(texts, gather(inputs.index.head, instructions))


# Functions


@by_rows
def return_type(inputs: Inputs) -> Rows:
    return ((number, function.return_type) for number, function in procedures(inputs))


@by_rows
def parameter(inputs: Inputs) -> Rows:
    for number, function in procedures(inputs):
        for index, each in enumerate(function.parameters):
            yield virtual(number, each.code), number, index, each.type


@by_rows
def parameter_attribute(inputs: Inputs) -> Rows:
    for number, function in procedures(inputs):
        for each in function.parameters:
            yield from ((virtual(number, each.code), *pair) for pair in each.attributes.items())


@by_columns
def value_name(inputs: Inputs) -> Columns:
    functions = dict(procedures(inputs))
    results = inputs.select(TokenTrait.VIRTUAL | TokenTrait.DEFINES).key if functions else ()
    parameters = (value for value, *_ in parameter(inputs))
    named = [value for value in itertools.chain(parameters, results) if value & NAMED]
    names = {virtual(number, 0): function.lines.names() for number, function in functions.items()}
    named = [value for value in named if value & ~CODE_MASK in names]
    return named, [names[value & ~CODE_MASK][(value & CODE_MASK) - NAMED] for value in named]


@by_rows
def function_metadata(inputs: Inputs) -> Rows:
    for number, function in procedures(inputs):
        for name, node in function.annotations.items():
            yield from ((number, name, *item) for item in enumerate(function.outside.items(node)))


# Instructions


@by_columns
def result_type(inputs: Inputs) -> Columns:
    types: list[str] = []
    for part in inputs.parts:
        shapes = _shapes(inputs)[part.first_head :][: len(part.lines.heads)]
        if part.lines.form != "ll":
            types += [""] * len(shapes)
            continue
        members = cast("Procedure", inputs.functions[part.first]).outside.members
        for shape in shapes:
            if shape.opcode == "extractvalue" and shape.is_whole:
                types.append(shape.member_type(members))
            else:
                types.append("" if shape.result == "void" else shape.result)
    distinct = {type: position for position, type in enumerate(dict.fromkeys(types))}
    instructions = inputs.with_head(list(map(bool, types)))
    by_head = array("q", map(distinct.__getitem__, types))
    return instructions, Coded(list(distinct), gather(by_head, gather(inputs.index.head, instructions)))


@by_columns
def element_type(inputs: Inputs) -> Columns:
    return _field(inputs, lambda shape: shape.opcode in ("alloca", "getelementptr"), lambda shape: shape.parsed.stated)


@by_columns
def predicate(inputs: Inputs) -> Columns:
    return _field(inputs, lambda shape: shape.is_whole, lambda shape: shape.parsed.predicate)


@by_columns
def instr_attribute(inputs: Inputs) -> Columns:
    return rows_by_shape(inputs, lambda shape, scope: scope.expanded(shape.parsed.attributes).items())


@by_rows
def branch_weight(inputs: Inputs) -> Rows:
    for block in inputs.edges.weighted:
        terminator = inputs.members("Instr", block)[-1]
        weights = inputs.function("Block", block).branch_weights(inputs.index.line(terminator))
        yield from ((terminator, index, weight) for index, (_, weight) in enumerate(weights))


# Operands


@by_columns
def source_type(inputs: Inputs) -> Columns:
    numbers: list[int] = []
    types: list[str] = []
    by_head = [head.types if head.is_shape else [] for head in _shapes(inputs)]
    for number, _ in procedures(inputs):
        within = inputs.within(number, "Instr")
        stated = list(itertools.chain.from_iterable(Coded(by_head, inputs.index.head[within.start : within.stop])))
        numbers += itertools.compress(inputs.within(number, "Operand"), stated)
        types += filter(None, stated)
    return numbers, types


@by_rows
def operand_metadata(inputs: Inputs) -> Rows:
    for number, shape, function in _statements(inputs, lambda shape: shape.opcode == "call" and "!" in shape.text):
        for operand, token in zip(inputs.members("Operand", number), shape.tokens, strict=True):
            if token.text[0] == "!":
                yield from ((operand, *item) for item in enumerate(function.outside.items(token.text)))


@by_rows
def alias_tag(inputs: Inputs) -> Rows:
    from ..ll.alias_tags import tag_path

    for number, function in procedures(inputs):
        for instruction in inputs.within(number, "Instr"):
            line, lines = inputs.index.line(instruction), function.lines
            if lines.may_be_annotated(line) and (tag := lines.annotations(line).get("tbaa")):
                yield instruction, tag_path(function.outside, tag)


@by_rows
def operand_attribute(inputs: Inputs) -> Rows:
    for number, shape, _ in _statements(inputs, lambda shape: shape.opcode in ("call", "invoke", "callbr")):
        first = inputs.index.first_operand[number] + shape.is_unnamed
        for operand, parsed in enumerate(shape.parsed.operands, first):
            yield from ((operand, *pair) for pair in parsed.attributes.items())


# Constants


@by_rows
def token_spelling(inputs: Inputs) -> Rows:
    for number, token, _ in constant_tokens(inputs):
        yield from ((number, text) for text in sorted(ll.spellings(token)))


@by_rows
def token_value(inputs: Inputs) -> Rows:
    return ((number, ll.value_key(token)) for number, token, _ in constant_tokens(inputs))
