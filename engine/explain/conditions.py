"""Maps the goals of a compiled rule back to the conditions that its author wrote, for `why` and `why-not` to quote.

The compiler breaks each condition of a rule into primitive steps, called goals (see check/core.py). `N + 1 < M`, for
example, becomes a constant, an addition and a comparison. Proofs are found in terms of goals, but should be shown in
the author's words. Each goal keeps its place in the source, so this parses the source again to learn where each
condition starts and ends, and finds the one around that place.
"""

import functools
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from .. import cache, syntax
from ..check.core import Goal
from ..diagnostics import Span
from ..request import QUERY
from ..syntax.preprocess import Source


class Condition(NamedTuple):
    """A condition as it is written. `form` is its kind in the grammar, such as atom, negation, pattern or compare."""

    form: str
    start: Span
    end: Span
    text: str

    def holds(self, span: Span) -> bool:
        return self.start.position <= span.position < self.end.position


class Conditions:
    """The conditions in a program's sources. A file is parsed only when one of its goals is asked about."""

    def __init__(self, sources: Iterable[Source]) -> None:
        self._sources = {file: source for source in sources for file, _ in source.origins}
        self._of_file = functools.cache(self._read)

    def _read(self, file: str) -> list[Condition]:
        """The conditions of a file, in source order. A condition comes before those inside it."""
        if file not in self._sources:
            return []
        source = self._sources[file]

        def parse() -> list[Condition]:
            from ..syntax.parser import conditions

            found = map(Condition._make, conditions(source, file == QUERY))
            return sorted(found, key=lambda condition: (condition.start.position, -len(condition.text)))

        grammar = cache.fingerprint(Path(syntax.__file__).parent)
        return cache.remember(cache.digest(Condition._fields, grammar, source.text, source.origins), parse)

    def of(self, goal: Goal, within: Condition | None) -> Condition | None:
        """The condition that a goal came from. A goal from a rule's head has none.

        Conditions nest, as in `!(a(X), b(X))`. This gives the outermost one around the goal, or, if the goal is in
        `within`, the outermost one inside that.
        """
        around = [condition for condition in self._of_file(goal.span.file) if condition.holds(goal.span)]
        inside = around[around.index(within) + 1 :] if within in around else around
        return inside[0] if inside else None

    def group(self, goals: Iterable[Goal], within: Condition | None) -> dict[Condition | None, list[Goal]]:
        """The goals, grouped by the condition that each came from."""
        groups: dict[Condition | None, list[Goal]] = {}
        for goal in goals:
            groups.setdefault(self.of(goal, within), []).append(goal)
        return groups
