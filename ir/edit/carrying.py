"""Carries flags, memory operands and the like over from a replaced instruction to those that replace it.

So a rule need not repeat them in its template, which is the text that it gives for the new instructions. drafting.py
calls this module, which has rules/edit/carrying.dl decide what goes where, and writes that into the new lines.

The names are those of inheritance. The replaced instruction is the donor, and each line of the template that replaces
it is an heir. A bequest is one thing to hand on, such as a flag, a memory operand or an annotation. An heir's traits,
such as "load" or "same opcode", decide which bequests it gets. To endow an heir is to write those into its text.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from ..lines import Lines, Unreadable
from .deciding import Decision
from .evaluation import as_columns
from .line_edits import Run

if TYPE_CHECKING:
    from .writer import Writer


class Bequest(NamedTuple):
    """The kind says who gets it. The sort says where in an instruction the text goes."""

    kind: str
    sort: str
    text: str


class Replacement(NamedTuple):
    """The donor is the old line, less what other actions have dropped from it on purpose."""

    request: int
    instruction: int
    donor: int
    heirs: Run


class Estate(ABC):
    """What instructions of one format can hand on."""

    @abstractmethod
    def may_bequeath(self, line: int) -> bool:
        """A quick test, which spares most instructions the others."""

    @abstractmethod
    def is_rebuilt(self, donor: int, heir: int) -> bool:
        """Whether a line with the donor's operands says nothing that the donor does not."""

    @abstractmethod
    def bequests(self, donor: int, heirs: range) -> Iterable[Bequest]:
        """Those that the template has not written itself."""

    @abstractmethod
    def traits(self, donor: int, heir: int) -> Iterable[str]:
        """What the heir is, and has in common with the donor. `heir` in rules/edit/carrying.dl lists the traits."""

    @abstractmethod
    def endowed(self, donor: int, heir: int, bequests: list[tuple[Bequest, bool]]) -> str:
        """The heir's text with some bequests, each with whether it is exact."""


def carry_over(decision: Decision, writer: Writer, replacements: Iterable[Replacement]) -> dict[int, Run]:
    """Gives the new lines for each instruction whose heirs have changed."""
    lines, estate = writer.lines, writer.estate
    runs: dict[int, Run] = {}
    items: list[Bequest] = []
    bequests, heirs, endowing = [], [], []
    for each in replacements:
        request, instruction, donor, (first, end) = each
        if end == first + 1 and _have_same_operands(lines, donor, first) and estate.is_rebuilt(donor, first):
            (copy,) = lines.duplicate([donor])
            lines.marks[copy] = lines.marks[first]
            writer.history.note_copy(donor, copy)
            runs[instruction] = copy, copy + 1
        elif estate.may_bequeath(donor) and (own := list(estate.bequests(donor, range(first, end)))):
            bequests += [(request, item, one.kind, one.text) for item, one in enumerate(own, len(items))]
            items += own
            heirs += [(request, line, trait) for line in range(first, end) for trait in estate.traits(donor, line)]
            endowing.append(each)
    if not endowing:
        return runs

    decision.suppliers |= {"bequest": lambda: as_columns(bequests), "heir": lambda: as_columns(heirs)}
    decision.requests.refuse_any(decision.rows("disinherits"))
    inherited: dict[int, list[tuple[Bequest, bool]]] = defaultdict(list)
    for line, item, is_exact in sorted(decision.rows("inherits")):
        inherited[line].append((items[item], bool(is_exact)))
    texts: list[str] = []
    originals, functions, requests = [], [], []
    for request, instruction, donor, run in endowing:
        # The lines of a run follow each other, so all of them are written again.
        runs[instruction] = len(lines) + len(texts), len(lines) + len(texts) + run[1] - run[0]
        for line in range(*run):
            originals.append(line)
            texts.append(estate.endowed(donor, line, inherited[line]) if line in inherited else lines.part(line))
            functions.append(decision.inputs.function("Instr", instruction))
            requests.append(request)
    try:
        writer.rewrite(originals, texts, functions)
    except Unreadable as error:
        decision.requests.refuse(requests[error.position], error.message)
    return runs


def _have_same_operands(lines: Lines, donor: int, heir: int) -> bool:
    """A first test. The donor may have more implicit ones."""
    if lines.heads[lines.head[donor]].opcode != lines.heads[lines.head[heir]].opcode:
        return False
    pairs = zip(lines.operands(donor), lines.operands(heir), strict=False)
    return all(lines.code[old] == lines.code[new] for old, new in pairs if lines.tokens[lines.token[new]].is_named)
