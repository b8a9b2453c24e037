"""The actions on instructions: erasing, editing, inserting and moving them."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from ..errors import Malformed
from ..locate import Locator
from ..mir import lines
from ..model import Block, Function, Instruction, Kind, Piece
from . import instructions
from .actions import Action, Code, Rule, placement, sort_key
from .draft import Draft, Entry
from .names import Names

Blame = Callable[[Rule, Action], None]
Request = tuple[Rule, Action]

EDITS = {"set_opcode", "set_instr_flag", "clear_instr_flag"}
EDITS |= {"set_operand", "set_register", "erase_operand", "set_flag", "clear_flag"}
INSERTIONS = {"insert_before", "insert_after", "prepend", "append"}
MOVES = {"move_before", "move_after", "move_to_start", "move_to_end"}
ACTIONS = {"erase", "replace", "mark", *EDITS, *INSERTIONS, *MOVES}

_DEBUG_LOCATION = re.compile(r"debug-location\s+!\d+")


class Contents:
    """Works out the new pieces of a function's blocks. `blame` is told of each action before it is carried out."""

    def __init__(self, locator: Locator, function: Function, names: Names, blame: Blame) -> None:
        self._locator, self._function, self._names, self._blame = locator, function, names, blame
        self._becomes: dict[int, list[Entry]] = {}
        self._inserted: dict[tuple[str, Any], list[Entry]] = defaultdict(list)
        self.removed: dict[int, Request] = {}
        """The instructions that are erased or replaced."""
        self.added: list[Instruction] = []

    def where(self, instruction: int) -> tuple[Block, int]:
        number, index = self._locator.instruction(instruction)
        block = self._locator.facts.blocks[number]
        self._names.block(number)
        return block, block.positions()[index]

    def _current(self, instruction: int) -> list[Entry]:
        if instruction not in self._becomes:
            block, position = self.where(instruction)
            self._becomes[instruction] = [(block.pieces[position], block.lines[position])]
        return self._becomes[instruction]

    def plan(self, requests: list[Request]) -> None:
        """Requests come highest priority first. That is their order in one place, and those of one rule go in IR order.

        At the start of a block, each of one rule's goes on top of the one before.
        """
        edits: dict[int, list[Request]] = defaultdict(list)
        later: list[Request] = []
        for rule, action in requests:
            self._blame(rule, action)
            subject = action.args[0]
            if action.name in EDITS:
                edits[self._locator.operand(subject)[0] if action.subject == "Operand" else subject].append(
                    (rule, action)
                )
            elif action.name in ("erase", "replace"):
                self.removed[subject] = rule, action
                self._becomes[subject] = self._render(action.args[1], rule, subject) if action.args[1:] else []
            else:
                later.append((rule, action))
        for instruction, changes in edits.items():
            self._edit(instruction, changes)
        for rule, action in sorted(later, key=_order):
            self._blame(rule, action)
            self._place(rule, action)

    def _place(self, rule: Rule, action: Action) -> None:
        subject, value = action.args
        if action.name == "mark":
            entries = self._current(subject)
            entries[:] = [(_marked(piece, value), line) for piece, line in entries]
            return
        side, anchor = placement(action)
        gap = (side, anchor if side in ("before", "after") else self._names.block(anchor))
        if action.name in INSERTIONS:
            entries = self._render(value, rule, anchor if side in ("before", "after") else None)
        elif self._locator.facts.instructions[subject].kind == Kind.BUNDLE_START:
            raise Malformed("a bundle cannot be moved")
        else:
            entries, self._becomes[subject] = self._current(subject), []
        self._inserted[gap] = entries + self._inserted[gap] if side == "start" else self._inserted[gap] + entries

    def _render(self, code: Code, rule: Rule, anchor: int | None) -> list[Entry]:
        """New instructions take the indentation and the debug location of the one that they are placed by."""
        block, position = self.where(anchor) if anchor is not None else (self._function.blocks[0], 0)
        text = block.pieces[position].text
        indent = text[: len(text) - len(text.lstrip())] + "  " * (anchor is None)
        ending = "\r" * block.pieces[0].text.endswith("\r")
        location = found[0] if "debug-location" in text and (found := _DEBUG_LOCATION.search(text)) else ""
        marks, line = (
            (rule.name,) * bool(rule.name),
            block.lines[position] if anchor is not None else self._function.line,
        )
        entries: list[Entry] = []
        for head, memory in instructions.render(code, self._names, self._function.target):
            piece = instructions.parse(f"{indent}{head}{memory}{ending}", marks)
            if location:
                comma = "," * (len(piece.operands) > piece.defs)
                piece = instructions.parse(f"{indent}{head}{comma} {location}{memory}{ending}", marks)
            entries.append((piece, line))
            self.added.append(piece)
        return entries

    def _edit(self, number: int, changes: list[Request]) -> None:
        ((original, line),) = self._current(number)
        assert isinstance(original, Instruction)
        parts = lines.parts(original)
        tokens, flags, opcode = parts.results + parts.arguments, parts.flags.split(), ""
        erased: set[int] = set()
        for rule, action in sorted(changes, key=lambda change: ("flag" in change[1].name, str(change[1]))):
            self._blame(rule, action)
            subject, value = action.args[0], action.args[-1]
            if action.name == "erase_operand":
                erased.add(self._locator.operand(subject)[1])
            elif action.name == "set_opcode":
                opcode = value
            elif action.subject == "Instr":
                flags = [flag for flag in flags if flag != value] + [value] * (action.name == "set_instr_flag")
            else:
                index = self._locator.operand(subject)[1]
                token, is_result = tokens[index], index < original.defs
                if action.name == "set_operand":
                    tokens[index] = instructions.render_operand(value, self._names, is_result)
                elif action.name == "set_register":
                    name = self._names.register(value, "def" in token.flags)
                    tokens[index] = instructions.with_flags(token, set(token.flags), is_result, name)
                else:
                    wanted = {*token.flags, value} if action.name == "set_flag" else set(token.flags) - {value}
                    tokens[index] = instructions.with_flags(token, wanted, is_result)
        kept = [token for index, token in enumerate(tokens) if index not in erased]
        defs = len(set(range(original.defs)) - erased)
        edited = parts._replace(flags=" ".join(flags), results=kept[:defs], arguments=kept[defs:])
        if opcode:
            edited = instructions.set_opcode(edited, opcode, self._function)
        if edited.text() != parts.text():
            self._becomes[number] = [(instructions.rewritten(original, edited), line)]

    def apply(self, draft_of: Callable[[int], Draft], splits: dict[int, int]) -> dict[int, list[Draft]]:
        """Edit the drafts. Returns the parts that `splits`, a block number by instruction, cut off each."""
        touched: dict[Block, list[tuple[int, int]]] = defaultdict(list)
        anchors = {anchor for side, anchor in self._inserted if side in ("before", "after")}
        anchors.update(head for head in map(self._head, self._becomes) if head is not None)
        for instruction in sorted({*self._becomes, *anchors, *splits}, reverse=True):
            block, position = self.where(instruction)
            touched[block].append((instruction, position))
        parts: dict[int, list[Draft]] = {}
        for block, places in touched.items():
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


def _order(request: Request) -> tuple[Any, ...]:
    rule, (name, _, (subject, value)) = request
    by_value = sort_key(value.values) if type(value) is Code else (("", 0, subject), ("", 0, str(value)))
    return name != "mark", rule.priority * (1 if name in ("prepend", "move_to_start") else -1), by_value


def _marked(piece: Piece, mark: str) -> Piece:
    return instructions.with_marks(piece, sorted({*piece.marks, mark})) if isinstance(piece, Instruction) else piece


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
