"""Works out where and in what format a relation is read or written, from the options of its directive.

A program asks for that with `.input`, `.output` or `.printsize`, as in `.input edge(filename="e.csv", delimiter=",")`.
This module checks the options and fills in the defaults. factfiles.py opens what the resulting `Format` names, and
factreader.py and factwriter.py follow it.
"""

import re
from pathlib import Path
from typing import NamedTuple

from ..diagnostics import Error, plural, suggestion
from ..schema import FOLDER_OPTIONS, Transfer, display

STANDARD_OUTPUT = "-"
"""As the output folder, this sends every output there."""

_SWITCHES = ("headers", "rfc4180", "compress")
_OPTIONS = ("IO", "name", "filename", "dbname", "delimiter", "columns", *_SWITCHES, *FOLDER_OPTIONS.values())
_CHANNELS = {"input": ("file", "stdin", "sqlite"), "output": ("file", "stdout", "stdoutprintsize", "sqlite")}


class Format(NamedTuple):
    """The `channel` is the option `IO`. The `name` is that of the relation in a heading or a database."""

    channel: str
    name: str
    path: Path | None
    delimiter: str
    headers: bool
    quoted: bool
    compressed: bool
    columns: list[int]


def format_of(transfer: Transfer, folder: str | None, arity: int) -> Format:
    """Without a `folder` from the caller, it is the one that the program names, or else the current one."""
    _check_options(transfer)
    kind, relation, options, _ = transfer
    headers, quoted, compressed = (options.get(key) == "true" for key in _SWITCHES)
    if folder is None:
        folder = options.get(FOLDER_OPTIONS.get(kind, ""), ".")
    channel = options.get("IO", "file")
    if kind == "printsize":
        channel = "stdoutprintsize"
    elif kind == "output" and folder == STANDARD_OUTPUT:
        channel = "stdout"
        headers = options.get("headers") != "false"
    name = options.get("name", display(relation))
    path = Path(folder, _filename(transfer, name, compressed)) if channel in ("file", "sqlite") else None
    delimiter = _delimiter(transfer, quoted)
    return Format(channel, name, path, delimiter, headers, quoted, compressed, _columns(transfer, arity))


def _check_options(transfer: Transfer) -> None:
    """Soufflé ignores an option that it does not know, which hides a misspelt one."""
    kind, _, options, span = transfer
    for key, value in options.items():
        if key not in _OPTIONS:
            raise Error.at(span, f"the option '{key}' of .{kind} is not supported{suggestion(key, _OPTIONS)}")
        if key in _SWITCHES and value not in ("true", "false"):
            raise Error.at(span, f"the option '{key}' is true or false")
    channel = options.get("IO", "file")
    if kind in _CHANNELS and channel not in _CHANNELS[kind]:
        raise Error.at(span, f"IO={channel} is not supported; use one of {', '.join(_CHANNELS[kind])}")
    if "dbname" in options and channel != "sqlite":
        raise Error.at(span, "the option 'dbname' needs IO=sqlite")


def _filename(transfer: Transfer, name: str, compressed: bool) -> str:
    kind, _, options, span = transfer
    if options.get("IO") == "sqlite":
        filename = options.get("filename", options.get("dbname", f"{name}.sqlite"))
        if filename.startswith(("file:", ":memory:")):
            raise Error.at(span, "give the path of the database, not a URI")
        return filename
    if "filename" in options:
        return options["filename"]
    if kind == "input":
        return f"{name}.facts"
    return f"{name}.csv.gz" if compressed else f"{name}.csv"


def _delimiter(transfer: Transfer, quoted: bool) -> str:
    delimiter = transfer.options.get("delimiter", "," if quoted else "\t").replace("\\t", "\t")
    if not delimiter or (quoted and re.search('["\r\n]', delimiter)):
        raise Error.at(transfer.span, "the delimiter must not be empty, and with rfc4180 has no quote or line end")
    return delimiter


def _columns(transfer: Transfer, arity: int) -> list[int]:
    if transfer.kind != "input" or "columns" not in transfer.options:
        return list(range(arity))
    columns = transfer.options["columns"].split(":")
    if len(columns) != arity or not all(re.fullmatch(r"[0-9]{1,6}", column) for column in columns):
        message = f"the option 'columns' lists {plural(arity, 'position')}, from 0, with ':' between"
        raise Error.at(transfer.span, message)
    return list(map(int, columns))
