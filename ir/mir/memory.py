"""Parses the memory operands after the `::` of a MIR instruction, such as `(load (s32) from %ir.p, addrspace 1)`.

Each is LLVM's `MachineMemOperand` as text. ir/relations/machine.py turns the results into the tables by which rules ask
about an access's size, alignment, ordering and address space. The editor uses `without_promises` to keep only what is
still true of an access that replaces another.
"""

import functools
import re
from collections.abc import Mapping
from typing import NamedTuple

from .symbols import symbol_of

UNKNOWN_SIZE = -1

_QUOTED = r'"[^"]*"|`[^`]*`'
_BRACKET = re.compile(rf"{_QUOTED}|[()]")
_ORDERING = "unordered|monotonic|acquire|release|acq_rel|seq_cst"
_OPERAND = re.compile(
    rf"""\s* (?P<flags> (?: (?:volatile|non-temporal|dereferenceable|invariant|"[^"]*") \s+ )* )
    (?P<kinds> load\s+store | load | store) \s*
    (?: syncscope\s*\(\s*"(?P<scope>[^"]*)"\s*\) \s* )?
    (?: (?P<ordering>{_ORDERING}) \s* (?:{_ORDERING})? \s* )?
    (?: \( (?P<type>[^()]*) \) | (?P<bytes>\d{{1,18}}) | unknown-size )? \s*
    (?: (?:from|into|on) \s+ (?P<value> (?:{_QUOTED}|[^,])*) )?
    (?P<rest>.*)""",
    re.VERBOSE | re.DOTALL,
)
_FLAG = re.compile(r'"[^"]*"|[-\w]+')
_NUMBERED = re.compile(r",\s*(align|basealign|addrspace)\s+(\d{1,18})")
_TYPE = re.compile(r"\s*(?:<\s*(vscale\s+x\s+)?(\d{1,9})\s+x\s+)?([a-z]+)(\d{1,9})")
_POINTERS = re.compile(r'(?<=["-])p(\d{0,9}):(\d{1,9})')
_LAYOUT = re.compile(r'^\s*target\s+datalayout\s*=\s*("[^"]*")', re.MULTILINE)

# The bits of a pointer in each address space where they are not 64, for a file that states no data layout.
_USUAL_POINTERS = {
    "amdgcn": {2: 32, 3: 32, 5: 32, 6: 32, 7: 160, 8: 128, 9: 192},
    "riscv32": {0: 32},
    "x86_64": {270: 32, 271: 32},
}


class MemoryOperand(NamedTuple):
    kinds: tuple[str, ...]
    flags: tuple[str, ...]
    ordering: str
    scope: str
    bytes: int
    alignment: int
    address_space: int
    value: str
    offset: int


@functools.lru_cache(1)
def pointer_bits(embedded: str, architecture: str) -> Mapping[int, int]:
    """The size of a pointer in each address space that has one of its own."""
    if layout := _LAYOUT.search(embedded):
        return {int(space or 0): int(bits) for space, bits in _POINTERS.findall(layout[1])}
    return _USUAL_POINTERS.get(architecture, {})


def split(text: str) -> list[str]:
    """Each memory operand, in its brackets."""
    found = []
    depth = 0
    start = 0
    for bracket in _BRACKET.finditer(text):
        if bracket[0] == "(":
            depth += 1
            if depth == 1:
                start = bracket.start()
        elif bracket[0] == ")":
            depth -= 1
            if depth == 0:
                found.append(text[start : bracket.end()])
    return found


def memory_operands(text: str, pointers: Mapping[int, int]) -> list[MemoryOperand]:
    return [_parse(each[1:-1], pointers) for each in split(text)]


def without_promises(operand: str, keeps_size: bool) -> str:
    """A memory operand cut down to what stays true of another access: its volatility, ordering and address space."""
    if not (parts := _OPERAND.match(operand[1:-1])):
        return operand
    flags = [flag for flag in _FLAG.findall(parts["flags"]) if flag not in ("dereferenceable", "invariant")]
    demands = parts.string[parts.start("kinds") : parts.start("type") - 1] if parts["type"] else ""
    is_sized = parts["type"] and (keeps_size or parts["ordering"])
    size = f"({parts['type']})" if is_sized else "unknown-size"
    alignment = "" if parts["ordering"] else ", align 1"
    space = "".join(f", {name} {number}" for name, number in _NUMBERED.findall(parts["rest"]) if name == "addrspace")
    return f"({' '.join([*flags, demands.strip() or parts['kinds'], size])}{alignment}{space})"


def _parse(text: str, pointers: Mapping[int, int]) -> MemoryOperand:
    if not (parts := _OPERAND.match(text)):
        # A newer LLVM may have printed this. To take it for a volatile access of anything is safe.
        return MemoryOperand(("load", "store"), ("volatile",), "", "", UNKNOWN_SIZE, 1, 0, "", 0)
    flags = tuple(flag.strip('"') for flag in _FLAG.findall(parts["flags"]))
    numbers = {name: int(number) for name, number in _NUMBERED.findall(parts["rest"])}
    if parts["type"]:
        size, is_scalable = _size(parts["type"], pointers)
    else:
        size, is_scalable = int(parts["bytes"] or UNKNOWN_SIZE), False
    natural = 1 << (max(size, 1) - 1).bit_length()
    value, offset = symbol_of(parts["value"] or "")
    return MemoryOperand(
        tuple(parts["kinds"].split()),
        flags,
        parts["ordering"] or "",
        parts["scope"] or "",
        UNKNOWN_SIZE if is_scalable else size,
        numbers.get("align", natural),
        numbers.get("addrspace", 0),
        "" if value == "unknown-address" else value,
        offset,
    )


def _size(type: str, pointers: Mapping[int, int]) -> tuple[int, bool]:
    """The bytes of a type such as `s32` or `<2 x p1>`, and whether it is scalable."""
    lanes, bits = lanes_and_bits(type, pointers)
    if bits == UNKNOWN_SIZE:
        return UNKNOWN_SIZE, False
    return ((lanes or 1) * bits + 7) // 8, "vscale" in type


def lanes_and_bits(type: str, pointers: Mapping[int, int]) -> tuple[int, int]:
    """A scalar has 0 lanes. The bits are those of one lane."""
    if not (found := _TYPE.match(type)):
        return 0, UNKNOWN_SIZE
    _, count, kind, number = found.groups()
    bits = pointers.get(int(number), pointers.get(0, 64)) if kind == "p" else int(number)
    return int(count or 0), bits
