"""Gets FileCheck's verdict on an output: from LLVM's program, or from `builtin/` where there is none.

`mirlog test` checks the output of RUN lines through this module, so that tests also run on a machine without LLVM.
"""

import functools
import re
import shutil
import subprocess
from pathlib import Path

from ..engine import Error, Span
from . import builtin
from .options import FileCheckOptions

_PROGRAMS = ("FileCheck-22", "FileCheck")


def mismatch(span: Span, test: Path, options: FileCheckOptions, output: bytes) -> builtin.Mismatch | None:
    """How the output of the RUN line at `span` fails the test's checks, if it does."""
    found = filter(None, map(shutil.which, (options.program, *_PROGRAMS)))
    if program := next(filter(_is_llvms, found), None):
        return _run(program, test, options, output)
    try:
        builtin.check(test.read_bytes(), options, output)
    except builtin.Mismatch as failure:
        return failure
    except builtin.Unsupported as refusal:
        place = Span(span.file, refusal.line, 1) if refusal.line else span
        raise Error.at(place, f"{refusal.what} needs LLVM's FileCheck, and there is none on PATH") from None
    return None


@functools.cache
def _is_llvms(program: str) -> bool:
    """Other programs go by that name too, and give other verdicts."""
    try:
        return b"LLVM version" in subprocess.run([program, "--version"], input=b"", capture_output=True).stdout
    except OSError:
        return False


def _run(program: str, test: Path, options: FileCheckOptions, output: bytes) -> builtin.Mismatch | None:
    done = subprocess.run([program, *options.arguments, "--", str(test)], input=output, capture_output=True)
    if not done.returncode:
        return None
    said = done.stderr.decode(errors="replace").rstrip()
    located = re.search(rf"^{re.escape(str(test))}:(\d+):\d+: error", said, re.MULTILINE)
    return builtin.Mismatch(int(located[1]) if located else 0, said)
