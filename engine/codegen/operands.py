"""Defines the operands of a rule's native code: the tables, indexes and constants that it is given when it runs.

Each Datalog rule is compiled just in time to a native function, which is called a kernel. Its machine code names no
table, but loads what it needs from a list of operands, much like a global offset table. So rules that differ only in
their tables and constants can share one kernel, which saves compile time.

A code generator such as rules.py describes each operand with one of the classes here, and link.py turns that into a
word of the list. This file also names the built-in tables, such as `SYMBOLS`, which has a row for each interned string.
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
