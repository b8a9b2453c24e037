"""Chooses the columns to store as bits, 64 values to a word.

That pays where rules carry a column from body to head without looking at it, as dataflow rules do with the register
in `live_in(B, R) :- live_out(B, R), !kills(B, R)`. Such a rule then handles a whole word in each step.
Where the column turns out to be sparse, runtime/repacking.py changes to another.
"""

from collections.abc import Container, Iterator, Mapping

from ..check.core import Goal, Op, walk
from .layout import Layout
from .simplify import Simple

Packing = Mapping[str, int | None]


def of_atoms(clauses: list[Simple], layouts: Mapping[str, Layout]) -> Packing:
    """The packed column of each table that some clauses use, as far as those have a layout."""
    goals = (goal for clause in clauses for goal in walk([clause.head, *clause.body]))
    return {goal.name: layouts[goal.name].packed for goal in goals if goal.op is Op.SCAN and goal.name in layouts}


def choose(clauses: list[Simple], options: Mapping[str, list[int]], earlier: Packing) -> dict[str, int | None]:
    """The packed column, if any, of each relation in a stratum. `options` has the columns that could be."""
    if not clauses:
        return dict.fromkeys(options)
    involved: dict[str, list[Simple]] = {name: [] for name in options}
    for clause in clauses:
        for name in {goal.name for goal in (clause.head, *clause.body) if goal.op is Op.SCAN} & options.keys():
            involved[name].append(clause)
    packing = dict(earlier)

    def gain(some: list[Simple]) -> int:
        return sum(_gain(clause, packing, options) for clause in some)

    def improve(name: str, columns: list[int | None]) -> None:
        gains = []
        for packing[name] in columns:
            gains.append(gain(involved[name]))
        packing[name] = columns[gains.index(max(gains))]

    results = []
    for start in (-1, 0)[: len(options)]:
        packing.update({name: columns[start] if columns else None for name, columns in options.items()})
        for name in options:
            improve(name, [packing[name], *options[name]])
        for name in options:
            improve(name, [None, packing[name]])
        results.append((gain(clauses), {name: packing[name] for name in options}))
    return max(results, key=lambda result: result[0])[1]


def _gain(clause: Simple, packing: Packing, stratum: Container[str]) -> int:
    variable = wide_variable(clause, packing, stratum)
    if variable is None:
        return 0
    return 3 if any(_holds_bits(goal, variable, packing) for goal in clause.body) else len(clause.head.args) > 1


def wide_variable(clause: Simple, packing: Packing, stratum: Container[str]) -> str | None:
    """The variable that a clause can handle a word at a time.

    Atoms of earlier strata may need a packed copy of their relation for that. Only a recursive rule is worth one.
    """
    column = packing[clause.head.name]
    if column is None:
        return None
    variable = clause.head.args[column]
    if clause.head.args.count(variable) > 1 or variable in clause.constants:
        return None
    recursive = any(goal.op is Op.SCAN and goal.name in stratum for goal in clause.body)
    atoms = _atoms_of_words(clause, variable)
    if atoms is None:
        return None
    for atom, is_negated in atoms:
        may_copy = atom.name not in stratum and (recursive or is_negated)
        if not may_copy and not _holds_bits(atom, variable, packing):
            return None
    return variable


def other_wide_variables(clause: Simple, packing: Packing) -> list[str]:
    """Those of its head that a clause without recursion reads as bits somewhere, and could copy to bits elsewhere."""
    found = []
    for variable in dict.fromkeys(clause.head.args):
        atoms = None if variable in clause.constants else _atoms_of_words(clause, variable)
        if atoms and any(_holds_bits(atom, variable, packing) for atom, _ in atoms):
            found.append(variable)
    return found


def _atoms_of_words(clause: Simple, variable: str) -> list[tuple[Goal, bool]] | None:
    """The atoms that use a variable, and whether each is negated. None if another goal needs its single values."""
    atoms = []
    for goal, atom in _uses(clause, variable):
        if atom.args.count(variable) > 1:
            return None
        if atom.op is Op.SCAN:
            atoms.append((atom, goal is not atom))
        elif (goal.op, goal.name) != (Op.TEST, "!="):
            return None
    return atoms


def _uses(clause: Simple, variable: str) -> Iterator[tuple[Goal, Goal]]:
    """The goals that use a variable, each with its atom if it is a negated one, and else with itself."""
    for goal in clause.body:
        if variable in goal.args:
            yield goal, goal.body[0] if goal.op is Op.NONE and len(goal.body) == 1 else goal


def _holds_bits(goal: Goal, variable: str, packing: Packing) -> bool:
    return goal.op is Op.SCAN and variable in goal.args and packing[goal.name] == goal.args.index(variable)
