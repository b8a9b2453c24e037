"""Replaces simple subsumptions by data structures that need no search.

A subsumption `Worse <= Better :- ...` is a rule that drops a row if there is a better one, which in general takes a
search among the other rows. These two forms only prefer low or high values in one or two columns:

    r(K, A) <= r(K, B) :- B < A.                        A minimum, which replaces a row in place
    r(K, A, X) <= r(K, B, Y) :- B <= A, Y <= X.         A Pareto front, which codegen/frontier.py keeps in order
"""

from ..check.core import Clause, Criterion, Extremum, Op, Relation
from ..check.strata import check_recursion
from ..diagnostics import Report
from ..plan.simplify import simplify


def replace_subsumption(relation: Relation, stratum: list[Relation]) -> None:
    subsumptions = [clause for clause in relation.clauses if clause.head.target]
    if len(subsumptions) != 1 or relation.choices or not (criteria := _criteria(subsumptions[0])):
        return
    relation.clauses = [clause for clause in relation.clauses if not clause.head.target]
    if len(criteria) == 2 or not _becomes_minimum(relation, criteria[0], stratum):
        relation.frontier = criteria[0], criteria[-1]


def _becomes_minimum(relation: Relation, criterion: Criterion, stratum: list[Relation]) -> bool:
    """Makes the relation keep a minimum or maximum, unless its recursion could tell that from the subsumption."""
    relation.keep = Extremum(criterion.order, criterion.column)
    report = Report()
    with report:
        check_recursion(stratum, report)
    if report.failed:
        relation.keep = None
    return not report.failed


def _criteria(subsumption: Clause) -> list[Criterion]:
    """One for each column in which the two rows may differ, if the subsumption does nothing but compare those."""
    clause = simplify(subsumption)
    atoms = [goal for goal in clause.body if goal.op is Op.SCAN]
    rows = {atom.target for atom in atoms}
    tests = [goal for goal in clause.body if goal.op is not Op.SCAN and set(goal.args) != rows]
    if clause.constants or len(atoms) != 2:
        return []
    worse, better = atoms
    columns = {(better.args[n], arg): n for n, arg in enumerate(worse.args) if arg != better.args[n]}
    if len(columns) > 2 or len({*worse.args, *better.args}) != len(worse.args) + len(columns):
        return []
    allowed = ("<=", ">=") if len(columns) == 2 else ("<", "<=", ">", ">=")
    criteria = []
    for test in tests:
        if test.op is not Op.TEST or test.name not in allowed or test.kind not in ("number", "unsigned"):
            return []
        low, high = test.args if test.name.startswith("<") else test.args[::-1]
        if (low, high) in columns:
            criteria.append(Criterion(columns.pop((low, high)), "min", test.kind))
        elif (high, low) in columns:
            criteria.append(Criterion(columns.pop((high, low)), "max", test.kind))
        else:
            return []
    return [] if columns else criteria
