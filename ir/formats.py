"""Tells MIR, LLVM IR and bitcode apart, and turns bytes into modules and back.

mirlog/api/reading.py reads and writes files through this module, so that every command takes all three formats. Text
goes to the reader in mir/ or ll/. Bitcode is first disassembled, and then read as LLVM IR.
"""

import re

from ..engine import Error, Span
from . import limits
from .module import Module
from .options import Options

SUFFIXES = (".mir", ".ll", ".bc")

_BITCODE = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
_LLVM_IR = re.compile(
    r"\ufeff?\s*(?:[;@!$]|/\*|%\S+\s*=|(?:define|declare|target|source_filename|attributes|module)\s)"
)


def _suffix(file: str) -> str:
    return next((suffix for suffix in SUFFIXES if file.lower().removesuffix(".gz").endswith(suffix)), "")


def parse_text(text: str, file: str, options: Options) -> Module:
    """Where the file's name does not tell the format, its first word does."""
    _check_text(text, file)
    if _suffix(file) == ".ll" or (_suffix(file) != ".mir" and _LLVM_IR.match(text)):
        from .ll.reader import read
    else:
        from .mir.reader import read
    return read(text, file, options)


def _check_text(text: str, file: str) -> None:
    limits.check_lines(text, file)
    if "\0" in text:
        raise Error.at(Span(file, 1 + text.count("\n", 0, text.index("\0")), 1), "this file is not UTF-8 text")
    if "\r" in text and (lone := re.search(r"\r[^\n]", text)):
        raise Error.at(Span(file, 1 + text.count("\n", 0, lone.start()), 1), "lines must end in LF or CRLF, not CR")
    if re.fullmatch(r"\ufeff?\s*+", text):
        raise Error.at(Span(file), "this file is empty")


def is_bitcode(data: bytes) -> bool:
    return data.startswith(_BITCODE)


def decode_bytes(data: bytes, file: str, options: Options) -> Module:
    if is_bitcode(data):
        from .ll import llvm, reader

        return reader.read(llvm.from_bitcode(data, file), file, options)
    return parse_text(data.decode(errors="surrogateescape"), file, options)


def encode_bytes(module: Module, destination: str = "") -> bytes:
    """Text, or bitcode for a destination that is named `.bc`."""
    if _suffix(destination) != ".bc":
        return module.encoded()
    if any(function.form == "mir" for function in module.functions):
        raise Error.at(Span(module.file), f"MIR cannot be written as bitcode, which {destination} is named for")
    from .ll import llvm

    return llvm.to_bitcode(module.text(), module.file)
