"""Builds the input relations that rules/ir declares, each as a list of columns, and only when it is asked for.

The declarations there are the schema. Here a function of the same name stands for each of them.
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
