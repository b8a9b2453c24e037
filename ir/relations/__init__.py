"""Builds the input relations, which are the tables about the IR that rules query, such as each instruction's opcode.

The files in rules/ir declare them and their columns, and here a function of the same name builds each one. A relation
is built as a list of columns, and only when it is asked for (see registry.py).
"""

from . import calls, code, globals, locations, machine, opcodes, target, types, values
from .namesakes import NamedRegisters, refuse_namesakes
from .registry import (
    ALL_OPCODES,
    ALL_REGISTERS,
    OF_TARGET,
    OTHER_FORMS,
    RELATIONS,
    Columns,
    Inputs,
    describes_registers,
)
from .target import UNIT_SHIFT

__all__ = [
    "ALL_OPCODES",
    "ALL_REGISTERS",
    "OF_TARGET",
    "OTHER_FORMS",
    "RELATIONS",
    "UNIT_SHIFT",
    "Columns",
    "Inputs",
    "NamedRegisters",
    "calls",
    "code",
    "describes_registers",
    "globals",
    "locations",
    "machine",
    "opcodes",
    "refuse_namesakes",
    "target",
    "types",
    "values",
]
