"""Works out whether a program's rules can act on MIR, LLVM IR or both, and whether they relate one file to another.

The first tells a caller that a pass cannot apply to an input. The second says whether files may be evaluated one at a
time, and so in parallel. This runs once, when the program is compiled, on its clauses, which are the rules in the
simplified form of engine/check/core.py.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..engine import Clause, Goal, Op, TypedProgram, walk
from ..rules import LIBRARY

_BOTH = frozenset(("mir", "ll"))
# The types of things that lie in one function.
_PLACES = {"ir.types::Function", "ir.types::Block", "ir.types::Instr", "ir.types::Operand"}
_REGISTER = "ir.types::Reg"
_GLOBAL = "ir.types::Global"
_LINKING = "ir.linking::"


class Reach(NamedTuple):
    forms: frozenset[str]
    """The forms of IR, as `function_form` has them, in which some rule with actions can fire."""
    spans_files: bool
    """Whether what the rules say of one file can depend on another."""


def reach(draft: TypedProgram) -> Reach:
    own = [clause for clause in draft.clauses if not clause.span.file.startswith(str(LIBRARY))]
    spans_files = any(_reads_globals(clause, draft) or not _is_local(clause, draft) for clause in own)
    return Reach(_forms(draft) if own else _BOTH, spans_files)


def _reads_globals(clause: Clause, draft: TypedProgram) -> bool:
    """Globals lead from one function to another, and from one file to another."""
    names = {goal.name for goal in walk(clause.body) if goal.op is Op.SCAN}
    types = {column.type for name in names for column in draft.relations[name].columns}
    return _GLOBAL in types or any(name.startswith(_LINKING) for name in names)


def _forms(draft: TypedProgram) -> frozenset[str]:
    """A rule that asks for an opcode of one form has rows only in that form, and so have the rules that need those."""
    clauses: dict[str, list[Clause]] = defaultdict(list)
    for clause in draft.clauses:
        clauses[clause.head.name].append(clause)
    # Each derived relation starts with no form, and gains those in which one of its rules can fire. A relation with a
    # `source` is an input, and may have rows in both.
    forms = {name: frozenset[str]() for name in clauses if not draft.relations[name].source}
    rules = [(clause, _opcode_forms(clause, clauses)) for clause in draft.clauses if clause.head.name in forms]
    has_grown = True
    while has_grown:
        has_grown = False
        for clause, own in rules:
            found = own.intersection(*(forms.get(goal.name, _BOTH) for goal in clause.body if goal.op is Op.SCAN))
            if not found <= forms[clause.head.name]:
                forms[clause.head.name] |= found
                has_grown = True
    acting = [forms.get(rule.firings, _BOTH) for phase in draft.schema.phases for rule in phase.rules]
    return frozenset[str]().union(*acting) or _BOTH


def _opcode_forms(clause: Clause, clauses: Mapping[str, list[Clause]]) -> frozenset[str]:
    """The opcodes of MIR start with a capital, and those of LLVM IR do not."""
    forms = _BOTH
    for goal in clause.body:
        if goal.name == "ir.instructions::opcode" and (opcodes := _values(goal.args[1], clause.body, clauses)):
            forms &= {"mir" if opcode[:1].isupper() else "ll" for opcode in opcodes}
    return forms


def _values(variable: str, goals: Sequence[Goal], clauses: Mapping[str, list[Clause]]) -> list[str]:
    """The constants that a variable must be one of, if any."""
    same = closure({variable}, [set(goal.args) for goal in goals if (goal.op, goal.name) == (Op.TEST, "=")])
    about = [goal for goal in goals if goal.args and goal.args[0] in same]
    # The checker has turned each list after `in` into a relation `in#N`, with a clause for each constant.
    options = [clause for goal in about if goal.name.startswith("in#") for clause in clauses[goal.name]]
    listed = [goal for clause in options for goal in clause.body]
    if any(each.op is not Op.CONST for each in listed):
        return []
    return [str(goal.value) for goal in (*about, *listed) if goal.op is Op.CONST]


def _is_local(clause: Clause, draft: TypedProgram) -> bool:
    """Whether all the IR that a rule reads is connected to its head by variables, and so lies in the same function."""

    def variables(atom: Goal, types: set[str]) -> set[str]:
        """The variables of an atom whose column has one of the types, or a subtype of one."""
        declared = (draft.schema.types.get(column.type) for column in draft.relations[atom.name].columns)
        return {arg for arg, type in zip(atom.args, declared, strict=True) if type and types & set(type.lineage)}

    def hangs_together(goals: Sequence[Goal], anchors: set[str]) -> bool:
        atoms = [goal for goal in goals if goal.op is Op.SCAN]
        links = [variables(atom, {*_PLACES, _REGISTER}) for atom in atoms]
        links += [set(goal.args) for goal in goals if _passes_on(goal)]
        reached = closure(anchors, links)
        if not all(variables(atom, _PLACES) <= reached for atom in atoms):
            return False
        return all(hangs_together(goal.body, reached) for goal in goals if goal.body)

    subjects = variables(clause.head, _PLACES) or variables(clause.head, {_REGISTER})
    # Start from any one of them. A head with two unconnected places relates two functions too.
    return hangs_together(clause.body, set(sorted(subjects)[:1]))


def _passes_on(goal: Goal) -> bool:
    """Whether a goal's result comes from the same function as its arguments, as with `J = I + 1`."""
    if goal.op is Op.REDUCE:
        return goal.name in ("min", "max")
    return goal.op in (Op.APPLY, Op.PACK) or (goal.op, goal.name) == (Op.TEST, "=")


def closure(start: set[str], links: Iterable[set[str]]) -> set[str]:
    """The variables that are connected to `start`, where each link connects all the variables in it."""
    reached, waiting = set(start), list(links)
    while joined := [link for link in waiting if link & reached and link - reached]:
        reached.update(*joined)
    return reached
