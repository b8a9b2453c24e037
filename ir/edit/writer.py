"""Defines `Writer`, the interface through which the editor writes text, so that its steps serve both MIR and LLVM IR.

The editor applies the edits that a pass asks for, such as `erase(I)`, and editor.py makes one writer for each module
that the pass edits. mir/writer.py and ll/writer.py say how their format spells a name, a label, a jump, a PHI and a
changed instruction. The base class scans new text into the table of lines in ir/lines.py, and remembers which numbers
new names have taken.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from array import array
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..errors import Malformed
from ..facts import Facts
from ..lines import Added, Kind, Lines, TextsToScan, Unreadable
from ..module import Function
from .carrying import Estate
from .history import History
from .names import Spellings
from .templates import Templates


class PartChange(NamedTuple):
    """An action on a part of an instruction. `operand` is the index of its operand, if any, and `value` is spelt."""

    action: str
    operand: int
    value: str
    request: int


class Rejected(Malformed):
    """A change cannot be made."""

    def __init__(self, change: PartChange, message: str) -> None:
        super().__init__(message)
        self.request = change.request


PhiInputs = list[tuple[str, str]]
"""Each value, and the block that it comes from."""


class Writer(ABC):
    """It serves one pass, and adds to a table of lines that is the pass's own."""

    def __init__(self, lines: Lines) -> None:
        self.lines, self.history = lines, History(lines)
        self._taken: dict[tuple[int, str], int] = {}
        self._newlines: dict[int, str] = {}

    def add(self, texts: Sequence[str], functions: Sequence[Function], origins: Sequence[int]) -> Added:
        """Scan some new lines. Raises `Unreadable`."""
        if not texts:
            return Added(array("q"), array("q"))
        if "\r\n" in (self.newline(function) for function in set(functions)):
            texts = [
                text.replace("\r\n", "\n").replace("\n", self.newline(function))
                for text, function in zip(texts, functions, strict=True)
            ]
        return self.lines.add(TextsToScan(texts, [function.scope for function in functions], origins))

    def add_instructions(self, texts: Sequence[str], functions: Sequence[Function], origins: Sequence[int]) -> Added:
        """The same for texts that rules have a say in, and that must be instructions."""
        first_line = len(self.lines)
        try:
            added = self.add(texts, functions, origins)
        except Unreadable as error:
            error.message = f"'{texts[error.position].strip()}' is not an instruction of {self.title}: {error.message}"
            raise
        if self.lines.kind[first_line:].count(Kind.INSTRUCTION) < len(self.lines) - first_line:
            for position, (first, end) in enumerate(zip(*added, strict=True)):
                if not all(map(self.may_be_written, self.lines.kind[first:end])):
                    raise Unreadable(f"'{texts[position].strip()}' is not an instruction", position, 0, 0, "")
        return added

    def rewrite(self, originals: Sequence[int], texts: Sequence[str], functions: Sequence[Function]) -> Added:
        """Add lines that stand for others, whose origins and marks they keep. Raises `Unreadable`."""
        lines = self.lines
        added = self.add(texts, functions, [lines.origin[line] for line in originals])
        for position, (original, first, end) in enumerate(zip(originals, *added, strict=True)):
            if end != first + 1 or (lines.kind[first] >= Kind.INSTRUCTION) != (
                lines.kind[original] >= Kind.INSTRUCTION
            ):
                raise Unreadable(f"'{texts[position].strip()}' is not one instruction", position, 0, 0, "")
            lines.marks[first] = lines.marks[original]
            self.inherit(original, first)
        self.history.note_successors(originals, added)
        return added

    def newline(self, function: Function) -> str:
        if function.scope not in self._newlines:
            self._newlines[function.scope] = function.newline()
        return self._newlines[function.scope]

    def first_free(self, function: Function, stem: str) -> int:
        """The lowest number behind a stem that no name has or had."""
        return max(self._taken.get((function.scope, stem), 0), self.first_unused(function, stem))

    def take(self, function: Function, stem: str, count: int) -> None:
        """So many numbers have been given out, though they may not be in any line yet."""
        self._taken[function.scope, stem] = self.first_free(function, stem) + count

    def comment(self, line: int) -> str:
        """What an instruction that goes away leaves behind, if anything."""
        rest = self.lines.part(line, self.lines.code_end[line]).lstrip(" \t")
        return self.lines.indentation(line) + rest if rest.startswith(";") else ""

    def may_be_written(self, kind: int) -> bool:
        """Whether a template may give a line of a kind."""
        return kind == Kind.INSTRUCTION

    def inherit(self, original: int, line: int) -> None:  # noqa: B027
        """Hand on what a line has beyond its text."""

    def announce(self, names: list[str], functions: list[Function]) -> None:  # noqa: B027
        """These names are about to be used, and come in the order of their keys."""

    def note_register(self, function: Function, name: str, hint: Any) -> None:  # noqa: B027
        """A new register has been given a name. The hint is the first of the values that rules name it with."""

    title: str
    """The format's name in messages."""

    estate: Estate

    # Names

    @abstractmethod
    def stem(self, kind: str, hint: Any) -> str:
        """That of a new Block or Reg, from the first of the values that it is named with."""

    @abstractmethod
    def stem_beside(self, register: str) -> str:
        """That of a new register that stands in for another."""

    @abstractmethod
    def first_unused(self, function: Function, stem: str) -> int:
        """Like `first_free`, but from the lines alone."""

    @abstractmethod
    def templates(self, names: Spellings) -> Templates: ...

    # Instructions

    @abstractmethod
    def surroundings(self, function: Function, line: int | None) -> tuple[str, str]:
        """The indentation and the debug location for a new instruction, which may go beside a line."""

    @abstractmethod
    def reworded(self, line: int, changes: list[PartChange]) -> str:
        """The text of an instruction with some changes. Raises `Rejected`."""

    @abstractmethod
    def register_in(self, value: str) -> str:
        """The name of the register that a value is, or is a part of. Any other value is left as it is."""

    @abstractmethod
    def with_value(self, use: str, value: str) -> str:
        """An operand that reads a register, once that has become a value. Raises `Malformed`."""

    @abstractmethod
    def retargeted(self, line: int, blocks: dict[int, str]) -> str:
        """The text of a branch whose operands at some indices name other blocks."""

    @abstractmethod
    def jump(self, target: str) -> str:
        """An unconditional branch."""

    @abstractmethod
    def label(self, name: str, like: int, is_part: bool) -> str:
        """The label of a new block, which goes near the label `like`, and may be a part of that block."""

    # PHIs

    @abstractmethod
    def phi_value(self, line: int, row: int) -> str:
        """The text of one of a PHI's values, which is just its name if it is a plain register."""

    @abstractmethod
    def with_inputs(self, line: int, inputs: PhiInputs) -> str:
        """The text of a PHI with other inputs."""

    @abstractmethod
    def new_phi(self, result: str, type: str, inputs: PhiInputs) -> str: ...

    @abstractmethod
    def phi_like(self, facts: Facts, phi: int, name: str) -> tuple[str, str]:
        """The result and the type for a new PHI of a name, which holds what another PHI holds."""
