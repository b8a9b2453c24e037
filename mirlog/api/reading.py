"""Reads files and texts of IR into modules, and encodes modules again, for the commands and for Python callers.

ir/formats.py converts between modules and the bytes of MIR, LLVM IR or bitcode. This module adds files, standard input
and gzip, and has the public functions `read` and `parse`.
"""

import io
import os
import sys
import zlib
from typing import BinaryIO, NamedTuple

from ..engine import Error, Span, StrPath
from ..ir import Module, Options, check_size, decode_bytes, encode_bytes, is_bitcode, parse_text
from .inputs import GZIP, STDIN, ir_suffix

_GZIP_MAGIC = b"\x1f\x8b"
_CHUNK = 1 << 24


def parse(text: str, name: str = "<text>", *, mcpu: str = "", mattr: str = "", mtriple: str = "") -> Module:
    """Read MIR or LLVM IR text. The options mean what they mean to llc, and the default target is AMDGPU."""
    if not isinstance(text, str):
        raise TypeError(f"parse takes the text of IR, but got {type(text).__name__}; for a file, call mirlog.read")
    return parse_text(text, name, Options(mcpu, mattr, mtriple))


def read(path: StrPath, *, mcpu: str = "", mattr: str = "", mtriple: str = "") -> Module:
    """Read a file, which may be compressed with gzip, or standard input for `-`."""
    name = os.fspath(path)
    return decode_module(load_file(name), name, mcpu=mcpu, mattr=mattr, mtriple=mtriple)


def display_name(name: str) -> str:
    return "<stdin>" if name == STDIN else name


def load_file(name: str) -> bytes:
    """A file's bytes as they are stored."""
    try:
        if name == STDIN:
            return _limited(sys.stdin.buffer, display_name(name))
        with open(name, "rb") as stream:
            size = os.fstat(stream.fileno()).st_size
            check_size(size, name)
            return stream.read() if size else _limited(stream, name)  # A pipe has no size.
    except OSError as error:
        raise Error.at(Span(name), f"cannot read this file: {error.strerror}") from None


def _limited(stream: io.BufferedIOBase | BinaryIO, name: str) -> bytes:
    chunks: list[bytes] = []
    while chunk := stream.read(_CHUNK):
        chunks.append(chunk)
        check_size(sum(map(len, chunks)), name)
    return b"".join(chunks)


class Packing(NamedTuple):
    """How a module is stored."""

    gzip: bool = False
    bitcode: bool = False

    @classmethod
    def of(cls, stored: bytes) -> "Packing":
        """The packing of some bytes, which must have been read as a module without error."""
        gzip = stored.startswith(_GZIP_MAGIC)
        return cls(gzip, is_bitcode(_unzipping(stored).read(4) if gzip else stored))

    @classmethod
    def named(cls, name: str) -> "Packing":
        return cls(name.lower().endswith(GZIP), ir_suffix(name) == ".bc")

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


def decode_module(data: bytes, name: str, *, mcpu: str = "", mattr: str = "", mtriple: str = "") -> Module:
    if data.startswith(b"SQLite format 3\0"):
        raise Error.at(Span(display_name(name)), "this is a database, and this command needs the IR files themselves")
    return decode_bytes(uncompressed(data, display_name(name)), display_name(name), Options(mcpu, mattr, mtriple))


def encode_module(module: Module, packing: Packing) -> bytes:
    return packing.compressed(encode_bytes(module, "*.bc" if packing.bitcode else ""))
