"""Remembers what a pass has done to each instruction, so that its result can be compared with its input.

An edit replaces a line of text with new lines, so the text alone does not tell which old instruction a new one stands
for. The editor records that here through all the rounds of a pass. mir/review.py reads the record to tell written,
changed and moved instructions apart, and to name the rule that is to blame for a fault.
"""

from __future__ import annotations

import bisect
from array import array
from collections.abc import Sequence

from ...engine import kernel
from ..index import counting
from ..lines import Added, Lines
from .actions import ActingRule
from .requests import Requests

NOBODY = -1


class History:
    """An instruction keeps its identity when it is edited, and hands it on to all those that replace it.

    The identity is the number of the first line that stood for it. The columns have a row for each line.
    """

    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self.first_line = len(lines)
        """The lines from this one on are the pass's own."""
        self.identity = counting(0, len(lines))
        self.template = array("i", [NOBODY]) * len(lines)
        """The position among `templates` of the one that has given the line."""
        self.templates: list[str] = []
        self.cause = array("i", [NOBODY]) * len(lines)
        """By identity: the last request that has touched the instruction. Requests are counted through all rounds."""
        self.has_moved = array("B", [0]) * len(lines)
        """By identity."""
        self.anchors: set[tuple[int, int]] = set()
        """A function's scope and a line, for each instruction that another has been moved beside."""
        self.relisted: set[tuple[int, str]] = set()
        """A function's scope and a register, for each live-in that a rule has added or removed."""

        self._first_request = self._request_count = 0
        self._batch_starts: list[int] = []
        self._batches: list[tuple[ActingRule, str]] = []

    def begin_round(self, requests: Requests) -> None:
        self._first_request = self._request_count
        self._request_count += requests.count
        self._batch_starts += [self._first_request + first for first in requests.firsts]
        self._batches += [(batch.rule, batch.name) for batch in requests.batches]

    def catch_up(self) -> None:
        """Give the columns a row for each line that has been added."""
        known, count = len(self.identity), len(self._lines)
        if known < count:
            self.identity += counting(known, count)
            self.template += array("i", [NOBODY]) * (count - known)
            self.cause += array("i", [NOBODY]) * (count - known)
            self.has_moved += array("B", [0]) * (count - known)

    def note_successors(self, originals: Sequence[int], added: Added) -> None:
        """Each run of new lines stands for an original, unless that is `NOBODY`."""
        self.catch_up()
        _hand_on(self.identity, self.template, array("q", originals), *added)

    def note_templates(self, templates: list[str], added: Added) -> None:
        self.catch_up()
        _number_runs(self.template, len(self.templates), *added)
        self.templates += templates

    def note_causes(self, requests: Sequence[int], runs: Added) -> None:
        self.catch_up()
        _blame_runs(self.identity, self.cause, self._first_request, array("q", requests), *runs)

    def note_cause(self, request: int, line: int) -> None:
        self.catch_up()
        self.cause[self.identity[line]] = self._first_request + request

    def note_copy(self, original: int, copy: int) -> None:
        self.catch_up()
        self.identity[copy], self.template[copy] = self.identity[original], self.template[original]

    def note_move(self, request: int, line: int) -> None:
        self.note_cause(request, line)
        self.has_moved[self.identity[line]] = True

    def request_of(self, line: int) -> int:
        """The request of this round that has touched a line. It is negative if there is none."""
        self.catch_up()
        return self.cause[self.identity[line]] - self._first_request

    def culprit(self, identity: int) -> tuple[ActingRule, str] | None:
        """The rule and the action that have last touched an instruction."""
        if identity < 0 or self.cause[identity] == NOBODY:
            return None
        return self._batches[bisect.bisect(self._batch_starts, self.cause[identity]) - 1]


def single_runs(lines: Sequence[int]) -> Added:
    return Added(array("q", lines), array("q", [line + 1 for line in lines]))


@kernel
def _hand_on(
    identity: array[int], template: array[int], originals: array[int], firsts: array[int], ends: array[int]
) -> None:
    for run in range(len(originals)):
        if originals[run] != NOBODY:
            for line in range(firsts[run], ends[run]):
                identity[line] = identity[originals[run]]
                template[line] = template[originals[run]]


@kernel
def _number_runs(numbers: array[int], first_number: int, firsts: array[int], ends: array[int]) -> None:
    for run in range(len(firsts)):
        for line in range(firsts[run], ends[run]):
            numbers[line] = first_number + run


@kernel
def _blame_runs(
    identity: array[int], cause: array[int], offset: int, requests: array[int], firsts: array[int], ends: array[int]
) -> None:
    for run in range(len(firsts)):
        for line in range(firsts[run], ends[run]):
            cause[identity[line]] = offset + requests[run]
