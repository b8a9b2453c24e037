"""Spells out an `eqrel`, an equivalence relation, as ordinary rules. transform/equivalence.py later speeds it up.

A relation that is declared with `eqrel` holds every pair that follows from its given pairs by reflexivity, symmetry and
transitivity. For such a relation `same`, checker.py has the given pairs moved to `link`, and these rules added:

    link(Y, X) :- link(X, Y).
    same(X, X) :- link(X, Y).
    same(X, Z) :- link(X, Y), same(Y, Z).
"""

from ..diagnostics import Error
from .core import Clause, Goal, Op, Relation


def close_equivalence(relation: Relation) -> Relation:
    """Move a relation's rows and rules to a new relation of links, which is returned, and derive it from those."""
    name, span = relation.name, relation.span
    if len(relation.columns) != 2 or relation.columns[0].type != relation.columns[1].type:
        raise Error.at(span, "an eqrel has two columns of one type")
    if relation.choices or relation.keep or any(clause.head.target for clause in relation.clauses):
        raise Error.at(span, "an eqrel cannot have a choice domain, a minimum, a maximum or a subsumption")
    link = Relation(f"{name}#link", relation.columns, span, source=relation.source)

    def atom(table: Relation, first: str, second: str) -> Goal:
        return Goal(Op.SCAN, table.name, (first, second), span, (span, span))

    def rule(head: Goal, *body: Goal) -> Clause:
        return Clause(head, body, span)

    link.clauses = [clause._replace(head=clause.head._replace(name=link.name)) for clause in relation.clauses]
    link.clauses.append(rule(atom(link, "Y", "X"), atom(link, "X", "Y")))
    relation.source = ""
    relation.clauses = [
        rule(atom(relation, "X", "X"), atom(link, "X", "Y")),
        rule(atom(relation, "X", "Z"), atom(link, "X", "Y"), atom(relation, "Y", "Z")),
    ]
    return link
