"""`Module` and `Function` hold a file of MIR or LLVM IR once it has been read. Rules run on them, and passes give them.

They hold text and no graph of objects: a body is a list of rows in a table of lines (see lines.py), and what stands
around it is kept as it was read. So whatever no rule touches is written back unchanged. A pass does not alter the
module that it is given. It makes a new one, which shares what the pass has left alone.
"""

from __future__ import annotations

from array import array
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, Self

from ..engine import Span, plural
from .definitions import FunctionDefinition
from .lines import NEWLINE, Kind, Lines, encoded
from .target import Subtarget, Target

if TYPE_CHECKING:
    from .ll.scope import Scope

_LINES_SHOWN = 200


class Surroundings(NamedTuple):
    """The text around a body: `lead` since the previous function, `header` before the body and `footer` after it."""

    lead: str
    header: str
    footer: str


@dataclass(slots=True, eq=False, repr=False)
class Function:
    """Its body is some rows of `lines`, which `order` lists. `former` lists those that it was read with.

    `scope` is its position in the module, by which `lines` keeps the names of different functions apart.
    """

    file: str
    name: str
    line: int
    around: Surroundings
    subtarget: Subtarget
    definition: FunctionDefinition
    lines: Lines
    scope: int
    order: array[int]
    former: array[int]

    def __repr__(self) -> str:
        return f"<Function @{self.name} of {self.file}>"

    @property
    def form(self) -> str:
        """Either "mir" or "ll"."""
        return self.lines.form

    @property
    def target(self) -> Target:
        return self.lines.target

    def text(self) -> str:
        return "".join(self.parts())

    def parts(self) -> tuple[str, ...]:
        return self.around.lead, self.around.header, self.body(), self.around.footer

    def body(self) -> str:
        return str(self.encoded_body(), errors="surrogateescape")

    def encoded_body(self) -> array[int]:
        return without_last_newline(self.lines.joined_bytes(self.order))

    def with_order(self, order: array[int]) -> Self:
        return self if order is self.order else replace(self, order=order)

    def labels(self) -> list[str]:
        """The line that starts each block."""
        return [self.lines.shown(line) for line in self.order if self.lines.kind[line] == Kind.LABEL]

    def branch_weights(self, terminator: int) -> list[tuple[int, int]]:
        """The code of each block that a line names, with its weight from a profile. MIR has those in `successors:`."""
        return []

    def newline(self) -> str:
        """What a new line ends with."""
        ends = (self.lines.start[line + 1] for line in (self.former[0], self.former[-1]))
        return "\r\n" if any(self.lines.text[end - 2 : end].tobytes() == b"\r\n" for end in ends) else "\n"

    def place(self) -> Span:
        return Span(self.file, self.line, 1)

    def place_of(self, line: int, culprit: str = "") -> Span:
        """The place of one of its lines, or of some text in that."""
        return place_in(self.file, self.lines.origin[line], self.lines.part(line), culprit)


def without_last_newline(body: array[int]) -> array[int]:
    """Drop a body's last newline in place, as the footer starts with it."""
    if body and body[-1] == NEWLINE:
        body.pop()
    return body


def place_in(file: str, line: int, text: str, culprit: str = "") -> Span:
    first = text.partition("\n")[0]
    column = first.rfind(culprit) if culprit else -1
    return Span(file, line, 1 + (column if column >= 0 else len(first) - len(first.lstrip())), first)


@dataclass(slots=True, eq=False, repr=False)
class Module:
    file: str
    functions: list[Function]
    tail: str
    outside: Scope | None = None
    """The globals and metadata of LLVM IR that has no functions. Otherwise each function refers to them."""

    def text(self) -> str:
        return "".join([*(part for function in self.functions for part in function.parts()), self.tail])

    def encoded(self) -> bytes:
        """The text as it is written to a file. The bodies, which are most of it, are never decoded."""
        parts: list[bytes | array[int]] = []
        for function in self.functions:
            lead, header, footer = map(encoded, function.around)
            parts += lead, header, function.encoded_body(), footer
        return b"".join([*parts, encoded(self.tail)])

    def __repr__(self) -> str:
        return f"<Module {self.file}: {plural(len(self.functions), 'function')}>"

    def _repr_html_(self) -> str:
        """Jupyter shows the `repr`, which unfolds to the start of the text."""
        import html

        lines = self.text().split("\n", _LINES_SHOWN)
        if len(lines) > _LINES_SHOWN:
            lines[-1] = "..."
        text = html.escape("\n".join(lines))
        return f"<details><summary>{html.escape(repr(self))}</summary><pre>{text}</pre></details>"
