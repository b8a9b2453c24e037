"""The public class `Database`, which keeps a corpus in one SQLite file, as `mirlog db` and `mirlog sql` do."""

from __future__ import annotations

import fnmatch
import os
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..api import STDIN, find_inputs, name_some, note
from ..engine import Diagnostic, Error, Misuse, Span, StrPath, suggestion
from ..ir import Module
from . import records
from .connection import connected, create, reading, storable, transaction, writing
from .definitions import Definition, stored_relations
from .freshness import drift
from .records import StoredFile, stored_files
from .update import Changes, Update

if TYPE_CHECKING:
    from ..api import Names
    from ..engine import Facts, Functor, Limits, Program, Relations


class SqlTable(NamedTuple):
    columns: list[str]
    rows: list[tuple[Any, ...]]


class Database:
    """Each method opens the file for as long as it needs it. The first `add` creates it.

    It stands for its sources as they are now. With `as_stored`, it is a snapshot, and questions do not look at them.
    """

    def __init__(self, path: StrPath, *, as_stored: bool = False) -> None:
        self.path = Path(path)
        self._as_stored = as_stored

    def add(
        self,
        *inputs: StrPath,
        derive: Iterable[str] = (),
        rules: Iterable[StrPath] = (),
        settings: Mapping[str, object] | None = None,
        limits: Limits | None = None,
        mcpu: str = "",
        mattr: str = "",
        mtriple: str = "",
        progress: Callable[[list[str]], Iterable[str]] = iter,
    ) -> Changes:
        """Store the files that are new or have changed, and bring all rows up to date.

        From now on, the relations to `derive` are kept too. They are shipped ones, or those of the `rules` files.
        """
        names = [derive] if isinstance(derive, str) else list(derive)
        paths = [rules] if isinstance(rules, str | os.PathLike) else list(rules)
        if bad := [name for name in names if not re.fullmatch(r"[A-Za-z_?][\w?]*(\.[\w?]+)*", name, re.ASCII)]:
            raise Misuse.of("--derive", f"expected the name of a relation, not '{bad[0]}'")
        if (paths or settings) and not names:
            raise Misuse.of("--derive", "rules and settings are for the relations to derive, but none is named")
        sources = [found.source for found in find_inputs(inputs)]
        if STDIN in sources:
            raise Misuse.of("<stdin>", "a database needs files, to know them again")
        if (mcpu or mattr or mtriple) and not sources:
            raise Misuse.of(str(self.path), "target options are for the files that are added, but none is named")
        if sources or names:
            create(self.path, sources)
        with writing(self.path) as connection:
            update = Update(self.path, connection, limits)
            wanted = {name: update.prepare(Definition.of(name, paths, _spelt(settings))) for name in names}
            for source in progress(sources):
                update.add(source, {"mcpu": mcpu, "mattr": mattr, "mtriple": mtriple})
            if not self._as_stored:
                update.follow_sources(seen=sources)
            update.renew_files()
            update.renew_relations(wanted)
            return update.changes

    def remove(
        self, *paths: StrPath, missing: bool = False, derived: Iterable[str] = (), limits: Limits | None = None
    ) -> Changes:
        """Remove files, those under folders, those whose sources are `missing`, and `derived` relations."""
        from .derived import drop

        with writing(self.path) as connection:
            files = stored_files(connection)
            update = Update(self.path, connection, limits)
            gone = [file for file in files if missing and file.is_missing]
            gone += [file for path in paths for file in self._named(files, os.fspath(path))]
            names = [derived] if isinstance(derived, str) else list(derived)
            known = self._relations(connection)
            if unknown := [name for name in names if name not in known]:
                name = unknown[0]
                raise Misuse.of(str(self.path), f"no relation '{name}' is derived here{suggestion(name, known)}")
            for name in names:
                with transaction(connection):
                    drop(connection, name)
            for file in dict.fromkeys(gone):
                update.remove(file)
            update.renew_files()
            update.renew_relations({})
            return update.changes

    def _named(self, files: list[StoredFile], path: str) -> list[StoredFile]:
        """The files that a path names: by where they are, or else by their stored path, or else as a glob for that."""
        for attribute, name in [("location", storable(records.absolute(path))), ("path", os.path.normpath(path))]:
            inside = name.rstrip(os.sep) + os.sep
            found = [file for file in files if (os.path.normpath(getattr(file, attribute)) + os.sep).startswith(inside)]
            if found and path:
                return found
        if found := [file for file in files if fnmatch.fnmatchcase(file.path, path)]:
            return found
        raise Misuse.of(path, f"{self.path} has no such file{suggestion(path, (file.path for file in files))}")

    @staticmethod
    def _relations(connection: sqlite3.Connection) -> list[str]:
        return [stored.definition.name for stored in stored_relations(connection)]

    def files(self) -> list[StoredFile]:
        with reading(self.path) as connection:
            return stored_files(connection)

    def _changed(self, files: list[StoredFile]) -> list[StoredFile]:
        if self._as_stored:
            return []
        changed, missing = drift(files)
        if missing:
            note(str(self.path), f"the source is gone, and the stored copy is used, for {_some(missing)}")
        return changed

    def _files_now(self, connection: sqlite3.Connection) -> list[StoredFile]:
        """The files for a question, in which a source that has changed takes the place of its stored copy."""
        files = stored_files(connection)
        if changed := set(self._changed(files)):
            paths = _some([file for file in files if file in changed])
            advice = f"`mirlog db add {self.path}` stores the change"
            note(str(self.path), f"this database is older than {paths}, so the present text is used; {advice}")
        return [file.superseded() if file in changed else file for file in files]

    def modules(self, *, mcpu: str = "", mattr: str = "", mtriple: str = "") -> Iterator[Module]:
        """The stored files, read again. Options that are given take the place of the stored ones."""
        with reading(self.path) as connection:
            for file in self._files_now(connection):
                yield records.module(connection, file, {"mcpu": mcpu, "mattr": mattr, "mtriple": mtriple})

    @contextmanager
    def evaluate(
        self, program: Program, functors: Mapping[str, Functor], limits: Limits, facts: Facts | None
    ) -> Iterator[tuple[Relations, Names]]:
        """How a `Query` runs on a database."""
        from .facts import StoredFacts

        with reading(self.path) as connection:
            stored = StoredFacts(connection, self._files_now(connection))
            with stored.evaluate(program, functors, limits, facts) as relations:
                yield relations, stored

    def is_current(self) -> bool:
        """Whether this mirlog has stored all the files. If not, a query has to read some as text."""
        return all(file.is_current for file in self.files())

    def outdated(self) -> list[Diagnostic]:
        """A warning for each derived table that does not have what its rules would give now."""
        with reading(self.path) as connection:
            stored = list(stored_relations(connection))
        causes = {
            each.definition.table: "was made by other rules" if each.complete else "is empty for now"
            for each in stored
            if not each.is_current or each.definition != each.definition.edited()
        }
        advice = f"`mirlog db add {self.path}` brings it up to date"
        return [Diagnostic(Span(str(self.path)), f"{t} {cause}; {advice}", "warning") for t, cause in causes.items()]

    def sql(
        self, statement: str, parameters: Sequence[Any] | Mapping[str, Any] = (), *, write: bool = False
    ) -> SqlTable:
        """Run one statement. Unless it may `write`, it can change neither this file nor any other."""
        with (connected if write else reading)(self.path) as connection:
            if changed := self._changed(stored_files(connection)):
                advice = f"run `mirlog db add {self.path}`, or give --as-stored for the old rows"
                raise Error.at(Span(str(self.path)), f"this database is older than {_some(changed)}; {advice}")
            if not write:
                connection.set_authorizer(_allow_reading)
            connection.text_factory = lambda data: data.decode(errors="surrogateescape")
            try:
                cursor = connection.execute(statement, parameters)
                return SqlTable([column[0] for column in cursor.description or ()], cursor.fetchall())
            except (ValueError, OverflowError) as error:
                raise Error.at(Span("<sql>"), str(error)) from None
            except sqlite3.DatabaseError as error:
                if write or getattr(error, "sqlite_errorname", "") not in ("SQLITE_AUTH", "SQLITE_READONLY"):
                    raise
                raise Error.at(Span(str(self.path)), "this statement would write, which needs --write") from None


def _some(files: list[StoredFile]) -> str:
    return name_some([file.path for file in files])


def _allow_reading(action: int, *_: object) -> int:
    """The connection is `query_only` besides, but that would let a statement attach or fill another file."""
    return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_ATTACH else sqlite3.SQLITE_OK


def _spelt(settings: Mapping[str, object] | None) -> dict[str, str]:
    from ..language import spelt

    return spelt(settings)
