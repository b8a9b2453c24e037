"""Records what a batch has done so far, so that it can be resumed without applying a pass twice.

A journal is a file of JSON lines under the user's state folder. Before an input is replaced, the digest of its new
content is on the disk there. So at any moment the file either has that digest and is done, or has not been touched.
For other jobs, doing them again only costs time, and sizes and times of change are evidence enough.
"""

import fcntl
import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs

from ..engine import Error, Misuse, Span, content_digest, digest, file_stamp
from .jobs import Job

_OPEN, _FINISHED = ".open", ".finished"
_FINISHED_KEPT = 100


class Purpose(NamedTuple):
    """`passes` is what a user would call the same work. `details` is all else that decides the results."""

    passes: object
    details: object


class _Entry(NamedTuple):
    target: str
    details: str
    content: str = ""
    stamp: str = ""


class Journal:
    """`resume` is None to go on with an unfinished batch, True to trust finished ones too, and False to start over."""

    def __init__(self, jobs: Sequence[Job], purpose: Purpose, resume: bool | None) -> None:
        self._in_place = jobs[0].in_place
        self._details = digest(purpose.details)
        self._folder = platformdirs.user_state_path("mirlog") / "batches"
        self._kind = digest(purpose.passes, self._in_place)[:16]
        targets = {_target(job): job for job in jobs}
        self._path = self._folder / f"{self._kind}-{digest(self._kind, sorted(targets))[:16]}{_OPEN}"
        self.tag = digest(self._path)[:16]
        """The same for every run of this batch that shares the journal, whose lock lets only one of them run."""
        self._source_stamps: dict[str, object] = {}
        self._file: int | None = None
        self._superseded: list[Path] = []
        self.done: set[str] = set()
        """The sources that an earlier run has dealt with."""
        try:
            earlier = list(self._earlier(targets.keys(), resume))
            if resume is False:
                earlier = []
            kept = [entry for entry in dict.fromkeys(earlier) if self._holds(entry, targets[entry.target], resume)]
            self.done = {targets[entry.target].source for entry in kept}
            self._open(kept, resume)
        except OSError as error:
            if self._in_place and len(jobs) > 1:
                raise self._unwritable(error) from None

    def _earlier(self, targets: Iterable[str], resume: bool | None) -> Iterator[_Entry]:
        """The entries for these targets, from unfinished batches of this kind and from any that finished since."""
        wanted = set(targets)
        since = []
        for path in self._folder.glob(f"{self._kind}-*{_OPEN}"):
            with suppress(FileNotFoundError):
                entries = _read(path)
                if ours := [entry for entry in entries if entry.target in wanted]:
                    since.append(path.stat().st_mtime_ns)
                    yield from ours
                if path != self._path and ours and len(ours) == len(entries):
                    self._superseded.append(path)
        if not since and not resume:
            return
        for path in self._folder.glob(f"{self._kind}-*{_FINISHED}"):
            with suppress(FileNotFoundError):
                if path.stat().st_mtime_ns >= min(since, default=0):
                    yield from (entry for entry in _read(path) if entry.target in wanted)

    def _holds(self, entry: _Entry, job: Job, resume: bool | None) -> bool:
        try:
            if not entry.content:
                return (entry.details, entry.stamp) == (self._details, _stamp(job, file_stamp(job.source)))
            with open(entry.target, "rb") as stream:
                if hashlib.file_digest(stream, "sha256").hexdigest() != entry.content:
                    return False
        except OSError:
            return False
        if entry.details != self._details and not resume:
            advice = "give --resume to leave such files as they are, or --restart to rewrite them again"
            raise Misuse.of(job.source, f"an unfinished batch has rewritten this with other rules or options; {advice}")
        return True

    def _open(self, kept: list[_Entry], resume: bool | None) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        recorded = set(_read(self._path) if self._path.exists() else ())
        file = os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)  # Unlike flock, the workers do not inherit this.
        except (BlockingIOError, PermissionError):
            os.close(file)
            raise Error.at(Span(str(self._path)), "the same batch is running in another process") from None
        self._file = file
        if resume is False:
            os.ftruncate(file, 0)
        self._append(entry for entry in kept if entry not in recorded)
        for path in self._superseded:
            path.unlink(missing_ok=True)

    def _append(self, entries: Iterable[_Entry]) -> None:
        """Each entry starts with a newline, as a full disk may have cut the last line short."""
        if self._file is not None:
            with open(self._file, "ab", closefd=False) as stream:
                stream.writelines(b"\n" + json.dumps(entry).encode() for entry in entries)

    def _unwritable(self, error: OSError) -> Error:
        problem = f"cannot record the progress of this batch: {error.strerror}; XDG_STATE_HOME chooses another folder"
        return Error.at(Span(str(self._folder)), problem)

    def begin(self, job: Job) -> None:
        """Call this before the source is read, so that a change to it meanwhile does not count as done."""
        with suppress(OSError):
            self._source_stamps[job.source] = file_stamp(job.source)

    def announce(self, job: Job, content: bytes) -> None:
        """Call this before replacing an input."""
        self._source_stamps.pop(job.source, None)
        if self._file is None:
            return
        try:
            self._append([_Entry(_target(job), self._details, content=content_digest(content))])
            os.fsync(self._file)
        except OSError as error:
            raise self._unwritable(error) from None

    def record(self, job: Job) -> None:
        """Call this after any other job."""
        with suppress(OSError):
            stamp = _stamp(job, self._source_stamps.pop(job.source, None))
            self._append([_Entry(_target(job), self._details, stamp=stamp)])

    def finish(self, failed: bool) -> None:
        """A batch in place stays unfinished while a file fails, so that a rerun takes on only what is left."""
        if self._file is None or (failed and self._in_place):
            return
        with suppress(OSError):
            others = sorted(self._folder.glob(f"*{_FINISHED}"), key=os.path.getmtime)
            for path in others[:-_FINISHED_KEPT]:
                path.unlink()
        with suppress(FileNotFoundError):
            self._path.replace(self._path.with_suffix(_FINISHED))


def _target(job: Job) -> str:
    return os.path.realpath(job.target or "")


def _stamp(job: Job, source_stamp: object) -> str:
    return digest(source_stamp, file_stamp(job.target or ""))


def _read(path: Path) -> list[_Entry]:
    entries = []
    for line in path.read_bytes().split(b"\n"):
        with suppress(ValueError, TypeError):
            entries.append(_Entry(*json.loads(line)))
    return entries
