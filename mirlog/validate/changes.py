"""Finds the instructions that differ between two versions of a function, whatever its registers are called.

`mirlog validate` steers its runs toward those instructions, and reports how many of them it has reached.
"""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from ..api import matching_runs
from .listing import REGISTERS, Instruction, Listing, Location

_FIRST_VIRTUAL_FILE = 1 << 32
_MOST_UNMATCHED = 0.1
"""If a larger share of the old instructions has no equal, then registers may have been renamed."""

Pairs = list[tuple[int, int]]


class InstructionChanges(NamedTuple):
    """`old` and `new` have the instructions that are "removed", "added", "edited" or "moved". `kept` pairs the rest."""

    old: dict[int, str]
    new: dict[int, str]
    kept: dict[int, int]


def find_change(old_listing: Listing, new_listing: Listing) -> InstructionChanges:
    old, new = old_listing.instructions(), new_listing.instructions()
    before, after = _Spelling({}).all(old), _Spelling({}).all(new)

    def unmatched(spelt: list[Hashable]) -> int:
        known = set(spelt)
        return sum(each not in known for each in before)

    if unmatched(after) > _MOST_UNMATCHED * len(before):
        pairs = _aligned(_Spelling(None).all(old), _Spelling(None).all(new))
        renamed = _Spelling(_renaming((old[i], new[j]) for i, j in pairs)).all(new)
        after = min(renamed, after, key=unmatched)
    pairs = _aligned(before, after)
    change = InstructionChanges({each.number: "removed" for each in old}, {each.number: "added" for each in new}, {})

    def mark(i: int, j: int, status: str) -> None:
        change.old[old[i].number] = change.new[new[j].number] = status

    blocks = _corresponding_blocks(old, new, pairs)
    for i, j in pairs:
        if _targets(old[i], {}) != _targets(new[j], blocks):
            mark(i, j, "edited")
        else:
            change.kept[new[j].number] = old[i].number
            del change.old[old[i].number], change.new[new[j].number]

    def left(instructions: list[Instruction], statuses: dict[int, str], positions: range) -> list[int]:
        return [each for each in positions if statuses.get(instructions[each].number) in ("removed", "added")]

    lost, gained = left(old, change.old, range(len(old))), left(new, change.new, range(len(new)))
    for i, j in _equal_pairs([(before[i], i) for i in lost], [(after[j], j) for j in gained]):
        mark(i, j, "moved")
    for (i, j), (next_i, next_j) in pairwise([(-1, -1), *pairs, (len(old), len(new))]):
        if next_i - i > 1 and next_j - j > 1:
            lost, gained = left(old, change.old, range(i + 1, next_i)), left(new, change.new, range(j + 1, next_j))
            for each in _equal_pairs([(_outline(old[n]), n) for n in lost], [(_outline(new[n]), n) for n in gained]):
                mark(*each, "edited")
    return change


class _Spelling(dict[Location, Hashable]):
    """How operands compare. Blocks are left out. `names` renames virtual registers, and None leaves those out too."""

    def __init__(self, names: dict[int, int] | None) -> None:
        self._names = names

    def __missing__(self, location: Location) -> Hashable:
        kind, file, offset, bits = location
        if kind == "block":
            file = 0
        elif _is_virtual(location):
            file = 0 if self._names is None else self._names.get(file, (file,)) if self._names else file
        self[location] = hash((kind, file, offset, bits, file == -1))  # -1 and -2 have the same hash.
        return self[location]

    def all(self, instructions: Sequence[Instruction]) -> list[Hashable]:
        spell = self.__getitem__
        return [hash((each.opcode, each.meaning, *map(spell, each.operands))) for each in instructions]


def _is_virtual(location: Location) -> bool:
    return location[0] in REGISTERS and not 0 <= location[1] < _FIRST_VIRTUAL_FILE


def _outline(instruction: Instruction) -> Hashable:
    """An instruction without its registers."""
    operands = (each for each in instruction.operands if each[0] not in (*REGISTERS, "block", "undefined"))
    return instruction.opcode, len(instruction.operands), *operands


def _aligned(old: Sequence[Hashable], new: Sequence[Hashable]) -> Pairs:
    return [(i + n, j + n) for i, j, length in sorted(matching_runs(old, new)) for n in range(length)]


def _equal_pairs(old: Iterable[tuple[Hashable, int]], new: Iterable[tuple[Hashable, int]]) -> Pairs:
    waiting: dict[Hashable, deque[int]] = defaultdict(deque)
    for key, position in old:
        waiting[key].append(position)
    return [(waiting[key].popleft(), position) for key, position in new if waiting[key]]


def _elected(votes: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    """For each new thing, the old one that it most often stands in place of. No old one is given out twice."""
    chosen, taken = {}, set()
    for (old, new), _ in Counter(votes).most_common():
        if new not in chosen and old not in taken:
            chosen[new] = old
            taken.add(old)
    return chosen


def _renaming(pairs: Iterable[tuple[Instruction, Instruction]]) -> dict[int, int]:
    operands = (both for old, new in pairs for both in zip(old.operands, new.operands, strict=False))
    return _elected((old[1], new[1]) for old, new in operands if _is_virtual(old))


def _corresponding_blocks(old: list[Instruction], new: list[Instruction], pairs: Pairs) -> dict[int, int]:
    """A block is known by its instructions, and one that has kept none by the branches that name it."""
    named = _elected(both for i, j in pairs for both in zip(_targets(old[i], {}), _targets(new[j], {}), strict=False))
    first = {new[j].block: old[i].block for i, j in reversed(pairs)}
    return {-1: -1} | named | first


def _targets(instruction: Instruction, blocks: dict[int, int]) -> list[int]:
    return [blocks.get(file, -1) if blocks else file for kind, file, _, _ in instruction.operands if kind == "block"]
