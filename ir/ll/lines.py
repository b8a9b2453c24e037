"""Reads the bodies of functions of LLVM IR into the table of ir/lines.py, where each statement becomes a row.

Parsing every instruction in Python would be slow, so the work is split. The scanner, which is native code, reduces each
statement to its shape. That is its text without local names: `%a = add i32 %b, 1` has the shape `% = add i32 %, 1`.
A module has few distinct shapes, and Python parses each of them once (see shapes.py). The scanner then uses the parsed
shape to find the operands of every line that has it.

The scanner expects statements to be laid out as LLVM prints them. If a text has a line that does not parse, it is read
again, and this time the Python parser decides where each statement ends.
"""

from __future__ import annotations

import bisect
import re
from array import array
from collections.abc import Iterator, Sequence
from typing import cast

from ..errors import Malformed
from ..lines import Added, Lines, ScanJob, TextsToScan, Unreadable
from ..target import Opcode, Target
from ..tokens import Token
from . import scanner
from .cursor import Cursor
from .instructions import skip_statement
from .opcodes import OPCODES
from .scanner import ShapeKind
from .shapes import Shape, shape_of
from .splats import with_splats

_ANNOTATION = re.compile(r", !([-\w$.]+) (!\d+)")
_END_OF_LINE = re.compile(r"[ \t\r]*(?:;[^\n]*)?\n")
_COMMENT = re.compile(r"[ \t]*/\*.*?\*/", re.DOTALL)
_BLANKS = re.compile(r"[ \t]*")


class IRLines(Lines):
    form = "ll"

    def __init__(self, target: Target, function_count: int) -> None:
        super().__init__(target, function_count)
        self._token_numbers: dict[Token, int] = {}

        # These have a row for each shape. The table's column `head` holds the number of a line's shape.
        self.shape_kind = array("B")
        self.shape_results = array("B")
        self.first_slot = array("i", [0])

        # These have a row for each slot, which is an operand of a shape. They say where it stands in the shape's text.
        self.slot_token = array("i")
        self.slot_offset = array("i")
        self.slot_length = array("i")

        self.first_annotation = 0
        """The scanner notes here where annotations such as `, !dbg !7` may start in the statement that it is at."""

    @property
    def shapes(self) -> list[Shape]:
        return cast(list[Shape], self.heads)

    def shape(self, line: int) -> Shape:
        return self.shapes[self.head[line]]

    def add(self, texts: TextsToScan) -> Added:
        scopes, origins = list(texts.scopes), list(texts.origins)
        if not texts.are_from_file:
            texts = texts._replace(texts=[with_splats(text) if "<" in text else text for text in texts.texts])
        job, broken = self._scan(texts._replace(scopes=scopes, origins=origins), are_whole=False)
        firsts, ends = job.firsts[:-1], job.firsts[1:]
        for number in sorted({bisect.bisect(job.firsts, line) - 1 for line in broken}):
            alone = TextsToScan([texts.texts[number]], [scopes[number]], [origins[number]], texts.are_from_file)
            firsts[number], ends[number] = self._add_by_statement(alone, number)
        return Added(firsts, ends)

    def _scan(self, texts: TextsToScan, are_whole: bool) -> tuple[ScanJob, array[int]]:
        """Run the scanner. Returns its job, and the lines that did not parse as one statement."""
        job = ScanJob(self, texts)
        broken = array("q")
        self.text.append(ord("\n"))  # The scanner stops at this, if the last text has none.
        scanner.scan_texts(self, job, are_whole)
        self._parse_shapes()
        if ShapeKind.WITH_OTHER_NAMES in self.shape_kind:
            scanner.restore_other_names(self, job.firsts[0])
            self._parse_shapes()
        scanner.add_operands(self, job, broken)
        del self.text[-1]
        return job, broken

    def _add_by_statement(self, alone: TextsToScan, position: int) -> tuple[int, int]:
        """Add a text that is not laid out as LLVM would print it, by letting the parser find its statements.

        Returns the text's first line and the one after its last. `position` tells an error which text this was.
        """
        (text,), (scope,), (origin,), are_from_file = alone
        statements, origins = [], []
        try:
            for statement in statements_in(text):
                statements.append(statement)
                origins.append(origin)
                origin += statement.count("\n") if are_from_file else 0
        except Malformed as error:
            rest = text[sum(map(len, statements)) :]
            raise _unreadable(error.message, position, origin, rest) from None
        if not are_from_file:
            statements = [statement if statement[-1] == "\n" else statement.rstrip() + "\n" for statement in statements]
        job, broken = self._scan(
            TextsToScan(statements, [scope] * len(statements), origins, are_from_file), are_whole=True
        )
        if broken:
            line = broken[0]
            raise _unreadable(self.shape(line).problem, position, self.origin[line], self.part(line))
        return job.firsts[0], job.firsts[-1]

    def _parse_shapes(self) -> None:
        """Parse the shapes that are new since the last call, and put what the scanner needs of them into arrays."""
        numbers = self._token_numbers
        for shape in map(shape_of, self.head_words.texts(len(self.heads))):
            self.heads.append(shape)
            self.head_traits.append(shape.traits)
            self.shape_kind.append(shape.kind)
            self.shape_results.append(shape.result_count)
            for token in shape.tokens:
                if token not in numbers:
                    numbers[token] = len(self.tokens)
                    self.tokens.append(token)
                    self.token_traits.append(token.traits)
                self.slot_token.append(numbers[token])
            self.slot_offset += shape.offsets
            self.slot_length += shape.lengths
            self.first_slot.append(len(self.slot_token))

    def codes(self, names: Sequence[str], scopes: Sequence[int]) -> array[int]:
        """Give the code, or number, that stands for each name. This is for names in no line, such as parameters."""
        job = ScanJob(self, TextsToScan([f"{name}\n" for name in names], scopes, scopes))
        codes = array("q")
        scanner.find_codes(self, job, codes)
        del self.text[job.starts[0] :]
        return codes

    def numbered(self, first: int, end: int, first_number: int) -> array[int]:
        """List the lines of a function that has just been added, with a label for every block.

        Blocks and results that have no name get the numbers that LLVM would give them, from `first_number` on.
        """
        order = array("i")
        scanner.count_unnamed(self, ScanJob(self, TextsToScan([], [], [])), first, end, first_number, order)
        return order

    def describe(self, opcode: str) -> Opcode | None:
        return OPCODES.get(opcode)

    def may_be_annotated(self, line: int) -> bool:
        return super().may_be_annotated(line) or bool(self.shape(line).annotations)

    def annotations(self, line: int) -> dict[str, str]:
        own = _ANNOTATION.findall(self.part(line, self.operands_end[line], self.code_end[line]))
        return self.shape(line).annotations | dict(own)


def _unreadable(problem: str, position: int, origin: int, text: str) -> Unreadable:
    line = text.partition("\n")[0]
    return Unreadable(problem, position, origin, 1 + len(line) - len(line.lstrip()), line)


def statements_in(text: str) -> Iterator[str]:
    """Split text into statements. Each keeps the blanks and the comment that follow it."""
    start = 0
    while start < len(text):
        end = _statement_end(text, start)
        rest = _END_OF_LINE.match(text, end) or _BLANKS.match(text, end)
        assert rest
        yield text[start : rest.end()]
        start = rest.end()


def _statement_end(text: str, position: int) -> int:
    if _END_OF_LINE.match(text, position):
        return position
    if comment := _COMMENT.match(text, position):
        return comment.end()
    cursor = Cursor(text, position)
    skip_statement(cursor)
    return cursor.end if cursor.end > position else len(text)
