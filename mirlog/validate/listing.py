"""Finds out what each instruction of a module does, so that `mirlog validate` can run its functions.

The rules in rules/validate/, which are called a model, give each instruction its effects, such as setting a register or
jumping. This module evaluates them, and gathers the rows into a listing of each function.
"""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..api import Evaluation, Names
from ..engine import Functor, Limits, Program, Relations, Variant, display
from ..ir import Module

Effects = tuple[Variant, ...]

Location = tuple[str, Any, Any, int]
"""Where an operand's value is: a kind, and three more fields.

    "scalar", "vector"    file, offset, bits     bits of a register
    "value"               file, 0, elements      a value of LLVM IR; one that is no vector has 0 elements
    "undefined"           0, 0, bits             a register whose value does not matter
    "number"              number, 0, 0
    "constant"            text, type, 0          a constant of LLVM IR
    "block"               block, 0, 0
"""

REGISTERS = ("scalar", "vector", "value")

_NOWHERE: Location = ("undefined", 0, 0, 0)


class Meanings:
    """Numbers the distinct sets of effects. A few thousand of them serve all the instructions of a corpus."""

    def __init__(self) -> None:
        self.effects: list[Effects] = []
        self._numbers: dict[frozenset[Variant], int] = {}

    def number(self, effects: frozenset[Variant]) -> int:
        if effects not in self._numbers:
            self._numbers[effects] = len(self.effects)
            self.effects.append(tuple(sorted(effects, key=repr)))
        return self._numbers[effects]


class Instruction(NamedTuple):
    """`number` is its Instr, and `meaning` the number of its effects."""

    number: int
    block: int
    position: int
    opcode: str
    meaning: int
    operands: tuple[Location, ...]


class Displaced(NamedTuple):
    """Effects of an instruction that happen somewhere else."""

    instruction: int
    meaning: int


class ModelParameter(NamedTuple):
    file: int
    name: str
    type: str
    promises: dict[str, str]


@dataclass
class ModelFacts:
    """What the listings of one module share. Instructions and blocks have the numbers that rules know them by."""

    names: Names
    instructions: dict[int, Instruction] = field(default_factory=dict)
    in_block: dict[int, list[Instruction]] = field(default_factory=lambda: defaultdict(list))
    falls: dict[int, int] = field(default_factory=dict)
    before: dict[int, list[tuple[int, int, Displaced]]] = field(default_factory=lambda: defaultdict(list))
    """For each block, with the position and the rank of each."""
    on_edge: dict[tuple[int, int], list[Displaced]] = field(default_factory=lambda: defaultdict(list))
    doubts: dict[tuple[int, str], list[str]] = field(default_factory=dict)
    alias_doubts: set[str] = field(default_factory=set)
    tag_doubts: set[str] = field(default_factory=set)
    input_registers: dict[tuple[int, int], str] = field(default_factory=dict)


@dataclass
class Listing:
    """One version of a function. `mask` is where its active lanes are kept, if it has more than one."""

    name: str
    facts: ModelFacts
    blocks: list[int] = field(default_factory=list)
    parameters: list[ModelParameter] = field(default_factory=list)
    on_entry: list[Displaced] = field(default_factory=list)
    live_ins: set[str] = field(default_factory=set)
    lanes: int = 1
    mask: Location | None = None
    unfit: str = ""

    def instructions(self) -> list[Instruction]:
        return [each for block in self.blocks for each in self.facts.in_block.get(block, ())]


class Model(NamedTuple):
    program: Program
    meanings: Meanings
    limits: Limits

    def listings(self, module: Module, wanted: Sequence[str], functors: Mapping[str, Functor]) -> dict[str, Listing]:
        by_name = {function.name: function for function in module.functions}
        evaluation = Evaluation(self.program, [by_name[name] for name in wanted], functors, self.limits)
        facts = ModelFacts(evaluation.names)
        listings = [Listing(name, facts) for name in wanted]
        with evaluation.database as relations:
            _ListingReader(self, relations).fill(facts, listings)
        return {listing.name: listing for listing in listings}


class _ListingReader:
    def __init__(self, model: Model, relations: Relations) -> None:
        self._meanings, self._relations = model.meanings, relations
        outputs = (each.relation for each in model.program.schema.transfers if each.kind == "output")
        self._outputs = {display(name).removeprefix("machine."): name for name in outputs}

    def _columns(self, name: str) -> list[Sequence[Any]]:
        """Symbols are decoded. Effects stay words, which are equal where the effects are."""
        types = self._relations.types(self._outputs[name])
        words = self._relations.words(self._outputs[name])
        columns: list[Any] = [words[position :: len(types)].tolist() for position in range(len(types))]
        for position, type in enumerate(types):
            if type.kind == "symbol":
                distinct = list(set(columns[position]))
                texts = dict(zip(distinct, self._relations.values.decode(distinct, type), strict=True))
                columns[position] = list(map(texts.__getitem__, columns[position]))
        return columns

    def _rows(self, name: str) -> Iterator[Any]:
        return zip(*self._columns(name), strict=True)

    def _grouped_effects(self, name: str) -> dict[Any, int]:
        """The meaning that the last column has, for each value of the others."""
        *keys, words = self._columns(name)
        groups = defaultdict(list)
        for key, word in zip(zip(*keys, strict=True) if len(keys) > 1 else keys[0], words, strict=True):
            groups[key].append(word)
        distinct = list(set(words))
        type = self._relations.types(self._outputs[name])[-1]
        effects: dict[int, Any] = dict(zip(distinct, self._relations.values.decode(distinct, type), strict=True))
        sets = list(map(tuple, groups.values()))
        numbers = {each: self._meanings.number(frozenset(map(effects.__getitem__, each))) for each in set(sets)}
        return dict(zip(groups, map(numbers.__getitem__, sets), strict=True))

    def fill(self, facts: ModelFacts, listings: list[Listing]) -> None:
        owners = dict(sorted(self._rows("blocks")))
        for block, function in owners.items():
            listings[function].blocks.append(block)
        for function, reason in sorted(self._rows("unfit")):
            listings[function].unfit = reason
        if all(listing.unfit for listing in listings):
            return
        self._fill_instructions(facts)
        facts.falls.update(self._rows("falls"))
        for number, change, reason in self._rows("doubt"):
            facts.doubts.setdefault((number, change), []).append(reason)
        facts.alias_doubts.update(*self._columns("alias_doubt"))
        facts.tag_doubts.update(*self._columns("tag_doubt"))
        facts.input_registers.update(
            ((file, offset), name) for file, offset, name in sorted(self._rows("input_register"))
        )
        for (number, block, position, rank), meaning in sorted(self._grouped_effects("effect_before").items()):
            facts.before[block].append((position, rank, Displaced(number, meaning)))
        for (number, *edge), meaning in sorted(self._grouped_effects("effect_on_edge").items()):
            facts.on_edge[edge[0], edge[1]].append(Displaced(number, meaning))
        for number, meaning in sorted(self._grouped_effects("effect_on_entry").items()):
            listings[owners[facts.instructions[number].block]].on_entry.append(Displaced(number, meaning))
        for function, lanes, file, offset in self._rows("lane_mask"):
            listings[function].lanes, listings[function].mask = lanes, ("scalar", file, offset, lanes)
        for function, name in self._rows("live_in"):
            listings[function].live_ins.add(name)
        promises: dict[int, dict[str, str]] = defaultdict(dict)
        for file, name, argument in self._rows("argument_promise"):
            promises[file][name] = argument
        for function, _, file, name, type in sorted(self._rows("argument")):
            listings[function].parameters.append(ModelParameter(file, name, type, promises[file]))

    def _fill_instructions(self, facts: ModelFacts) -> None:
        listed = sorted(self._rows("listed"))
        locations = [_NOWHERE] * max((first + count for *_, first, count in listed), default=0)
        shared: dict[Location, Location] = {}
        operands, *fields = self._columns("location")
        for operand, location in zip(operands, zip(*fields, strict=True), strict=True):
            if operand < len(locations):
                locations[operand] = shared.setdefault(location, location)
        for operand, type, text in self._rows("constant"):
            if operand < len(locations):
                locations[operand] = ("constant", text, type, 0) if type else _symbol(text)
        meanings, nothing = self._grouped_effects("effect"), self._meanings.number(frozenset())
        for number, block, position, opcode, first, count in listed:
            own = tuple(locations[first : first + count])
            facts.instructions[number] = each = Instruction(
                number, block, position, opcode, meanings.get(number, nothing), own
            )
            facts.in_block[block].append(each)


def _symbol(text: str) -> Location:
    """A symbol of MIR stands for some fixed number."""
    return ("number", zlib.crc32(text.encode(errors="replace")), 0, 0)
