"""Defines what a batch sends to a worker, a `Job` for one file, and what comes back, a `Done`.

An exception in a job becomes the failure of that file alone, so that the rest of the batch goes on.
"""

import os
import traceback
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..api import display_name, load_file
from ..engine import Diagnostic, Error, Span


class Job(NamedTuple):
    """Without a `target`, the result is printed. `data` has the source's bytes for a worker that cannot read it."""

    source: str
    target: str | None = None
    data: bytes | None = None

    @property
    def in_place(self) -> bool:
        return self.source == self.target

    def load(self) -> bytes:
        return load_file(self.source) if self.data is None else self.data


class Done(NamedTuple):
    output: bytes = b""
    """This goes to standard output."""
    content: bytes | None = None
    """This is written to the job's target file."""
    messages: Sequence[Diagnostic] = ()
    log: str = ""
    """This goes to standard error."""
    changed: bool = False
    failed: bool = False
    result: Any = None
    """The command adds this up over all jobs. If it can be large, it has a `size` in bytes."""
    replaces: str | None = None
    """For a job in place, the digest of what was read. The file is written only while it still has that content."""

    @classmethod
    def failure(cls, job: Job, message: str) -> "Done":
        return cls(messages=[Diagnostic(Span(display_name(job.source)), message)], failed=True)


Work = Callable[[Job], Done]


def attempt(work: Work, job: Job) -> Done:
    """Whatever goes wrong is the failure of this file alone."""
    try:
        return work(job)
    except Error as error:
        return _named(job, error.diagnostics)
    except MemoryError:
        return Done.failure(job, "out of memory")
    except Exception as error:
        fault = traceback.extract_tb(error.__traceback__)[-1]
        return Done.failure(job, f"a fault in mirlog, at {os.path.basename(fault.filename)}:{fault.lineno}: {error!r}")


def _named(job: Job, diagnostics: Sequence[Diagnostic]) -> Done:
    """A failure whose messages name the job's file. An error in a rule would not do that by itself."""
    first, *others = diagnostics
    name = display_name(job.source)
    if not any(each.span.file.startswith(name) for each in diagnostics):
        first = first._replace(notes=(*first.notes, (Span(name), "while working on this file")))
    return Done(messages=[first, *others], failed=True)
