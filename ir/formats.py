"""Tells the formats apart, and turns bytes into modules and back."""

from . import limits
from .mir import reader
from .model import Module
from .options import Options

SUFFIXES = (".mir",)


def parse(text: str, file: str, options: Options) -> Module:
    limits.check_lines(text, file)
    return reader.read(text, file, options)


def decode(data: bytes, file: str, options: Options) -> Module:
    return parse(data.decode(errors="surrogateescape"), file, options)


def encode(module: Module) -> bytes:
    return module.text().encode(errors="surrogateescape")
