"""Finds the columns of input relations that a program only ever compares with constants, and lists those constants.

If the rules read `opcode_property` only with "may_load" in its second column, no other row can matter. So the
application that supplies the input may leave the others out.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from .core import Goal, Literal, Op, Relation

Column = tuple[str, int]


def constant_columns(needed: Iterable[Relation], goals: Iterable[str]) -> dict[Column, set[Literal]]:
    """The columns of input relations that every atom fixes to a constant, with those constants."""
    relations = {relation.name: relation for relation in needed}
    read_whole = set(goals)
    for relation in relations.values():
        if relation.operator:
            read_whole.update(relation.operator.inputs)
    constants: dict[Column, set[Literal]] = {}
    free: set[Column] = set()
    for clause in (clause for relation in relations.values() for clause in relation.clauses):
        for atom, fixed in _atoms(clause.body, {}):
            source = relations[atom.name].source
            if not source or atom.name in read_whole:
                continue
            for position, variable in enumerate(atom.args):
                if variable in fixed:
                    constants.setdefault((source, position), set()).add(fixed[variable])
                else:
                    free.add((source, position))
    return {column: values for column, values in constants.items() if column not in free}


def _atoms(body: Sequence[Goal], outer: Mapping[str, Literal]) -> Iterator[tuple[Goal, Mapping[str, Literal]]]:
    """Each atom, with the variables that are constants where it stands."""
    fixed = {**outer, **{goal.args[0]: goal.value for goal in body if goal.op is Op.CONST}}
    for left, right in (goal.args for goal in body if goal.op is Op.TEST and goal.name == "="):
        if right in fixed:
            fixed[left] = fixed[right]
        elif left in fixed:
            fixed[right] = fixed[left]
    for goal in body:
        if goal.op is Op.SCAN:
            yield goal, fixed
        elif goal.body:
            yield from _atoms(goal.body, fixed)
