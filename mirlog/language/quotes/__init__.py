"""Lowers patterns to atoms and templates to keys."""

import re

from ...engine import Expr, Literal, Match, Quote
from ...ir import HOLE, Malformed, hole_names
from ...ir.ll import PROPERTIES
from ...ir.mir import FLAGS
from . import ll, mir
from .lowering import Lowering

_FIRST_WORD = re.compile(r"(?m)^\s*(?:\S+\s*=\s*)?(#?[a-z][-\w]*)(?![-\w.]|\s+[A-Z])")
_MIR_WORDS = {*FLAGS, "implicit-def", *mir.INSTRUCTION_FLAGS}


def _is_llvm_ir(text: str) -> bool:
    """Its opcodes and constants are in lower case, which in MIR only flags are."""
    first = _FIRST_WORD.match(text)
    is_constant = first is not None and (first[1] not in _MIR_WORDS or text.strip() == "undef")
    return is_constant or any(word in PROPERTIES for word in _FIRST_WORD.findall(text))


def lower_pattern(match: Match) -> Literal:
    text = match.pattern.text
    pattern = (ll.Pattern if _is_llvm_ir(text) or ll.has_open_opcode(text) else mir.Pattern)(match.pattern)
    with pattern.reporting():
        return pattern.lower(match.subject)


def lower_template(quote: Quote) -> Expr:
    lowering, text = Lowering(quote), quote.text
    with lowering.reporting():
        if constant := mir.constant(lowering):
            return constant
        for hole in HOLE.finditer(text):
            if hole[2] or hole[1] == "_":
                raise Malformed("in a template, a hole is just a variable, whose type says what it is", hole[0])
        (ll if _is_llvm_ir(text) else mir).check_template(text)
        return lowering.typed("new", "Code", lowering.constant(text), *map(lowering.variable, hole_names(text)))
