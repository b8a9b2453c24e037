"""Defines `Verdict`, in which `mirlog validate` says whether the two versions of a function agree, and words it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ..engine import plural


class Verdict(NamedTuple):
    """The result of running a function before and after a change, on the same inputs.

    `runs` counts the inputs on which the two versions could be compared. `cut_off` of those were stopped at the step
    limit, and compared only that far. `changed` counts the instructions that the versions do not share, and `reached`
    those of them that some compared run executed with an active lane.

    `reason` is the first observation that differs, or why the outcome is unknown. The rest is only for a difference:
    the `input` that shows it, the instruction at which it was `observed`, the `changes` that ran last before the
    versions behaved differently, and the `firings`, or applications of rules, that made those changes.
    """

    file: str
    line: int
    function: str
    outcome: Literal["agrees", "differs", "unknown"]
    reason: str = ""
    runs: int = 0
    cut_off: int = 0
    reached: int = 0
    changed: int = 0
    input: Sequence[str] = ()
    observed: str = ""
    changes: Sequence[str] = ()
    firings: Sequence[str] = ()

    def __str__(self) -> str:
        heading = f"{self.file}:{self.line}: @{self.function} {self.outcome}"
        if self.outcome == "agrees":
            cut_off = f" ({self.cut_off} cut off)" if self.cut_off else ""
            coverage = f"reached {self.reached} of {plural(self.changed, 'changed instruction')}"
            return f"{heading}: {plural(self.runs, 'run')}{cut_off} {coverage if self.changed else 'of the same code'}"
        details = [("observed", self.observed)] if self.observed else []
        details += [("change", change) for change in self.changes]
        details += [("firing", firing) for firing in self.firings]
        details += [("input", value) for value in self.input]
        return "\n".join([f"{heading}: {self.reason}", *(f"  {f'{name}:':9} {text}" for name, text in details)])
