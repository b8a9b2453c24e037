"""Finds out why a row is in a relation, or why a rule does not give it. This is the search behind `why` and `why-not`.

An evaluation does not record how it has derived a row. So this takes the rules for the row, and has solver.py solve
their bodies again on the finished relations. The result is a rule with values that satisfy it, or the first goal that
fails, where a goal is one primitive step of a rule's body.
"""

import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..check.core import Clause, Goal, Op, Relation, walk
from ..graphs import components
from .solver import Bindings, Solver

_CAN_STOP_THE_RUN = ("/", "%", "^", "user", "to_number", "to_unsigned", "to_float", "match")


class Fact(NamedTuple):
    relation: str
    row: tuple[int, ...]


class Derivation(NamedTuple):
    """A clause, and values that satisfy it.

    A `circular` one depends on its own row, because the premises that first gave the row have since been replaced.
    """

    clause: Clause
    values: Bindings
    circular: bool = False


class Failure(NamedTuple):
    """The goals in `held` can be satisfied, and `solutions` are a sample of the ways. `goal` fails on all of them."""

    held: list[Goal]
    goal: Goal
    solutions: list[Bindings]


def fact_of(atom: Goal, values: Bindings) -> Fact:
    return Fact(atom.name, tuple(values[arg] for arg in atom.args))


def unify(head: Goal, row: Sequence[int | None]) -> Bindings | None:
    """The values that a row gives the variables of a rule's head, or None if the row does not fit that head.

    None in the row stands for any value.
    """
    values: Bindings = {}
    for name, word in zip(head.args, row, strict=True):
        if word is not None and values.setdefault(name, word) != word:
            return None
    return values


def fitted(clause: Clause, atom: Goal) -> Clause:
    """The clause for just those rows that are equal wherever an atom repeats a variable."""
    head = clause.head.args
    span = clause.span
    pairs = ((head[atom.args.index(arg)], name) for arg, name in zip(atom.args, head, strict=True))
    tests = [Goal(Op.TEST, "=", pair, span, (span, span), "number") for pair in pairs if pair[0] != pair[1]]
    return clause._replace(body=(*clause.body, *tests))


class Prover:
    def __init__(self, solver: Solver) -> None:
        self.solver = solver
        self.relations = solver.program.relations
        reads = {name: _written_reads(relation) for name, relation in self.relations.items()}
        self._stratum = {name: number for number, names in enumerate(components(reads, reads)) for name in names}
        self._derived: dict[Fact, Derivation | None] = {}

    def clauses(self, relation: str) -> list[Clause]:
        """The clauses that add rows to a relation. That leaves out subsumptions."""
        return [clause for clause in self.relations[relation].written if not clause.head.target]

    def rows(self, relation: str, pattern: Sequence[int | None] = (), every: bool = False) -> list[Fact]:
        """The rows that agree with a pattern, in which None stands for any value."""
        atom = self._atom(relation)
        known = {arg: word for arg, word in zip(atom.args, pattern, strict=False) if word is not None}
        return [fact_of(atom, values) for values in self.solver.solutions([atom], known, every)]

    def can_list(self, relation: str, pattern: Sequence[int | None] = ()) -> bool:
        """Whether `rows` can answer for this pattern. An inline relation may need some of its columns to be known."""
        atom = self._atom(relation)
        known = (arg for arg, word in zip(atom.args, pattern, strict=False) if word is not None)
        return self.solver.is_ready(atom, known)

    def column(self, relation: str, position: int) -> list[int]:
        """The distinct values in a column."""
        atom = self._atom(relation)
        name = atom.args[position]
        found = self.solver.solutions([atom], {}, True, [name]) if self.can_list(relation) else []
        return [values[name] for values in found]

    def _atom(self, relation: str) -> Goal:
        span = self.relations[relation].span
        args = tuple(map(str, range(len(self.relations[relation].columns))))
        return Goal(Op.SCAN, relation, args, span, (span,) * len(args))

    def derivation(self, fact: Fact) -> Derivation | None:
        """A clause that gives the row, with values for its variables.

        It is None for a row that no rule gives: an input, or one whose premises have been replaced by better rows.
        """
        if fact not in self._derived:
            self._search(fact)
        return self._derived[fact]

    def _search(self, root: Fact) -> None:
        """Go back through a recursion, breadth first, until some premises lead forward to the root again.

        A row gets a derivation only when all its premises have one, so no proof runs in a circle.
        """
        queue = [root]
        seen = {root}
        first = None
        waiting: dict[Fact, list[tuple[Fact, Derivation, set[Fact]]]] = defaultdict(list)
        for fact in queue:
            for derivation, premises in self._instances(fact):
                first = first or derivation
                missing = {premise for premise in premises if premise not in self._derived}
                if not missing:
                    self._settle(fact, derivation, waiting)
                    break
                for premise in sorted(missing):
                    waiting[premise].append((fact, derivation, missing))
                    if premise not in seen:
                        queue.append(premise)
                        seen.add(premise)
            if fact not in self._derived and self.relations[fact.relation].source and self._is_given(fact):
                self._settle(fact, None, waiting)
            if root in self._derived:
                return
            if fact == root and not first:
                break
        self._derived[root] = first and first._replace(circular=True)

    def _is_given(self, fact: Fact) -> bool:
        return not self.clauses(fact.relation) or fact.row in self.solver.given(fact.relation)

    def _settle(
        self,
        fact: Fact,
        derivation: Derivation | None,
        waiting: dict[Fact, list[tuple[Fact, Derivation, set[Fact]]]],
    ) -> None:
        """Record a row's derivation, and then that of each row which was waiting only for this one."""
        settled = [(fact, derivation)]
        for fact, derivation in settled:
            if fact not in self._derived:
                self._derived[fact] = derivation
                for user, instance, missing in waiting.pop(fact, ()):
                    missing.discard(fact)
                    if not missing:
                        settled.append((user, instance))

    def _instances(self, fact: Fact) -> Iterator[tuple[Derivation, list[Fact]]]:
        """The ways to derive a row, each with its premises in the same recursion. Those without any come first."""
        stratum = self._stratum[fact.relation]

        def recursive(clause: Clause) -> list[Goal]:
            return [goal for goal in clause.body if goal.op is Op.SCAN and self._stratum[goal.name] == stratum]

        for clause in sorted(self.clauses(fact.relation), key=lambda clause: bool(recursive(clause))):
            if (known := unify(clause.head, fact.row)) is not None:
                atoms = recursive(clause)
                for values in self.solver.solutions(_repeatable(clause.body), known, every=bool(atoms)):
                    yield Derivation(clause, values), [fact_of(atom, values) for atom in atoms]

    def failure(self, goals: Sequence[Goal], known: Bindings) -> Failure | None:
        """The first goal that fails, with the goals that held before it. It is None if the goals have a solution."""
        ordered, stops = self._order(_repeatable(goals), known)
        at = bisect.bisect_left(stops, True, key=lambda stop: not self.solver.solutions(ordered[:stop], known))
        if at == len(stops):
            return None
        start = stops[at - 1] if at else 0
        return Failure(ordered[:start], ordered[start], self.solver.solutions(ordered[:start], known))

    def _order(self, goals: Sequence[Goal], given: Bindings) -> tuple[list[Goal], list[int]]:
        """Orders the goals as written, except that those which use the known values go first.

        Also returns the lengths of the prefixes of that order which can be solved on their own.
        """
        ordered = [goal for goal in goals if goal.op is Op.CONST]
        rest = [goal for goal in goals if goal.op is not Op.CONST]
        anchors = set(given)
        known = anchors.union(*(goal.args for goal in ordered))
        stops = list(range(1, len(ordered) + 1))

        def rank(goal: Goal) -> tuple[bool, bool]:
            is_risky = any(inner.op is not Op.SCAN and inner.name in _CAN_STOP_THE_RUN for inner in walk([goal]))
            return is_risky, goal.op is Op.SCAN and anchors.isdisjoint(goal.args) and not known.issuperset(goal.args)

        while goal := next((goal for goal in sorted(rest, key=rank) if self.solver.is_ready(goal, known)), None):
            rest.remove(goal)
            ordered.append(goal)
            stops.append(len(ordered))
            anchors |= set(goal.args) - known
            known.update(goal.args)
        if rest:
            stops.append(len(goals))
        return ordered + rest, stops


def _written_reads(relation: Relation) -> list[str]:
    return [goal.name for clause in relation.written for goal in walk(clause.body) if goal.op is Op.SCAN]


def _repeatable(goals: Sequence[Goal]) -> Sequence[Goal]:
    """`autoinc` would not give the same number again, so it is left out if only the head needs it."""

    def is_unused_counter(goal: Goal) -> bool:
        if goal.op is not Op.APPLY or goal.name != "autoinc":
            return False
        return sum(goal.args[0] in other.args for other in goals) <= 1

    return [goal for goal in goals if not is_unused_counter(goal)]
