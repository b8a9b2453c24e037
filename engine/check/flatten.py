"""Breaks a rule into clauses, which have one head, no alternatives and no nested expressions (see core.py).

There is a clause for each head and each way through the rule's disjunctions, so `p(X) :- q(X) ; r(X).` gives two. Each
constant and operation gets a variable of its own, as in three-address code. Later stages then have only a few forms to
handle.
"""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator

from ..diagnostics import Error, Span
from ..syntax import tree
from .core import Clause, Goal, Op, known_after, walk

MAX_ALTERNATIVES = 1024
MAX_ATOMS = 200
MAX_GOALS = 2000

_OPPOSITES = {"=": "!=", "!=": "="}
_fresh = itertools.count()

Alternatives = list[list[Goal]]


def fresh(name: str = "") -> str:
    """A new variable. Messages show the part before the `#`."""
    return f"{name.partition('#')[0]}#{next(_fresh)}"


def flatten(rule: tree.Rule) -> Iterator[Clause]:
    for body in _literal(rule.body, rule.span):
        if sum(goal.op is Op.SCAN for goal in walk(body)) > MAX_ATOMS:
            raise Error.at(rule.span, f"this rule has over {MAX_ATOMS} atoms; split it")
        if rule.subsumption:
            yield _scoped(*_subsumption(rule, body), rule.span)
            continue
        for head in rule.heads:
            *operands, goal = _atom(head)
            yield _scoped(goal, body + operands, rule.span)


def _subsumption(rule: tree.Rule, body: list[Goal]) -> tuple[Goal, list[Goal]]:
    worse, better = rule.heads
    if worse.name.text != better.name.text:
        raise Error.at(better.span, "both sides of a subsumption must be the same relation")
    goals = []
    rows = (fresh(), fresh())
    for atom, row in zip(rule.heads, rows, strict=True):
        *operands, scan = _atom(atom)
        goals += [scan._replace(target=row), *operands]
    return goals[0], [*goals, Goal(Op.TEST, "!=", rows, rule.span, (rule.span,) * 2), *body]


def _literal(literal: tree.Literal, span: Span) -> Alternatives:
    match literal:
        case tree.Atom():
            return [_atom(literal)]
        case tree.Test("=" | "!=" as op, (tree.Call("record", left), tree.Call("record", right))) if (
            len(left) == len(right)  # A record of another length is left for the type checker to refuse.
        ):
            # Comparing field by field needs no record type.
            tests = tuple(tree.Test(op, pair, literal.span) for pair in zip(left, right, strict=True))
            return _literal(tree.And(tests) if op == "=" else tree.Or(tests), span)
        case tree.Test(op, args):
            goals: list[Goal] = []
            goals.append(_goal(Op.TEST, op, (), args, literal.span, goals))
            return [goals]
        case tree.Or(parts):
            return [alternative for part in parts for alternative in _literal(part, span)]
        case tree.And(parts):
            return product((_literal(part, span) for part in parts), span)
        case tree.Not(tree.Not(inner)):
            return _literal(inner, span)
        case tree.Not(tree.Test(op) as test) if op in _OPPOSITES:
            return _literal(test._replace(op=_OPPOSITES[op]), span)
        case tree.Not(tree.Or(parts)):
            return _literal(tree.And(tuple(tree.Not(part, literal.span) for part in parts)), span)
        case tree.Not(inner):
            ways = _literal(inner, span)
            repeated = " ".join({name for way in ways for name in _repeated(way)})  # For _close.
            return [[Goal(Op.NONE, "", (), literal.span, value=repeated, body=tuple(way)) for way in ways]]
    raise AssertionError(literal)


def _repeated(goals: Iterable[Goal]) -> set[str]:
    uses = Counter(arg for goal in walk(goals) for arg in set(goal.args))
    return {name for name, count in uses.items() if count > 1}


def product(factors: Iterable[Alternatives], span: Span) -> Alternatives:
    """The ways to take one alternative of each factor."""
    ways: Alternatives = [[]]
    for alternatives in factors:
        if len(ways) * len(alternatives) > MAX_ALTERNATIVES:
            raise Error.at(span, f"this rule has over {MAX_ALTERNATIVES} alternatives; give some of them a relation")
        ways = [way + alternative for way in ways for alternative in alternatives]
        if ways and len(ways[0]) > MAX_GOALS:
            raise Error.at(span, f"this rule has over {MAX_GOALS} conditions and constants; split it")
    return ways


def _atom(atom: tree.Atom) -> list[Goal]:
    """The goals that compute an atom's arguments, and then the atom."""
    goals: list[Goal] = []
    goals.append(_goal(Op.SCAN, atom.name.text, (), atom.args, atom.span, goals))
    return goals


def _goal(op: Op, name: str, out: tuple[str, ...], args: tuple[tree.Expr, ...], span: Span, goals: list[Goal]) -> Goal:
    operands = tuple(_expr(arg, goals) for arg in args)
    return Goal(op, name, out + operands, span, (span,) * len(out) + tuple(arg.span for arg in args))


def _expr(expr: tree.Expr, goals: list[Goal]) -> str:
    """Append the goals that compute an expression, and return its variable."""
    if isinstance(expr, tree.Var):
        return fresh("_") if expr.name == "_" else expr.name
    out = fresh()
    match expr:
        case tree.Const(kind, value, span):
            goal = Goal(Op.CONST, kind, (out,), span, (span,), value=value)
        case tree.Call(op, _, span) if op.startswith("keep-"):
            raise Error.at(span, f"'{op.removeprefix('keep-')}' without a body belongs in a column of a rule's head")
        case tree.Call(op, args, span, name):
            kind_of_goal = Op.PACK if op in ("record", "branch") else Op.APPLY
            goal = _goal(kind_of_goal, op, (out,), args, span, goals)._replace(value=name.text if name else "")
        case tree.Aggregate():
            goal = _aggregate(expr, out)
    goals.append(goal)
    return out


def _aggregate(aggregate: tree.Aggregate, out: str) -> Goal:
    op, target, literal, span = aggregate
    parts = literal.parts if isinstance(literal, tree.And) else (literal,)
    body: list[Goal] = []
    for part in parts:
        ways = _literal(part, span)
        if len(ways) == 1:
            body += ways[0]
        else:  # As a filter, a disjunction lets each solution count once.
            failures = tuple(Goal(Op.NONE, "", (), span, body=tuple(way)) for way in ways)
            body.append(Goal(Op.NONE, "", (), span, body=failures))
    value = _expr(target, body) if target else ""
    return Goal(Op.REDUCE, op, (out,), span, (span,), body=tuple(body), target=value)


def _scoped(head: Goal, body: list[Goal], span: Span) -> Clause:
    return Clause(head, _scope(body, set(head.args), set()), span)


def _scope(goals: Iterable[Goal], outside: set[str], bound: set[str]) -> tuple[Goal, ...]:
    """List the outer variables of each nested body among its goal's arguments, and make its own variables unique."""
    goals = list(goals)
    visible = outside.union(*(goal.args for goal in goals))
    if any(goal.op is Op.REDUCE for goal in walk(goals)):
        bound, _ = known_after(goals, bound)
    return tuple(_close(goal, visible, bound) if goal.op in (Op.REDUCE, Op.NONE) else goal for goal in goals)


def _shadow(aggregate: Goal, bound: set[str]) -> Goal:
    """As in Soufflé, a variable in the aggregated expression that the body binds hides one that is bound outside."""
    used = {aggregate.target}
    for goal in reversed(aggregate.body):
        if goal.op is Op.APPLY and goal.args[0] in used:
            used.update(goal.args)
    hiding = used & bound & known_after(aggregate.body, bound - used)[0]
    return aggregate.rename({name: fresh(name) for name in sorted(hiding)})


def _close(goal: Goal, visible: set[str], bound: set[str]) -> Goal:
    """Scope one negation or aggregate: the outer variables become its arguments, and its own get fresh names."""
    if goal.target:
        goal = _shadow(goal, bound)
    places = {arg: span for inner in walk(goal.body) for arg, span in zip(inner.args, inner.spans, strict=True)}
    if goal.target:
        places.setdefault(goal.target, goal.span)
    outer = [name for name in places if name in visible]
    if goal.op is Op.NONE:
        # In `!r(X)`, as in Soufflé, X must be bound outside. In `!(r(X), s(X))` it may be the negation's own.
        repeated = _repeated(goal.body).union(str(goal.value).split())
        goal = goal._replace(value=0)
        lone = (name for name in places if name not in repeated and "#" not in name and not name.startswith("_"))
        outer += [name for name in lone if name not in visible and not _is_aggregated(name, goal)]
    own = {name for inner in goal.body for name in inner.args if name not in outer}
    if goal.target and goal.target not in outer:
        own.add(goal.target)
    goal = goal.rename({name: fresh(name) for name in sorted(own) if "#" not in name})
    body = _scope(goal.body, {*outer, goal.target}, bound)
    spans = goal.spans + tuple(places[name] for name in outer)
    return goal._replace(args=goal.args + tuple(outer), spans=spans, body=body)


def _is_aggregated(name: str, goal: Goal) -> bool:
    return any(name in deeper.args for inner in walk(goal.body) if inner.op is Op.REDUCE for deeper in walk(inner.body))
