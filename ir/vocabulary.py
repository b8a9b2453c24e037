"""The tokens of some functions. It is kept from round to round, so that only edited blocks are looked at again."""

import itertools
from array import array
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any

from .model import Block, Token

Columns = Sequence[Sequence[Any]]

_operands, _id = attrgetter("operands"), attrgetter("id")


class Vocabulary:
    """It may hold tokens that edits have since removed. No operand refers to those, so rules do not come by them."""

    def __init__(self) -> None:
        self._tokens: dict[Token, None] = {}
        self._blocks: dict[Block, tuple[bytes, list[int]]] = {}
        self._columns: dict[str, tuple[int, list[list[Any]]]] = {}

    def add(self, blocks: Iterable[Block]) -> list[tuple[bytes, list[int]]]:
        """For each block, the ids of its operands' tokens as words, and each instruction's number of operands."""
        return [self._blocks.get(block) or self._read(block) for block in blocks]

    def _read(self, block: Block) -> tuple[bytes, list[int]]:
        lists = list(map(_operands, block.instructions))
        tokens = list(itertools.chain.from_iterable(lists))
        self._tokens.update(zip(tokens, itertools.repeat(None), strict=False))
        found = self._blocks[block] = array("q", list(map(_id, tokens))).tobytes(), list(map(len, lists))
        return found

    def columns(self, name: str, build: Callable[[list[Token]], Columns]) -> Columns:
        """What `build` makes of all the tokens. It is given each just once."""
        done, columns = self._columns.get(name, (0, []))
        fresh = build(list(itertools.islice(self._tokens, done, None)))
        columns = [[*old, *new] for old, new in itertools.zip_longest(columns, fresh, fillvalue=())]
        self._columns[name] = len(self._tokens), columns
        return columns
