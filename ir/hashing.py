"""Hash tables for `@kernel` functions, which are compiled to native code and so cannot use a `dict`.

`Interner` gives each distinct text a number, and `Map` leads from numbers to numbers. Both have open addressing: on a
collision, they probe the next slot.
"""

from __future__ import annotations

import copy
from array import array
from itertools import pairwise

from ..engine import kernel

_HASH_MASK = (1 << 31) - 1
_GOLDEN_RATIO = 0x9E3779B1
_MULTIPLIER = 0x01000193
_EMPTY = -1


def first_slot(hash: int, slot_count: int) -> int:
    """Scatters a hash of 31 bits over a power of two of slots."""
    return ((hash * _GOLDEN_RATIO) & 0xFFFFFFFF) * slot_count >> 32


class Interner:
    """Numbers texts from 0, each on first sight.

    To look a text up, append its bytes to `text` and call `intern`. That takes them away again if they are known.
    """

    def __init__(self) -> None:
        self.text = array("B")
        self.starts = array("q", [0])
        self.hashes = array("i")
        self.slots = array("i", [_EMPTY]) * 256

    def __len__(self) -> int:
        return len(self.hashes)

    def intern(self) -> int:
        start = self.starts[len(self.hashes)]
        end = len(self.text)
        hash = self._hash(start, end)
        slot = first_slot(hash, len(self.slots))
        while self.slots[slot] != _EMPTY:
            known = self.slots[slot]
            if self.hashes[known] == hash and self._is_spelt(known, start, end):
                del self.text[start:]
                return known
            slot = (slot + 1) & (len(self.slots) - 1)
        return self._add(slot, hash)

    def _hash(self, start: int, end: int) -> int:
        """Four bytes go in at a time, as each step has to wait for the one before."""
        text = self.text
        hash = 0
        position = start
        while position + 4 <= end:
            word = text[position] | text[position + 1] << 8 | text[position + 2] << 16 | text[position + 3] << 24
            hash = (hash * _MULTIPLIER + word + (word >> 15)) & _HASH_MASK
            position += 4
        while position < end:
            hash = (hash * _MULTIPLIER + text[position]) & _HASH_MASK
            position += 1
        return hash

    def _is_spelt(self, known: int, start: int, end: int) -> bool:
        return self.text[self.starts[known] : self.starts[known + 1]] == self.text[start:end]

    def _add(self, slot: int, hash: int) -> int:
        number = len(self.hashes)
        self.slots[slot] = number
        self.hashes.append(hash)
        self.starts.append(len(self.text))
        if 2 * len(self.hashes) > len(self.slots):
            self._spread_out()
        return number

    def _spread_out(self) -> None:
        slot_count = 4 * len(self.slots)
        del self.slots[0:]
        for _ in range(slot_count):
            self.slots.append(_EMPTY)
        for number in range(len(self.hashes)):
            slot = first_slot(self.hashes[number], slot_count)
            while self.slots[slot] != _EMPTY:
                slot = (slot + 1) & (slot_count - 1)
            self.slots[slot] = number

    def texts(self, first: int) -> list[str]:
        """The texts whose number is `first` or higher."""
        starts = self.starts[first:]
        data = self.text[starts[0] : starts[-1]].tobytes()
        text = data.decode(errors="surrogateescape")
        if len(text) == len(data):
            return [text[start - starts[0] : end - starts[0]] for start, end in pairwise(starts)]
        return [self.text[start:end].tobytes().decode(errors="surrogateescape") for start, end in pairwise(starts)]

    def copy(self) -> Interner:
        other = copy.copy(self)
        other.text = self.text[:]
        other.starts = self.starts[:]
        other.hashes = self.hashes[:]
        other.slots = self.slots[:]
        return other


class Map:
    """From numbers that are not negative to numbers. It has room for a fixed count of keys."""

    ABSENT = -1

    def __init__(self, count: int) -> None:
        slot_count = 1 << (2 * count).bit_length()
        self.keys = array("q", [_EMPTY]) * slot_count
        self.values = array("q", [Map.ABSENT]) * slot_count

    def slot(self, key: int) -> int:
        """Where a key is, or else would go."""
        slot = first_slot((key + (key >> 31) * 8191) & _HASH_MASK, len(self.keys))
        while self.keys[slot] != key and self.keys[slot] != _EMPTY:
            slot = (slot + 1) & (len(self.keys) - 1)
        return slot

    def get(self, key: int) -> int:
        return self.values[self.slot(key)]

    def put(self, key: int, value: int) -> None:
        slot = self.slot(key)
        self.keys[slot] = key
        self.values[slot] = value

    @classmethod
    def of(cls, keys: array[int], values: array[int]) -> Map:
        """A map with these entries. If a key is repeated, its first value is kept."""
        made = cls(len(keys))
        _fill(made, keys, values)
        return made

    def look_up(self, keys: array[int]) -> array[int]:
        values = array("q", [0]) * len(keys)
        _look_up(self, keys, values)
        return values


@kernel
def _fill(made: Map, keys: array[int], values: array[int]) -> None:
    for row in range(len(keys)):
        if made.get(keys[row]) == Map.ABSENT:
            made.put(keys[row], values[row])


@kernel
def _look_up(known: Map, keys: array[int], values: array[int]) -> None:
    for row in range(len(keys)):
        values[row] = known.get(keys[row])


@kernel
def has_absent(values: array[int]) -> bool:
    """Whether `Map.look_up` has missed any key. Python's `in` would make an object of each value."""
    for row in range(len(values)):  # noqa: SIM110
        if values[row] == Map.ABSENT:
            return True
    return False
