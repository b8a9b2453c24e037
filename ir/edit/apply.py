"""Applies one round of actions, all at once."""

import dataclasses
from collections import defaultdict
from typing import NamedTuple

from ..errors import IRError, Malformed, Place
from ..locate import Locator
from ..model import Block, Function, Instruction
from .actions import Action, Firing, New, Request, Rule, resolve
from .contents import with_marks
from .names import BIRTHS


class Finding(NamedTuple):
    """What a rule reports."""

    place: Place
    severity: str
    message: str
    rule: str


class Outcome(NamedTuple):
    """The functions that changed, by their number, and the firings that no higher priority contradicts."""

    changed: dict[int, Function]
    findings: list[Finding]
    applied: list[Firing]


_SEVERITIES = ("error", "warning", "note")


def apply(locator: Locator, firings: list[Firing]) -> Outcome:
    try:
        return _Round(locator, firings).outcome()
    except LookupError as error:
        raise IRError(firings[0].rule.place, f"an action of this pass names nothing in the IR: {error}") from None


class _Round:
    def __init__(self, locator: Locator, firings: list[Firing]) -> None:
        self._locator = locator
        self._births = {a.args[BIRTHS[a.name]]: a for firing in firings for a in firing.actions if a.name in BIRTHS}
        self._firings = resolve(firings, lambda operand: locator.operand(operand)[0], self._place)

    def _anchor(self, action: Action) -> tuple[str, int]:
        """Something existing that tells where an action takes place."""
        kind, value = action.subject, action.args[0]
        for _ in range(len(self._births) + 1):
            if not isinstance(value, New):
                return kind, value
            birth = self._births.get(value)
            if not birth:
                break
            kind, value = birth.subject, birth.args[birth.name == "create_block"]
        raise LookupError("a new block that no action makes and places")

    def _place(self, action: Action) -> Place:
        return self._locator.place(*self._anchor(action))

    def outcome(self) -> Outcome:
        requests: dict[int, dict[Action, Rule]] = defaultdict(dict)
        findings = set()
        for rule, actions in self._firings:
            for action in actions:
                if not action.name.startswith("report"):
                    requests[self._locator.function_of(*self._anchor(action))].setdefault(action, rule)
                elif action.args[1] in _SEVERITIES:
                    findings.add(Finding(self._place(action), action.args[1], action.args[2], rule.name))
                else:
                    raise IRError(rule.place, f"a severity is {', '.join(_SEVERITIES)}, not '{action.args[1]}'")
        edited = {number: self._edit(number, [(r, a) for a, r in asked.items()]) for number, asked in requests.items()}
        functions = self._locator.facts.functions
        return Outcome(
            {n: new for n, new in edited.items() if new is not functions[n]}, sorted(findings), self._firings
        )

    def _edit(self, number: int, requests: list[Request]) -> Function:
        rule, action = requests[0]

        def blame(current_rule: Rule, current_action: Action) -> None:
            nonlocal rule, action
            rule, action = current_rule, current_action

        if self._locator.facts.functions[number].form == "ll":
            from .ll.function import edit
        else:
            from .mir.function import edit
        try:
            return edit(self._locator, number, requests, blame)
        except Malformed as error:
            message = f"{action.name} by {rule} cannot be applied: {error.message}"
            raise IRError(self._place(action), message, (rule.place, "the rule")) from None


def unmarked(function: Function) -> Function:
    """A function without the marks that an earlier pass has left."""

    def clean(block: Block) -> Block:
        if not block.edited or not any(instruction.marks for instruction in block.instructions):
            return block
        pieces = [with_marks(p, ()) if isinstance(p, Instruction) and p.marks else p for p in block.pieces]
        return dataclasses.replace(block, pieces=pieces, instructions=[p for p in pieces if isinstance(p, Instruction)])

    blocks = list(map(clean, function.blocks)) if function.body is None else function.blocks
    return function if blocks == function.blocks else dataclasses.replace(function, blocks=blocks)
