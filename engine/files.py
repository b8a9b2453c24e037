"""Reading and writing users' files."""

import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

from .diagnostics import Error, Span

StrPath = str | os.PathLike[str]

_recorded: ContextVar[dict[str, str] | None] = ContextVar("recorded", default=None)
_supplied: ContextVar[tuple[Mapping[str, str], str]] = ContextVar("supplied")


@contextmanager
def recorded() -> Iterator[dict[str, str]]:
    """Gathers the text of each file that is read meanwhile, by its absolute path."""
    texts: dict[str, str] = {}
    token = _recorded.set(texts)
    try:
        yield texts
    finally:
        _recorded.reset(token)


@contextmanager
def supplied(texts: Mapping[str, str], folder: str) -> Iterator[None]:
    """Meanwhile, texts that were recorded elsewhere, with `folder` as the current one, take the place of files."""
    token = _supplied.set((texts, folder))
    try:
        yield
    finally:
        _supplied.reset(token)


def _stand_in(path: Path) -> str | None:
    texts, folder = _supplied.get(({}, ""))
    # A path may have been relative until this process made it absolute.
    names = (os.path.normpath(os.path.join(folder, name)) for name in (path, os.path.relpath(path))) if texts else ()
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
    return text.replace("\r\n", "\n")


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
def replacing(path: Path, mode: int = 0o666, tag: str = "", durable: bool = False) -> Iterator[BinaryIO]:
    """Write a file whole or not at all. Symbolic links are followed, and the file keeps its mode and its owner.

    `mode` is for a new file. A `tag` names the partial file, so that a rerun clears what a killed run has left.
    """
    old = None
    with suppress(FileNotFoundError):
        old = path.stat()
    if old and not stat.S_ISREG(old.st_mode):  # A device or a pipe, such as /dev/null.
        with path.open("wb") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".mirlog-{tag or os.urandom(8).hex()}.partial")
    partial.unlink(missing_ok=True)
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if old else mode)) as stream:
            if old:
                for owner in ((-1, old.st_gid), (old.st_uid, -1)):  # Each as far as this user may.
                    with suppress(OSError):
                        os.fchown(stream.fileno(), *owner)
                os.fchmod(stream.fileno(), stat.S_IMODE(old.st_mode))
            yield stream
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
