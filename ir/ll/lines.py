"""Fills the table of lines in ir/lines.py from the bodies of functions of LLVM IR.

The scanner is native code. It reduces each statement to its shape (see shapes.py), and numbers the distinct shapes.
Python then parses each new shape once.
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

        # A row for each shape, which is a line's head.
        self.shape_kind = array("B")
        self.shape_results = array("B")
        self.first_slot = array("i", [0])

        # A row for each operand of a shape.
        self.slot_token = array("i")
        self.slot_offset = array("i")
        self.slot_length = array("i")

        self.first_annotation = 0
        """For the scanner."""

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
        """For a text that is not laid out as LLVM would print it. The parser tells where its statements end."""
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
        """The codes of names that stand in no line of the table, such as those of parameters."""
        job = ScanJob(self, TextsToScan([f"{name}\n" for name in names], scopes, scopes))
        codes = array("q")
        scanner.find_codes(self, job, codes)
        del self.text[job.starts[0] :]
        return codes

    def numbered(self, first: int, end: int, first_number: int) -> array[int]:
        """The order of a function that has just been added, with a label for every block."""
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
