"""Expands the folders, globs and lists of paths that a user gives as inputs into files, each of them once."""

import glob
import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..engine import Error, Misuse, Span, StrPath, decode_text
from ..ir import SUFFIXES
from .notes import name_some, note

STDIN = "-"
GZIP = ".gz"

_WILDCARD = re.compile(r"[*?[]")
_COMPANION_PREFIXES = ("._", ".#")
"""Beside a.mir, macOS puts its attributes in ._a.mir, and Emacs its lock in .#a.mir."""
_UNREAD_COMPRESSIONS = (".xz", ".zst", ".bz2")


class InputFile(NamedTuple):
    """`below` is the file's place in a folder that mirrors the inputs."""

    source: str
    below: str


def find_inputs(inputs: Iterable[StrPath]) -> list[InputFile]:
    """Each file once, in the order given, and sorted within a folder or a glob."""
    found: dict[str, InputFile] = {}
    for given in (os.fspath(each) for each in inputs):
        for file in _expand(given):
            found.setdefault(os.path.abspath(file.source), file)
    return list(found.values())


def names_one_file(inputs: Iterable[StrPath]) -> bool:
    """Whether the inputs are just a file's name. The form of a result depends on this, not on how much a glob finds."""
    first, *others = (os.fspath(each) for each in inputs)
    return not others and (first == STDIN or (os.path.exists(first) and not os.path.isdir(first)))


def ir_suffix(path: str) -> str:
    """Which of the suffixes of IR a name has, in any case and before any `.gz`. It is empty for other names."""
    name = path.lower().removesuffix(GZIP)
    return next((suffix for suffix in SUFFIXES if name.endswith(suffix)), "")


def _expand(given: str) -> Iterable[InputFile]:
    if given != STDIN and os.path.isdir(given):
        if not (files := sorted(_walk(given), key=_by_parts)):
            raise Error.at(Span(given), f"this folder has no {' or '.join(SUFFIXES)} files")
        return _mirrored(files, given)
    if given == STDIN or os.path.lexists(given):
        return [InputFile(given, os.path.basename(given))]
    if given.startswith("@"):
        return _listed(given)
    if wildcard := _WILDCARD.search(given):
        paths = glob.iglob(given, recursive=True)
        folders_too = not given.rstrip("/").endswith("**")  # That matches a folder's files anyway, of any kind.
        files = sorted((file for path in paths for file in _files(path, folders_too)), key=_by_parts)
        if not files:
            raise Misuse.of(given, "no file matches this pattern")
        return _mirrored(files, os.path.dirname(given[: wildcard.start()]) or os.curdir)
    raise Misuse.of(given, "this file does not exist")


def _by_parts(path: str) -> list[str]:
    return path.split(os.sep)


def _mirrored(files: list[str], root: str) -> Iterator[InputFile]:
    return (InputFile(str(Path(file)), os.path.relpath(file, root)) for file in files)


def _walk(folder: str) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise Error.at(Span(error.filename), f"cannot read this folder: {error.strerror}")

    links: list[str] = []
    companions = []
    compressed = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        links += filter(os.path.islink, (os.path.join(parent, name) for name in folders))
        for name in names:
            path = os.path.join(parent, name)
            stem, last_suffix = os.path.splitext(name)
            if ir_suffix(name) and name.startswith(_COMPANION_PREFIXES):
                companions.append(path)
            elif ir_suffix(name):
                yield path
            elif ir_suffix(stem) and last_suffix.lower() in _UNREAD_COMPRESSIONS:
                compressed.append(path)
    for skipped, reason in [
        (links, "links to folders are not followed"),
        (companions, "such names are those of macOS's attributes and Emacs's locks"),
        (compressed, "the only compression that is read is gzip"),
    ]:
        if skipped:
            note(folder, f"skipped {name_some(sorted(skipped))}, as {reason}")


def _files(path: str, folders_too: bool = True) -> Iterable[str]:
    if not os.path.isdir(path):
        return [path]
    return sorted(_walk(path), key=_by_parts) if folders_too else []


def _listed(given: str) -> Iterator[InputFile]:
    """A list has a path on each line, or before each NUL. They are mirrored from the folder that holds them all."""
    try:
        data = sys.stdin.buffer.read() if given[1:] == STDIN else Path(given[1:]).read_bytes()
    except OSError as error:
        raise Misuse.of(given, f"cannot read this list of files: {error.strerror}") from None
    paths = _nul_separated(data) or [line.strip() for line in decode_text(data, given[1:]).splitlines()]
    if not (files := [file for path in paths if path for file in _files(path)]):
        raise Misuse.of(given, "this list names no file")
    return _mirrored(files, os.path.commonpath({os.path.dirname(os.path.abspath(file)) for file in files}))


def _nul_separated(data: bytes) -> list[str]:
    """The paths of a list such as `find -print0` prints, and none for any other.

    UTF-16 has NULs too, and would split into single characters. Of those, `.` and `/` name folders, but others nothing.
    """
    paths = os.fsdecode(data).split("\0") if b"\0" in data else []
    has_single_characters = any(len(path) == 1 for path in paths)
    if has_single_characters and not all(os.path.lexists(path) for path in paths if path):
        return []
    return paths
