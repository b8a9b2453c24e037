"""Defines what a worker of a batch does to one file, for `rewrite`, `check` and `compile`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ..api import Checker, Packing, Pipeline, decode_module, display_name, encode_module, uncompressed
from ..engine import Error, Report, Span, content_digest
from ..ir import Module
from ..workbench import Watch
from .jobs import Done, Job
from .planning import names_mir

if TYPE_CHECKING:
    from ..llvm import Choice, Point


class Checking:
    def __init__(self, checks: Sequence[str], rules: Mapping[str, Any], target: Mapping[str, str]) -> None:
        self._checker = Checker(*checks, **rules)
        self._target = target
        self.warnings = self._checker.warnings
        self.spans_files = self._checker.spans_files

    def __call__(self, job: Job) -> Done:
        return self.together([job])

    def together(self, jobs: Sequence[Job]) -> Done:
        """Check files as one program. The result is the number of findings, or None if no check fits."""
        report = Report()
        modules = []
        for job in jobs:
            with report:
                modules.append(decode_module(job.load(), job.source, **self._target))
        report.finish()
        findings = self._checker.run(modules)
        if not findings and not any(map(self._checker.checks_for, modules)):
            return Done()
        lines = "".join(f"{span}: {severity}: {message}\n" for span, message, severity, _ in findings)
        return Done(lines.encode(errors="surrogateescape"), result=sum(each.severity != "note" for each in findings))


class Passes(NamedTuple):
    """`rules` are the keywords of `Pipeline`. With `diff`, the changes are printed and nothing is written."""

    names: Sequence[str]
    rules: Mapping[str, Any]
    target: Mapping[str, str]
    watch: Watch
    diff: bool


class _Running:
    def __init__(self, passes: Passes) -> None:
        self._passes = passes
        self.pipeline = Pipeline(*passes.names, **passes.rules)
        self.warnings = self.pipeline.warnings

    def _run(self, module: Module) -> tuple[Module, Done]:
        result, tally = self._passes.watch.run(self.pipeline, module)
        output = _diff(module, result.module) if self._passes.diff and result.changed else b""
        return result.module, Done(output, messages=result.reports, changed=result.changed, result=tally)


class RewriteWork(_Running):
    """`verifier` is the llc that has to accept each result, if any."""

    def __init__(self, passes: Passes, verifier: Choice | None) -> None:
        super().__init__(passes)
        self._tools = None
        if verifier:
            from ..llvm import Tools

            self._tools = Tools(verifier, passes.target)

    def __call__(self, job: Job) -> Done:
        stored = job.load()
        module = decode_module(stored, job.source, **self._passes.target)
        result, done = self._run(module)
        if self._tools:
            try:
                self._tools.verify(result, module)
            except Error as error:
                raise Error(*done.messages, *error.diagnostics) from None
        if self._passes.diff or (job.in_place and not done.changed):
            return done
        if job.in_place:
            done = done._replace(replaces=content_digest(stored))
        found = Packing.of(stored)
        wanted = found if job.in_place else Packing.named(job.target or "")
        return _delivered(done, job, stored if not done.changed and wanted == found else encode_module(result, wanted))


class Compiling(_Running):
    def __init__(self, passes: Passes, llc: Choice, point: Point, filetype: str) -> None:
        from ..llvm import Splice, Tools

        super().__init__(passes)
        self._splice = Splice(Tools(llc, passes.target), point)
        self._filetype = filetype

    def __call__(self, job: Job) -> Done:
        name = display_name(job.source)
        if names_mir(name):
            raise Error.at(Span(name), "compile starts from LLVM IR; for MIR, run `mirlog rewrite` and then llc")
        stopped = self._splice.stop(uncompressed(job.load(), name), name)
        try:
            result, done = self._run(stopped.module)
            if self._passes.diff:
                return done._replace(log=stopped.log)
            code, later_log = self._splice.resume(stopped, result, self._filetype)
        except Error as error:
            raise stopped.explained(error) from None
        done = done._replace(log=stopped.log + later_log)
        return _delivered(done, job, Packing.named(job.target or "").compressed(code))


def _delivered(done: Done, job: Job, data: bytes) -> Done:
    return done._replace(content=data) if job.target else done._replace(output=data)


def _diff(old: Module, new: Module) -> bytes:
    from ..api import unified_diff

    return unified_diff(old.file, old.text(), new.text()).encode(errors="surrogateescape")
