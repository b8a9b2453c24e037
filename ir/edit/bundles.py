"""Keeps the braces of MIR's bundles in place while their members change.

A bundle is written as a first instruction that ends in `{`, its other members, and a line with `}`. Rules edit
instructions and know nothing of the braces. So once drafting.py has collected a round's edits, `Bundles.mend` puts the
`{` on whichever instruction now comes first, and drops both braces if fewer than two are left.
"""

from __future__ import annotations

import bisect
from collections.abc import Iterable
from typing import TYPE_CHECKING, cast

from ..facts import Facts
from ..lines import Kind
from .line_edits import Entry, LineEdits, LineSlot, Zone, slot
from .writer import Writer

if TYPE_CHECKING:
    from .mir.writer import MachineWriter


class Bundles:
    def __init__(self, facts: Facts, writer: Writer, edits: LineEdits) -> None:
        self._facts, self._writer, self._edits, self._lines = facts, writer, edits, writer.lines

    def last_position(self, instruction: int) -> int:
        """That of an instruction, or of the closing brace if it heads a bundle."""
        line_at, position = self._facts.index.line_at, self._facts.index.position[instruction]
        if self._lines.kind[line_at[position]] == Kind.BUNDLE_START:
            while self._lines.kind[line_at[position]] != Kind.BUNDLE_END:
                position += 1
        return position

    def mend(self, dissolved: Iterable[int]) -> None:
        """`dissolved` bundles lose their members. The others get a head that opens them, or lose both braces."""
        if not (heads := dict.fromkeys(self._facts.index.bundle_head)):
            return
        entries = self._edits.entries
        entries.sort()
        dissolved, mended, done = set(dissolved), [], 0
        for head in heads:
            first, last = self._facts.index.position[head], self.last_position(head)
            start = bisect.bisect_left(entries, (slot(first, LineSlot.INSTEAD),))
            end = bisect.bisect_left(entries, (slot(last, LineSlot.AFTER),))
            if start < end:
                inside = entries[start:end]
                if head in dissolved:
                    lines = _lines_in(entry for entry in inside if entry[0] == slot(first, LineSlot.INSTEAD))
                else:
                    lines = self._with_braces(head, self._edited(first, last, inside))
                mended += entries[done:start] + _instead_of(first, last, lines)
                done = end
        entries[:] = mended + entries[done:]

    def _edited(self, first: int, last: int, entries: list[Entry]) -> list[int]:
        """The lines from one position to another, once some edits among them are made."""
        replaced = {entry[0] for entry in entries}
        kept = [
            (slot(position, LineSlot.INSTEAD), Zone.CODE, 0, 0, line, line + 1)
            for position, line in enumerate(self._facts.index.line_at[first : last + 1], first)
            if slot(position, LineSlot.INSTEAD) not in replaced
        ]
        return _lines_in(sorted(entries + kept))

    def _with_braces(self, head: int, lines: list[int]) -> list[int]:
        """The last of the lines is the closing brace."""
        members = [position for position, line in enumerate(lines) if self._lines.kind[line] >= Kind.INSTRUCTION]
        is_bundle = len(members) > 1
        if members and (self._lines.kind[first := lines[members[0]]] == Kind.BUNDLE_START) != is_bundle:
            text = cast("MachineWriter", self._writer).with_brace(first, is_bundle)
            lines[members[0]] = self._writer.rewrite([first], [text], [self._facts.function("Instr", head)]).firsts[0]
        return lines if is_bundle else lines[:-1]


def _lines_in(entries: Iterable[Entry]) -> list[int]:
    return [line for *_, first, end in entries for line in range(first, end)]


def _instead_of(first: int, last: int, lines: list[int]) -> list[Entry]:
    """The entries that put some lines in the place of those from one position to another."""
    put = [(slot(first, LineSlot.INSTEAD), Zone.CODE, 0, rank, line, line + 1) for rank, line in enumerate(lines)]
    return put + [(slot(position, LineSlot.INSTEAD), Zone.COMMENT, 0, 0, 0, 0) for position in range(first, last + 1)]
