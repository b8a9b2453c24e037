"""Defines `Join`, the plan of one rule: the steps of its body in the order in which they run, as a nest of loops.

Each step says how it reads its table, such as by a scan or by a lookup of some columns. ordering.py chooses the plan,
codegen/rules.py turns it into code, and `--show plan` prints it. A recursive rule has a plan for each of its versions
(see versions.py).
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from ..check.core import Goal, Literal, Op
from ..diagnostics import Span
from .layout import Layout

_LATE_WORDS = 64
"""A batch of late values lies on the stack."""

_MAKING_SYMBOLS = {("cat", "symbol"), ("+", "symbol"), ("substr", "symbol"), ("to_string", "number")}


def is_numbered(goal: Goal) -> bool:
    """Whether a goal makes a record or a symbol in native code. That is quicker for many values at once."""
    return goal.op is Op.PACK or (goal.op is Op.APPLY and (goal.name, goal.kind) in _MAKING_SYMBOLS)


class Bound(NamedTuple):
    """A limit on a column: the variable `left`, or what an `operator` (+, -, min or max) makes of two variables."""

    left: str
    operator: str = ""
    right: str = ""

    def text(self, names: Mapping[str, str]) -> str:
        left, right = (names.get(variable, variable) for variable in (self.left, self.right))
        if self.operator in ("+", "-"):
            return f"{left} {self.operator} {right}"
        return f"{self.operator}({left}, {right})" if self.operator else left


class Order(NamedTuple):
    """Reads the rows with one key in the order of a column, and only those between some bounds.

    The bounds are inclusive and may let too much through, so the comparisons that they come from still run.
    """

    column: int
    lows: tuple[Bound, ...] = ()
    highs: tuple[Bound, ...] = ()
    descending: bool = False

    def text(self, names: Mapping[str, str]) -> str:
        low, high = (", ".join(bound.text(names) for bound in side) or "any" for side in (self.lows, self.highs))
        return f"{'descending' if self.descending else 'ascending'} between {low} and {high}"


class JoinStep(NamedTuple):
    """A goal in its place. An atom is looked up by the columns in `key`, or scanned if that is None.

    Its `window` says which rows it sees: all of a finished relation; of one that is still growing, those that are
    new in this round (delta), those from before (old), or both (seen); or a range that the caller sets (range).
    """

    goal: Goal
    window: str = "all"
    key: tuple[int, ...] | None = None
    body: tuple[JoinStep, ...] = ()
    remember: bool = False
    """Whether an aggregate's results are worth keeping in a table."""
    order: Order | None = None
    cut: bool = False
    """Whether the first solution of this step and those after it is enough."""
    rival: tuple[JoinStep, ...] = ()
    """Steps that run in place of this one and those after it, whenever their first lookup has fewer rows."""
    distinct: tuple[str, ...] | None = None
    """If given, this step and those after it run only once for each value of these variables."""
    grouped: bool = False
    """Whether an aggregate's body runs only once, without the variables from outside, and gives the results for all."""

    def text(self, names: Mapping[str, str]) -> str:
        """`names` has the spelling of some variables."""
        goal = self.goal.rename(names)
        if goal.op is Op.SCAN:
            text = f"for {goal._replace(name=_table_name(goal.name))} in {self.window} rows"
            if self.key:
                text += f" by ({', '.join(goal.args[column] for column in self.key)})"
            if self.order:
                text += f", {goal.args[self.order.column]} {self.order.text(names)}"
        else:
            text = str(goal._replace(body=())).removesuffix(" {  }")
        if self.grouped:
            text = f"{text.removesuffix(':').rstrip()}, for all groups at once:"
        if self.distinct is not None:
            text += f", once for each ({', '.join(names.get(name, name) for name in self.distinct)})"
        return f"{text}, until the first solution" if self.cut else text


def _table_name(name: str) -> str:
    return name.rpartition("::")[2]


def outline(
    steps: Sequence[JoinStep], names: Mapping[str, str] = MappingProxyType({}), depth: int = 0
) -> Iterator[tuple[JoinStep, str]]:
    """Each step with its line of text, before the steps inside it. A rival comes after the steps that it replaces."""
    for step in steps:
        yield step, "  " * depth + step.text(names)
        yield from outline(step.body, names, depth + 1)
    for step in steps:
        for position, (other, line) in enumerate(outline(step.rival, names, depth + 1)):
            yield other, line if position else f"{line}, where this has fewer rows than {_table_name(step.goal.name)}"


class Join(NamedTuple):
    """One version of a clause. The `wide` variable, if any, stands for up to 64 values at once."""

    head: Goal
    steps: tuple[JoinStep, ...]
    constants: dict[str, Literal]
    wide: str | None
    span: Span

    @property
    def late_values(self) -> int:
        """How many of the last steps only make records and symbols for the head."""
        count = words = 0
        for position in range(len(self.steps) - 1, -1, -1):
            goal = self.steps[position].goal
            bound = (arg for step in self.steps[:position] for arg in step.goal.binds())
            words += len(goal.args)
            if not is_numbered(goal) or words > _LATE_WORDS or goal.args[0] in self.constants or goal.args[0] in bound:
                break
            count += 1
        return 0 if any(step.rival for step in self.steps) else count

    def head_is_wide(self, layout: Layout) -> bool:
        """Whether the head, which has this layout, takes the wide variable's values a word at a time."""
        args = self.head.args
        return layout.packed is not None and args[layout.packed] == self.wide and args.count(self.wide) == 1

    def spelling(self) -> dict[str, str]:
        """Constants are spelt as their values, and the variables that the compiler has made are numbered from 1."""
        names = {name: f'"{value}"' if isinstance(value, str) else str(value) for name, value in self.constants.items()}
        made = (arg for step, _ in outline(self.steps) for arg in step.goal.binds() if "#" in arg and arg not in names)
        return names | {name: f"{name.partition('#')[0]}#{n}" for n, name in enumerate(dict.fromkeys(made), 1)}

    def __str__(self) -> str:
        names = self.spelling()
        lines = [f"{self.wide} is 64 wide"] if self.wide else []
        lines += [line for _, line in outline(self.steps, names)]
        head = self.head.rename(names)._replace(name=_table_name(self.head.name))
        lines.append(f"{'drop' if head.target else 'insert'} {head}")
        return "\n  ".join([f"rule at {self.span}", *lines])
