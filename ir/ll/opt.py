"""Runs the user's own `opt` to verify LLVM IR that is too new for the LLVM 22 that mirlog embeds through llvmlite.

verdicts.py uses it to tell such a module from a malformed one, and to verify what a pass has made of it.
"""

import os
import re
import shutil
import subprocess

from .llvm import Invalid

_NAMES = ("opt", *(f"opt-{version}" for version in range(23, 33)))
_PLACE = re.compile(r"^.*?(?:<stdin>:\d+:\d+: )?error: ")


def able_to_verify(text: str) -> str | None:
    """The first opt that finds a module valid. `$MIRLOG_OPT` names the only one to try."""
    chosen = os.environ.get("MIRLOG_OPT")
    for program in filter(None, map(shutil.which, [chosen] if chosen else _NAMES)):
        try:
            verify(program, text)
        except (Invalid, OSError):
            continue
        return program
    return None


def verify(program: str, text: str) -> None:
    """Raises `Invalid` for what opt's parser or verifier rejects."""
    source = text.removeprefix("\ufeff").encode(errors="surrogateescape")
    done = subprocess.run([program, "-passes=verify", "-disable-output"], input=source, capture_output=True)
    if done.returncode:
        complaint, *lines = done.stderr.decode(errors="replace").splitlines() or [f"{program} fails"]
        raise Invalid(_PLACE.sub("", complaint).rstrip("!"), lines)
