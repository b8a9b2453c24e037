"""Describes a round of a pass for `--trace`: each edit with its rule, and then the difference that they make.

A pass runs in rounds. Each round matches the rules against the functions once, and then applies their edits together.
The trace lets the author of a pass see which rule did what.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from ...engine import Diagnostic, Span
from ...ir import ActingRule, Action, Function
from ...language import rule_label
from ..diffs import diff_hunks
from ..names import Speller
from ..rounds import Round


def describe_round(round: Round) -> Iterator[Diagnostic]:
    if not round.firings:
        return
    functions = round.evaluation.inputs.functions
    edits = sorted((_edit(round, rule, actions), not is_applied) for rule, actions, is_applied in round.each_firing())
    lines = [round.title, *(f"{text}, overruled by a higher priority" if lost else text for (_, text), lost in edits)]
    for number, function in sorted(round.changed.items()):
        lines += _difference(functions[number], function)
    yield Diagnostic(Span(functions[0].file), "\n".join(lines), "note")


def arguments(actions: Sequence[Action]) -> list[tuple[str, Any]]:
    """The arguments of all of a firing's actions, each with its kind."""
    return [argument for action in actions for argument in action.args]


def _edit(round: Round, fired: ActingRule, actions: Sequence[Action]) -> tuple[int, str]:
    """The line that a firing concerns, and what it does there."""
    names = Speller(round.evaluation.inputs)
    values = arguments(actions)
    texts = (names.text(*pair) for pair in values)
    calls = [f"{action.name}({', '.join(next(texts) for _ in action.args)})" for action in actions]
    places = filter(None, (names.place(*pair) for pair in values))
    line = next((place.line for place in places), 0)
    rule = rule_label(fired.name, fired.place)
    where = f"line {line}: " if line else ""
    return line, f"  {where}{', '.join(calls)} [{rule}]"


def _difference(old: Function, new: Function) -> Iterator[str]:
    """A unified diff whose hunks are headed by the function's name, as earlier rounds have shifted the lines."""
    for line in diff_hunks(old.text() + "\n", new.text() + "\n"):
        yield f"@@ {old.name} @@" if line.startswith("@@") else line
