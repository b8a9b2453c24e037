"""Calls the real LLVM, through llvmlite, to parse and verify LLVM IR, to measure types, and to read and write bitcode.

mirlog's own parser reads only what rules need, so LLVM has the last word on whether a module is valid. The calls run in
the process of helper.py, and this module turns LLVM's complaints into mirlog's errors.
"""

import itertools
import json
import re

from ...engine import Error, Span
from ..limits import NESTING
from . import helper

_PARSE_ERROR = re.compile(r"<string>:(\d+):(\d+): error: (.*)")
_HEADING = re.compile(r"\ALLVM \w+ parsing error\s*")
_BRACKET = re.compile(r'"[^"]*"|;[^\n]*|[][(){}<>]')
_STEPS = dict.fromkeys("([{<", 1) | dict.fromkeys(")]}>", -1)
_IRRELEVANT = bytes(set(range(256)).difference(b'([{<)]}>";\n'))


class Invalid(Exception):
    """The verifier's first complaint, and the lines of IR that it prints under that."""

    def __init__(self, complaint: str, lines: list[str]) -> None:
        super().__init__(complaint)
        self.complaint = complaint
        self.lines = lines


def _ask(task: bytes, source: bytes, file: str) -> bytes:
    """Raises `Invalid` with what LLVM says against the source."""
    try:
        is_done, answer = helper.ask(task, source)
    except helper.Died as error:
        raise Error.at(Span(file), f"LLVM's reader stops on this file: {error}") from None
    if not is_done:
        complaint, *lines = _HEADING.sub("", answer.decode(errors="replace")).splitlines() or [""]
        raise Invalid(complaint.rstrip("!"), lines)
    return answer


def _on_text(task: bytes, text: str, file: str) -> bytes:
    source = text.removeprefix("\ufeff")
    if not source.isascii():
        source = re.sub("[\udc80-\udcff]", lambda byte: f"\\{ord(byte[0]) & 0xFF:X}", source)
    try:
        return _ask(task, source.encode(), file)
    except Invalid as error:
        if not (found := _PARSE_ERROR.match(error.complaint)):
            if task == b"verify":
                raise
            raise Error.at(Span(file), error.complaint) from None
        number, column, message = int(found[1]), int(found[2]), found[3]
        line = text.split("\n")[number - 1].rstrip("\r")
        raise Error.at(Span(file, number, max(1, column), line), message) from None


def check_nesting(text: str, file: str) -> None:
    """Refuse brackets that nest too deeply, as types and constants are parsed by recursion, here and in LLVM."""
    punctuation = text.encode(errors="replace").translate(None, _IRRELEVANT).decode()
    brackets = re.sub('"[^"]*"|;[^\n]*|[\n"]+?', "", punctuation)
    if max(itertools.accumulate(map(_STEPS.__getitem__, brackets)), default=0) > NESTING:
        found = list(_BRACKET.finditer(text))
        depths = itertools.accumulate(_STEPS.get(bracket[0], 0) for bracket in found)
        at = next(bracket.start() for bracket, depth in zip(found, depths, strict=True) if depth > NESTING)
        place = Span(file, 1 + text.count("\n", 0, at), at - text.rfind("\n", 0, at))
        raise Error.at(place, f"these brackets nest deeper than the limit of {NESTING}")


def parse(text: str, file: str) -> None:
    """Raises `Error` for what the parser rejects."""
    _on_text(b"parse", text, file)


def verify(text: str, file: str) -> None:
    """Raises `Error` for what the parser rejects, and `Invalid` for what the verifier does."""
    _on_text(b"verify", text, file)


def reprinted(text: str, file: str) -> str:
    """A module as LLVM prints it. Raises `Error` for what the parser rejects."""
    return _on_text(b"reprint", text, file).decode()


def measure(text: str, file: str) -> list[tuple[int, int, list[int]]]:
    """For a module whose variables are all arrays: the size, alignment and field offsets of each one's element."""
    return [tuple(each) for each in json.loads(_on_text(b"measure", text, file))]


def from_bitcode(data: bytes, file: str) -> str:
    try:
        return _ask(b"print", data, file).decode()
    except Invalid as error:
        raise Error.at(Span(file), f"this bitcode cannot be read: {error.complaint}") from None


def to_bitcode(text: str, file: str) -> bytes:
    return _on_text(b"assemble", text, file)
