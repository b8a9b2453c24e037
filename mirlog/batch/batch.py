"""The public class `Batch`, which rewrites or compiles many files from Python. Like the commands, it uses run.py."""

import functools
import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Any

from ..api import STDIN, rule_names
from ..engine import DEFAULT_LIMITS, Limits, StrPath
from ..language import Settings, spelt
from ..workbench import Watch
from .planning import mark_output, plan
from .run import BatchRun, Summary
from .works import Compiling, Passes, RewriteWork


class Batch:
    """Passes that go over many files and write their results, as `mirlog rewrite` and `mirlog compile` do.

    It works on up to `jobs` files at once, or on the Dask cluster of a `scheduler`. A file that fails raises nothing:
    it is among the `failures` of the summary. With `resume=None`, a run goes on with one that was interrupted. True
    also skips what a finished run has done, and False skips nothing.
    """

    def __init__(
        self,
        *passes: StrPath | Sequence[StrPath],
        text: str | None = None,
        disable: Iterable[str] = (),
        settings: Settings | None = None,
        limits: Limits = DEFAULT_LIMITS,
        jobs: int = 1,
        scheduler: str | None = None,
        llc: str = "",
        llc_args: Sequence[str] = (),
        mcpu: str = "",
        mattr: str = "",
        mtriple: str = "",
    ) -> None:
        if jobs < 1:
            raise ValueError(f"jobs is {jobs}, but must be at least 1")
        disabled = (disable,) if isinstance(disable, str) else tuple(disable)
        rules = {"text": text, "disable": disabled, "settings": dict(spelt(settings)), "limits": limits}
        target = {"mcpu": mcpu, "mattr": mattr, "mtriple": mtriple}
        names = [os.fspath(name) for name in rule_names(passes)]
        self._passes = Passes(names, rules, target, Watch(trace=False, stats=False, profile=False), diff=False)
        self._processes = jobs
        self._scheduler = scheduler
        self._llc = (llc, list(llc_args))

    def rewrite(
        self,
        inputs: StrPath | Iterable[StrPath],
        output: StrPath | None = None,
        *,
        in_place: bool = False,
        verify: bool = False,
        resume: bool | None = None,
    ) -> Summary:
        """`output` is a file, or a folder that mirrors the inputs. `verify` writes only what llc's verifier accepts."""
        if in_place == (output is not None):
            raise ValueError("give either an output or in_place=True")
        paths = _paths(inputs)
        destination = None if output is None else _output(output)
        verifier = self._llc if verify else None
        jobs = plan(paths, destination, in_place)
        run = BatchRun(functools.partial(RewriteWork, self._passes, verifier), paths, jobs, reports=())
        mark_output(paths, destination, jobs)  # So that a later run does not take the outputs for inputs.
        return self._carry_out(run, details=verifier, resume=resume)

    def compile(
        self,
        inputs: StrPath | Iterable[StrPath],
        output: StrPath,
        *,
        point: tuple[str, str],
        filetype: str | None = None,
        resume: bool | None = None,
    ) -> Summary:
        """`point` is "before", "after" or "instead-of", with the name of one of llc's passes.

        `filetype` is "asm" or "obj". The default is "obj" if the output's name ends in .o.
        """
        from ..llvm import Point

        paths = _paths(inputs)
        destination = _output(output)
        where = Point(*point)
        filetype = filetype or ("obj" if destination.endswith(".o") else "asm")
        if filetype not in ("asm", "obj"):
            raise ValueError(f"filetype is {filetype!r}, but must be asm or obj")
        if where.side not in ("before", "after", "instead-of"):
            raise ValueError(f"the point's side is {where.side!r}, but must be before, after or instead-of")
        jobs = plan(paths, destination, suffix=".o" if filetype == "obj" else ".s")
        work = functools.partial(Compiling, self._passes, self._llc, where, filetype)
        run = BatchRun(work, paths, jobs, reports=())
        return self._carry_out(run, details=(self._llc, [where], filetype), resume=resume)

    def _carry_out(self, run: BatchRun[Any], details: object, resume: bool | None) -> Summary:
        """`details` has the further options that decide the results. A run is resumed only if they are the same."""
        run.keep_journal(self._passes, details, resume)
        run.summary.messages += run.work.warnings
        with closing(run.outcomes(self._processes, self._scheduler)) as outcomes:
            for done in outcomes:
                run.summary.messages += done.messages
                if not done.failed:
                    run.summary.firings.update(done.result.firings)
        run.finish()
        return run.summary


def _paths(inputs: StrPath | Iterable[StrPath]) -> list[str]:
    listed = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    paths = [os.fspath(each) for each in listed]
    if not paths:
        raise ValueError("a batch needs at least one input")
    return paths


def _output(output: StrPath) -> str:
    if os.fspath(output) in ("", STDIN):
        raise ValueError("the output of a batch must be a file or a folder")
    return os.fspath(output)
