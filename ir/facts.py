"""The input relations that rules/ir declares, each as a list of columns. A relation is built only when asked for.

Functions, blocks, instructions and operands are numbered from 0 in layout order, across all the functions given.
"""

import functools
import itertools
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any, TypeVar

from .errors import IRError, Malformed
from .mir import header, lines
from .model import Block, Function, Instruction, Kind, Token

Columns = Sequence[Sequence[Any]]
Rows = Iterable[tuple[Any, ...]]

FUNCTION_SHIFT = 40
"""A virtual register is its code, with one more than its function's number shifted up by this."""

_flatten = itertools.chain.from_iterable
T = TypeVar("T")

RELATIONS: dict[str, Callable[[Any], Columns]] = {}
"""What builds each relation, from an object of the class that defines it."""


def by_columns(build: Callable[[T], Columns]) -> Callable[[T], Columns]:
    RELATIONS[build.__name__] = build
    return build


def by_rows(build: Callable[[T], Rows]) -> Callable[[T], Rows]:
    RELATIONS[build.__name__] = lambda facts: list(zip(*build(facts), strict=True))
    return build


def _nesting(sizes: Sequence[int]) -> Columns:
    """For children of parents with these numbers of them: each child's number, its parent's, and its index there."""
    parents = _flatten(map(itertools.repeat, itertools.count(), sizes))
    return range(sum(sizes)), array("q", list(parents)), array("q", list(_flatten(map(range, sizes))))


def virtual(function: int, code: int) -> int:
    return (function + 1) << FUNCTION_SHIFT | code


class Facts:
    """Each method that is marked as a relation builds the one of its name."""

    def __init__(self, functions: list[Function]) -> None:
        self.functions = functions
        self.blocks = list(_flatten(function.blocks for function in functions))
        self.first_block = [0, *itertools.accumulate(len(function.blocks) for function in functions)]
        self.first_instruction = [0, *itertools.accumulate(len(block.instructions) for block in self.blocks)]

    @functools.cached_property
    def instructions(self) -> list[Instruction]:
        return list(_flatten(map(attrgetter("instructions"), self.blocks)))

    @functools.cached_property
    def operand_counts(self) -> list[int]:
        return list(map(len, map(attrgetter("operands"), self.instructions)))

    @functools.cached_property
    def operands(self) -> list[Token]:
        return list(_flatten(map(attrgetter("operands"), self.instructions)))

    @functools.cached_property
    def tokens(self) -> list[Token]:
        return list(dict.fromkeys(self.operands))

    @functools.cached_property
    def gone(self) -> list[tuple[int, Block]]:
        """The blocks that passes have erased, with their function. They are numbered after all the others."""
        erased = []
        for number, function in enumerate(self.functions):
            if function.former is not function.blocks:
                kept = {block.number for block in function.blocks}
                erased += [(number, block) for block in function.former if block.number not in kept]
        return erased

    def numbered_blocks(self) -> Iterator[tuple[int, Function, Block]]:
        pairs = ((function, block) for function in self.functions for block in function.blocks)
        return ((number, function, block) for number, (function, block) in enumerate(pairs))

    def _block_numbers(self, function: int) -> dict[int, int]:
        return dict(
            zip(map(attrgetter("number"), self.functions[function].blocks), itertools.count(self.first_block[function]))
        )

    # Functions

    @by_rows
    def function(self) -> Rows:
        return ((number, function.name) for number, function in enumerate(self.functions))

    @by_rows
    def function_target(self) -> Rows:
        return ((n, function.target.name, function.subtarget.cpu) for n, function in enumerate(self.functions))

    @by_rows
    def function_feature(self) -> Rows:
        return ((n, feature) for n, function in enumerate(self.functions) for feature in function.subtarget.features)

    @by_rows
    def calling_convention(self) -> Rows:
        return ((n, function.definition.calling_convention or "ccc") for n, function in enumerate(self.functions))

    @by_rows
    def function_attribute(self) -> Rows:
        return (
            (n, *pair) for n, function in enumerate(self.functions) for pair in function.definition.attributes.items()
        )

    @by_rows
    def function_field(self) -> Rows:
        return ((number, *pair) for number, function in enumerate(self.functions) for pair in header.fields(function))

    # Blocks

    @by_columns
    def block(self) -> Columns:
        return _nesting([len(function.blocks) for function in self.functions])

    @by_columns
    def block_number(self) -> Columns:
        return range(len(self.blocks)), [block.number for block in self.blocks]

    @by_rows
    def successor(self) -> Rows:
        for number, function in enumerate(self.functions):
            ids = self._block_numbers(number)
            for source, block in enumerate(function.blocks, self.first_block[number]):
                yield from ((source, ids[to], index, chance) for index, (to, chance) in enumerate(block.edges))

    @by_rows
    def former_edge(self) -> Rows:
        for number, function in enumerate(self.functions):
            ids = self._block_numbers(number)
            ids |= {block.number: n for n, (owner, block) in enumerate(self.gone, len(self.blocks)) if owner == number}
            yield from ((ids[block.number], ids[to]) for block in function.former for to, _ in block.edges)

    @functools.cached_property
    def live_ins(self) -> tuple[list[int], list[lines.LiveIn]]:
        """The entries of all `liveins:` lines, and before them the block of each."""
        blocks: list[int] = []
        entries: list[lines.LiveIn] = []
        for number, function, block in self.numbered_blocks():
            for found in re.finditer(Kind.LIVE_INS, block.kinds):
                try:
                    entries += lines.live_ins(block.pieces[found.start()])
                except Malformed as error:
                    raise IRError(function.place(block, found.start(), error.culprit), error.message) from None
            blocks += [number] * (len(entries) - len(blocks))
        return blocks, entries

    @by_columns
    def listed_live_in(self) -> Columns:
        blocks, entries = self.live_ins
        return blocks, list(map(attrgetter("code"), entries)), list(map(attrgetter("lanes"), entries))

    # Instructions

    @by_columns
    def instr(self) -> Columns:
        return _nesting([len(block.instructions) for block in self.blocks])

    @by_columns
    def opcode(self) -> Columns:
        return range(len(self.instructions)), list(map(attrgetter("opcode"), self.instructions))

    @by_rows
    def instr_flag(self) -> Rows:
        return ((n, flag) for n, each in enumerate(self.instructions) if each.flags for flag in each.flags.split())

    @by_columns
    def instr_flags(self) -> Columns:
        return range(len(self.instructions)), list(map(attrgetter("flags"), self.instructions))

    @by_rows
    def block_span(self) -> Rows:
        spans = enumerate(itertools.pairwise(self.first_instruction))
        return ((block, first, end - 1) for block, (first, end) in spans if first < end)

    @by_rows
    def marked(self) -> Rows:
        edited = (
            (block, first) for block, first in zip(self.blocks, self.first_instruction, strict=False) if block.edited
        )
        return (
            (n, mark)
            for block, first in edited
            for n, each in enumerate(block.instructions, first)
            for mark in each.marks
        )

    @by_rows
    def bundled(self) -> Rows:
        for block, first in zip(self.blocks, self.first_instruction, strict=False):
            if Kind.BUNDLE_START in block.kinds:
                for bundle in re.finditer(r"H(I*)\}", kinds := re.sub("[^IH}]", "", block.kinds)):
                    head = first + bundle.start() - kinds.count("}", 0, bundle.start())
                    yield from ((head + 1 + member, head) for member in range(len(bundle[1])))

    # Operands

    @by_columns
    def operand(self) -> Columns:
        return _nesting(self.operand_counts)

    @by_columns
    def operand_token(self) -> Columns:
        return range(len(self.operands)), list(map(attrgetter("id"), self.operands))

    def _token_values(self, kind: str) -> Rows:
        return [(token.id, token.value) for token in self.tokens if token.kind == kind]

    @by_rows
    def token_physical(self) -> Rows:
        return self._token_values("physical")

    @by_rows
    def token_virtual(self) -> Rows:
        return self._token_values("virtual")

    @by_rows
    def token_imm(self) -> Rows:
        return self._token_values("imm")

    @by_rows
    def token_block(self) -> Rows:
        return self._token_values("block")

    @by_rows
    def token_text(self) -> Rows:
        return ((token.id, token.name) for token in self.tokens)

    @by_rows
    def token_flag(self) -> Rows:
        return ((token.id, flag) for token in self.tokens for flag in token.flags)

    @by_rows
    def token_sub_register(self) -> Rows:
        return ((token.id, token.sub_register) for token in self.tokens if token.sub_register)

    @by_rows
    def token_class(self) -> Rows:
        return ((token.id, token.register_class) for token in self.tokens if token.register_class)

    def _listed_registers(self, field: str) -> Rows:
        listed = ((number, header.registers(function, field)) for number, function in enumerate(self.functions))
        return ((virtual(number, code), value) for number, entries in listed for code, value in entries)

    @by_rows
    def listed_class(self) -> Rows:
        return self._listed_registers("class")

    @by_rows
    def register_flag(self) -> Rows:
        return self._listed_registers("flags")
