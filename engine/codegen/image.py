"""Defines `Image`, a compiled Datalog program, which strata.py starts and ../runtime runs.

It is plain data, so it can be cached, or sent to another process on the same kind of machine.

An image starts with its tables and the definitions of its rules. The linker, link.py, adds a rule's machine code when
that rule first has something to do, and again for each better plan that the data calls for. What an image already holds
never changes, except that a draft, which is code that was compiled quickly, may give way to optimized code.
"""

from array import array
from collections.abc import Hashable
from typing import NamedTuple

from ..diagnostics import Diagnostic, Span
from ..plan.layout import Layout
from ..schema import Schema
from .memory import Context
from .operands import POLL, HostCall

Generation = tuple[str, tuple[Hashable, ...]]
"""The name of a kernel's generator, and its arguments."""


class StoredTable(NamedTuple):
    """A table in the arena, with the offsets of the blocks that it, its indexes and its copies allocate."""

    offset: int
    layout: Layout
    blocks: list[int]


class Task(NamedTuple):
    """A clause or an operator. `positive` has the earlier relations that, if empty, leave it nothing to do."""

    number: int
    positive: list[str]
    others: list[str]
    head: str
    span: Span
    stratum: int
    versions: int
    recursive: bool
    invents_values: bool
    is_fixed: bool
    """Whether it must keep to its first plan, as its result depends on that."""
    definition: bytes
    """The pickled clause or operator. Few runs need it."""


class Linked(NamedTuple):
    """The step that runs one plan of a task, and what must happen before it."""

    step: int
    preparations: list[int]
    """Steps that build indexes and copies of finished tables. Each runs once in an evaluation."""
    updates: list[int]
    """Steps that bring the indexes of growing tables up to date, in each round."""
    mirrors: list[str]
    scratch: list[str]
    counters: int
    """In a plan that counts the solutions of its steps, their offset."""


class Mirror(NamedTuple):
    """A plain copy of a packed table that is growing. `seed` starts it in the middle of a recursion."""

    update: list[int]
    seed: list[int]


class Origin(NamedTuple):
    """Where the rows of a relation come from, apart from its rules."""

    facts: "array[int]"
    source: str


class Stratum(NamedTuple):
    relations: list[str]
    origins: dict[str, Origin]
    tasks: list[Task]
    advance: list[int]
    """The steps that start a round."""
    span: Span
    declarations: bytes
    """If the stratum can be restricted to what its readers ask for, its relations, pickled."""


class Image:
    def __init__(self, schema: Schema, goals: list[str], warnings: tuple[Diagnostic, ...]) -> None:
        self.schema, self.goals, self.warnings = schema, goals, warnings
        self.objects: dict[str, bytes] = {}
        self.arena = array("q", bytes(Context.size))
        self.buffer_columns = 0
        self.kernel_slots: list[tuple[int, str]] = []
        """The offsets in the arena that hold a kernel's address."""
        self.blocks = array("q")
        self.shared: dict[str, str] = {}
        """The kernels that every program has, by their job."""
        self.extras: dict[Generation, str] = {}
        """Those that Python has come to call besides."""
        self.drafts: dict[int, Generation] = {}
        """By their slots in the arena, the kernels that are not optimized yet."""
        self.drafts_of: dict[int, list[int]] = {}
        """For each step that runs such kernels, their slots."""
        self.symbols: dict[str, int] = {}
        self.automata: dict[str, int] = {}
        """The offset of each pattern's table."""
        self.functors: list[str] = []
        """The users' functors that the rules call."""
        self.host_calls = {HostCall("poll", "", 0, ""): POLL}
        self.tables: dict[str, StoredTable] = {}
        self.writable: set[str] = set()
        """The tables that have their kernel for insertion."""
        self.strata: list[Stratum] = []
        self.tasks: list[Task] = []
        self.written_strata = 0
        """The strata after these are restricted copies and their seeds."""
        self.variants: dict[tuple[int, str], Task] = {}
        """By a task and a seed, an unfolded relation or some repacked tables, the task that takes its place."""
        self.order_matters = False
        """Whether a result can tell in which order rows were derived, as `autoinc` can."""
        self.spans: dict[int, Span] = {}
        """The rule that each step works for."""
        self.plans: dict[tuple[int, int, str, bool], Linked] = {}
        """By the task, its version, a digest of the plan unless it is the first, and whether it counts solutions."""
        self.indexes: dict[tuple[str, tuple[int, ...], bool], tuple[int, list[int]]] = {}
        """By the table, the columns and whether the table is finished: the offset, and the steps that prepare it."""
        self.copies: dict[str, list[int]] = {}
        """The steps that fill each copy of a finished table."""
        self.sources: dict[str, str] = {}
        """The table that each copy is of."""
        self.mirrors: dict[str, Mirror] = {}
        self.exports: dict[str, tuple[int, str]] = {}
        """For a relation that Python reads, the step that copies a range of its rows to a table of plain words."""
