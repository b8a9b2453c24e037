"""Fills the SQL table of a relation that `mirlog db add --derive` has named, so that SQL can read what rules compute.

The table holds what a query on all the stored files would give, or nothing.
"""

import functools
import json
import os
import sqlite3
from collections.abc import Callable, Iterator
from typing import Any

import sqlite_utils
from sqlite_utils.db import quote_identifier as quoted

from ..api import PLACES, Entity, distinct_columns, ir_type, shown_value
from ..engine import NO_FUNCTORS, Limits, Misuse, Program, Type, Values, recorded, supplied
from ..ir import FUNCTION_SHIFT
from ..language import check_settings, request
from ..rules import LIBRARY
from .connection import storable
from .definitions import Definition
from .facts import StoredFacts
from .records import StoredFile, stored_files
from .rows import TABLES
from .selection import needs

_TABLE_OF = dict(zip(PLACES, TABLES, strict=True))
_OWN_COLUMNS = ("file", "file_id", "line")
_SQL_TYPES = {"number": int, "unsigned": int, "float": float}


class Derived:
    def __init__(self, connection: sqlite3.Connection, definition: Definition, limits: Limits) -> None:
        self._connection = connection
        self._limits = limits
        self._database = sqlite_utils.Database(connection, recursive_triggers=False, execute_plugins=False)
        wanted = request(definition.files, definition.settings)._replace(text=f".output {definition.name}")
        with supplied(definition.texts, os.sep), recorded() as read:
            self._program = Program(wanted)
        check_settings(definition.settings, [self._program])
        own = {path: text for path, text in read.items() if not path.startswith(f"{LIBRARY}{os.sep}")}
        self.definition = definition._replace(texts=definition.texts | own)
        schema = self._program.schema
        self._relation = next(each.relation for each in schema.transfers if each.span.file == wanted.name)
        if self._relation.startswith(f"{wanted.dialect.actions}::"):
            raise Misuse.of("--derive", f"'{definition.name}' is an action; derive a relation that its rule reads")
        self._types = [schema.types[column.type] for column in schema.columns[self._relation]]
        self._kinds = list(map(ir_type, self._types))
        declared = (column.name for column in schema.columns[self._relation])
        distinct = distinct_columns([*_OWN_COLUMNS, *declared])
        self._columns = distinct[len(_OWN_COLUMNS) :]

    @functools.cached_property
    def is_by_file(self) -> bool:
        """Whether a file's rows are sure not to depend on the other files. The known registers are those of all."""
        name = self.definition.name
        rules = self.definition.files
        settings = self.definition.settings
        body = f"{name}({', '.join(f'X{n}' for n in range(len(self._kinds)))})"
        is_placed = not set(PLACES).isdisjoint(self._kinds) and {"Reg", "Unit"}.isdisjoint(self._kinds)
        return is_placed and needs(request(rules, settings, body)) is not None

    def rebuild(self) -> None:
        name, rules, texts, settings = definition = self.definition
        drop(self._connection, name)
        if taken := list(self._names_in_use(definition.table, f"{definition.table}_view")):
            raise Misuse.of("--derive", f"the database already has a '{taken[0]}', which is the name for '{name}'")
        self._create()
        files = stored_files(self._connection)
        batches = [[file] for file in files] if self.is_by_file else [files]
        for batch in batches:
            self.fill(batch)
        row = {"rules": json.dumps(rules), "texts": json.dumps(texts), "settings": json.dumps(settings)}
        self._database.table("relations").insert({"name": name, **row, "made_by": definition.digest, "complete": 1})

    def _names_in_use(self, *names: str) -> list[str]:
        select = "SELECT name FROM sqlite_master WHERE name COLLATE NOCASE IN (?, ?)"
        return [name for (name,) in self._connection.execute(select, names)]

    def _create(self) -> None:
        name = self.definition.table
        pairs = list(zip(self._columns, self._kinds, strict=True))
        types = {column: int if kind in PLACES else _SQL_TYPES.get(kind, str) for column, kind in pairs}
        links = [("file_id", "files", "id")]
        links += [(column, _TABLE_OF[kind], "id") for column, kind in pairs if kind in PLACES]
        table = self._database.create_table(name, {"file_id": int, "line": int, **types}, foreign_keys=links)
        for column, _, _ in links:
            table.create_index([column], f"{name} by {column}")
        shown = [
            f"(SELECT name FROM {_TABLE_OF[kind]}_view WHERE id = r.{quoted(column)}) AS {quoted(column)}"
            if kind in PLACES
            else f"r.{quoted(column)}"
            for column, kind in pairs
        ]
        columns = ", ".join(["files.path AS file", "r.line", *shown])
        select = f"SELECT {columns} FROM {quoted(name)} r LEFT JOIN files ON files.id = r.file_id"
        self._database.create_view(f"{name}_view", select)

    def fill(self, files: list[StoredFile]) -> None:
        marks = ", ".join("?" * (2 + len(self._columns)))
        self._connection.executemany(f"INSERT INTO {quoted(self.definition.table)} VALUES ({marks})", self._rows(files))

    def _rows(self, files: list[StoredFile]) -> Iterator[tuple[Any, ...]]:
        facts = StoredFacts(self._connection, files)
        width = len(self._types)
        with facts.evaluate(self._program, NO_FUNCTORS, self._limits) as relations:
            cells = [_cells(relations.values, facts, type) for type in self._types]
            for count, words in relations.batches(self._relation):
                with relations.blaming(self._relation):
                    columns = [list(map(cell, words[n::width])) for n, cell in enumerate(cells)]
                for row in zip(*columns, strict=True) if width else [()] * count:
                    place = next((place for _, place in row if place), (None, None))
                    yield *place, *(value for value, _ in row)


def _cells(values: Values, facts: StoredFacts, type: Type) -> Callable[[int], tuple[Any, tuple[int, int] | None]]:
    """Gives what a word is stored as, and the file and line of what it stands for."""
    kind = ir_type(type)

    @functools.lru_cache(1 << 16)
    def cell(word: int) -> tuple[Any, tuple[int, int] | None]:
        _, value = shown_value(values, facts, word, type)
        if not isinstance(value, Entity):
            if kind in PLACES:  # The number stands for nothing.
                return None, None
            if isinstance(value, str):
                return storable(value), None
            return word if isinstance(value, int) else value, None
        if kind in PLACES:
            file, id = facts.stored_id(kind, word)
            return id, (file, value.line)
        owner = word >> FUNCTION_SHIFT
        if not owner:  # It is a physical register.
            return storable(value.name), None
        file, _ = facts.stored_id("Function", owner - 1)
        return storable(value.name), (file, value.line)

    return cell


def drop(connection: sqlite3.Connection, name: str) -> bool:
    """Remove a derived relation with its table and its view. Returns whether there was one."""
    if not connection.execute("DELETE FROM relations WHERE name = ?", [name]).rowcount:
        return False
    connection.execute(f"DROP VIEW IF EXISTS {quoted(f'rel_{name}_view')}")
    connection.execute(f"DROP TABLE IF EXISTS {quoted(f'rel_{name}')}")
    return True


def withdraw(connection: sqlite3.Connection, definition: Definition) -> None:
    """Empty a table whose rows may no longer be right."""
    if connection.execute("UPDATE relations SET complete = 0 WHERE name = ? AND complete", [definition.name]).rowcount:
        connection.execute(f"DELETE FROM {quoted(definition.table)}")


def forget(connection: sqlite3.Connection, definition: Definition, file: StoredFile) -> None:
    connection.execute(f"DELETE FROM {quoted(definition.table)} WHERE file_id = ?", [file.id])
