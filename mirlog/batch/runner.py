"""Hands a batch's jobs to the workers, writes what they produce as it comes, and puts their outcomes in order.

A batch is one command's run over many files, and a job is its work on one of them. run.py calls this module for every
batch. The outcomes come in the order of the jobs, so what is printed does not depend on which worker finishes first.
"""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ..api import STDIN
from ..engine import Audience, Error, Span, replacing
from .jobs import Done, Job, Work, attempt
from .recipe import Recipe

if TYPE_CHECKING:
    from .journal import Journal

# While one slow file holds up the order, this much may wait behind it.
_WAITING_JOBS = 1000
_WAITING_BYTES = 32 << 20


class Workers(Protocol):
    def has_room(self) -> bool: ...

    def submit(self, number: int, job: Job) -> None: ...

    def collect(self) -> list[tuple[int, Done]]:
        """Wait a while for jobs to end."""

    def close(self) -> None: ...


class _ThisProcess:
    def __init__(self, work: Work) -> None:
        self._work = work
        self._jobs: list[tuple[int, Job]] = []

    def has_room(self) -> bool:
        return not self._jobs

    def submit(self, number: int, job: Job) -> None:
        self._jobs.append((number, job))

    def collect(self) -> list[tuple[int, Done]]:
        number, job = self._jobs.pop()
        return [(number, attempt(self._work, job))]

    def close(self) -> None:
        pass


def start_workers(work: Work, recipe: Recipe, jobs: int, processes: int, scheduler: str | None) -> Workers:
    """Several files get a process of their own even for `-j1`, so that the batch outlives a crash."""
    if scheduler:
        from .cluster import Cluster

        return Cluster(recipe, scheduler)
    if jobs <= 1:
        return _ThisProcess(work)
    from .processes import Processes

    return Processes(work, processes)


def run_jobs(
    workers: Workers, jobs: Sequence[Job], journal: Journal | None, on_progress: Callable[[], object]
) -> Generator[tuple[Job, Done], None, None]:
    """The outcome of each job, in order."""
    waiting: dict[int, Done] = {}
    submitted = 0

    def feed() -> None:
        nonlocal submitted
        if len(waiting) < _WAITING_JOBS and sum(map(_size, waiting.values())) < _WAITING_BYTES:
            while submitted < len(jobs) and workers.has_room():
                if journal:
                    journal.begin(jobs[submitted])
                workers.submit(submitted, jobs[submitted])
                submitted += 1

    with closing(workers):
        for turn, job in enumerate(jobs):
            while turn not in waiting:
                feed()
                finished = workers.collect()
                feed()  # The workers go on while this process writes.
                while finished:
                    number, done = finished.pop()
                    waiting[number] = _store(jobs[number], done, journal)
                    on_progress()
            yield job, waiting.pop(turn)


def _size(done: Done) -> int:
    """Roughly the bytes that an outcome takes while it waits for its turn."""
    return len(done.output) + len(done.log) + 500 * len(done.messages) + getattr(done.result, "size", 0)


def _store(job: Job, done: Done, journal: Journal | None) -> Done:
    try:
        if job.target and done.content is not None:
            _write_target(job, job.target, done.content, done.replaces, journal)
        if journal and not done.failed and not (job.in_place and done.content is not None):
            journal.record(job)
    except Error as error:
        return Done(messages=[*done.messages, *error.diagnostics], log=done.log, failed=True)
    return done._replace(content=None)


def _write_target(job: Job, target: str, content: bytes, replaces: str | None, journal: Journal | None) -> None:
    if _has(target, content):
        with _reported(target):
            Audience([_as_file(job.source)], Path(target).resolve()).restrict(Path(target))
        return
    if journal and job.in_place:
        journal.announce(job, content)
    sources = [] if job.in_place else [job.source]  # A file that is replaced keeps its own access.
    write_output(target, content, sources, tag=journal.tag if journal else "", replaces=replaces)


def _has(path: str, content: bytes) -> bool:
    with suppress(OSError):
        status = os.stat(path)
        return stat.S_ISREG(status.st_mode) and status.st_size == len(content) and Path(path).read_bytes() == content
    return False


def write_output(
    path: str, content: bytes, sources: Iterable[str], *, tag: str = "", replaces: str | None = None
) -> None:
    """The file is no more open than its `sources`. For an input, `replaces` is the digest of what was read from it."""
    with _reported(path):
        with suppress(FileExistsError):  # If that is no folder, writing says so.
            Path(path).parent.mkdir(parents=True)
        files = map(_as_file, sources)
        with replacing(Path(path), files, tag=tag, durable=replaces is not None, expected=replaces) as stream:
            stream.write(content)


def _as_file(source: str) -> str:
    """Standard input may be redirected from a private file."""
    return "/dev/stdin" if source == STDIN else source


@contextmanager
def _reported(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Error.at(Span(path), f"cannot write this file: {error.strerror}") from None
