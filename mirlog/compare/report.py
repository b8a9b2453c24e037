"""Adds up the results of `mirlog compare` over all files, and gives them as tables and as data for JSON.

That command runs two lists of passes on each file, and work.py finds the functions that come out differently.
"""

import math
from collections import Counter
from typing import Any, NamedTuple

from ..api import render_rows
from .work import ChangedFunction, Compared, Comparing

_MORE_IS_BETTER = {"occupancy"}
_WORST_CASES = 3


class Signed(int):
    def __str__(self) -> str:
        return f"{self:+d}" if self else "0"


class Percent(float):
    """A share that prints with two decimals, or with as many more as it takes to show two figures."""

    def __str__(self) -> str:
        decimals = max(2, 1 - math.floor(math.log10(abs(self)))) if self else 2
        return f"{self:.{decimals}f}%"


def _share(part: int, whole: int) -> Percent:
    return Percent(100 * part / whole if whole else 0)


class ReportTable(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[Any]]


class Move(NamedTuple):
    """A function in which one measure differs."""

    measure: str
    file: str
    function: str
    a: int
    b: int

    @property
    def share(self) -> Percent:
        """What grows from nothing counts as having grown from 1."""
        return _share(self.b - self.a, abs(self.a) or 1)

    @property
    def harm(self) -> float:
        """The share by which the function has got worse. It is negative if the function is helped."""
        return -self.share if self.measure in _MORE_IS_BETTER else self.share


class ComparisonReport:
    """Only the `kept` largest changes stay in memory with their diffs."""

    def __init__(self, work: Comparing, kept: int) -> None:
        sides = work.sides
        self._point = work.options.point
        self._kept = kept
        self.sides = [side.described("llc as it is" if self._point else "the input") for side in sides]
        if self._point:
            place = f"{self._point.side.replace('-', ' ')} {self._point.name}"
            self.sides = [
                f"{text}, {place}" if side.names else text for text, side in zip(self.sides, sides, strict=True)
            ]
        self._editing_rules = work.editing_rules
        self._rules = list(dict.fromkeys(rule for side in work.rules for rule in side))
        self.moves: dict[str, list[Move]] = {}
        self._files = self._affected_files = self._functions = self.affected_functions = 0
        self._totals: Counter[str] = Counter()
        self._firings: tuple[Counter[str], Counter[str]] = Counter(), Counter()
        self.largest: list[ChangedFunction] = []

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
                if change.a[name] != change.b[name]:
                    move = Move(name, change.file, change.function, change.a[name], change.b[name])
                    self.moves.setdefault(name, []).append(move)
        if file.changes:
            self.largest = sorted(self.largest + file.changes, key=lambda change: -change.lines)[: self._kept]

    @property
    def measures(self) -> list[str]:
        return sorted(self._totals.keys() | self.moves.keys())

    def _summary(self, measure: str) -> dict[str, int]:
        moves = self.moves.get(measure, [])
        total = self._totals[measure]
        affected_a = sum(move.a for move in moves)
        affected_b = sum(move.b for move in moves)
        summary = {
            "a": total,
            "b": total + affected_b - affected_a,
            "up": sum(move.b > move.a for move in moves),
            "down": sum(move.b < move.a for move in moves),
        }
        if not self._point:
            return summary
        return summary | {
            "affected_a": affected_a,
            "affected_b": affected_b,
            "helped": sum(move.harm < 0 for move in moves),
            "hurt": sum(move.harm > 0 for move in moves),
        }

    def _worst(self) -> list[Move]:
        """For each measure, the functions that are hurt by the largest share."""
        worst = []
        for name in sorted(self.moves):
            hurt = [move for move in self.moves[name] if move.harm > 0]
            worst += sorted(hurt, key=lambda move: -move.harm)[:_WORST_CASES]
        return worst

    def _never_fired(self) -> list[list[str]]:
        """For each side, its editing rules that fired in no file."""
        idle = []
        for rules, firings in zip(self._editing_rules, self._firings, strict=True):
            idle.append([rule for rule in rules if not firings[rule]])
        return idle

    def tables(self) -> list[ReportTable]:
        """Only final code can be said to be helped or hurt, so those tables are for a comparison inside llc."""
        counts = [("files", self._files, self._affected_files), ("functions", self._functions, self.affected_functions)]
        affected = [[name, whole, part, _share(part, whole)] for name, whole, part in counts]
        summaries = {name: self._summary(name) for name in self.measures}
        totals = [[name, *_from_to(each["a"], each["b"]), each["up"], each["down"]] for name, each in summaries.items()]
        tables = [
            ReportTable("Affected", ["", "Total", "Affected", "Share"], affected),
            ReportTable("Measures", ["Measure", "A", "B", "Change", "Share", "Functions up", "Functions down"], totals),
        ]
        if self._point:
            moved = [
                [name, *_from_to(each["affected_a"], each["affected_b"]), each["helped"], each["hurt"]]
                for name, each in summaries.items()
                if name in self.moves
            ]
            worst = [
                [move.measure, move.file, f"@{move.function}", move.a, move.b, move.share] for move in self._worst()
            ]
            tables += [
                ReportTable(
                    "Helped and hurt", ["Where it changes", "A", "B", "Change", "Share", "Helped", "Hurt"], moved
                ),
                ReportTable("Worst cases", ["Most hurt in", "File", "Function", "A", "B", "Share"], worst),
            ]

        a, b = self._firings
        firings = [[rule, a[rule], b[rule], Signed(b[rule] - a[rule])] for rule in self._rules if a[rule] or b[rule]]
        idle = [[letter, ", ".join(rules)] for letter, rules in zip("AB", self._never_fired(), strict=True) if rules]
        return [
            *tables,
            ReportTable("Firings", ["Firings of rule", "A", "B", "Change"], firings),
            ReportTable("Never fired", ["Side", "Rules that never fired"], idle),
        ]

    def changes(self, count: int | None = None) -> ReportTable:
        """The largest first, with a column for each measure that moves in any function."""
        moved = sorted(self.moves)
        rows = []
        for change in self.largest[:count]:
            differences = (Signed(change.b[measure] - change.a[measure]) for measure in moved)
            rows.append([change.file, f"@{change.function}", change.lines, *differences])
        return ReportTable(
            "Largest changes", ["File", "Function", "Lines", *(name.capitalize() for name in moved)], rows
        )

    def text(self, top: int = 10) -> str:
        tables = [render_rows(columns, rows) for _, columns, rows in [*self.tables(), self.changes(top)] if rows]
        return "\n".join([f"A: {self.sides[0]}\nB: {self.sides[1]}\n", *tables])

    def data(self) -> dict[str, Any]:
        a, b = self._firings
        return {
            "a": self.sides[0],
            "b": self.sides[1],
            "functions": self._functions,
            "changed_functions": self.affected_functions,
            "measures": {name: self._summary(name) for name in self.measures},
            "worst": [move._asdict() for move in self._worst()] if self._point else [],
            "firings": {rule: {"a": a[rule], "b": b[rule]} for rule in self._rules},
            "never_fired": dict(zip("ab", self._never_fired(), strict=True)),
            "largest": [
                {"file": file, "function": function, "lines": lines, "a": dict(one), "b": dict(other)}
                for file, function, lines, one, other, _, _ in self.largest
            ],
        }


def _from_to(a: int, b: int) -> list[int | float]:
    return [a, b, Signed(b - a), _share(b - a, a)]
