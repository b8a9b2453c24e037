"""Leads one run of a batch from compiling its rules to closing its journal, for both the commands and `Batch`.

A batch works through many files, as `mirlog rewrite` does on a folder. Its journal records which files are done, so
that an interrupted run can be resumed.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic

from ..engine import Diagnostic, plural
from .jobs import Done, Job
from .planning import protect
from .recipe import W, prepare
from .runner import run_jobs, start_workers

if TYPE_CHECKING:
    from .journal import Journal
    from .works import Passes


@dataclass(repr=False)
class Summary:
    """`resumed` counts the files that an earlier run has done. Each failure has a `file` and its first `error`.

    `Batch` also gathers all the `messages`, and the `firings` of each rule.
    """

    files: int
    changed: int = 0
    resumed: int = 0
    failures: list[dict[str, str]] = field(default_factory=list)
    messages: list[Diagnostic] = field(default_factory=list)
    firings: Counter[str] = field(default_factory=Counter)

    def __str__(self) -> str:
        earlier = f", {self.resumed} done earlier" if self.resumed else ""
        return f"{plural(self.files, 'file')}: {self.changed} changed, {len(self.failures)} failed{earlier}"

    def __repr__(self) -> str:
        return f"<Summary of {self}>"


class BatchRun(Generic[W]):
    """Compiles the rules, and checks that nothing will be written over what the batch reads.

    `reports` are the files that the caller is going to write, besides the targets of the jobs.
    """

    def __init__(self, build: Callable[[], W], inputs: Sequence[str], jobs: list[Job], reports: Sequence[str]) -> None:
        self.work, self._recipe = prepare(build)
        self._jobs = jobs
        self.summary = Summary(len(jobs))
        self._journal: Journal | None = None
        lists = [given[1:] for given in inputs if given.startswith("@")]
        protect(jobs, list(reports), [*self._recipe.texts, *lists])

    def keep_journal(self, passes: Passes, details: object, resume: bool | None) -> None:
        """Skip the files that an earlier run has done. `details` has the further options that decide the results."""
        if not (self._jobs[0].in_place or (self._jobs[0].target and len(self._jobs) > 1)):
            return
        from .journal import Journal, Purpose

        names = [os.path.realpath(name) if os.path.isfile(name) else name for name in passes.names]
        settings = sorted(passes.rules["settings"].items())
        disabled = sorted(passes.rules["disable"])
        texts = list(self._recipe.texts.values())
        if text := passes.rules.get("text"):
            texts.append(text)
        texts.sort()
        purpose = Purpose(names, ((settings, disabled, passes.target, details), texts))
        self._journal = Journal(self._jobs, purpose, resume)
        self._jobs = [job for job in self._jobs if job.source not in self._journal.done]
        self.summary.resumed = self.summary.files - len(self._jobs)

    def outcomes(
        self, processes: int, scheduler: str | None, on_progress: Callable[[], object] = lambda: None
    ) -> Generator[Done, None, None]:
        """Start the workers. The outcomes come in the order of the jobs, and are counted in the summary."""
        workers = start_workers(self.work, self._recipe, self.summary.files, processes, scheduler)
        return self._counted(run_jobs(workers, self._jobs, self._journal, on_progress))

    def _counted(self, outcomes: Generator[tuple[Job, Done], None, None]) -> Generator[Done, None, None]:
        with closing(outcomes):
            for job, done in outcomes:
                self.summary.changed += done.changed
                if done.failed:
                    errors = (str(message) for message in done.messages if message.severity == "error")
                    self.summary.failures.append({"file": job.source, "error": next(errors, "")})
                yield done

    def finish(self) -> None:
        if self._journal:
            self._journal.finish(failed=bool(self.summary.failures))
