"""The data in which a pass's rules hand their edits to the editor.

An action is one edit or report, such as `erase(I)`, and rules/ir/actions.dl declares them all. A firing is one match of
a rule, with all the actions in its head. A rule may fire very often, so `Firings` holds the arguments by column.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any, NamedTuple

from ...engine import Span
from .keys import Keys

REPORTS = ("report", "report_block", "report_function")
"""The actions that change nothing."""

GLOBAL_ACTIONS = ("create_global", "erase_global")
"""The actions on a whole module. They wait for the end of the pass."""


class ActingRule(NamedTuple):
    name: str
    priority: int
    place: Span

    def __str__(self) -> str:
        return f"the rule '{self.name}'" if self.name else f"the rule at {self.place.file}:{self.place.line}"


class Action(NamedTuple):
    """Each argument comes with its kind, and a key as an object."""

    name: str
    args: tuple[tuple[str, Any], ...]


class Head(NamedTuple):
    """One action of a rule, with a column for each argument and a row for each firing."""

    name: str
    kinds: Sequence[str]
    columns: Sequence[Sequence[Any]]


class Firings(NamedTuple):
    """All those of one rule in one round."""

    rule: ActingRule
    heads: list[Head]
    keys: Keys

    def size(self) -> int:
        return len(self.heads[0].columns[0])

    def each(self) -> Iterator[tuple[Action, ...]]:
        for row in range(self.size()):
            yield tuple(self._action(head, row) for head in self.heads)

    def _action(self, head: Head, row: int) -> Action:
        pairs = zip(head.kinds, head.columns, strict=True)
        return Action(head.name, tuple((kind, self.keys.value(kind, column[row])) for kind, column in pairs))

    def only(self, kept: Sequence[bool]) -> Firings:
        heads = [head._replace(columns=[_kept(column, kept) for column in head.columns]) for head in self.heads]
        return self._replace(heads=heads)

    def edits_anything(self) -> bool:
        """Whether it edits a function."""
        return any(head.name not in (*REPORTS, *GLOBAL_ACTIONS) for head in self.heads)

    def edits_globals(self) -> bool:
        return any(head.name in GLOBAL_ACTIONS for head in self.heads)


def _kept(column: Sequence[Any], kept: Sequence[bool]) -> Sequence[Any]:
    values = compress(column, kept)
    return array("q", values) if isinstance(column, array) else list(values)


class Finding(NamedTuple):
    """What a rule reports."""

    place: Span
    severity: str
    message: str
    rule: str
