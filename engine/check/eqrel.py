"""Equivalence relations, as ordinary rules."""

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

    def rule(head: tuple[str, str], *body: tuple[str, str]) -> Clause:
        first, *rest = (Goal(Op.SCAN, atom, tuple(args), span, (span, span)) for atom, args in (head, *body))
        return Clause(first, tuple(rest), span)

    link.clauses = [clause._replace(head=clause.head._replace(name=link.name)) for clause in relation.clauses]
    link.clauses.append(rule((link.name, "YX"), (link.name, "XY")))
    relation.source = ""
    relation.clauses = [rule((name, "XX"), (link.name, "XY")), rule((name, "XZ"), (link.name, "XY"), (name, "YZ"))]
    return link
