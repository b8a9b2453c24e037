"""`mirlog graph`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import click

from ..asking import rule_files, snapshot
from ..options import evaluates, input_paths, reads_ir
from ..output import emit, tell

if TYPE_CHECKING:
    from ...ir import Function, Module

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
    from ...api import Query
    from ...batch import write_output
    from ...workbench import Corpus, draw

    suffix = os.path.splitext(output or "")[1][1:].lower().replace("gv", "dot")
    if output and output != "-" and suffix not in _FORMATS:
        raise click.UsageError(f"the name of the output must end in .{', .'.join(_FORMATS)} or .gv")
    query = None if body is None else Query(body, *files, **rules)
    tell(query.warnings if query else ())
    corpus = Corpus(inputs, target, as_stored)
    modules = corpus.modules
    function, format = _choose(modules, name), format or suffix or "dot"
    picture = draw(function, query.run(modules) if query else None, code).encode()
    if format != "dot":
        if len(function.labels()) > _MANY_BLOCKS:
            click.echo(f"Graphviz may take very long to lay out {len(function.labels()):,} blocks.", err=True)
        picture = _render(picture, format)
    if output and output != "-":
        write_output(output, picture, corpus.sources)
    else:
        emit(picture)


def _choose(modules: list[Module], name: str | None) -> Function:
    from ...engine import suggestion

    functions = [function for module in modules for function in module.functions]
    found = [f for f in functions if name in (None, f.name, f"@{f.name}", f"{f.file}:{f.name}")]
    if len(found) == 1:
        return found[0]
    if not functions:
        raise click.ClickException("the input has no function")
    names = [f"{f.file}:{f.name}" if name and found else f.name for f in found or functions]
    choices = f"; give -f with one of {', '.join(names[:8])}{', ...' * (len(names) > 8)}"
    if not found:
        raise click.UsageError(f"there is no function '{name}'{suggestion(name or '', names) or choices}")
    raise click.UsageError(f"there are {len(found)} functions{' of this name' * bool(name)}{choices}")


def _render(dot: bytes, format: str) -> bytes:
    import subprocess

    try:
        done = subprocess.run(["dot", f"-T{format}"], input=dot, capture_output=True, check=False)
    except FileNotFoundError:
        raise click.ClickException(f"{format} needs Graphviz's 'dot' on PATH; --format dot does not") from None
    if done.returncode:
        raise click.ClickException(f"dot failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
