"""What the commands that work through many files share: their options, their progress and their summary."""

from __future__ import annotations

import functools
import os
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import click

from ..engine import plural
from .options import Command, job_count
from .output import emit, tell
from .watching import summarize

if TYPE_CHECKING:
    from ..batch import Done, Job, Journal, Passes, Prepared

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


@dataclass
class Summary:
    files: int
    changed: int = 0
    resumed: int = 0
    failures: list[dict[str, str]] = field(default_factory=list)

    def __str__(self) -> str:
        earlier = f", {self.resumed} done earlier" if self.resumed else ""
        return f"{plural(self.files, 'file')}: {self.changed} changed, {len(self.failures)} failed{earlier}"


class Batch(Generic[W]):
    """Compiles the rules, and checks that nothing will be written over what the command reads.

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
        from ..batch import prepare, protect

        self.work, self._recipe = prepare(build)
        self._jobs, self._setup, self.summary = jobs, setup, Summary(len(jobs))
        self._sources = [job.source for job in jobs]
        self._journal: Journal | None = None
        if setup.json == "-" and not reports and not jobs[0].target:
            raise click.UsageError("the results go to standard output, so give --json a file")
        lists = [given[1:] for given in inputs if given.startswith("@")]
        protect(jobs, [path for path in (setup.json, *reports) if path and path != "-"], [*self._recipe.texts, *lists])
        tell(self.work.warnings)

    def keep_journal(self, passes: Sequence[str], details: object, resume: bool | None) -> None:
        """`details` has the options that decide the results."""
        if self._jobs[0].in_place or (self._jobs[0].target and len(self._jobs) > 1):
            from ..batch import Journal, Purpose

            names = [os.path.realpath(name) if os.path.isfile(name) else name for name in passes]
            self._journal = Journal(self._jobs, Purpose(names, (details, sorted(self._recipe.texts.values()))), resume)
            self._jobs = [job for job in self._jobs if job.source not in self._journal.done]
            self.summary.resumed = self.summary.files - len(self._jobs)
        if self.summary.resumed:
            note = f"resuming: an earlier run has done {plural(self.summary.resumed, 'file')}"
            click.echo(f"{note}; --restart would do all again", err=True)

    def results(self) -> Iterator[Any]:
        """Run the jobs and print their outcomes. This gives the `result` of each that did not fail."""
        from ..batch import run_jobs, start_workers

        jobs, (processes, scheduler, _) = self._jobs, self._setup
        workers = start_workers(self.work, self._recipe, self.summary.files, processes, scheduler)
        with _progress(self.summary) as bar, closing(run_jobs(workers, jobs, self._journal, bar.step)) as outcomes:
            for job, done in outcomes:
                if done.messages or done.log or done.output:
                    with bar.hidden():
                        tell(done.messages)
                        click.echo(done.log, err=True, nl=False)
                        emit(done.output)
                self.summary.changed += done.changed
                if done.failed:
                    self.summary.failures.append({"file": job.source, "error": _first_error(done)})
                else:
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
        if self._journal:
            self._journal.finish(failed=bool(summary.failures))
        sys.exit(bool(summary.failures) or findings)


def run_passes(batch: Batch[Any], passes: Passes, details: object, resume: bool | None) -> None:
    """Carry out a batch that rewrites or compiles. `details` has the further options that decide its results."""
    from ..workbench import Tally

    settings, disabled = sorted(passes.rules["settings"].items()), sorted(passes.rules["disable"])
    batch.keep_journal(passes.names, (settings, disabled, passes.target, details), resume)
    total, pipeline = Tally(), batch.work.pipeline
    for tally in batch.results():
        total.add(tally)
    summarize(passes.watch, pipeline, total)
    batch.finish({"firings": {rule: total.firings[rule] for rule in pipeline.rules}}, str(batch.summary))


def _first_error(done: Done) -> str:
    return next((str(message) for message in done.messages if message.severity == "error"), "")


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
