"""LLVM's own parser, verifier and bitcode, through llvmlite.

They abort or crash on some bad input, so they run in a process of their own, which is kept for the next file.
"""

import contextlib
import itertools
import os
import re
import subprocess
import sys
import threading
from pathlib import Path

from ..errors import IRError, Place
from ..limits import NESTING

_PARSE_ERROR = re.compile(r"<string>:(\d+):(\d+): error: (.*)")
_HEADING = re.compile(r"\ALLVM \w+ parsing error\s*")
_BRACKET = re.compile(r'"[^"]*"|;[^\n]*|[][(){}<>]')
_STEPS = dict.fromkeys("([{<", 1) | dict.fromkeys(")]}>", -1)
_IRRELEVANT = bytes(set(range(256)).difference(b'([{<)]}>";\n'))


class Invalid(Exception):
    """The verifier's first complaint, and the lines of IR that it prints under that."""

    def __init__(self, complaint: str, lines: list[str]) -> None:
        super().__init__(complaint)
        self.complaint, self.lines = complaint, lines


_helpers = threading.local()


def _ask(task: bytes, source: bytes, file: str) -> bytes:
    """Raises `Invalid` with what LLVM says against the source."""
    pid, helper = vars(_helpers).pop("idle", (0, None))
    if pid != os.getpid() or helper.poll() is not None:
        command, pipe = [sys.executable, "-P", str(Path(__file__).with_name("llvm_process.py"))], subprocess.PIPE
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        helper = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, env=environment)
    with contextlib.suppress(BrokenPipeError):
        helper.stdin.writelines([b"%s %d\n" % (task, len(source)), source])
        helper.stdin.flush()
    printed = b""
    while (line := helper.stdout.readline()) and not line.startswith(b"\0 "):
        printed += line
    if not line:
        helper.communicate()
        cause = printed.decode(errors="replace").strip().rpartition("\n")[2] or f"signal {-helper.returncode}"
        raise IRError(Place(file), f"LLVM's reader stops on this file: {cause.removeprefix('LLVM ERROR: ')}")
    _, status, length = line.split()
    answer: bytes = helper.stdout.read(int(length))
    _helpers.idle = os.getpid(), helper
    if status == b"refused":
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
            raise IRError(Place(file), error.complaint) from None
        line = text.split("\n")[int(found[1]) - 1].rstrip("\r")
        raise IRError(Place(file, int(found[1]), max(1, int(found[2])), line), found[3]) from None


def _check_nesting(text: str, file: str) -> None:
    """Types and constants are parsed by recursion, here and in LLVM."""
    brackets = re.sub(
        '"[^"]*"|;[^\n]*|[\n"]+?', "", text.encode(errors="replace").translate(None, _IRRELEVANT).decode()
    )
    if max(itertools.accumulate(map(_STEPS.__getitem__, brackets)), default=0) > NESTING:
        found = list(_BRACKET.finditer(text))
        depths = itertools.accumulate(_STEPS.get(bracket[0], 0) for bracket in found)
        at = next(bracket.start() for bracket, depth in zip(found, depths, strict=True) if depth > NESTING)
        place = Place(file, 1 + text.count("\n", 0, at), at - text.rfind("\n", 0, at))
        raise IRError(place, f"these brackets nest deeper than the limit of {NESTING}")


def check_syntax(text: str, file: str) -> None:
    _check_nesting(text, file)
    _on_text(b"parse", text, file)


def verify(text: str, file: str) -> None:
    """Raises `IRError` for what the parser rejects, and `Invalid` for what the verifier does."""
    _on_text(b"verify", text, file)


def from_bitcode(data: bytes, file: str) -> str:
    try:
        return _ask(b"print", data, file).decode()
    except Invalid as error:
        raise IRError(Place(file), f"this bitcode cannot be read: {error.complaint}") from None


def to_bitcode(text: str, file: str) -> bytes:
    return _on_text(b"assemble", text, file)
