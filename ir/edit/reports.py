"""Turns what rules report into findings, each with a severity, a message and a place in the input file.

A rule of a check or a pass gives an error, a warning or a note with `report`, `report_block` or `report_function`.
These change nothing in the IR, and name their subject only by its number. So editor.py and mirlog/api call `findings`
to get the line that the user is shown.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from ...engine import Error
from ..facts import Facts
from .actions import REPORTS, Finding, Firings

_SEVERITIES = ("error", "warning", "note")


def findings(facts: Facts, firings: list[Firings], homes: Mapping[int, int] | None = None) -> list[Finding]:
    """A report on a new block is placed at its home."""
    with naming_nothing(firings):
        return sorted(set(_findings(facts, firings, homes or {})))


def _findings(facts: Facts, firings: Iterable[Firings], homes: Mapping[int, int]) -> Iterator[Finding]:
    for rule, heads, _ in firings:
        for name, kinds, columns in heads:
            for subject, severity, message in zip(*columns, strict=True) if name in REPORTS else ():
                if severity not in _SEVERITIES:
                    raise Error.at(rule.place, f"a severity is {', '.join(_SEVERITIES)}, not '{severity}'")
                place = facts.place(kinds[0], homes.get(subject, subject))
                origin = _origin(facts, subject) if kinds[0] == "Instr" else ""
                yield Finding(place, severity, message + origin, rule.name)


def _origin(facts: Facts, instruction: int) -> str:
    """What a message adds where there is debug information."""
    location = facts.function("Instr", instruction).lines.source_location(facts.index.line(instruction))
    return f" (from {location})" if location else ""


@contextmanager
def naming_nothing(firings: list[Firings]) -> Iterator[None]:
    """Arithmetic or a cast in a rule can make a number that stands for nothing, or a key that holds itself."""
    try:
        yield
    except (LookupError, RecursionError) as error:
        raise Error.at(firings[0].rule.place, f"an action of this pass names nothing in the IR: {error}") from None
