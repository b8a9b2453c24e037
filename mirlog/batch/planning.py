"""Pairs each input file of a batch with its output path, and refuses a plan that would overwrite a file by accident."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..api import GZIP, STDIN, InputFile, find_inputs, ir_suffix, load_file, name_some, names_one_file, note
from ..engine import Misuse
from .jobs import Job

_OUTPUT_MARK = ".mirlog-output"


def plan(inputs: Sequence[str], output: str | None = None, in_place: bool = False, suffix: str = "") -> list[Job]:
    """Pair each input file with its output. Unless they name one file, the inputs are mirrored under `output`.

    With a `suffix`, the files are compiled: it takes the place of their own, and the MIR in folders is passed over.
    """
    files = find_inputs(inputs)
    if output and os.path.exists(os.path.join(output, _OUTPUT_MARK)):
        files = [file for file in files if file.source in inputs or not _is_below(file.source, output)] or files
    if suffix:
        files = _without_mir(files, inputs)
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
    _refuse_collisions(jobs, "" if suffix else "; use -i to rewrite in place")
    return jobs


def _without_mir(files: list[InputFile], inputs: Sequence[str]) -> list[InputFile]:
    """Leave out the MIR that was found in folders. MIR that is named, or is all there is, stays and gets an error."""
    skipped = {file.source for file in files if file.source not in inputs and names_mir(file.source)}
    if len(skipped) in (0, len(files)):
        return files
    note(inputs[0], f"skipped {name_some(sorted(skipped))}, as this starts from LLVM IR and not from MIR")
    return [file for file in files if file.source not in skipped]


def _refuse_collisions(jobs: list[Job], in_place: str) -> None:
    """`in_place` is the advice for an output that is its own input."""
    inputs = {os.path.realpath(job.source): job.source for job in jobs}
    outputs: dict[str, str] = {}
    for source, target, _ in jobs:
        real = os.path.realpath(target or "")
        if owner := inputs.get(real):
            advice = in_place if owner == source else "; choose a folder without inputs"
            raise Misuse.of(source, f"its output {target} would overwrite the input {owner}{advice}")
        if (owner := outputs.setdefault(real, source)) != source:
            raise Misuse.of(source, f"its output {target} would overwrite the output for {owner}")


def mark_output(inputs: Sequence[str], output: str | None, jobs: Sequence[Job]) -> None:
    """Put a marker file in an output folder that lies inside an input folder, so that the next run skips it."""
    folders = [given for given in inputs if os.path.isdir(given)]
    inside = output and jobs[0].target and any(_is_below(output, folder) for folder in folders)
    if output and inside and not any(_is_below(job.source, output) for job in jobs):
        os.makedirs(output, exist_ok=True)
        Path(output, _OUTPUT_MARK).touch()


def _is_below(path: str, folder: str) -> bool:
    return os.path.realpath(path).startswith(os.path.join(os.path.realpath(folder), ""))


def _job(source: str, target: str | None) -> Job:
    return Job(source, target, load_file(source) if source == STDIN else None)


def names_mir(path: str) -> bool:
    return ir_suffix(path) == ".mir"


def _renamed(path: str, suffix: str) -> str:
    if not suffix:
        return path
    if path.lower().endswith(GZIP):
        path = path[: -len(GZIP)]
    return os.path.splitext(path)[0] + suffix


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
