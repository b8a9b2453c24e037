"""Runs the editor's own Datalog rules, which are in rules/edit, on some functions.

The editor applies the edits that a pass asks for, such as `erase(I)`, to the IR. Its rules decide which edits conflict,
where new code goes, and how branches and PHIs must change. Its Python only writes the text, and asks the rules through
this module.

An `EditEvaluation` is one run of the rules on one state of the IR. Its caller supplies any further input tables, and
reads the decisions as rows. deciding.py makes one for the IR that the pass saw, upkeep.py one for the IR with its
instructions edited, and finishing.py one for the pass's result.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple, Self

from ...engine import NO_FUNCTORS, Limits, Program, display
from ..module import Function
from ..relations import RELATIONS, Columns, Inputs


class EditRules(NamedTuple):
    """The compiled rules, and the properties of opcodes that they ask about."""

    program: Program
    properties: Collection[str] | None
    limits: Limits
    load: Callable[[str], Program]

    def other(self, name: str) -> EditRules:
        """A file of rules/edit that is a program of its own, so that it is compiled only if a pass needs it."""
        return self._replace(program=self.load(name))

    def inputs(self, functions: list[Function]) -> Inputs:
        return Inputs(functions, (), self.properties)


@functools.lru_cache(16)
def _outputs(program: Program) -> dict[str, str]:
    return {display(each.relation): each.relation for each in program.schema.transfers if each.kind == "output"}


class EditEvaluation:
    """Rules read the relations of some IR, and those that `own` builds. Any other input is empty.

    A relation is computed when it is first read, so what builds an input may rest on outputs that were read before.
    """

    def __init__(self, rules: EditRules, inputs: Inputs, own: Mapping[str, Callable[[], Columns]]) -> None:
        self.rules, self.inputs, self._own, self._outputs = rules, inputs, own, _outputs(rules.program)
        self._supplied: dict[str, Columns] = {}
        self.decided: list[str] = []
        """The outputs that have been read and have rows, by their full names."""
        self._relations = rules.program.evaluate(self.supply, NO_FUNCTORS, rules.limits)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """This also breaks the cycles of references, so that a round's memory is freed at once."""
        self._relations.__exit__()
        self._own = {}
        del self._relations

    def supply(self, relation: str) -> Columns:
        """Afterwards this gives the same rows again, for explaining what the rules have decided."""
        if relation in self._own:
            self._supplied[relation] = self._own[relation]()
        if relation in self._supplied:
            return self._supplied[relation]
        return self.inputs(relation) if relation in RELATIONS else []

    def rows(self, relation: str) -> list[Any]:
        """In no particular order."""
        rows = list(self._relations.rows(self._outputs[relation]))
        if rows and self._outputs[relation] not in self.decided:
            self.decided.append(self._outputs[relation])
        return rows

    def columns(self, relation: str) -> Columns:
        """The rows in the form that another evaluation takes as its input."""
        return self._relations.columns(self._outputs[relation])

    def values(self, relation: str) -> list[Any]:
        """Those of a relation with one column, sorted."""
        return sorted(value for (value,) in self.rows(relation))


def as_columns(rows: Sequence[tuple[Any, ...]]) -> Columns:
    return list(zip(*rows, strict=True))
