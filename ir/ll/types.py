"""Works out the type of an instruction's result, which the text of LLVM IR often does not state.

An `icmp` of two `<4 x i32>`, for example, gives `<4 x i1>`. For an `extractvalue`, `Members` looks into the aggregate,
whose type may be one that the module defines by name.

shapes.py calls this for the instructions that it parses, and rules get the answers from the table `result_type`.
"""

import functools
import re
from collections.abc import Sequence

from ..errors import Malformed
from .constants import element_of
from .cursor import SPACE, Cursor, pointer
from .instructions import Parsed
from .opcodes import PROPERTIES
from .tokens import canonical

_VECTOR = re.compile(r"<((?:vscale x )?\d+) x (.*)>")
_DEFINITION = re.compile(rf'(%[-\w$.]+|%"[^"]*"){SPACE}={SPACE}type\b|"[^"]*"|;[^\n]*|/\*.*?\*/', re.DOTALL)
_LIKE_OPERAND = {
    "fneg": 0,
    "freeze": 0,
    "insertelement": 0,
    "insertvalue": 0,
    "bitinsert": 0,
    "select": 1,
    "atomicrmw": 1,
}


def result_type(parsed: Parsed) -> str:
    """The type, or "void". For an `extractvalue` it is the aggregate's, from which `Members` finds the member."""
    opcode = parsed.opcode
    types = [operand.type for operand in parsed.operands[parsed.defs :]] + ["", "", ""]
    if "binary" in PROPERTIES[opcode] or opcode in _LIKE_OPERAND or opcode == "extractvalue":
        return types[_LIKE_OPERAND.get(opcode, 0)]
    match opcode:
        case "icmp" | "fcmp":
            return _as_wide_as(types[:1], "i1")
        case "getelementptr":
            return _as_wide_as(types, element_of(types[0]))
        case "shufflevector":
            return _as_wide_as(types[2:], element_of(types[0]))
        case "extractelement":
            return element_of(types[0])
        case "alloca":
            return pointer(parsed.attributes.get("addrspace", "0"))
        case "cmpxchg":
            return f"{{ {types[1]}, i1 }}"
        case "catchswitch" | "catchpad" | "cleanuppad":
            return "token"
    return parsed.stated or "void"


def _as_wide_as(types: Sequence[str], element: str) -> str:
    return next((f"<{vector[1]} x {element}>" for vector in map(_VECTOR.fullmatch, types) if vector), element)


class Members:
    """The types inside the aggregates of one module, given its text outside functions."""

    def __init__(self, text: str) -> None:
        self._text = text

    @functools.cached_property
    def _definitions(self) -> dict[str, int]:
        return {canonical(found[1]): found.end() for found in _DEFINITION.finditer(self._text) if found[1]}

    def body(self, type: str) -> str:
        """The definition of a named type, which may be "opaque". Any other type is returned unchanged."""
        seen = set()
        while type.startswith("%"):
            if canonical(type) not in self._definitions or type in seen:
                raise Malformed(f"use of undefined type '{type}'", type)
            seen.add(type)
            cursor = Cursor(self._text, self._definitions[canonical(type)])
            type = "opaque" if cursor.word == "opaque" else cursor.type()
        return type

    def at(self, type: str, indices: tuple[int, ...]) -> str:
        for index in indices:
            cursor = Cursor(self.body(type))
            if is_array := cursor.accept("["):
                cursor.take()
            else:
                cursor.accept("<")
            for _ in range(1 if is_array else index + 1):
                cursor.take()
                type = cursor.type()
        return type
