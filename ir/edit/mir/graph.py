"""The actions on blocks and edges, and what keeps PHIs, branches and fall-through consistent with them."""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Callable

from ...errors import Malformed
from ...mir import header, operands
from ...mir.body import falls_through, infer_edges, named_blocks
from ...mir.lines import Parts, live_in, with_quoted_name
from ...model import CERTAIN, Block, Edge, Function, Instruction, Kind, Piece, Token
from ..actions import Blame, New, Request
from ..layout import Layout, same_pieces
from .draft import Draft
from .names import MIRNames

Inputs = list[tuple[Token, int]]
"""A PHI's values, each with the block that it comes from."""


class Graph(Layout):
    """The blocks of a function, each as it was until something asks for its draft."""

    def __init__(self, function: Function, names: MIRNames, blame: Blame) -> None:
        function.require_edges()
        super().__init__(function, names, blame)
        self._names: MIRNames = names
        self._next = dict(itertools.pairwise(self._blocks))
        self._drafts: dict[int, Draft] = {}
        self._parts: dict[int, list[Draft]] = {}
        self.around = function.around

    def draft(self, number: int) -> Draft:
        if number not in self._drafts:
            block = self._blocks[number]
            draft = self._drafts[number] = Draft(number, block.pieces[:], block.lines, block.edges)
            following = self._next.get(number)
            if following in dict(block.edges) and falls_through(self._function, block.pieces):
                draft.falls_to = following
        return self._drafts[number]

    def last_part(self, number: int) -> Draft:
        return self._parts[number][-1] if number in self._parts else self.draft(number)

    def _create(self, number: int, beside: int) -> None:
        self._drafts[number] = self.draft(beside if beside in self._blocks else next(iter(self._blocks))).sibling(
            number
        )

    def add_parts(self, parts: dict[int, list[Draft]]) -> None:
        """Take in the blocks that splitting has made. The last part of a block has its outgoing edges."""
        self._parts = parts
        for number, drafts in parts.items():
            self._follow(number, [draft.number for draft in drafts])
            self._drafts.update({draft.number: draft for draft in drafts})
            for target, _ in drafts[-1].edges:
                self._rename_input(target, number, drafts[-1].number)
            if "%" in self.around.header:  # Few headers name a block.
                self.around = header.move_restore_point(self.around, number, drafts[-1].number)

    def apply(self, requests: list[Request]) -> None:
        """Removing, redirecting and splitting act on the edges that the round saw, so they go before adding."""
        merged: dict[tuple[int, int], list[int]] = defaultdict(list)
        live_ins: dict[int, dict[str, bool]] = defaultdict(dict)
        for rule, action in sorted(requests, key=self._order):
            self._blame(rule, action)
            source = self._names.block(action.args[0])
            match action.name:
                case "add_live_in" | "remove_live_in":
                    live_ins[source][self._physical(action.args[1])] = action.name == "add_live_in"
                case "quote_label":
                    draft = self.draft(source)
                    draft.splice(0, 1, [(with_quoted_name(draft.pieces[0]), draft.lines[0])])
                case "erase_block":
                    self._erase(source)
                case "add_edge":
                    self._add_edge(self.draft(source), self._names.block(action.args[1]), action.args[2])
                case "remove_edge":
                    self._remove_edge(self.last_part(source), self._names.block(action.args[1]))
                case _:
                    old, new = map(self._names.block, action.args[1:])
                    draft = self.last_part(source)
                    self._redirect(draft, old, new)
                    if action.name == "split_edge":
                        merged[old, new].append(draft.number)
                    else:
                        self._bypass(draft.number, old, new)
        for (target, new), sources in merged.items():
            self._gather(sources, new, target)
        for number, changes in live_ins.items():
            listed, whole = self.draft(number).live_ins(), [live_in(name) for name, wanted in changes.items() if wanted]
            kept = [entry for entry in listed if entry.name not in changes or entry in whole]
            if (entries := kept + [entry for entry in whole if entry not in kept]) != listed:
                self.draft(number).write_live_ins(entries)

    def _order(self, request: Request) -> tuple[object, ...]:
        name, _, args = request[1]
        if name.endswith("live_in"):
            return 3, re.sub(r"\d+", lambda digits: digits[0].zfill(6), self._physical(args[1]))
        rank = {"add_edge": 1, "erase_block": 2}.get(name, 0)
        return rank, -request[0].priority, [self._names.block(arg) for arg in args[:2]]

    def _physical(self, register: int | New) -> str:
        if not (name := self._names.register(register)).startswith("$"):
            raise Malformed(f"only a physical register can be a live-in, not {name}")
        return name

    def _add_edge(self, source: Draft, target: int, weight: int) -> None:
        if not 0 <= weight <= CERTAIN:
            raise Malformed(f"a probability is between 0 and {CERTAIN:#x}")
        if all(edge.target != target for edge in source.edges):
            source.edges.append(Edge(target, weight))

    def _remove_edge(self, source: Draft, target: int) -> None:
        source.edges = [edge for edge in source.edges if edge.target != target]
        self._edit_phis(target, lambda inputs, _: [pair for pair in inputs if pair[1] != source.number])

    @functools.cached_property
    def _named_in_fields(self) -> set[int]:
        """Blocks are erased last, when the fields have followed all other edits."""
        return header.named_blocks(self.around)

    def _erase(self, number: int) -> None:
        if number in self._named_in_fields:
            raise Malformed(f"bb.{number} cannot be erased, as a field of the function names it")
        for part in [self.draft(number), *self._parts.get(number, ())]:
            self._erased.add(part.number)
            for target, _ in part.edges:
                self._remove_edge(part, target)

    def _redirect(self, source: Draft, old: int, new: int) -> None:
        weights: dict[int, int] = {}
        if all(edge.target != old for edge in source.edges):
            raise Malformed(f"there is no edge from bb.{source.number} to bb.{old}")
        order = [edge.target for edge in source.edges]
        for target in (new if target == old and new not in order else target for target in order):
            weights.setdefault(target, 0)
        for target, weight in source.edges:
            weights[new if target == old else target] += weight
        source.edges = [Edge(*edge) for edge in weights.items() if edge[0] != old or old == new]
        source.falls_to = new if source.falls_to == old else source.falls_to
        source.change(
            lambda instruction: old in named_blocks(instruction) and not self._has(instruction, "phi"),
            lambda parts: parts._replace(
                arguments=[
                    operands.retargeted(t, new) if (t.kind, t.value) == ("block", old) else t for t in parts.arguments
                ]
            ),
        )
        if self._jumps_by_table(source.pieces):
            self._redirect_table(source.number, old, new)

    def _has(self, instruction: Instruction, property: str) -> bool:
        return property in self._function.describe(instruction.opcode, [property]).properties

    def _jumps_by_table(self, pieces: list[Piece]) -> bool:
        return any(isinstance(piece, Instruction) and self._has(piece, "indirect_branch") for piece in pieces)

    def _redirect_table(self, source: int, old: int, new: int) -> None:
        sharing = [
            b for b in self._function.blocks if any(e.target == old for e in b.edges) and self._jumps_by_table(b.pieces)
        ]
        before = self.around
        self.around = header.edit(
            before, "jumpTable", lambda text: re.sub(rf"%bb\.{old}\b[-\w$.]*", f"%bb.{new}", text)
        )
        if len(sharing) > 1 or self.around == before:
            raise Malformed(f"bb.{source} branches indirectly, and not through a jump table that is its own")

    def _edit_phis(self, number: int, change: Callable[[Inputs, Token], Inputs]) -> None:
        known = self._drafts.get(number) or self._blocks.get(number)
        if not known or not any(isinstance(p, Instruction) and p.opcode.endswith("PHI") for p in known.pieces):
            return

        def edit(parts: Parts) -> Parts:
            inputs = [
                (value, block.value) for value, block in zip(parts.arguments[::2], parts.arguments[1::2], strict=False)
            ]
            changed = change(inputs, parts.results[0])
            if changed == inputs:
                return parts
            return parts._replace(
                arguments=[t for value, n in changed for t in (value, operands.read_operand(f"%bb.{n}"))]
            )

        self.draft(number).change(lambda instruction: self._has(instruction, "phi"), edit)

    def set_phi_input(self, block: int, phi: str, source: int, value: Token) -> None:
        def change(inputs: Inputs, result: Token) -> Inputs:
            found.append(result.name)
            if result.name != phi:
                return inputs
            return [(each, number) for number, each in ({n: v for v, n in inputs} | {source: value}).items()]

        found: list[str] = []
        self._edit_phis(block, change)
        if phi not in found:
            raise Malformed(f"bb.{block} has no PHI that defines {phi}")

    def _rename_input(self, block: int, old: int, new: int) -> None:
        self._edit_phis(block, lambda inputs, _: [(value, new if n == old else n) for value, n in inputs])

    def _bypass(self, source: int, old: int, new: int) -> None:
        """The new target's PHIs take from the source what they take from the old target."""

        def extend(inputs: Inputs, _: Token) -> Inputs:
            known = any(block == source for _, block in inputs)
            return inputs + [(value, source) for value, block in inputs if block == old and not known]

        if old != new:
            self._edit_phis(new, extend)
            self._edit_phis(old, lambda inputs, _: [pair for pair in inputs if pair[1] != source])

    def _gather(self, sources: list[int], number: int, target: int) -> None:
        """Make the block that some edges into a target now lead to. It merges what they gave the target's PHIs."""
        middle = self.draft(number)
        middle.edges.insert(0, Edge(target, CERTAIN))
        middle.falls_to = target
        middle.write_live_ins(self.draft(target).live_ins())
        position = middle.start()

        def merge(inputs: Inputs, result: Token) -> Inputs:
            nonlocal position
            moved = [pair for pair in inputs if pair[1] in sources]
            values = list({value.text: value for value, _ in moved}.values())
            if len(values) > 1:
                register_class = self._names.register_class(result.value) or self._listed_class(result.value)
                merged = self._names.fresh_register(register_class)
                pairs = ", ".join(f"{value.text}, %bb.{block}" for value, block in moved)
                middle.add(position, f"%{merged}:{register_class}{result.suffix} = PHI {pairs}")
                position, values = position + 1, [operands.read_operand(f"%{merged}{result.suffix}")]
            return [pair for pair in inputs if pair[1] not in sources] + [(value, number) for value in values]

        self._edit_phis(target, merge)

    def _listed_class(self, code: int) -> str:
        return header.register_classes(self._function).get(code, "_")

    def blocks(self) -> list[Block]:
        """Lay the blocks out, and give a branch to each that no longer falls where it is meant to."""
        order, blocks = self._layout(), []
        for number, following in zip(order, [*order[1:], None], strict=True):
            if number not in self._drafts and following == self._next.get(number):
                blocks.append(self._blocks[number])
                continue
            draft = self.draft(number)
            self._settle(draft, following)
            old = self._blocks.get(number)
            unchanged = old and following == self._next.get(number) and same_pieces(old.pieces, draft.pieces)
            blocks.append(old if old and unchanged else draft.block())
        return blocks

    def _settle(self, draft: Draft, following: int | None) -> None:
        function, targets = self._function, [edge.target for edge in draft.edges]
        if draft.falls_to is None and draft.number in self._created:
            named = {number for piece in draft.pieces for number in named_blocks(piece)}
            draft.falls_to = next((target for target in targets if target not in named), None)
        if draft.falls_to != following and draft.falls_to in targets and falls_through(function, draft.pieces):
            draft.add(draft.end(), f"{function.target.jump} %bb.{draft.falls_to}")
        listed = Kind.SUCCESSORS in draft.kinds()
        if draft.edges != (draft.listed_edges if listed else list(infer_edges(function, draft.pieces, following))):
            draft.write_successors()
