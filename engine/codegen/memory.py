"""Defines the structures that generated code and Python share, such as the headers of tables and hash indexes.

The generated code is the native code that rules are compiled to. The code generators and ../runtime both take the
offsets of fields from here, as they would from a C header.

The headers lie in the arena, an array of 64-bit words that starts with the `Context`, the state of one run. They refer
to each other by offset from the arena's start, so each run of a program can start from a plain copy of the arena.
"""

from __future__ import annotations

from itertools import accumulate
from typing import TYPE_CHECKING, ClassVar, overload

if TYPE_CHECKING:
    from ..plan.layout import Layout
    from .emit import Value, Word

BATCH = 256
"""The rows that a rule collects before it inserts them, so that their cache misses overlap."""

FUEL = 1 << 16
"""The loop iterations from one poll to the next."""

RAISED, TOO_MANY_ROUNDS, OVER_MEMORY_LIMIT, OUT_OF_MEMORY, DIVISION_BY_ZERO, AT_SIZE_LIMIT, KEY_TAKEN = range(1, 8)
NO_SYMBOL = 8
ALWAYS, ONCE, DONE = range(3)
FILTER, PUT_ASIDE, CANCELLED = range(1, 4)
ENDLESS = 1 << 62


class Field:
    """On a class, an offset in bytes. On an instance, reading or setting it emits a load or a store."""

    def __init__(self, words: int = 1) -> None:
        self._words = words

    def __set_name__(self, owner: type[Struct], _name: str) -> None:
        self._offset = owner.size
        owner.size += 8 * self._words

    @overload
    def __get__(self, struct: None, _owner: type) -> int: ...
    @overload
    def __get__(self, struct: Struct, _owner: type) -> Value: ...
    def __get__(self, struct: Struct | None, _owner: type) -> Value | int:
        return self._offset if struct is None else struct.address.code.load(struct.address + self._offset)

    def __set__(self, struct: Struct, value: Word) -> None:
        struct.address.code.store(struct.address + self._offset, value)


class Struct:
    size: ClassVar[int] = 0

    def __init__(self, address: Value) -> None:
        self.address = address


class Block(Struct):
    """An allocation. An empty one has the address of some zeros, which read as empty hash slots."""

    start = Field()
    bytes = Field()


class Context(Struct):
    host = Field()  # The Python function that serves string functors and the like.
    resize = Field()
    reshape = Field()
    poll = Field()
    buffer = Field()
    fuel = Field()  # Loop iterations until Python next gets to handle signals.
    full_fuel = Field()
    step = Field()
    last_growth = Field()  # The step that last changed a table.
    progress = Field()
    memory_left = Field()
    counter = Field()
    derived = Field()  # The rows that rules have produced, new or not.
    rounds_left = Field()
    review = Field()  # The Python function that hears of each poll in a join, and may stop it for a better plan.
    watch = Field()  # The one that hears of each step that has run, when profiling.

    # For symbols.py.
    number = Field()
    cat = Field()
    substr = Field()
    is_substr = Field()
    strlen = Field()
    decimal = Field()
    symbols = Field()  # The offset of their table.
    store = Field(2)
    stored = Field()  # The bytes in use there.
    longest = Field()  # The bytes of the longest one.
    stray = Field()  # After NO_SYMBOL, the word that was taken for one.

    # For runtime/threads.py. A join that can be shared pauses after this many polls, and the driver calls `share`.
    polls_before_sharing = Field()
    polls_left = Field()
    share = Field()
    head = Field()  # The offset of that join's table.
    first = Field()  # The range of the outermost loop that is to run.
    limit = Field()
    reached = Field()
    extent = Field()
    worker = Field()  # In a thread's copy of the arena: FILTER, PUT_ASIDE or CANCELLED.
    polls = Field()
    offered = Field()
    aside = Field(2)
    aside_count = Field()

    # For parts.py.
    thread = Field()  # Python's state of this thread, while it does not hold the interpreter's lock.
    locked_drive = Field()
    locked_poll = Field()


class ScheduledCall(Struct):
    """A step of an evaluation. Its operands follow."""

    kernel = Field()
    state = Field()  # It runs ALWAYS, or ONCE and is then DONE.


class CensusJob(Struct):
    """A job for census.py. A column and a value for each constant follow, and then the columns to compare."""

    samples = Field()
    at_random = Field()  # Otherwise the first rows are taken.
    packed = Field()  # A column, or -1.
    coarse = Field()  # A column whose values are compared by the word that they would be packed in, or -1.
    subsumable = Field()
    constants = Field()
    columns = Field()
    slots = Field()
    slot_mask = Field()
    matches = Field()  # From here on, the results.
    values = Field()
    pairs = Field()
    triples = Field()


class HashIndex(Struct):
    """An open-addressing table of 32-bit slots. A multiplier for each of its columns follows.

    A slot holds a row's number plus one, and bits of the hash in what is left. Unless the index is a key of its table,
    that row is the newest with its key, and `chain` leads from each row to the next older one.

    Where the keys have few enough bits, the multipliers just put those side by side. Such a direct index has no
    collisions and keeps neighbours together, and a search goes from its first slot to an empty one behind the others.
    """

    slots = Field(2)
    chain = Field(2)
    copy = Field(2)
    rows = Field()  # Once the table is finished: its rows, or their `copy` in the order of this index.
    shape = Field()  # Changes when the index must be started again.
    shift = Field()  # From a hash to its first slot.
    group_mask = Field()  # Unless the index is direct, a search starts at a slot whose number lacks these bits.
    wrap = Field()  # The next slot is (slot + 1) & wrap | stop.
    stop = Field()
    row_mask = Field()
    indexed = Field()


class ColumnLayout(Struct):
    """Where a field lies in a row. It takes the bytes that its mask needs, and the mask grows with the values."""

    offset = Field()
    mask = Field()


class PackedChange(Struct):
    row = Field()
    bits = Field()


class Table(Struct):
    """A `ColumnLayout` for each field follows, and then a `HashIndex` for each key.

    The rows from `start` to `end` are new in this round. Merged rows change in place, so `delta` has a `PackedChange`
    for each older row that the last round changed, and `dirty` those of this round, where `places` may find them.
    """

    rows = Field(2)
    dirty = Field(2)
    delta = Field(2)
    places = Field(2)
    count = Field()
    capacity = Field()
    coming = Field()  # Rows that are known to follow those being inserted.
    stride = Field()
    fields = Field()
    start = Field()
    end = Field()
    dirty_count = Field()
    delta_count = Field()
    insert = Field()
    inputs = Field()
    indexed = Field()  # The rows that some index has, other than a key.
    magnitudes = Field()  # In a sorted copy, all the bits of the absolute values in the column of its order.


def index_size(columns: tuple[int, ...]) -> int:
    return HashIndex.size + 8 * len(columns)


def key_offsets(layout: Layout) -> list[int]:
    """Where a table's indexes start, and where the last one ends."""
    return list(accumulate(map(index_size, layout.keys), initial=Table.size + ColumnLayout.size * len(layout.fields)))
