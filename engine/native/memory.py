"""The structures that generated code and Python share.

They lie in one arena of 64-bit words that starts with the `Context`. Everything refers to other things by offset from
the arena's start, so a fresh copy of the arena is a fresh database.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, overload

if TYPE_CHECKING:
    from .emit import Value, Word

BATCH = 256
"""The rows that a rule collects before it inserts them, so that their cache misses overlap."""

RAISED, TOO_MANY_ROUNDS, OVER_MEMORY_LIMIT, OUT_OF_MEMORY, DIVISION_BY_ZERO = range(1, 6)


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
    """An allocation. An empty one has offset 0, where the arena holds a zero: that reads as an empty hash slot."""

    offset = Field()
    bytes = Field()


class Context(Struct):
    zero = Field()
    host = Field()  # The Python function that serves string functors and the like.
    resize = Field()
    poll = Field()
    buffer = Field()
    fuel = Field()  # Loop iterations until Python next gets to handle signals.
    step = Field()
    last_growth = Field()  # The step that last changed a table.
    progress = Field()
    memory_left = Field()
    counter = Field()
    derived = Field()  # The rows that rules have produced, new or not.


class Index(Struct):
    """An open-addressing table with two 32-bit slots for each row that it has room for.

    A slot holds a row's number plus one, and bits of the hash in what is left. Unless the index is a key of its table,
    that row is the newest with its key, and `chain` leads from each row to the next older one.
    """

    slots = Field(2)
    chain = Field(2)
    capacity = Field()
    mask = Field()
    indexed = Field()


class Table(Struct):
    """An `Index` for each key of the layout follows. The rows from `start` to `end` are new in this round.

    Merged rows change in place, so `dirty` lists those that changed, and `delta` those of the last round, with how.
    """

    rows = Field(2)
    dirty = Field(2)
    delta = Field(2)
    count = Field()
    capacity = Field()
    start = Field()
    end = Field()
    dirty_count = Field()
    delta_count = Field()
    insert = Field()
