"""Collects the lines that upkeep writes, so that they are scanned all at once."""

from __future__ import annotations

from typing import NamedTuple

from ..facts import Facts
from ..lines import Unreadable
from ..module import Function
from .line_edits import LineEdits, Side
from .writer import Writer


class _Line(NamedTuple):
    position: int
    text: str
    function: Function
    zone: int
    request: int


class Rewriting:
    """A line that has text from a rule comes with that rule's request, which is blamed if it cannot be read."""

    def __init__(self, facts: Facts, writer: Writer, edits: LineEdits) -> None:
        self._facts, self._writer, self.edits = facts, writer, edits
        self._replaced: list[_Line] = []
        self._inserted: list[_Line] = []
        self._scanning = self._replaced

    def _function(self, position: int) -> Function:
        return self._facts.functions[self._facts.function_at(position)]

    def replace(self, position: int, text: str, request: int = 0) -> None:
        """The text has its indentation and its newline."""
        self._replaced.append(_Line(position, text, self._function(position), 0, request))

    def insert_after(self, position: int, code: str, zone: int, request: int = 0) -> None:
        """The code gets the indentation of an instruction. Lines in one zone keep the order that they are given in."""
        function = self._function(position)
        indentation, _ = self._writer.surroundings(function, None)
        self._inserted.append(_Line(position, f"{indentation}{code}\n", function, zone, request))

    def flush(self) -> None:
        """Raises `Unreadable`."""
        line_at, origin = self._facts.index.line_at, self._writer.lines.origin
        if self._replaced:
            positions, texts, functions, _, _ = zip(*self._replaced, strict=True)
            added = self._writer.rewrite([line_at[position] for position in positions], texts, functions)
            for position, run in zip(positions, zip(*added, strict=True), strict=True):
                self.edits.put(position, Side.INSTEAD, run)
        self._scanning = self._inserted
        if self._inserted:
            positions, texts, functions, zones, _ = zip(*self._inserted, strict=True)
            added = self._writer.add(texts, functions, [origin[line_at[position]] for position in positions])
            for rank, (position, zone, first, end) in enumerate(zip(positions, zones, *added, strict=True)):
                self.edits.put(position, Side.AFTER, (first, end), zone, rank)

    def blamed(self, error: Unreadable) -> int:
        return self._scanning[error.position].request
