"""What an instruction of MIR hands on to those that replace it.

When a rule replaces an instruction, its template need not repeat the flags, memory operands, annotations and extra
implicit operands. This module lists those as bequests of the old line, the donor, and writes them into the new lines,
its heirs. rules/edit/carrying.dl decides which heir gets which. ../carrying.py describes each method of `Estate`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...lines import Lines
from ...mir import memory
from ...tokens import Token
from ..carrying import Bequest, Estate
from .operands import defaults, role
from .parts import Parts, parts_of

# Which heirs get a flag or an annotation. "call", "same opcode" and "same result" mean the last heir with that trait.
# Any other annotation is "for the main" heir, which is the one most like the donor.
_FLAG_KINDS = {
    "frame-setup": "for all",
    "frame-destroy": "for all",
    "nomerge": "call",
    "unpredictable": "same opcode",
}
_ANNOTATION_KINDS = {
    "pre-instr-symbol": "for the first",
    "post-instr-symbol": "for the last",
    "heap-alloc-marker": "call",
    "cfi-type": "call",
    "debug-instr-number": "same result",
}
_TIE = re.compile(r"\(tied-def \d+\)")

_Value = tuple[str, str]
"""An operand's name, and its sub-register index."""


class MachineEstate(Estate):
    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._usual_counts: dict[int, int] = {}
        """For each head, the number of operands that leaves nothing to hand on. It is -1 if no number does."""

    def may_bequeath(self, line: int) -> bool:
        lines = self._lines
        head = lines.head[line]
        if head not in self._usual_counts:
            opcode = lines.describe(lines.heads[head].opcode)
            is_plain = opcode and not lines.heads[head].flags
            self._usual_counts[head] = opcode.operands + len(defaults(opcode)) if opcode and is_plain else -1
        return lines.may_be_annotated(line) or len(lines.operands(line)) != self._usual_counts[head]

    def _operands(self, line: int) -> list[tuple[int, Token]]:
        return [(row, self._lines.tokens[self._lines.token[row]]) for row in self._lines.operands(line)]

    def _explicit(self, line: int) -> dict[int, _Value]:
        """The value of each explicit operand, by its row in the table of operands."""
        explicit = ((row, token) for row, token in self._operands(line) if not _is_extra(token))
        return {row: (self._lines.operand_name(row), token.sub_register) for row, token in explicit}

    def _roles(self, line: int) -> dict[tuple[str, bool], set[str]]:
        """The flags of each operand that is not explicit, by its register's name and whether it defines that."""
        extras = ((row, token) for row, token in self._operands(line) if _is_extra(token))
        return {(self._lines.operand_name(row), role(token)[1]): set(token.flags) for row, token in extras}

    def is_rebuilt(self, donor: int, heir: int) -> bool:
        lines, old, new = self._lines, self._explicit(donor), self._explicit(heir)
        if list(old.values()) != list(new.values()):
            return False
        for old_row, new_row in zip(old, new, strict=True):
            before, after = lines.tokens[lines.token[old_row]], lines.tokens[lines.token[new_row]]
            if not set(after.flags) <= set(before.flags) or (not after.is_named and after.kind != before.kind):
                return False
        old_roles = self._roles(donor)
        for (name, is_def), flags in self._roles(heir).items():
            names = name, *parts_of(lines.target, name)
            if not any(flags <= old_roles.get((each, is_def), set()) for each in names if (each, is_def) in old_roles):
                return False
        was, now = Parts.of(lines, donor), Parts.of(lines, heir)
        return set(now.flags) <= set(was.flags) and now.memory in ("", was.memory) and not was.opens_bundle

    def bequests(self, donor: int, heirs: range) -> Iterator[Bequest]:
        lines, parts = self._lines, Parts.of(self._lines, donor)
        written = [Parts.of(lines, heir) for heir in heirs]
        yield from (Bequest(_FLAG_KINDS[flag], "flag", flag) for flag in parts.flags if flag in _FLAG_KINDS)
        for name in parts.annotations:
            if name != "debug-location":
                is_numbered_call = name == "debug-instr-number" and not parts.results
                kind = "same opcode" if is_numbered_call else _ANNOTATION_KINDS.get(name, "for the main")
                yield Bequest(kind, "annotation", name)
        for text in () if any(each.memory for each in written) else memory.split(parts.memory):
            (access,) = memory.memory_operands(text, {})
            is_ordered = bool(access.ordering) or "volatile" in access.flags
            yield Bequest(f"ordered {access.kinds[-1]}" if is_ordered else access.kinds[-1], "memory", text)
        if any(map(_TIE.search, parts.arguments)) and not any(_TIE.search(each.text()) for each in written):
            yield Bequest("must be written", "", "the `tied-def` of an operand")
        if parts.opcode != "BUNDLE":
            yield from self._extra_operands(donor, heirs)

    def _extra_operands(self, donor: int, heirs: range) -> Iterator[Bequest]:
        """The donor's register mask and implicit operands, except those that its opcode implies or an heir has."""
        lines = self._lines
        opcode = lines.describe(lines.heads[lines.head[donor]].opcode)
        known = set(defaults(opcode)) if opcode else set()
        known |= {(part, is_def) for name, is_def in known for part in parts_of(lines.target, name)}
        known.update(*map(self._roles, heirs))
        has_mask = any(token.kind == "mask" for heir in heirs for _, token in self._operands(heir))
        for row, token in self._operands(donor):
            if token.kind == "mask" and not has_mask:
                yield Bequest("call", "mask", lines.operand_text(donor, row))
            elif "implicit" in token.flags and (lines.operand_name(row), role(token)[1]) not in known:
                is_call = opcode and "call" in opcode.properties
                text = _TIE.sub("", lines.operand_text(donor, row))
                yield Bequest("call" if is_call else "for the main", "operand", text)

    def traits(self, donor: int, heir: int) -> Iterator[str]:
        lines = self._lines
        name = lines.heads[lines.head[heir]].opcode
        properties = opcode.properties if (opcode := lines.describe(name)) else frozenset()
        yield "new"
        yield from (property.removeprefix("may_") for property in properties & {"may_load", "may_store", "call"})
        if name == lines.heads[lines.head[donor]].opcode:
            yield "same opcode"
        old, new = list(self._explicit(donor).values()), list(self._explicit(heir).values())
        if lines.result_count[donor] and lines.result_count[heir] and old[0] == new[0]:
            yield "same result"
        is_result_free = name == lines.heads[lines.head[donor]].opcode
        first = lines.result_count[donor] if is_result_free else 0
        if old[first:] == new[first:]:
            yield "same address"

    def endowed(self, donor: int, heir: int, bequests: list[tuple[Bequest, bool]]) -> str:
        was, parts = Parts.of(self._lines, donor), Parts.of(self._lines, heir)
        is_meta = (opcode := self._lines.describe(parts.opcode)) and "meta" in opcode.properties
        annotations, accesses = {}, []
        for (_, sort, text), is_exact in bequests:
            if sort == "flag" and text not in parts.flags:
                parts.flags.append(text)
            elif sort == "annotation" and not (text == "debug-instr-number" and is_meta):
                annotations[text] = was.annotations[text]
            elif sort == "memory":
                accesses.append(text if is_exact else memory.without_promises(text, was.opcode == parts.opcode))
            elif sort == "mask":
                parts.arguments.insert(len(self._explicit(heir)) - len(parts.results), text)
            elif sort == "operand":
                parts.arguments.append(text)
        parts.annotations = annotations | parts.annotations
        parts.memory = ", ".join(accesses) or parts.memory
        return parts.text()


def _is_extra(token: Token) -> bool:
    """Whether an operand is implicit, or is the register mask of a call."""
    return "implicit" in token.flags or token.kind == "mask"
