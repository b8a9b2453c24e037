"""Gives a number to each edit that the rules of a pass ask for in one round. Such a numbered edit is called a request.

The editor's own rules, in rules/edit, refer to an edit by that number. When one cannot be applied, the number leads
back to the rule that asked for it and to its place in the IR, for the error message.
"""

from __future__ import annotations

import bisect
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, NoReturn, TypeVar

from ...engine import Error, Span
from ..errors import Malformed
from ..facts import PLACES, Facts
from ..index import FUNCTION_SHIFT, counting, virtual
from ..relations import Columns
from ..tokens import TokenTrait
from .actions import GLOBAL_ACTIONS, ActingRule, Firings

T = TypeVar("T")

_COMPARED_FAULTS = 1000
"""Of so many faults, the one that comes first in the file is reported."""


class HeadRequests(NamedTuple):
    """The requests of one head of a rule. `owner` is the position of that rule's firings."""

    rule: ActingRule
    owner: int
    name: str
    kinds: Sequence[str]
    columns: Sequence[Sequence[Any]]
    requests: range


class Requests:
    """Those of a higher priority have lower numbers."""

    def __init__(self, facts: Facts, firings: Iterable[Firings]) -> None:
        self.facts = facts
        self.firings = sorted(firings, key=lambda each: (-each.rule.priority, each.rule.place))
        self.batches: list[HeadRequests] = []
        self.of_action: dict[str, list[HeadRequests]] = defaultdict(list)
        self.count = 0
        for owner, each in enumerate(self.firings):
            for head in (head for head in each.heads if head.name not in GLOBAL_ACTIONS):
                requests = range(self.count, self.count + each.size())
                self.batches.append(batch := HeadRequests(each.rule, owner, *head, requests))
                self.of_action[head.name].append(batch)
                self.count = requests.stop
        self.firsts = array("q", [batch.requests.start for batch in self.batches])

        self.homes: dict[int, int] = {}
        """For each new block, an existing one that it goes beside."""
        self.functions = array("q")
        """The function that each request edits, once `locate` has run."""

    def batch(self, request: int) -> HeadRequests:
        return self.batches[bisect.bisect(self.firsts, request) - 1]

    def firing(self, request: int) -> tuple[int, int]:
        """The position of its rule's firings, and its row there."""
        batch = self.batch(request)
        return batch.owner, request - batch.requests.start

    def columns(self, action: str) -> list[Any]:
        """The number of each request for an action, and then its arguments."""
        joined: list[Any] = []
        for batch in self.of_action.get(action, ()):
            own = [counting(batch.requests.start, batch.requests.stop, "q"), *batch.columns]
            joined = [old + new for old, new in zip(joined, own, strict=True)] if joined else own
        return joined

    def rows(self, action: str) -> list[Any]:
        return list(zip(*self.columns(action), strict=True))

    def head_requests(self) -> Columns:
        rows = ((each.owner, each.rule.priority, each.requests.start, each.requests.stop) for each in self.batches)
        return list(zip(*rows, strict=True))

    def without(self, overruled: Iterable[int]) -> Requests:
        """The requests of the firings that make none of these."""
        kept = [[True] * each.size() for each in self.firings]
        for request in overruled:
            batch = self.batch(request)
            kept[batch.owner][request - batch.requests.start] = False
        return Requests(
            self.facts, (each.only(rows) for each, rows in zip(self.firings, kept, strict=True) if any(rows))
        )

    # Functions

    def locate(self) -> None:
        """Find each request's function, and make sure that all its arguments are in that."""
        for batch in self.batches:
            if batch.kinds[0] == "Reg" and min(batch.columns[0]) < virtual(0, 0):
                raise Error.at(batch.rule.place, f"{batch.name} takes a virtual register or a value that exists")
            self.functions += self._functions_of(batch.kinds[0], batch.columns[0])
        for batch in self.batches:
            for kind, column in list(zip(batch.kinds, batch.columns, strict=True))[1:]:
                if kind in PLACES:
                    self.blaming(batch.requests, self.require_within, kind, column, self.functions_in(batch))

    def functions_in(self, batch: HeadRequests) -> array[int]:
        return self.functions[batch.requests.start : batch.requests.stop]

    def _functions_of(self, kind: str, values: Sequence[int]) -> array[int]:
        if kind == "Reg":
            kind, values = "Function", [(register >> FUNCTION_SHIFT) - 1 for register in values]
        if kind == "Block" and values and min(values) < 0:
            values = [self._home(block) for block in values]
        return self.facts.functions_of(kind, values if isinstance(values, array) else array("q", values))

    def _home(self, block: int) -> int:
        if block < 0 and block not in self.homes:
            raise LookupError("a new block that no action makes and places")
        return self.homes.get(block, block)

    def require_within(self, kind: str, values: Sequence[int], functions: Sequence[int]) -> None:
        if kind == "Block" and any(block < 0 and block not in self.homes for block in values):
            raise Malformed("no action in this round makes the new block that this one uses")
        owners = self._functions_of(kind, values)
        if owners != array("q", functions):
            stranger = next(
                value for value, own, wanted in zip(values, owners, functions, strict=True) if own != wanted
            )
            name = self.facts.spell(kind, stranger) if stranger >= 0 else "the new block"
            raise Malformed(f"{name} belongs to another function")

    # Errors

    def place(self, request: int) -> Span:
        batch = self.batch(request)
        kind, subject = batch.kinds[0], batch.columns[0][request - batch.requests.start]
        if kind == "Reg":
            named = self.facts.select(TokenTrait.VIRTUAL, among=array("q", [subject])).instruction
            kind, subject = ("Instr", named[0]) if named else ("Function", self._functions_of(kind, [subject])[0])
        return self.facts.place(kind, self._home(subject) if kind == "Block" else subject)

    def earliest(self, faults: Iterable[tuple[int, T]]) -> tuple[int, T]:
        """Of some faults, each with its request, the one to report."""
        return min(sorted(faults)[:_COMPARED_FAULTS], key=lambda fault: (self.place(fault[0]), fault[1]))

    def refuse(self, request: int, cause: str) -> NoReturn:
        batch = self.batch(request)
        raise refusal(batch.rule, batch.name, self.place(request), cause) from None

    def refuse_any(self, refusals: Sequence[tuple[int, str]]) -> None:
        if refusals:
            self.refuse(*self.earliest(refusals))

    def blaming(self, requests: Sequence[int], work: Callable[..., T], *arguments: Any) -> T:
        """Do some work on whole columns. If that fails, it is done again row by row, to find the request at fault."""
        try:
            return work(*arguments)
        except Malformed:
            refusals: list[tuple[int, str]] = []
            for row, request in enumerate(requests):
                try:
                    work(*(each[row : row + 1] if isinstance(each, array | list) else each for each in arguments))
                except Malformed as error:
                    refusals.append((request, error.message))
                if len(refusals) == _COMPARED_FAULTS:
                    break
            self.refuse_any(refusals)
            raise


def refusal(rule: ActingRule, action: str, place: Span, cause: str) -> Error:
    return Error.at(place, f"{action} by {rule} cannot be applied: {cause}", (rule.place, "the rule"))
