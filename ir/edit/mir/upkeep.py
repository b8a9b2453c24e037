"""Updates each block's `successors:` and `liveins:`, and a function's YAML fields, after a pass has edited its MIR.

../upkeep.py keeps the control flow consistent with the edited instructions, and calls this for the part that only MIR
has, such as jump tables. The edits that rules ask for in those places, such as `add_live_in` and `set_field`, are made
here too.
"""

from __future__ import annotations

import functools
from array import array
from collections import defaultdict
from collections.abc import Callable

from ...edges import normalize
from ...errors import Malformed
from ...index import FUNCTION_SHIFT
from ...lines import Kind
from ...mir import header, labels
from ...module import Surroundings
from ..drafting import Draft
from ..evaluation import EditEvaluation
from ..requests import Requests
from ..rewriting import Rewriting
from .lists import BlockLists, by_number
from .writer import MachineWriter


class MachineUpkeep:
    def __init__(self, requests: Requests, draft: Draft, writer: MachineWriter, rewriting: Rewriting) -> None:
        self._requests, self._draft, self._rewriting = requests, draft, rewriting
        self._facts, self._lines, self._index = draft.inputs, writer.lines, draft.inputs.index
        self._lists, self._history = BlockLists(draft.inputs, rewriting), writer.history
        self._arounds: dict[int, Surroundings] = {}

    def run(
        self, evaluation: EditEvaluation, last_parts: list[tuple[int, int]], gone: set[int]
    ) -> dict[int, Surroundings]:
        """Gives the surroundings that have changed, by the number of their function in the draft."""
        self._write_successors(evaluation)
        self._write_live_ins(dict(evaluation.rows("inherits_live_ins")), gone)
        self._quote_labels(gone)
        for whole, part in map(self._draft.blocks, last_parts):
            self._move_block(header.move_restore_point, whole, part)
        for request, block, old, new in sorted(evaluation.rows("table_entry_led")):
            self._redirect_table(request, block, old, new)
        self._require_unnamed(gone)
        self._set_fields()
        self._prefer_registers()
        return self._arounds

    # Lists

    def _write_successors(self, evaluation: EditEvaluation) -> None:
        lists: dict[int, list[tuple[int, int]]] = {block: [] for block in evaluation.values("relisted")}
        for block, _, target, weight in sorted(evaluation.rows("listed_successor")) if lists else ():
            lists[block].append((self._index.block_code[target], weight))
        for block, edges in lists.items():
            probabilities = array("q", [weight for _, weight in edges])
            normalize(probabilities, 0)
            entries = [f"%bb.{code}({chance:#010x})" for (code, _), chance in zip(edges, probabilities, strict=True)]
            self._lists.set(block, Kind.SUCCESSORS, f"successors: {', '.join(entries)}".rstrip())

    def _write_live_ins(self, inherited: dict[int, int], gone: set[int]) -> None:
        """Added registers follow the others, in the order of their numbers."""
        changes: dict[int, dict[str, bool]] = defaultdict(dict)
        for action, is_wanted in (("add_live_in", True), ("remove_live_in", False)):
            for request, block, register in self._requests.rows(action):
                (drafted,), name = self._draft.blocks([block]), self._physical(request, register)
                changes[drafted][name] = is_wanted
                self._history.relisted.add((self._facts.function("Block", drafted).scope, name))
        for block in sorted((changes.keys() | inherited.keys()) - gone):
            listed, own = self._lists.live_ins(inherited.get(block, block)), changes[block]
            added = [labels.live_in(name) for name in sorted(own, key=by_number) if own[name]]
            kept = [entry for entry in listed if entry.name not in own or entry in added]
            entries = kept + [entry for entry in added if entry not in kept]
            if block in inherited or entries != listed:
                self._lists.set_live_ins(block, entries)

    def _physical(self, request: int, register: int) -> str:
        name = self._requests.facts.register(register) if register >= 0 else "a new one"
        if not name.startswith("$"):
            self._requests.refuse(request, f"only a physical register can be a live-in, not {name}")
        return name

    def _quote_labels(self, gone: set[int]) -> None:
        for block in set(self._draft.blocks([block for _, block in self._requests.rows("quote_label")])) - gone:
            label = self._lines.part(self._facts.label_line(block))
            self._rewriting.replace(self._index.block_start[block], labels.with_quoted_name(label))

    # Fields

    def _around(self, function: int) -> Surroundings:
        return self._arounds.get(function) or self._facts.functions[function].around

    def _move_block(self, change: Callable[[Surroundings, int, int], Surroundings], old: int, new: int) -> bool:
        """Let some field name another block. Gives whether it had named the old one."""
        function, codes = self._index.block_function[old], self._index.block_code
        before = self._around(function)
        if (after := change(before, codes[old], codes[new])) is not before:
            self._arounds[function] = after
        return after is not before

    def _redirect_table(self, request: int, block: int, old: int, new: int) -> None:
        if not self._move_block(header.redirect_jump_table, old, new):
            cause = "branches indirectly, and not through a jump table that is its own"
            self._requests.refuse(request, f"{self._facts.label(block)} {cause}")

    def _require_unnamed(self, gone: set[int]) -> None:
        named = functools.cache(lambda function: header.named_blocks(self._around(function)))
        for request, block in self._requests.rows("erase_block") if gone else ():
            (drafted,) = self._draft.blocks([block])
            if self._index.block_code[drafted] in named(self._index.block_function[drafted]):
                cause = "cannot be erased, as a field of the function names it"
                self._requests.refuse(request, f"{self._facts.label(drafted)} {cause}")

    def _prefer_registers(self) -> None:
        wishes: dict[int, dict[str, str]] = defaultdict(dict)
        name = self._requests.facts.register
        for request, register, preferred in self._requests.rows("prefer_register"):
            owner = self._requests.functions[request]
            if preferred < 0 or preferred >> FUNCTION_SHIFT not in (0, owner + 1):
                self._requests.refuse(request, "the preferred register must be physical, or exist in this function")
            wishes[owner][name(register)] = name(preferred)
        for owner, preferences in wishes.items():
            function = self._draft.numbers.index(owner)
            self._arounds[function] = header.prefer_registers(self._around(function), preferences)

    def _set_fields(self) -> None:
        for request, number, path, value in self._requests.rows("set_field"):
            function = self._draft.numbers.index(number)
            try:
                self._arounds[function] = header.set_field(self._around(function), path, value)
            except Malformed as error:
                self._requests.refuse(request, error.message)
