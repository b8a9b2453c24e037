"""Writes the instructions that actions erase, edit, insert and move into the blocks of MIR."""

import functools
import re
from collections.abc import Callable

from ...errors import Malformed
from ...mir import lines
from ...model import Instruction, Kind, Piece
from ..actions import Code, Request, Rule
from ..contents import Contents, Entry
from . import instructions
from .draft import Draft
from .names import MIRNames
from .templates import Templates

_DEBUG_LOCATION = re.compile(r"debug-location\s+!\d+")


class MIRContents(Contents[MIRNames]):
    @functools.cached_property
    def templates(self) -> Templates:
        return Templates(self._names, self._function.target)

    def _render(self, code: Code, rule: Rule, anchor: int | None) -> list[Entry]:
        """New instructions take the indentation and the debug location of the one that they are placed by."""
        block, position = self.where(anchor) if anchor is not None else (self._function.blocks[0], 0)
        text = (beside := block.pieces[position]).text
        self._names.nearby = [beside] if type(beside) is Instruction else []
        indent = text[: len(text) - len(text.lstrip())] + "  " * (anchor is None)
        ending = "\r" * block.pieces[0].text.endswith("\r")
        location = found[0] if "debug-location" in text and (found := _DEBUG_LOCATION.search(text)) else ""
        marks, line = (
            (rule.name,) * bool(rule.name),
            block.lines[position] if anchor is not None else self._function.line,
        )
        entries: list[Entry] = []
        for head, memory in self.templates.instructions(code):
            piece = instructions.parse(f"{indent}{head}{memory}{ending}", marks)
            if location:
                comma = "," * (piece.shape.count > piece.defs)
                piece = instructions.parse(f"{indent}{head}{comma} {location}{memory}{ending}", marks)
            entries.append((piece, line))
            self.added.append(piece)
        return entries

    def _edit(self, number: int, changes: list[Request]) -> None:
        ((original, line),) = self._current(number)
        assert isinstance(original, Instruction)
        parts = lines.parts(original)
        tokens, flags, opcode = parts.results + parts.arguments, parts.flags.split(), ""
        trailers = parts.trailers
        erased: set[int] = set()
        for rule, action in sorted(changes, key=lambda change: ("flag" in change[1].name, change[1].sort_key())):
            self._blame(rule, action)
            subject, value = action.args[0], action.args[-1]
            if action.name == "erase_operand":
                erased.add(self._locator.operand(subject)[1])
            elif action.name == "set_opcode":
                opcode = value
            elif action.name == "set_predicate":
                raise Malformed("this action is for LLVM IR")
            elif action.name == "erase_annotation":
                trailers = [token for token in trailers if token.text.partition(" ")[0] != value]
            elif action.subject == "Instr":
                flags = [flag for flag in flags if flag != value] + [value] * (action.name == "set_instr_flag")
            else:
                index = self._locator.operand(subject)[1]
                token, is_result = tokens[index], index < original.defs
                if action.name == "set_operand":
                    tokens[index] = self.templates.operand(value, is_result)
                elif action.name == "set_register":
                    name = self._names.register(value, "def" in token.flags)
                    tokens[index] = instructions.with_flags(token, set(token.flags), is_result, name)
                else:
                    wanted = {*token.flags, value} if action.name == "set_flag" else set(token.flags) - {value}
                    tokens[index] = instructions.with_flags(token, wanted, is_result)
        kept = [token for index, token in enumerate(tokens) if index not in erased]
        defs = len(set(range(original.defs)) - erased)
        edited = parts._replace(flags=" ".join(flags), results=kept[:defs], arguments=kept[defs:], trailers=trailers)
        if opcode:
            edited = instructions.set_opcode(edited, opcode, self._function)
        if edited.text() != parts.text():
            self._becomes[number] = [(instructions.rewritten(original, edited), line)]

    def apply(self, draft_of: Callable[[int], Draft], splits: dict[int, int]) -> dict[int, list[Draft]]:
        """Edit the drafts. Returns the parts that `splits`, a block number by instruction, cut off each."""
        has_bundles = any(Kind.BUNDLE_START in block.kinds for block in self._function.blocks)
        heads = [head for head in map(self._head, self._becomes) if head is not None] if has_bundles else []
        parts: dict[int, list[Draft]] = {}
        for block, places in self._touched([*heads, *splits]).items():
            draft, cuts = draft_of(block.number), {}
            for instruction, position in places:
                after = self._inserted.get(("after", instruction), [])
                if instruction in splits:
                    cuts[cut := Piece("", Kind.OTHER)] = splits[instruction]
                    after = [*after, (cut, 0)]
                self._splice(draft, position, instruction, after)
            for cut, number in cuts.items():
                position = draft.pieces.index(cut)
                draft.splice(position, position + 1, [])
                parts.setdefault(block.number, []).insert(0, draft.split(position, number))
        return parts

    def _head(self, instruction: int) -> int | None:
        """The first instruction of the bundle that an instruction is in."""
        block, position = self.where(instruction)
        start = block.kinds.rfind(Kind.BUNDLE_START, 0, position)
        if start < 0 or Kind.BUNDLE_END in block.kinds[start:position]:
            return None
        return instruction - block.kinds.count(Kind.INSTRUCTION, start, position) - 1

    def _splice(self, draft: Draft, position: int, instruction: int, after: list[Entry]) -> None:
        piece, end = draft.pieces[position], position + 1
        itself = self._becomes.get(instruction, [(piece, draft.lines[position])])
        if isinstance(piece, Instruction) and piece.kind == Kind.BUNDLE_START:
            end = draft.kinds().index(Kind.BUNDLE_END, position) + 1
            if instruction not in self.removed or piece.opcode != "BUNDLE":
                members = zip(draft.pieces[position + 1 : end], draft.lines[position + 1 : end], strict=True)
                itself = _bundle([*itself, *members])
        if ";" in piece.text and instruction in self.removed:
            itself = [*_comment(piece, draft.lines[position]), *itself]
        draft.splice(position, end, [*self._inserted.get(("before", instruction), ()), *itself, *after])

    def fill_ends(self, first_part: Callable[[int], Draft], last_part: Callable[[int], Draft]) -> None:
        for side in ("start", "end"):
            for number, entries in ((n, e) for (s, n), e in self._inserted.items() if s == side):
                draft = first_part(number) if side == "start" else last_part(number)
                position = draft.start() if side == "start" else draft.end()
                draft.splice(position, position, entries)


def _comment(piece: Piece, line: int) -> list[Entry]:
    """An instruction that goes away leaves its comment behind."""
    code, comment = lines.hide(piece.text)
    return [(Piece(code[: len(code) - len(code.lstrip())] + comment, Kind.OTHER), line)] if comment else []


def _bundle(entries: list[Entry]) -> list[Entry]:
    """Put the opening brace on what is now the first instruction of a bundle, or drop both braces if it is alone."""
    members = [(n, piece) for n, (piece, _) in enumerate(entries) if isinstance(piece, Instruction)]
    for position, head in members[:1]:
        if (head.kind == Kind.BUNDLE_START) != (opens := len(members) > 1):
            parts = lines.parts(head)._replace(opens_bundle=opens)
            entries[position] = instructions.rewritten(head, parts), entries[position][1]
    return entries if len(members) > 1 else entries[:-1]
