"""Works out what can be known of an opcode that the target's table lacks, as when a newer LLVM has printed it.

With this, rules can often still run on a function that has one. A variant of a known opcode gets that one's
description, and an opcode's name and place in its block rule out some properties. If rules need any other property,
facts.py raises `Undescribed`, and mirlog/api/unknowns.py goes on without that function.
"""

import re
from collections.abc import Iterable

from ..engine import Diagnostic, Error
from .target import ADD_REMEDY, STAND_INS, Opcode, Target

WITHOUT_PROPERTIES = Opcode(0, 0, frozenset(), (), (), ())

_VARIANT = re.compile(r"(\w+)_gfx\d[0-9a-f]*")
_TOLD_BY_NAME = {"phi": re.compile("PHI"), "debug": re.compile("DBG|DEBUG"), "label": re.compile("LABEL|CFI")}
_OF_BLOCK_ENDS = {"terminator", "barrier", "return", "branch"}
_OF_BLOCK_ENDS |= {"conditional_branch", "unconditional_branch", "indirect_branch"}


class Undescribed(Error):
    """Some functions have opcodes whose properties are needed and not known.

    `functions` has the file and the line of each, with the error about it. The first is the one that is shown.
    """

    def __init__(self, functions: dict[tuple[str, int], Diagnostic]) -> None:
        super().__init__(next(iter(functions.values())))
        self.functions = functions
        self.args = (functions,)


def of_base(opcode: str, target: Target) -> Opcode | None:
    """The description of `V_PK_ADD_F32`, for AMDGPU's variant `V_PK_ADD_F32_gfx1250`.

    Every such pair of pseudo instructions in LLVM 22 has the same properties, explicit operands and latencies.
    """
    variant = _VARIANT.fullmatch(opcode)
    return target.opcode(variant[1]) if variant else None


def ruled_out(opcode: str, blocks: Iterable[list[str]], target: Target) -> set[str]:
    """The properties that an opcode cannot have, given the opcodes in each block of a function that uses it."""
    if not target.is_known:
        return set()
    absent = {name for name, words in _TOLD_BY_NAME.items() if not words.search(opcode)}
    followers = (name for opcodes in blocks if opcode in opcodes for name in opcodes[opcodes.index(opcode) + 1 :])
    if any(_is_ordinary(target.opcode(name)) for name in followers):
        absent |= _OF_BLOCK_ENDS
    return absent


def _is_ordinary(description: Opcode | None) -> bool:
    """LLVM's verifier allows no such instruction after a terminator."""
    return description is not None and description.properties.isdisjoint({"terminator", "meta", "debug", "label"})


def complaint(opcode: str, target: Target, needed: Iterable[str] = ()) -> str:
    """`needed` has the properties in question, if they are known."""
    if not target.is_known:
        problem = f"the properties of the opcode '{opcode}' are needed here, but there is no table for {target.name}"
        return f"{problem}; {ADD_REMEDY}"
    listed = ", ".join(sorted(needed))
    properties = f"properties ({listed})" if listed else "properties"
    return (
        f"{target.lacks('opcode', opcode)}, and its {properties} are needed here;"
        f" {ADD_REMEDY}, or name an opcode that behaves like it, as in {STAND_INS}={opcode}=OPCODE"
    )
