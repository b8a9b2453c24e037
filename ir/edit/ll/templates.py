"""Turns a rule's templates, such as `{R} = lshr {T} {X}, {K}`, into the text of LLVM IR.

Each variable in braces is replaced by the name or the text of its value. Each new instruction gets a line of its own,
with the indentation and the debug location that the editor gives it.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence

from ....engine import gather
from ...holes import HOLE, hole_names
from ...ll.globals import symbol_of
from ...ll.lines import statements_in
from ..names import Group
from ..templates import Templates, escaped, formatted

FOR_CALLS = "for calls "
"""This stands ahead of a debug location that only calls get."""

_CALL = re.compile(r"(?:[^=(]*=\s*)?(?:\w*tail\s+)?(?:call|invoke)\s")
_COMMENT = re.compile(r'(?>[^";]|"[^"]*")*+')

_NOTHING = "\0"
_EMPTY_HOLE = re.compile(r",\s*\0(?=[ \t]*(?:[,)\n]|\Z))|(?<=\()\0,\s*|\0")
"""An empty list of remaining operands takes its comma with it."""


class IRTemplates(Templates):
    def instructions(
        self, codes: Sequence[int], functions: Sequence[int], indentations: Sequence[str], locations: Sequence[str]
    ) -> list[str]:
        return list(map(_laid_out, self.operands(codes, functions), indentations, locations))

    def operands(self, codes: Sequence[int], functions: Sequence[int], is_result: bool = False) -> list[str]:
        return self._each(codes, functions, self._filled)

    def registers(self, registers: Sequence[int], functions: Sequence[int], is_result: bool = False) -> list[str]:
        return self.names.registers(registers, functions)

    def _filled(self, group: Group) -> list[str]:
        kinds = group.signature.kinds
        holes = zip(kinds, group.holes, strict=True)
        columns = [self._hole(kind, values, group.functions) for kind, values in holes]
        if not any(kind == "symbol" and "" in column for kind, column in zip(kinds, columns, strict=True)):
            return formatted(_format(group.signature.template), columns, len(group))
        marked = [[text or _NOTHING for text in column] for column in columns]
        texts = formatted(_format(group.signature.template), marked, len(group))
        return [_EMPTY_HOLE.sub("", text) for text in texts]

    def _hole(self, kind: str, values: Sequence[int], functions: Sequence[int]) -> list[str]:
        match kind:
            case "Reg":
                return self.registers(values, functions)
            case "Block":
                return self.names.blocks(values, functions)
            case "Global":
                return [symbol_of(str(value)) for value in values]
            case "Code":
                return self.operands(values, functions)
            case "Operand":
                lines, rows = self.names.lines, self.names.operand_rows(values, functions)
                tokens = map(lines.tokens.__getitem__, gather(lines.token, rows))
                named = zip(tokens, gather(lines.code, rows), strict=True)
                return [lines.name(code) if token.is_named else token.text for token, code in named]
        return self._plain(kind, values)


@functools.lru_cache(4096)
def _format(template: str) -> str:
    """The template with a numbered field for each hole."""
    order, parts = hole_names(template), HOLE.split(template.strip())
    fields = [f"{{{order.index(name)}}}" for name in parts[1::3]]
    return "".join(escaped(text) + field for text, field in zip(parts[::3], [*fields, ""], strict=True))


def _laid_out(text: str, indentation: str, location: str) -> str:
    """Each statement gets a line of its own."""
    if "\n" not in text and not location:
        return f"{indentation}{text}\n"
    statements = filter(None, map(str.strip, statements_in(text + "\n")))
    return "".join(f"{indentation}{_located(statement, location)}\n" for statement in statements)


def _located(statement: str, location: str) -> str:
    last_line = statement.rfind("\n") + 1
    before_comment = _COMMENT.match(statement, last_line)
    assert before_comment
    code = statement[: before_comment.end()].rstrip()
    if location.startswith(FOR_CALLS):
        location = location.removeprefix(FOR_CALLS) if _CALL.match(statement) else ""
    if not location or not code or code.startswith("#") or "!dbg" in code:
        return statement
    return f"{code}, !dbg {location}{statement[len(code) :]}"
