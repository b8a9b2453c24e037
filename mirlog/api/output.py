"""Formats the rows that commands such as `mirlog query` and `mirlog sql` print, as a table, TSV, CSV or JSON."""

import csv
import io
import json
import math
from collections.abc import Iterable, Sequence
from typing import Any

Rows = Sequence[Sequence[Any]]

_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})


def with_file_column(columns: list[str], rows: Rows) -> tuple[list[str], list[Any]]:
    """Add a first column with the file that each row's first function, block, instruction or operand is in."""
    return ["file", *columns], [(_file_of(row), *row) for row in rows]


def _file_of(row: Sequence[Any]) -> str:
    return next((value.file for value in row if getattr(value, "file", "")), "")


def distinct_columns(columns: Iterable[str]) -> list[str]:
    """The names, with `_` added to each that repeats an earlier one in any case. JSON and SQL would lose such a one."""
    taken: dict[str, str] = {}
    for name in columns:
        while name.lower() in taken:
            name += "_"
        taken[name.lower()] = name
    return list(taken.values())


def render_rows(columns: list[str], rows: Rows, format: str = "table") -> str:
    if format == "json":
        objects = (json.dumps(dict(zip(columns, map(_plain, row), strict=True))) for row in rows)
        return "[" + ",\n ".join(objects) + "]\n"
    if not columns:
        return "true\n" if rows else "false\n"
    if format == "csv":
        text = io.StringIO()
        csv.writer(text).writerows(map(_inert, row) for row in [columns, *rows])
        return text.getvalue()
    columns = [column.translate(_ESCAPES) for column in columns]
    cells = [[_text(value).translate(_ESCAPES) for value in row] for row in rows]
    if format == "tsv":
        return "".join("\t".join(row) + "\n" for row in [columns, *cells])
    import tabulate

    sides = ["right" if isinstance(value, int | float) else "left" for value in rows[0]] if rows else None
    return tabulate.tabulate(cells, columns, disable_numparse=True, colalign=sides) + "\n"


def _text(value: Any) -> str:
    """SQL's NULL is nothing, and its blobs are hexadecimal."""
    if value is None:
        return ""
    return value.hex() if isinstance(value, bytes) else str(value)


def _plain(value: Any) -> Any:
    is_json = isinstance(value, int | str | None) or (isinstance(value, float) and math.isfinite(value))
    return value if is_json else _text(value)


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula, as every `@name` does. An apostrophe keeps it text."""
    text = _text(value)
    return f"'{text}" if text.startswith(tuple("=+-@\t\r")) and not isinstance(value, int | float) else text
