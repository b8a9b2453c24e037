"""Applies one round of actions, all at once."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ..errors import IRError, Malformed, Place
from ..locate import Locator
from ..mir import header
from ..model import Block, Function, Instruction, Surroundings
from . import contents
from .actions import Action, Firing, New, Rule, resolve
from .contents import Contents, Request
from .graph import Graph
from .instructions import with_marks
from .names import BIRTHS, Names


class Finding(NamedTuple):
    """What a rule reports."""

    place: Place
    severity: str
    message: str
    rule: str


class Outcome(NamedTuple):
    """The functions that changed, by their number."""

    changed: dict[int, Function]
    findings: list[Finding]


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
        return Outcome({n: new for n, new in edited.items() if new is not functions[n]}, sorted(findings))

    def _edit(self, number: int, requests: list[Request]) -> Function:
        rule, action = requests[0]

        def blame(current_rule: Rule, current_action: Action) -> None:
            nonlocal rule, action
            rule, action = current_rule, current_action

        try:
            return _edit(self._locator, number, requests, blame)
        except Malformed as error:
            message = f"{action.name} by {rule} cannot be applied: {error.message}"
            raise IRError(self._place(action), message, (rule.place, "the rule")) from None


def _edit(locator: Locator, number: int, requests: list[Request], blame: contents.Blame) -> Function:
    function = locator.facts.functions[number]
    by_name: dict[str, list[Request]] = defaultdict(list)
    for request in requests:
        name = request[1].name
        by_name["contents" if name in contents.ACTIONS else name if name in BIRTHS else "graph"].append(request)
    names = Names(locator, number, [action for _, action in requests])
    graph, content = Graph(function, names, blame), Contents(locator, function, names, blame)
    content.plan(by_name["contents"])
    graph.create_blocks(by_name["create_block"])
    graph.create_middles([action for _, action in by_name["split_edge"]])
    splits = {action.args[0]: names.block(action.args[1]) for _, action in by_name["split_block"]}
    graph.add_parts(content.apply(graph.draft, splits))
    content.fill_ends(graph.draft, graph.last_part)
    graph.apply(by_name["graph"] + by_name["split_edge"])
    blocks = graph.blocks()
    if blocks == function.blocks:
        return function
    edited = dataclasses.replace(function, body=None, blocks=blocks)
    _check_definitions(edited, locator, content, blame)
    edited.around = _update_fields(function, blocks, graph.around, names.new_classes)
    return edited


def _check_definitions(function: Function, locator: Locator, content: Contents, blame: contents.Blame) -> None:
    """Refuse to take away the last definition of a virtual register that is still read."""
    lost = {register: n for n in content.removed for register in _defined([locator.facts.instructions[n]])}
    for register in _defined(content.added):
        lost.pop(register, None)
    remaining = [instruction for block in function.blocks for instruction in block.instructions] if lost else []
    for register in _defined(remaining):
        lost.pop(register, None)
    for instruction in remaining if lost else ():
        for token in instruction.operands:
            is_read = token.kind == "virtual" and token.value in lost and "undef" not in token.flags
            if is_read and "debug" not in function.describe(instruction.opcode).properties:
                blame(*content.removed[lost[token.value]])
                raise Malformed(f"it takes away the only definition of {token.name}, which {instruction.opcode} reads")


def _defined(instructions: Iterable[Instruction]) -> list[int]:
    return [t.value for each in instructions for t in each.operands if t.kind == "virtual" and "def" in t.flags]


def _update_fields(old: Function, blocks: list[Block], around: Surroundings, classes: dict[int, str]) -> Surroundings:
    """Keep the YAML true: its list of registers, its claims about the function, and its positions of calls."""
    if classes:
        around = header.clear_property(header.add_registers(around, classes), "noVRegs")
    if any(block.edited and block.instructions and block.instructions[0].opcode.endswith("PHI") for block in blocks):
        around = header.clear_property(around, "noPhis")
    if "true" in header.section(old, "isSSA") and not _is_ssa(blocks):
        around = header.clear_property(around, "isSSA")

    def moved(position: int, offset: int) -> tuple[int, int]:
        block = old.blocks[position]
        line, opcode = block.lines[block.positions()[offset]], block.instructions[offset].opcode
        for new_position, new in enumerate(blocks):
            for new_offset, at in enumerate(new.positions() if line in new.lines else ()):
                if new.lines[at] == line and new.instructions[new_offset].opcode == opcode:
                    return new_position, new_offset
        raise Malformed(f"the call on line {line} is gone, but 'callSites' or 'calledGlobals' lists it")

    return header.move_calls(around, moved) if "bb:" in around.header + around.footer else around


def _is_ssa(blocks: list[Block]) -> bool:
    operands = (token for block in blocks for instruction in block.instructions for token in instruction.operands)
    defs = [token for token in operands if token.kind == "virtual" and "def" in token.flags]
    return not any(token.sub_register for token in defs) and all(
        n == 1 for n in Counter(t.value for t in defs).values()
    )


def unmarked(function: Function) -> Function:
    """A function without the marks that an earlier pass has left."""

    def clean(block: Block) -> Block:
        if not block.edited or not any(instruction.marks for instruction in block.instructions):
            return block
        pieces = [with_marks(p, ()) if isinstance(p, Instruction) and p.marks else p for p in block.pieces]
        return dataclasses.replace(block, pieces=pieces, instructions=[p for p in pieces if isinstance(p, Instruction)])

    blocks = list(map(clean, function.blocks)) if function.body is None else function.blocks
    return function if blocks == function.blocks else dataclasses.replace(function, blocks=blocks)
