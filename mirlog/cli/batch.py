"""Gives the commands that work through many files the same options, progress display and summary.

The package mirlog.batch does the work itself. This module prints its outcomes and chooses the exit status.
"""

from __future__ import annotations

import functools
import os
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import click

from ..engine import plural
from .options import Command, job_count
from .output import emit, tell
from .watching import summarize

if TYPE_CHECKING:
    from ..batch import Job, Passes, Prepared, Summary

W = TypeVar("W", bound="Prepared")

resumes = click.option(
    "--resume/--restart",
    default=None,
    help="Also skip what a finished run has done, or skip nothing. [default: go on with an unfinished batch]",
)


class Setup(NamedTuple):
    processes: int
    scheduler: str | None
    json: str | None


def batches(command: Command) -> Command:
    """Adds the options of every batch, and passes them on as `setup`."""

    @job_count
    @click.option("--scheduler", metavar="ADDRESS", help="Work on a Dask cluster instead.")
    @click.option("--json", metavar="FILE", help="Write the summary as JSON, to stdout for -.")
    @functools.wraps(command)
    def wrapper(jobs: int, scheduler: str | None, json: str | None, **others: Any) -> Any:
        return command(setup=Setup(jobs, scheduler, json), **others)

    return wrapper


def runs_llc(command: Command) -> Command:
    """Adds the options that choose llc, and passes them on as `llc`."""

    @click.option("--llc", default="", envvar="MIRLOG_LLC", metavar="PROGRAM", help="[default: llc-22, else llc]")
    @click.option("--llc-args", multiple=True, metavar="ARGS", help="More arguments for llc, such as '-O1'.")
    @functools.wraps(command)
    def wrapper(llc: str, llc_args: tuple[str, ...], **others: Any) -> Any:
        try:
            arguments = [argument for given in llc_args for argument in shlex.split(given)]
        except ValueError as error:
            raise click.BadParameter(str(error).lower(), param_hint="--llc-args") from None
        return command(llc=(llc, arguments), **others)

    return wrapper


def pass_names(given: Sequence[str]) -> list[str]:
    """Each option is one file's name, or a list with commas."""
    return [name.strip() for each in given for name in ([each] if os.path.isfile(each) else each.split(","))]


class PrintingRun(Generic[W]):
    """A `BatchRun` that prints its progress, its outcomes and its summary.

    A command that gives `reports` in place of a result for each file names their files, or None for those not wanted.
    """

    def __init__(
        self,
        build: Callable[[], W],
        inputs: Sequence[str],
        jobs: list[Job],
        setup: Setup,
        reports: Sequence[str | None] = (),
    ) -> None:
        from ..batch import BatchRun

        if setup.json == "-" and not reports and not jobs[0].target:
            raise click.UsageError("the results go to standard output, so give --json a file")
        self._run = BatchRun(build, inputs, jobs, [path for path in (setup.json, *reports) if path and path != "-"])
        self.work = self._run.work
        self.summary = self._run.summary
        self._setup = setup
        self._sources = [job.source for job in jobs]
        tell(self.work.warnings)

    def keep_journal(self, passes: Passes, details: object, resume: bool | None) -> None:
        self._run.keep_journal(passes, details, resume)
        if self.summary.resumed:
            note = f"resuming: an earlier run has done {plural(self.summary.resumed, 'file')}"
            click.echo(f"{note}; --restart would do all again", err=True)

    def results(self) -> Iterator[Any]:
        """Run the jobs and print their outcomes. This gives the `result` of each that did not fail."""
        processes, scheduler, _ = self._setup
        with _progress(self.summary) as bar, closing(self._run.outcomes(processes, scheduler, bar.step)) as outcomes:
            for done in outcomes:
                if done.messages or done.log or done.output:
                    with bar.hidden():
                        tell(done.messages)
                        click.echo(done.log, err=True, nl=False)
                        emit(done.output)
                if not done.failed:
                    yield done.result

    def deliver(self, path: str, report: str) -> None:
        """Write a report on the inputs. It may quote any of them, so it is as private as the most private one."""
        from ..batch import write_output

        if path == "-":
            emit(report)
        else:
            write_output(path, report.encode(errors="replace"), self._sources)

    def finish(self, more: Mapping[str, object], line: str, findings: bool = False) -> None:
        """Give the summary and exit. The JSON has `more` too, and `line` closes a batch of several files."""
        summary = self.summary
        if self._setup.json:
            import json

            counts = {"files": summary.files, "changed": summary.changed, "failed": len(summary.failures)}
            data = {**counts, "resumed": summary.resumed, "failures": summary.failures, **more}
            self.deliver(self._setup.json, json.dumps(data, indent=2) + "\n")
        if summary.files > 1 and line:
            click.echo(line, err=True)
        self._run.finish()
        sys.exit(1 if summary.failures or findings else 0)


def run_passes(batch: PrintingRun[Any], passes: Passes, details: object, resume: bool | None) -> None:
    """Carry out a batch that rewrites or compiles. `details` has the further options that decide its results."""
    from ..workbench import Tally

    batch.keep_journal(passes, details, resume)
    total = Tally()
    pipeline = batch.work.pipeline
    for tally in batch.results():
        total.add(tally)
    summarize(passes.watch, pipeline, total)
    batch.finish({"firings": {rule: total.firings[rule] for rule in pipeline.rules}}, str(batch.summary))


class _Bar(NamedTuple):
    step: Callable[[], object]
    hidden: Callable[[], Any]


@contextmanager
def _progress(summary: Summary) -> Iterator[_Bar]:
    if summary.files < 2 or not sys.stderr.isatty():
        yield _Bar(lambda: None, nullcontext)
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # Its thread would not mix with fork.
    with tqdm(total=summary.files, initial=summary.resumed, unit="file", leave=False, dynamic_ncols=True) as bar:
        yield _Bar(bar.update, tqdm.external_write_mode)
