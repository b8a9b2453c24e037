"""Checks the MIR that a rule quotes against the targets' tables, so that a wrong opcode or operand is found early."""

import functools
import re
from collections.abc import Callable, Mapping

from ...engine import Expr, suggestion
from ...ir import HOLE, Malformed, Opcode, Target, count_problem, known_targets, name_code
from ...ir.mir import QuotedInstruction, parse_quoted, parse_quoted_operand
from .lowering import EXACT, Lowering

INSTRUCTION_FLAGS = """frame-setup frame-destroy nnan ninf nsz arcp contract afn reassoc nuw nsw exact nofpexcept
    nomerge unpredictable noconvergent nneg disjoint nusw samesign inbounds""".split()  # noqa: SIM905
COMMUTATIVE = "commutative"

Variants = dict[str, Mapping[str, int | str]]
"""Some opcodes, each with what the holes in its spelling stand for."""


@functools.cache
def _names(kind: str) -> list[str]:
    return [name for target in known_targets() for name in target.names(kind)]


def _descriptions(opcode: str) -> list[tuple[Target, Opcode]]:
    """Several targets may have an opcode of one name."""
    if found := [(target, each) for target in known_targets() if (each := target.opcode(opcode))]:
        return found
    similar = (name for name in _names("opcode") if abs(len(name) - len(opcode)) < 5)
    raise Malformed(f"unknown opcode '{opcode}'{suggestion(opcode.upper(), similar)}", opcode)


def _variants(spelling: str, is_pattern: bool) -> Variants:
    """The opcodes that a spelling such as `S_AND_B{W}` stands for. In a pattern, holes are numbers if they can be."""
    if not (holes := [name for name, _ in HOLE.findall(spelling)]):
        return {spelling: {}}
    number, text = ("([1-9][0-9]*)", int), ("(.*)", str)
    fillers: list[tuple[str, Callable[[str], int | str]]] = [number, text] if is_pattern else [text]
    for filler, kind in fillers:
        found = filter(None, map(re.compile(HOLE.sub(filler, spelling)).fullmatch, _names("opcode")))
        if variants := {match[0]: dict(zip(holes, map(kind, match.groups()), strict=True)) for match in found}:
            return dict(sorted(variants.items()))
    raise Malformed(f"no opcode has this form{suggestion(HOLE.sub('32', spelling), _names('opcode'))}", spelling)


def _check_register(text: str) -> None:
    if re.fullmatch(r"\$\w+", text) and text != "$noreg" and not any(t.register(text) for t in known_targets()):
        short = (name for name in _names("register") if len(name) < len(text) + 5)
        raise Malformed(f"unknown register '{text}'{suggestion(text.lower(), short)}", text)


def _check_mask(text: str) -> None:
    if not any(target.has("mask", text) for target in known_targets()):
        raise Malformed(f"unknown register mask '{text}'{suggestion(text.lower(), _names('mask'))}", text)


def checked_opcodes(quoted: QuotedInstruction, is_pattern: bool) -> Variants:
    """The opcodes of an instruction, which are none if a variable or `_` stands for any."""
    for flag in quoted.flags:
        if flag not in INSTRUCTION_FLAGS and not (flag == COMMUTATIVE if is_pattern else HOLE.fullmatch(flag)):
            raise Malformed(f"unknown instruction flag '{flag}'{suggestion(flag, INSTRUCTION_FLAGS)}", flag)
    for operand in quoted.results + quoted.arguments + quoted.implicit:
        _check_register(operand.text)
        if operand.is_mask and "(" not in operand.text:
            _check_mask(operand.text)
    if len(quoted.opcodes) == 1 and (quoted.opcodes == ["_"] or HOLE.fullmatch(quoted.opcodes[0])):
        return {}
    opcodes: Variants = {}
    for spelling in quoted.opcodes:
        variants = _variants(spelling, is_pattern)
        if not (kept := {name: values for name, values in variants.items() if _fits(name, quoted, is_pattern)}):
            fitting(next(iter(variants)), quoted, is_pattern)
        opcodes.update(kept)
    return opcodes


def _fits(opcode: str, quoted: QuotedInstruction, is_pattern: bool) -> bool:
    try:
        fitting(opcode, quoted, is_pattern)
    except Malformed:
        return False
    return True


def fitting(opcode: str, quoted: QuotedInstruction, is_pattern: bool) -> tuple[Target, Opcode]:
    """The description of an opcode on the first target where the operands fit it."""
    listed = [operand for operand in quoted.arguments if not operand.name]
    is_open = quoted.is_open or (is_pattern and (not listed or listed != quoted.arguments))
    problems = []
    for target, description in _descriptions(opcode):
        results = len(quoted.results) or (description.defs if is_pattern else 0)
        problems.append(count_problem(opcode, description, results, len(listed), is_open))
        if not problems[-1]:
            return target, description
    raise Malformed(problems[0], quoted.opcodes[0])


def physical_register(lowering: Lowering, name: str) -> Expr:
    _check_register(name)
    return lowering.typed("as", "Reg", lowering.constant(name_code(name)))


def constant(lowering: Lowering) -> Expr | None:
    """A lone physical register is a `Reg`, and an opcode without its operands a symbol."""
    text = lowering.quote.text
    if re.fullmatch(r"\$\w+", text) and text != "$noreg":
        return physical_register(lowering, text)
    return lowering.constant(text) if re.fullmatch(r"[A-Z]\w*", text) and _descriptions(text)[0][1].operands else None


def check_template(text: str) -> None:
    if "=" not in text and not re.search(r"(?<![\w{%$.@&])[A-Z]|\}\s", text):
        _check_register(parse_quoted_operand(text).text)
        return
    for quoted in parse_quoted(text):
        given = quoted.results + quoted.arguments + quoted.implicit
        has_dots = quoted.is_open and not quoted.rest
        if len(quoted.opcodes) > 1 or has_dots or "_" in [*quoted.opcodes, *(o.text for o in given)]:
            raise Malformed(EXACT)
        for operand in given:
            if operand.name or operand.text.startswith("("):
                cause = "a template lists its operands in order, and nests nothing"
                raise Malformed(cause, operand.name or operand.text)
        checked_opcodes(quoted, is_pattern=False)
