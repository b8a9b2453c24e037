"""Translates the IR that rules quote in backquotes into plain Datalog, which is all that the engine can run.

A quote may have holes, which are variables in braces, as in `{D} = S_MOV_B32 0`. A pattern is a quote that matches
existing code. It becomes conditions on tables such as `opcode` and `operand`. A template describes new code. It becomes
a value of type `Code`, which holds the template's text and the values of its holes.
"""

from ...engine import Expr, Literal, Match, Quote
from ...ir import HOLE, Malformed, hole_names
from . import ll, mir, mir_patterns
from .formats import is_llvm_ir, is_machine_pattern
from .lowering import Lowering


def lower_pattern(match: Match) -> Literal:
    is_machine = is_machine_pattern(match.pattern.text)
    pattern = mir_patterns.MachinePattern(match) if is_machine else ll.IRPattern(match.pattern, set(match.repeated))
    with pattern.reporting():
        return pattern.lower(match.subject)


def lower_template(quote: Quote) -> Expr:
    lowering, text = Lowering(quote), quote.text
    with lowering.reporting():
        if constant := mir.constant(lowering):
            return constant
        for hole in HOLE.finditer(text):
            is_rest = hole[2] == "rest" and not is_llvm_ir(text)
            if (hole[2] and not is_rest) or hole[1] == "_":
                raise Malformed("in a template, a hole is just a variable, whose type says what it is", hole[0])
        (ll if is_llvm_ir(text) else mir).check_template(text)
        return lowering.typed("new", "Code", lowering.constant(text), *map(lowering.variable, hole_names(text)))
