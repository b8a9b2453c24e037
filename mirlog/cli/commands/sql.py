"""Defines `mirlog sql`, which runs an SQL statement on a database that `mirlog db` has made."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from ...engine import Audience
from ..asking import output_format, snapshot
from ..output import emit, tell

Pairs = tuple[tuple[str, str], ...]

_INTEGER = re.compile(r"-?(?:0|[1-9][0-9]{0,18})")
_REAL = re.compile(r"-?(?:0|[1-9][0-9]*)?(?:\.[0-9]+)?(?<=[0-9])(?:[eE][-+]?[0-9]+)?")


@click.command()
@click.argument("path", metavar="DB")
@click.argument("statement", metavar="QUERY")
@click.option(
    "-p", "--param", "values", multiple=True, nargs=2, metavar="NAME VALUE", help="The number or text for :NAME."
)
@click.option("--text", "texts", multiple=True, nargs=2, metavar="NAME VALUE", help="As -p, but always text.")
@click.option("--write", is_flag=True, help="Let the statement change the database.")
@snapshot
@output_format
def sql(path: str, statement: str, values: Pairs, texts: Pairs, write: bool, as_stored: bool, format: str) -> None:
    """Run an SQL statement on a database."""
    from ...api import distinct_columns, render_rows
    from ...store import Database

    database = Database(path, as_stored=as_stored)
    tell(warning for warning in database.outdated() if warning.message.split()[0].lower() in statement.lower())
    parameters = {name: _typed(value) for name, value in values} | dict(texts)
    with _as_private_as(path):
        columns, rows = database.sql(statement, parameters, write=write)
    if columns:
        emit(render_rows(distinct_columns(columns), rows, format))


@contextmanager
def _as_private_as(path: str) -> Iterator[None]:
    """`VACUUM INTO` and `ATTACH` have SQLite create files, whose mode only the umask can limit."""
    closed = 0o066 & ~Audience([path], Path(path).resolve()).new_mode
    usual = os.umask(0o077)
    os.umask(usual | closed)
    try:
        yield
    finally:
        os.umask(usual)


def _typed(value: str) -> int | float | str:
    """SQLite orders all text after all numbers, so a number that was bound as text would compare wrongly.

    Text stays text where a number would lose something: leading zeros, or the digits of a very wide integer.
    """
    if _INTEGER.fullmatch(value) and -(1 << 63) <= int(value) < 1 << 63:
        return int(value)
    if _REAL.fullmatch(value) and not value.lstrip("-").isdigit():
        return float(value)
    return value
