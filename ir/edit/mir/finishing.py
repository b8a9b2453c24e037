"""Ends a pass on MIR: checks the functions that it has changed, and updates what its edits have made out of date.

../editor.py calls `finish` after the last round of edits. ../finishing.py and review.py fail the pass if it has broken
a function, and mending.py corrects such things as `killed` flags and live-ins. This module then updates the YAML around
each body: it lists new virtual registers, clears a property such as `isSSA` that no longer holds, notes new calls in
`frameInfo`, and renumbers the entries of `callSites` and `calledGlobals`.

`refresh` does part of the mending between two rounds, for a pass whose rules read liveness or bundle headers.
"""

from __future__ import annotations

import dataclasses
import functools
import re

from ....engine import Error
from ...facts import Facts
from ...mir import header
from ...module import Function, Surroundings
from ..finishing import Finishing
from .mending import Mending
from .review import Review
from .writer import MachineWriter

_PROPERTIES = ("isSSA", "noVRegs", "noPhis")


def refresh(finishing: Finishing, writer: MachineWriter) -> list[Function]:
    """Mends flags and lists between two rounds. Nothing is refused, as a later round may repair what is broken."""
    with Review(finishing, writer.history) as review:
        review.watch_registers()
        return Mending(finishing, writer).functions(is_final=False)


def finish(finishing: Finishing, functions: list[Function], writer: MachineWriter, culprit: str) -> list[Function]:
    """Gives the finished functions. If one is broken, it raises an error that names the pass as `culprit`."""
    claims = [{name for name in _PROPERTIES if header.is_true(each.around, name)} for each in functions]
    finishing.watches_added = any(not own.isdisjoint({"isSSA", "noVRegs"}) for own in claims)
    finishing.check(culprit)
    with Review(finishing, writer.history) as review:
        review.watch_registers()
        review.refuse_unsound(culprit)
        callers = set(finishing.values("has_new_call"))
        functions = Mending(finishing, writer).functions()
        adjusting = finishing.values("adjusts_stack")
    disproved = finishing.rows("disproved") if any(claims) else []

    arounds = [header.add_registers(each.around, writer.new_classes.get(each.scope, {})) for each in functions]
    for number, name in disproved:
        if name in claims[number]:
            arounds[number] = header.clear_property(arounds[number], name)
    for number in callers:
        arounds[number] = header.note_calls(arounds[number])
    for number in adjusting:
        arounds[number] = header.edit(arounds[number], "frameInfo", _with_stack_adjusted)
    for number, around in enumerate(arounds):
        arounds[number] = _with_calls_moved(finishing.inputs, number, around, culprit)
    return [dataclasses.replace(each, around=around) for each, around in zip(functions, arounds, strict=True)]


def _with_stack_adjusted(frame_info: str) -> str:
    return re.sub(r"(adjustsStack: *)false", r"\1true", frame_info)


def _with_calls_moved(facts: Facts, number: int, around: Surroundings, culprit: str) -> Surroundings:
    """A call is known by its line in the file and its opcode, which what replaces it has too."""
    origin = facts.functions[number].lines.origin

    @functools.cache
    def places() -> dict[tuple[int, str], tuple[int, int]]:
        found: dict[tuple[int, str], tuple[int, int]] = {}
        for position, block in enumerate(facts.members("Block", number)):
            for offset, each in enumerate(facts.members("Instr", block)):
                found.setdefault((origin[facts.index.line(each)], facts.head(each).opcode), (position, offset))
        return found

    def moved(position: int, offset: int) -> tuple[int, int]:
        former = facts.former
        try:
            call = former.members("Instr", former.members("Block", number)[position])[offset]
        except IndexError:
            return position, offset
        if place := places().get((origin[former.index.line(call)], former.head(call).opcode)):
            return place
        message = f"after {culprit}, this call is gone, but 'callSites' or 'calledGlobals' lists it"
        raise Error.at(former.place("Instr", call), message)

    return header.move_calls(around, moved)
