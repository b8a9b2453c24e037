"""Rewrites the debug records of LLVM IR, such as `#dbg_value`, that name a value which a pass has erased.

Such a record would make the module invalid, so finishing.py calls this at the end of the pass. Where
rules/edit/salvage.dl can describe the erased value by one that is still there, the record gets that value and the DWARF
operations that lead from it, as with LLVM's `salvageDebugInfo`. Otherwise it gets `poison`.
"""

from __future__ import annotations

import re
from collections import defaultdict
from typing import NamedTuple

from ...lines import Lines
from ..evaluation import EditEvaluation
from ..finishing import Finishing
from ..rewriting import Rewriting

_EXPRESSION = "!DIExpression("
_STACK_VALUE, _FRAGMENT = "DW_OP_stack_value", "DW_OP_LLVM_fragment"


class _Salvage(NamedTuple):
    """The erased value follows from this one by some operations of DWARF."""

    type: str
    value: str
    operations: str


def mend_records(finishing: Finishing, rewriting: Rewriting) -> None:
    if not (orphaned := finishing.rows("orphaned")):
        return
    facts, salvages = finishing.inputs, _salvages(finishing, [register for _, _, register in orphaned])
    records: dict[int, dict[int, _Salvage | None]] = defaultdict(dict)
    for instruction, operand, register in orphaned:
        records[instruction][operand - facts.index.first_operand[instruction]] = salvages.get(register)
    for instruction, operands in records.items():
        text = _mended(facts.parts[0].lines, facts.index.line(instruction), operands)
        rewriting.replace(facts.index.position[instruction], text)


def _salvages(finishing: Finishing, orphans: list[int]) -> dict[int, _Salvage]:
    former, found = finishing.former_inputs, {}
    lines = former.parts[0].lines
    given = {"orphan": lambda: [orphans], "outdated": finishing.suppliers["lost_a_definition"]}
    with EditEvaluation(finishing.rules.other("salvage"), former, given) as evaluation:
        for register, operand, type, operations in evaluation.rows("salvaged"):
            instruction, index = former.parent("Operand", operand)
            line = former.index.line(instruction)
            found[register] = _Salvage(type, lines.operand_text(line, lines.first_operand[line] + index), operations)
    return found


def _mended(lines: Lines, line: int, orphans: dict[int, _Salvage | None]) -> str:
    """A value belongs to the next expression. A #dbg_assign has two, of which the second is for an address."""
    texts = [lines.operand_text(line, row) for row in lines.operands(line)]
    expressions = [index for index, text in enumerate(texts) if text.startswith(_EXPRESSION)]
    whole, new, types = lines.part(line), dict(enumerate(texts)), {}
    for index, salvage in orphans.items():
        own = next((each for each in expressions if each > index), None)
        new[index] = salvage.value if salvage and own else "poison"
        if salvage and own:
            is_value = own == expressions[0] and not re.search(r"dbg[._]declare", whole)
            position = sum(not text.startswith(("!", "@llvm.dbg")) for text in texts[:index])
            new[own] = _with_operations(new[own], salvage.operations, position, is_value)
            types[index] = salvage.type

    parts: list[str] = []
    done = 0
    for index, row in enumerate(lines.operands(line)):
        gap = lines.part(line, done, lines.operand_start[row])
        parts += _with_type(gap, types[index]) if index in types else gap, new[index]
        done = lines.operand_end[row]
    return "".join(parts) + lines.part(line, done)


def _with_type(gap: str, type: str) -> str:
    """The text ahead of an operand ends in its type."""
    return re.sub(r"(?:<[^<>]*>|\w+(?:\s+addrspace\s*\(\d+\))?)\s*\Z", f"{type} ", gap)


def _with_operations(expression: str, operations: str, position: int, is_value: bool) -> str:
    """They come first, or in a list of values behind each mention of the one at this position."""
    if not operations:
        return expression
    body = "".join(f"{word.strip()}, " for word in expression[len(_EXPRESSION) : -1].split(",") if word.strip())
    argument = f"DW_OP_LLVM_arg, {position}, "
    body = body.replace(argument, argument + operations) if "DW_OP_LLVM_arg" in body else operations + body
    if is_value and _STACK_VALUE not in body:
        ahead, fragment, rest = body.partition(_FRAGMENT)
        body = f"{ahead}{_STACK_VALUE}, {fragment}{rest}"
    return f"{_EXPRESSION}{body.removesuffix(', ')})"
