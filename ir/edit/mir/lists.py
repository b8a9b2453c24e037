"""Reads and writes the lists that head a block of MIR: `successors:` and `liveins:`.

An edit can make either list out of date. upkeep.py, after a round of edits, and mending.py, which corrects live-ins,
say what a list should hold. `BlockLists` finds its lines, and replaces, adds or drops them.
"""

from __future__ import annotations

import functools
import re

from ....engine import Error
from ...errors import Malformed
from ...facts import Facts
from ...lines import Kind
from ...mir import labels
from ..line_edits import Zone
from ..rewriting import Rewriting


class BlockLists:
    def __init__(self, facts: Facts, rewriting: Rewriting) -> None:
        self._facts, self._index, self._lines, self._rewriting = facts, facts.index, facts.parts[0].lines, rewriting

    def _positions(self, block: int, kind: int) -> list[int]:
        """Those of a block's lists of one kind."""
        index = self._index
        instructions = self._facts.members("Instr", block)
        end = index.position[instructions[0]] if instructions else index.block_end[block]
        return [p for p in range(index.block_start[block], end) if self._lines.kind[index.line_at[p]] == kind]

    def set(self, block: int, kind: int, text: str) -> None:
        """The first list keeps its place and its comment. Without any text, all of them go."""
        positions = self._positions(block, kind)
        self._rewriting.edits.drop(positions[1:] if text else positions)
        if text and positions:
            line = self._index.line_at[positions[0]]
            rest = self._lines.part(line, self._lines.code_end[line]).lstrip(" \t")
            comment = f" {rest}" if rest.startswith(";") else "\n"
            self._rewriting.replace(positions[0], self._lines.indentation(line) + text + comment)
        elif text:
            before = [self._index.block_start[block], *self._positions(block, Kind.SUCCESSORS)]
            self._rewriting.insert_after(before[-1], text, Zone.LIST)

    def live_ins(self, block: int) -> list[labels.LiveIn]:
        found = []
        for position in self._positions(block, Kind.LIVE_INS):
            line = self._index.line_at[position]
            try:
                found += labels.live_ins(self._lines.part(line, 0, self._lines.code_end[line]))
            except Malformed as error:
                raise Error.at(self._facts.place_at(position, error.culprit), error.message) from None
        return found

    def set_live_ins(self, block: int, entries: list[labels.LiveIn]) -> None:
        self.set(block, Kind.LIVE_INS, f"liveins: {labels.spell_live_ins(entries)}" if entries else "")


@functools.lru_cache(1 << 12)
def by_number(register: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(6), register)
