"""Decides whether the text between a rule's backquotes is MIR or LLVM IR, so that the right parser gets it.

A rule does not say which it means, so the spelling decides. `{D} = S_MOV_B32 0` is MIR, and `{D} = add i32 {X}, 1` is
LLVM IR, because LLVM IR writes its opcodes in lower case.
"""

import re

from ...ir.ll import PROPERTIES
from ...ir.mir import FLAGS
from . import ll, mir

_FIRST_WORD = re.compile(r"(?m)^\s*(?:\S+\s*=\s*)?(#?[a-z][-\w]*)(?![-\w.]|\s+[A-Z])")
_MIR_WORDS = {*FLAGS, "implicit-def", *mir.INSTRUCTION_FLAGS}


def is_llvm_ir(text: str) -> bool:
    """Whether quoted text is LLVM IR, judged by the first word of each line, behind any result and its `=`.

    It is if the text starts with a lower-case word that is no flag of MIR, or if any line has an opcode of LLVM IR
    there. A lone `undef` is the constant, and not the flag. Globals are recognized first, because the linkage in
    `@g = internal global i32 0` is spelt like a flag of MIR.
    """
    if ll.is_global(text):
        return True
    first = _FIRST_WORD.match(text)
    is_constant = first is not None and (first[1] not in _MIR_WORDS or text.strip() == "undef")
    return is_constant or any(word in PROPERTIES for word in _FIRST_WORD.findall(text))


def is_machine_pattern(text: str) -> bool:
    """Whether a pattern is MIR. Patterns need more care than templates, in two ways.

    The keyword `commutative` is in lower case in both formats, so it is ignored. And where the opcode is `_` or a hole,
    the operands decide: `{Op} i32 {X}, {Y}` is LLVM IR because it has a type.
    """
    return not is_llvm_ir(re.sub(rf"\b{mir.COMMUTATIVE}\s+", "", text)) and not ll.has_open_opcode(text)
