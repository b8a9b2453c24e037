"""Defines `mirlog graph`, which draws a function's control-flow graph."""

from __future__ import annotations

import os
from typing import Any

import click

from ..asking import rule_files, snapshot
from ..options import evaluates, input_paths, reads_ir
from ..output import emit, tell

_FORMATS = ("dot", "svg", "png", "pdf")
_MANY_BLOCKS = 1000


@click.command()
@input_paths
@click.option("-f", "--function", "name", metavar="NAME", help="The function, or FILE:NAME, unless there is just one.")
@click.option("-e", "--expression", "body", metavar="BODY", help="A query, whose answers are marked.")
@rule_files
@click.option("-o", "--output", type=click.Path(dir_okay=False), metavar="FILE", help="[default: stdout]")
@click.option("--format", type=click.Choice(_FORMATS), help="[default: by the name of FILE, else dot]")
@click.option(
    "--code",
    type=click.Choice(["all", "marked", "none", "auto"]),
    default="auto",
    help="The instructions to show. [default: all in a small function, else the marked ones]",
)
@snapshot
@reads_ir
@evaluates
def graph(
    inputs: tuple[str, ...],
    name: str | None,
    body: str | None,
    files: tuple[str, ...],
    output: str | None,
    format: str | None,
    code: str,
    as_stored: bool,
    target: dict[str, str],
    rules: dict[str, Any],
) -> None:
    """Draw a function's control-flow graph."""
    from ... import workbench
    from ...api import Query
    from ...batch import write_output

    suffix = os.path.splitext(output or "")[1][1:].lower().replace("gv", "dot")
    if output and output != "-" and suffix not in _FORMATS:
        raise click.UsageError(f"the name of the output must end in .{', .'.join(_FORMATS)} or .gv")
    query = None if body is None else Query(body, *files, **rules)
    tell(query.warnings if query else ())
    corpus = workbench.Corpus(inputs, target, as_stored)
    drawn = workbench.graph(corpus.modules, name, mark=query, code=code)
    format = format or suffix or "dot"
    if format != "dot" and drawn.blocks > _MANY_BLOCKS:
        click.echo(f"Graphviz may take very long to lay out {drawn.blocks:,} blocks.", err=True)
    picture = drawn.render(format)
    if output and output != "-":
        write_output(output, picture, corpus.sources)
    else:
        emit(picture)
