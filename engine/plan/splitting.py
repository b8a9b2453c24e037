"""Finds the columns by which a recursion falls into independent parts.

In `live(I, R) :- next(I, J), live(J, R), !def(I, R).` a row comes only from rows with the same R. So the registers can
be dealt out to threads, and each can run the whole recursion for its own, without ever waiting for another.
"""

from collections.abc import Iterator, Mapping, Sequence

from ..check.core import Goal, Op, walk
from .joins import is_numbered
from .layout import Layout
from .simplify import Simple

_DONE_IN_PYTHON = ("^", "user", "match", "to_string")


def splitting_columns(clauses: Sequence[Simple], layouts: Mapping[str, Layout]) -> Iterator[dict[str, int]]:
    """Each way to pick a column of every table, such that a recursive clause has one variable in all those columns.

    `layouts` has the tables of the recursion.
    """
    if any(layout.subsumable for layout in layouts.values()) or not all(map(_changes_only_its_head, clauses)):
        return
    first = clauses[0].head.name
    for column in range(len(layouts[first].widths)):
        columns = _carried(clauses, {first: column}, layouts)
        if columns.keys() == layouts.keys() and all(_is_in_key(layouts[name], n) for name, n in columns.items()):
            yield columns


def _carried(clauses: Sequence[Simple], columns: dict[str, int], layouts: Mapping[str, Layout]) -> dict[str, int]:
    """Follow a column from heads to the atoms of their bodies. The result is empty if a clause does not carry it."""
    reached = list(columns)
    for name in reached:
        for clause in (clause for clause in clauses if clause.head.name == name):
            variable = clause.head.args[columns[name]]
            for atom in (goal for goal in clause.body if goal.op is Op.SCAN and goal.name in layouts):
                if atom.name not in columns and variable in atom.args:
                    columns[atom.name] = atom.args.index(variable)
                    reached.append(atom.name)
                if atom.name not in columns or atom.args[columns[atom.name]] != variable:
                    return {}
    return columns


def _is_in_key(layout: Layout, column: int) -> bool:
    """Rows that replace each other must be in the same part."""
    return all(column in key for key in layout.keys)


def _changes_only_its_head(clause: Simple) -> bool:
    """Records and symbols are numbered in tables that all parts share."""
    return not any(is_numbered(goal) or _calls_python(goal) for goal in walk(clause.body))


def _calls_python(goal: Goal) -> bool:
    if goal.op not in (Op.APPLY, Op.TEST):
        return False
    is_rare = goal.op is Op.APPLY and goal.kind == "symbol" and goal.name not in ("strlen", "ord")
    return is_rare or goal.name in _DONE_IN_PYTHON
