"""Adds files to a database and removes them, each in one transaction that leaves every table right.

This is how `Database` carries out `mirlog db add` and `mirlog db remove`, on an SQLite database of files of IR.
"""

from __future__ import annotations

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ..api import load_file, uncompressed
from ..engine import Diagnostic, Error, Span
from . import records
from .connection import restrict, storable, this_mirlog, transaction
from .definitions import Definition, stored_relations
from .freshness import drift
from .records import Content, StoredFile, stored_files

if TYPE_CHECKING:
    from ..engine import Limits
    from .derived import Derived


@dataclass
class Changes:
    """The paths of the files, by what became of them, and the relations that were `derived` anew.

    `errors` tells why each file or relation in `failed` did.
    """

    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    derived: list[str] = field(default_factory=list)
    errors: list[Diagnostic] = field(default_factory=list)

    def __str__(self) -> str:
        files = {name: getattr(self, name) for name in ("added", "updated", "unchanged", "removed", "failed")}
        counts = ", ".join(f"{len(paths)} {name}" for name, paths in files.items() if paths)
        derived = f"; derived {', '.join(self.derived)}" if self.derived else ""
        return (counts or "no files changed") + derived


class Update:
    """One change to a database. Slow modules are imported only when there is something to write."""

    def __init__(self, path: Path, connection: sqlite3.Connection, limits: Limits | None) -> None:
        self._connection = connection
        self._limits = limits
        self.changes = Changes()
        self._path = path
        self._compiled: dict[str, Derived] = {}

    @contextmanager
    def _attempt(self, subject: str) -> Iterator[None]:
        try:
            yield
        except Error as error:
            self.changes.failed.append(subject)
            self.changes.errors += error.diagnostics

    # Files

    def add(self, path: str, given: Mapping[str, str]) -> None:
        """A file keeps the target options that are not `given`. If it cannot be read, what is stored of it stays."""
        with self._attempt(path):
            data = uncompressed(load_file(path), path)
            location = storable(records.absolute(path))
            restrict(self._path, [path])
            digest = hashlib.sha256(data).hexdigest()
            old = self._recognize(path, location, digest)
            options = dict(given)
            if old:
                options = {name: value or old.options[name] for name, value in given.items()}
            if old and (old.sha256, old.options) == (digest, options) and old.is_current:
                if old.location != location:
                    with transaction(self._connection):
                        self._connection.execute("UPDATE files SET location = ? WHERE id = ?", (location, old.id))
                self.changes.unchanged.append(old.path)
                return
            path = self._store(path, location, Content(data, digest), options)
            (self.changes.updated if old else self.changes.added).append(path)

    def _recognize(self, path: str, location: str, digest: str) -> StoredFile | None:
        """The same file, or the same content under the same name, if that is no longer where it was."""
        moved = stored_files(self._connection, "path = ? AND sha256 = ?", storable(path), digest)
        found = stored_files(self._connection, "location = ?", location)
        return next(iter(found + [file for file in moved if file.is_missing]), None)

    def _store(self, path: str, location: str, content: Content, options: Mapping[str, str]) -> str:
        from .rows import write_file

        with transaction(self._connection):
            if old := self._recognize(path, location, content.sha256):
                self._delete(old)
                path = old.path
            elif stored_files(self._connection, "path = ?", storable(path)):
                path = records.absolute(path)  # It is another file than the one that had this name in another folder.
            file = write_file(self._connection, old and old.id, path, location, content, options)
            for derived in self._kept_by_file():
                derived.fill([file])
        return path

    def remove(self, file: StoredFile) -> None:
        with transaction(self._connection):
            for current in stored_files(self._connection, "location = ?", file.location):
                self._delete(current)
        self.changes.removed.append(file.path)

    def _delete(self, file: StoredFile) -> None:
        from .derived import forget
        from .rows import delete_file

        for derived in self._kept_by_file():
            forget(self._connection, derived.definition, file)
        delete_file(self._connection, file)

    def follow_sources(self, seen: Iterable[str]) -> None:
        """Store again the files whose sources have changed, apart from the sources that this update has `seen`."""
        locations = {storable(records.absolute(path)) for path in seen}
        others = [file for file in stored_files(self._connection) if file.location not in locations]
        for file in drift(others).changed:
            self.add(file.source, file.options)

    def renew_files(self) -> None:
        """Read again, from their stored content, the files whose rows another mirlog has made."""
        for file in stored_files(self._connection, "made_by != ?", this_mirlog()):
            with self._attempt(file.path):
                content = Content(records.content(self._connection, file), file.sha256)
                self._store(file.path, file.location, content, file.options)
                self.changes.updated.append(file.path)

    # Derived relations

    def _compile(self, definition: Definition) -> Derived:
        from ..engine import DEFAULT_LIMITS
        from .derived import Derived

        if definition.digest not in self._compiled:
            self._compiled[definition.digest] = Derived(self._connection, definition, self._limits or DEFAULT_LIMITS)
        return self._compiled[definition.digest]

    def _kept_by_file(self) -> list[Derived]:
        """The relations that follow a change to one file. The others are emptied, to be derived again at the end."""
        from .derived import withdraw

        kept = []
        for stored in stored_relations(self._connection):
            if stored.is_current and not stored.definition.rules and self._compile(stored.definition).is_by_file:
                kept.append(self._compile(stored.definition))
            else:
                withdraw(self._connection, stored.definition)
        return kept

    def prepare(self, definition: Definition) -> Definition:
        """Check the rules, and take in the text of their files."""
        return self._compile(definition).definition

    def renew_relations(self, wanted: Mapping[str, Definition]) -> None:
        """Derive the new relations, and those whose rules have changed or whose rows were withdrawn."""
        stored = {each.definition.name: each for each in stored_relations(self._connection)}
        for name in sorted(stored.keys() | wanted.keys()):
            with self._attempt(name):
                old = stored.get(name)
                definition = wanted.get(name) or stored[name].definition.edited()
                if not old or not old.is_current or old.definition != definition:
                    self._derive(definition, None if name in wanted or not old else old.definition)
                    self.changes.derived.append(name)

    def _derive(self, definition: Definition, old: Definition | None) -> None:
        """If that fails, the rows of the `old` definition go too, as it is out of date."""
        from .derived import withdraw

        try:
            with transaction(self._connection):
                derived = self._compile(definition)
                restrict(self._path, derived.definition.texts)
                derived.rebuild()
        except Error as error:
            if not old:
                raise
            with transaction(self._connection):
                withdraw(self._connection, old)
            note = f"{old.table} is empty until this is mended; `db remove --derived {old.name}` drops it"
            raise Error(*error.diagnostics, Diagnostic(Span(old.name), note, "note")) from None
