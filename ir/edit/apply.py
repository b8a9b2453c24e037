"""Applies one round of actions, all at once."""

import dataclasses
import itertools
from collections import defaultdict
from typing import Any, NamedTuple

from ...engine import Error, Span
from ..errors import Malformed
from ..locate import Locator
from ..model import Block, Function, Instruction
from .actions import Action, Batch, Firings, Head, New, Rule
from .conflicts import Conflicts
from .contents import with_marks
from .names import BIRTHS


class Finding(NamedTuple):
    """What a rule reports."""

    place: Span
    severity: str
    message: str
    rule: str


class Outcome(NamedTuple):
    """The functions that changed, by their number, and the firings that no higher priority contradicts."""

    changed: dict[int, Function]
    findings: list[Finding]
    applied: list[Firings]


_SEVERITIES = ("error", "warning", "note")


def apply(locator: Locator, firings: list[Firings]) -> Outcome:
    try:
        return _Round(locator, firings).outcome()
    except LookupError as error:
        raise Error.at(firings[0].rule.place, f"an action of this pass names nothing in the IR: {error}") from None


class _Round:
    def __init__(self, locator: Locator, firings: list[Firings]) -> None:
        self._locator = locator
        self._origins: dict[New, tuple[str, Any]] = {}
        """For each new block, something that it is placed by, which may be another new block."""
        for name, subject, columns in (head for _, heads in firings for head in heads if head.name in BIRTHS):
            beside = zip(itertools.repeat(subject), columns[name == "create_block"])
            self._origins.update(zip(columns[BIRTHS[name]], beside, strict=True))
        self._asked: dict[tuple[str, str], set[tuple[Any, ...]]] = defaultdict(set)
        self._firings = Conflicts(lambda operand: locator.operand(operand)[0], self._place).resolve(firings)

    def _anchor(self, kind: str, value: Any) -> tuple[str, int]:
        """Something existing that tells where an action on this takes place."""
        if type(value) is not New:
            return kind, value
        passed: list[New] = []
        while type(value) is New:
            if value not in self._origins or len(passed) > len(self._origins):
                raise LookupError("a new block that no action makes and places")
            passed.append(value)
            kind, value = self._origins[value]
        self._origins.update(dict.fromkeys(passed, (kind, value)))
        return kind, value

    def _place(self, action: Action) -> Span:
        return self._locator.place(*self._anchor(action.subject, action.args[0]))

    def _by_function(self, head: Head) -> dict[int, list[tuple[Any, ...]]]:
        """The rows that no earlier head has asked for."""
        asked, found = self._asked[head.name, head.subject], defaultdict(list)
        functions = {
            value: self._locator.function_of(*self._anchor(head.subject, value)) for value in set(head.columns[0])
        }
        for row in zip(*head.columns, strict=True):
            if row not in asked:
                asked.add(row)
                found[functions[row[0]]].append(row)
        return found

    def outcome(self) -> Outcome:
        batches: dict[int, list[Batch]] = defaultdict(list)
        findings: set[Finding] = set()
        for rule, head in ((rule, head) for rule, heads in self._firings for head in heads):
            if head.name.startswith("report"):
                findings.update(self._finding(rule, action) for action in head.actions())
                continue
            for number, rows in self._by_function(head).items():
                batches[number].append(Batch(rule, head.name, head.subject, rows))
        edited = {number: self._edit(number, batches.pop(number)) for number in list(batches)}
        functions = self._locator.facts.functions
        changed = {number: new for number, new in edited.items() if new is not functions[number]}
        return Outcome(changed, sorted(findings), self._firings)

    def _finding(self, rule: Rule, action: Action) -> Finding:
        _, severity, message = action.args
        if severity not in _SEVERITIES:
            raise Error.at(rule.place, f"a severity is {', '.join(_SEVERITIES)}, not '{severity}'")
        return Finding(self._place(action), severity, message, rule.name)

    def _edit(self, number: int, batches: list[Batch]) -> Function:
        rule, action = batches[0].request(batches[0].rows[0])

        def blame(current_rule: Rule, current_action: Action) -> None:
            nonlocal rule, action
            rule, action = current_rule, current_action

        if self._locator.facts.functions[number].form == "ll":
            from .ll.function import edit
        else:
            from .mir.function import edit
        try:
            return edit(self._locator, number, batches, blame)
        except Malformed as error:
            message = f"{action.name} by {rule} cannot be applied: {error.message}"
            raise Error.at(self._place(action), message, (rule.place, "the rule")) from None


def unmarked(function: Function) -> Function:
    """A function without the marks that an earlier pass has left."""

    def clean(block: Block) -> Block:
        if not block.edited or not any(instruction.marks for instruction in block.instructions):
            return block
        pieces = [with_marks(p, ()) if isinstance(p, Instruction) and p.marks else p for p in block.pieces]
        return dataclasses.replace(block, pieces=pieces, instructions=[p for p in pieces if isinstance(p, Instruction)])

    blocks = list(map(clean, function.blocks)) if function.body is None else function.blocks
    return function if blocks == function.blocks else dataclasses.replace(function, blocks=blocks)
