"""Where new blocks go among a function's others."""

from abc import ABC, abstractmethod
from collections import defaultdict

from ..errors import Malformed
from ..model import Function, Piece
from .actions import Blame, Request
from .names import BIRTHS, Names


class Layout(ABC):
    def __init__(self, function: Function, names: Names, blame: Blame) -> None:
        self._function, self._names, self._blame = function, names, blame
        self._blocks = {block.number: block for block in function.blocks}
        self._followers: dict[int, list[int]] = defaultdict(list)
        self._leaders: dict[int, list[int]] = defaultdict(list)
        self._erased: set[int] = set()
        self._created: set[int] = set()

    @abstractmethod
    def _create(self, number: int, beside: int) -> None:
        """Start an empty block."""

    def create_blocks(self, requests: list[Request]) -> None:
        """The block on a split edge goes right before the edge's target, unless that is the entry."""
        block, first, last = self._names.block, self._function.blocks[0].number, self._function.blocks[-1].number
        placed = {}
        for rule, action in requests:
            self._blame(rule, action)
            placed[block(action.args[BIRTHS[action.name]])] = action.name, block(action.args[1])
        for new in filter(placed.__contains__, self._names.born):
            name, beside = placed[new]
            self._created.add(new)
            self._create(new, beside)
            if name == "create_block" or beside == first:
                self._followers[beside if name == "create_block" else last].append(new)
            else:
                self._leaders[beside].append(new)

    def _follow(self, number: int, parts: list[int]) -> None:
        """The parts that are split off a block come right behind it."""
        self._followers[number][:0] = parts

    def _layout(self) -> list[int]:
        order, pending = [], [(number, False) for number in reversed(self._blocks)]
        while pending:
            number, expanded = pending.pop()
            if expanded or not (number in self._leaders or number in self._followers):
                order.append(number)
                continue
            pending += [(other, False) for other in reversed(self._followers.get(number, ()))]
            pending += [(number, True), *((other, False) for other in reversed(self._leaders.get(number, ())))]
        if self._created.difference(order):
            raise Malformed("new blocks are placed after each other in a circle")
        return [number for number in order if number not in self._erased]


def same_pieces(old: list[Piece], new: list[Piece]) -> bool:
    if len(old) != len(new):
        return False
    for a, b in zip(old, new, strict=True):
        if a is not b and (a.text != b.text or getattr(a, "marks", ()) != getattr(b, "marks", ())):
            return False
    return True
