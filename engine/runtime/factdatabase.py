"""Reads and writes relations in a SQLite database, in the layout that the Datalog engine Soufflé uses.

factfiles.py calls this for an `.input` or `.output` directive with the option `IO=sqlite`. An input is any table or
view. An output `r` is a view over the table `_r`, whose strings are keys of `__SymbolTable`.
"""

import math
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from ..access import Audience
from ..diagnostics import plural
from ..files import decode_text
from ..schema import Type, display
from . import notation
from .relations import Columns, Relations
from .values import Value, wrap

_ROWS_AT_ONCE = 1 << 14
_SYMBOLS = '"__SymbolTable"'
_SQL_TYPES = {"float": "REAL", "record": "TEXT", "sum": "TEXT"}


def read(path: Path, table: str, types: list[Type], by_name: Mapping[str, Type]) -> Iterator[Columns]:
    """The rows of a table, a piece at a time. As in a file, further columns are ignored."""
    with _connected(path, "ro") as connection:
        cursor = connection.execute(f"SELECT * FROM {_quoted(table)}")
        if len(cursor.description) < len(types):
            raise ValueError(f"'{table}' has {plural(len(cursor.description), 'column')}, not {len(types)}")
        while rows := cursor.fetchmany(_ROWS_AT_ONCE):
            if not types:
                yield [[0] * len(rows)]
                continue
            yield [[_value(row[n], type, by_name, table) for row in rows] for n, type in enumerate(types)]


def write(path: Path, view: str, labels: Sequence[str], rows: Relations, relation: str, sources: Iterable[str]) -> None:
    """Replace one relation in a transaction, and leave the rest of the database as it is."""
    audience = Audience(sources, path.resolve())
    if not path.exists():
        path.touch(audience.new_mode)
    audience.restrict(path)
    types = rows.types(relation)
    with _connected(path, "rw") as connection:
        connection.execute("BEGIN IMMEDIATE")
        _create(connection, view, labels, types)
        slots = [f"(SELECT id FROM {_SYMBOLS} WHERE symbol = ?)" if type.kind == "symbol" else "?" for type in types]
        insert = f"INSERT INTO {_quoted('_' + view)} VALUES ({', '.join(slots) or 0})"
        for count, words in rows.batches(relation):
            with rows.blaming(relation):
                columns = [_cells(rows, words[n :: len(types)], type) for n, type in enumerate(types)]
            for column, type in zip(columns, types, strict=True):
                if type.kind == "symbol":
                    connection.executemany(f"INSERT OR IGNORE INTO {_SYMBOLS}(symbol) VALUES (?)", zip(column))
            connection.executemany(insert, zip(*columns, strict=True) if columns else [()] * count)
        connection.execute("COMMIT")


@contextmanager
def _connected(path: Path, mode: str) -> Iterator[sqlite3.Connection]:
    """SQLite's errors become a `ValueError`, like the other faults of a fact file."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode={mode}", uri=True, isolation_level=None)) as db:
            yield db
    except sqlite3.Error as error:
        raise ValueError(error) from None


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _value(cell: object, type: Type, by_name: Mapping[str, Type], table: str) -> Value:
    if type.kind == "unsigned" and isinstance(cell, int):
        return cell % (1 << 64)  # SQLite's integers are signed.
    if isinstance(cell, bytes):
        cell = decode_text(cell, table)
    try:
        return notation.parser(type, by_name)("" if cell is None else str(cell))
    except (ValueError, RecursionError):
        shown = "NULL" if cell is None else repr(cell)[:80]
        raise ValueError(f"{shown} in '{table}' is not a value of the type {display(type.name)}") from None


def _cells(rows: Relations, words: Sequence[int], type: Type) -> Sequence[Value]:
    if type.kind in ("record", "sum"):
        return notation.spell(rows.values, words, type, quote=True)
    values = rows.values.decode(words, type)
    if type.kind == "float":
        return ["nan" if math.isnan(value) else value for value in values]  # SQLite would store NULL.
    return list(map(wrap, values)) if type.kind == "unsigned" else values


def _create(connection: sqlite3.Connection, view: str, labels: Sequence[str], types: list[Type]) -> None:
    table = _quoted("_" + view)
    lookup = "SELECT type FROM sqlite_master WHERE name = ? COLLATE NOCASE"
    found = [connection.execute(lookup, [name]).fetchone() for name in (view, "_" + view)]
    if found not in ([None, None], [("view",), ("table",)]):
        raise ValueError(f"it has a '{view}' or '_{view}' that is not an earlier output; choose another with name=")
    stored = [f'"{n}" {_SQL_TYPES.get(type.kind, "INTEGER")}' for n, type in enumerate(types)]
    shown = []
    for n, (label, type) in enumerate(zip(labels, types, strict=True)):
        cell = f'{table}."{n}"'
        if type.kind == "symbol":
            cell = f"(SELECT symbol FROM {_SYMBOLS} WHERE id = {cell})"
        shown.append(f"{cell} AS {_quoted(label)}")
    connection.execute(f"CREATE TABLE IF NOT EXISTS {_SYMBOLS} (id INTEGER PRIMARY KEY, symbol TEXT UNIQUE)")
    connection.execute(f"DROP VIEW IF EXISTS {_quoted(view)}")
    connection.execute(f"DROP TABLE IF EXISTS {table}")
    # A table needs a column, even for a relation that has none.
    connection.execute(f"CREATE TABLE {table} ({', '.join(stored) or 'holds INTEGER'})")
    connection.execute(f"CREATE VIEW {_quoted(view)} AS SELECT {', '.join(shown) or '*'} FROM {table}")
