"""The second step of a round of edits: erases, changes, inserts and moves instructions, and writes new blocks' labels.

A round evaluates a pass's rules once, and applies together all the edits that they ask for. editor.py calls this once
deciding.py has settled the conflicts among those. The result is called the draft. Its successor lists, branches and
PHIs may not yet agree with each other, which upkeep.py then mends.
"""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import compress, repeat
from typing import NamedTuple

from ...engine import gather, kernel
from ..facts import CODE_MASK
from ..index import FUNCTION_SHIFT, parents, virtual
from ..lines import Added, Kind, Unreadable
from ..relations import Inputs
from .bundles import Bundles
from .carrying import Replacement, carry_over
from .deciding import Decision
from .evaluation import EditRules
from .history import NOBODY, single_runs
from .line_edits import NOTHING, LineEdits, LineSlot, Run, Zone, set_marks
from .names import Spellings
from .requests import HeadRequests
from .writer import PartChange, Rejected, Writer

_SIDES = {"before": LineSlot.BEFORE, "after": LineSlot.AFTER}


class Draft(NamedTuple):
    """The functions that a round edits. `numbers` has their numbers among those that the pass saw.

    `old_blocks` and `new_blocks` give the number in the draft of each block that the pass saw or made. It is -1 for
    those of other functions.
    """

    inputs: Inputs
    numbers: list[int]
    old_blocks: array[int]
    new_blocks: dict[int, int]

    def blocks(self, blocks: Sequence[int]) -> array[int]:
        old, new = self.old_blocks, self.new_blocks
        return array("q", [old[block] if block >= 0 else new[block] for block in blocks])


class _InBlock(NamedTuple):
    """What goes to the start or the end of a block."""

    side: str
    block: int
    run: Run
    tier: int
    rank: int


class Drafting:
    def __init__(self, rules: EditRules, decision: Decision, names: Spellings, writer: Writer) -> None:
        self._rules, self._decision, self._names, self._writer = rules, decision, names, writer
        self._requests, self._facts, self._lines = decision.requests, decision.inputs, writer.lines
        self.templates = writer.templates(names)
        self._edits = LineEdits(self._facts, writer.lines)
        self._bundles = Bundles(self._facts, writer, self._edits)
        self._becomes: dict[int, Run] = {}
        """The lines that stand for each instruction that changes."""
        self._donors: dict[int, int] = {}
        """The reworded line of each instruction that also goes away."""
        self._in_blocks: list[_InBlock] = []
        self._new_codes: dict[int, int] = {}
        self.touched: list[tuple[int, int]] = []
        """Each request that takes away or changes the text of an instruction, with that instruction."""

    def draft(self) -> Draft:
        placements = self._decision.placements()
        self._writer.history.begin_round(self._requests)
        self._remove()
        self._reword()
        self._place_code([row for row in placements if row[3] < 0])
        self._note_causes()
        self._mark()
        self._move([row for row in placements if row[3] >= 0])
        if self._becomes:
            positions = gather(self._facts.index.position, array("q", self._becomes))
            firsts, ends = (array("q", column) for column in zip(*self._becomes.values(), strict=True))
            self._edits.put_all(positions, LineSlot.INSTEAD, Added(firsts, ends), repeat(Zone.CODE))
        self._add_labels()
        self._bundles.mend(self._decision.values("dissolved"))
        return self._fill_blocks(self._assembled())

    # Instructions

    def _remove(self) -> None:
        """A comment on an instruction's line stays."""
        lines, index = self._lines, self._facts.index
        removals = self._decision.rows("removes")
        self.touched += removals
        self._becomes = dict.fromkeys([instruction for _, instruction in removals], NOTHING)
        comments = {}
        for instruction in self._becomes:
            line = index.line_at[index.position[instruction]]
            has_more = lines.start[line] + lines.code_end[line] + 1 < lines.start[line + 1]
            if has_more and (comment := self._writer.comment(line)):
                comments[instruction] = comment
        functions = [self._facts.function("Instr", instruction) for instruction in comments]
        added = self._writer.add(list(comments.values()), functions, [lines.origin[index.line(i)] for i in comments])
        for instruction, run in zip(comments, zip(*added, strict=True), strict=True):
            self._edits.put(index.position[instruction], LineSlot.BEFORE, run, Zone.COMMENT)

    def _reword(self) -> None:
        edited = dict(self._decision.rows("edits"))
        self.touched += edited.items()
        changes: dict[int, list[PartChange]] = defaultdict(list)
        for batch in (batch for batch in self._requests.batches if batch.requests.start in edited):
            instructions = array("q", map(edited.__getitem__, batch.requests))
            for instruction, change in zip(instructions, self._changes(batch, instructions), strict=True):
                changes[instruction].append(change)

        index, requests = self._facts.index, [each[0].request for each in changes.values()]
        originals = [index.line(instruction) for instruction in changes]
        functions = [self._facts.functions[self._requests.functions[request]] for request in requests]
        try:
            texts = list(map(self._writer.reworded, originals, changes.values()))
            added = self._writer.rewrite(originals, texts, functions)
        except Rejected as error:
            self._requests.refuse(error.request, error.message)
        except Unreadable as error:
            self._requests.refuse(requests[error.position], error.message)
        reworded = dict(zip(changes, zip(*added, strict=True), strict=True))
        self._donors = {each: reworded[each][0] for each in reworded.keys() & self._becomes.keys()}
        self._becomes = reworded | self._becomes

    def _changes(self, batch: HeadRequests, instructions: array[int]) -> list[PartChange]:
        subjects, values = batch.columns[0], batch.columns[-1]
        indices = [0] * len(subjects)
        if batch.kinds[0] == "Operand":
            indices = list(map(int.__sub__, subjects, gather(self._facts.index.first_operand, instructions)))
        if batch.kinds[-1] in ("Code", "Reg"):
            values = self._operand_texts(batch, instructions, indices)
        return list(map(PartChange, [batch.name] * len(subjects), indices, values, batch.requests))

    def _operand_texts(self, batch: HeadRequests, instructions: array[int], indices: list[int]) -> list[str]:
        """A register is spelt differently where it is defined."""
        lines, index = self._lines, self._facts.index
        spell: Callable[[list[int], list[int], bool], list[str]]
        if batch.kinds[-1] == "Code":
            counts = gather(lines.result_count, gather(index.line_at, gather(index.position, instructions)))
            spell, are_results = self.templates.operands, list(map(int.__lt__, indices, counts))
        else:
            rows = self._names.operand_rows(batch.columns[0], self._requests.functions_in(batch))
            spell, are_results = (
                self.templates.registers,
                ["def" in lines.tokens[lines.token[row]].flags for row in rows],
            )
        texts: dict[int, str] = {}
        for is_result in set(are_results):
            chosen = [each == is_result for each in are_results]
            columns = batch.requests, batch.columns[-1], self._requests.functions_in(batch)
            requests, values, functions = (list(compress(column, chosen)) for column in columns)
            spelt = self._requests.blaming(requests, spell, values, functions, is_result)
            texts.update(zip(requests, spelt, strict=True))
        return list(map(texts.__getitem__, batch.requests))

    def _place_code(self, placements: list[tuple[int, str, int, int, int, int]]) -> None:
        if not placements:
            return
        requests, sides, anchors, codes, tiers, ranks = map(list, zip(*placements, strict=True))
        added = self._write_code(array("q", requests), sides, anchors, codes)
        for side, anchor, run, tier, rank in zip(sides, anchors, zip(*added, strict=True), tiers, ranks, strict=True):
            if side == "instead":
                self._becomes[anchor] = run
            else:
                self._put(side, anchor, run, tier, rank)
        line, donors = self._facts.index.line, self._donors
        replacements = [
            Replacement(request, anchor, donors.get(anchor) or line(anchor), self._becomes[anchor])
            for request, side, anchor in zip(requests, sides, anchors, strict=True)
            if side == "instead"
        ]
        self._becomes |= carry_over(self._decision, self._writer, replacements)

    def _write_code(self, requests: array[int], sides: list[str], anchors: list[int], codes: list[int]) -> Added:
        """A new instruction takes its indentation, debug location and origin from the one that it goes beside."""
        index, origin = self._facts.index, self._lines.origin
        numbers = gather(self._requests.functions, requests)
        functions = list(map(self._facts.functions.__getitem__, numbers))
        beside = [
            None if side in ("start", "end") else index.line_at[index.position[anchor]]
            for side, anchor in zip(sides, anchors, strict=True)
        ]
        indentations, locations = map(list, zip(*map(self._writer.surroundings, functions, beside), strict=True))
        texts = self._requests.blaming(requests, self.templates.instructions, codes, numbers, indentations, locations)
        origins = [each.line if line is None else origin[line] for each, line in zip(functions, beside, strict=True)]
        try:
            added = self._writer.add_instructions(texts, functions, origins)
        except Unreadable as error:
            self._requests.refuse(requests[error.position], error.message)

        history, keys = self._writer.history, self._decision.keys.rows
        pairs = zip(sides, beside, strict=True)
        history.note_successors([line if side == "instead" and line else NOBODY for side, line in pairs], added)
        history.note_templates([keys[code][0].template for code in codes], added)
        history.note_causes(requests, added)

        # An instruction that a named rule inserts is marked with that rule's name.
        names = [batch.rule.name for batch in self._requests.batches]
        marks = array("q", [self._lines.mark_set([name] if name else []) for name in names])
        set_marks(self._lines, *added, gather(marks, parents(self._requests.firsts, requests)))
        return added

    def _put(self, side: str, anchor: int, run: Run, tier: int, rank: int) -> None:
        if side not in _SIDES:
            self._in_blocks.append(_InBlock(side, anchor, run, tier, rank))
        elif side == "before":
            self._edits.put(self._facts.index.position[anchor], LineSlot.BEFORE, run, Zone.CODE, tier, rank)
        else:
            self._edits.put(self._bundles.last_position(anchor), LineSlot.AFTER, run, Zone.CODE, tier, rank)

    def _note_causes(self) -> None:
        if self.touched:
            requests, instructions = zip(*self.touched, strict=True)
            index = self._facts.index
            lines = gather(index.line_at, gather(index.position, array("q", instructions)))
            self._writer.history.note_causes(requests, single_runs(lines))

    def _mark(self) -> None:
        """Lines never change once a function has them, so an instruction that is only marked is copied."""
        lines, marks = self._lines, self._requests.rows("mark")
        unchanged = list(dict.fromkeys(instruction for _, instruction, _ in marks if instruction not in self._becomes))
        originals = list(map(self._facts.index.line, unchanged))
        copies = lines.duplicate(originals) if unchanged else ()
        if copies:
            self._writer.history.note_successors(originals, single_runs(copies))
        self._becomes.update(
            (instruction, (line, line + 1)) for instruction, line in zip(unchanged, copies, strict=True)
        )
        for _, instruction, mark in marks:
            for line in range(*self._becomes[instruction]):
                lines.marks[line] = lines.mark_set([*lines.mark_sets[lines.marks[line]], mark])

    def _move(self, placements: list[tuple[int, str, int, int, int, int]]) -> None:
        """What moves is the instruction as the other actions have left it."""
        for request, side, anchor, instruction, tier, rank in placements:
            line = self._facts.index.line(instruction)
            self._writer.history.note_move(request, line)
            if side in _SIDES:
                self._writer.history.anchors.add(
                    (self._facts.function("Instr", anchor).scope, self._facts.index.line(anchor))
                )
            self._put(side, anchor, self._becomes.get(instruction, (line, line + 1)), tier, rank)
            self._becomes[instruction] = NOTHING

    # Blocks

    def _add_labels(self) -> None:
        """A blank line stands between two blocks. There is none behind the last, unless there was before."""
        if not self._requests.homes:
            return
        index = self._facts.index
        homes = {block: (side, home) for block, side, home in self._decision.rows("home")}
        places = []
        for part, after, whole in self._decision.rows("split_off"):
            places.append((part, whole, True, self._bundles.last_position(after), LineSlot.AFTER, Zone.SPLIT, 0))
        for block, order in self._decision.rows("empty_block"):
            side, home = homes[block]
            position = index.block_start[home] if side == "before" else index.block_end[home] - 1
            places.append((block, home, False, position, _SIDES[side], Zone.NEW_BLOCK, order))
        places.sort(key=lambda place: place[3:])

        texts, functions, origins = [], [], []
        for block, near, is_part, position, side, _, _ in places:
            number, like = index.block_function[near], self._facts.label_line(near)
            label = self._writer.label(self._names.new[number, block], like, is_part)
            is_last = side == LineSlot.AFTER and position + 1 == index.first_position[number + 1]
            is_blank_first = is_part or (is_last and bool(self._lines.part(index.line_at[position]).strip()))
            texts.append("\n" + label if is_blank_first else label + "\n")
            functions.append(self._facts.functions[number])
            origins.append(self._lines.origin[like])
        added = self._writer.add(texts, functions, origins)
        for (block, _, _, position, side, zone, order), run in zip(places, zip(*added, strict=True), strict=True):
            self._edits.put(position, side, run, zone, order)
            label_line = run[0] if self._lines.kind[run[0]] == Kind.LABEL else run[0] + 1
            self._new_codes[block] = self._lines.code[self._lines.first_operand[label_line]]

    def _assembled(self) -> Draft:
        index, numbers = self._facts.index, sorted(set(self._requests.functions))
        inputs = self._rules.inputs(self._edits.functions(numbers))
        in_draft = dict(zip(numbers, range(len(numbers)), strict=True))
        old_keys = renumbered(
            index.block_key, [in_draft.get(number, -1) for number in range(len(self._facts.functions))]
        )
        new_keys = array("q")
        for block, code in self._new_codes.items():
            new_keys.append(virtual(in_draft[index.block_function[self._requests.homes[block]]], code))
        find = inputs.blocks_by_key.look_up
        return Draft(inputs, numbers, find(old_keys), dict(zip(self._new_codes, find(new_keys), strict=True)))

    def _fill_blocks(self, draft: Draft) -> Draft:
        """Where a block starts and ends is known only once its own instructions have been edited."""
        if not self._in_blocks:
            return draft
        edits, last_parts = LineEdits(draft.inputs, self._lines), dict(self._decision.rows("ends_in"))
        starts = [each for each in self._in_blocks if each.side == "start"]
        ends = [each for each in self._in_blocks if each.side == "end"]
        for each, position in zip(starts, edits.block_starts(draft.blocks([s.block for s in starts])), strict=True):
            edits.put(position, LineSlot.AFTER, each.run, Zone.CODE, each.tier, each.rank)
        ending = draft.blocks([last_parts.get(each.block, each.block) for each in ends])
        for each, position in zip(ends, edits.block_ends(ending), strict=True):
            edits.put(position, LineSlot.AFTER, each.run, Zone.LATER_CODE, each.tier, each.rank)
        return draft._replace(inputs=self._rules.inputs(edits.functions(range(len(draft.numbers)))))


def renumbered(keys: array[int], functions: list[int]) -> array[int]:
    """Virtual registers or the keys of blocks, with another number for each function. That may be -1 for none."""
    if functions == list(range(len(functions))):
        return keys
    bases, new_keys = array("q", [0, *(virtual(function, 0) for function in functions)]), array("q", keys)
    _renumber(new_keys, bases)
    return new_keys


@kernel
def _renumber(keys: array[int], bases: array[int]) -> None:
    for row in range(len(keys)):
        keys[row] = bases[keys[row] >> FUNCTION_SHIFT] | keys[row] & CODE_MASK
