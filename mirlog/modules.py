"""Reading IR files."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .engine.diagnostics import Diagnostic, Error, Span
from .ir import formats
from .ir.errors import IRError
from .ir.formats import SUFFIXES
from .ir.model import Module
from .ir.options import Options

STDIN = "-"

StrPath = str | os.PathLike[str]


@contextmanager
def reported() -> Iterator[None]:
    """Give the IR's errors the one form that callers see."""
    try:
        yield
    except IRError as error:
        notes = tuple((Span(*place), note) for place, note in error.notes)
        raise Error(Diagnostic(Span(*error.place), error.message, notes=notes)) from None


def parse(text: str, name: str = "<text>", *, mcpu: str = "", mattr: str = "", mtriple: str = "") -> Module:
    """Read MIR text. The options mean what they mean to llc, and the default target is AMDGPU."""
    with reported():
        return formats.parse(text, name, Options(mcpu, mattr, mtriple))


def read(path: StrPath, *, mcpu: str = "", mattr: str = "", mtriple: str = "") -> Module:
    """Read a MIR file, or standard input for `-`."""
    name = os.fspath(path)
    try:
        data = sys.stdin.buffer.read() if name == STDIN else Path(name).read_bytes()
    except OSError as error:
        raise Error.at(Span(name), f"cannot read this file: {error.strerror}") from None
    with reported():
        return formats.decode(data, "<stdin>" if name == STDIN else name, Options(mcpu, mattr, mtriple))


def encode(module: Module) -> bytes:
    with reported():
        return formats.encode(module)


def find(inputs: Iterable[StrPath]) -> list[tuple[str, Path]]:
    """The files that some inputs stand for, each with its path below the folder given, or else its name."""
    found: dict[str, tuple[str, Path]] = {}
    for given in (os.fspath(each) for each in inputs):
        path = Path(given)
        if given != STDIN and path.is_dir():
            below = sorted(file for file in path.rglob("*") if file.suffix in SUFFIXES and not file.is_dir())
            if not below:
                raise Error.at(Span(given), f"this folder has no {' or '.join(SUFFIXES)} files")
            for file in below:
                found.setdefault(os.path.abspath(file), (str(file), file.relative_to(path)))
        else:
            found.setdefault(os.path.abspath(given), (given, Path(path.name)))
    return list(found.values())
