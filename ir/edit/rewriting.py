"""Collects the text of lines that the editor replaces or inserts while it mends a function, such as branches and PHIs.

The editor applies the edits that a pass asks for. Once it has changed the instructions, upkeep.py, phis.py and others
use this to rewrite the lines that must agree with them.

New text has to go through the scanner to become rows in the table of ir/lines.py. `flush` scans all the replacements in
one call and all the insertions in another, which is quicker than a call for each line.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Sequence
from itertools import repeat

from ...engine import gather
from ..facts import Facts
from ..index import parents
from ..lines import Unreadable
from ..module import Function
from .line_edits import LineEdits, LineSlot, Zone
from .writer import Writer


class _Pending:
    """The columns of some lines that are still to be scanned."""

    def __init__(self) -> None:
        self.positions = array("q")
        self.texts: list[str] = []
        self.zones: list[int] = []
        self.requests: list[int] = []


class Rewriting:
    """A line that has text from a rule comes with that rule's request, which is blamed if it cannot be read."""

    def __init__(self, facts: Facts, writer: Writer, edits: LineEdits) -> None:
        self._facts, self._writer, self.edits = facts, writer, edits
        self._replaced, self._inserted = _Pending(), _Pending()
        self._scanning = self._replaced

    def replace(self, position: int, text: str, request: int = 0) -> None:
        """The text has its indentation and its newline."""
        self._replaced.positions.append(position)
        self._replaced.texts.append(text)
        self._replaced.requests.append(request)

    def insert_after(self, position: int, code: str, zone: int) -> None:
        """The code gets the indentation of an instruction. Lines in one zone keep the order that they are given in."""
        self.insert_all_after([position], [code], zone, [0])

    def insert_all_after(
        self, positions: Iterable[int], codes: Sequence[str], zone: int, requests: Iterable[int]
    ) -> None:
        self._inserted.positions.extend(positions)
        self._inserted.texts += codes
        self._inserted.zones += repeat(zone, len(codes))
        self._inserted.requests += requests

    def flush(self) -> None:
        """Raises `Unreadable`."""
        line_at, replaced, inserted = self._facts.index.line_at, self._replaced, self._inserted
        if replaced.texts:
            added = self._writer.rewrite(gather(line_at, replaced.positions), replaced.texts, self._functions(replaced))
            self.edits.put_all(replaced.positions, LineSlot.INSTEAD, added, repeat(Zone.CODE))
        self._scanning = inserted
        if inserted.texts:
            functions = self._functions(inserted)
            indentations = {function: self._writer.surroundings(function, None)[0] for function in set(functions)}
            texts = [f"{indentations[each]}{code}\n" for each, code in zip(functions, inserted.texts, strict=True)]
            origins = gather(self._writer.lines.origin, gather(line_at, inserted.positions))
            added = self._writer.add(texts, functions, origins.tolist())
            self.edits.put_all(inserted.positions, LineSlot.AFTER, added, inserted.zones)

    def _functions(self, pending: _Pending) -> list[Function]:
        numbers = parents(self._facts.index.first_position, pending.positions)
        return list(map(self._facts.functions.__getitem__, numbers))

    def blamed(self, error: Unreadable) -> int:
        return self._scanning.requests[error.position]
