"""Splits the lines of a fact file where a delimiter may also stand inside a cell: in brackets, or in CSV's quotes.

A fact file is an input of `mirlog run`. It holds one relation, or table, with a row to a line and a cell for each
column. factreader.py normally cuts a line at each delimiter. That would break a record such as `[1, 2]` in a file that
is separated by commas, or a quoted cell in a file with the option `rfc4180`. It uses this module for those two cases.
"""

import csv
import functools
import re
from collections.abc import Iterator, Mapping

_QUOTED_FIELD = r'(?<=[\[(, ])"(?:\\.|[^"\\])*"'
_LONE_CR = re.compile(r"\r(?!$)", re.MULTILINE)
# Python's csv takes a delimiter of one character, and a lone CR only in quotes. No UTF-8 text has these stand-ins.
_DELIMITER, _CR = "\ud800", "\ud801"


class BadQuoting(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


def may_nest(text: str, delimiter: str, kinds: Mapping[int, str]) -> bool:
    """As in Soufflé, a delimiter with a comma does not count inside square brackets, whatever the column's type."""
    return "," in delimiter and ("[" in text or "sum" in kinds.values())


def nested(line: str, delimiter: str, kinds: Mapping[int, str]) -> list[str]:
    """The cells of a line, given the kind of value at each position, up to a bracket that is never closed."""
    row: list[str] = []
    start = 0
    while start <= len(line):
        end = _cell_end(line, start, delimiter, kinds.get(len(row), "symbol"))
        if end is None:
            break
        row.append(line[start:end])
        start = end + len(delimiter)
    return row


def _cell_end(line: str, start: int, delimiter: str, kind: str) -> int | None:
    opening, closing = "()" if kind == "sum" else "[]"
    depth = 0
    for token in _tokens(delimiter, kind in ("record", "sum")).finditer(line, start):
        if token[0] == opening:
            depth += 1
        elif token[0] == closing:
            depth -= 1
        elif token[0] == delimiter and depth <= 0:
            return token.start()
    return len(line) if depth <= 0 else None


@functools.cache
def _tokens(delimiter: str, has_fields: bool) -> re.Pattern[str]:
    """Finds delimiters and brackets. A quoted field is one token, so that those inside it do not count."""
    marks = rf"{re.escape(delimiter)}|[\[\]()]"
    return re.compile(f"{_QUOTED_FIELD}|{marks}" if has_fields else marks)


def quoted_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The rows of RFC 4180 text, each with the number of its last line."""
    is_unusual = len(delimiter) > 1 or _LONE_CR.search(text)
    originals = {ord(_DELIMITER): delimiter, ord(_CR): "\r"}
    if is_unusual:
        text = _LONE_CR.sub(_CR, text).replace(delimiter, _DELIMITER)
        delimiter = _DELIMITER
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader((line + "\n" for line in text.split("\n")), delimiter=delimiter, strict=True)
    try:
        for row in reader:
            restored = [cell.translate(originals) for cell in row] if is_unusual else row
            yield reader.line_num, restored or [""]
    except csv.Error as error:
        raise BadQuoting(reader.line_num, str(error).replace(_DELIMITER, originals[ord(_DELIMITER)])) from None
