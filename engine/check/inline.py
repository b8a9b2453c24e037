"""Inlines the relations that are declared `inline`, much as a compiler inlines functions.

checker.py has each atom of such a relation, which is a use like `small(X)` in a rule's conditions, replaced by that
relation's rules. That keeps a large relation from being stored, and allows a rule like `small(X) :- X < 8.`, whose
variable gets its values only from the rule that uses it. Where inlining could change a result or would multiply a rule
too far, the atom stays and the relation is computed as usual.
"""

from collections.abc import Mapping

from ..graphs import components
from .core import Clause, Goal, Op, Relation, known_after, variables
from .flatten import Alternatives, fresh, product

_MAX_ALTERNATIVES = 64
_MAX_GOALS = 200


def inline(relations: Mapping[str, Relation]) -> dict[str, list[Clause]]:
    """Returns the clauses of the relations that can be inlined."""
    reads = {name: relation.reads() for name, relation in relations.items()}
    marked = {name: reads[name] for name, relation in relations.items() if _may_inline(relation)}
    if not marked:
        return {}
    bodies: dict[str, list[Clause]] = {}
    for names in [*components(marked, marked), [name for name in relations if name not in marked]]:
        for name in names:
            relation = relations[name]
            if any(read in bodies for read in reads[name]):
                relation.clauses = [
                    clause._replace(body=tuple(body))
                    for clause in relation.clauses
                    for body in expand(clause.body, bodies, clause)
                ]
        name = names[0] if len(names) == 1 else ""
        if name in marked and name not in marked[name]:
            bodies[name] = relations[name].clauses
    return bodies


def _may_inline(relation: Relation) -> bool:
    special = relation.source or relation.choices or relation.keep or "eqrel" in relation.qualifiers
    return "inline" in relation.qualifiers and not special and not any(c.head.target for c in relation.clauses)


def expand(goals: tuple[Goal, ...], bodies: Mapping[str, list[Clause]], user: Clause) -> Alternatives:
    """The goals of the clause `user`, with those `bodies` in place of their atoms."""
    ways: Alternatives = [[]]
    for goal in goals:
        alternatives = [[goal]]
        if goal.op is Op.SCAN and goal.name in bodies:
            clauses = _fitting(bodies[goal.name], goal, goals)
            if len(ways) * len(clauses) <= _MAX_ALTERNATIVES and all(len(c.body) <= _MAX_GOALS for c in clauses):
                alternatives = [_call(clause, goal) for clause in clauses]
        elif goal.op is Op.NONE:
            alternatives = [[goal._replace(body=tuple(body)) for body in expand(goal.body, bodies, user)]]
        elif goal.op is Op.REDUCE:
            alternatives = [[goal._replace(body=_within_aggregate(goal, bodies, user))]]
        ways = product([ways, alternatives], user.span)
    return ways


def _fitting(clauses: list[Clause], atom: Goal, neighbours: tuple[Goal, ...]) -> list[Clause]:
    """Leaves out the clauses whose head has one symbol where the atom has another. At least one stays."""
    given = _symbols(neighbours)

    def fits(clause: Clause) -> bool:
        own = _symbols(clause.body)
        pairs = zip(atom.args, clause.head.args, strict=True)
        return all(given[actual] == own[formal] for actual, formal in pairs if actual in given and formal in own)

    return list(filter(fits, clauses)) or clauses[:1]


def _symbols(goals: tuple[Goal, ...]) -> dict[str, object]:
    return {goal.args[0]: goal.value for goal in goals if (goal.op, goal.name) == (Op.CONST, "symbol")}


def _within_aggregate(aggregate: Goal, bodies: Mapping[str, list[Clause]], user: Clause) -> tuple[Goal, ...]:
    """An atom whose variables other atoms bind becomes a test, so that each solution still counts once."""
    stored = (goal for goal in aggregate.body if goal.op is not Op.SCAN or goal.name not in bodies)
    known, _ = known_after(stored, aggregate.args[1:])
    body = []
    for goal in aggregate.body:
        if goal.op is not Op.SCAN or goal.name not in bodies:
            body += expand((goal,), bodies, user)[0]
        elif known.issuperset(goal.args):
            absent = goal._replace(op=Op.NONE, name="", body=(goal,))
            body.append(absent._replace(body=tuple(expand((absent,), bodies, user)[0])))
        else:
            body.append(goal)
    return tuple(body)


def _call(clause: Clause, atom: Goal) -> list[Goal]:
    names = {name: fresh(name) for name in sorted(variables([clause.head, *clause.body]))}
    pairs = zip(atom.args, clause.head.rename(names).args, atom.spans, strict=True)
    links = [Goal(Op.TEST, "=", (actual, formal), span, (span, span), "number") for actual, formal, span in pairs]
    return links + [goal.rename(names) for goal in clause.body]
