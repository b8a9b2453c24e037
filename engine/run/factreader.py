"""Splits the text of a fact file into typed columns."""

import csv
import itertools
from array import array
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..diagnostics import Error, Span, plural
from ..schema import Schema, Type, display
from . import notation
from .database import Columns
from .values import Value

_CODES = {"number": "q", "unsigned": "Q"}


class Format(NamedTuple):
    path: Path | None
    delimiter: str
    headers: bool
    quoted: bool
    compressed: bool
    columns: list[int]


class FactFile:
    def __init__(self, text: str, form: Format, types: list[Type], schema: Schema) -> None:
        self._form, self._types, self._schema = form, types, schema
        self._lines = text.removesuffix("\n").split("\n") if text else []
        self._width = max(form.columns, default=0) + 1
        self._splits_plainly = not form.quoted and not (
            "," in form.delimiter and any(type.kind in ("record", "sum") for type in types)
        )

    def columns(self) -> Columns:
        lines, delimiter = self._lines[self._form.headers :], self._form.delimiter
        if not self._types:
            return [[0] * len(lines)]
        regular = set(map(str.count, lines, itertools.repeat(delimiter))) == {self._width - 1}
        if self._splits_plainly and regular and all(lines):
            cells = "\n".join(lines).replace(delimiter, "\n").split("\n")
        else:
            cells = [cell for _, row in self._rows() for cell in row]
        pairs = zip(self._form.columns, self._types, strict=True)
        return [self._convert(cells[position :: self._width], position, type) for position, type in pairs]

    def _convert(self, cells: list[str], position: int, type: Type) -> Sequence[Value]:
        def convert(some: list[str]) -> Sequence[Value]:
            values = list(map(notation.parser(type, self._schema.types), some))
            return array(_CODES[type.kind], values) if type.kind in _CODES else values

        try:
            return convert(cells)
        except (ValueError, OverflowError, RecursionError):
            for line, row in self._rows():
                self._blame(convert, line, row, position, type)
            raise

    def _blame(
        self, convert: Callable[[list[str]], object], line: int, row: list[str], position: int, type: Type
    ) -> None:
        try:
            convert([row[position]])
        except (ValueError, OverflowError, RecursionError) as error:
            span = self._span(line, sum(len(cell) + len(self._form.delimiter) for cell in row[:position]))
            cause = {OverflowError: "is out of range for", RecursionError: "nests too deeply for"}
            problem = cause.get(error.__class__, "is not a value of")
            raise Error.at(span, f"{row[position][:80]!r} {problem} the type {display(type.name)}") from None

    def _span(self, line: int, offset: int) -> Span:
        return Span(str(self._form.path or "<stdin>"), line, offset + 1, self._lines[line - 1])

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row with its line. As in Soufflé, further cells are ignored, and an empty line can be a symbol."""
        blank_is_row = self._width == 1 and self._types[0].kind == "symbol"
        for line, row in itertools.islice(self._split(), self._form.headers, None):
            if len(row) >= self._width and (blank_is_row or self._lines[line - 1].strip(" ")):
                yield line, row[: self._width]
            elif text := self._lines[line - 1].strip():
                wanted = f"{plural(self._width, 'value')} separated by {self._form.delimiter!r}"
                cause = "this file is not UTF-8 text" if "\0" in text else f"expected {wanted}, but found {len(row)}"
                raise Error.at(self._span(line, len(text)), cause)

    def _split(self) -> Iterator[tuple[int, list[str]]]:
        delimiter = self._form.delimiter
        if self._form.quoted:
            reader = csv.reader((line + "\n" for line in self._lines), delimiter=delimiter, strict=True)
            try:
                yield from ((reader.line_num, row) for row in reader)
            except csv.Error as error:
                raise Error.at(self._span(reader.line_num, 0), str(error)) from None
            return
        for number, line in enumerate(self._lines, 1):
            row: list[str] = []
            for cell in line.split(delimiter):
                if row and not self._splits_plainly and sum(map(row[-1].count, "[(")) > sum(map(row[-1].count, "])")):
                    row[-1] += delimiter + cell
                else:
                    row.append(cell)
            yield number, row
