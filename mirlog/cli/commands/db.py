"""Defines `mirlog db`, which keeps files of IR in an SQLite database, so that queries need not parse them again."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from ..asking import rule_files
from ..options import evaluates, reads_ir
from ..output import tell

if TYPE_CHECKING:
    from ...store import Changes


@click.group()
def db() -> None:
    """Keep a corpus in an SQLite database."""


@db.command()
@click.argument("path", metavar="DB")
@click.argument("inputs", metavar="[INPUT]...", nargs=-1)
@click.option("--derive", multiple=True, metavar="RELATION", help="From now on, also keep a table of this relation.")
@rule_files
@reads_ir
@evaluates
def add(
    path: str,
    inputs: tuple[str, ...],
    derive: tuple[str, ...],
    files: tuple[str, ...],
    target: dict[str, str],
    rules: dict[str, Any],
) -> None:
    """Store the files that are new or have changed, and bring all rows up to date."""
    from ...api import ir_suffix
    from ...store import Database

    if ir_suffix(path):
        raise click.UsageError(f"the database comes first, but {path} is named like an input")
    options: dict[str, Any] = rules | target
    _finish(path, Database(path).add(*inputs, derive=derive, rules=files, progress=_progress, **options))


@db.command()
@click.argument("path", metavar="DB")
@click.argument("paths", metavar="[FILE|FOLDER|GLOB]...", nargs=-1)
@click.option("--missing", is_flag=True, help="Remove the files whose sources are gone.")
@click.option("--derived", multiple=True, metavar="RELATION", help="Stop keeping this relation.")
def remove(path: str, paths: tuple[str, ...], missing: bool, derived: tuple[str, ...]) -> None:
    """Take files or derived relations out of the database. The sources stay."""
    from ...store import Database

    if not (paths or missing or derived):
        raise click.UsageError("give files, folders, --missing or --derived")
    _finish(path, Database(path).remove(*paths, missing=missing, derived=derived))


def _progress(sources: list[str]) -> Iterator[str]:
    with click.progressbar(sources, file=sys.stderr, show_pos=True, hidden=not sys.stderr.isatty()) as bar:
        for source in bar:
            yield source
            gc.collect(0)  # The command line has turned the collector off.


def _finish(path: str, changes: Changes) -> None:
    tell(changes.errors)
    click.echo(f"{path}: {changes}", err=True)
    sys.exit(bool(changes.failed))
