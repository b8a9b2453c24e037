"""Turns a function into steps that the interpreter of `mirlog validate` can call, a block at a time as runs reach it.

translation.py makes a Python function from what an instruction does. This module binds that to the cells that hold the
values of the instruction's operands.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..engine import Variant
from .constants import Globals
from .endings import NoModel
from .listing import Displaced, Instruction, Listing, Location, Meanings
from .translation import WORD, PlaceLayout, places_of, translate

if TYPE_CHECKING:
    from .machine import Machine

Step = Callable[["Machine", Any], int | None]
Linked = tuple[PlaceLayout, tuple[Any, ...]]

_EXITS = ("Jump", "Goto", "Stop", "Return")


class Translations:
    """The functions that have been made so far. They serve all modules."""

    def __init__(self, meanings: Meanings) -> None:
        effects = meanings.effects
        self.places = functools.cache(lambda meaning: places_of(effects[meaning]))
        self.may_exit = functools.cache(lambda meaning: any(each.branch in _EXITS for each in effects[meaning]))
        self.is_idle = functools.cache(lambda meaning: all(each.branch == "Nothing" for each in effects[meaning]))
        self.function = functools.cache(lambda meaning, shapes: translate(effects[meaning], shapes))


@dataclass(eq=False)
class Stretch:
    """Steps of which only the last may jump, and the instructions that they come from."""

    steps: list[Step] = field(default_factory=list)
    instructions: list[int] = field(default_factory=list)


class Version:
    """One version of a module, ready to run. With `singly`, each stretch has one instruction."""

    def __init__(
        self, listings: dict[str, Listing], globals: Globals, translations: Translations, singly: bool
    ) -> None:
        self.listings, self.globals, self.translations, self.singly = listings, globals, translations, singly
        self._code: dict[str, LinkedFunction] = {}

    def code(self, name: str) -> LinkedFunction:
        if name not in self._code:
            self._code[name] = LinkedFunction(self.listings[name], self)
        return self._code[name]

    def stepping(self) -> Version:
        return Version(self.listings, self.globals, self.translations, singly=True)

    def forget(self) -> None:
        self._code.clear()


class LinkedFunction:
    """One function. `origins` has the kind, the file and the word of each cell."""

    def __init__(self, listing: Listing, version: Version) -> None:
        self.listing, self._facts, self._translations = listing, listing.facts, version.translations
        self._globals, self._singly = version.globals, version.singly
        self.origins: list[tuple[str, int, int]] = []
        self._cells: dict[tuple[str, int, int], int] = {}
        self._linked: dict[Location, Linked] = {}
        self.blocks: dict[int, list[Stretch]] = {}
        self.edges: dict[tuple[int, int], list[Step]] = {}
        self.mask_cells: tuple[int, ...] = ()
        if listing.mask:
            self.mask_cells = self._link(listing.mask)[1]
        self.parameter_cells = [self.cell("value", parameter.file, 0) for parameter in listing.parameters]
        self.on_entry = self._steps(listing.on_entry)

    def cell(self, kind: str, file: int, word: int) -> int:
        origin = kind, file, word
        if origin not in self._cells:
            self._cells[origin] = len(self.origins)
            self.origins.append(origin)
        return self._cells[origin]

    def link_edge(self, edge: tuple[int, int]) -> list[Step]:
        steps = self.edges[edge] = self._steps(self._facts.on_edge.get(edge, []))
        return steps

    def link_block(self, block: int) -> list[Stretch]:
        stretches = [Stretch()]
        for instruction, meaning in self._scheduled(block):
            stretches[-1].instructions.append(instruction.number)
            if not self._translations.is_idle(meaning):
                stretches[-1].steps.append(self._step(instruction, meaning))
            if self._singly or self._translations.may_exit(meaning):
                stretches.append(Stretch())
        self.blocks[block] = [stretch for stretch in stretches if stretch.instructions]
        return self.blocks[block]

    def _scheduled(self, block: int) -> Iterator[tuple[Instruction, int]]:
        waiting = sorted(self._facts.before.get(block, ()), reverse=True)
        for instruction in [*self._facts.in_block.get(block, ()), None]:
            while waiting and (not instruction or waiting[-1][0] <= instruction.position):
                number, meaning = waiting.pop()[-1]
                yield self._facts.instructions[number], meaning
            if instruction:
                yield instruction, instruction.meaning

    def _steps(self, displaced: list[Displaced]) -> list[Step]:
        return [self._step(self._facts.instructions[number], meaning) for number, meaning in displaced]

    def _step(self, instruction: Instruction, meaning: int) -> Step:
        shapes, arguments, linked = [], [], self._linked  # type: list[PlaceLayout], list[Any], dict[Location, Linked]
        try:
            for place in self._translations.places(meaning):
                location = _located(instruction, place)
                if location not in linked:
                    linked[location] = self._link(location)
                shapes.append(linked[location][0])
                arguments += linked[location][1]
        except NoModel as missing:
            return functools.partial(_refuse, str(missing))
        return functools.partial(self._translations.function(meaning, tuple(shapes)), *arguments)

    def _link(self, location: Location) -> Linked:
        kind, file, offset, bits = location
        if kind in ("scalar", "vector"):
            words = range(offset // WORD, (offset + bits + WORD - 1) // WORD)
            cells = tuple(self.cell(kind, file, word) for word in words)
            return PlaceLayout(kind, offset % WORD, bits, any(cell in self.mask_cells for cell in cells)), cells
        if kind == "value":
            return PlaceLayout(kind, 0, bits), (self.cell(kind, file, 0),)
        if kind != "constant":
            return PlaceLayout(kind, 0, bits), (file,)
        type = self._globals.types[offset or "i64"]
        elements = type.length if type.scalar is not type else 0
        if "undef" in file:
            return PlaceLayout("partly undefined", 0, elements), (lambda machine: machine.partly_undefined(file, type),)
        return PlaceLayout(kind, 0, elements), (self._globals.constant(file, type, lambda _: None),)


def _located(instruction: Instruction, place: Variant) -> Location:
    fields: Any = place.fields
    if place.branch == "Cells":
        return tuple(fields)
    if place.branch == "Held":
        return (fields[0], (instruction.number,), 0, fields[1])
    if fields[0] >= len(instruction.operands):
        raise NoModel(f"{instruction.opcode} with so few operands")
    whole = instruction.operands[fields[0]]
    if place.branch == "Operand":
        return whole
    return (whole[0], whole[1], whole[2] + fields[1], fields[2])


def _refuse(what: str, *_: object) -> None:
    raise NoModel(what)
