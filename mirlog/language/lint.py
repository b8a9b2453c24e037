"""Warns of strings that can never match, such as a misspelt opcode. Patterns are checked, but strings are not."""

import difflib
import functools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator

from ..engine import Clause, Diagnostic, Goal, Op, digest, fingerprint, remember, walk
from ..ir import TABLES, known_targets
from ..ir.ll import OPCODES
from ..ir.mir import FLAGS
from ..rules import LIBRARY


def _is_opcode(text: str) -> bool:
    return text in OPCODES or any(target.opcode(text) for target in known_targets())


def _opcodes() -> list[str]:
    return [*OPCODES, *(name for target in known_targets() for name in target.names("opcode"))]


@functools.cache
def _properties() -> set[str]:
    def of_targets() -> set[str]:
        opcodes = (target.opcode(name) for target in known_targets() for name in target.names("opcode"))
        return {name for opcode in opcodes if opcode for name in opcode.properties}

    machine = remember(digest("properties", fingerprint(TABLES)), of_targets)
    return machine.union(*(opcode.properties for opcode in OPCODES.values()))


_Vocabulary = tuple[str, Callable[[str], bool], Callable[[], Collection[str]]]
_OPCODE: _Vocabulary = "opcode", _is_opcode, _opcodes
_PROPERTY: _Vocabulary = "property", lambda text: text in _properties(), _properties
_COLUMNS: dict[tuple[str, int], _Vocabulary] = {
    ("ir.instructions::opcode", 1): _OPCODE,
    ("ir.instructions::is", 1): _PROPERTY,
    ("ir.target::opcode_property", 0): _OPCODE,
    ("ir.target::opcode_property", 1): _PROPERTY,
    ("ir.operands::operand_flag", 1): ("flag", FLAGS.__contains__, lambda: FLAGS),
}


def misspelt(clauses: Iterable[Clause]) -> Iterator[Diagnostic]:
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
                yield Diagnostic(constant.span, f'"{text}" is no {what} that mirlog knows{hint}', "warning")
