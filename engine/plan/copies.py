"""Copies of relations in other layouts, and the atoms that are better off reading one."""

from collections.abc import Mapping, Sequence

from ..check.core import Goal, Literal, Op
from ..diagnostics import Span
from .joins import Join, Step, plan_join
from .layout import Layout
from .simplify import Simple


def copy(
    source: str,
    target: str,
    span: Span,
    layouts: Mapping[str, Layout],
    window: str = "all",
    row: Sequence[str | int] = (),
) -> Join:
    """The source's columns are X0, X1 and so on. A `row` of those and of constants rearranges them."""
    atom = Goal(Op.SCAN, source, tuple(f"X{n}" for n in range(len(layouts[source].widths))), span)
    head = atom._replace(name=target, args=tuple(map(str, row or atom.args)))
    constants: dict[str, Literal] = {str(value): value for value in row if isinstance(value, int)}
    return plan_join(Simple(head, (atom,), constants, span), {0: window}, None, layouts)


def wants_values(step: Step, layout: Layout, wide: str | None) -> bool:
    """Whether an atom looks for one value in a packed column, where an index would find 64 at once."""
    key = step.key or ()
    return layout.packed in key and key not in layout.keys and step.goal.args[layout.column] != wide


def bounds(step: Step, later: Sequence[Step], known: set[str]) -> tuple[int, str, str] | None:
    """A column of a scanned atom that later comparisons keep above or below known variables, and those two."""
    found: dict[str, list[str]] = {}
    for test in (other.goal for other in later):
        if test.op is Op.TEST and test.kind == "number" and test.name[0] in "<>":
            low, high = test.args if test.name[0] == "<" else test.args[::-1]
            for side, (bound, variable) in enumerate([(low, high), (high, low)]):
                if bound in known and variable not in known and variable in step.goal.args:
                    found.setdefault(variable, ["", ""])[side] = bound
    if not found:
        return None
    variable = min(found, key=lambda name: found[name].count(""))
    return step.goal.args.index(variable), found[variable][0], found[variable][1]
