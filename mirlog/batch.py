"""Works through many files, in parallel, so that one bad file does not stop the rest."""

import difflib
import gc
import os
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from . import modules
from .checks import Checker
from .engine.diagnostics import Diagnostic, Error, Span
from .engine.files import replacing
from .misuse import Misuse
from .passes import Pipeline

_OBJECTS_BEFORE_COLLECTING = 2_000_000


class Job(NamedTuple):
    """Without a `target`, the result comes back as output."""

    source: str
    target: Path | None = None


class Done(NamedTuple):
    output: bytes = b""
    messages: Sequence[Diagnostic] = ()
    changed: bool = False
    failed: bool = False


Work = Callable[[Job], Done]


@dataclass
class Rewriter:
    pipeline: Pipeline
    options: dict[str, str]
    diff: bool

    def __call__(self, job: Job) -> Done:
        module = modules.read(job.source, **self.options)
        result = self.pipeline.run(module)
        output = b""
        if self.diff:
            output = _diff(module.file, module.text(), result.module.text()) if result.changed else b""
        elif job.target is None:
            output = modules.encode(result.module)
        elif result.changed or job.target != Path(job.source):
            _write(job.target, modules.encode(result.module))
        return Done(output, result.reports, result.changed)


@dataclass
class Checking:
    checker: Checker
    options: dict[str, str]

    def __call__(self, job: Job) -> Done:
        findings = self.checker.run(modules.read(job.source, **self.options))
        lines = "".join(f"{span}: {severity}: {message}\n" for span, message, severity, _ in findings)
        return Done(lines.encode(errors="surrogateescape"), failed=any(found.severity != "note" for found in findings))


def _diff(name: str, old: str, new: str) -> bytes:
    before, after = ([line + "\n" for line in text.removesuffix("\n").split("\n")] for text in (old, new))
    return "".join(difflib.unified_diff(before, after, name, name)).encode(errors="surrogateescape")


def _write(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as stream:
            stream.write(data)
    except OSError as error:
        raise Error.at(Span(str(path)), f"cannot write this file: {error.strerror}") from None


def plan(inputs: Sequence[str], output: str | None, in_place: bool) -> list[Job]:
    """Pair each input file with its output. A folder, or several inputs, are mirrored under `output`."""
    files = modules.find(inputs)
    if in_place or output in (None, modules.STDIN):
        distinct = {os.path.realpath(source): source for source, _ in reversed(files)}  # Links share a file.
        return [Job(source, Path(source) if in_place else None) for source in reversed(distinct.values())]
    assert output
    mirrored = len(inputs) > 1 or os.path.isdir(inputs[0]) or os.path.isdir(output) or output.endswith(os.sep)
    jobs = [Job(source, Path(output, below) if mirrored else Path(output)) for source, below in files]
    taken = {os.path.realpath(source): f"the input {source}; use -i to rewrite in place" for source, _ in files}
    for source, target in jobs:
        assert target
        if source == modules.STDIN and mirrored:
            raise Misuse.of("<stdin>", "standard input has no name to give its output in a folder")
        mine = f"the output for {source}"
        if (owner := taken.setdefault(os.path.realpath(target), mine)) != mine:
            raise Misuse.of(source, f"its output {target} would overwrite {owner}")
    return jobs


def run(work: Work, jobs: list[Job], workers: int) -> Iterator[Done]:
    """The outcome of each job, in order."""
    if workers == 1 or len(jobs) == 1 or any(job.source == modules.STDIN for job in jobs):
        return (_attempt(work, job) for job in jobs)
    return _in_parallel(work, jobs, min(workers, len(jobs)))


def _attempt(work: Work, job: Job) -> Done:
    try:
        return work(job)
    except Error as error:
        return Done(messages=error.diagnostics, failed=True)
    except MemoryError:
        return Done(messages=[Diagnostic(Span(job.source), "out of memory")], failed=True)
    finally:
        if gc.get_count()[0] > _OBJECTS_BEFORE_COLLECTING:
            gc.collect()


_work: Work


def _start_worker(work: Work) -> None:
    global _work
    _work = work
    gc.disable()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # The main process reports the interruption.


def _in_worker(job: Job) -> Done:
    return _attempt(_work, job)


def _in_parallel(work: Work, jobs: list[Job], workers: int) -> Iterator[Done]:
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(work,))
    try:
        pending = deque((job, pool.submit(_in_worker, job)) for job in jobs)
        while pending:
            job, future = pending.popleft()
            try:
                yield future.result()
            except BrokenExecutor:
                yield Done(
                    messages=[Diagnostic(Span(job.source), "not finished, as a worker process died")], failed=True
                )
    finally:
        pool.shutdown(cancel_futures=True)
