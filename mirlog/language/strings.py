"""Refuses a string in a rule that can never match, such as a misspelt opcode, as the rule would just find nothing."""

import difflib
import functools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from ..engine import Clause, Diagnostic, Goal, Op, walk
from ..ir import STAND_INS, known_targets, of_base
from ..ir.ll import FLAGS as LL_FLAGS
from ..ir.ll import KINDS, LINKAGES, OPCODES, PREDICATES
from ..ir.mir import FLAGS
from ..rules import LIBRARY
from .quotes.mir import INSTRUCTION_FLAGS


class _Vocabulary(NamedTuple):
    """The strings that a column can hold, on any target. `has` is a quicker way to ask for one of them.

    A target without a table may have more, if it `is_open`. Then only a near miss is taken for a mistake.
    """

    what: str
    words: Callable[[], Collection[str]]
    is_open: bool = False
    has: Callable[[str], bool] | None = None


def _is_opcode(text: str) -> bool:
    return text in OPCODES or any(target.opcode(text) or of_base(text, target) for target in known_targets())


def _is_register(text: str) -> bool:
    return text == "$noreg" or any(target.register(text) for target in known_targets())


def _names(kind: str) -> list[str]:
    return [name for target in known_targets() for name in target.names(kind)]


def _property_lists() -> Iterator[Collection[str]]:
    yield ["may_throw"]
    yield from (opcode.properties for opcode in OPCODES.values())
    for target in known_targets():
        yield from target.property_lists()


@functools.cache
def _is_property(text: str) -> bool:
    return any(text in properties for properties in _property_lists())


def _properties() -> set[str]:
    return set[str]().union(*_property_lists())


def _operand_names() -> set[str]:
    return {name for target in known_targets() for name in target.operand_names}


_GENERIC_BANKS = ("_", "sgpr", "vgpr", "agpr", "vcc", "gpr", "fpr", "cc", "gprb", "fprb", "vrb", "vecr", "psr")
"""What a register of GlobalISel has in place of a class."""

_OPCODE = _Vocabulary("opcode", lambda: [*OPCODES, *_names("opcode")], is_open=True, has=_is_opcode)
_REGISTER = _Vocabulary("register", lambda: _names("register"), is_open=True, has=_is_register)
_CLASS = _Vocabulary("register class", lambda: [*_names("class"), *_GENERIC_BANKS], is_open=True)
_INDEX = _Vocabulary("sub-register index", lambda: _names("index"), is_open=True)
_FEATURE = _Vocabulary("feature", lambda: _names("feature"), is_open=True)
_PROPERTY = _Vocabulary("property", _properties, has=_is_property)
_OPERAND_NAME = _Vocabulary("operand name", _operand_names)
_BANK = _Vocabulary("bank", lambda: ("sgpr", "vgpr", "agpr", "av"))

_OF_OPCODES = ("property", "arity", "operand", "operand_type", "tie", "early_clobber", "size", "form")
_COLUMNS: dict[tuple[str, int], _Vocabulary] = {
    ("ir.instructions::opcode", 1): _OPCODE,
    ("ir.constraints::has_opcode", 1): _OPCODE,
    **{(f"ir.target::opcode_{name}", 0): _OPCODE for name in (*_OF_OPCODES, "implicit_def", "implicit_use")},
    ("ir.target::opcode_form", 1): _Vocabulary("form", lambda: ("e32", "e64", "sopk", "cmpx", "commuted")),
    ("ir.instructions::is", 1): _PROPERTY,
    ("ir.target::opcode_property", 1): _PROPERTY,
    ("ir.constraints::named_operand", 1): _OPERAND_NAME,
    ("ir.target::opcode_operand", 2): _OPERAND_NAME,
    ("ir.target::physical", 1): _REGISTER,
    ("ir.target::register_name", 1): _REGISTER,
    ("ir.target::physical", 2): _BANK,
    ("registers.operands::reg_bank", 1): _BANK,
    ("registers.operands::reg_class", 1): _CLASS,
    ("ir.constraints::operand_class", 1): _CLASS,
    ("ir.target::class_member", 0): _CLASS,
    ("ir.target::subclass", 0): _CLASS,
    ("ir.target::subclass", 1): _CLASS,
    ("ir.operands::operand_sub_register", 1): _INDEX,
    ("ir.target::sub_register", 1): _INDEX,
    ("ir.target::super_register", 1): _INDEX,
    ("ir.functions::function_feature", 1): _FEATURE,
    ("ir.functions::function_form", 1): _Vocabulary("form of IR", lambda: ("mir", "ll")),
    ("ir.operands::operand_flag", 1): _Vocabulary("flag", lambda: FLAGS),
    ("ir.instructions::instr_flag", 1): _Vocabulary("flag", lambda: [*INSTRUCTION_FLAGS, *LL_FLAGS], is_open=True),
    ("ir.memory::memory_access", 2): _Vocabulary("kind of access", lambda: ("load", "store")),
    ("ir.values::predicate", 1): _Vocabulary("predicate", lambda: {p for each in PREDICATES.values() for p in each}),
    ("ir.globals::global_value", 2): _Vocabulary("kind of global", lambda: KINDS),
    ("ir.globals::global_value", 3): _Vocabulary("linkage", lambda: LINKAGES),
}


def misspelt_strings(clauses: Iterable[Clause]) -> Iterator[Diagnostic]:
    own = [clause for clause in clauses if not clause.span.file.startswith(str(LIBRARY))]
    lists: dict[str, list[Goal]] = defaultdict(list)
    for clause in (clause for clause in own if clause.head.name.startswith("in#")):
        lists[clause.head.name] += clause.body
    for clause in own:
        goals = list(walk(clause.body))
        for goal in (goal for goal in goals if goal.op is Op.SCAN):
            for column, arg in enumerate(goal.args):
                if vocabulary := _COLUMNS.get((goal.name, column)):
                    for constant in _constants(arg, goals, lists):
                        if complaint := _complaint(str(constant.value), vocabulary):
                            yield Diagnostic(constant.span, complaint)


def _constants(variable: str, goals: list[Goal], lists: dict[str, list[Goal]]) -> list[Goal]:
    """The strings that stand for a variable, or that it is compared with."""
    comparisons = (goal for goal in goals if goal.op is Op.TEST and goal.name in ("=", "!="))
    same = {variable}.union(*(goal.args for goal in comparisons if variable in goal.args))
    related = [goal for goal in goals if not same.isdisjoint(goal.args[:1])]
    listed = (constant for goal in related if goal.op is Op.SCAN for constant in lists.get(goal.name, ()))
    return [goal for goal in (*related, *listed) if (goal.op, goal.name) == (Op.CONST, "symbol")]


def _complaint(text: str, vocabulary: _Vocabulary) -> str:
    """The empty string always passes, as a parameter that is not set has it."""
    what, words, is_open, has = vocabulary
    if not text or (has(text) if has else text in words()):
        return ""
    similar = {word.lower().lstrip("$"): word for word in words() if abs(len(word) - len(text)) < 3}
    nearest = difflib.get_close_matches(text.lower().lstrip("$"), similar, 1, 0.75 if len(text) < 6 else 0.8)
    is_of_llvm_ir = vocabulary is _OPCODE and text.islower()
    if is_open and not nearest and not is_of_llvm_ir:
        return ""
    complaint = f'"{text}" is no {what} that mirlog knows'
    if nearest:
        complaint += f'; did you mean "{similar[nearest[0]]}"?'
    if nearest and vocabulary is _OPCODE and not is_of_llvm_ir:
        complaint += f" If it is new, run `mirlog target add`, or set {STAND_INS}={text}=OPCODE"
    return complaint
