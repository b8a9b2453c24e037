"""Finds misspellings that are valid Datalog: a string that can never match, and a head that was meant as an action."""

import difflib
import functools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator

from ..engine import ANSWER, Clause, Diagnostic, Draft, Goal, Op, digest, display, fingerprint, remember, walk
from ..ir import TABLES, added_digests, known_targets
from ..ir.ll import KINDS, LINKAGES, OPCODES, PREDICATES
from ..ir.mir import FLAGS
from ..rules import LIBRARY
from .catalog import ACTIONS, library_entries


def _is_opcode(text: str) -> bool:
    return text in OPCODES or any(target.opcode(text) for target in known_targets())


def _opcodes() -> list[str]:
    return [*OPCODES, *(name for target in known_targets() for name in target.names("opcode"))]


@functools.cache
def _properties() -> set[str]:
    def of_targets() -> set[str]:
        opcodes = (target.opcode(name) for target in known_targets() for name in target.names("opcode"))
        return {name for opcode in opcodes if opcode for name in opcode.properties}

    machine = remember(digest("properties", fingerprint(TABLES), added_digests()), of_targets)
    return machine.union(*(opcode.properties for opcode in OPCODES.values()))


def _operand_names() -> set[str]:
    return {name for target in known_targets() for name in target.operand_names}


_Vocabulary = tuple[str, Callable[[str], bool], Callable[[], Collection[str]]]
_OPCODE: _Vocabulary = "opcode", _is_opcode, _opcodes
_PROPERTY: _Vocabulary = "property", lambda text: text in _properties(), _properties
_PREDICATES = {name for names in PREDICATES.values() for name in names}
_COLUMNS: dict[tuple[str, int], _Vocabulary] = {
    ("ir.instructions::opcode", 1): _OPCODE,
    ("ir.instructions::is", 1): _PROPERTY,
    ("ir.target::opcode_property", 0): _OPCODE,
    ("ir.target::opcode_property", 1): _PROPERTY,
    ("ir.constraints::named_operand", 1): ("operand name", lambda text: text in _operand_names(), _operand_names),
    ("ir.operands::operand_flag", 1): ("flag", FLAGS.__contains__, lambda: FLAGS),
    ("ir.values::predicate", 1): ("predicate", _PREDICATES.__contains__, lambda: _PREDICATES),
    ("ir.globals::global_value", 2): ("kind of global", KINDS.__contains__, lambda: KINDS),
    ("ir.globals::global_value", 3): ("linkage", LINKAGES.__contains__, lambda: LINKAGES),
}
_CLOSED_SETS = ("predicate", "kind of global", "linkage")
"""LLVM IR has a fixed list of each of these, so no other string can match."""


def misspelt_strings(clauses: Iterable[Clause]) -> Iterator[Diagnostic]:
    """An opcode that is like no known one gets no warning, as it may belong to a target without a table."""
    own = [clause for clause in clauses if not clause.span.file.startswith(str(LIBRARY))]
    lists: dict[str, list[Goal]] = defaultdict(list)
    for clause in (clause for clause in own if clause.head.name.startswith("in#")):
        lists[clause.head.name] += clause.body
    for clause in own:
        goals = list(walk(clause.body))
        for goal in (goal for goal in goals if goal.op is Op.SCAN):
            for column, arg in enumerate(goal.args):
                if vocabulary := _COLUMNS.get((goal.name, column)):
                    yield from _unknown(_constants(arg, goals, lists), *vocabulary)


def _constants(variable: str, goals: list[Goal], lists: dict[str, list[Goal]]) -> list[Goal]:
    """The strings that stand for a variable, or that it is compared with."""
    same = {variable}.union(*(g.args for g in goals if g.op is Op.TEST and g.name in "!=" and variable in g.args))
    related = [goal for goal in goals if not same.isdisjoint(goal.args[:1])]
    listed = (constant for goal in related if goal.op is Op.SCAN for constant in lists.get(goal.name, ()))
    return [goal for goal in (*related, *listed) if (goal.op, goal.name) == (Op.CONST, "symbol")]


def _unknown(
    constants: list[Goal], what: str, is_known: Callable[[str], bool], known: Callable[[], Collection[str]]
) -> Iterator[Diagnostic]:
    for constant in constants:
        if not is_known(text := str(constant.value)):
            near = {name.lower(): name for name in known() if abs(len(name) - len(text)) < 3}
            close = [text] if text in near else difflib.get_close_matches(text.lower(), near, 1, 0.8)
            if close or what != "opcode":
                hint = f'; did you mean "{near[close[0]]}"?' if close else ""
                severity = "error" if what in _CLOSED_SETS else "warning"
                yield Diagnostic(constant.span, f'"{text}" is no {what} that mirlog knows{hint}', severity)


def misspelt_actions(draft: Draft) -> Iterator[Diagnostic]:
    """Any new name in a head starts a relation. If nothing reads that, the rule's other actions happen without it."""
    if ANSWER in draft.relations:
        return  # A query does no action, and reads only some of its rule files.
    used = {goal.name for clause in draft.clauses for goal in walk(clause.body) if goal.op is Op.SCAN}
    used |= {transfer.relation for transfer in draft.schema.transfers}
    used |= {rule.firings for phase in draft.schema.phases for rule in phase.rules}
    for head in (clause.head for clause in draft.clauses if clause.head.name not in used):
        is_undeclared = draft.relations[head.name].span == head.span
        if is_undeclared and not head.span.file.startswith(str(LIBRARY)):
            name = display(head.name)
            if action := _nearest_action(name):
                message = f"'{name}' is no action, and nothing reads it; did you mean '{action}'?"
                yield Diagnostic(head.span, f"{message} If it is a relation, give it a .decl")


def _nearest_action(name: str) -> str | None:
    """One that is spelt alike, or that has the same words but for some at the end, as `erase` does to `erase_instr`."""
    actions, name = [entry.name for entry in library_entries() if entry.path == ACTIONS], name.lower()
    related = [action for action in actions if name.startswith(f"{action}_") or action.startswith(f"{name}_")]
    return next(iter(difflib.get_close_matches(name, actions, 1, 0.75) + related), None)
