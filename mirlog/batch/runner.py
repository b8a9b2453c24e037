"""Hands out the jobs, writes what they produce as it comes, and puts their outcomes in order."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ..engine import Error, Span, replacing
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
    return len(done.output) + len(done.log) + 500 * len(done.messages) + getattr(done.result, "size", 0)


def _store(job: Job, done: Done, journal: Journal | None) -> Done:
    try:
        if job.target and done.content is not None and not _has(job.target, done.content):
            if journal and job.in_place:
                journal.announce(job, done.content)
            write_output(job.target, done.content, job, journal.tag if journal else "")
        if journal and not done.failed and not (job.in_place and done.content is not None):
            journal.record(job)
    except Error as error:
        return Done(messages=[*done.messages, *error.diagnostics], log=done.log, failed=True)
    return done._replace(content=None)


def _has(path: str, content: bytes) -> bool:
    with suppress(OSError):
        status = os.stat(path)
        return stat.S_ISREG(status.st_mode) and status.st_size == len(content) and Path(path).read_bytes() == content
    return False


def write_output(path: str, content: bytes, job: Job | None = None, tag: str = "") -> None:
    """A new output is no more open to others than the job's source. An input's new content goes to the disk first."""
    mode = 0o666
    with suppress(OSError):
        if job and job.data is None and os.path.isfile(job.source):
            mode = os.stat(job.source).st_mode & 0o666 | 0o600
    try:
        with suppress(FileExistsError):  # If that is no folder, writing says so.
            Path(path).parent.mkdir(parents=True)
        with replacing(Path(path), mode, tag, durable=bool(job and job.in_place)) as stream:
            stream.write(content)
    except OSError as error:
        raise Error.at(Span(path), f"cannot write this file: {error.strerror}") from None
