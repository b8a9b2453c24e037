"""Carries properties of a replaced instruction of LLVM IR over to the instructions that replace it.

So a rule's template need not repeat `volatile`, an atomic ordering, an alignment, a calling convention or metadata such
as `!nontemporal`. This module lists those as bequests of the old line, the donor, and writes them into the new lines,
its heirs. rules/edit/carrying.dl decides which heir gets which. ../carrying.py describes each method of `Estate`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from ...definitions import convention
from ...lines import Kind
from ...ll.cursor import Cursor
from ...ll.instructions import Parsed
from ...ll.lines import IRLines
from ..carrying import Bequest, Estate

_ACCESSES = ("load", "store")
ORDERING = re.compile(r'(?:\s+syncscope\("[^"]*"\))?\s+(?:unordered|monotonic|acquire|release|seq_cst)(?=\s*,)')
ALIGNMENT = re.compile(r",\s*align\s+\d+")
_DEMANDING_METADATA = ("nontemporal", "mmra", "pcsections", "srcloc", "nosanitize", "DIAssignID")
"""The rest makes promises, such as `!range`, or describes the operands, such as `!prof`."""
_PASSING = re.compile(
    r'\b(?:byval|sret|inalloca|inreg|zeroext|signext|swiftself|swifterror|musttail)\b|\[\s*"[-\w]+"\('
)
"""What decides how a call is made: some attributes, and operand bundles."""


class IREstate(Estate):
    def __init__(self, lines: IRLines, with_change: Callable[[str, str, str], str]) -> None:
        self._lines, self._with_change = lines, with_change

    def may_bequeath(self, line: int) -> bool:
        return self._lines.shape(line).opcode in (*_ACCESSES, "atomicrmw", "cmpxchg", "call", "invoke")

    def _code(self, line: int) -> str:
        return self._lines.part(line, 0, self._lines.code_end[line])

    def _values(self, line: int) -> list[str]:
        return list(map(self._lines.operand_name, self._lines.operands(line)))

    def is_rebuilt(self, donor: int, heir: int) -> bool:
        old, new = self._lines.shape(donor), self._lines.shape(heir)
        was, now = Parsed(Cursor(self._code(donor))), Parsed(Cursor(self._code(heir)))
        if self._values(donor) != self._values(heir) or (was.stated, was.predicate) != (now.stated, now.predicate):
            return False
        pairs = list(zip(was.operands, now.operands, strict=False))
        return (
            all(a.type == b.type and b.attributes.items() <= a.attributes.items() for a, b in pairs)
            and set(now.flags) <= set(was.flags)
            and now.attributes.items() <= was.attributes.items()
            and new.annotations.items() <= old.annotations.items()
        )

    def bequests(self, donor: int, heirs: range) -> Iterator[Bequest]:
        shape, code = self._lines.shape(donor), self._code(donor)
        written = "\n".join(map(self._lines.part, heirs))
        if shape.opcode in _ACCESSES:
            if ordering := ORDERING.search(code):
                yield Bequest(f"ordered {shape.opcode}", "ordering", ordering[0].strip())
            if alignment := ALIGNMENT.search(code):
                yield Bequest(shape.opcode, "alignment", alignment[0])
        if "volatile" in shape.parsed.flags:
            yield Bequest("ordered load" if shape.opcode == "load" else "ordered store", "flag", "volatile")
        if shape.opcode in ("call", "invoke"):
            if named := convention(shape.flags):
                yield Bequest("same callee", "convention", named)
            for word in sorted(set(_PASSING.findall(code)).difference(_PASSING.findall(written))):
                yield Bequest("must be written", "", "an operand bundle" if word[0] == "[" else f"`{word}`")
        for name in _DEMANDING_METADATA:
            if name in shape.annotations and f"!{name}" not in written:
                yield Bequest("same opcode", "metadata", f", !{name} {shape.annotations[name]}")

    def traits(self, donor: int, heir: int) -> Iterator[str]:
        if self._lines.kind[heir] != Kind.INSTRUCTION:
            return
        old, new = self._lines.shape(donor), self._lines.shape(heir)
        yield "new"
        yield from {"atomicrmw": _ACCESSES, "cmpxchg": _ACCESSES, "invoke": ["call"]}.get(new.opcode, [new.opcode])
        if old.opcode == new.opcode:
            yield "same opcode"
            if old.opcode in _ACCESSES and self._values(donor)[1] == self._values(heir)[1]:
                yield "same address"
        are_calls = {old.opcode, new.opcode} <= {"call", "invoke"}
        if are_calls and self._values(donor)[old.result_count] == self._values(heir)[new.result_count]:
            yield "same callee"

    def endowed(self, donor: int, heir: int, bequests: list[tuple[Bequest, bool]]) -> str:
        """Nothing is known of another address, so an access to one is aligned to 1, unless it is atomic."""
        code, rest = self._code(heir), self._lines.part(heir, self._lines.code_end[heir])
        end = min((comma for comma, _, _ in Parsed(Cursor(code)).annotations.values()), default=len(code))
        code, metadata = code[:end], code[end:]
        is_access = self._lines.shape(heir).opcode in _ACCESSES
        for (_, sort, text), is_exact in bequests:
            if sort == "ordering" and is_access and not ORDERING.search(code):
                stated = ALIGNMENT.search(code)
                at = stated.start() if stated else len(code)
                code = self._with_change(f"{code[:at]} {text}{code[at:]}", "set_instr_flag", "atomic")
            elif sort == "alignment" and not ALIGNMENT.search(code):
                code += text if is_exact or ORDERING.search(code + ",") else ", align 1"
            elif sort == "flag":
                code = self._with_change(code, "set_instr_flag", text)
            elif sort == "convention" and not convention(self._lines.shape(heir).flags):
                code = re.sub(r"\b(?:call|invoke)\b(?!\s*=)", rf"\g<0> {text}", code, count=1)
            elif sort == "metadata":
                metadata += text
        return code + metadata + rest
