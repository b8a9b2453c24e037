"""Defines `mirlog query`, which prints each way to satisfy some conditions, in files of IR or in a database."""

from typing import Any

import click

from ..asking import output_format, rule_files, snapshot
from ..inspecting import profiles, profiling, show_stage, shows
from ..options import evaluates, input_paths, reads_ir
from ..output import emit, tell


@click.command()
@input_paths
@click.option("-e", "--expression", "body", required=True, metavar="BODY", help="The body of a rule.")
@rule_files
@output_format
@snapshot
@shows
@profiles
@reads_ir
@evaluates
def query(
    inputs: tuple[str, ...],
    body: str,
    files: tuple[str, ...],
    format: str,
    as_stored: bool,
    show: str | None,
    profile: bool,
    target: dict[str, str],
    rules: dict[str, Any],
) -> None:
    """Print the bindings of a rule body, on files or on a database."""
    from ...api import Query, render_rows
    from ...workbench import Corpus

    compiled = Query(body, *files, **rules)
    corpus = Corpus(inputs, target, as_stored)
    if show:
        show_stage(show, compiled.requests)
        return
    tell(compiled.warnings + corpus.notes())
    with profiling(profile):
        emit(render_rows(*corpus.answers(compiled), format))
