"""Restricts a relation to the rows that one use of it can ask for. Datalog calls this method magic sets.

runtime/deferring.py applies it to a relation that has turned out to be large. The rules on the left compute the paths
between all nodes. Those on the right, which replace them, compute only the paths that begin at a `start`:

    from_start(B) :- start(A), path(A, B).        asked(A) :- start(A).
    path(A, B) :- edge(A, B).                     path'(A, B) :- asked(A), edge(A, B).
    path(A, C) :- path(A, B), edge(B, C).         path'(A, C) :- asked(A), path'(A, B), edge(B, C).
                                                  from_start(B) :- start(A), path'(A, B).

The first rule on the right is the *seed*. It reads only relations that are finished, and each seed gets its own copy of
the relation, so a negation or an aggregate never ends up in a recursion.
"""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..cache import digest
from ..check.core import Goal, Op, Relation, known_after, variables, walk
from ..graphs import components
from ..plan.ordering import can_fail
from ..plan.simplify import Simple


class StratumRules(NamedTuple):
    """The relations of a stratum, and their clauses."""

    relations: list[Relation]
    clauses: list[Simple]


class Seed(NamedTuple):
    """The clause that derives the values which an atom can have in some columns. Equal seeds have one name."""

    atom: Goal
    columns: tuple[int, ...]
    clause: Simple

    @property
    def name(self) -> str:
        return self.clause.head.name

    def copy_of(self, relation: str) -> str:
        return f"{relation}#for{self.name.rpartition('#asked')[2]}"


def seeds(
    reader: Simple, relation: Relation, is_finished: Callable[[str], bool], single_column: bool
) -> Iterator[Seed]:
    """The ways to restrict a clause's atoms of a relation: by constants, by a group of other atoms, or by one."""
    for atom, around in _occurrences(reader.body, (), relation.name):
        usable = [goal for goal in around if _is_harmless(goal, reader, is_finished)]
        free = [column for column in range(len(atom.args)) if not relation.keep or column != relation.keep.column]
        asked = [arg for arg in atom.args if arg not in reader.constants]
        groups = [_connected(usable, {arg}, reader) for arg in asked]
        singles = [[goal] for goal in usable if goal.op is Op.SCAN and not set(asked).isdisjoint(goal.args)]
        for goals in ([], *groups, *singles):
            known, blocked = known_after(goals, reader.constants)
            body = [goal for goal in goals if goal not in blocked]
            bound = tuple(column for column in free if atom.args[column] in known)
            if not bound:
                continue
            choices = [(column,) for column in bound] if single_column else [bound]
            for columns in choices:
                is_constant = all(atom.args[column] in reader.constants for column in columns)
                yield _seed(atom, columns, [] if is_constant else body, reader)


def _occurrences(
    goals: Sequence[Goal], outside: tuple[Goal, ...], relation: str
) -> Iterator[tuple[Goal, tuple[Goal, ...]]]:
    """Each atom of a relation, with the goals that must hold for it to matter."""
    for goal in goals:
        around = (*outside, *(other for other in goals if other is not goal))
        if goal.op is Op.SCAN and goal.name == relation:
            yield goal, around
        yield from _occurrences(goal.body, around, relation)


def _is_harmless(goal: Goal, clause: Simple, is_finished: Callable[[str], bool]) -> bool:
    """Whether a goal can run on its own, without the conditions that guard it in its clause."""
    atoms = (inner for inner in walk([goal]) if inner.op is Op.SCAN)
    if goal.op is Op.TEST and (goal.name, goal.kind) == ("=", "float"):  # It could pass on -0.0 for 0.0.
        return False
    return all(is_finished(atom.name) for atom in atoms) and not can_fail(goal, clause.constants)


def _connected(goals: Sequence[Goal], start: set[str], clause: Simple) -> list[Goal]:
    """The goals that share variables with some to start from, or with each other."""
    reached = start - clause.constants.keys()
    found = set[int]()
    while more := {n for n, goal in enumerate(goals) if n not in found and not reached.isdisjoint(goal.args)}:
        reached |= {arg for n in more for arg in goals[n].args} - clause.constants.keys()
        found |= more
    return [goals[n] for n in sorted(found)]


def _seed(atom: Goal, columns: tuple[int, ...], body: list[Goal], reader: Simple) -> Seed:
    head = _atom("", _at(atom, columns), atom)
    used = dict.fromkeys(arg for goal in walk([head, *body]) for arg in goal.binds())
    names = {name: f"V{number}" for number, name in enumerate(used)}
    constants = {names[name]: value for name, value in reader.constants.items() if name in names}
    head = head.rename(names)
    goals = tuple(goal.rename(names) for goal in body)
    name = f"{atom.name}#asked{digest(atom.name, columns, head, goals, constants)[:12]}"
    return Seed(atom, columns, Simple(head._replace(name=name), goals, constants, reader.span))


def _at(atom: Goal, columns: Sequence[int]) -> tuple[str, ...]:
    return tuple(atom.args[column] for column in columns)


def _atom(name: str, args: tuple[str, ...], like: Goal) -> Goal:
    return Goal(Op.SCAN, name, args, like.span)


def seed_definition(seed: Seed, relation: Relation) -> StratumRules:
    columns = tuple(relation.columns[column] for column in seed.columns)
    return StratumRules([Relation(seed.name, columns, seed.clause.span)], [seed.clause])


def redirect(reader: Simple, seed: Seed) -> Simple:
    """The clause, with the seed's atom reading the restricted copy."""

    def redirected(goal: Goal) -> Goal:
        if goal is seed.atom:
            return goal._replace(name=seed.copy_of(goal.name))
        return goal._replace(body=tuple(map(redirected, goal.body)))

    return reader._replace(body=tuple(map(redirected, reader.body)))


def restrict(stratum: StratumRules, seed: Seed) -> list[StratumRules] | None:
    """The strata of the restricted copy, in order. None if the seed's values do not reach all of the recursion."""
    return _from_the_other_end(stratum, seed) or _with_magic_sets(stratum, seed)


def _with_magic_sets(stratum: StratumRules, seed: Seed) -> list[StratumRules] | None:
    """Each relation is asked for the columns that are known at all of its atoms."""
    relations = {relation.name: relation for relation in stratum.relations}
    bound = {seed.atom.name: seed.columns}
    settled = False
    while not settled:
        before = dict(bound)
        for clause in (clause for clause in stratum.clauses if clause.head.name in before):
            for atom, _, known in _calls(clause, bound[clause.head.name], relations):
                keep = relations[atom.name].keep
                columns = bound.get(atom.name, [n for n in range(len(atom.args)) if not keep or n != keep.column])
                bound[atom.name] = tuple(column for column in columns if atom.args[column] in known)
        settled = bound == before
    if not all(bound.values()):
        return None

    def asked(atom: Goal) -> Goal:
        return _atom(f"{seed.copy_of(atom.name)}#wanted", _at(atom, bound[atom.name]), atom)

    def copied(goal: Goal) -> Goal:
        return goal._replace(name=seed.copy_of(goal.name)) if goal.op is Op.SCAN and goal.name in bound else goal

    first = seed.atom._replace(args=tuple(f"V{n}" for n in range(len(seed.atom.args))))
    clauses = [Simple(asked(first), (_atom(seed.name, _at(first, seed.columns), first),), {}, seed.clause.span)]
    for clause in (clause for clause in stratum.clauses if clause.head.name in bound):
        guard = asked(clause.head)
        clauses.append(clause._replace(head=copied(clause.head), body=(guard, *map(copied, clause.body))))
        for atom, goals, _ in _calls(clause, bound[clause.head.name], relations):
            if asked(atom) != guard:
                clauses.append(clause._replace(head=asked(atom), body=(guard, *map(copied, goals))))
    copies = []
    for name, columns in bound.items():
        old = relations[name]
        new = seed.copy_of(name)
        copies.append(Relation(new, old.columns, old.span, keep=old.keep, facts=old.facts))
        copies.append(Relation(f"{new}#wanted", tuple(old.columns[column] for column in columns), old.span))
    return _stratified(copies, clauses)


def _calls(
    clause: Simple, bound: tuple[int, ...], recursion: Container[str]
) -> Iterator[tuple[Goal, list[Goal], set[str]]]:
    """The recursive atoms, each with the goals that go before it and the variables that are then known.

    No computed value is handed on, as the demand might then never end.
    """
    known = {*_at(clause.head, bound), *clause.constants}
    before = list[Goal]()
    calls = [goal for goal in clause.body if goal.op is Op.SCAN and goal.name in recursion]
    waiting = [goal for goal in clause.body if goal not in calls and not can_fail(goal, clause.constants)]

    def can_go(goal: Goal) -> bool:
        if goal.op is Op.SCAN:
            return not (known - clause.constants.keys()).isdisjoint(goal.args)
        return goal.args[0] in known if goal.op is Op.PACK else known.issuperset(goal.args)

    while calls:
        while goal := next(filter(can_go, waiting), None):
            waiting.remove(goal)
            before.append(goal)
            known.update(goal.args)
        call = max(calls, key=lambda atom: len(known.intersection(atom.args)))
        calls.remove(call)
        yield call, list(before), set(known)
        before.append(call)
        known.update(call.args)


def _from_the_other_end(stratum: StratumRules, seed: Seed) -> list[StratumRules] | None:
    """For a linear recursion that only hands on the columns which are not asked for. Magic sets would find the answer
    for every value on the way, where this walks from the asked values back to the rules that start the recursion:

        path(A, B) :- edge(A, B).                 route(C, C) :- asked(C).
        path(A, C) :- path(A, B), edge(B, C).     route(End, B) :- route(End, C), edge(B, C).
                                                  path'(A, End) :- route(End, B), edge(A, B).
    """
    relation, *others = stratum.relations
    bound = seed.columns
    if others or relation.keep or relation.facts:
        return None
    name = seed.copy_of(relation.name)
    ends = tuple(f"End#{column}" for column in bound)

    def route(atom: Goal) -> Goal:
        return _atom(f"{name}#route", (*ends, *_at(atom, bound)), atom)

    start = _atom(f"{name}#route", ends * 2, seed.atom)
    clauses = [Simple(start, (_atom(seed.name, ends, start),), {}, seed.clause.span)]
    moves = False
    for clause in stratum.clauses:
        head = clause.head
        calls = [goal for goal in clause.body if goal.op is Op.SCAN and goal.name == relation.name]
        rest = tuple(goal for goal in clause.body if goal not in calls)
        if not calls:
            args = tuple(ends[bound.index(n)] if n in bound else arg for n, arg in enumerate(head.args))
            clauses.append(clause._replace(head=_atom(name, args, head), body=(route(head), *rest)))
            continue
        if len(calls) > 1 or not _hands_on(clause, calls[0], rest, bound):
            return None
        moves |= _at(calls[0], bound) != _at(head, bound)
        clauses.append(clause._replace(head=route(calls[0]), body=(route(head), *rest)))
    columns = tuple(relation.columns[column] for column in bound)
    copies = [Relation(name, relation.columns, relation.span), Relation(start.name, columns * 2, relation.span)]
    return _stratified(copies, clauses) if moves else None


def _hands_on(clause: Simple, call: Goal, rest: Sequence[Goal], bound: tuple[int, ...]) -> bool:
    """Whether the other columns go from the recursive atom to the head untouched, and the rule can run backwards."""
    free = [column for column in range(len(call.args)) if column not in bound]
    carried = _at(call, free)
    moving = {*_at(call, bound), *_at(clause.head, bound)}
    if carried != _at(clause.head, free) or len(set(carried)) < len(carried):
        return False
    if not (variables(rest) | moving | clause.constants.keys()).isdisjoint(carried):
        return False
    if any(goal.op in (Op.APPLY, Op.PACK, Op.REDUCE) or can_fail(goal, clause.constants) for goal in rest):
        return False
    known, blocked = known_after(rest, [*_at(clause.head, bound), *clause.constants])
    return not blocked and known >= moving


def _stratified(relations: list[Relation], clauses: list[Simple]) -> list[StratumRules]:
    by_name: Mapping[str, Relation] = {relation.name: relation for relation in relations}
    reads: dict[str, list[str]] = {name: [] for name in by_name}
    for clause in clauses:
        reads[clause.head.name] += [goal.name for goal in clause.body if goal.op is Op.SCAN and goal.name in by_name]
    return [
        StratumRules([by_name[name] for name in names], [clause for clause in clauses if clause.head.name in names])
        for names in components(reads, reads)
    ]
