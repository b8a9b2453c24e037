"""Does the work of `mirlog validate` on one file, which is to look for functions whose behaviour has changed.

The new version is either a second file, or what some passes make of the first. The workers of mirlog.batch call these
classes for each file, and `mirlog reduce --differs` uses one to keep a difference while it shrinks a file.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..api import Pipeline, decode_module, read
from ..batch import Done, Job
from ..engine import Diagnostic, Error, Span
from ..ir import Module
from ..llvm import split_passes
from .validator import Validator, changed_functions
from .verdicts import Verdict

if TYPE_CHECKING:
    from ..llvm import Choice


class ValidateOptions(NamedTuple):
    """`rules` are the keywords of `Pipeline`. `printed` has the outcomes whose verdicts are printed."""

    rules: Mapping[str, Any]
    target: Mapping[str, str]
    models: Sequence[Path] = ()
    seed: int = 0
    effort: float = 1.0
    printed: Sequence[str] = ()


class _Validating(ABC):
    def __init__(self, options: ValidateOptions) -> None:
        self._options = options
        self._validator = Validator(
            *options.models, seed=options.seed, effort=options.effort, limits=options.rules["limits"]
        )
        self.warnings = self._validator.warnings

    @abstractmethod
    def __call__(self, job: Job) -> Done:
        """The result has the verdicts."""

    def _done(self, verdicts: list[Verdict], messages: Sequence[Diagnostic] = ()) -> Done:
        lines = "".join(f"{each}\n" for each in verdicts if each.outcome in self._options.printed)
        return Done(lines.encode(errors="surrogateescape"), messages=messages, changed=bool(verdicts), result=verdicts)


class ValidatingFiles(_Validating):
    """The job is the old version, and `after` the path of the new one."""

    def __init__(self, after: str, options: ValidateOptions) -> None:
        super().__init__(options)
        self._after = after

    def __call__(self, job: Job) -> Done:
        before = decode_module(job.load(), job.source, **self._options.target)
        return self._done(self._validator.compare(before, read(self._after, **self._options.target)))


class ValidatingPasses(_Validating):
    """A name that starts with `llc:` or `opt:` is one of LLVM's passes. Those come before or after the rules."""

    def __init__(self, names: Sequence[str], llc: Choice, options: ValidateOptions) -> None:
        super().__init__(options)
        self._first, ours, self._last = split_passes(names)
        self._pipeline = Pipeline(*ours, **options.rules)
        self.warnings = self.warnings + self._pipeline.warnings
        self._tools = None
        if self._first or self._last:
            from ..llvm import Tools

            self._tools = Tools(llc, options.target)

    def __call__(self, job: Job) -> Done:
        return self._done(*self._verdicts(decode_module(job.load(), job.source, **self._options.target), blame=True))

    def _verdicts(self, before: Module, blame: bool) -> tuple[list[Verdict], list[Diagnostic]]:
        """With `blame`, a difference names the rule firings behind it, unless LLVM's passes have run too."""
        tools = self._tools
        rewrite = self._pipeline.run(tools.run_passes(before, self._first) if tools and self._first else before)
        if not tools:
            made_by = self._pipeline if blame else None
            return self._validator.compare(before, rewrite.module, made_by=made_by), rewrite.reports
        after = tools.run_passes(rewrite.module, self._last)
        # LLVM spells every function anew, so those that have changed are told by its spelling of the input.
        changed = changed_functions(tools.run_passes(before, []), after)
        return self._validator.compare(before, after, only=changed), rewrite.reports

    def test_of_difference(self, module: Module, match: str) -> Callable[[Module], bool]:
        """A test of whether a module still has the first function that differs here, with `match` in its verdict."""
        differing = (each for each in self._verdicts(module, blame=True)[0] if each.outcome == "differs")
        if not (name := next((each.function for each in differing if match in str(each)), None)):
            raise Error.at(
                Span(module.file), f"there is no difference{f' with {match!r} in it' if match else ''} to keep"
            )

        def still_differs(smaller: Module) -> bool:
            return any(
                each.function == name and each.outcome == "differs" for each in self._verdicts(smaller, blame=False)[0]
            )

        return still_differs
