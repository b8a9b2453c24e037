"""Works out the operands that a rule leaves unsaid when it writes or changes an instruction of MIR.

A rule need not spell out an opcode's implicit operands, such as `implicit $exec`, so templates.py and parts.py get them
here, from the target's table. The number of explicit operands is checked on the way. When a rule copies an operand to
another place, `copy_format` keeps only the flags that make sense there: a result cannot be `killed`, for example.
"""

import functools

from ...errors import Malformed
from ...mir import operands
from ...target import Opcode, Target
from ...tokens import Token
from ..templates import escaped

_RESULT_ONLY = {"def", "dead", "early-clobber"}
_USE_ONLY = {"killed", "internal", "debug-use"}


def describe(target: Target, opcode: str) -> Opcode:
    if not (description := target.opcode(opcode)):
        raise Malformed(target.lacks("opcode", opcode))
    return description


def is_open_ended(opcode: str, description: Opcode) -> bool:
    """Whether it may have more explicit operands. The commas of a CFI directive make several of its one."""
    return "variadic" in description.properties or opcode == "CFI_INSTRUCTION"


def count_problem(opcode: str, description: Opcode, results: int, arguments: int, is_open: bool = False) -> str:
    """What is wrong with these numbers of explicit operands, if anything."""
    defs, uses = description.defs, description.operands - description.defs
    is_variadic = is_open_ended(opcode, description)
    do_results_fit = results == defs or (is_variadic and results > defs)
    if do_results_fit and (is_open or arguments >= uses) and (is_variadic or arguments <= uses):
        return ""
    left = ", ".join(["_"] * defs) + " = " if defs else ""
    right = ", ".join(["_"] * uses + (["..."] if is_variadic else []))
    return f"the explicit operands do not fit this opcode, which is written `{f'{left}{opcode} {right}'.strip()}`"


@functools.lru_cache(4096)
def implicit_operands(target: Target, opcode: str, results: int, arguments: int, written: tuple[str, ...]) -> list[str]:
    """A register mask, the opcode's implicit operands, each as written if it is, and then the other written ones."""
    description = describe(target, opcode)
    if problem := count_problem(opcode, description, results, arguments):
        raise Malformed(problem)
    masks = [text for text in written if operands.is_mask(text)]
    given = {role(operands.read_operand(text)): text for text in written if text not in masks}
    own = [given.pop(each, text) for each, text in defaults(description).items()]
    return [*masks, *own, *given.values()]


def role(token: Token) -> tuple[str, bool]:
    """A register, and whether it is defined."""
    return token.name, "def" in token.flags


def defaults(description: Opcode) -> dict[tuple[str, bool], str]:
    """The implicit operands of an opcode, by their role."""
    defs = {(name, True): f"implicit-def {name}" for name in description.implicit_defs}
    return defs | {(name, False): f"implicit {name}" for name in description.implicit_uses}


@functools.lru_cache(1 << 14)
def copy_format(token: Token, added: tuple[str, ...], is_result: bool) -> str:
    """How an operand is written in a new place, where it keeps those of its flags that make sense.

    The fields are the name of a virtual register, the code of a block, and a register's class behind its colon.
    """
    text = escaped(token.text)
    if token.kind == "block":
        return text.replace("%bb.0", "%bb.{1}", 1)
    if token.kind not in ("physical", "virtual"):
        return text
    name = "{0}" if token.kind == "virtual" else token.name
    if not (token.flags or added or is_result or token.suffix):
        return text.replace(token.name, name, 1)

    defines = is_result or "def" in added
    kept = set(token.flags) - {"implicit"} - (_USE_ONLY if defines else _RESULT_ONLY)
    if defines != ("def" in token.flags):
        kept.discard("undef")
    register = operands.register(name, token.sub_register, token.register_class, "")
    if defines and token.kind == "virtual" and not token.register_class:
        return operands.flagged(register + "{2}", kept.union(added), is_result)
    suffix = "" if "tied-def" in token.suffix else escaped(token.suffix)
    return operands.flagged(register + suffix, kept.union(added), is_result)
