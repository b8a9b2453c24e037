"""Writes the lines that `mirlog why` and `mirlog why-not` print to explain a result, for explainer.py.

Each line shows a condition of a rule, with the values that its variables have, or a fact, which is one row of a table
that the rules read or compute.
"""

import re
from array import array
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ...engine import Clause, Goal, Halt, Op, Span, display
from ...engine.explain import Bindings, Condition, Solver
from ...ir import Keys
from ...language import rule_place
from ..names import Speller, ir_type, shown_value

_TOKEN = re.compile(
    r"""(?:"(?:\\.|[^"\\])*"|(?P<quote>`[^`]*`)|@(?:"[^"]*"|[-\w$.:%])*)"""
    r"|(?P<comment>//[^\n]*|/\*.*?\*/)"
    r"|(?<![\w?.$])(?P<variable>[?a-zA-Z_][?\w]*+)(?!\s*[:({\[.])",
    re.DOTALL,
)
_ALTERNATIVES = re.compile(r"(\w+(?:\s*\|\s*\w+){2})(?:\s*\|\s*\w+){2,}")
_NEAREST_FIRST = ("Operand", "Instr", "Block", "Function")


class ClauseScope(NamedTuple):
    """Some goals' clause, the values of their variables, and the condition that they are nested in."""

    clause: Clause
    values: Bindings
    within: Condition | None = None


class Wording:
    def __init__(self, solver: Solver, names: Speller) -> None:
        self._solver = solver
        self._names = names
        self._schema = solver.program.schema
        self._keys = Keys(solver.values, ir_type)
        self._actions = {rule.firings: rule.actions for phase in self._schema.phases for rule in phase.rules}

    def decoded(self, word: int, type_name: str, keys: Keys | None = None) -> tuple[str, Any]:
        """A word's kind, and its value as an action would get it."""
        keys = keys or self._keys
        type = self._schema.types[type_name]
        kind = ir_type(type)
        with suppress(Halt):
            return kind, keys.value(kind, keys.decode(array("q", [word]), type)[0])
        return kind, word

    def value(self, word: int, type_name: str) -> str:
        if (type := self._schema.types[type_name]).kind in ("record", "sum"):
            return str(shown_value(self._solver.values, self._names, word, type)[1])
        return self._names.text(*self.decoded(word, type_name))

    def rule(self, clause: Clause) -> str:
        return f"{self._schema.rules.get(clause.span, '')} {rule_place(clause.span)}".lstrip()

    def types(self, relation: str) -> list[str]:
        return [column.type for column in self._schema.columns[relation]]

    def atom(self, relation: str, row: Sequence[int | None]) -> str:
        """None stands for any value. The firing of a rule is spelt as its actions."""
        typed = zip(row, self.types(relation), strict=True)
        args = ("_" if word is None else self.value(word, type) for word, type in typed)
        calls = self._actions.get(relation, [(display(relation), len(row))])
        return ", ".join(f"{name}({', '.join(next(args) for _ in range(arity))})" for name, arity in calls)

    def place(self, relation: str, row: Sequence[int | None]) -> Span | None:
        """Where the smallest thing in a row stands, or the first of those."""
        typed = zip(row, self.types(relation), strict=True)
        return self._nearest((word, type) for word, type in typed if word is not None)

    def place_of(self, goals: Iterable[Goal], scope: ClauseScope) -> Span | None:
        types = dict(scope.clause.types)
        known = (arg for goal in goals for arg in goal.args if arg in scope.values and arg in types)
        return self._nearest((scope.values[arg], types[arg]) for arg in known)

    def _nearest(self, words: Iterable[tuple[int, str]]) -> Span | None:
        things = [self.decoded(*pair) for pair in words]
        places = (self._names.place(*thing) for kind in _NEAREST_FIRST for thing in things if thing[0] == kind)
        return next(filter(None, places), None)

    def variables(self, goals: Iterable[Goal], scope: ClauseScope) -> dict[str, str]:
        """The value of each variable that the author has named, if it has one."""
        types = dict(scope.clause.types)
        known = (arg for goal in goals for arg in goal.args if arg in scope.values and arg in types)
        named = (arg for arg in known if display(arg) and not display(arg).startswith(("_quoted", "@")))
        return {display(arg): self.value(scope.values[arg], types[arg]) for arg in named if display(arg) != "_"}

    def _operands(self, goals: Sequence[Goal], scope: ClauseScope) -> dict[str, str]:
        """What a pattern has captured reads better as text than by its position."""
        types = dict(scope.clause.types)
        names = self.variables(goals, scope)
        captured = (arg for goal in goals for arg in goal.args if display(arg) in names)
        operands = {}
        for arg in captured:
            kind, value = self.decoded(scope.values[arg], types[arg])
            if kind == "Operand":
                operands[display(arg)] = self._names.facts.operand_name(value)
        return operands

    def condition(self, condition: Condition, goals: Sequence[Goal], scope: ClauseScope) -> str:
        """The text on one line. In atoms, values stand for the variables. The other variables' values follow."""
        values = self.variables(goals, scope)
        is_comparison = condition.form == "compare"
        left = values | self._operands(goals, scope) if condition.form == "pattern" else dict(values)

        def fill(token: re.Match[str]) -> str:
            variable = token["variable"]
            if variable in values and not is_comparison:
                left.pop(variable, "")
                return values[variable]
            if token["comment"]:
                return ""
            return _ALTERNATIVES.sub(r"\1 | …", token[0]) if token["quote"] else token[0]

        text = " ".join(_TOKEN.sub(fill, condition.text).split())
        test = next((goal for goal in reversed(goals) if goal.op is Op.TEST), None) if is_comparison else None
        if test and all(arg in scope.values for arg in test.args):
            sides = [self.value(scope.values[arg], dict(scope.clause.types)[arg]) for arg in test.args]
            if (test.name != "=" or sides[0] != sides[1]) and (computed := f" {test.name} ".join(sides)) != text:
                left = {name: value for name, value in left.items() if name not in map(display, test.args)}
                return f"{text}{bindings(left, ', with ')}, that is {computed}"
        return text + bindings(left, ", with ")


def bindings(values: Mapping[str, str], introduction: str = "") -> str:
    if not values:
        return ""
    return introduction + ", ".join(f"{name} = {value}" for name, value in values.items())
