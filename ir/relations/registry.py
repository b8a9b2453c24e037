"""The functions that build the input relations, and what they are given."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, TypeVar

from ..facts import Facts
from ..module import Function, Module

T = TypeVar("T")

Columns = Sequence[Sequence[Any]]
Rows = Iterable[tuple[Any, ...]]


class Inputs(Facts):
    """Called with the name of a relation, it gives that.

    `mentioned` has the physical registers and opcodes that rules name. They are described even if unused.
    `properties` has those of opcodes that rules ask about, or is None if that may be any.
    """

    def __init__(
        self, functions: list[Function], mentioned: Iterable[str] = (), properties: Collection[str] | None = None
    ) -> None:
        super().__init__(functions)
        self.mentioned, self.properties = mentioned, properties
        self.modules: Sequence[Module] = ()
        """Those that the functions are from. They need be given only for the sake of one that has no functions."""
        self.shared: dict[object, Any] = {}

    def __call__(self, relation: str) -> Columns:
        return RELATIONS[relation](self)


RELATIONS: dict[str, Callable[[Inputs], Columns]] = {}


def by_columns(build: Callable[[Inputs], Columns]) -> Callable[[Inputs], Columns]:
    RELATIONS[build.__name__] = build
    return build


def by_rows(build: Callable[[Inputs], Rows]) -> Callable[[Inputs], Rows]:
    RELATIONS[build.__name__] = lambda inputs: list(zip(*build(inputs), strict=True))
    return build


OF_TARGET: set[str] = set()
"""The relations that depend on nothing but the targets. They are large, so a database keeps no copy for each file."""


def of_target(build: Callable[[Inputs], Rows]) -> Callable[[Inputs], Rows]:
    OF_TARGET.add(build.__name__)
    return by_rows(build)


def shared(compute: Callable[[Inputs], T]) -> Callable[[Inputs], T]:
    """For what several relations are made from. It is computed once."""

    @functools.wraps(compute)
    def get(inputs: Inputs) -> T:
        if compute not in inputs.shared:
            inputs.shared[compute] = compute(inputs)
        result: T = inputs.shared[compute]
        return result

    return get


def spread(owners: Iterable[int], groups: Sequence[Collection[Any]]) -> Columns:
    """A row for each member of each group, with the group's owner."""
    flatten = itertools.chain.from_iterable
    return list(flatten(map(itertools.repeat, owners, map(len, groups)))), list(flatten(groups))
