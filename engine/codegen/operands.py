"""The things that a generated function can ask the linker for, such as a table, an index or a constant.

Its machine code holds none of those, but loads them from a list of operands that link.py fills in, much like a global
offset table. So rules that differ only in their tables and constants can share one function.
"""

import functools
from typing import NamedTuple

from ..plan.layout import Layout


class TableOf(NamedTuple):
    name: str
    layout: Layout


class IndexOn(NamedTuple):
    table: TableOf
    columns: tuple[int, ...]
    finished: bool
    """Whether the table gets no more rows."""


class Constant(NamedTuple):
    """In a kernel's own operands, the value is the name of a variable."""

    value: int | float | str


class Automaton(NamedTuple):
    """The table for a constant pattern. In a kernel's own operands, that is the name of a variable."""

    pattern: str


class HostCall(NamedTuple):
    """An operation that Python does, on operands of a kind. For a user functor, `functor` names it."""

    name: str
    kind: str
    arity: int
    functor: str


class Counters(NamedTuple):
    """Words in the arena that a step has to itself, such as those in which a join counts its solutions."""

    size: int


Operand = TableOf | IndexOn | Constant | Automaton | HostCall | Counters


@functools.cache
def records_of(arity: int) -> TableOf:
    return TableOf(f"#records{arity}", Layout.of_words(arity, arity, numbered=True))


SCRATCH = "#memo-scratch"
"""Starts the name of a table that a join must start again if it is stopped, such as that of the values it has seen."""

SYMBOLS = TableOf("#symbols", Layout.of_words(3, 1, numbered=True))
HASH, START, END = range(3)
"""The columns of `SYMBOLS`. The last two are offsets in the store."""
NOT_ASCII = 1
"""The bit of a symbol's hash that is set if its characters are not all single bytes."""

POLL = 0
"""The host call that every program has."""
