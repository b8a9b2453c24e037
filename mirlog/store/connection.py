"""Opens and creates the SQLite file of `mirlog db`, and refuses one whose format this mirlog does not know."""

import fcntl
import functools
import os
import sqlite3
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ..engine import Audience, Error, Span, digest, fingerprint, replacing
from ..ir import added_digests

APPLICATION_ID = int.from_bytes(b"mirl")
VERSION = 1

_LOG_SUFFIXES = ("-wal", "-shm", "-journal")
_PAGE_BYTES = 8192
_PAGES_IN_LOG = 16_000
"""Each file changes much the same pages of the indexes, so a long log saves copying those again and again."""
_LOCK_WAIT_SECONDS = 60


@functools.cache
def this_mirlog() -> str:
    """Rows that another release has made are made again, as its reader or its rules may differ."""
    from .. import engine, ir, rules

    folders = [Path(package.__path__[0]) for package in (engine, ir, rules)] + [Path(__file__).parent]
    return digest(sys.byteorder, *map(fingerprint, folders), *added_digests())[:32]


def storable(text: str) -> str:
    """SQLite's text must be UTF-8, so any other bytes become escapes."""
    return text if text.isascii() else text.encode(errors="surrogateescape").decode(errors="backslashreplace")


@contextmanager
def _reported(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_INTERRUPT:
            raise KeyboardInterrupt from None
        causes = {
            sqlite3.SQLITE_NOTADB: "this is not a mirlog database",
            sqlite3.SQLITE_BUSY: f"another process has held this database for over {_LOCK_WAIT_SECONDS} seconds",
        }
        raise Error.at(Span(str(path)), causes.get(code, str(error))) from None


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    connection = sqlite3.connect(
        f"{path.resolve().as_uri()}?mode={mode}", _LOCK_WAIT_SECONDS, isolation_level=None, uri=True
    )
    connection.set_progress_handler(lambda: None, 1 << 20)  # This lets Python see Ctrl-C.
    return connection


def _require_ours(path: Path) -> None:
    if not path.is_file():
        raise Error.at(Span(str(path)), "this is not a file" if path.exists() else "this database does not exist")
    # A connection that may write would fold a log into the file, and one that may not would leave a new log behind.
    with closing(_connect(path, "ro" if Path(f"{path.resolve()}-wal").exists() else "rw")) as connection:
        application, version = connection.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    if application != APPLICATION_ID or version < 1:
        raise Error.at(Span(str(path)), "this is not a mirlog database")
    if version > VERSION:
        message = f"this database has format {version}, and this mirlog knows only those up to {VERSION}; upgrade it"
        raise Error.at(Span(str(path)), message)


@contextmanager
def connected(path: Path) -> Iterator[sqlite3.Connection]:
    with _reported(path):
        _require_ours(path)
        with closing(_connect(path, "rw")) as connection:
            yield connection


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """All statements see one state of the database, whatever is added meanwhile."""
    with connected(path) as connection:
        connection.execute("PRAGMA query_only = ON")
        connection.execute("BEGIN")
        yield connection


@contextmanager
def writing(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection for `transaction`. It removes the log at the end, so that the file alone can be copied."""
    with connected(path) as connection:
        connection.execute("PRAGMA cache_size = -100000")
        connection.execute(f"PRAGMA wal_autocheckpoint = {_PAGES_IN_LOG}")
        try:
            yield connection
        finally:
            with suppress(sqlite3.Error):  # While others have it open, it keeps the log.
                connection.execute("PRAGMA busy_timeout = 0")
                connection.execute("PRAGMA journal_mode = DELETE")


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """A transaction with a write-ahead log, so that readers and the writer do not wait for each other."""
    deadline = time.monotonic() + _LOCK_WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:  # For this statement, SQLite does not wait for another writer.
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield


def restrict(path: Path, sources: Iterable[str]) -> None:
    """Before a source is stored, close the database to those who cannot read it. A new log gets the same mode."""
    database = path.resolve()
    try:
        audience = Audience(sources, database)
        audience.restrict(database)
        for suffix in _LOG_SUFFIXES:
            with suppress(FileNotFoundError):
                audience.restrict(Path(f"{database}{suffix}"))
    except OSError as error:
        raise Error.at(
            Span(str(path)), f"cannot make this database as private as its input: {error.strerror}"
        ) from None


def create(path: Path, sources: Iterable[str]) -> None:
    """Make an empty database, whole or not at all, unless the file is there and has something in it."""
    try:
        folder = os.open(path.resolve().parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            if not path.exists() or (path.is_file() and not path.stat().st_size):
                _write_empty(path, sources)
        finally:
            os.close(folder)
    except OSError as error:
        raise Error.at(Span(str(path)), f"cannot create this database: {error.strerror}") from None


def _write_empty(path: Path, sources: Iterable[str]) -> None:
    for suffix in _LOG_SUFFIXES:  # SQLite would apply what a deleted database has left to the new one.
        Path(f"{path.resolve()}{suffix}").unlink(missing_ok=True)
    with closing(sqlite3.connect(":memory:")) as empty, replacing(path, sources, tag="new", durable=True) as stream:
        empty.execute(f"PRAGMA page_size = {_PAGE_BYTES}")
        empty.executescript(f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION};")
        empty.executescript(Path(__file__).with_name("schema.sql").read_text(encoding="utf-8"))
        stream.write(empty.serialize())
