"""Finds the changed instruction that is likely to be behind a miscompile, for the report of `mirlog validate`.

search.py has found an input on which the old and the new version of a function behave differently. This module replays
both on it, an instruction at a time, to find where the difference shows and which changes ran last before they parted.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from .changes import InstructionChanges
from .linking import Stretch, Version
from .listing import REGISTERS
from .machine import Machine, Registers
from .search import FoundDifference, Sides
from .translation import WORD


class Moment(NamedTuple):
    """An instruction that both versions have, as the old one numbers it, and the state behind it."""

    instruction: int
    lanes: Any
    values: list[Any]


class Trace:
    """A watcher. `changes` has the changed instructions that were executed, each with the moments that came before."""

    def __init__(self, version: Version, changed: dict[int, str], as_old: dict[int, int], name: str) -> None:
        self._facts, self._changed, self._as_old = version.listings[name].facts, changed, as_old
        self.moments: list[Moment] = []
        self.changes: list[tuple[int, int]] = []
        self.observers: list[int] = []
        """The instruction behind each event."""

    def __call__(self, machine: Machine, registers: Registers, stretch: Stretch) -> None:
        [number] = stretch.instructions
        self.observers += [number] * (len(machine.events) - len(self.observers))
        if number in self._changed:
            self.changes.append((len(self.moments), number))
        elif number in self._as_old and machine.lanes:
            self.moments.append(
                Moment(self._as_old[number], machine.lanes, list(self._values(machine, registers, number)))
            )

    def _values(self, machine: Machine, registers: Registers, number: int) -> Iterable[Any]:
        for kind, file, offset, _ in self._facts.instructions[number].operands:
            if kind in REGISTERS:
                content = registers.get(registers.code.cell(kind, file, offset // WORD))
                yield [content[lane] for lane in machine.lanes] if kind == "vector" and content else content


class Suspects(NamedTuple):
    """Instructions by their numbers. `old` and `new` are the last changes that ran before the versions parted."""

    old: int | None
    new: int | None
    last_shared: int | None
    old_observer: int | None


def find_suspects(sides: Sides, name: str, found: FoundDifference) -> Suspects:
    change: InstructionChanges = sides.changes[name]
    old = Trace(sides.old, change.old, {number: number for number in change.kept.values()}, name)
    new = Trace(sides.new, change.new, change.kept, name)
    for version, trace in ((sides.old, old), (sides.new, new)):
        machine = Machine(version.stepping(), found.world, found.steps)
        machine.watcher = trace
        machine.run(name)
    pairs = enumerate(zip(old.moments, new.moments, strict=False))
    parting = next((position for position, (a, b) in pairs if _differ(a, b)), min(len(old.moments), len(new.moments)))
    before = [[number for position, number in trace.changes if position <= parting] for trace in (old, new)]
    event = found.difference.event
    return Suspects(
        before[0][-1] if before[0] else None,
        before[1][-1] if before[1] else None,
        old.moments[parting - 1].instruction if parting else None,
        old.observers[event] if event is not None and event < len(old.observers) else None,
    )


def _differ(old: Moment, new: Moment) -> bool:
    values = zip(old.values, new.values, strict=False)
    return old[:2] != new[:2] or any(before != after for before, after in values if before is not None)
