"""Collects insertions, replacements and deletions of lines, and applies them all at once.

The code that applies a pass's edits, such as drafting.py and upkeep.py, changes the bodies of functions through this.

A function is a list of rows in the table of ir/lines.py, so this builds a new list and copies no text. Edits name
positions in the old list, so none disturbs another. Those at one position are sorted by the kind of line (`Zone`), and
then by a tier and a rank that the caller gives.
"""

from __future__ import annotations

import dataclasses
from array import array
from collections.abc import Iterable, Sequence
from itertools import repeat

from ...engine import kernel
from ..facts import Facts
from ..index import Index, traits_at
from ..lines import Added, Kind, Lines
from ..module import Function
from ..tokens import HeadTrait

Run = tuple[int, int]
"""The lines from one up to another in the table of lines."""

NOTHING: Run = (0, 0)


class LineSlot:
    """Each position has three slots."""

    BEFORE, INSTEAD, AFTER, COUNT = range(4)


class Zone:
    """What goes first if different things go into one slot."""

    LIST, PHI, CODE, LATER_CODE, COMMENT, SPLIT, NEW_BLOCK = range(7)


def slot(position: int, side: int) -> int:
    return LineSlot.COUNT * position + side


Entry = tuple[int, int, int, int, int, int]
"""A slot, a zone, a tier and a rank, by which entries sort, and then a run."""


class LineEdits:
    def __init__(self, facts: Facts, lines: Lines) -> None:
        """`lines` has those of the functions, and the new ones."""
        self._facts, self._lines = facts, lines
        self.entries: list[Entry] = []

    def put(self, position: int, side: int, run: Run, zone: int = Zone.CODE, tier: int = 0, rank: int = 0) -> None:
        """Whatever is put `INSTEAD` of a line takes that away."""
        self.entries.append((LineSlot.COUNT * position + side, zone, tier, rank, *run))

    def put_all(self, positions: Iterable[int], side: int, added: Added, zones: Iterable[int]) -> None:
        """Put a run at each position. Those in one slot and zone keep their order."""
        slots = [LineSlot.COUNT * position + side for position in positions]
        self.entries += zip(slots, zones, range(len(slots)), repeat(0), *added, strict=False)

    def drop(self, positions: Iterable[int]) -> None:
        self.entries += zip(map(slot, positions, repeat(LineSlot.INSTEAD)), *[repeat(0)] * 5, strict=False)

    def functions(self, numbers: Iterable[int]) -> list[Function]:
        """Some of the functions, as they are once the edits are made."""
        olds = [(number, self._facts.functions[number]) for number in numbers]
        if not self.entries:
            return [old if old.lines is self._lines else dataclasses.replace(old, lines=self._lines) for _, old in olds]
        self.entries.sort()
        slots, _, _, _, firsts, ends = (array("q", column) for column in zip(*self.entries, strict=True))
        order, starts = array("i"), array("q", [0])
        _assemble(self._facts.index, slots, firsts, ends, order, starts)
        return [
            dataclasses.replace(old, lines=self._lines, order=order[starts[number] : starts[number + 1]])
            for number, old in olds
        ]

    def block_starts(self, blocks: Sequence[int]) -> array[int]:
        """The position behind which each block's new first instruction goes. In LLVM IR that is behind the PHIs."""
        positions = array("q")
        _find_starts(self._facts.index, self._lines, self._lines.form == "ll", array("q", blocks), positions)
        return positions

    def block_ends(self, blocks: Sequence[int]) -> array[int]:
        """The same for a new last instruction. In LLVM IR that goes before the terminator."""
        positions = array("q")
        _find_ends(self._facts.index, self._lines, self._lines.form == "ll", array("q", blocks), positions)
        return positions


@kernel
def _assemble(
    index: Index, slots: array[int], firsts: array[int], ends: array[int], order: array[int], starts: array[int]
) -> None:
    """The slots are sorted. The lines between them are copied in one piece."""
    entry = 0
    for function in range(len(index.first_position) - 1):
        done = index.first_position[function]
        end = index.first_position[function + 1]
        while entry < len(slots) and slots[entry] // LineSlot.COUNT < end:
            position = slots[entry] // LineSlot.COUNT
            side = slots[entry] % LineSlot.COUNT
            kept_end = position + 1 if side == LineSlot.AFTER else position
            if done < kept_end:
                order.extend(index.line_at[done:kept_end])
            done = max(done, position if side == LineSlot.BEFORE else position + 1)
            for line in range(firsts[entry], ends[entry]):
                order.append(line)
            entry += 1
        order.extend(index.line_at[done:end])
        starts.append(len(order))


@kernel
def _find_starts(index: Index, lines: Lines, is_ll: bool, blocks: array[int], positions: array[int]) -> None:
    for row in range(len(blocks)):
        block = blocks[row]
        first = index.first_instruction[block]
        end = index.first_instruction[block + 1]
        if is_ll:
            position = index.block_start[block]
            while first < end and _must_lead(traits_at(index, lines, index.position[first])):
                position = index.position[first]
                first += 1
            positions.append(position)
        else:
            positions.append(index.position[first] - 1 if first < end else _last_position(index, lines, block))


def _must_lead(traits: int) -> bool:
    """A PHI or an exception pad comes before all else."""
    return traits & (HeadTrait.PHI | HeadTrait.PAD) != 0 and not traits & HeadTrait.BARRIER


@kernel
def _find_ends(index: Index, lines: Lines, is_ll: bool, blocks: array[int], positions: array[int]) -> None:
    for row in range(len(blocks)):
        position = _last_position(index, lines, blocks[row])
        is_instruction = lines.kind[index.line_at[position]] == Kind.INSTRUCTION
        if is_ll and is_instruction and traits_at(index, lines, position) & HeadTrait.BARRIER:
            position -= 1
        positions.append(position)


def _last_position(index: Index, lines: Lines, block: int) -> int:
    """That of a block's last line that is no comment and not blank."""
    position = index.block_end[block] - 1
    while lines.kind[index.line_at[position]] == Kind.OTHER:
        position -= 1
    return position


@kernel
def are_alike(lines: Lines, old: array[int], new: array[int]) -> bool:
    """Whether two lists of lines have the same text and the same marks."""
    if len(old) != len(new):
        return False
    for position in range(len(old)):
        first = old[position]
        second = new[position]
        if first != second and not (lines.marks[first] == lines.marks[second] and _read_alike(lines, first, second)):
            return False
    return True


def _read_alike(lines: Lines, first: int, second: int) -> bool:
    start = lines.start
    return lines.text[start[first] : start[first + 1]] == lines.text[start[second] : start[second + 1]]


@kernel
def set_marks(lines: Lines, firsts: array[int], ends: array[int], marks: array[int]) -> None:
    """Give the lines of each run a set of marks."""
    for run in range(len(firsts)):
        for line in range(firsts[run], ends[run]):
            lines.marks[line] = marks[run]
