"""Decides which of a target's opcodes and registers must be loaded for a query, a check or a pass.

Rules read LLVM's descriptions of those through relations such as `opcode_property`. AMDGPU alone has 47,000 opcodes and
21,000 registers, so loading them all is slow. Most rules look up only those that they find in the IR or spell out, and
only those are loaded for them. A rule that searches the target's table itself needs all of it:

    opcode(I, Name), opcode_property(Name, "may_load")    needs only the opcodes in the IR
    opcode_property(Name, "may_load")                     needs every opcode

dialect.py calls `table_needs` when the rules are compiled. The result becomes part of `mentioned` in api/facts.py,
which tells ir/relations what rows to build.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ..engine import Clause, Goal, Op, TypedProgram, walk
from ..ir import ALL_OPCODES, ALL_REGISTERS, OTHER_FORMS
from ..rules import LIBRARY
from .reach import closure

_Column = tuple[str, int]

_OPCODE = "ir.instructions::opcode", 1
_OTHER_FORM = "ir.target::opcode_form", 2
_NAME = re.compile(r"\$\w+|[A-Z]\w*")

# The column by which each relation is looked up.
_OPCODE_KEYS = {
    **{f"ir.target::opcode_{name}": 0 for name in ("property", "arity", "operand", "operand_type", "tie", "size")},
    **{f"ir.target::opcode_{name}": 0 for name in ("early_clobber", "implicit_def", "implicit_use", "form")},
    **{f"ir.target::{name}": 1 for name in ("opcode_timing", "opcode_class", "cpu_lacks")},
    "ir.constraints::has_opcode": 1,
}
_REGISTER_KEYS = {
    **{f"ir.target::{name}": 0 for name in ("physical", "unit", "unit_lanes", "register_name", "reserved")},
    "ir.target::constant_register": 0,
    "ir.target::class_member": 1,
    "registers.operands::reg_bank": 0,
    "registers.reserved::reserved_in": 1,
    "amdgpu.register_limits::beyond_limit": 1,
    "registers.callee_saved::callee_saved": 1,
}

# These give registers that no operand need name.
_REGISTER_SOURCES = {
    *(
        f"ir.target::{name}"
        for name in ("sub_register", "super_register", "opcode_implicit_def", "opcode_implicit_use")
    ),
    "registers.operands::listed_live_in",
    "registers.callee_saved::saved_register",
}


def table_needs(draft: TypedProgram) -> list[str]:
    """The opcodes and registers that a program has as strings, and the markers for what else it needs."""
    own = [clause for clause in draft.clauses if not clause.span.file.startswith(str(LIBRARY))]
    goals = [goal for clause in own for goal in walk(clause.body)]
    needs = [goal.value for goal in goals if isinstance(goal.value, str) and _NAME.fullmatch(goal.value)]
    if any(goal.name == _OTHER_FORM[0] for clause in draft.clauses for goal in walk(clause.body)):
        needs.append(OTHER_FORMS)
    known = _columns_of_known_opcodes(own)
    if any(key not in _known_opcodes(scope, known) for key, scope in _lookups(own, _OPCODE_KEYS)):
        needs.append(ALL_OPCODES)
    is_open = any(key not in _known_registers(scope) for key, scope in _lookups(own, _REGISTER_KEYS))
    if is_open or any(goal.name in _REGISTER_SOURCES for goal in goals):
        needs.append(ALL_REGISTERS)
    return needs


def _lookups(clauses: Iterable[Clause], keys: dict[str, int]) -> Iterator[tuple[str, Sequence[Goal]]]:
    """The variable by which each atom of a table is looked up, with the goals that can bind it."""

    def within(goals: Sequence[Goal], outer: Sequence[Goal]) -> Iterator[tuple[str, Sequence[Goal]]]:
        scope = [*outer, *goals]
        for goal in goals:
            if goal.op is Op.SCAN and goal.name in keys:
                yield goal.args[keys[goal.name]], scope
            yield from within(goal.body, scope)

    return (lookup for clause in clauses for lookup in within(clause.body, ()))


def _with_equals(variables: set[str], goals: Sequence[Goal]) -> set[str]:
    return closure(variables, [set(goal.args) for goal in goals if (goal.op, goal.name) == (Op.TEST, "=")])


def _known_registers(goals: Sequence[Goal]) -> set[str]:
    """Every register starts out in the input, in a constant or in a table, so any other atom gives a known one."""
    binders = (goal for goal in goals if goal.op in (Op.SCAN, Op.CONST, Op.APPLY) and goal.name not in _REGISTER_KEYS)
    return _with_equals({arg for goal in binders for arg in goal.args}, goals)


def _known_opcodes(goals: Sequence[Goal], columns: set[_Column]) -> set[str]:
    """The variables that hold a constant, an opcode of the input, or another form of one of those."""
    atoms = [goal for goal in goals if goal.op is Op.SCAN]
    known = {goal.args[0] for goal in goals if goal.op is Op.CONST}
    known |= {arg for atom in atoms for column, arg in enumerate(atom.args) if (atom.name, column) in columns}
    return _with_equals(known, goals)


def _columns_of_known_opcodes(clauses: Sequence[Clause]) -> set[_Column]:
    """Each column of the program's own relations is taken for one, until one of its rules shows otherwise."""
    rules: dict[_Column, list[Clause]] = defaultdict(list)
    for clause in clauses:
        for column in range(len(clause.head.args)):
            rules[clause.head.name, column].append(clause)
    columns = {_OPCODE, _OTHER_FORM, *rules}

    def holds(column: _Column) -> bool:
        return all(rule.head.args[column[1]] in _known_opcodes(rule.body, columns) for rule in rules[column])

    while failed := [column for column in rules if column in columns and not holds(column)]:
        columns.difference_update(failed)
    return columns
