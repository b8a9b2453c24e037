"""Reads and writes users' files, so that all commands treat encodings and failures alike.

Text must be UTF-8, and a regular file is replaced whole or not at all. The texts that one process reads can be recorded
and supplied to another, which is how a worker on a cluster gets its rule files.
"""

import fcntl
import hashlib
import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO, NamedTuple

from .access import Audience, inherit_access
from .diagnostics import Error, Span

StrPath = str | os.PathLike[str]

_recorded: ContextVar[dict[str, str] | None] = ContextVar("recorded", default=None)
_supplied: ContextVar[tuple[Mapping[str, str], str]] = ContextVar("supplied")


@contextmanager
def recorded() -> Iterator[dict[str, str]]:
    """Gathers the text of each file that is read inside the `with` block, by its absolute path."""
    texts: dict[str, str] = {}
    token = _recorded.set(texts)
    try:
        yield texts
    finally:
        _recorded.reset(token)


@contextmanager
def supplied(texts: Mapping[str, str], folder: str) -> Iterator[None]:
    """Inside the `with` block, read the `texts` that another process has recorded, in place of files.

    `folder` was that process's current directory. A worker on a cluster gets its rule files in this way.
    """
    token = _supplied.set((texts, folder))
    try:
        yield
    finally:
        _supplied.reset(token)


def _stand_in(path: Path) -> str | None:
    texts, folder = _supplied.get(({}, ""))
    if not texts:
        return None
    # A path may have been relative until this process made it absolute.
    names = (os.path.normpath(os.path.join(folder, name)) for name in (path, os.path.relpath(path)))
    return next((texts[name] for name in names if name in texts), None)


def is_readable(path: Path) -> bool:
    return _stand_in(path) is not None or path.is_file()


def decode_text(data: bytes, name: str, lines_before: int = 0) -> str:
    """The text of a user's bytes, without a byte-order mark and with LF for CRLF. All text is read through this.

    `lines_before` is for a later piece of a file. A NUL is refused too, as UTF-16 and UTF-32 can pass for UTF-8.
    """
    try:
        text = data.decode("utf-8" if lines_before else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise _not_text(name, lines_before + error.object.count(b"\n", 0, error.start) + 1) from None
    if "\0" in text:
        raise _not_text(name, lines_before + text.count("\n", 0, text.index("\0")) + 1)
    return text.replace("\r\n", "\n") if "\r" in text else text  # Looking for one character is far quicker.


def _not_text(name: str, line: int) -> Error:
    return Error.at(Span(name, line, 1), "this file is not UTF-8 text; save it as UTF-8")


def read_text(path: Path, wanted_at: Span | None = None) -> str:
    """A file's text, without a byte-order mark and with `\\n` line ends."""
    if (text := _stand_in(path)) is not None:
        return text
    try:
        text = decode_text(path.read_bytes(), str(path)).replace("\r", "\n")
    except OSError as error:
        raise Error.at(wanted_at or Span(str(path)), f"cannot read {path}: {error.strerror}") from None
    if (texts := _recorded.get()) is not None:
        texts[os.path.abspath(path)] = text
    return text


@contextmanager
def replacing(
    path: Path, sources: Iterable[StrPath] = (), *, tag: str = "", durable: bool = False, expected: str | None = None
) -> Iterator[BinaryIO]:
    """Write a file whole or not at all. Symbolic links are followed, and the file keeps its mode and its owner.

    The file ends up no more open than the `sources` that it is made from.
    A `tag` names the partial file, so that a rerun clears what a killed run has left.
    `expected` is the `content_digest` of what was read from the file. Any other content is left alone, with an error.
    """
    old = None
    with suppress(FileNotFoundError):
        old = path.stat()
    if old and not stat.S_ISREG(old.st_mode):  # A device or a pipe, such as /dev/null.
        if expected is not None:
            raise Error.at(Span(str(path)), "this is not a regular file, so it cannot be rewritten in place")
        with path.open("wb") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))
    audience = Audience(sources, target)
    mode = 0o600 if old else audience.new_mode
    partial = target.with_name(f".mirlog-{tag or os.urandom(8).hex()}.partial")
    partial.unlink(missing_ok=True)
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            if old:
                inherit_access(partial, target)
            audience.restrict(partial)
            yield stream
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        with nullcontext() if expected is None else _unchanged(path, expected):
            partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def content_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@contextmanager
def _unchanged(path: Path, expected: str) -> Iterator[None]:
    """Check that a file has the expected content, and keep other runs of mirlog from replacing it meanwhile."""
    changed = Error.at(
        Span(str(path)), "this file changed while mirlog worked on it, and is left as it is; run the command again"
    )
    if not path.exists():
        raise changed
    with path.open("rb") as file:
        with suppress(OSError):  # Some network file systems have no such locks.
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise Error.at(
                    Span(str(path)), "another process has locked this file, so it is left as it is"
                ) from None
        opened = file_stamp(file.fileno())
        if hashlib.file_digest(file, "sha256").hexdigest() != expected:
            raise changed
        if file_stamp(path) != opened:  # It was saved again while it was being compared.
            raise changed
        yield


class FileStamp(NamedTuple):
    """What changes when a file is written or replaced. The times are in nanoseconds."""

    inode: int
    size: int
    modified: int
    changed: int


def file_stamp(file: StrPath | int) -> FileStamp:
    status = os.stat(file)
    return FileStamp(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
