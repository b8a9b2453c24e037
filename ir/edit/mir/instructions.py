"""Builds instructions of MIR from their parts, with the implicit operands of their opcodes."""

import functools

from ...errors import Malformed
from ...mir import operands, shapes
from ...mir.lines import Parts
from ...model import Function, Instruction, Token
from ...target import Opcode, Target


def parse(text: str, marks: tuple[str, ...] = ()) -> Instruction:
    piece = shapes.piece(text)
    if not isinstance(piece, Instruction) or "\n" in text:
        raise Malformed(f"'{text.strip()}' is not an instruction")
    piece.marks = marks
    return piece


def rewritten(instruction: Instruction, parts: Parts) -> Instruction:
    ending = instruction.text[len(instruction.text.rstrip("\r\0")) :]
    ending = ending if parts.opens_bundle else ending.rstrip("\0")
    piece = shapes.piece(parts.text() + ending)
    assert isinstance(piece, Instruction)
    piece.marks = instruction.marks
    return piece


def describe(target: Target, opcode: str) -> Opcode:
    if not (description := target.opcode(opcode)):
        raise Malformed(f"LLVM 22 has no opcode '{opcode}' on {target.name}")
    return description


def count_problem(opcode: str, description: Opcode, results: int, arguments: int, is_open: bool = False) -> str:
    """What is wrong with these numbers of explicit operands, if anything."""
    defs, uses = description.defs, description.operands - description.defs
    variadic = "variadic" in description.properties
    if (
        (results == defs or (variadic and results > defs))
        and (is_open or arguments >= uses)
        and (variadic or arguments <= uses)
    ):
        return ""
    shape = f"{', '.join('_' * defs)}{' = ' * bool(defs)}{opcode} {', '.join([*'_' * uses, *['...'] * variadic])}"
    return f"the explicit operands do not fit this opcode, which is written `{shape.strip()}`"


@functools.lru_cache(4096)
def implicit_operands(target: Target, opcode: str, results: int, arguments: int, written: tuple[str, ...]) -> list[str]:
    """The opcode's implicit operands, each as written if it is, and then the other written ones."""
    description = describe(target, opcode)
    if problem := count_problem(opcode, description, results, arguments):
        raise Malformed(problem)
    given = {_role(operands.read_operand(text)): text for text in written}
    return [given.pop(role, text) for role, text in _defaults(description).items()] + list(given.values())


def _role(token: Token) -> tuple[str, bool]:
    return token.name, "def" in token.flags


def _defaults(description: Opcode) -> dict[tuple[str, bool], str]:
    defs = {(name, True): f"implicit-def {name}" for name in description.implicit_defs}
    return defs | {(name, False): f"implicit {name}" for name in description.implicit_uses}


def set_opcode(parts: Parts, opcode: str, function: Function) -> Parts:
    """The implicit operands of the old opcode give way to those of the new one."""
    target, description = function.target, describe(function.target, opcode)
    explicit = [token for token in parts.arguments if "implicit" not in token.flags]
    stale = _defaults(function.describe(parts.opcode)).keys() - _defaults(description).keys()
    stale |= {(part, is_def) for name, is_def in stale for part in _parts(target, name)}
    kept = tuple(token.text for token in parts.arguments if "implicit" in token.flags and _role(token) not in stale)
    implicit = implicit_operands(
        target, opcode, len(parts.results), sum(token.kind != "mask" for token in explicit), kept
    )
    return parts._replace(opcode=opcode, arguments=explicit + list(map(operands.read_operand, implicit)))


def _parts(target: Target, name: str) -> list[str]:
    """llc prints some implicit operands narrowed to a part of their register."""
    register = target.register(name)
    return list(register.parts.values()) if register else []


def with_flags(token: Token, flags: set[str], is_result: bool, name: str = "") -> Token:
    """A register operand with other flags, and with `name` another register."""
    if token.kind not in ("physical", "virtual") and not name:
        raise Malformed(f"'{token.text}' is not a register, so it has no flags")
    for flag in flags.difference(operands.FLAGS):
        raise Malformed(f"'{flag}' is not an operand flag; those are {', '.join(operands.FLAGS)}")
    body = name or operands.register(token.name, token.sub_register, token.register_class, token.suffix)
    return (operands.result if is_result else operands.read_operand)(operands.flagged(body, flags, is_result))
