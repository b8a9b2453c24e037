"""Adds up the comparisons of single files, and gives the result as tables and as data for JSON."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..api import render_rows
from .sides import Change, Compared, Side


class Signed(int):
    def __str__(self) -> str:
        return f"{self:+d}" if self else "0"


class Percent(float):
    """It keeps two figures of a share that would otherwise round to nothing."""

    def __str__(self) -> str:
        decimals = max(2, 1 - math.floor(math.log10(abs(self)))) if self else 2
        return f"{self:.{decimals}f}%"


def _share(part: int, whole: int) -> Percent:
    return Percent(100 * part / whole if whole else 0)


class Table(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[Any]]


class Report:
    """Only the `kept` largest changes stay in memory. `rules` has each side's."""

    def __init__(self, sides: tuple[Side, Side], rules: Sequence[Sequence[str]], kept: int) -> None:
        self.sides, self._kept = sides, kept
        self._rules = list(dict.fromkeys(rule for side in rules for rule in side))
        self._files = self._affected_files = self._functions = self.affected_functions = 0
        self._totals: Counter[str] = Counter()
        self._differences: Counter[str] = Counter()
        self._up: Counter[str] = Counter()
        self._down: Counter[str] = Counter()
        self._firings: tuple[Counter[str], Counter[str]] = Counter(), Counter()
        self.largest: list[Change] = []

    def add(self, file: Compared) -> None:
        self._files += 1
        self._affected_files += bool(file.changes)
        self._functions += file.functions
        self.affected_functions += len(file.changes)
        self._totals.update(file.measures)
        for total, firings in zip(self._firings, file.firings, strict=True):
            total.update(firings)
        for change in file.changes:
            for name in change.a.keys() | change.b.keys():
                self._differences[name] += (difference := change.b[name] - change.a[name])
                self._up[name] += difference > 0
                self._down[name] += difference < 0
        if file.changes:
            self.largest = sorted(self.largest + file.changes, key=lambda change: -change.lines)[: self._kept]

    @property
    def measures(self) -> list[str]:
        return sorted(self._totals.keys() | self._differences.keys())

    def tables(self) -> list[Table]:
        counts = [("files", self._files, self._affected_files), ("functions", self._functions, self.affected_functions)]
        affected = [[name, whole, part, _share(part, whole)] for name, whole, part in counts]
        measures = [
            [name, a, a + change, Signed(change), _share(change, a), self._up[name], self._down[name]]
            for name in self.measures
            for a, change in [(self._totals[name], self._differences[name])]
        ]
        a, b = self._firings
        firings = [[rule, a[rule], b[rule], Signed(b[rule] - a[rule])] for rule in self._rules if a[rule] or b[rule]]
        return [
            Table("Affected", ["", "Total", "Affected", "Share"], affected),
            Table("Measures", ["Measure", "A", "B", "Change", "Share", "Functions up", "Functions down"], measures),
            Table("Firings", ["Firings of rule", "A", "B", "Change"], firings),
        ]

    def changes(self, count: int | None = None) -> Table:
        """The largest first, with a column for each measure that moves in any function."""
        moved = [name for name in self.measures if self._up[name] or self._down[name]]
        rows = [
            [change.file, f"@{change.function}", change.lines, *(Signed(change.b[m] - change.a[m]) for m in moved)]
            for change in self.largest[:count]
        ]
        return Table("Largest changes", ["File", "Function", "Lines", *(name.capitalize() for name in moved)], rows)

    def text(self, top: int) -> str:
        tables = [render_rows(columns, rows) for _, columns, rows in [*self.tables(), self.changes(top)] if rows]
        return "\n".join([f"A: {self.sides[0]}\nB: {self.sides[1]}\n", *tables])

    def data(self) -> dict[str, object]:
        a, b = self._firings
        return {
            "a": str(self.sides[0]),
            "b": str(self.sides[1]),
            "functions": self._functions,
            "changed_functions": self.affected_functions,
            "measures": {
                name: {"a": total, "b": total + self._differences[name], "up": self._up[name], "down": self._down[name]}
                for name in self.measures
                for total in [self._totals[name]]
            },
            "firings": {rule: {"a": a[rule], "b": b[rule]} for rule in self._rules},
            "largest": [
                {"file": file, "function": function, "lines": lines, "a": dict(one), "b": dict(other)}
                for file, function, lines, one, other, _, _ in self.largest
            ],
        }
