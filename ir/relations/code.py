"""Builds the basic relations, which describe the functions, blocks, instructions and operands of MIR and LLVM IR.

Each function that registry.py registers builds the relation of its name, which is a table that rules query. rules/ir
declares them, and says what their columns mean. The same operand text occurs many times, so each distinct one is a
token: `operand_token` gives an operand's token, and the `token_` relations describe each token once.
"""

from __future__ import annotations

import bisect
import itertools
import re
from array import array
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any, NamedTuple

from ...engine import Coded, Error, gather
from .. import index as kernels
from ..debug_lines import debug_instructions
from ..errors import Malformed
from ..facts import CODE_MASK
from ..hashing import Interner, Map, has_absent
from ..index import Part, counting, virtual
from ..lines import Kind
from ..mir import header, labels
from ..mir.operands import integer
from ..mir.scanner import scan_live_ins
from ..module import Function
from ..tokens import Token, TokenTrait
from .registry import Columns, Inputs, Rows, by_columns, by_rows, shared, spread

_TIE = re.compile(r"tied-def\s+([0-9]{1,9})")


def _all(inputs: Inputs, kind: str) -> array[int]:
    return counting(0, inputs.count(kind), "q")


def machine_functions(inputs: Inputs) -> Iterator[tuple[int, Function]]:
    return ((number, function) for number, function in enumerate(inputs.functions) if function.form == "mir")


# Functions


@by_rows
def function(inputs: Inputs) -> Rows:
    return ((number, each.name) for number, each in enumerate(inputs.functions))


@by_rows
def function_form(inputs: Inputs) -> Rows:
    return ((number, each.form) for number, each in enumerate(inputs.functions))


@by_rows
def function_target(inputs: Inputs) -> Rows:
    return ((number, each.target.name, each.subtarget.cpu) for number, each in enumerate(inputs.functions))


@by_columns
def function_feature(inputs: Inputs) -> Columns:
    """Most functions have the same hundred features, so the names are listed once for each CPU."""
    names: list[str] = []
    spans: dict[tuple[str, ...], array[int]] = {}
    functions, positions = array("q"), array("q")
    for number, each in enumerate(inputs.functions):
        features = each.subtarget.features
        if features not in spans:
            spans[features] = array("q", range(len(names), len(names) + len(features)))
            names += features
        functions += array("q", [number]) * len(features)
        positions += spans[features]
    return functions, Coded(names, positions)


@by_rows
def calling_convention(inputs: Inputs) -> Rows:
    return ((number, each.definition.calling_convention or "ccc") for number, each in enumerate(inputs.functions))


@by_rows
def function_attribute(inputs: Inputs) -> Rows:
    for number, each in enumerate(inputs.functions):
        yield from ((number, name, value) for name, value in each.definition.attributes.items())


@by_rows
def function_field(inputs: Inputs) -> Rows:
    return ((number, *field) for number, each in machine_functions(inputs) for field in header.fields(each))


# Blocks


@by_columns
def block_range(inputs: Inputs) -> Columns:
    return _all(inputs, "Function"), inputs.index.first_block[:-1], inputs.index.first_block[1:]


@by_columns
def block_number(inputs: Inputs) -> Columns:
    return _all(inputs, "Block"), inputs.index.block_code


def _blocks_in(inputs: Inputs, part: Part) -> range:
    return range(inputs.index.first_block[part.first], inputs.index.first_block[part.end])


@by_columns
def block_label(inputs: Inputs) -> Columns:
    texts: list[str] = []
    for part in inputs.parts:
        blocks = _blocks_in(inputs, part)
        texts += map(part.lines.label, inputs.index.block_code[blocks.start : blocks.stop])
    return _all(inputs, "Block"), texts


def _machine_labels(inputs: Inputs) -> Iterator[tuple[int, str]]:
    index = inputs.index
    for part in inputs.parts:
        for block in _blocks_in(inputs, part) if part.lines.form == "mir" else ():
            yield block, part.lines.part(index.line_at[index.block_start[block]])


@by_rows
def label_name(inputs: Inputs) -> Rows:
    return ((block, name) for block, label in _machine_labels(inputs) if (name := labels.label_name(label)))


@by_rows
def label_attribute(inputs: Inputs) -> Rows:
    for part in (part for part in inputs.parts if part.lines.form == "mir"):
        blocks = array("q")
        kernels.find_labels_with_brackets(inputs.index, part, blocks)
        for block in blocks:
            yield from ((block, name) for name in labels.label_attributes(part.lines.part(inputs.label_line(block))))


@by_columns
def successor(inputs: Inputs) -> Columns:
    edges = inputs.require_edges()
    return edges.source, edges.target, edges.rank, edges.probability


@by_columns
def former_edge(inputs: Inputs) -> Columns:
    edges, (numbers, _) = inputs.former.require_edges(), inputs.former_blocks
    return gather(numbers, edges.source), gather(numbers, edges.target)


@by_columns
def open_ended(inputs: Inputs) -> Columns:
    return [inputs.edges.open_ended]


class LiveIns(NamedTuple):
    """The entries of one part's `liveins:`. A row has a block, and the position of one of the `distinct` entries."""

    blocks: array[int]
    positions: array[int]
    distinct: list[labels.LiveIn]


@shared
def live_ins(inputs: Inputs) -> list[LiveIns]:
    """Those of each part."""
    return [_live_ins_of(inputs, part) for part in inputs.parts]


def _live_ins_of(inputs: Inputs, part: Part) -> LiveIns:
    blocks, listing = inputs.lines_of_kind(part, Kind.LIVE_INS)
    words, owners, positions = Interner(), array("q"), array("q")
    scan_live_ins(part.lines, listing, words, owners, positions)
    distinct: list[labels.LiveIn] = []
    try:
        distinct.extend(map(labels.live_in, words.texts(0)))
    except Malformed as error:
        owner = owners[positions.index(len(distinct))]
        place = inputs.function("Block", blocks[owner]).place_of(listing[owner], error.culprit)
        raise Error.at(place, error.message) from None
    return LiveIns(gather(blocks, owners), positions, distinct)


@by_columns
def listed_live_in(inputs: Inputs) -> Columns:
    blocks, registers, lanes = array("q"), array("q"), array("q")
    for own_blocks, positions, distinct in live_ins(inputs):
        blocks += own_blocks
        registers += gather(array("q", [entry.code for entry in distinct]), positions)
        lanes += gather(array("q", [entry.lanes for entry in distinct]), positions)
    return blocks, registers, lanes


# Instructions


@by_columns
def block_span(inputs: Inputs) -> Columns:
    columns = array("q"), array("q"), array("q")
    kernels.find_spans(inputs.index, *columns)
    return columns


@by_columns
def opcode(inputs: Inputs) -> Columns:
    return _all(inputs, "Instr"), Coded([head.opcode for head in inputs.heads], inputs.index.head)


@by_columns
def instr_flags(inputs: Inputs) -> Columns:
    return _all(inputs, "Instr"), Coded([head.flags for head in inputs.heads], inputs.index.head)


@by_columns
def instr_flag(inputs: Inputs) -> Columns:
    flags = [head.flags.split() for head in inputs.heads]
    instructions = inputs.with_head(list(map(bool, flags)))
    return spread(instructions, list(Coded(flags, gather(inputs.index.head, instructions))))


@by_rows
def annotation(inputs: Inputs) -> Rows:
    for part in inputs.parts:
        instructions = array("q")
        if part.lines.form == "mir":
            kernels.find_annotated(inputs.index, part, instructions)
        else:  # Some annotations of LLVM IR are part of a shape, which a kernel cannot see.
            every = (each for number in range(part.first, part.end) for each in inputs.within(number, "Instr"))
            instructions.extend(each for each in every if part.lines.may_be_annotated(inputs.index.line(each)))
        for instruction in instructions:
            annotations = part.lines.annotations(inputs.index.line(instruction))
            yield from ((instruction, name, value) for name, value in annotations.items())


@by_columns
def marked(inputs: Inputs) -> Columns:
    names: list[str] = []
    instructions, positions = array("q"), array("q")
    for part in (part for part in inputs.parts if len(part.lines.mark_sets) > 1):
        firsts = array("q", itertools.accumulate(map(len, part.lines.mark_sets), initial=len(names)))
        names += itertools.chain.from_iterable(part.lines.mark_sets)
        kernels.find_marks(inputs.index, part, firsts, instructions, positions)
    return instructions, Coded(names, positions)


@by_columns
def debug_record(inputs: Inputs) -> Columns:
    return [debug_instructions(inputs)]


@by_columns
def bundled(inputs: Inputs) -> Columns:
    return inputs.index.bundle_member, inputs.index.bundle_head


# Operands


@by_columns
def operand_range(inputs: Inputs) -> Columns:
    return _all(inputs, "Instr"), inputs.index.first_operand[:-1], inputs.index.first_operand[1:]


@by_columns
def result_count(inputs: Inputs) -> Columns:
    index, counts = inputs.index, array("q")
    for part in inputs.parts:
        first, end = (index.first_instruction[index.first_block[function]] for function in (part.first, part.end))
        counts += gather(part.lines.result_count, gather(index.line_at, index.position[first:end]))
    return _all(inputs, "Instr"), counts


@by_columns
def operand_token(inputs: Inputs) -> Columns:
    tokens = array("q", [0]) * inputs.count("Operand")
    for part in inputs.parts:
        kernels.list_tokens(inputs.index, part, tokens)
    return _all(inputs, "Operand"), tokens


@by_columns
def operand_virtual(inputs: Inputs) -> Columns:
    operands, registers = array("q"), array("q")
    for part in inputs.parts:
        kernels.list_virtual(inputs.index, part, operands, registers)
    return operands, registers


@by_columns
def block_operand(inputs: Inputs) -> Columns:
    named, blocks = inputs.select(TokenTrait.BLOCK), inputs.named_blocks
    columns = named.operand, named.instruction, named.index, blocks
    if not has_absent(blocks):
        return columns
    exists = [block != Map.ABSENT for block in blocks]
    return [array("q", itertools.compress(column, exists)) for column in columns]


@by_columns
def operand_name(inputs: Inputs) -> Columns:
    operands, names = array("q"), []
    for traits in (TokenTrait.VIRTUAL, TokenTrait.BLOCK):
        named = inputs.select(traits)
        operands += named.operand
        for part in inputs.parts:
            spell = part.lines.name if traits == TokenTrait.VIRTUAL else part.lines.block_name
            first = bisect.bisect_left(named.operand, inputs.within(part.first, "Operand").start)
            end = bisect.bisect_left(named.operand, inputs.within(part.end - 1, "Operand").stop)
            names += list(map(spell, map(CODE_MASK.__and__, named.key[first:end])))
    return operands, names


@by_columns
def listed_class(inputs: Inputs) -> Columns:
    registers: list[int] = []
    classes: list[str] = []
    for number, each in machine_functions(inputs):
        listed = header.register_classes(each)
        registers += map(virtual(number, 0).__or__, listed)
        classes += listed.values()
    return registers, classes


@by_rows
def register_flag(inputs: Inputs) -> Rows:
    for number, each in machine_functions(inputs):
        yield from ((virtual(number, code), flag) for code, flag in header.register_flags(each))


# Tokens. A table of lines may hold some that edits have removed, but no operand leads to those.

_Build = Callable[[list[Token]], tuple[list[int], *tuple[list[Any], ...]]]
"""Gives the positions of some of the tokens that it gets, and further columns about them."""


def token_columns(inputs: Inputs, name: str, build: _Build, form: str = "") -> Columns:
    """The columns are kept from round to round, so `build` gets each token of a table just once."""
    joined: list[list[Any]] = []
    for part in (part for part in inputs.parts if form in ("", part.lines.form)):
        done, columns = part.lines.token_columns.get(name, (0, []))
        if done < len(part.lines.tokens) or not columns:
            positions, *others = build(part.lines.tokens[done:])
            fresh = [[done + position for position in positions], *others]
            columns = [[*old, *new] for old, new in itertools.zip_longest(columns, fresh, fillvalue=())]
            part.lines.token_columns[name] = len(part.lines.tokens), columns
        if part.first_token:
            columns = [[part.first_token + token for token in columns[0]], *columns[1:]]
        joined = [old + new for old, new in zip(joined, columns, strict=True)] if joined else columns
    return joined


def _token_field(inputs: Inputs, name: str, is_wanted: Callable[[Token], object], *fields: str) -> Columns:
    def build(tokens: list[Token]) -> Any:
        are_wanted = list(map(is_wanted, tokens))
        wanted = list(itertools.compress(tokens, are_wanted))
        columns = (list(map(attrgetter(field), wanted)) for field in fields)
        return list(itertools.compress(itertools.count(), are_wanted)), *columns

    return token_columns(inputs, name, build)


@by_columns
def token_physical(inputs: Inputs) -> Columns:
    return _token_field(inputs, "physical", lambda token: token.kind == "physical", "value")


@by_columns
def token_virtual(inputs: Inputs) -> Columns:
    return _token_field(inputs, "virtual", lambda token: token.kind == "virtual")


@by_columns
def token_imm(inputs: Inputs) -> Columns:
    def build(tokens: list[Token]) -> Any:
        return spread(itertools.count(), [() if value is None else (value,) for value in map(integer, tokens)])

    return token_columns(inputs, "imm", build)


@by_columns
def token_mask(inputs: Inputs) -> Columns:
    return _token_field(inputs, "mask", lambda token: token.kind == "mask")


@by_columns
def token_text(inputs: Inputs) -> Columns:
    return _token_field(inputs, "text", lambda token: not token.is_named, "name")


@by_columns
def token_sub_register(inputs: Inputs) -> Columns:
    return _token_field(inputs, "sub_register", attrgetter("sub_register"), "sub_register")


@by_columns
def token_class(inputs: Inputs) -> Columns:
    return _token_field(inputs, "class", attrgetter("register_class"), "register_class")


@by_columns
def token_flag(inputs: Inputs) -> Columns:
    def build(tokens: list[Token]) -> Any:
        return spread(itertools.count(), [token.flags for token in tokens])

    return token_columns(inputs, "flag", build)


@by_columns
def token_around_name(inputs: Inputs) -> Columns:
    def build(tokens: list[Token]) -> Any:
        splits = [token.text.partition(token.name) if token.is_named else (token.text, "", "") for token in tokens]
        return list(range(len(tokens))), [before for before, _, _ in splits], [after for _, _, after in splits]

    return token_columns(inputs, "around_name", build, "mir")


@by_columns
def token_tie(inputs: Inputs) -> Columns:
    def build(tokens: list[Token]) -> Any:
        return spread(itertools.count(), [list(map(int, _TIE.findall(token.suffix))) for token in tokens])

    return token_columns(inputs, "tie", build)
