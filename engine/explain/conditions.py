"""Leads from the flat goals of a clause back to the conditions that its author wrote."""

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
    """The form is its rule in the grammar, such as atom, negation, pattern or compare."""

    form: str
    start: Span
    end: Span
    text: str

    def holds(self, span: Span) -> bool:
        return self.start.position <= span.position < self.end.position


class Conditions:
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
        """The outermost condition around a goal that lies inside `within`. A goal from a rule's head has none."""
        around = [condition for condition in self._of_file(goal.span.file) if condition.holds(goal.span)]
        inside = around[around.index(within) + 1 :] if within in around else around
        return inside[0] if inside else None

    def group(self, goals: Iterable[Goal], within: Condition | None) -> dict[Condition | None, list[Goal]]:
        groups: dict[Condition | None, list[Goal]] = {}
        for goal in goals:
            groups.setdefault(self.of(goal, within), []).append(goal)
        return groups
