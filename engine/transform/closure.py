"""Speeds up a transitive closure that joins two paths, by making it add one edge at a time. That is called linear.

rewriting.py applies this before a program runs. The rules on the left find a path once for each node inside it, and
those on the right, which replace them, only once:

    path(A, B) :- edge(A, B).                   step(A, B) :- edge(A, B).
    path(A, C) :- path(A, B), path(B, C).       path(A, B) :- step(A, B).
                                                path(A, C) :- step(A, B), path(B, C).
"""

from ..check.core import Clause, Op, Relation, walk


def linearize(relation: Relation) -> Relation | None:
    """Returns the new relation of single steps, if there is one."""
    name = relation.name
    recursive = [clause for clause in relation.clauses if _reads(clause, name)]
    is_plain = not (relation.choices or relation.keep or relation.frontier)
    if len(recursive) != 1 or not is_plain or not _is_transitivity(recursive[0]):
        return None
    (closing,) = recursive
    steps = Relation(f"{name}#step", relation.columns, relation.span, source=relation.source, facts=relation.facts)
    others = [clause for clause in relation.clauses if clause is not closing]
    steps.clauses = [clause._replace(head=clause.head._replace(name=steps.name)) for clause in others]
    first, second = sorted(closing.body, key=lambda atom: atom.args[0] != closing.head.args[0])
    step = first._replace(name=steps.name)
    relation.source = ""
    relation.facts = []
    relation.clauses = [closing._replace(head=first, body=(step,)), closing._replace(body=(step, second))]
    return steps


def _reads(clause: Clause, relation: str) -> bool:
    return any(goal.op is Op.SCAN and goal.name == relation for goal in walk(clause.body))


def _is_transitivity(clause: Clause) -> bool:
    """Whether the clause is `r(A, C) :- r(A, B), r(B, C).`, with its atoms in either order."""
    head, body = clause.head, clause.body
    if head.target or len(head.args) != 2 or len(body) != 2:
        return False
    if any(goal.op is not Op.SCAN or goal.name != head.name for goal in body):
        return False
    start, end = head.args
    middle = {arg for goal in body for arg in goal.args} - set(head.args)
    if start == end or len(middle) != 1:
        return False
    (via,) = middle
    return {goal.args for goal in body} == {(start, via), (via, end)}
