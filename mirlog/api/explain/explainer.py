"""Turns what the engine finds for `why` and `why-not` into steps that speak of the rules as they were written.

The engine gives a derivation, which is the rule and the rows that a fact follows from, or a failure, which is where a
rule stops matching. To get those, the program is evaluated again, and this time keeps every relation.
"""

import dataclasses
import difflib
import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Protocol

from ...engine import (
    Checked,
    Clause,
    Columns,
    Compilation,
    Functor,
    Goal,
    Limits,
    Op,
    Program,
    Supplier,
    display,
    plural,
)
from ...engine.explain import SAMPLE, Bindings, Conditions, Fact, Failure, Paths, Prober, Prover, fact_of, fitted, unify
from ...rules import LIBRARY
from ..names import Speller
from .steps import Many, Step
from .wording import ClauseScope, Wording, bindings

Pattern = tuple[int | None, ...]
"""A row in which None stands for any value."""

_IR = str(LIBRARY / "ir" / "")
_NEAR_ROWS = 3
_LEVELS = 4
"""How many rules deep a failure is followed before the rest counts as detail."""

_REPLACED = "derived from rows that others have since replaced"
_MEANINGS = {
    "depth_first": "the search reached it by this path",
    "immediate_dominators": "no path avoids the dominator; this is a shortest one",
    "strong_components": "each reaches the other, by these edges",
}


class Evaluated(Protocol):
    """What it takes to evaluate a program again."""

    program: Program
    supply: Supplier
    functors: Mapping[str, Functor]
    limits: Limits
    names: Speller


class Explainer:
    """Evaluates again, on the same input, and this time keeps every relation."""

    def __init__(self, evaluation: Evaluated) -> None:
        program, self._conditions = _checked(evaluation.program)

        def supply(relation: str) -> Columns:
            return evaluation.supply(relation)

        self.solver = Prober(program).solver(supply, evaluation.functors, evaluation.limits)
        self.prover = Prover(self.solver)
        self.wording = Wording(self.solver, evaluation.names)
        self._column = functools.cache(self.prover.column)
        self._paths = functools.cache(functools.partial(Paths, self.prover))

    def _is_ir(self, relation: str) -> bool:
        """Whether a relation only restates the text, so that how it is derived is of little interest."""
        definition = self.prover.relations[relation]
        return not definition.operator and all(clause.span.file.startswith(_IR) for clause in definition.written)

    # Why

    def fact(self, fact: Fact) -> Step:
        relation = self.prover.relations[fact.relation]
        step = Step("fact", self.wording.atom(*fact), key=fact, fact=fact, values=self.solver.values)
        if relation.operator:
            step.kind = "graph"
            step.rule = _MEANINGS[relation.operator.name]
            step.below = lambda: Many(self._edge, self._paths(fact.relation).premises(fact.row))
            return step
        step.brief = self._is_ir(fact.relation)
        step.derivation = self.prover.derivation(fact)
        if step.derivation:
            clause, values, circular = step.derivation
            step.below = functools.partial(self.held, clause.body, ClauseScope(clause, values))
            remark = f"; first {_REPLACED}" if circular else ""
            step.rule = "" if step.brief else self.wording.rule(clause) + remark
        elif not relation.source:
            step.rule = _REPLACED
        if step.brief or not step.derivation:
            step.place = self.wording.place(*fact)
        return step

    def _edge(self, edge: Fact) -> Step:
        return dataclasses.replace(self.fact(edge), place=self.wording.place(*edge), brief=True)

    def held(self, goals: Iterable[Goal], scope: ClauseScope) -> Iterator[Step]:
        """A step for each condition among some goals that all hold."""
        for condition, some in self._conditions.group(goals, scope.within).items():
            inner = scope._replace(within=condition or scope.within)
            parts = functools.partial(self._goals, some, inner)
            if not condition or condition.form in ("atom", "closure", "graph", "aggregate", "count"):
                yield from parts()
                continue
            text = self.wording.condition(condition, some, scope)
            if condition.form == "pattern":
                yield Step("pattern", text, parts, place=self.wording.place_of(some, scope), brief=True)
            elif condition.form == "negation":
                yield Step("absent", text, functools.partial(self._negation, some, inner))
            else:
                yield Step("test", text, parts)

    def _goals(self, goals: Iterable[Goal], scope: ClauseScope) -> Iterator[Step]:
        for goal in goals:
            if goal.op is Op.SCAN and not _is_hidden(goal):
                yield self.fact(fact_of(goal, scope.values))
            elif goal.op is Op.REDUCE:
                yield self._aggregate(goal, scope)
            elif goal.op is Op.NONE and all(inner.op is Op.NONE for inner in goal.body):
                for inner in goal.body:  # This is how an aggregate holds a disjunction.
                    if solutions := self.solver.solutions(inner.body, scope.values):
                        yield from self.held(inner.body, scope._replace(values=solutions[0]))
            elif goal.op is Op.NONE:
                yield from self._negation([goal], scope)

    def _negation(self, goals: Sequence[Goal], scope: ClauseScope) -> Iterator[Step]:
        for goal in goals:
            if goal.op is not Op.NONE:
                yield from self._goals([goal], scope)
            elif failure := self.prover.failure(goal.body, scope.values):
                step = self.failed(failure, goal.body, scope, _LEVELS - 1)
                is_alone = len(self._conditions.group(goal.body, scope.within)) == 1
                yield from step.children if is_alone else [step]

    def _aggregate(self, goal: Goal, scope: ClauseScope) -> Step:
        members = self.solver.solutions(goal.body, scope.values, every=True)
        result = scope.values[goal.args[0]]
        types = dict(scope.clause.types)
        if goal.name in ("min", "max"):
            members.sort(key=lambda values: values[goal.target] != result)
        condition = self._conditions.of(goal, scope.within)
        inner = scope._replace(within=condition or scope.within)

        def member(values: Bindings) -> Step:
            own = inner._replace(values={name: word for name, word in values.items() if name not in scope.values})
            below = functools.partial(self.held, goal.body, inner._replace(values=values))
            if len(self._conditions.group(goal.body, inner.within)) == 1 and len(steps := list(below())) == 1:
                return steps[0]
            return Step("member", bindings(self.wording.variables(goal.body, own)) or "a solution", below)

        value = self.wording.value(result, types[goal.args[0]])
        text = f"{goal.name} of {plural(len(members), 'solution')}: {value}"
        return Step("aggregate", text, lambda: Many(member, members))

    # Why not

    def attempts(self, tries: Iterable[tuple[Clause, Bindings]], level: int = 0) -> list[Step]:
        """For each rule, where it fails. Of its alternatives that fail at one condition, the furthest is kept."""
        furthest: dict[object, tuple[Clause, Bindings, Failure | None]] = {}
        for clause, known in tries:
            failure = self.prover.failure(clause.body, known)
            condition = failure and self._conditions.of(failure.goal, None)
            if failure and not condition and failure.goal.op is Op.CONST:
                continue  # Its head has another constant.
            _, _, other = furthest.setdefault((clause.span, condition), (clause, known, failure))
            if failure and other and len(failure.held) > len(other.held):
                furthest[clause.span, condition] = clause, known, failure
        steps = []
        for clause, known, failure in furthest.values():
            if failure:
                step = self.failed(failure, clause.body, ClauseScope(clause, known), level)
            else:
                step = Step("note", "gives such a row, but another row has taken its place")
            step.rule = self.wording.rule(clause)
            steps.append(step)
        return steps

    def failed(self, failure: Failure, body: Sequence[Goal], scope: ClauseScope, level: int) -> Step:
        held, goal, solutions = failure
        condition = self._conditions.of(goal, scope.within)
        if not condition and not scope.within:
            return Step("note", "its conditions can hold, but not with these values in its head")
        goals = self._conditions.group(body, scope.within)[condition]
        scope = scope._replace(values=solutions[0])
        text = f"fails at {self.wording.condition(condition, goals, scope)}" if condition else "has no solution"
        others = len({tuple(values.get(arg) for arg in goal.args) for values in solutions}) - 1
        if others:
            at_least = "at least " if len(solutions) >= SAMPLE else ""
            text += f" (and so for {at_least}{plural(others, 'other choice')})"
        inner = scope._replace(within=condition or scope.within)
        place = self.wording.place_of(goals, scope) if condition and condition.form == "pattern" else None
        below = functools.partial(self._cause, goal, [each for each in held if each in goals], inner, level)
        return Step("failure", text, below, place=place, brief=level >= _LEVELS)

    def _cause(self, goal: Goal, held: Sequence[Goal], scope: ClauseScope, level: int) -> Iterator[Step]:
        """`held` has the goals of the same condition that came before."""
        yield from self._goals([each for each in held if each.op is Op.REDUCE], scope)
        if goal.op is Op.NONE:
            if solutions := self.solver.solutions(goal.body, scope.values):
                yield from self.held(goal.body, scope._replace(values=solutions[0]))
        elif goal.op is Op.REDUCE and (failure := self.prover.failure(goal.body, scope.values)):
            yield self.failed(failure, goal.body, scope, level)
        elif goal.op is Op.SCAN and not _is_hidden(goal) and self.solver.is_ready(goal, scope.values):
            pattern = tuple(map(scope.values.get, goal.args))
            if scope.within and scope.within.form == "pattern":
                near = functools.partial(self._near, goal.name, pattern)
                yield Step("note", f"needs {self.wording.atom(goal.name, pattern)}", near)
            else:
                yield from self._absent(goal, pattern, level)

    def _absent(self, atom: Goal, pattern: Pattern, level: int) -> Iterator[Step]:
        relation = atom.name
        definition = self.prover.relations[atom.name]
        yield from self._misspelt(relation, pattern)
        steps: list[Step] = []
        if not self._is_ir(relation):
            heads = ((fitted(clause, atom), unify(clause.head, pattern)) for clause in self.prover.clauses(relation))
            steps = self.attempts(((clause, known) for clause, known in heads if known is not None), level + 1)
        for step in steps:
            step.key = relation, pattern, step.rule, step.text
        yield from steps
        if not steps or any(step.kind == "note" for step in steps):
            yield from self._near(relation, pattern)
        if definition.operator and definition.operator.name == "immediate_dominators":
            node, dominator = pattern
            if node is None or dominator is None:
                return
            path = self._paths(relation).from_a_root(node, avoiding=dominator) or []
            if path:
                yield Step("graph", "this path avoids it", lambda: Many(self._edge, path))

    def _near(self, relation: str, pattern: Pattern) -> Iterator[Step]:
        """The rows that agree with the first thing in a pattern, if that has more to say."""
        known = [position for position, word in enumerate(pattern) if word is not None]
        types = self.wording.types(relation)
        things = [n for n in known if self.wording.decoded(pattern[n] or 0, types[n])[0] not in ("symbol", "number")]
        kept = (things or known)[:1]
        wider = tuple(word if position in kept else None for position, word in enumerate(pattern))
        wider = wider if self.prover.can_list(relation, wider) else pattern
        rows = self.prover.rows(relation, wider)
        place = self.wording.place(relation, wider)
        if not rows:
            yield Step("note", f"there is no {self.wording.atom(relation, wider)}", place=place)
            return
        at_least = "at least " if len(rows) >= SAMPLE else ""
        more = f" and {at_least}{len(rows) - _NEAR_ROWS} more" if len(rows) > _NEAR_ROWS else ""
        listed = ", ".join(self.wording.atom(*row) for row in rows[:_NEAR_ROWS])
        yield Step("note", f"there is only {listed}{more}", place=place)

    def _misspelt(self, relation: str, pattern: Pattern) -> Iterator[Step]:
        """Points out a text that no row has in its column, if some row has one much like it."""
        for position, (word, type) in enumerate(zip(pattern, self.wording.types(relation), strict=True)):
            text = word is not None and self.wording.decoded(word, type)[1]
            if not isinstance(text, str):
                continue
            texts = [str(self.wording.decoded(other, type)[1]) for other in self._column(relation, position)]
            by_case = {other.lower(): other for other in sorted(texts)}
            if text not in texts and (close := difflib.get_close_matches(text.lower(), by_case, 1, 0.8)):
                yield Step("note", f'no row of {display(relation)} has "{text}"; did you mean "{by_case[close[0]]}"?')


@functools.lru_cache(8)
def _checked(program: Program) -> tuple[Checked, Conditions]:
    compilation = Compilation(program.request)
    return compilation.checked(), Conditions(compilation.sources)


def _is_hidden(atom: Goal) -> bool:
    """Whether the compiler has made an atom: for the list after an `in`, or for a name such as `@f` in a query."""
    return atom.name.startswith(("in#", "@"))
