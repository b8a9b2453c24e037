"""Keeps PHIs right when a pass changes the edges of the CFG, and writes the PHIs and inputs that it asks for.

rules/edit/phis.dl decides which inputs each PHI ends up with. This module gives it the present ones, and then writes
the PHIs that are new or have changed.
"""

from __future__ import annotations

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import NamedTuple

from ...engine import gather
from ..index import virtual
from ..relations import Columns
from ..tokens import Cache, HeadTrait
from .drafting import Draft
from .evaluation import EditEvaluation, as_columns
from .line_edits import Zone
from .requests import Requests
from .rewriting import Rewriting
from .templates import Templates
from .writer import PhiInputs, Writer


class _Drafted(NamedTuple):
    """A PHI in the draft. Each of its inputs has a value and the code of a block."""

    block: int
    name: str
    instruction: int
    inputs: list[tuple[str, int]]


class Phis:
    def __init__(
        self, requests: Requests, draft: Draft, templates: Templates, writer: Writer, rewriting: Rewriting
    ) -> None:
        self._requests, self._draft, self._templates, self._writer = requests, draft, templates, writer
        self._facts, self._lines, self._rewriting = draft.inputs, writer.lines, rewriting
        self._drafted: list[_Drafted] = []
        self._setters: dict[tuple[int, str], int] = {}

    def suppliers(self) -> dict[str, Callable[[], Columns]]:
        """They may be called once `read` has been."""
        return {
            "drafted_phi": self._drafted_phis,
            "drafted_input": self._drafted_inputs,
            "asked_phi": self._asked_phis,
            "asked_value": lambda: self._spelt("set_phi_input", 4, self._templates.operands),
            "first_free": self._first_free,
        }

    def read(self, blocks: list[int]) -> None:
        lines, index = self._lines, self._facts.index
        for block in blocks:
            for instruction in range(index.first_instruction[block], index.first_instruction[block + 1]):
                line = index.line(instruction)
                if not lines.head_traits[lines.head[line]] & HeadTrait.PHI or not lines.result_count[line]:
                    break
                result, end = lines.first_operand[line], lines.first_operand[line + 1]
                values = range(result + 1, end - 1, 2)
                inputs = [(self._writer.phi_value(line, row), lines.code[row + 1]) for row in values]
                self._drafted.append(_Drafted(block, lines.operand_name(result), instruction, inputs))

    # What the rules are given

    def _stem(self, phi: _Drafted) -> str:
        return self._writer.stem_beside(phi.name)

    def _drafted_phis(self) -> Columns:
        return as_columns([(phi.block, phi.name, phi.instruction, self._stem(phi)) for phi in self._drafted])

    def _drafted_inputs(self) -> Columns:
        functions = self._facts.index.block_function
        rows = [
            (phi.block, phi.name, virtual(functions[phi.block], code), position, value)
            for phi in self._drafted
            for position, (value, code) in enumerate(phi.inputs)
        ]
        if not rows:
            return []
        blocks, names, keys, positions, values = as_columns(rows)
        return blocks, names, self._facts.blocks_by_key.look_up(array("q", keys)), positions, values

    def _first_free(self) -> Columns:
        series = {(self._facts.index.block_function[phi.block], self._stem(phi)) for phi in self._drafted}
        functions = self._facts.functions
        return as_columns([(number, stem, self._writer.first_free(functions[number], stem)) for number, stem in series])

    def _spelt(self, action: str, column: int, spell: Callable[..., list[str]], *more: bool) -> Columns:
        """The requests for an action, and the text of one of their arguments."""
        if not (columns := self._requests.columns(action)):
            return [array("q"), []]
        numbers = columns[0]
        functions = gather(self._requests.functions, numbers)
        return numbers, self._requests.blaming(numbers, spell, columns[column], functions, *more)

    def _asked_phis(self) -> Columns:
        created, given = (
            self._spelt(action, 2, self._templates.registers) for action in ("create_phi", "set_phi_input")
        )
        return [*created[0], *given[0]], [*created[1], *given[1]]

    # What they decide

    def write(self, evaluation: EditEvaluation, gone: set[int]) -> None:
        if not self._drafted and "create_phi" not in self._requests.of_action:
            return
        index, final = self._facts.index, self._final_inputs(evaluation)
        setter = next((batch.requests.start for batch in self._requests.of_action.get("set_phi_input", ())), 0)
        for phi in (phi for phi in self._drafted if phi.block not in gone):
            inputs = final[phi.block, phi.name]
            drafted = [(value, self._lines.block_name(code)) for value, code in phi.inputs]
            # The inputs of parallel edges come out side by side, which alone is no reason to write a PHI anew.
            if sorted(inputs) != sorted(drafted):
                text = self._writer.with_inputs(index.line(phi.instruction), inputs)
                self._rewriting.replace(index.position[phi.instruction], text, setter)

        made = [phi for phi in self._created() + self._merging(evaluation) if phi.block not in gone]
        texts = [self._writer.new_phi(result, type, final[block, name]) for block, name, result, type, _ in made]
        positions = self._starts([phi.block for phi in made])
        self._rewriting.insert_all_after(positions, texts, Zone.PHI, [phi.request for phi in made])

    def _final_inputs(self, evaluation: EditEvaluation) -> dict[tuple[int, str], PhiInputs]:
        """For each PHI, by its block and its name. An input is repeated for each of several parallel edges."""
        codes = self._facts.index.block_code
        names = Cache[int, str](lambda block: self._lines.block_name(codes[block]), limit=len(codes))
        parallel = {(source, target): count for source, target, count in evaluation.rows("parallel_edges")}
        rows = evaluation.rows("final_input")
        for column in (3, 2):  # Stable sorts by single numbers are much quicker than one sort of the tuples.
            rows.sort(key=itemgetter(column))
        final: dict[tuple[int, str], PhiInputs] = defaultdict(list)
        for block, phi, _, source, value in rows:
            if parallel and (source, block) in parallel:
                final[block, phi] += [(value, names[source])] * parallel[source, block]
            else:
                final[block, phi].append((value, names[source]))
        return final

    def _starts(self, blocks: list[int]) -> Sequence[int]:
        """New PHIs go ahead of the others."""
        if self._lines.form == "ll" or not blocks:
            return [self._facts.index.block_start[block] for block in blocks]
        return self._rewriting.edits.block_starts(blocks)

    def _created(self) -> list[_Made]:
        """They go in the order of their names."""
        if not (columns := self._requests.columns("create_phi")):
            return []
        requests, blocks, registers, types = columns
        _, names = self._spelt("create_phi", 2, self._templates.registers)
        results = names
        if self._lines.form == "mir":
            _, results = self._spelt("create_phi", 2, self._templates.registers, True)
        made = dict(
            zip(registers, map(_Made, self._draft.blocks(blocks), names, results, types, requests), strict=True)
        )
        existing = sorted(register for register in made if register >= 0)
        new = sorted((register for register in made if register < 0), key=self._templates.names.keys.order)
        return [made[register] for register in existing + new]

    def _merging(self, evaluation: EditEvaluation) -> list[_Made]:
        made, counts = [], Counter[tuple[int, str]]()
        for block, name, like in sorted(evaluation.rows("merging_phi"), key=lambda row: (row[0], row[2])):
            made.append(_Made(block, name, *self._writer.phi_like(self._facts, like, name), 0))
            counts[self._facts.index.block_function[block], self._writer.stem_beside(name)] += 1
        for (function, stem), count in counts.items():
            self._writer.take(self._facts.functions[function], stem, count)
        return made


class _Made(NamedTuple):
    """A new PHI. `result` is its name as it is written where it is defined."""

    block: int
    name: str
    result: str
    type: str
    request: int
