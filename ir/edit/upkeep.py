"""The third step of a round of edits: makes the control flow consistent again, so that a pass's rules need not.

It starts from the draft, in which drafting.py has edited only instructions and labels. The rules in rules/edit decide
which blocks go, which branches change or are added, and what PHIs and successor lists must then say. This module gives
them their input, and writes what they decide.
"""

from __future__ import annotations

import dataclasses
import functools
from array import array
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from ...engine import gather
from ..index import find_added
from ..lines import Kind, Unreadable
from ..module import Function
from ..relations import Columns
from .deciding import Decision
from .drafting import Draft
from .evaluation import EditEvaluation, EditRules
from .line_edits import NOTHING, LineEdits, LineSlot, Zone
from .phis import Phis
from .rewriting import Rewriting
from .templates import Templates
from .writer import Writer

if TYPE_CHECKING:
    from .mir.writer import MachineWriter


class Upkeep:
    def __init__(
        self, rules: EditRules, decision: Decision, draft: Draft, templates: Templates, writer: Writer, first_line: int
    ) -> None:
        """The lines from `first_line` on are new in this round."""
        self._decision, self._draft, self._writer, self._first_line = decision, draft, writer, first_line
        self._requests, self._facts, self._lines = decision.requests, draft.inputs, writer.lines
        self._edits = LineEdits(draft.inputs, writer.lines)
        self._rewriting = Rewriting(draft.inputs, writer, self._edits)
        self._phis = Phis(self._requests, draft, templates, writer, self._rewriting)

        suppliers: dict[str, Callable[[], Columns]] = {
            "head_requests": self._requests.head_requests,
            "was_successor": self._former_successors,
            "was_open_before": self._formerly_open,
            "continues": functools.partial(self._pairs_of_blocks, "goes_on"),
            "last_part": functools.partial(self._pairs_of_blocks, "ends_in"),
            "lists_successors": lambda: [self._facts.edges.listing],
            "has_new_terminator": self._new_terminators,
        }
        suppliers |= {action: functools.partial(self._action, action) for action in self._requests.of_action}
        self.evaluation = EditEvaluation(rules, draft.inputs, suppliers | self._phis.suppliers())
        self.erased: list[tuple[int, int]] = []
        """Each request that erases a block, with each instruction of the draft that goes away with that."""

    def functions(self) -> list[Function]:
        """Those of the draft, as they are at the end of the round."""
        evaluation = self.evaluation
        self._phis.read(evaluation.values("phi_block"))
        self._requests.refuse_any(evaluation.rows("refusal"))
        gone = evaluation.values("gone")
        self._erase(gone)
        self._retarget()
        self._add_jumps()
        self._phis.write(evaluation, set(gone))
        arounds = {}
        if self._lines.form == "mir":
            from .mir.upkeep import MachineUpkeep

            machine = MachineUpkeep(self._requests, self._draft, cast("MachineWriter", self._writer), self._rewriting)
            arounds = machine.run(evaluation, self._decision.rows("ends_in"), set(gone))
        try:
            self._rewriting.flush()
        except Unreadable as error:
            self._requests.refuse(self._rewriting.blamed(error), error.message)
        functions = self._edits.functions(range(len(self._draft.numbers)))
        for number, around in arounds.items():
            functions[number] = dataclasses.replace(functions[number], around=around)
        return functions

    # What the rules are given

    def _action(self, name: str) -> Columns:
        """The blocks have their numbers in the draft. The rules here read no action on instructions."""
        numbers, *arguments = self._requests.columns(name)
        kinds = self._requests.of_action[name][0].kinds
        pairs = zip(kinds, arguments, strict=True)
        return [numbers, *(self._draft.blocks(column) if kind == "Block" else column for kind, column in pairs)]

    def _former_successors(self) -> Columns:
        edges, blocks = self._decision.inputs.require_edges(self._draft.numbers), self._draft.old_blocks
        return gather(blocks, edges.source), gather(blocks, edges.target), edges.rank, edges.probability

    def _formerly_open(self) -> Columns:
        blocks, open_ended = self._draft.old_blocks, self._decision.inputs.edges.open_ended
        return gather(blocks, open_ended), gather(blocks[1:] + array("q", [-1]), open_ended)

    def _pairs_of_blocks(self, relation: str) -> Columns:
        return [self._draft.blocks(column) for column in zip(*self._decision.rows(relation), strict=True)]

    def _new_terminators(self) -> Columns:
        added = array("q")
        find_added(self._facts.index, self._first_line, added)
        ends = self._facts.index.first_instruction[1:]
        is_added = set(added).__contains__
        return [[block for block, end in enumerate(ends) if is_added(end - 1)]]

    # What they decide

    def _erase(self, gone: list[int]) -> None:
        index = self._facts.index
        requests = {self._draft.blocks([block])[0]: request for request, block in self._requests.rows("erase_block")}
        request = 0
        for block in gone:
            request = requests.get(block, request)  # The parts of a block follow it.
            self._edits.drop(range(index.block_start[block], index.block_end[block]))
            self.erased += [(request, instruction) for instruction in self._facts.members("Instr", block)]
        self._drop_last_blank_lines(set(gone))

    def _drop_last_blank_lines(self, gone: set[int]) -> None:
        """A function that loses its last block ends as that did, with a blank line or without."""
        index, lines = self._facts.index, self._lines
        for function in {index.block_function[block] for block in gone}:
            blocks = self._facts.members("Block", function)
            kept = next((block for block in reversed(blocks) if block not in gone), blocks[-1])
            old_end, new_end = (index.line_at[index.block_end[block] - 1] for block in (blocks[-1], kept))
            if lines.part(old_end).strip() and lines.kind[new_end] == Kind.OTHER and not lines.part(new_end).strip():
                self._edits.put(index.block_end[kept] - 1, LineSlot.INSTEAD, NOTHING)

    def _retarget(self) -> None:
        index = self._facts.index
        targets: dict[int, dict[int, str]] = defaultdict(dict)
        for _, operand, block in self.evaluation.rows("retargeted"):
            instruction, position = self._facts.parent("Operand", operand)
            targets[instruction][position] = self._lines.block_name(index.block_code[block])
        for instruction, blocks in targets.items():
            text = self._writer.retargeted(index.line(instruction), blocks)
            self._rewriting.replace(index.position[instruction], text)

    def _add_jumps(self) -> None:
        jumps, codes = sorted(self.evaluation.rows("jump")), self._facts.index.block_code
        if not jumps:
            return
        for (_, target), position in zip(jumps, self._edits.block_ends([block for block, _ in jumps]), strict=True):
            text = self._writer.jump(self._lines.block_name(codes[target]))
            self._rewriting.insert_after(position, text, Zone.LATER_CODE)
