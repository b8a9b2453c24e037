"""Reading IR files."""

import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple

from .engine.diagnostics import Diagnostic, Error, Span
from .inputs import GZIP
from .inputs import STDIN as STDIN
from .inputs import StrPath as StrPath
from .inputs import find as find
from .ir import formats, limits
from .ir.errors import IRError
from .ir.model import Module
from .ir.options import Options

_GZIP_MAGIC = b"\x1f\x8b"
_CHUNK = 1 << 24


@contextmanager
def reported() -> Iterator[None]:
    """Give the IR's errors the one form that callers see."""
    try:
        yield
    except IRError as error:
        notes = tuple((Span(*place), note) for place, note in error.notes)
        raise Error(Diagnostic(Span(*error.place), error.message, notes=notes)) from None


def parse(text: str, name: str = "<text>", *, mcpu: str = "", mattr: str = "", mtriple: str = "") -> Module:
    """Read MIR or LLVM IR text. The options mean what they mean to llc, and the default target is AMDGPU."""
    with reported():
        return formats.parse(text, name, Options(mcpu, mattr, mtriple))


def read(path: StrPath, *, mcpu: str = "", mattr: str = "", mtriple: str = "") -> Module:
    """Read a file, which may be compressed with gzip, or standard input for `-`."""
    name = os.fspath(path)
    return decode(load(name), name, mcpu=mcpu, mattr=mattr, mtriple=mtriple)


def shown(name: str) -> str:
    return "<stdin>" if name == STDIN else name


def load(name: str) -> bytes:
    """A file's bytes as they are stored."""
    try:
        if name == STDIN:
            return _limited(sys.stdin.buffer, shown(name))
        with open(name, "rb") as stream, reported():
            limits.check_size(size := os.fstat(stream.fileno()).st_size, name)
            return stream.read() if size else _limited(stream, name)  # A pipe has no size.
    except OSError as error:
        raise Error.at(Span(name), f"cannot read this file: {error.strerror}") from None


def _limited(stream: io.BufferedIOBase | BinaryIO, name: str) -> bytes:
    chunks: list[bytes] = []
    while chunk := stream.read(_CHUNK):
        chunks.append(chunk)
        with reported():
            limits.check_size(sum(map(len, chunks)), name)
    return b"".join(chunks)


class Packing(NamedTuple):
    """How a module is stored."""

    gzip: bool = False
    bitcode: bool = False

    @classmethod
    def of(cls, stored: bytes) -> "Packing":
        """Of bytes that have been read without error."""
        gzip = stored.startswith(_GZIP_MAGIC)
        return cls(gzip, formats.is_bitcode(_unzipping(stored).read(4) if gzip else stored))

    @classmethod
    def named(cls, name: str) -> "Packing":
        return cls(name.endswith(GZIP), name.removesuffix(GZIP).endswith(".bc"))

    def compressed(self, data: bytes) -> bytes:
        return zlib.compress(data, wbits=31) if self.gzip else data


def _unzipping(data: bytes) -> io.BufferedIOBase:
    import gzip

    return gzip.GzipFile(fileobj=io.BytesIO(data))


def uncompressed(data: bytes, name: str) -> bytes:
    if not data.startswith(_GZIP_MAGIC):
        return data
    try:
        return _limited(_unzipping(data), name)
    except (OSError, EOFError, zlib.error) as error:
        raise Error.at(Span(name), f"this gzip file is damaged: {error}") from None


def decode(data: bytes, name: str, *, mcpu: str = "", mattr: str = "", mtriple: str = "") -> Module:
    if data.startswith(b"SQLite format 3\0"):
        raise Error.at(Span(shown(name)), "this is a database, and this command needs the IR files themselves")
    with reported():
        return formats.decode(uncompressed(data, shown(name)), shown(name), Options(mcpu, mattr, mtriple))


def encode(module: Module, packing: Packing) -> bytes:
    with reported():
        return packing.compressed(formats.encode(module, "*.bc" if packing.bitcode else ""))
