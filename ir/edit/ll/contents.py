"""Writes the instructions that actions erase, edit, insert and move into the blocks of LLVM IR."""

import functools
import re
from collections.abc import Callable
from typing import cast

from ...errors import Malformed
from ...ll import body, shapes
from ...ll.cursor import Cursor
from ...ll.instructions import Parsed
from ...ll.model import Procedure, Statement
from ...ll.opcodes import TAIL_MARKERS
from ...model import NAMED, Kind, Piece
from ..actions import Code, Request, Rule
from ..contents import Contents, Entry
from .draft import Draft, indent_of, respelt
from .names import IRNames

_FIRST_FLAGS = ("atomic", "weak")
"""These must stand before any other."""


class IRContents(Contents[IRNames]):
    @functools.cached_property
    def _ending(self) -> str:
        return cast(Procedure, self._function).ending()

    def _render(self, code: Code, rule: Rule, anchor: int | None) -> list[Entry]:
        """New instructions take the indentation and the debug location of the one that they are placed by."""
        indent, location, line = "  ", None, self._function.line
        if anchor is not None:
            block, position = self.where(anchor)
            beside, line = cast(Statement, block.pieces[position]), block.lines[position]
            indent, location = indent_of(beside.text), beside.shape.annotations.get("dbg")
        text, ending, marks = self._names.text(code), self._ending, (rule.name,) * bool(rule.name)
        entries: list[Entry] = []
        for each in _statements(text, ending) if "\n" in text else [text]:
            piece = shapes.statement(f"{indent}{each}{ending}", marks)
            if location and "dbg" not in piece.shape.annotations and not piece.opcode.startswith("#"):
                comment = piece.shape.comment
                piece = shapes.statement(f"{piece.text.removesuffix(comment)}, !dbg {location}{comment}", marks)
            entries.append((piece, line))
            self.added.append(piece)
            self.keeps_order &= not piece.defs or piece.codes[0] >= NAMED
        return entries

    def _edit(self, number: int, changes: list[Request]) -> None:
        ((original, line),) = self._current(number)
        assert isinstance(original, Statement)
        operands, others = original.operand_texts(), []
        for rule, action in sorted(changes, key=lambda change: change[1].sort_key()):
            self._blame(rule, action)
            subject, value = action.args[0], action.args[-1]
            if action.name not in ("set_operand", "set_register"):
                others.append((rule, action))
            elif (index := self._locator.operand(subject)[1]) < original.shape.is_unnamed:
                raise Malformed("this result has no name in the text; replace the instruction instead")
            else:
                operands[index] = self._names.spell("Code" if action.name == "set_operand" else "Reg", value)
        text = original.shape.spelt(operands)
        for rule, action in others:
            self._blame(rule, action)
            text = _reworded(text, action.name, action.args[-1])
        if text != original.text:
            self._becomes[number] = [(edited := respelt(original, text), line)]
            self.added.append(edited)
            self.keeps_order &= edited.codes[: edited.defs] == original.codes[: original.defs]

    def apply(self, draft_of: Callable[[int], Draft], splits: dict[int, int]) -> dict[int, list[tuple[Piece, int]]]:
        """Edit the drafts. Returns, for each block, the pieces that mark its `splits`, with their new blocks."""
        cuts: dict[int, list[tuple[Piece, int]]] = {}
        for block, places in self._touched(splits).items():
            draft = draft_of(block.number)
            for instruction, position in places:
                piece, line = cast(Statement, draft.pieces[position]), draft.lines[position]
                entries = [*self._inserted.get(("before", instruction), ())]
                if instruction in self.removed and (comment := piece.shape.comment.lstrip()).startswith(";"):
                    entries.append((Piece(indent_of(piece.text) + comment, Kind.OTHER), line))
                entries += self._becomes.get(instruction, [(piece, line)])
                entries += self._inserted.get(("after", instruction), ())
                if instruction in splits:
                    cuts.setdefault(block.number, []).append((cut := Piece("", Kind.OTHER), splits[instruction]))
                    entries.append((cut, line))
                draft.splice(position, position + 1, entries)
        return cuts

    def fill_ends(self, first_part: Callable[[int], Draft], last_part: Callable[[int], Draft]) -> None:
        """The start of a block is behind its PHIs, and its end is before its terminator."""
        for side in ("end", "start"):
            for number, entries in ((n, e) for (s, n), e in self._inserted.items() if s == side):
                draft = first_part(number) if side == "start" else last_part(number)
                position = draft.start() if side == "start" else draft.end()
                draft.splice(position, position, entries)


def _statements(text: str, ending: str) -> list[str]:
    parts = (each.strip(" \t\r\0").replace("\r\n", "\n") for each in body.split(text))
    return [each.replace("\n", f"{ending}\n") for each in parts if each]


def _reworded(text: str, action: str, word: str) -> str:
    """An instruction's text with another opcode, other flags, or without an annotation."""
    parsed = Parsed(Cursor(text))
    start, end = parsed.flags_start, parsed.flags_end
    head, opcode = text[start:end], parsed.opcode
    if action == "erase_annotation":
        start, _, end = parsed.annotations.get(word, (0, 0, 0))
        head = ""
    elif action in ("set_opcode", "set_predicate"):
        if not (old := opcode if action == "set_opcode" else parsed.predicate):
            raise Malformed(f"{opcode} has no predicate")
        head = re.sub(rf"\b{old}\b", lambda _: word, head, count=1)
    elif action == "clear_instr_flag":
        head = re.sub(rf"^{re.escape(word)}\s+|\s+{re.escape(word)}(?!\S)", "", head) if word in parsed.flags else head
    elif action != "set_instr_flag":
        raise Malformed("this action is for MIR; in LLVM IR, replace the instruction")
    elif word in TAIL_MARKERS:
        head = f"{word} {text[parsed.opcode_start : end]}"
    elif word not in parsed.flags:
        first = "|".join(_FIRST_FLAGS)
        head = re.sub(rf"\b{opcode}(?:\s+(?:{first}))?\b", lambda found: f"{found[0]} {word}", head, count=1)
    return text[:start] + head + text[end:]
