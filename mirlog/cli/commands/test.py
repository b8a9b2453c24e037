"""Defines `mirlog test`, which runs tests that have RUN and CHECK lines, as LLVM's do."""

import sys
from collections import Counter

import click

from ..output import emit


@click.command()
@click.argument("paths", metavar="TEST...", nargs=-1, required=True, type=click.Path(exists=True))
@click.option("--update", is_flag=True, help="First write the CHECK lines from what the commands give now.")
def test(paths: tuple[str, ...], update: bool) -> None:
    """Run files with RUN and CHECK lines, or folders of them."""
    from ...testing import run_each_test

    counts: Counter[str] = Counter()
    main = click.get_current_context().find_root().command
    for file, status, reason in run_each_test(paths, main, update):
        counts[status] += 1
        separator = ": " if status == "SKIP" else "\n"
        emit(f"{status} {file}{separator}{reason}\n" if reason else f"{status} {file}\n")
    words = {"PASS": "passed", "UPDATED": "updated", "FAIL": "failed", "SKIP": "skipped"}
    emit(", ".join(f"{counts[status]} {word}" for status, word in words.items() if counts[status]) + "\n")
    sys.exit(bool(counts["FAIL"]))
