"""Prints answers."""

import csv
import io
import json
from collections.abc import Sequence
from typing import Any

from .spelling import Entity

Rows = Sequence[Sequence[Any]]

_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})


def with_files(columns: list[str], rows: Rows) -> tuple[list[str], list[Any]]:
    """Add a first column with the file that each row's first function, block, instruction or operand is in."""
    rows = [(next((v.file for v in row if isinstance(v, Entity) and v.file), ""), *row) for row in rows]
    return ["file", *columns], rows


def render(columns: list[str], rows: Rows, format: str = "table") -> str:
    if format == "json":
        objects = (json.dumps(dict(zip(columns, map(_plain, row), strict=True))) for row in rows)
        return "[" + ",\n ".join(objects) + "]\n"
    if not columns:
        return "true\n" if rows else "false\n"
    if format == "csv":
        text = io.StringIO()
        csv.writer(text).writerows([columns, *([_inert(value) for value in row] for row in rows)])
        return text.getvalue()
    cells = [[str(value).translate(_ESCAPES) for value in row] for row in rows]
    if format == "tsv":
        return "".join("\t".join(row) + "\n" for row in [columns, *cells])
    import tabulate

    sides = ["right" if isinstance(value, int | float) else "left" for value in rows[0]] if rows else None
    return tabulate.tabulate(cells, columns, disable_numparse=True, colalign=sides) + "\n"


def _plain(value: Any) -> Any:
    return value if isinstance(value, int | str) or (isinstance(value, float) and value - value == 0) else str(value)


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula, as every `@name` does. An apostrophe keeps it text."""
    return value if isinstance(value, int | float) or not str(value).startswith(tuple("=+-@\t\r")) else f"'{value}"
