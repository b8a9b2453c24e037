"""Gives the text of the new names, labels, branches and PHIs that a pass's edits need in LLVM IR.

The steps that apply edits serve both MIR and LLVM IR, so they leave the syntax to a `Writer` (see ../writer.py). This
one also changes an instruction's operands, opcode, predicate or flags within its text, so that the rest of the line
stays as it was written.
"""

from __future__ import annotations

import functools
import re
from typing import TYPE_CHECKING, Any, cast

from ...errors import Malformed
from ...facts import Facts
from ...lines import Kind
from ...ll.cursor import Cursor
from ...ll.instructions import Parsed
from ...ll.lines import IRLines
from ...ll.opcodes import TAIL_MARKERS
from ...ll.tokens import PLAIN_NAME
from ...module import Function
from ..names import Spellings
from ..templates import Templates
from ..writer import PartChange, PhiInputs, Rejected, Writer
from .estate import ALIGNMENT, ORDERING, IREstate
from .templates import FOR_CALLS, IRTemplates

if TYPE_CHECKING:
    from ...ll.procedure import Procedure

_HINT = re.compile(rf"%?({PLAIN_NAME.pattern}?)(?:\.[0-9]+)*", re.ASCII)
_SERIAL = re.compile(r"^(\d+)(%.+?)(?:\.([0-9]{1,18}))?$", re.MULTILINE)
_FIRST_FLAGS = "atomic|weak"
"""These must stand before any other."""
_OPERAND_ACTIONS = ("set_operand", "set_register")


class IRWriter(Writer):
    title = "LLVM IR"
    lines: IRLines

    def __init__(self, lines: IRLines) -> None:
        super().__init__(lines)
        self.estate = IREstate(lines, _with_change)
        self._unused: dict[tuple[str, str], int] = {}
        self._names_seen = 0

    def may_be_written(self, kind: int) -> bool:
        return kind in (Kind.INSTRUCTION, Kind.OTHER)

    def inherit(self, original: int, line: int) -> None:
        """A result without a name keeps its number."""
        lines = self.lines
        if lines.kind[line] == Kind.INSTRUCTION and lines.shape(line).is_unnamed and lines.shape(original).is_unnamed:
            lines.code[lines.first_operand[line]] = lines.code[lines.first_operand[original]]

    # Names

    def stem(self, kind: str, hint: Any) -> str:
        """A new thing is named after the first of its values, if that is text: `%Flow`, `%Flow.1` and so on."""
        return _stem(hint if isinstance(hint, str) else "", "bb" if kind == "Block" else "t")

    def stem_beside(self, register: str) -> str:
        return _stem(register, "t")

    def announce(self, names: list[str], functions: list[Function]) -> None:
        """Later rounds can compare the codes of names, so those must not follow the order in which firings came."""
        self.lines.codes(names, [function.scope for function in functions])

    def first_unused(self, function: Function, stem: str) -> int:
        words = self.lines.name_words
        if self._names_seen < len(words):
            for scope, known_stem, number in _SERIAL.findall("\n".join(words.texts(self._names_seen))):
                following = int(number) + 1 if number else 1
                if self._unused.get((scope, known_stem), 0) < following:
                    self._unused[scope, known_stem] = following
            self._names_seen = len(words)
        return self._unused.get((self.lines.scope_word(function.scope), stem), 0)

    def templates(self, names: Spellings) -> Templates:
        return IRTemplates(names)

    # Instructions

    def surroundings(self, function: Function, line: int | None) -> tuple[str, str]:
        """Where there is no location to take, a call gets line 0 of its function, as LLVM demands that it has one."""
        scope = cast("Procedure", function).annotations.get("dbg")
        nowhere = f"{FOR_CALLS}!DILocation(line: 0, scope: {scope})" if scope else ""
        if line is None:
            return "  ", nowhere
        location = self.lines.annotations(line).get("dbg", "") if self.lines.may_be_annotated(line) else ""
        return self.lines.indentation(line) or "  ", location or nowhere

    def reworded(self, line: int, changes: list[PartChange]) -> str:
        operands = {}
        for change in (change for change in changes if change.action in _OPERAND_ACTIONS):
            if change.operand == 0 and self.lines.shape(line).is_unnamed:
                raise Rejected(change, "this result has no name in the text; replace the instruction instead")
            operands[change.operand] = change.value
        text = self.lines.spliced(line, operands)
        for change in sorted(change for change in changes if change.action not in _OPERAND_ACTIONS):
            try:
                text = _with_change(text, change.action, change.value)
            except Malformed as error:
                raise Rejected(change, error.message) from None
        return text

    def register_in(self, value: str) -> str:
        return value

    def with_value(self, use: str, value: str) -> str:
        return value

    def retargeted(self, line: int, blocks: dict[int, str]) -> str:
        return self.lines.spliced(line, blocks)

    def jump(self, target: str) -> str:
        return f"br label {target}"

    def label(self, name: str, like: int, is_part: bool) -> str:
        return f"{name.removeprefix('%')}:\n"

    # PHIs

    def phi_value(self, line: int, row: int) -> str:
        return self.lines.operand_name(row)

    def with_inputs(self, line: int, inputs: PhiInputs) -> str:
        lines, rows = self.lines, self.lines.operands(line)[1:]
        if not rows:
            end = lines.operands_end[line]
            return f"{lines.part(line, 0, end)} {_listed(inputs)}{lines.part(line, end)}"
        before = lines.part(line, 0, lines.operand_start[rows[0]]).rpartition("[")[0]
        return before + _listed(inputs) + lines.part(line, lines.operand_end[rows[-1]]).partition("]")[2]

    def new_phi(self, result: str, type: str, inputs: PhiInputs) -> str:
        return f"{result} = phi {type} {_listed(inputs)}"

    def phi_like(self, facts: Facts, phi: int, name: str) -> tuple[str, str]:
        shape = self.lines.shape(facts.index.line(phi))
        return name, f"{shape.flags} {shape.result}".lstrip()


@functools.lru_cache(1 << 14)
def _stem(hint: str, default: str) -> str:
    name = _HINT.fullmatch(hint)
    return f"%{name[1] if name else default}"


def _listed(inputs: PhiInputs) -> str:
    return ", ".join([f"[ {value}, {block} ]" for value, block in inputs])


def _with_change(text: str, action: str, word: str) -> str:
    """An instruction's text with another opcode, predicate or flag, or without an annotation."""
    parsed = Parsed(Cursor(text))
    start, end = parsed.flags_start, parsed.flags_end
    head = text[start:end]
    match action:
        case "erase_annotation" if word == "align":
            return ALIGNMENT.sub("", text, count=1)
        case "clear_instr_flag" if word == "atomic" and word in parsed.flags:
            return re.sub(r"\s+atomic\b", "", ORDERING.sub("", text, count=1), count=1)
        case "erase_annotation":
            start, _, end = parsed.annotations.get(word, (0, 0, 0))
            head = ""
        case "set_opcode":
            head = re.sub(rf"\b{parsed.opcode}\b", lambda _: word, head, count=1)
        case "set_predicate" if not parsed.predicate:
            raise Malformed(f"{parsed.opcode} has no predicate")
        case "set_predicate":
            head = re.sub(rf"\b{parsed.predicate}\b", lambda _: word, head, count=1)
        case "clear_instr_flag" if word in parsed.flags:
            head = re.sub(rf"^{re.escape(word)}\s+|\s+{re.escape(word)}(?!\S)", "", head)
        case "set_instr_flag" if word in TAIL_MARKERS:
            head = f"{word} {text[parsed.opcode_start : end]}"
        case "set_instr_flag" if word not in parsed.flags:
            leading = rf"\b{parsed.opcode}(?:\s+(?:{_FIRST_FLAGS}))?\b"
            head = re.sub(leading, lambda found: f"{found[0]} {word}", head, count=1)
    return text[:start] + head + text[end:]
