"""The tokens of some functions' shapes. It is kept from round to round, so that only new ones are looked at."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any

from .model import Shape, Token

Columns = Sequence[Sequence[Any]]


class Vocabulary:
    """It may hold tokens that edits have since removed. No operand refers to those, so rules do not come by them."""

    def __init__(self) -> None:
        self._tokens: dict[Token, None] = {}
        self.shapes: set[Shape] = set()
        self._columns: dict[str, tuple[int, list[list[Any]]]] = {}

    def add(self, shapes: Iterable[Shape]) -> None:
        fresh = list(itertools.filterfalse(self.shapes.__contains__, dict.fromkeys(shapes)))
        self.shapes.update(fresh)
        self._tokens.update(dict.fromkeys(itertools.chain.from_iterable(map(attrgetter("tokens"), fresh))))

    def columns(self, name: str, build: Callable[[list[Token]], Columns]) -> Columns:
        """What `build` makes of all the tokens. It is given each just once."""
        done, columns = self._columns.get(name, (0, []))
        fresh = build(list(itertools.islice(self._tokens, done, None)))
        columns = [[*old, *new] for old, new in itertools.zip_longest(columns, fresh, fillvalue=())]
        self._columns[name] = len(self._tokens), columns
        return columns
