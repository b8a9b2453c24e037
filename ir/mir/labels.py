"""Parses and writes the lines that head a block of MIR: its label, and the entries of its `liveins:`.

ir/relations/code.py uses this to tell rules a block's name, attributes and live-in registers. ir/edit/mir uses it to
update those lines after a pass's edits.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ..errors import Malformed
from ..target import name_code
from ..tokens import Cache, signed

_ATTRIBUTES = r"%ir-block|align|[-a-z]*(?:address-taken|entry|target)|landing-pad|bbsections|bb_id|call-frame-size"
_NAMED_LABEL = re.compile(
    rf"(?P<start>\s*bb\.[0-9]{{1,9}})\.(?P<name>[-\w$.]*+(?=\s*[(:])|.{{0,1024}}?)"
    rf"(?:\s*+\((?P<attributes>(?:{_ATTRIBUTES})\b[^()]*+)\))?\s*+:(?P<rest>\s*+(?:;.*|/\*.*\*/)?\s*)",
    re.ASCII,
)
"""llc prints a block's name without quotes, whatever it holds. LLVM keeps 1,024 characters of it."""
_LABEL_END = re.compile(rf"(?:\s*\((?P<attributes>(?:{_ATTRIBUTES})\b[^()]*+)\))?(?P<rest>\s*:\s*(?:;.*)?\s*)\Z")
_ORIGIN = re.compile(r"\s*bb\.\d+(\.[^(:]*[^(:\s])?[^:]*?(%ir-block\.(?:\"[^\"]*\"|[-\w$.]+)|(?=:))")
_LIVE_IN = re.compile(r"\s*(\$\w+)\s*+(?::\s*(0[xX][0-9a-fA-F]{1,16}|\d{1,19}))?\s*", re.ASCII)
_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)

ALL_LANES = -1


def label_name(label: str) -> str:
    """The `name` of `bb.1.name:`."""
    found = _NAMED_LABEL.fullmatch(label)
    return found["name"] if found else ""


def label_attributes(label: str) -> list[str]:
    """The first word of each attribute of a label, such as "landing-pad" or "align"."""
    if found := _NAMED_LABEL.fullmatch(label):
        listed = found["attributes"] or ""
    else:
        listed = re.sub(r'"[^"]*"|;.*', "", label).partition("(")[2]
    return re.findall(r"(?:^|,)\s*([a-z][-\w]*)", listed)


def with_quoted_name(label: str) -> str:
    """`bb.1.a b:` as `bb.1 (%ir-block."a b"):`."""
    if not (found := _NAMED_LABEL.fullmatch(label)):
        return label
    name = re.sub(r'["\\]', lambda special: f"\\{ord(special[0]):02X}", found["name"])
    attributes = ", ".join(filter(None, [f'%ir-block."{name}"', found["attributes"]]))
    return f"{found['start']} ({attributes}):{found['rest']}"


def with_call_frame_size(label: str, size: int) -> str:
    """A label that says how large a call's frame is open at the start of its block. It leaves 0 unsaid."""
    if not (found := _LABEL_END.search(label)):
        return label
    others = re.sub(r"(?:^|,)\s*call-frame-size\s+\d+", "", found["attributes"] or "").lstrip(", ")
    attributes = ", ".join(filter(None, [others, f"call-frame-size {size}" if size else ""]))
    return label[: found.start()] + (f" ({attributes})" if attributes else "") + found["rest"]


def origin_of(label: str) -> str:
    """The part of a label that names its block of LLVM IR: `.name`, ` (%ir-block.3)` or nothing."""
    if not (found := _ORIGIN.match(label)):
        return ""
    name, unnamed = found.groups("")
    return f"{name} ({unnamed})" if unnamed else name


class LiveIn(NamedTuple):
    """The lanes are a signed 64-bit mask."""

    name: str
    code: int
    lanes: int


def _live_in(entry: str) -> LiveIn:
    if not (found := _LIVE_IN.fullmatch(_COMMENT.sub(" ", entry))):
        raise Malformed("expected a physical register", entry or ",")
    name, mask = found.groups()
    lanes = signed(int(mask, 16 if mask[:2].lower() == "0x" else 10)) if mask else ALL_LANES
    return LiveIn(name, name_code(name), lanes)


live_in = Cache(_live_in).__getitem__


def live_ins(code: str) -> list[LiveIn]:
    """The entries of a line `liveins:`, from which the `;` comment has been removed."""
    listed = _COMMENT.sub(" ", code).partition(":")[2]
    return list(map(live_in, listed.split(","))) if listed.strip() else []


def spell_live_ins(entries: Iterable[LiveIn]) -> str:
    return ", ".join(name if lanes == ALL_LANES else f"{name}:0x{lanes % (1 << 64):016X}" for name, _, lanes in entries)
