"""Helps an application to hand large input columns to the engine without converting each value in Python.

A `Coded` column, such as the opcode of every instruction, lists its few distinct values once, and only those are
converted. `gather` picks the items at many positions of an array, in native code if they are enough.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence
from typing import Any, overload

from ..kernels.calling import kernel


class Coded(Sequence[Any]):
    """A column with few distinct values. Each row has the position of its value among those."""

    def __init__(self, values: Sequence[Any], positions: array[int]) -> None:
        self.values, self.positions = values, positions

    def __len__(self) -> int:
        return len(self.positions)

    def __iter__(self) -> Iterator[Any]:
        return map(self.values.__getitem__, self.positions)

    @overload
    def __getitem__(self, row: int) -> Any: ...
    @overload
    def __getitem__(self, row: slice) -> Coded: ...
    def __getitem__(self, row: int | slice) -> Any:
        if isinstance(row, slice):
            return Coded(self.values, self.positions[row])
        return self.values[self.positions[row]]


_FEW = 64
"""Python picks so many items sooner than it calls a kernel."""


def gather(items: array[int], positions: array[int]) -> array[int]:
    """The items at some positions, none of which is negative."""
    if len(positions) <= _FEW:
        return array("q", map(items.__getitem__, positions))
    gathered = array("q", [0]) * len(positions)
    _gather(items, positions, gathered)
    return gathered


@kernel
def _gather(items: array[int], positions: array[int], gathered: array[int]) -> None:
    for row in range(len(positions)):
        gathered[row] = items[positions[row]]
