"""Splits a recursive rule into versions that each look only for matches with a new row. This is semi-naive evaluation.

A recursive rule, such as `path(A, C) :- path(A, B), path(B, C).`, reads rows that it helps to derive. It runs in rounds
until none is new, and a match among old rows has been found before. So there is a version for each atom, or condition
like `path(A, B)`, that reads a table which is still growing. In it, that atom reads only the last round's new rows
("delta"), such atoms before it only the older rows ("old"), and those after it both ("seen"). A rule without recursion
has one version. codegen/link.py has each version planned and compiled on its own.
"""

from collections.abc import Container, Mapping
from typing import NamedTuple

from ..check.core import Op
from . import packing
from .copies import Copies
from .joins import Join
from .layout import Layout
from .ordering import plan_join
from .simplify import Simple
from .statistics import Statistics


class ClauseVersion(NamedTuple):
    """A clause, with the window of each atom that reads its own stratum, by that atom's position in the body."""

    clause: Simple
    windows: dict[int, str]
    wide: str | None

    def plan(self, layouts: Mapping[str, Layout], statistics: Statistics | None = None) -> Join:
        return plan_join(self.clause, self.windows, self.wide, layouts, statistics)

    def widened(self, layouts: Mapping[str, Layout], copies: Copies) -> list["ClauseVersion"]:
        """Other ways to run it, each with a wide variable. They need packed copies, which pay only for dense data."""
        if self.wide or self.windows or self.clause.head.target:
            return []
        variables = packing.other_wide_variables(self.clause, packing.of_atoms([self.clause], layouts))
        return [ClauseVersion(_with_bits(self.clause, variable, copies), {}, variable) for variable in variables]


def _with_bits(clause: Simple, wide: str, copies: Copies) -> Simple:
    return clause._replace(body=tuple(copies.with_bits(goal, wide) for goal in clause.body))


def versions(
    clause: Simple, stratum: Container[str], layouts: Mapping[str, Layout], copies: Copies
) -> list[ClauseVersion]:
    """Every new combination of rows has a first atom that is new. There is a version for each choice of it."""
    wide = packing.wide_variable(clause, packing.of_atoms([clause], layouts), stratum)
    if wide:
        clause = _with_bits(clause, wide, copies)
    growing = [n for n, goal in enumerate(clause.body) if goal.op is Op.SCAN and goal.name in stratum]
    windows = [{n: "old" if n < first else "seen" for n in growing} | {first: "delta"} for first in growing]
    return [ClauseVersion(clause, each, wide) for each in windows or [{}]]
