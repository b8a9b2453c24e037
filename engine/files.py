"""Reading and writing users' files."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from .diagnostics import Error, Span


def read_text(path: Path, wanted_at: Span | None = None) -> str:
    """A file's text, without a byte-order mark and with `\\n` line ends."""
    try:
        return path.read_text(encoding="utf-8-sig", errors="surrogateescape")
    except OSError as error:
        raise Error.at(wanted_at or Span(str(path)), f"cannot read {path}: {error.strerror}") from None


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file whole or not at all. Symbolic links are followed, and the file keeps its mode."""
    mode = path.stat().st_mode if path.exists() else None
    if mode is not None and not stat.S_ISREG(mode):  # A device or a pipe, such as /dev/null.
        with path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()
    partial = target.with_name(f".mirlog-{os.urandom(8).hex()}.partial")
    try:
        with partial.open("xb") as stream:
            if mode is not None:
                partial.chmod(stat.S_IMODE(mode))
            yield stream
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
