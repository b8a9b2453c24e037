"""Stores an equivalence as the class of each value, in place of all its pairs.

A class of n values has n * n pairs, so rewriting.py applies this to each relation that is declared an equivalence with
`eqrel`. check/eqrel.py has moved the pairs that rules give it to a relation of links. From those:

    member(X, L)    X is in a class that L leads, or once led. The operator `union_find` adds rows as classes merge.
    leader(X, L) :- member(X, L), !(member(L, M), M != L).

A condition `same(X, Y)` that reads the equivalence becomes `leader(X, L), leader(Y, L)`. Inside the recursion that
makes the links, it reads `member`, which only ever grows. The pairs themselves are listed only for an output or a graph
operator.
"""

from collections.abc import Container

from ..check.core import KEYED, UNPACKED, Clause, Goal, GraphOperator, Op, Relation
from ..check.flatten import fresh


def use_union_find(relation: Relation, recursion: Container[str], relations: dict[str, Relation]) -> None:
    """`recursion` names the relations that are computed together with the eqrel."""
    name = relation.name
    span = relation.span
    columns = relation.columns
    link = relations[f"{name}#link"]
    link.qualifiers |= {UNPACKED}
    link.clauses = [clause for clause in link.clauses if not _is_symmetry(clause)]
    merging = GraphOperator("union_find", (link.name,))
    member = Relation(f"{name}#member", columns, span, frozenset([UNPACKED]), operator=merging)
    leader = Relation(f"{name}#leader", columns, span, frozenset([KEYED]), choices=((0,),))

    def atom(table: Relation, *args: str) -> Goal:
        return Goal(Op.SCAN, table.name, args, span, (span,) * len(args))

    def by_class(goals: tuple[Goal, ...], classes: Relation) -> tuple[Goal, ...]:
        result: list[Goal] = []
        for goal in goals:
            if goal.op is Op.SCAN and goal.name == name:
                shared = fresh("Class")
                result += [atom(classes, arg, shared) for arg in goal.args]
            else:
                result.append(goal._replace(body=by_class(goal.body, classes)) if goal.body else goal)
        return tuple(result)

    for other in relations.values():
        if name in other.reads():
            classes = member if other.name in recursion else leader
            other.clauses = [clause._replace(body=by_class(clause.body, classes)) for clause in other.clauses]
    differs = Goal(Op.TEST, "!=", ("M", "L"), span, (span, span), "number")
    not_merged = Goal(Op.NONE, "", ("L",), span, (span,), body=(atom(member, "L", "M"), differs))
    leader.clauses = [Clause(atom(leader, "X", "L"), (atom(member, "X", "L"), not_merged), span)]
    relation.clauses = [Clause(atom(relation, "X", "Y"), (atom(leader, "X", "L"), atom(leader, "Y", "L")), span)]
    relations.update({member.name: member, leader.name: leader})


def _is_symmetry(clause: Clause) -> bool:
    head = clause.head
    atom, *rest = clause.body
    return not rest and atom.op is Op.SCAN and atom.name == head.name and atom.args == head.args[::-1]
