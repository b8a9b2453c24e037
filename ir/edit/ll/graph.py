"""The actions on blocks, edges and PHIs of LLVM IR. Edges follow from terminators, and PHIs follow the edges."""

from collections import defaultdict
from typing import cast

from ...errors import Malformed
from ...ll import body, shapes
from ...ll.model import Label, Procedure, Statement, statements
from ...ll.tokens import canonical
from ...model import Block, Kind, Piece
from ...shapes import Cache
from ..actions import Batch, Blame, New, Request
from ..layout import Layout, same_pieces
from .draft import Draft, Phi, Sources
from .names import IRNames


class Graph(Layout):
    """The blocks of a function, each as it was until something asks for its draft."""

    def __init__(self, function: Procedure, names: IRNames, blame: Blame) -> None:
        super().__init__(function, names, blame)
        self._names: IRNames = names
        self._scope, self._ending = function.scope, function.ending()
        self._blank = Piece(self._ending, Kind.OTHER)
        self._drafts: dict[int, Draft] = {}
        self._last_parts: dict[int, int] = {}
        self._phis: dict[int, dict[str, Phi]] = {}

    def draft(self, number: int) -> Draft:
        if not (draft := self._drafts.get(number)):
            block = self._blocks[number]
            draft = self._drafts[number] = Draft(number, block.pieces[:], block.lines)
        return draft

    def last_part(self, number: int) -> Draft:
        return self.draft(self._last_parts.get(number, number))

    def _create(self, number: int, beside: int) -> None:
        label, near = self._names.labels[number], self._blocks.get(beside)
        line = near.lines[0] if near else self._function.line
        self._drafts[number] = Draft(
            number, [Label(f"{label.text[1:]}:{self._ending}", label), self._blank], [line] * 2
        )

    def _jump(self, target: int) -> Statement:
        return shapes.statement(f"  br label {self._names.labels[target].text}{self._ending}")

    def split(self, cuts: dict[int, list[tuple[Piece, int]]]) -> None:
        """Move what follows each cut to its new block. They come last first."""
        for number, marks in cuts.items():
            draft = self.draft(number)
            for target in draft.targets():
                for phi in self.phis(target).values():
                    phi.rename(number, marks[0][1])
            for cut, new in marks:
                self._create(new, number)
                at = draft.pieces.index(cut)
                self._drafts[new].splice(1, 2, zip(draft.pieces[at + 1 :], draft.lines[at + 1 :], strict=True))
                draft.splice(
                    at, len(draft.pieces), [(self._jump(new), draft.lines[at]), (self._blank, draft.lines[at])]
                )
            self._last_parts[number] = marks[0][1]
            self._follow(number, [new for _, new in reversed(marks)])

    def phis(self, number: int) -> dict[str, Phi]:
        """A block's PHIs by their names. They are written back at the end."""
        if (phis := self._phis.get(number)) is None:
            phis = self._phis[number] = {}
            known = self._drafts.get(number) or self._blocks.get(number)
            for piece in known.pieces if known else ():
                if type(piece) is Statement:
                    if piece.opcode != "phi":
                        break
                    phi = Phi.of(piece)
                    phis[canonical(phi.name)] = phi
        return phis

    def edit_phis(self, created: list[Batch], inputs: list[Batch]) -> None:
        """There are many of these actions, so one is only named if it fails."""
        names, phis = self._names, dict[tuple[int | New, int | New], Phi]()
        rows = [(batch, row) for batch in created for row in batch.rows]
        try:
            for batch, row in sorted(rows, key=lambda pair: names.ranks.get(pair[1][1], -1)):  # noqa: B007
                block, register, type = row
                if register not in names.ranks:
                    raise Malformed("a value that an action makes must be named by 'new Reg(...)'")
                phi = phis[block, register] = Phi(names.register(register), type)
                self.phis(names.block(block))[phi.name] = phi
            sources = Cache[int | New, int](lambda block: self._last_parts.get(number := names.block(block), number))
            for batch in inputs:
                for row in batch.rows:
                    block, register, source, value = row
                    phi = phis.get((block, register)) or self._phi(names.block(block), names.register(register))
                    phi.inputs[sources[source]] = names.text(value)
        except Malformed:
            self._blame(*batch.request(row))
            raise

    def _phi(self, block: int, name: str) -> Phi:
        if not (phi := self.phis(block).get(name)):
            raise Malformed(f"this block has no PHI that defines {name}")
        return phi

    def apply(self, requests: list[Request]) -> None:
        block, labels = self._names.block, self._names.labels
        merged: dict[tuple[int, int], list[int]] = defaultdict(list)
        for rule, action in sorted(requests, key=lambda r: (-r[0].priority, r[1].sort_key())):
            self._blame(rule, action)
            if action.name == "erase_block":
                self._erase(block(action.args[0]))
            elif action.name in ("redirect_edge", "split_edge"):
                source, (old, new) = self.last_part(block(action.args[0])), map(block, action.args[1:])
                source.retarget(labels[old], labels[new])
                if action.name == "split_edge":
                    merged[old, new].append(source.number)
                else:
                    self._bypass(source.number, old, new)
            elif action.name not in ("add_edge", "remove_edge"):
                raise Malformed("this action is for MIR")
        for (target, new), sources in merged.items():
            self._gather(sources, new, target)
        for rule, action in (request for request in requests if request[1].name in ("add_edge", "remove_edge")):
            self._blame(rule, action)
            is_there = block(action.args[1]) in self.last_part(block(action.args[0])).targets()
            if is_there != (action.name == "add_edge"):
                raise Malformed("in LLVM IR a block's edges are those that its terminator names; edit that too")

    def _erase(self, number: int) -> None:
        self._erased.update([number, *(n for n in self._followers.get(number, ()) if n not in self._created)])

    def _bypass(self, source: int, old: int, new: int) -> None:
        """The new target's PHIs take from the source what they would have got by way of the old target."""
        passed = {name: phi.inputs[source] for name, phi in self.phis(old).items() if source in phi.inputs}
        for phi in self.phis(new).values():
            if old in phi.inputs:
                phi.inputs.setdefault(source, passed.get(phi.inputs[old], phi.inputs[old]))

    def _gather(self, sources: list[int], number: int, target: int) -> None:
        """Finish the block that some edges into a target now lead to. It merges what they gave the target's PHIs."""
        middle = self.draft(number)
        if not middle.terminator():
            middle.splice(middle.end(), middle.end(), [(self._jump(target), middle.lines[0])])
        for name, phi in self.phis(target).items():
            moved = {source: value for source, value in phi.inputs.items() if source in sources}
            if len(set(moved.values())) > 1:
                merged = self._names.beside(name)
                self.phis(number)[merged] = Phi(merged, phi.type)
                self.phis(number)[merged].inputs = moved
                moved = {number: merged}
            for value in moved.values():
                phi.inputs.setdefault(number, value)

    def blocks(self) -> list[Block]:
        order = self._layout()
        sources = self._sources(order)
        for number, phis in self._phis.items():
            if phis:
                self._write(self.draft(number), phis, sources[number])
        self._space(order)
        return [self._settled(number) for number in order]

    def _sources(self, order: list[int]) -> dict[int, Sources]:
        """For each block whose PHIs may change."""
        present, labels = set(order), self._names.labels
        targets = {number: draft.targets() for number, draft in self._drafts.items() if number in present}
        changed: list[int] = []
        for number in self._blocks.keys() & {*targets, *self._erased}:
            if (before := _targets(self._blocks[number])) != (after := targets.get(number, [])):
                changed += before + after
        for number in set(changed).difference(self._phis):
            self.phis(number)
        sources: dict[int, Sources] = {number: [] for number, phis in self._phis.items() if phis}
        for number in order:
            for target in targets[number] if number in targets else _targets(self._blocks[number]):
                if target in sources:
                    sources[target].append(labels[number])
                if target not in present:
                    named = labels[target].text if target in labels else "a block that the function does not have"
                    raise Malformed(f"{labels[number].text} is left with a branch to {named}")
        return sources

    def _write(self, draft: Draft, phis: dict[str, Phi], sources: Sources) -> None:
        position = 0
        for phi in phis.values():
            if phi.original:
                position = draft.pieces.index(phi.original, position + 1)
                draft.pieces[position] = phi.statement(sources, self._ending)
        created = [phi.statement(sources, self._ending) for phi in phis.values() if not phi.original]
        draft.pieces[1:1], draft.lines[1:1] = created, draft.lines[:1] * len(created)

    def _space(self, order: list[int]) -> None:
        """A blank line stands between blocks, but not behind the last."""
        former = self._function.blocks[-1].number
        if order and order[-1] != former:
            if (draft := self.last_part(former)).pieces[-1].text.strip():
                draft.splice(len(draft.pieces), len(draft.pieces), [(self._blank, draft.lines[-1])])
            if not (draft := self.draft(order[-1])).pieces[-1].text.strip():
                del draft.pieces[-1], draft.lines[-1]

    def _settled(self, number: int) -> Block:
        old, draft = self._blocks.get(number), self._drafts.get(number)
        if not draft or (old and same_pieces(old.pieces, draft.pieces)):
            return cast(Block, old)
        block = body.make_block(draft.pieces, draft.lines, self._scope)
        block.edited = True
        return block


def _targets(block: Block) -> list[int]:
    return body.targets(statements(block)[-1]) if block.instructions else []
