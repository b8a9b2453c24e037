"""Infers the root type of every variable and undeclared column, by unification over the whole program.

A root type is a primitive, a record or a sum. It decides how a value is stored and what an operator does.

Each variable and undeclared column starts as an `Unknown` that may have any root. Each use narrows that set, and
two that must agree are merged, as in union-find. In `next(X + 1) :- size(X).`, the column of `size` gives X its
type, and `+` passes that on to the column of `next`.

The rules arrive flattened into goals, with one operation each. A goal that computes a value has it in `args[0]`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from ..diagnostics import Error, Report, Span, plural
from ..schema import PRIMITIVES, Functor, display
from . import signatures
from .core import Clause, Goal, Op, Relation, walk
from .signatures import ANY, Kinds
from .types import Types


@dataclass(eq=False, slots=True)
class Unknown:
    """A type that is being inferred, with the roots that it may still have. The empty set, `ANY`, allows all."""

    roots: Kinds = ANY
    same_as: "Unknown | None" = None

    def find(self) -> "Unknown":
        """The representative of the types that have been unified with this one. This is union-find."""
        found = self
        while parent := found.same_as:
            found.same_as = parent.same_as or parent
            found = parent
        return found

    @property
    def root(self) -> str:
        """The type. If several are still possible, as for the constant 1, it is the first of those in `PRIMITIVES`."""
        roots = self.find().roots or signatures.NUMBER
        return next((name for name in PRIMITIVES if name in roots), min(roots))


Variables = dict[str, Unknown]


def _describe(roots: Kinds) -> str:
    if roots & signatures.NUMBER:
        return "a number" if roots <= signatures.NUMERIC else "a number or symbol"
    if len(roots) > 1:
        return "a record"
    (root,) = roots
    article = "an" if root[0] in "uAEIOU" else "a"
    return f"{article} {display(root)}"


def subject(variable: str) -> str:
    return f"'{display(variable)}'" if display(variable) not in ("", "_") else "this"


class Inference:
    def __init__(self, types: Types, relations: Mapping[str, Relation], functors: Mapping[str, Functor]) -> None:
        self._types = types
        self._relations = relations
        self._functors = functors
        self._records = frozenset(t.name for t in types.by_name.values() if t.kind == "record")
        self._undeclared: dict[tuple[str, int], Unknown] = defaultdict(Unknown)
        self._records_left: list[tuple[Goal, Variables]] = []
        self._casts: list[tuple[Unknown, Unknown]] = []

    def column(self, relation: str, position: int) -> Unknown:
        declared = self._relations[relation].columns[position].type
        return self._of(declared) if declared else self._undeclared[relation, position]

    def run(self, clauses: list[Clause], report: Report) -> list[tuple[Clause, Variables]]:
        """The well-typed clauses, with their variables' types.

        A clause's atoms, such as `size(X)`, are checked before its operations. So a mismatch is reported at the
        operation that misuses a variable, and not at the relation that it comes from.
        """
        found: list[tuple[Clause, Variables]] = []
        failed: set[int] = set()

        def check(step: Callable[[Goal, Variables], None], goal: Goal, variables: Variables) -> None:
            try:
                step(goal, variables)
            except Error as error:
                report.add(*error.diagnostics)
                failed.add(id(variables))

        for clause in clauses:
            names = (name for goal in walk([clause.head, *clause.body]) for name in (*goal.args, goal.target))
            variables = {name: Unknown() for name in dict.fromkeys(names)}
            found.append((clause, variables))
            for goal in [*sorted(walk(clause.body), key=lambda goal: goal.op is not Op.SCAN), clause.head]:
                check(self._constrain, goal, variables)
        while self._records_left:
            for goal, variables in self._next_records():
                check(self._record, goal, variables)
        for result, operand in self._casts:  # An operand whose type is still open takes that of its cast.
            _unify(operand, result)
        return [(clause, variables) for clause, variables in found if id(variables) not in failed]

    def _of(self, type_name: str) -> Unknown:
        return Unknown(frozenset([self._types.by_name[type_name].root]))

    def _constrain(self, goal: Goal, variables: Variables) -> None:
        def require(position: int, wanted: Unknown, what: str) -> None:
            _require(goal, position, variables, wanted, what)

        operation = f"'{'-' if goal.name == 'neg' else goal.name}' needs"
        match goal.op, goal.name:
            case Op.SCAN, name:
                for position, column in enumerate(self._relations[name].columns):
                    if not _unify(variables[goal.args[position]], wanted := self.column(name, position)):
                        what = f"the column '{column.name}' of '{display(name)}' is"
                        require(position, wanted, "the list holds" if display(name) == "in" else what)
            case (Op.CONST, "nil") | (Op.PACK, "record"):
                if not self._records:
                    raise Error.at(goal.span, "no record type is declared")
                _require_result(goal, variables, Unknown(self._records))
                if goal.op is Op.PACK:
                    self._records_left.append((goal, variables))
            case Op.CONST, kind:
                _require_result(goal, variables, Unknown(signatures.CONSTANTS[kind]))
            case Op.PACK, _:
                sum_type, tag = self._types.branches[str(goal.value)]
                _require_result(goal, variables, self._of(sum_type.name))
                self._fields(goal, variables, sum_type.branches[tag].fields)
            case Op.TEST, name:
                require(0, Unknown(signatures.COMPARISONS[name]), operation)
                require(1, variables[goal.args[0]], "the other side is")
            case Op.APPLY, "as":
                _require_result(goal, variables, self._of(str(goal.value)))
                self._casts.append((variables[goal.args[0]], variables[goal.args[1]]))
            case Op.APPLY, "new":
                if self._types.by_name[str(goal.value)].kind != "number":
                    raise Error.at(goal.span, "'new' makes values of the subtypes of number only")
                _require_result(goal, variables, self._of("number"))
            case Op.APPLY, "user":
                functor = self._functors[str(goal.value)]
                _require_result(goal, variables, self._of(functor.result))
                self._fields(goal, variables, functor.parameters)
            case Op.APPLY, name:
                operands, counts, result = signatures.FUNCTORS[name]
                if len(goal.args) - 1 not in counts:
                    raise Error.at(goal.span, f"'{name}' does not take {plural(len(goal.args) - 1, 'argument')}")
                shared = Unknown(result or operands[0])
                for position in range(1, len(goal.args)):
                    require(position, Unknown(operands[position - 1]) if result else shared, operation)
                _require_result(goal, variables, shared)
            case Op.REDUCE, name:
                target = Unknown(signatures.NUMBER if name == "count" else signatures.NUMERIC)
                if goal.target:
                    _require(goal._replace(args=(goal.target,)), 0, variables, target, operation)
                _require_result(goal, variables, Unknown(signatures.FLOAT) if name == "mean" else target)

    def _fields(self, goal: Goal, variables: Variables, fields: tuple[str, ...]) -> None:
        name = display(str(goal.value) or variables[goal.args[0]].root)
        if len(fields) != len(goal.args) - 1:
            raise Error.at(goal.span, f"'{name}' takes {plural(len(fields), 'value')}, not {len(goal.args) - 1}")
        for position, field in enumerate(fields, 1):
            _require(goal, position, variables, self._of(field), f"'{name}' takes")

    def _next_records(self) -> Iterator[tuple[Goal, Variables]]:
        """Take out the records whose type is known, or else the outermost of the rest."""
        waiting = self._records_left
        postponed = []
        for goal, variables in reversed(waiting):  # A record follows those nested in it.
            if len(variables[goal.args[0]].find().roots) == 1:
                yield goal, variables
            else:
                postponed.append((goal, variables))
        self._records_left = postponed[::-1]
        if len(postponed) == len(waiting):
            yield self._records_left.pop()

    def _record(self, goal: Goal, variables: Variables) -> None:
        record = variables[goal.args[0]]
        if len(roots := record.find().roots) > 1:
            fitting = [name for name in roots if len(self._types.by_name[name].fields) == len(goal.args) - 1]
            if len(fitting) != 1:
                raise Error.at(goal.span, "cannot tell which type this record has; declare the relation that holds it")
            _unify(record, self._of(fitting[0]))
        self._fields(goal, variables, self._types.by_name[record.root].fields)


def _unify(first: Unknown, second: Unknown) -> bool:
    """Merge two types into one that has their common roots. If they have none, change nothing and return False."""
    first = first.find()
    second = second.find()
    common = first.roots & second.roots if first.roots and second.roots else first.roots | second.roots
    if first.roots and not common:
        return False
    if first is not second:
        first.same_as = second
        second.roots = common
    return True


def _require(goal: Goal, position: int, variables: Variables, wanted: Unknown, what: str) -> None:
    name = goal.args[position]
    if not _unify(variables[name], wanted):
        _mismatch(goal.spans[position], f"{subject(name)} is", variables[name], what, wanted)


def _require_result(goal: Goal, variables: Variables, given: Unknown) -> None:
    if not _unify(variables[goal.args[0]], given):
        _mismatch(goal.span, "this is", given, "its place needs", variables[goal.args[0]])


def _mismatch(span: Span, left: str, actual: Unknown, right: str, wanted: Unknown) -> None:
    raise Error.at(span, f"{left} {_describe(actual.find().roots)}, but {right} {_describe(wanted.find().roots)}")
