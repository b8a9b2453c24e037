"""Explains for `why` how each answer of a query is derived, and for `why-not` where a query without answers fails."""

from collections.abc import Iterator

from ...engine import ANSWER, Op
from ..evaluation import Evaluation
from .explainer import Explainer
from .steps import Step
from .wording import ClauseScope, bindings


def why(evaluation: Evaluation) -> Iterator[Step]:
    return _proofs(Explainer(evaluation))


def _proofs(explainer: Explainer) -> Iterator[Step]:
    for fact in explainer.prover.rows(ANSWER, every=True):
        derivation = explainer.prover.derivation(fact)
        assert derivation
        clause, values, _ = derivation
        steps = list(explainer.held(clause.body, ClauseScope(clause, values)))
        title = bindings(explainer.wording.variables([clause.head], ClauseScope(clause, values))) or "true"
        yield steps[0] if len(steps) == 1 else Step("member", title, steps.copy)


def why_not(evaluation: Evaluation) -> Iterator[Step]:
    explainer = Explainer(evaluation)
    if answer := next(_proofs(explainer), None):
        yield Step("note", "this does hold", [answer].copy)
        return
    tries = []
    for clause in explainer.prover.clauses(ANSWER):
        names = [goal for goal in clause.body if goal.op is Op.SCAN and goal.name.startswith("@")]
        tries.append((clause, explainer.solver.solutions(names, {})[0]))
    for step in explainer.attempts(tries):
        step.rule = ""
        yield step
