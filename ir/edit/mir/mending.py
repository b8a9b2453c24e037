"""Corrects the details of MIR that a pass's edits have made untrue, so that its rules need not see to them.

Those are operand flags such as `killed`, the `liveins:` of blocks, the operands of `BUNDLE` headers, debug
instructions, and the `call-frame-size` in labels. The rules in rules/edit work out what has to change, and this module
only writes that into the text. finishing.py calls it at the end of a pass, and sometimes between two rounds.
"""

from __future__ import annotations

from collections import defaultdict

from ...mir import labels
from ...module import Function
from ..evaluation import EditEvaluation
from ..line_edits import LineEdits, Zone
from ..rewriting import Rewriting
from .lists import BlockLists, by_number
from .parts import Parts
from .writer import MachineWriter


class Mending:
    def __init__(self, evaluation: EditEvaluation, writer: MachineWriter) -> None:
        self._evaluation, self._facts, self._lines = evaluation, evaluation.inputs, writer.lines
        self._rewriting = Rewriting(self._facts, writer, LineEdits(self._facts, writer.lines))
        self._parts: dict[int, Parts] = {}

    def functions(self, is_final: bool = True) -> list[Function]:
        """Between two rounds nothing is done that a later round could make wrong: no flag is added, for one."""
        self._mend_flags(is_final)
        self._mend_headers()
        if is_final:
            self._mend_debug_instructions()
        for instruction, parts in self._parts.items():
            self._rewriting.replace(self._facts.index.position[instruction], parts.text())
        self._mend_live_ins()
        self._mend_labels()
        self._rewriting.flush()
        return self._rewriting.edits.functions(range(len(self._facts.functions)))

    def _parts_of(self, instruction: int) -> Parts:
        if instruction not in self._parts:
            self._parts[instruction] = Parts.of(self._lines, self._facts.index.line(instruction))
        return self._parts[instruction]

    def _mend_flags(self, is_final: bool) -> None:
        for operand, flag, is_wanted in self._evaluation.rows("mended_flag"):
            if is_wanted and not is_final:
                continue
            instruction, index = self._facts.parent("Operand", operand)
            parts = self._parts_of(instruction)
            flags = set(parts.token(index).flags)
            parts.set_flags(index, flags | {flag} if is_wanted else flags - {flag})

    def _mend_headers(self) -> None:
        """A header names what its bundle defines, and then what it reads."""
        obsolete: dict[int, set[int]] = defaultdict(set)
        for operand in self._evaluation.values("obsolete_in_header"):
            header, index = self._facts.parent("Operand", operand)
            obsolete[header].add(index)
        for header, indices in obsolete.items():
            self._parts_of(header).erase_operands(indices)
        for header, _, register, spelling in sorted(self._evaluation.rows("lacking_in_header")):
            arguments = self._parts_of(header).arguments
            definitions = sum(text.startswith("implicit-def") for text in arguments)
            position = definitions if spelling == "implicit-def" else len(arguments)
            arguments.insert(position, f"{spelling} {self._facts.register(register)}")

    def _mend_debug_instructions(self) -> None:
        index = self._facts.index
        for instruction, operand, _ in self._evaluation.rows("orphaned"):
            self._parts_of(instruction).set_operand(operand - index.first_operand[instruction], "$noreg")
        for instruction, terminator in sorted(self._evaluation.rows("stray_debug")):
            text = self._parts_of(instruction).text().strip()
            del self._parts[instruction]
            self._rewriting.edits.drop([index.position[instruction]])
            self._rewriting.insert_after(index.position[terminator] - 1, text, Zone.LATER_CODE)

    def _mend_live_ins(self) -> None:
        added: dict[int, list[str]] = defaultdict(list)
        dropped: dict[int, set[int]] = defaultdict(set)
        for block, name in self._evaluation.rows("added_live_in") if self._evaluation.rows("wanted_cell") else ():
            added[block].append(name)
        for block, register in self._evaluation.rows("dropped_live_in"):
            dropped[block].add(register)
        lists = BlockLists(self._facts, self._rewriting)
        for block in added.keys() | dropped.keys():
            kept = [entry for entry in lists.live_ins(block) if entry.code not in dropped[block]]
            lists.set_live_ins(block, kept + [labels.live_in(name) for name in sorted(added[block], key=by_number)])

    def _mend_labels(self) -> None:
        for block, size in self._evaluation.rows("call_frame_size"):
            label = self._lines.part(self._facts.label_line(block))
            if (mended := labels.with_call_frame_size(label, size)) != label:
                self._rewriting.replace(self._facts.index.block_start[block], mended)
