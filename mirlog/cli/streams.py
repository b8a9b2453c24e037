"""Guards the command line against standard streams that are closed, full or broken.

Left to itself, Python could lose output in silence, or end with a traceback.
"""

import io
import os
import sys
from typing import TextIO, cast


def occupy_closed_streams() -> None:
    """A closed stream's descriptor would go to the next file that is opened, and Python has None for the stream.

    Each gets the null device instead. For input and output, it is opened the wrong way round, so that using it fails.
    """
    if sys.stdin is None:
        sys.stdin = _null_device(os.O_WRONLY, "r")
    if sys.stdout is None:
        sys.stdout = _null_device(os.O_RDONLY, "w")
    if sys.stderr is None:
        sys.stderr = _null_device(os.O_WRONLY, "w")


def buffer_output() -> None:
    """Under PYTHONUNBUFFERED, a write to a nearly full disk would be cut short with no error."""
    if isinstance(getattr(sys.stdout, "buffer", None), io.FileIO):
        sys.stdout = os.fdopen(
            sys.stdout.fileno(), "w", encoding=sys.stdout.encoding, errors=sys.stdout.errors, closefd=False
        )


def _null_device(flags: int, mode: str) -> TextIO:
    descriptor = os.open(os.devnull, flags)  # It is the lowest that is free.
    os.set_inheritable(descriptor, True)
    return cast(TextIO, os.fdopen(descriptor, mode, encoding="utf-8", errors="backslashreplace"))


def discard_unwritable_output() -> bool:
    """Whether standard output refuses to be written. Python would try its buffer again on exit, with a traceback."""
    try:
        sys.stdout.flush()
        os.write(sys.stdout.fileno(), b"")  # A large write that has failed leaves nothing in the buffer.
    except io.UnsupportedOperation:  # It has been redirected within this process.
        return False
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return True
    return False
