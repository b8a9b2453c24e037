"""Works out what an editor shows for one rule file: its errors, and the meaning and the completions of a word in it."""

import functools
import itertools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..engine import Compilation, DeclaredAt, Diagnostic, Dialect, Error, Outline, Request, Span, read_text, supplied
from ..ir import Opcode, known_targets
from ..ir.ll import PROPERTIES
from ..language import ACTIONS, library_entries

MOST_OPCODES = 200
"""A target has tens of thousands. The editor asks again as the word grows."""

_NAME = re.compile(r"\w+(?:\.\w+)*")
_NAME_START = re.compile(r"(?:\w+\.)*\w*\Z")
_TEXT = re.compile(r'(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))|"(?:\\.|[^"\\])*"?|(?P<quote>`[^`]*`?)', re.DOTALL)
_COLUMN_POSITION = re.compile(r"([\w.]+)\s*\{(?:[^{}]*,)?\s*\w*\Z")
"""The text ends where a column's name belongs, as in `instr{id: I, bl`. The group is the relation."""


class Choice(NamedTuple):
    """A completion. The kind is relation, column or opcode."""

    kind: str
    text: str
    detail: str = ""
    documentation: str = ""


class Assistant:
    """Places in the file's text are offsets."""

    def __init__(self, path: str, dialect: Dialect) -> None:
        self._request = Request((Path(path),), dialect=dialect)
        self._unsaved: Mapping[str, str] = {}
        self._outline: Outline | None = None

    def check(self, unsaved: Mapping[str, str]) -> Sequence[Diagnostic]:
        """`unsaved` has the text of each file that the editor has open, by its path.

        Text that is being typed seldom parses, so the names are those of the last version that did.
        """
        self._unsaved = unsaved
        with supplied(unsaved, os.getcwd()):
            outline = Compilation(self._request).outline()
        if outline.has_parsed or not self._outline:
            self._outline = outline
        return outline.diagnostics

    def definition(self, text: str, offset: int) -> Span | None:
        found = self._define(_word_at(text, offset)) if _context(text, offset) == "code" else None
        return found.span if found else None

    def describe(self, text: str, offset: int) -> str:
        """Markdown about the relation, type, component or opcode at a place, or nothing."""
        word = _word_at(text, offset)
        context = _context(text, offset)
        if context == "quote":
            return "\n\n".join(_opcode_descriptions(word))
        if context == "code" and (found := self._define(word)):
            return f"```mirlog\n{_signature(found)}\n```\n{self._comment_above(found.span)}".rstrip()
        return ""

    def complete(self, text: str, offset: int) -> tuple[str, list[Choice]]:
        """The part of a word that has been typed before a place, and what it may become."""
        line = text[text.rfind("\n", 0, offset) + 1 : offset]
        typed = _NAME_START.findall(line)[0]
        context = _context(text, offset)
        if context == "quote":
            opcodes = (name for name in _opcode_names() if name.lower().startswith(typed.lower()))
            return typed, [Choice("opcode", name) for name in itertools.islice(opcodes, MOST_OPCODES)]
        if context != "code":
            return typed, []
        atom = _COLUMN_POSITION.search(text, 0, offset)
        if atom and (relation := self._define(atom[1])) and relation.columns:
            return typed, [Choice("column", name, type) for name, type in relation.columns]
        return typed, [choice for choice in self._relations() if choice.text.startswith(typed)]

    def _relations(self) -> list[Choice]:
        """The relations that can be named. The file's own hide shipped ones of the same name."""
        declarations = (entry for entry in library_entries() if entry.kind == "decl")
        shipped = (entry for entry in declarations if entry.doc or entry.path == ACTIONS)
        choices = {entry.name: Choice("relation", entry.name, entry.signature, entry.doc) for entry in shipped}
        if not self._request.dialect.implicit_imports:
            choices.clear()
        for name in self._outline.relations() if self._outline else ():
            if found := self._define(name):
                choices[name] = Choice("relation", name, _signature(found), self._comment_above(found.span))
        return sorted(choices.values())

    def _define(self, word: str) -> DeclaredAt | None:
        return self._outline.definition(word) if self._outline and word else None

    def _comment_above(self, span: Span) -> str:
        try:
            with supplied(self._unsaved, os.getcwd()):
                lines = read_text(Path(span.file)).split("\n")[: span.line - 1]
        except Error:  # The file has gone, or a `#line` has made its name up.
            return ""
        comment = list(itertools.takewhile(lambda line: line.startswith("//"), map(str.strip, reversed(lines))))
        return "\n".join(line.lstrip("/").removeprefix(" ") for line in reversed(comment))


def _context(text: str, offset: int) -> str:
    """Whether a place is in "code", in a "quote" between backquotes, or in "other" text, such as a comment."""
    for token in _TEXT.finditer(text[:offset] + " "):
        if token.end() > offset:
            return "quote" if token["quote"] else "other"
    return "code"


def _word_at(text: str, offset: int) -> str:
    line_start = text.rfind("\n", 0, offset) + 1
    words = itertools.takewhile(lambda word: word.start() <= offset, _NAME.finditer(text, line_start))
    return next((word[0] for word in words if offset <= word.end()), "")


def _signature(definition: DeclaredAt) -> str:
    if definition.kind != "relation":
        return f"{definition.kind} {definition.name}"
    if not definition.columns:
        return definition.name
    return f"{definition.name}({', '.join(f'{name}: {type}' for name, type in definition.columns)})"


@functools.cache
def _opcode_names() -> list[str]:
    return sorted({*PROPERTIES, *(name for target in known_targets() for name in target.names("opcode"))})


def _opcode_descriptions(name: str) -> Iterator[str]:
    if name in PROPERTIES:
        yield f"`{name}` in LLVM IR{_listed('Properties', sorted(PROPERTIES[name]))}"
    for target in known_targets():
        if opcode := target.opcode(name):
            operands = [slot.name or slot.type for slot in target.operands(opcode)]
            yield f"`{name}` on {target.name}{_facts_of(opcode, operands)}"


def _facts_of(opcode: Opcode, operands: Sequence[str]) -> str:
    return (
        _listed("Results", operands[: opcode.defs])
        + _listed("Sources", operands[opcode.defs :])
        + _listed("Implicit defs", opcode.implicit_defs)
        + _listed("Implicit uses", opcode.implicit_uses)
        + _listed("Properties", sorted(opcode.properties))
    )


def _listed(heading: str, names: Sequence[str]) -> str:
    return f"\n- {heading}: {', '.join(f'`{name}`' for name in names)}" if names else ""
