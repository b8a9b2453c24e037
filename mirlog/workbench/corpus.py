"""Lets a query run on files of IR, on databases or on both, so that the commands need not tell them apart."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ..api import Query, find_inputs, names_one_file, read, with_file_column
from ..engine import Diagnostic, Report, Span
from ..ir import Module

if TYPE_CHECKING:
    from ..store import Database

_SQLITE = b"SQLite format 3\0"


def _is_database(path: str) -> bool:
    with suppress(OSError):
        if os.path.isfile(path):  # Looking into a pipe would use up its start.
            with open(path, "rb") as file:
                return file.read(len(_SQLITE)) == _SQLITE
    return False


class Corpus:
    """`options` are llc's. With `as_stored`, a database is not compared with its sources."""

    def __init__(self, inputs: Sequence[str], options: Mapping[str, str], as_stored: bool = False) -> None:
        self._as_stored = as_stored
        self._sources = {found.source: _is_database(found.source) for found in find_inputs(inputs)}
        self._options = options
        self._is_one_file = names_one_file(inputs) and not any(self._sources.values())

    @property
    def sources(self) -> list[str]:
        return list(self._sources)

    def _database(self, path: str) -> Database:
        from ..store import Database

        return Database(path, as_stored=self._as_stored)

    @functools.cached_property
    def _stored(self) -> Database | None:
        """A database on its own is not read as text, unless options change what that text means."""
        is_stored = list(self._sources.values()) == [True] and not any(self._options.values())
        return self._database(*self._sources) if is_stored else None

    def notes(self) -> list[Diagnostic]:
        if not self._stored or self._stored.is_current():
            return []
        path = self._stored.path
        message = f"another mirlog has made this database; queries are quicker after `mirlog db add {path}`"
        return [Diagnostic(Span(str(path)), message, "note")]

    @functools.cached_property
    def modules(self) -> list[Module]:
        report = Report()
        modules = list[Module]()
        for source, is_database in self._sources.items():
            with report:
                if is_database:
                    modules += self._database(source).modules(**self._options)
                else:
                    modules.append(read(source, **self._options))
        report.finish()
        return modules

    def answers(self, query: Query) -> tuple[list[str], list[Any]]:
        """The columns and the rows."""
        answers = query.run(self._stored or self.modules)
        columns, rows = answers.columns, answers.rows
        return with_file_column(columns, rows) if columns and not self._is_one_file else (columns, rows)
