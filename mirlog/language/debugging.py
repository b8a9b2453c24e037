"""Finds whether some rules mention debug instructions, such as DBG_VALUE.

api/evaluation.py hides those instructions from a pass or a check that does not, so that its result is the same with and
without `-g`.
"""

import re

from ..engine import Clause, Op, TypedProgram, walk
from ..rules import LIBRARY

_RELATIONS = ("registers.operands::debug_use", "ir.instructions::debug_record")
_WORD = re.compile(r"debug(-use)?|(DBG|#?dbg_|@?llvm\.dbg).*")


def asks_for_debug(draft: TypedProgram) -> bool:
    return any(_asks(clause) for clause in draft.clauses if not clause.span.file.startswith(str(LIBRARY)))


def _asks(clause: Clause) -> bool:
    """`!is(I, "debug")` only steps over them, so it needs none."""
    goals = list(walk(clause.body))
    negations = (goal.body for goal in goals if goal.op is Op.NONE)
    ruled_out = {atom.args[1] for body in negations for atom in body if atom.name == "ir.instructions::is"}
    strings = (goal for goal in goals if (goal.op, goal.name) == (Op.CONST, "symbol"))
    if any(_WORD.fullmatch(str(goal.value)) and goal.args[0] not in ruled_out for goal in strings):
        return True
    return any(goal.name in _RELATIONS for goal in goals)
