"""Finds whether a pass can read kill and dead flags, live-in lists or the headers of bundles.

An edit of MIR can make those false, and the editor mends them. It does so after every round only for a pass that can
read them, and otherwise waits for the end of the pass.
"""

from collections import defaultdict
from collections.abc import Iterator

from ..engine import Clause, Goal, Op, TypedProgram, walk
from ..rules import LIBRARY

_LIVE_INS = "registers.operands::listed_live_in"


def derived_reads(draft: TypedProgram) -> frozenset[str]:
    """Some of "liveness", for flags and live-ins, and "headers", which any rule may read where there are bundles.

    A shipped pass has none. Like its model in LLVM, it keeps true what its own phases read.
    """
    own = [clause for clause in draft.clauses if not clause.span.file.startswith(str(LIBRARY))]
    if any(goal.name == _LIVE_INS or goal.value in ("killed", "dead") for goal in _reached_goals(draft, own)):
        return frozenset(("liveness", "headers"))
    return frozenset(["headers"] if own else [])


def _reached_goals(draft: TypedProgram, start: list[Clause]) -> Iterator[Goal]:
    unseen: dict[str, list[Clause]] = defaultdict(list)
    for clause in draft.clauses:
        unseen[clause.head.name].append(clause)
    pending = list(start)
    while pending:
        for goal in walk(pending.pop().body):
            yield goal
            if goal.op is Op.SCAN:
                pending += unseen.pop(goal.name, ())
