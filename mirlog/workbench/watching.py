"""Gathers what a pipeline did, for `--trace`, `--stats` and `--profile` of `rewrite` and `compile`.

It does so file by file, in whichever process works on the file, and the results are then added up.
"""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ..api import Pipeline, Rewrite, Round, render_rows
from ..engine import Diagnostic, Error, Item, Profile
from ..ir import Module
from ..language import rule_place

_REST = Item("(applying the actions, and the rest)")
_PLANS_SHOWN = 3


@dataclass
class Tally:
    """For each rule, its firings, the files that it fired in, and its costs."""

    firings: Counter[str] = field(default_factory=Counter)
    files: Counter[str] = field(default_factory=Counter)
    profile: Profile = field(default_factory=Profile)

    def add(self, other: Tally) -> None:
        self.firings.update(other.firings)
        self.files.update(other.files)
        self.profile.add(other.profile)


class Watch(NamedTuple):
    """Which of the three options are on. `run` runs a pipeline, and gathers what they ask for."""

    trace: bool = False
    stats: bool = False
    profile: bool = False

    def run(self, pipeline: Pipeline, module: Module) -> tuple[Rewrite, Tally]:
        """The trace comes first among the reports. If the pipeline fails, it comes first in the error."""
        trace: list[Diagnostic] = []

        def note(round: Round) -> None:
            from ..api import describe_round

            trace.extend(describe_round(round))

        profile = Profile()
        start = time.perf_counter()
        try:
            result = pipeline.run(module, watch=note if self.trace else None, profile=profile if self.profile else None)
        except Error as error:
            raise Error(*trace, *error.diagnostics) from None
        profile.seconds[_REST] = time.perf_counter() - start - sum(profile.seconds.values())
        tally = Tally(result.firings, Counter(result.firings.keys()), profile)
        return result._replace(reports=trace + result.reports), tally

    def summary(self, rules: Iterable[str], total: Tally) -> str:
        tables = []
        if self.stats:
            rows = [(rule, total.firings[rule], total.files[rule]) for rule in rules]
            tables.append(render_rows(["Rule", "Firings", "Files"], rows))
        if self.profile:
            tables.append(describe_costs(total.profile))
        return "\n".join(tables)


def describe_costs(profile: Profile, inputs: str = "from the IR") -> str:
    """The rules that have run, the slowest first, and then the plans of the first few."""

    def label(item: Item) -> str:
        if item.span:
            return f"{item.name} {rule_place(item.span)}".strip()
        return "" if item.relation.startswith("(") else f"({inputs})"

    items = sorted(profile.seconds, key=lambda item: -profile.seconds[item])
    rows = [(round(1000 * profile.seconds[item], 1), profile.rows[item], item.relation, label(item)) for item in items]
    parts = [render_rows(["ms", "Rows", "Relation", "Rule"], rows)]
    planned = [item for item in items if item in profile.longest and profile.longest[item].steps]
    for item in planned[:_PLANS_SHOWN]:
        lines = [f"The plan of {item.relation}, {label(item)}, in its longest run:", f"{'Estimated':>13}{'Actual':>13}"]
        lines += [f"{estimate:>13,}{actual:>13,}  {step}" for estimate, actual, step in profile.longest[item].steps]
        parts.append("\n".join(lines) + "\n")
    return "\n".join(parts)
