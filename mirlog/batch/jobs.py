"""Which file goes where, and what comes back from working on it."""

import gc
import os
import traceback
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .. import modules
from ..engine.diagnostics import Diagnostic, Error, Span
from ..inputs import GZIP, STDIN, find, names_one_file
from ..misuse import Misuse

_OBJECTS_BEFORE_COLLECTING = 2_000_000
_OUTPUT_MARK = ".mirlog-output"


class Job(NamedTuple):
    """Without a `target`, the result is printed. `data` has the source's bytes for a worker that cannot read it."""

    source: str
    target: str | None = None
    data: bytes | None = None

    @property
    def in_place(self) -> bool:
        return self.source == self.target

    def load(self) -> bytes:
        return modules.load(self.source) if self.data is None else self.data


class Done(NamedTuple):
    output: bytes = b""
    """For standard output."""
    content: bytes | None = None
    """For the job's target."""
    messages: Sequence[Diagnostic] = ()
    log: str = ""
    """For standard error."""
    changed: bool = False
    failed: bool = False
    result: Any = None
    """For the command to add up. If it can be large, it has a `size` in bytes."""

    @classmethod
    def failure(cls, job: Job, message: str) -> "Done":
        return cls(messages=[Diagnostic(Span(modules.shown(job.source)), message)], failed=True)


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
    finally:
        if gc.get_count()[0] > _OBJECTS_BEFORE_COLLECTING:
            gc.collect()


def _named(job: Job, diagnostics: Sequence[Diagnostic]) -> Done:
    """An error in a rule does not say which file the rule was working on."""
    first, *others = diagnostics
    name = modules.shown(job.source)
    if not any(each.span.file.startswith(name) for each in diagnostics):
        first = first._replace(notes=(*first.notes, (Span(name), "while working on this file")))
    return Done(messages=[first, *others], failed=True)


def plan(inputs: Sequence[str], output: str | None = None, in_place: bool = False, suffix: str = "") -> list[Job]:
    """Pair each input file with its output. Unless they name one file, the inputs are mirrored under `output`.

    With a `suffix`, the files are compiled: it takes the place of their own, and the MIR in folders is passed over.
    """
    files = find(inputs)
    if output and os.path.exists(os.path.join(output, _OUTPUT_MARK)):
        files = [file for file in files if file.source in inputs or not _is_below(file.source, output)] or files
    if suffix:
        files = [file for file in files if file.source in inputs or not names_mir(file.source)] or files
    if in_place or output in (None, STDIN):
        distinct: dict[str, str] = {}
        for source, _ in files:
            distinct.setdefault(os.path.realpath(source), source)  # Links share a file.
        if in_place and STDIN in inputs:
            raise Misuse.of("<stdin>", "standard input cannot be rewritten in place")
        return [_job(source, source if in_place else None) for source in distinct.values()]
    assert output
    if names_one_file(inputs) and not os.path.isdir(output) and not output.endswith(os.sep):
        jobs = [_job(files[0].source, output)]
    elif STDIN in inputs:
        raise Misuse.of("<stdin>", "standard input has no name to give its output in a folder")
    elif os.path.exists(output) and not os.path.isdir(output):
        raise Misuse.of(output, "this is not a folder, so it cannot hold the outputs")
    else:
        jobs = [Job(source, os.path.join(output, _renamed(below, suffix))) for source, below in files]
    taken = {os.path.realpath(source): source for source, _ in files}
    for source, target, _ in jobs:
        if target and (owner := taken.get(os.path.realpath(target))):
            advice = (
                ""
                if suffix
                else "; use -i to rewrite in place"
                if owner == source
                else "; choose a folder without inputs"
            )
            raise Misuse.of(source, f"its output {target} would overwrite the input {owner}{advice}")
    taken.clear()
    for source, target, _ in jobs:
        if target and (owner := taken.setdefault(os.path.realpath(target), source)) != source:
            raise Misuse.of(source, f"its output {target} would overwrite the output for {owner}")
    return jobs


def mark_output(inputs: Sequence[str], output: str | None, jobs: Sequence[Job]) -> None:
    """A folder of outputs inside one of inputs gets a mark, so that the next run does not take them for inputs."""
    folders = [given for given in inputs if os.path.isdir(given)]
    inside = output and jobs[0].target and any(_is_below(output, folder) for folder in folders)
    if output and inside and not any(_is_below(job.source, output) for job in jobs):
        os.makedirs(output, exist_ok=True)
        Path(output, _OUTPUT_MARK).touch()


def _is_below(path: str, folder: str) -> bool:
    return os.path.realpath(path).startswith(os.path.join(os.path.realpath(folder), ""))


def _job(source: str, target: str | None) -> Job:
    return Job(source, target, modules.load(source) if source == STDIN else None)


def names_mir(path: str) -> bool:
    return path.removesuffix(GZIP).endswith(".mir")


def _renamed(path: str, suffix: str) -> str:
    return os.path.splitext(path.removesuffix(GZIP))[0] + suffix if suffix else path


def protect(jobs: Sequence[Job], reports: Iterable[str], precious: Iterable[str]) -> None:
    """Refuse to write a report over an input, an output or another report, or anything over a `precious` file."""
    claimed = {os.path.realpath(path): f"the file {path}, which this command reads" for path in precious}
    for report in reports:
        if owner := claimed.get(os.path.realpath(report)):
            raise Misuse.of(report, f"this report would overwrite {owner}")
        claimed[os.path.realpath(report)] = f"the report {report}"
    for job in jobs:
        if job.target and (owner := claimed.get(os.path.realpath(job.target))):
            raise Misuse.of(job.source, f"its output {job.target} would overwrite {owner}")
        if (owner := claimed.get(os.path.realpath(job.source), "")).startswith("the report"):
            raise Misuse.of(job.source, f"{owner} would overwrite this input")
