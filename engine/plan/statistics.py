"""Defines what the planner may ask about a table, such as its number of distinct values, and guesses the answers.

A rule's first plan is normally made from these guesses, so it is the same for every input. For a rule that turns out to
be costly, runtime/sampling.py answers the same questions from the real rows.
"""

from collections.abc import Mapping
from typing import NamedTuple

from ..check.core import Literal
from .layout import Layout

Fixed = tuple[tuple[int, Literal], ...]
"""Columns, each with the constant that a row must have there."""

_DISTINCT_LABELS = 10


class Census(NamedTuple):
    """Describes the rows that have some constants, and how they spread over the values of some other columns."""

    rows: float
    distinct: float
    """One over the chance that two rows agree. Where a few values have most rows, that is less than their number."""
    skew: float = 1
    """How much the number of rows varies from value to value. It is 1 if all values have as many."""


class Statistics:
    """Guesses, for a rule's first plan: all tables are of one size, and each known column leaves a part of the rows."""

    measured = False
    values_in_a_range = 5

    def __init__(self, layouts: Mapping[str, Layout], symbol_columns: Mapping[str, set[int]] | None = None) -> None:
        self._layouts, self._symbol_columns = layouts, symbol_columns or {}

    def census(self, table: str, fixed: Fixed, columns: tuple[int, ...]) -> Census:
        constant = {column for column, _ in fixed}
        rows = self._matches(table, constant)
        if columns and self._are_labels(table, columns):
            return Census(rows, min(rows, _DISTINCT_LABELS))
        return Census(rows, rows / self._matches(table, constant.union(columns), joined=len(columns)))

    def _are_labels(self, table: str, columns: tuple[int, ...]) -> bool:
        """Whether all are symbols that a key determines, such as the opcode of an instruction. Many rows share one."""
        symbols = self._symbol_columns.get(table, set())
        keys = self._layouts[table].keys
        return bool(keys) and symbols.issuperset(columns) and all(set(key).isdisjoint(columns) for key in keys)

    def _matches(self, table: str, known: set[int], joined: int = 0) -> float:
        if any(known.issuperset(key) for key in self._layouts[table].keys):
            return 1
        if joined:
            return 2 + 8 / joined
        return 100 if known else 1000

    def density(self, table: str) -> float:
        """The values in an average word of a packed table."""
        return 1

    def is_built(self, table: str, columns: tuple[int, ...], ordered: bool) -> bool:
        """Whether an index or a sorted copy costs nothing more.

        Other rules are likely to share an index. Without a key, only a sorted copy keeps a join from being quadratic.
        """
        return not ordered or len(columns) == 1
