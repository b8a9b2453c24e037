"""Defines `Layout`, which says how a table stores its rows: its columns' widths, its keys, and how rows are merged.

storage.py chooses one for each relation, and the code that reads and fills a table is generated for its layout.
"""

from typing import NamedTuple

_REPACKED = "#packed"


def repacked_name(table: str, column: int) -> str:
    """The name of a table once it is packed in another column."""
    return f"{table}{_REPACKED}{column}"


def first_name(table: str) -> str:
    return table.partition(_REPACKED)[0]


class Layout(NamedTuple):
    """Rows lie in one array, in the order of arrival, so that the new rows of a round are a range.

    No two rows agree on a key: the first one stays. With `merge`, the second is folded into it instead:

    - min or max, followed by the type: `column` holds the best value so far.
    - bits: `column` holds the value divided by 64, and an extra field has a bit for each value in that word.

    A subsumable row ends with whether it was subsumed. Inserting into a numbered table tells each row's number.
    """

    widths: tuple[int, ...]
    """The least bytes for each column. It takes more once a value needs them."""
    keys: tuple[tuple[int, ...], ...]
    merge: str = ""
    column: int = -1
    subsumable: bool = False
    numbered: bool = False
    checked: bool = False
    """Whether a different row with the same key is an error."""

    @classmethod
    def of_words(cls, arity: int, key_columns: int | None = None, numbered: bool = False) -> "Layout":
        return cls((8,) * arity, () if key_columns is None else (tuple(range(key_columns)),), numbered=numbered)

    @classmethod
    def of_bits(cls, arity: int, packed: int) -> "Layout":
        return cls((0,) * arity, (tuple(range(arity)),), "bits", packed)

    @property
    def packed(self) -> int | None:
        return self.column if self.merge == "bits" else None

    @property
    def inputs(self) -> int:
        """The number of words that describe a row to insert. The last may be its bits, or the place for its number."""
        return len(self.widths) + (self.merge == "bits" or self.numbered)

    @property
    def value(self) -> int:
        """The field that merging changes."""
        return len(self.widths) if self.merge == "bits" else self.column

    @property
    def fields(self) -> tuple[int, ...]:
        bit_set = (8,) if self.merge == "bits" else ()
        dropped_flag = (1,) if self.subsumable else ()
        return self.widths + bit_set + dropped_flag

    @property
    def is_fixed(self) -> bool:
        return all(width == 8 for width in self.fields)
