"""The input relations that rules/ir declares, each as a list of columns. A relation is built only when asked for.

Functions, blocks, instructions and operands are numbered from 0 in layout order, across all the functions given.
"""

import functools
import itertools
import re
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any, TypeVar

from ..engine import Error
from .errors import Malformed
from .ll.model import Statement
from .mir import header, lines
from .model import NAMED, Block, Function, Instruction, Kind, Shape, Token, codes_in, instructions_in
from .vocabulary import Columns as Columns
from .vocabulary import Vocabulary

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


_NUMBERS = array("q")


def _numbers(count: int) -> "array[int]":
    """0, 1, 2 and so on. A slice of an array is much quicker to hand to the engine than a range."""
    _NUMBERS.extend(range(len(_NUMBERS), count))
    return _NUMBERS[:count]


def _column(items: Iterable[Any], attribute: str) -> list[Any]:
    return list(map(attrgetter(attribute), items))


def _spread(owners: Iterable[int], groups: Sequence[Collection[Any]]) -> Columns:
    """A row for each member of each group, with the group's owner."""
    return list(_flatten(map(itertools.repeat, owners, map(len, groups)))), list(_flatten(groups))


def virtual(function: int, code: int) -> int:
    return (function + 1) << FUNCTION_SHIFT | code


class Facts:
    """Each method that is marked as a relation builds the one of its name."""

    def __init__(self, functions: list[Function], vocabulary: Vocabulary) -> None:
        self.functions, self._vocabulary = functions, vocabulary
        self.blocks = list(_flatten(function.blocks for function in functions))
        self.first_block = [0, *itertools.accumulate(len(function.blocks) for function in functions)]
        self.first_instruction = [0, *itertools.accumulate([len(block.instructions) for block in self.blocks])]
        self.function_starts = [self.first_instruction[block] for block in self.first_block]

    @functools.cached_property
    def instructions(self) -> list[Instruction]:
        return instructions_in(self.blocks)

    @functools.cached_property
    def shapes(self) -> list[Shape]:
        return [each.shape for each in self.instructions]

    @functools.cached_property
    def opcodes(self) -> list[str]:
        return [shape.opcode for shape in self.shapes]

    @functools.cached_property
    def first_operand(self) -> list[int]:
        return [0, *itertools.accumulate([shape.count for shape in self.shapes])]

    @functools.cached_property
    def _known_tokens(self) -> Vocabulary:
        self._vocabulary.add(self.shapes)
        return self._vocabulary

    def _of_tokens(self, name: str, build: Callable[[list[Token]], Columns]) -> Columns:
        return self._known_tokens.columns(name, build)

    @functools.cached_property
    def register_names(self) -> dict[int, str]:
        """The physical registers and the named virtual ones, by their codes."""
        early = (token for function in self.functions for token in function.named_in_header())
        named = (each for each in self.instructions if each.codes and max(each.codes) >= NAMED)
        names = {code: name for each in named for code, name in zip(each.codes, each.names(), strict=True)}
        return names | {token.value: token.name for token in (*self.tokens("physical"), *early)}

    def tokens(self, kind: str) -> Sequence[Token]:
        return self._of_tokens(kind, lambda tokens: [[token for token in tokens if token.kind == kind]])[0]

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
        self.functions[function].require_edges()
        return {block.number: n for n, block in enumerate(self.functions[function].blocks, self.first_block[function])}

    def _machine(self) -> list[tuple[int, Function]]:
        return [(number, function) for number, function in enumerate(self.functions) if function.form == "mir"]

    # Functions

    @by_rows
    def function_form(self) -> Rows:
        return ((number, function.form) for number, function in enumerate(self.functions))

    @by_rows
    def function(self) -> Rows:
        return ((number, function.name) for number, function in enumerate(self.functions))

    @by_rows
    def function_target(self) -> Rows:
        return ((n, function.target.name, function.subtarget.cpu) for n, function in enumerate(self.functions))

    @by_columns
    def function_feature(self) -> Columns:
        return _spread(itertools.count(), [function.subtarget.features for function in self.functions])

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
        return ((number, *pair) for number, function in self._machine() for pair in header.fields(function))

    # Blocks

    @by_rows
    def block_range(self) -> Rows:
        return ((function, *ends) for function, ends in enumerate(itertools.pairwise(self.first_block)))

    @by_columns
    def block_number(self) -> Columns:
        return range(len(self.blocks)), [block.number for block in self.blocks]

    @by_rows
    def block_label(self) -> Rows:
        return ((number, function.label(block)) for number, function, block in self.numbered_blocks())

    @by_rows
    def label_name(self) -> Rows:
        labels = ((n, block.pieces[0]) for n, function, block in self.numbered_blocks() if function.form == "mir")
        return ((n, name) for n, label in labels if (name := lines.label_name(label)))

    @by_rows
    def label_attribute(self) -> Rows:
        labels = ((n, block.pieces[0]) for n, function, block in self.numbered_blocks() if function.form == "mir")
        return ((n, name) for n, label in labels if "(" in label.text for name in lines.label_attributes(label))

    @by_columns
    def successor(self) -> Columns:
        cells: list[int] = []
        for number, function in enumerate(self.functions):
            ids = self._block_numbers(number)
            for source, block in enumerate(function.blocks, self.first_block[number]):
                for index, edge in enumerate(block.edges):
                    cells += source, ids[edge[0]], index, edge[1]
        return [cells[column::4] for column in range(4)]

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
            for found in re.finditer(Kind.LIVE_INS, block.kinds) if Kind.LIVE_INS in block.kinds else ():
                try:
                    entries += lines.live_ins(block.pieces[found.start()])
                except Malformed as error:
                    raise Error.at(function.place(block, found.start(), error.culprit), error.message) from None
            blocks += [number] * (len(entries) - len(blocks))
        return blocks, entries

    @by_columns
    def listed_live_in(self) -> Columns:
        blocks, entries = self.live_ins
        return blocks, _column(entries, "code"), _column(entries, "lanes")

    # Instructions

    @by_columns
    def opcode(self) -> Columns:
        return _numbers(len(self.instructions)), self.opcodes

    @by_rows
    def instr_flag(self) -> Rows:
        return ((n, flag) for n, each in enumerate(self.instructions) if each.flags for flag in each.flags.split())

    @by_columns
    def instr_flags(self) -> Columns:
        return _numbers(len(self.instructions)), _column(self.instructions, "flags")

    @by_rows
    def annotation(self) -> Rows:
        for number, function, block in self.numbered_blocks():
            for index, each in enumerate(block.instructions):
                try:
                    pairs = each.shape.annotations.items() if isinstance(each, Statement) else lines.annotations(each)
                except Malformed as error:
                    place = function.place(block, block.positions()[index], error.culprit)
                    raise Error.at(place, error.message) from None
                yield from ((self.first_instruction[number] + index, *pair) for pair in pairs)

    @by_columns
    def block_span(self) -> Columns:
        firsts, filled = self.first_instruction, [n for n, block in enumerate(self.blocks) if block.instructions]
        return filled, [firsts[n] for n in filled], [firsts[n + 1] - 1 for n in filled]

    @by_columns
    def marked(self) -> Columns:
        marks = [each.marks for each in self.instructions] if any(f.body is None for f in self.functions) else []
        return _spread(itertools.compress(itertools.count(), marks), list(filter(None, marks)))

    @by_rows
    def bundled(self) -> Rows:
        for block, first in zip(self.blocks, self.first_instruction, strict=False):
            if Kind.BUNDLE_START in block.kinds:
                for bundle in re.finditer(r"H(I*)\}", kinds := re.sub("[^IH}]", "", block.kinds)):
                    head = first + bundle.start() - kinds.count("}", 0, bundle.start())
                    yield from ((head + 1 + member, head) for member in range(len(bundle[1])))

    # Operands

    @by_columns
    def operand_range(self) -> Columns:
        firsts = array("q", self.first_operand)
        return _numbers(len(self.instructions)), firsts[:-1], firsts[1:]

    @by_columns
    def operand_token(self) -> Columns:
        tokens = array("q", b"".join([shape.ids for shape in self.shapes]))
        return _numbers(len(tokens)), tokens

    @functools.cached_property
    def _is_named(self) -> bytes:
        return b"".join([shape.is_named for shape in self.shapes])

    def _named_operands(self) -> tuple[int, ...]:
        return tuple(itertools.compress(itertools.count(), self._is_named))

    @by_columns
    def operand_code(self) -> Columns:
        ends = map(self.first_operand.__getitem__, self.function_starts)
        counts = (self._is_named.count(1, *span) for span in itertools.pairwise(ends))
        owners = (array("q", [number]) * count for number, count in enumerate(counts))
        return self._named_operands(), array("q", b"".join(owners)), codes_in(self.instructions)

    @by_columns
    def operand_name(self) -> Columns:
        operands = (zip(each.shape.named, each.names(), itertools.repeat(each.shape)) for each in self.instructions)
        return self._named_operands(), [shape.token(index, name).name for index, name, shape in _flatten(operands)]

    def _token_values(self, kind: str) -> Columns:
        def build(tokens: list[Token]) -> Columns:
            some = [token for token in tokens if token.kind == kind]
            return _column(some, "id"), _column(some, "value")

        return self._of_tokens(f"{kind} values", build)

    def _token_texts(self, attribute: str) -> Columns:
        def build(tokens: list[Token]) -> Columns:
            some = list(filter(attrgetter(attribute), tokens))
            return _column(some, "id"), _column(some, attribute)

        return self._of_tokens(attribute, build)

    @by_columns
    def token_physical(self) -> Columns:
        return self._token_values("physical")

    @by_columns
    def token_virtual(self) -> Columns:
        return self._token_values("virtual")[:1]

    @by_columns
    def token_imm(self) -> Columns:
        return self._token_values("imm")

    @by_columns
    def token_block(self) -> Columns:
        return self._token_values("block")[:1]

    @by_columns
    def token_text(self) -> Columns:
        def build(tokens: list[Token]) -> Columns:
            some = [token for token in tokens if token.kind not in ("virtual", "block")]
            return _column(some, "id"), _column(some, "name")

        return self._of_tokens("texts", build)

    @by_columns
    def token_sub_register(self) -> Columns:
        return self._token_texts("sub_register")

    @by_columns
    def token_class(self) -> Columns:
        return self._token_texts("register_class")

    @by_columns
    def token_flag(self) -> Columns:
        return self._of_tokens("flags", lambda tokens: _spread(_column(tokens, "id"), _column(tokens, "flags")))

    @by_columns
    def listed_class(self) -> Columns:
        classes = {number: header.register_classes(function) for number, function in self._machine()}
        registers = (map(virtual(number, 0).__or__, listed) for number, listed in classes.items())
        return list(_flatten(registers)), list(_flatten(map(dict.values, classes.values())))

    @by_rows
    def register_flag(self) -> Rows:
        listed = ((number, header.register_flags(function)) for number, function in self._machine())
        return ((virtual(number, code), flag) for number, flags in listed for code, flag in flags)
