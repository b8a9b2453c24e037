"""Decides which solutions count as different in an aggregate such as `count` or `sum`, so that results equal Soufflé's.

Soufflé runs an aggregate over one plain atom, as in `count : edge(A, _)`, on that relation's rows. For any other body
it first stores the values of the variables, so solutions that differ only in a column with a `_` count once. This
module finds the atoms of such a body, and relations.py has them read a relation without those columns.
"""

from ..syntax import tree
from ..syntax.tree import Aggregate, And, Atom, Call, Expr, Var


def without_repeats(aggregate: Aggregate) -> Aggregate:
    """A condition that is written twice counts as one."""
    if not isinstance(aggregate.body, And):
        return aggregate
    distinct = {tree.show(part): part for part in aggregate.body.parts}
    return aggregate._replace(body=And(tuple(distinct.values())))


def projected_atoms(aggregate: Aggregate) -> list[Atom]:
    """The atoms whose wildcards must not multiply the solutions."""
    atoms = list(tree.find(aggregate.body, Atom, skip=(tree.Not, Aggregate)))
    if aggregate.op in ("min", "max") or _is_plain(aggregate, atoms):
        return []
    return [atom for atom in atoms if any(map(is_wildcard, atom.args))]


def is_wildcard(arg: Expr) -> bool:
    return isinstance(arg, Var) and arg.name == "_"


def _is_plain(aggregate: Aggregate, atoms: list[Atom]) -> bool:
    # A list after `in` has become an atom by now, but its author wrote a comparison.
    written = tuple(atom for atom in atoms if not atom.name.text.startswith("in#"))
    names = [variable.name for variable in tree.find(written, Var) if not is_wildcard(variable)]
    if len(written) != 1 or len(names) != len(set(names)):
        return False
    inside = (aggregate.target, aggregate.body)
    return not any(tree.find(inside, Aggregate)) and not _has_range(inside)


def _has_range(node: object) -> bool:
    return any(call.op == "range" or _has_range(call.args) for call in tree.find(node, Call))
