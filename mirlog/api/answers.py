"""Defines `Answers`, the rows that a query gives to a Python caller. They are named tuples, and a table in Jupyter."""

import functools
from collections import namedtuple
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..engine import plural

_ROWS_SHOWN = 30


@dataclass(frozen=True, repr=False)
class Answers(Sequence[Any]):
    """The bindings of a query's variables, as a sequence of rows in IR order. Records and sums are given as text.

    Each row is a named tuple. `types` has the name of each column's type, such as Block or symbol.
    """

    columns: list[str]
    rows: list[Any]
    types: list[str]

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.rows)

    def __getitem__(self, index: Any) -> Any:
        """A row, or the `Answers` in a slice."""
        return Answers(self.columns, self.rows[index], self.types) if isinstance(index, slice) else self.rows[index]

    def __repr__(self) -> str:
        if not self.columns:
            return f"<Answers: {'true' if self.rows else 'false'}>"
        return f"<Answers: {plural(len(self), 'row')} of {', '.join(self.columns)}>"

    def _repr_html_(self) -> str | None:
        """Jupyter shows the first rows as a table."""
        if not self.columns:
            return None
        rows = [_html_row("th", self.columns), *(_html_row("td", row) for row in self.rows[:_ROWS_SHOWN])]
        remark = f", of which these are the first {_ROWS_SHOWN}" if len(self) > _ROWS_SHOWN else ""
        return f"<table>{''.join(rows)}</table><p>{plural(len(self), 'row')}{remark}</p>"


def _html_row(tag: str, values: Sequence[Any]) -> str:
    """A cell is code, because Jupyter would take the text between two registers' `$` for a formula."""
    import html

    cells = (f"<{tag}><code>{html.escape(str(value))}</code></{tag}>" for value in values)
    return f"<tr>{''.join(cells)}</tr>"


@functools.lru_cache(256)
def row_type(columns: tuple[str, ...]) -> Any:
    """A class that is made at run time has no name to be pickled by, so its rows are pickled with their columns."""
    fields = namedtuple("fields", columns, rename=True)  # type: ignore[misc]
    return type("Row", (fields,), {"__slots__": (), "__reduce__": lambda row: (_row, (columns, tuple(row)))})


def _row(columns: tuple[str, ...], values: tuple[Any, ...]) -> Any:
    return row_type(columns)._make(values)
