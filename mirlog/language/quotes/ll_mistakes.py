"""Refuses a pattern of LLVM IR that no valid instruction can match, as its rule would otherwise just never apply."""

from collections.abc import Collection

from ...engine import suggestion
from ...ir import HOLE, Malformed
from ...ir.ll import (
    FLAGS,
    PREDICATES,
    PROPERTIES,
    SOURCES,
    WITHOUT_RESULT,
    Operand,
    Parsed,
    Role,
    element_of,
    float_literal,
    integer_literal,
    integer_width,
    is_float_type,
)

_KEYWORDS = """align addrspace syncscope unordered monotonic acquire release acq_rel seq_cst
    cleanup catch filter to unwind caller""".split()  # noqa: SIM905
"""Those that stand behind the operands of anything but a call, whose attributes are an open set."""

_ON_FLOATS = ("fadd", "fsub", "fmul", "fdiv", "frem", "fneg", "fcmp", "fptrunc", "fpext", "fptoui", "fptosi")


def is_open(text: str) -> bool:
    """Whether a pattern leaves a word or a type open: it is missing, is `_`, or has a hole in it."""
    return text in ("", "_") or bool(HOLE.search(text))


def require(word: str, known: Collection[str], what: str) -> None:
    if word not in known and not is_open(word):
        raise Malformed(f"unknown {what} '{word}'{suggestion(word, known)}", word)


def check(parsed: Parsed, text: str) -> None:
    for operand in parsed.operands:
        _check_operand(operand, text[operand.start : operand.end])
    if parsed.has_any_opcode:
        for flag in parsed.flags:
            require(flag, FLAGS, "flag")
        return
    if "call" not in PROPERTIES[parsed.opcode]:
        _check_keywords(parsed)
    _check_counts(parsed)
    _check_kind_of_type(parsed)
    if parsed.is_commutative:
        for opcode in parsed.opcodes:
            if PROPERTIES[opcode].isdisjoint(("commutable", "compare")):
                raise Malformed(f"the operands of {opcode} cannot change places", "commutative")


def gives_nothing(parsed: Parsed) -> bool:
    return parsed.stated == "void" or WITHOUT_RESULT.issuperset(parsed.opcodes)


def _check_counts(parsed: Parsed) -> None:
    count, expected = len(parsed.operands) - parsed.defs, SOURCES.get(parsed.opcode)
    if expected and count not in expected and not (parsed.is_open and count <= max(expected)):
        raise Malformed(f"the operands do not fit this opcode, which has {' or '.join(map(str, expected))}")
    if parsed.defs and gives_nothing(parsed):
        raise Malformed(f"this {parsed.opcode} has no result", parsed.opcode)


def _check_keywords(parsed: Parsed) -> None:
    for flag in parsed.flags:
        require(flag, FLAGS, "flag")
        if set(FLAGS[flag]).isdisjoint(parsed.opcodes):
            raise Malformed(f"{parsed.opcode} never has the flag '{flag}'", flag)
    if parsed.predicate:
        known = [name for opcode in parsed.opcodes for name in PREDICATES.get(opcode, ())]
        require(parsed.predicate, known, "predicate")
    for keyword in parsed.attributes:
        require(keyword, _KEYWORDS, "keyword")


def _check_kind_of_type(parsed: Parsed) -> None:
    """`fadd` takes no integers, and `add` no floats."""
    sources = parsed.operands[parsed.defs :]
    if not sources or len(parsed.opcodes) > 1 or is_open(type := sources[0].type):
        return
    element, opcode = element_of(type), parsed.opcode
    if opcode in _ON_FLOATS:
        fits = is_float_type(element)
    elif "binary" in PROPERTIES[opcode] or opcode in ("trunc", "zext", "sext", "uitofp", "sitofp"):
        fits = integer_width(element) is not None
    else:
        fits = not (opcode == "icmp" and is_float_type(element))
    if not fits:
        raise Malformed(f"{opcode} takes no operand of the type {type}", type)


def _check_operand(operand: Operand, text: str) -> None:
    hole, element = HOLE.fullmatch(text), element_of(operand.type)
    sort = hole[2] if hole else None
    if operand.role == Role.RESULT and sort in ("imm", "block"):
        raise Malformed(f"a result has no {sort}; capture its reg", text)
    if is_open(element):
        return
    bits, integer = integer_width(element), integer_literal(text)
    if sort == "imm" or integer is not None:
        fits = bits is not None and (integer is None or -(1 << (bits - 1)) <= integer < 1 << bits)
        fits = fits and (bits == 1 or text not in ("true", "false"))
    elif float_literal(text) is not None:
        fits = is_float_type(element)
    else:
        fits = sort != ("reg" if element == "label" else "block")
    if not fits:
        raise Malformed(f"no operand of the type {operand.type} is {text}", text)
