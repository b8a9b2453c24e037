"""Reads back the files that a corpus database holds: each one's row in the table `files`, its text, and its module.

`mirlog db add` stores a compressed copy of each file of MIR or LLVM IR, and tables that are made from it, so that
queries need not parse it again. The original on disk is called its source. The copy serves to make the tables anew, and
to run rules that the tables cannot answer.
"""

import os
import re
import sqlite3
from collections.abc import Mapping
from typing import NamedTuple

from isal import isal_zlib

from ..api import decode_module, load_file, uncompressed
from ..engine import Error, Span
from ..ir import Module
from .connection import this_mirlog

_SUPERSEDED = "superseded"


class Content(NamedTuple):
    data: bytes
    sha256: str


class StoredFile(NamedTuple):
    """A row of the table `files`.

    `path` is the name that the file was added by, and `location` the absolute path of its source. The ids of its
    functions, blocks, instructions and operands count up from the four `first_` fields. `made_by` is a digest of the
    mirlog that made its rows, which are out of date for any other.
    """

    id: int
    path: str
    location: str
    sha256: str
    language: str
    mcpu: str
    mattr: str
    mtriple: str
    functions: int
    blocks: int
    instructions: int
    operands: int
    first_function: int
    first_block: int
    first_instruction: int
    first_operand: int
    made_by: str

    @property
    def options(self) -> dict[str, str]:
        return {"mcpu": self.mcpu, "mattr": self.mattr, "mtriple": self.mtriple}

    @property
    def is_current(self) -> bool:
        return self.made_by == this_mirlog()

    @property
    def source(self) -> str:
        """The path of its source. The location has escapes for any bytes that are not UTF-8."""
        if "\\" not in self.location or os.path.exists(self.location):
            return self.location
        return re.sub(r"\\x([89a-f][0-9a-f])", lambda byte: chr(0xDC00 + int(byte[1], 16)), self.location)

    @property
    def is_missing(self) -> bool:
        """Whether its source is gone."""
        return not os.path.exists(self.source)

    def superseded(self) -> "StoredFile":
        """The file as a query takes it once its source has changed: no row counts, and the source is read."""
        return self._replace(made_by=_SUPERSEDED)

    @property
    def sizes(self) -> tuple[int, ...]:
        """The numbers of functions, blocks, instructions and operands."""
        return self.functions, self.blocks, self.instructions, self.operands

    @property
    def first_ids(self) -> tuple[int, ...]:
        return self.first_function, self.first_block, self.first_instruction, self.first_operand


def absolute(path: str) -> str:
    """Links to folders are followed. A link to a file is a file of its own, as it is to a query on its folder."""
    folder, name = os.path.split(path)
    return os.path.realpath(path) if os.path.isdir(path) else os.path.join(os.path.realpath(folder), name)


def stored_files(connection: sqlite3.Connection, where: str = "1", *values: object) -> list[StoredFile]:
    """The stored files that meet an SQL condition, in the order in which a folder's files are read."""
    columns = ", ".join(field if field != "path" else "sources.name" for field in StoredFile._fields)
    rows = connection.execute(f"SELECT {columns} FROM files JOIN sources ON file_id = id WHERE {where}", values)
    files = (StoredFile(row[0], os.fsdecode(row[1]), *row[2:]) for row in rows)
    return sorted(files, key=lambda file: file.location.split(os.sep))


def unpacked(data: bytes, file: StoredFile) -> bytes:
    try:
        return isal_zlib.decompress(data)
    except (isal_zlib.error, TypeError):  # type: ignore[misc]  # Its stubs call this class an instance.
        raise Error.at(Span(file.path), "the database's copy of this file is damaged; remove it, and add it") from None


def content(connection: sqlite3.Connection, file: StoredFile) -> bytes:
    if file.made_by == _SUPERSEDED:
        return uncompressed(load_file(file.source), file.path)
    return unpacked(connection.execute("SELECT data FROM sources WHERE file_id = ?", [file.id]).fetchone()[0], file)


def module(connection: sqlite3.Connection, file: StoredFile, options: Mapping[str, str] | None = None) -> Module:
    """Those of the `options` that are not empty take the place of the stored ones."""
    given = {name: value for name, value in (options or {}).items() if value}
    return decode_module(content(connection, file), file.path, **file.options | given)
