"""A compiled program: plain data that can be cached, or sent to another process on the same kind of machine."""

from array import array
from typing import NamedTuple

from ..diagnostics import Diagnostic, Span
from ..plan.layout import Layout
from ..schema import Schema
from .operands import HostCall


class Stored(NamedTuple):
    """A table in the arena, with the offsets of the blocks that it and its indexes allocate."""

    offset: int
    layout: Layout
    blocks: list[int]


class Task(NamedTuple):
    """The steps of one clause or graph operator: those that prepare the indexes that it reads, and its joins."""

    head: str
    indexes: list[int]
    joins: list[int]
    recursive: bool
    invents_values: bool
    positive: list[str]
    others: list[str]


class Origin(NamedTuple):
    """Where the rows of a relation come from, apart from its rules."""

    facts: "array[int]"
    source: str
    size_limit: int | None


class Stratum(NamedTuple):
    relations: dict[str, Origin]
    tasks: list[Task]
    advance: list[int]
    scratch: list[str]
    """The tables that only this stratum uses."""
    span: Span


class Image(NamedTuple):
    schema: Schema
    goals: list[str]
    warnings: tuple[Diagnostic, ...]
    objects: dict[str, bytes]
    arena: "array[int]"
    buffer_words: int
    kernel_slots: dict[int, str]
    """The offsets in the arena that hold a kernel's address."""
    shared: dict[str, str]
    """The kernels that every program has, by their job."""
    symbols: list[str]
    host_calls: list[HostCall]
    tables: dict[str, Stored]
    strata: list[Stratum]
    exports: dict[str, tuple[int, str]]
    """For each relation that Python reads, the step that copies a range of its rows to a table of plain words."""
    spans: dict[int, Span]
    """The rule that each step works for."""
