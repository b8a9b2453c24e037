"""Parses a fact file, which has one row of a relation on each line, into columns of typed values.

factfiles.py calls this for an `.input` directive. The file is read a piece at a time, and native code splits a piece
whose lines are all plain. Python splits any other, such as one with quoted cells or a bad value, and reports the line
and column of a fault.
"""

import functools
import itertools
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, BinaryIO

from ..codegen.text import SLACK
from ..diagnostics import Error, Span, plural
from ..files import decode_text
from ..schema import Schema, Type, display
from . import cells, notation
from .arena import ImageCode, address
from .factformat import Format
from .relations import Columns
from .symbols import Texts
from .values import Value

_CODES = {"number": "q", "unsigned": "Q"}
_BAD_CELL = ValueError, OverflowError, RecursionError
_PIECE = 1 << 20


def read(stream: BinaryIO, form: Format, types: list[Type], schema: Schema, machine: ImageCode) -> Iterator[Columns]:
    """The rows of a file, a piece at a time. A quoted cell may span lines, so such a file is one piece."""
    name, before = str(form.path or "<stdin>"), 0
    while data := stream.read(-1 if form.quoted else _PIECE) + stream.readline():
        if form.quoted:  # A quoted cell keeps its CRLF, of which decoding takes one CR.
            data = data.replace(b"\r\n", b"\r\r\n")
        text = decode_text(data, name, before)
        if not text:  # The file has only a byte-order mark.
            return
        lines = text[:-1] if text.endswith(("\n", "\r")) else text
        if not before and "\n" not in text and "\r" in lines:
            raise Error.at(Span(name, 1, 1), "the lines of this file end in CR alone; save it with LF or CRLF")
        piece = _Piece(lines, before, form, types, schema)
        yield piece.columns(machine)
        before += piece.line_count


class _Piece:
    def __init__(self, text: str, lines_before: int, form: Format, types: list[Type], schema: Schema) -> None:
        self._text, self._before, self._form, self._types, self._schema = text, lines_before, form, types, schema
        self.line_count = text.count("\n") + 1
        self._headers = form.headers and not lines_before
        self._width = max(form.columns, default=0) + 1
        self._kinds = {position: type.kind for position, type in zip(form.columns, types, strict=True)}
        self._nests = not form.quoted and cells.may_nest(text, form.delimiter, self._kinds)

    @functools.cached_property
    def _lines(self) -> list[str]:
        return self._text.split("\n")

    def columns(self, machine: ImageCode) -> Columns:
        if not self._types:
            return [[0] * (len(self._lines) - self._headers)]
        pairs = list(zip(self._form.columns, self._types, strict=True))
        with suppress(*_BAD_CELL):
            if plain := self._plain_cells(machine, {n for n, type in pairs if type.kind != "number"}):
                return [self._plain_column(plain[n], type) for n, type in pairs]
        rows = list(self._rows())
        try:
            return [self._convert([row[n] for _, row in rows], type) for n, type in pairs]
        except _BAD_CELL:
            for (line, row), (position, type) in itertools.product(rows, pairs):
                self._blame(line, row, position, type)
            raise

    def _plain_cells(self, machine: ImageCode, texts: set[int]) -> list[Any]:
        """If no line has anything unusual, each column of the file, as texts or as an array of numbers."""
        delimiter = self._form.delimiter.encode(errors="surrogateescape")
        if self._form.quoted or self._nests or len(delimiter) > 1 or delimiter in b"-0123456789\n":
            return []
        data = (self._text + "\n").encode("utf-8", "surrogateescape")
        data = data.partition(b"\n")[2] if self._headers else data
        lines, source = self.line_count - self._headers, array("B", data + bytes(SLACK))
        if len(data) < lines * self._width:
            return []
        columns: list[array[int] | Texts] = []
        sinks = array("q")
        for position in range(self._width):
            if position in self._form.columns and position not in texts:
                columns.append(numbers := array("q", [0]) * lines)
                sinks.extend([address(numbers), 0, delimiter[0]])
            else:
                columns.append(column := Texts(array("B", [0]) * len(source), array("q", [0]) * (lines + 1)))
                sinks.extend([address(column.ends) + 8, address(column.data), delimiter[0]])
        return [] if machine.kernels["split"](address(sinks), self._width, address(source), lines) else columns

    def _plain_column(self, column: "array[int] | Texts", type: Type) -> Sequence[Value]:
        if type.kind == "symbol" or not isinstance(column, Texts):
            return column
        return self._convert(column.decoded(), type)

    def _convert(self, column: list[str], type: Type) -> Sequence[Value]:
        if type.kind == "symbol":
            return column
        values = list(map(notation.parser(type, self._schema.types), column))
        return array(_CODES[type.kind], values) if type.kind in _CODES else values

    def _blame(self, line: int, row: list[str], position: int, type: Type) -> None:
        try:
            self._convert([row[position]], type)
        except _BAD_CELL as error:
            span = self._span(line, sum(len(cell) + len(self._form.delimiter) for cell in row[:position]))
            cause = {OverflowError: "is out of range for", RecursionError: "nests too deeply for"}
            problem = cause.get(error.__class__, "is not a value of")
            raise Error.at(span, f"{row[position][:80]!r} {problem} the type {display(type.name)}") from None

    def _span(self, line: int, offset: int) -> Span:
        return Span(str(self._form.path or "<stdin>"), self._before + line, offset + 1, self._lines[line - 1])

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row with its line. As in Soufflé, further cells are ignored, and an empty line can be a symbol."""
        blank_is_row = self._width == 1 and self._types[0].kind == "symbol"
        for line, row in itertools.islice(self._split(), self._headers, None):
            if len(row) >= self._width and (blank_is_row or self._lines[line - 1].strip(" \r")):
                yield line, row[: self._width]
            elif text := self._lines[line - 1].strip():
                wanted = f"{plural(self._width, 'value')} separated by {self._form.delimiter!r}"
                raise Error.at(self._span(line, len(text)), f"expected {wanted}, but found {len(row)}")

    def _split(self) -> Iterator[tuple[int, list[str]]]:
        delimiter = self._form.delimiter
        if self._form.quoted:
            try:
                yield from cells.quoted_rows(self._text, delimiter)
            except cells.BadQuoting as error:
                raise Error.at(self._span(error.line, 0), str(error)) from None
            return
        for number, line in enumerate(self._lines, 1):
            row = cells.nested(line, delimiter, self._kinds) if self._nests else []
            # Where brackets would leave too few cells, they are only text.
            yield number, row if len(row) >= self._width else line.split(delimiter)
