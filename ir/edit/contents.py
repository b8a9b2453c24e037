"""The actions on instructions: what each instruction becomes, and what goes beside it in which order."""

import copy
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable
from operator import itemgetter
from typing import Any, Generic, TypeVar

from ..errors import Malformed
from ..locate import Locator
from ..model import Block, Function, Instruction, Kind, Piece
from .actions import Action, Batch, Blame, Code, Request, Rule, placement, sort_key
from .names import BIRTHS, Names

Entry = tuple[Piece, int]
"""A piece, and its line in the file."""

SomeNames = TypeVar("SomeNames", bound=Names)

EDITS = {"set_opcode", "set_instr_flag", "clear_instr_flag", "erase_annotation", "set_predicate"}
EDITS |= {"set_operand", "set_register", "erase_operand", "set_flag", "clear_flag"}
INSERTIONS = {"insert_before", "insert_after", "prepend", "append"}
MOVES = {"move_before", "move_after", "move_to_start", "move_to_end"}
_GROUPS = dict.fromkeys(("erase", "replace", "mark", *EDITS, *INSERTIONS, *MOVES), "contents")
_GROUPS |= {name: name for name in (*BIRTHS, "set_field")}
_PHIS = ("create_phi", "set_phi_input")


def sorted_out(batches: list[Batch]) -> dict[str, list[Request]]:
    """By the action's name, but those on instructions as "contents" and on edges as "graph". PHIs are left out."""
    groups: dict[str, list[Request]] = defaultdict(list)
    for batch in (batch for batch in batches if batch.name not in _PHIS):
        groups[_GROUPS.get(batch.name, "graph")] += batch.requests()
    return groups


def on_phis(batches: list[Batch]) -> list[list[Batch]]:
    """Those that create PHIs, and those that set their inputs."""
    return [[batch for batch in batches if batch.name == name] for name in _PHIS]


class Contents(ABC, Generic[SomeNames]):
    """Works out the new pieces of a function's blocks."""

    def __init__(self, locator: Locator, function: Function, names: SomeNames, blame: Blame) -> None:
        self._locator, self._function, self._names, self._blame = locator, function, names, blame
        self._places: dict[int, tuple[Block, int]] = {}
        self._becomes: dict[int, list[Entry]] = {}
        self._inserted: dict[tuple[str, Any], list[Entry]] = defaultdict(list)
        self.removed: dict[int, Request] = {}
        """The instructions that are erased or replaced."""
        self.added: list[Instruction] = []
        self.keeps_order = True
        """Whether the numbered values are sure to be defined in the same order as before."""

    def where(self, instruction: int) -> tuple[Block, int]:
        if not (found := self._places.get(instruction)):
            self._names.own("Instr", instruction)
            number, index = self._locator.instruction(instruction)
            block = self._locator.facts.blocks[number]
            found = self._places[instruction] = block, block.positions()[index]
        return found

    def _current(self, instruction: int) -> list[Entry]:
        if instruction not in self._becomes:
            block, position = self.where(instruction)
            self._becomes[instruction] = [(block.pieces[position], block.lines[position])]
        return self._becomes[instruction]

    def plan(self, requests: list[Request]) -> None:
        """Requests come highest priority first. That is their order in one place, and those of one rule go in IR order.

        At the start of a block, each of one rule's goes on top of the one before.
        """
        edits: dict[int, list[Request]] = defaultdict(list)
        later: list[Request] = []
        for rule, action in requests:
            self._blame(rule, action)
            subject = action.args[0]
            if action.name in EDITS:
                edits[self._locator.operand(subject)[0] if action.subject == "Operand" else subject].append(
                    (rule, action)
                )
            elif action.name in ("erase", "replace"):
                self.removed[subject] = rule, action
                self._becomes[subject] = self._render(action.args[1], rule, subject) if action.args[1:] else []
            else:
                later.append((rule, action))
        for instruction, changes in edits.items():
            self._edit(instruction, changes)
        crowds = Counter(gaps := [action.name == "mark" or placement(action) for _, action in later])
        keys = [_order(request, crowds[gap] > 1) for request, gap in zip(later, gaps, strict=True)]
        for _, (rule, action) in sorted(zip(keys, later, strict=True), key=itemgetter(0)):
            self._blame(rule, action)
            self._place(rule, action)

    def _place(self, rule: Rule, action: Action) -> None:
        subject, value = action.args
        if action.name == "mark":
            entries = self._current(subject)
            entries[:] = [(_marked(piece, value), line) for piece, line in entries]
            return
        side, anchor = placement(action)
        gap = (side, anchor if side in ("before", "after") else self._names.block(anchor))
        if action.name in INSERTIONS:
            entries = self._render(value, rule, anchor if side in ("before", "after") else None)
        elif self._locator.facts.instructions[subject].kind == Kind.BUNDLE_START:
            raise Malformed("a bundle cannot be moved")
        else:
            entries, self._becomes[subject], self.keeps_order = self._current(subject), [], False
        self._inserted[gap] = entries + self._inserted[gap] if side == "start" else self._inserted[gap] + entries

    @abstractmethod
    def _render(self, code: Code, rule: Rule, anchor: int | None) -> list[Entry]:
        """The instructions of a template, to go in the place of an instruction or beside it."""

    @abstractmethod
    def _edit(self, number: int, changes: list[Request]) -> None:
        """Work out what an instruction becomes."""

    def _touched(self, others: Iterable[int]) -> dict[Block, list[tuple[int, int]]]:
        """Each instruction that changes or has something put beside it, with its position, last first."""
        touched: dict[Block, list[tuple[int, int]]] = defaultdict(list)
        anchors = (anchor for side, anchor in self._inserted if side in ("before", "after"))
        for instruction in sorted({*self._becomes, *anchors, *others}, reverse=True):
            block, position = self.where(instruction)
            touched[block].append((instruction, position))
        return touched


def _order(request: Request, has_company: bool) -> tuple[Any, ...]:
    rule, (name, _, (subject, value)) = request
    if name == "mark" or not has_company:
        return (name != "mark",)
    by_value = value.sort_key() if type(value) is Code else sort_key([("", subject), ("", str(value))])
    return True, rule.priority * (1 if name in ("prepend", "move_to_start") else -1), by_value


def _marked(piece: Piece, mark: str) -> Piece:
    return with_marks(piece, sorted({*piece.marks, mark})) if isinstance(piece, Instruction) else piece


def with_marks(instruction: Instruction, marks: Iterable[str]) -> Instruction:
    marked = copy.copy(instruction)
    marked.marks = tuple(marks)
    return marked
