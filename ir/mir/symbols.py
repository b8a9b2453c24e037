"""Takes apart the operands of MIR that name an address, such as `target-flags(x86-gotpcrel) @g + 4`.

ir/relations/machine.py gives rules the symbol, the offset and the target flags separately. The operands in a rule's
patterns are split in the same way, so that they match however a name is quoted.
"""

import re

from ..definitions import unquote

_TARGET_FLAGS = re.compile(r"target-flags\s*\(([^()]*)\)\s*")
_OFFSET = re.compile(r"\s+([-+])\s*(\d{1,18})\Z")
_STACK_OBJECT = re.compile(r"%stack\.\d+")
_STARTS = ("@", "&", "%stack.", "%fixed-stack.", "%const.", "%jump-table.", "<mcsymbol", "blockaddress")


def target_flags(operand: str) -> list[str]:
    found = _TARGET_FLAGS.match(operand)
    return found[1].replace(",", " ").split() if found else []


def symbol_of(text: str) -> tuple[str, int]:
    """A name and the offset from it. A global's name loses its quotes, and a stack object is just its number."""
    name = text.strip()
    offset = 0
    if found := _OFFSET.search(name):
        name = name[: found.start()]
        offset = int(found[1] + found[2])
    if name.startswith(("@", "&")):
        return name[0] + unquote(name[1:]), offset
    stack_object = _STACK_OBJECT.match(name)
    return stack_object[0] if stack_object else name, offset


def named_symbol(operand: str) -> tuple[str, int] | None:
    """`symbol_of` for an operand, or None if the operand names no address."""
    flags = _TARGET_FLAGS.match(operand)
    bare = operand[flags.end() :] if flags else operand
    return symbol_of(bare) if bare.startswith(_STARTS) else None
