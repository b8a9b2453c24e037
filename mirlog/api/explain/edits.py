"""Explains for `why` how the rules of a pipeline arrive at an edit, and for `why-not` where they fail to match."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence

from ...engine import ActionRule, Clause, Error, Misuse, Program
from ...engine.explain import Bindings, Fact, fact_of
from ...ir import Keys, Module
from ...language import require_rule
from ..names import PLACES, ir_type
from ..rounds import Round, Watcher
from .explainer import Explainer
from .spots import Spot, find_spot
from .steps import Step
from .trace import arguments
from .upkeep import UPKEEP, why_upkeep
from .wording import ClauseScope


class Edits:
    """A run of a pipeline, to ask about. `at` is a line of the module, or a name such as `@f:bb.0:3`.

    If the pipeline fails, its error is raised after the steps about the rounds before that.
    """

    def __init__(self, programs: Sequence[Program], module: Module, run: Callable[[Watcher], object]) -> None:
        """`run` runs the passes, whose `programs` these are, on the module."""
        self._programs = programs
        self._module = module
        self._failure = None
        self._rounds: list[_Round] = []
        try:
            run(lambda round: self._rounds.append(_Round(round)))
        except Error as error:
            self._failure = error
        if len(self._rounds) == 1:
            self._rounds[0].when = ""

    def why(self, at: str | int = "", rule: str = "") -> Iterator[Step]:
        """A proof of each edit, or of those at a place or by a rule. The rule "upkeep" is what mirlog does itself."""
        is_upkeep = rule == UPKEEP and not any(program.schema.rules_called(rule) for program in self._programs)
        spot = self._spot(at)
        rules = [] if is_upkeep else self._rules(rule)
        for round in self._rounds:
            if is_upkeep and round.upkeep:
                yield from why_upkeep(round.upkeep, spot, round.when)
            for each in round.rules:
                if each in rules:
                    yield from round.edits(each, spot)
        if self._failure:
            raise self._failure

    def why_not(self, at: str | int = "", rule: str = "") -> Iterator[Step]:
        """Where each rule fails. A phase that repeats is judged by its last round, unless the rule fires in one."""
        spot = self._spot(at)
        rules = self._rules(rule)
        present = [round for round in self._rounds if not spot or spot.things(round.names)]
        for _, group in itertools.groupby(present, lambda round: id(round.rules)):
            rounds = list(group)
            for each in (each for each in rounds[0].rules if each in rules):
                if fired := next((step for round in rounds for step in round.edits(each, spot)), None):
                    yield Step("note", "this rule does fire", [fired].copy)
                elif rule or not spot or spot.kind == "Function" or rounds[-1].looks_inside(each):
                    yield from rounds[-1].fails(each, spot)
        if self._failure:
            raise self._failure

    def _spot(self, at: str | int) -> Spot | None:
        return find_spot(self._module, str(at)) if at != "" else None

    def _rules(self, label: str) -> list[ActionRule]:
        schemas = [program.schema for program in self._programs]
        acting = [rule for schema in schemas for phase in schema.phases for rule in phase.rules]
        if not label:
            return acting
        require_rule(label, schemas, "--rule")
        spans = {span for schema in schemas for span in schema.rules_called(label)}
        if not (called := [rule for rule in acting if rule.span in spans]):
            raise Misuse.of("--rule", f"the rule '{label}' has no actions; ask about its head with -e and -r")
        return called


class _Round:
    def __init__(self, round: Round) -> None:
        self._round = round
        self.names = round.evaluation.names
        self.upkeep = round.upkeep
        self.rules = round.evaluation.program.schema.phases[round.phase].rules
        self.when = f", in {round.title}"
        self._firings = functools.cache(self._find_firings)

    @functools.cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self._round.evaluation)

    def _find_firings(self, rule: ActionRule) -> list[tuple[Fact, bool]]:
        """The rule's firings in this round, each with whether it was applied."""
        outcomes = {}
        for fired, actions, is_applied in self._round.each_firing():
            if fired.place.position == rule.span.position:
                outcomes[tuple(arguments(actions))] = is_applied
        if not outcomes:
            return []
        wording = self._explainer.wording
        facts = self._explainer.prover.rows(rule.firings, every=True)
        types = wording.types(rule.firings)
        keys = Keys(self._explainer.solver.values, ir_type, self._round.evaluation.view)
        as_requested = functools.partial(wording.decoded, keys=keys)
        return [(fact, outcomes[tuple(map(as_requested, fact.row, types))]) for fact in facts]

    def edits(self, rule: ActionRule, spot: Spot | None) -> Iterator[Step]:
        for fact, is_applied in self._firings(rule):
            wording = self._explainer.wording
            values = map(wording.decoded, fact.row, wording.types(rule.firings))
            if not spot or any(spot.covers(self.names, *value) for value in values):
                step = self._explainer.fact(fact)
                if not is_applied:
                    step.text += ", overruled by a higher priority"
                step.rule += self.when
                step.place = wording.place(*fact)
                yield step

    def looks_inside(self, rule: ActionRule) -> bool:
        """Whether a rule is about more than whole functions."""
        clauses = self._explainer.prover.clauses(rule.firings)
        return any(kind in PLACES[1:] for clause in clauses for kind in self._kinds(clause).values())

    def _kinds(self, clause: Clause) -> dict[str, str]:
        return {name: ir_type(self._explainer.solver.program.schema.types[type]) for name, type in clause.types}

    def fails(self, rule: ActionRule, spot: Spot | None) -> Iterator[Step]:
        explainer = self._explainer
        tries = [(clause, self._best_start(clause, spot)) for clause in explainer.prover.clauses(rule.firings)]
        for clause, known in tries:
            if solutions := explainer.solver.solutions(clause.body, known):
                values = solutions[0]
                proof = functools.partial(explainer.held, clause.body, ClauseScope(clause, values))
                edit = explainer.wording.atom(*fact_of(clause.head, values))
                step = Step("fact", edit, proof, explainer.wording.rule(clause) + self.when)
                yield Step("note", "this rule does fire, but edits something else", [step].copy)
                return
        for step in explainer.attempts(tries):
            step.rule += self.when
            yield step

    def _best_start(self, clause: Clause, spot: Spot | None) -> Bindings:
        """The variable that the thing at a spot stands for: the one with which the rule gets furthest."""
        types = self._kinds(clause)
        variables = dict.fromkeys(arg for goal in (clause.head, *clause.body) for arg in goal.args)

        def progress(known: Bindings) -> int:
            failure = self._explainer.prover.failure(clause.body, known)
            return len(failure.held if failure else clause.body)

        if not spot:
            return {}
        for kind, things in spot.readings(self.names):
            if starts := [{name: thing} for name in variables if types.get(name) == kind for thing in things]:
                return max(starts, key=progress)
        return {}
