"""What validation says of one function."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ..engine import plural


class Verdict(NamedTuple):
    """`reached` counts the `changed` instructions, of both versions, that some compared run executed with a lane.

    `reason` is the first observation that differs, or why the outcome is unknown. The rest is for a difference:
    its `input`, where it was `observed`, the `changes` that ran last before the versions parted, and their `firings`.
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
        details = [
            *(("observed", self.observed),) * bool(self.observed),
            *(("change", change) for change in self.changes),
            *(("firing", firing) for firing in self.firings),
            *(("input", value) for value in self.input),
        ]
        return "\n".join([f"{heading}: {self.reason}", *(f"  {f'{name}:':9} {text}" for name, text in details)])
