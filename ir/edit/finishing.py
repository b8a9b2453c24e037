"""Checks the functions that a pass has changed, once its last edits are made.

`Finishing` runs the rules in rules/edit on them. It fails the pass for a fault that they did not have before, such as a
read of a register whose only definition is gone. mir/finishing.py and ll/finishing.py use the same evaluation to bring
derived text up to date, such as live-ins and `; preds` comments.
"""

from __future__ import annotations

import dataclasses
import functools
from array import array
from collections.abc import Callable

from ...engine import Coded, Error, gather
from ..facts import CODE_MASK
from ..index import Selection, find_added, select_definitions
from ..module import Function
from ..relations import Columns, Inputs
from ..tokens import HeadTrait, Token, TokenTrait
from .evaluation import EditEvaluation, EditRules, as_columns
from .losses import Losses


class Finishing(EditEvaluation):
    """The edit rules on the functions that a pass has changed. Their former edges are those before that pass."""

    def __init__(
        self, rules: EditRules, olds: list[Function], news: list[Function], first_line: int, losses: Losses
    ) -> None:
        """The lines from `first_line` on are the pass's own."""
        self.rules, self._olds, self._losses = rules, olds, losses
        inputs = rules.inputs([dataclasses.replace(new, former=old.order) for old, new in zip(olds, news, strict=True)])
        self.added = array("q")
        """The instructions that the pass has written."""
        find_added(inputs.index, first_line, self.added)
        self.watches_added = False
        """Whether to look at the registers that those define, too."""
        self.suppliers: dict[str, Callable[[], Columns]] = {
            "lost_a_definition": lambda: [losses.registers(news)],
            "occurrence": self._occurrences,
            "has_new_phi": self._new_phis,
            "names_missing_block": lambda: _missing_blocks(inputs),
        }
        super().__init__(rules, inputs, self.suppliers)

    @functools.cached_property
    def former_inputs(self) -> Inputs:
        """The functions as the pass found them."""
        lines = self.inputs.parts[0].lines
        return self.rules.inputs([dataclasses.replace(old, lines=lines) for old in self._olds])

    def _occurrences(self) -> Columns:
        inputs, defined = self.inputs, Selection()
        lines = inputs.parts[0].lines
        if self.watches_added:
            select_definitions(inputs.index, inputs.parts[0], self.added, defined)
        found = inputs.select(TokenTrait.VIRTUAL, among=self._losses.registers(inputs.functions) + defined.key)
        roles = Coded(list(map(_role, lines.tokens)), gather(lines.token, found.row))
        return found.key, found.instruction, found.operand, roles

    def _new_phis(self) -> Columns:
        traits = gather(self.inputs.parts[0].lines.head_traits, gather(self.inputs.index.head, self.added))
        phis = array("q", [each for each, own in zip(self.added, traits, strict=True) if own & HeadTrait.PHI])
        return [self.inputs.functions_of("Instr", phis)]

    def check(self, culprit: str) -> None:
        """Raises an error for the first fault that the functions did not have before."""
        inputs = self.inputs
        if reads := self.rows("undefined_read"):
            register, reader = min(reads, key=lambda read: read[1])
            cause = f"it takes away the only definition of {inputs.register(register)}"
            function = inputs.function("Instr", reader)
            raise self._losses.blame(
                function, register & CODE_MASK, f"{cause}, which {inputs.head(reader).opcode} reads"
            )
        if not (faults := self.rows("fault")):
            return
        with EditEvaluation(self.rules, self.former_inputs, {}) as before:
            known = {(before.inputs.index.block_key[block], message) for block, _, message in before.rows("fault")}
        for block, instruction, message in sorted(faults):
            if (inputs.index.block_key[block], message) not in known:
                place = inputs.place("Instr", instruction) if instruction >= 0 else inputs.block_place(block)
                raise Error.at(place, f"after {culprit}, {inputs.label(block)} {message}")


def _missing_blocks(inputs: Inputs) -> Columns:
    lines, positions = inputs.parts[0].lines, inputs.index.position
    return as_columns([(positions.index(position), lines.label(code)) for position, code in inputs.missing_blocks()])


def _role(token: Token) -> str:
    if "def" in token.flags:
        return "partial def" if token.sub_register else "def"
    if "debug-use" in token.flags:
        return "debug"
    return "undef" if "undef" in token.flags else "read"
