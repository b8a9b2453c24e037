"""Tells quoted MIR from quoted LLVM IR."""

import re

from ...ir.ll import PROPERTIES
from ...ir.mir import FLAGS
from . import ll, mir

_FIRST_WORD = re.compile(r"(?m)^\s*(?:\S+\s*=\s*)?(#?[a-z][-\w]*)(?![-\w.]|\s+[A-Z])")
_MIR_WORDS = {*FLAGS, "implicit-def", *mir.INSTRUCTION_FLAGS}


def is_llvm_ir(text: str) -> bool:
    """Its opcodes and constants are in lower case, which in MIR only flags are. A linkage may look like one."""
    if ll.is_global(text):
        return True
    first = _FIRST_WORD.match(text)
    is_constant = first is not None and (first[1] not in _MIR_WORDS or text.strip() == "undef")
    return is_constant or any(word in PROPERTIES for word in _FIRST_WORD.findall(text))


def is_machine_pattern(text: str) -> bool:
    return not is_llvm_ir(re.sub(rf"\b{mir.COMMUTATIVE}\s+", "", text)) and not ll.has_open_opcode(text)
