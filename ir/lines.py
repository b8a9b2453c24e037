"""The table that holds the bodies of a module's functions: their text, and columns that say what is in each line.

Lines are only ever added. A function is a list of their numbers, so an edit makes a new list that shares most of them.
A line is what holds one instruction, label, or list of successors or live-ins. It usually ends with its newline, but it
may share a line of the file with the next, or span several.

Each column is an array, so that kernels can work on it. Those are the functions that `@kernel` compiles to native code.
Columns hold numbers that stand for text. Take this line:

    %3:vgpr_32 = nsw V_ADD_U32_e32 killed %1, %2

Its head is `nsw V_ADD_U32_e32`, the opcode with its flags. Each operand is a token and a code. The token is its
spelling without the name of its virtual register or block, as in `killed %`, and the code stands for that name. Heads
and tokens are few, so each distinct one is parsed and stored only once.
"""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from array import array
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any, ClassVar, NamedTuple, Self

from ..engine import Span, gather, kernel
from .errors import Malformed
from .hashing import Interner
from .locations import ANNOTATIONS, Locations, SourceLocation
from .target import Opcode, Target
from .tokens import InstructionHead, Token

NAMED = 1 << 39
"""A virtual register or block has a code. That is its number, or else this plus the position of its name in `names`."""

NO_TOKEN = -1
"""Labels and lists of successors keep their numbers as operands, which have no token."""

NEWLINE = ord("\n")

_TEN_DIGITS = 1_000_000_000
"""A number of more than ten digits counts as a name, so that no number reaches `NAMED`."""


class Kind:
    """What a line is. A `BUNDLE_START` is an instruction too, and `OTHER` is a comment, a blank line or a directive."""

    OTHER, LABEL, SUCCESSORS, LIVE_INS, BUNDLE_END, INSTRUCTION, BUNDLE_START = range(7)


class TextsToScan(NamedTuple):
    """Some texts to scan, each of whole lines. Its scope is the position of its function in the module.

    Its origin is its first line in the file. That of a new instruction is the line of the one that caused it.
    """

    texts: Sequence[str]
    scopes: Iterable[int]
    origins: Iterable[int]
    are_from_file: bool = False


class Added(NamedTuple):
    """For each of some texts, its first line and the one after its last."""

    firsts: array[int]
    ends: array[int]


class Unreadable(Malformed):
    """Text that cannot be scanned. It is the one at `position` among those given, and `line` is its faulty line."""

    def __init__(self, message: str, position: int, origin: int, column: int, line: str) -> None:
        super().__init__(message)
        self.position = position
        self.origin = origin
        self.column = column
        self.line = line

    def place(self, file: str) -> Span:
        return Span(file, self.origin, self.column, self.line)


class ScanJob:
    """One run of a scanner. It appends the texts to the table's text, and holds their bounds for the kernels."""

    def __init__(self, lines: Lines, texts: TextsToScan) -> None:
        joined = "".join(texts.texts)
        sizes = map(len, texts.texts if joined.isascii() else map(encoded, texts.texts))
        self.starts = array("q", accumulate(sizes, initial=len(lines.text)))
        self.scopes = array("i", texts.scopes)
        self.origins = array("i", texts.origins)
        self.are_from_file = texts.are_from_file
        self.firsts = array("q", [len(lines)])
        lines.text.frombytes(encoded(joined))

        # Where the scanner is.
        self.scope = self.origin = self.end = 0

    def begin(self, position: int) -> int:
        """Turn to one of the texts, and give its start."""
        self.scope = self.scopes[position]
        self.origin = self.origins[position]
        self.end = self.starts[position + 1]
        return self.starts[position]


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


class Lines(ABC):
    form: ClassVar[str]
    """The kind of IR that a subclass scans: "mir" or "ll"."""

    def __init__(self, target: Target, function_count: int) -> None:
        self.target = target
        self.text = array("B")
        self.locations = Locations()

        # A row for each line. Those that say where something starts have one more, for the end of the last.
        self.start = array("q", [0])
        self.kind = array("B")
        self.origin = array("i")
        self.head = array("i")
        self.first_operand = array("i", [0])
        self.result_count = array("i")
        self.operands_end = array("i")
        self.code_end = array("i")
        """Annotations stand between the end of the operands and this, and a comment after it."""
        self.marks = array("i")
        """The position in `mark_sets` of the texts that rules have given the line with the action `mark`."""

        # A row for each operand. Like the ends above, its bounds count bytes from the start of its line.
        self.token = array("i")
        self.code = array("q")
        self.operand_start = array("i")
        self.operand_end = array("i")

        # What the numbers in those columns stand for. The traits are the bits of `HeadTrait` and `TokenTrait`.
        self.head_words = Interner()
        self.heads: list[InstructionHead] = []
        self.head_traits = array("B")
        self.tokens: list[Token] = []
        self.token_traits = array("B")
        self.token_columns: dict[str, tuple[int, list[list[Any]]]] = {}
        """Relations that have been made of the tokens, each with how many there were then."""
        self.mark_sets: list[tuple[str, ...]] = [()]
        self.name_words = Interner()
        """Each is a word for a function's scope, and then a name with its `%`."""
        self._names: list[str] = []

        # A row for each function.
        self.highest_register = array("q", [-1]) * function_count
        self.highest_block = array("q", [-1]) * function_count

    def __len__(self) -> int:
        return len(self.kind)

    @abstractmethod
    def add(self, texts: TextsToScan) -> Added:
        """Scan some texts. After it has raised `Unreadable`, the table is of no further use."""

    @abstractmethod
    def describe(self, opcode: str) -> Opcode | None:
        """What is known of an opcode."""

    @abstractmethod
    def annotations(self, line: int) -> dict[str, str]:
        """What follows an instruction's operands, such as its debug location, by name."""

    def may_be_annotated(self, line: int) -> bool:
        return self.operands_end[line] < self.code_end[line]

    def source_location(self, line: int) -> SourceLocation | None:
        node = self.annotations(line).get(ANNOTATIONS[self.form]) if self.may_be_annotated(line) else None
        return self.locations.find(node) if node else None

    def copy(self) -> Self:
        """A table that can be added to without touching this one."""
        other = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, Interner):
                setattr(other, name, value.copy())
            elif isinstance(value, array | list | dict | set):
                setattr(other, name, copy.copy(value))
        return other

    def without_marks(self) -> Self:
        """The same lines. They share their columns with these, so only a copy of them may be added to."""
        other = copy.copy(self)
        other.marks = array("i", [0]) * len(self)
        other.mark_sets = [()]
        return other

    def size(self) -> int:
        """The bytes that the text and the columns take."""
        return sum(len(value) * value.itemsize for value in vars(self).values() if isinstance(value, array))

    # For the kernels of the scanners

    def add_operand(self, token: int, code: int, start: int, end: int) -> None:
        """Add an operand to the line that is being scanned. Its bounds are positions in the text."""
        line_start = self.start[len(self.kind)]
        self.token.append(token)
        self.code.append(code)
        self.operand_start.append(start - line_start)
        self.operand_end.append(end - line_start)

    def end_line(self, job: ScanJob, kind: int, end: int) -> int:
        """Close the line that is being scanned, with no head and no annotations. Gives its number."""
        line = len(self.kind)
        self.kind.append(kind)
        self.origin.append(job.origin)
        self.head.append(0)
        self.result_count.append(0)
        self.operands_end.append(0)
        self.code_end.append(0)
        self.marks.append(0)
        self.start.append(end)
        self.first_operand.append(len(self.token))
        return line

    def begin_name(self, scope: int) -> None:
        """Start a word in `name_words`. The name follows, without its `%`."""
        while True:
            self.name_words.text.append(ord("0") + scope % 10)
            scope //= 10
            if not scope:
                break
        self.name_words.text.append(ord("%"))

    def scope_word(self, scope: int) -> str:
        """What `begin_name` writes for a scope: its digits, from the last to the first."""
        return str(scope)[::-1]

    def code_of(self, scope: int, start: int, end: int) -> int:
        """The code of the name that stands between two positions of the text, without its `%`."""
        number = 0
        for position in range(start, end):
            digit = self.text[position] - ord("0")
            if not 0 <= digit <= 9 or number >= _TEN_DIGITS:
                self.begin_name(scope)
                self.name_words.text.extend(self.text[start:end])
                return NAMED + self.name_words.intern()
            number = 10 * number + digit
        return number

    # Text

    def part(self, line: int, start: int = 0, end: int | None = None) -> str:
        """The text of a line between two of its bytes."""
        first = self.start[line]
        last = self.start[line + 1] if end is None else first + end
        return self.text[first + start : last].tobytes().decode(errors="surrogateescape")

    def shown(self, line: int) -> str:
        """The text of a line without its newline."""
        return self.part(line).removesuffix("\n")

    def indentation(self, line: int) -> str:
        text = self.part(line)
        return text[: len(text) - len(text.lstrip(" \t"))]

    def joined(self, order: array[int]) -> str:
        return str(self.joined_bytes(order), errors="surrogateescape")

    def joined_bytes(self, order: array[int]) -> array[int]:
        text = array("B")
        _join(self, order, text)
        return text

    def end_in_newlines(self, lines: array[int]) -> bool:
        lasts = array("q", map((-1).__add__, gather(self.start[1:], lines)))
        return gather(self.text, lasts).count(NEWLINE) == len(lines)

    def operands(self, line: int) -> range:
        return range(self.first_operand[line], self.first_operand[line + 1])

    def operand_text(self, line: int, operand: int) -> str:
        return self.part(line, self.operand_start[operand], self.operand_end[operand])

    def spliced(self, line: int, texts: Mapping[int, str]) -> str:
        """The text of an instruction, with other texts for the operands at some indices."""
        parts: list[str] = []
        done = 0
        for index in sorted(texts):
            operand = self.first_operand[line] + index
            parts += self.part(line, done, self.operand_start[operand]), texts[index]
            done = self.operand_end[operand]
        return "".join(parts) + self.part(line, done)

    def names(self) -> list[str]:
        """The names that are not numbers, each with its `%`."""
        if len(self._names) < len(self.name_words):
            fresh = self.name_words.texts(len(self._names))
            self._names = self._names + [word.lstrip("0123456789") for word in fresh]
        return self._names

    def name(self, code: int) -> str:
        """The name of a virtual register, or of a block of LLVM IR."""
        return f"%{code}" if code < NAMED else self.names()[code - NAMED]

    def block_name(self, code: int) -> str:
        """A block as an operand names it."""
        return self.name(code)

    def label(self, code: int) -> str:
        """A block as messages name it."""
        return self.name(code)

    def operand_name(self, operand: int) -> str:
        """An operand's text without flags, sub-register or class."""
        token = self.tokens[self.token[operand]]
        if token.kind == "block":
            return self.block_name(self.code[operand])
        return self.name(self.code[operand]) if token.kind == "virtual" else token.name

    # Marks

    def mark_set(self, marks: Iterable[str]) -> int:
        """The position of these marks in `mark_sets`, to which they are added if they are new."""
        wanted = tuple(sorted(set(marks)))
        if wanted not in self.mark_sets:
            self.mark_sets.append(wanted)
        return self.mark_sets.index(wanted)

    def duplicate(self, originals: Iterable[int]) -> range:
        """Add a copy of each of some lines."""
        first = len(self)
        _duplicate(self, array("q", originals))
        return range(first, len(self))


@kernel
def _join(lines: Lines, order: array[int], text: array[int]) -> None:
    """Lines that follow each other in the table are copied at once."""
    position = 0
    while position < len(order):
        first = order[position]
        count = 1
        while position + count < len(order) and order[position + count] == first + count:
            count += 1
        text.extend(lines.text[lines.start[first] : lines.start[first + count]])
        position += count


@kernel
def _duplicate(lines: Lines, originals: array[int]) -> None:
    for position in range(len(originals)):
        line = originals[position]
        lines.text.extend(lines.text[lines.start[line] : lines.start[line + 1]])
        for operand in range(lines.first_operand[line], lines.first_operand[line + 1]):
            lines.token.append(lines.token[operand])
            lines.code.append(lines.code[operand])
            lines.operand_start.append(lines.operand_start[operand])
            lines.operand_end.append(lines.operand_end[operand])
        lines.start.append(len(lines.text))
        lines.first_operand.append(len(lines.token))
        lines.kind.append(lines.kind[line])
        lines.origin.append(lines.origin[line])
        lines.head.append(lines.head[line])
        lines.result_count.append(lines.result_count[line])
        lines.operands_end.append(lines.operands_end[line])
        lines.code_end.append(lines.code_end[line])
        lines.marks.append(lines.marks[line])
