"""`mirlog query`."""

import os
from pathlib import Path
from typing import Any

import click

from ._options import RULE_FILE, evaluates, input_paths, reads_ir
from ._output import emit, tell


@click.command()
@input_paths
@click.option("-e", "--expression", "body", required=True, metavar="BODY", help="The body of a rule.")
@click.option("-r", "--rules", "files", multiple=True, type=RULE_FILE, help="A rule file whose relations BODY may use.")
@click.option("--format", type=click.Choice(["table", "tsv", "csv", "json"]), default="table", show_default=True)
@reads_ir
@evaluates
def query(
    inputs: tuple[str, ...],
    body: str,
    files: tuple[Path, ...],
    format: str,
    target: dict[str, str],
    rules: dict[str, Any],
) -> None:
    """Print the bindings of a rule body."""
    from .. import modules, tables
    from ..engine.diagnostics import Report
    from ..queries import Query

    compiled, report, read = Query(body, *files, **rules), Report(), []
    tell(compiled.warnings)
    for source, _ in modules.find(inputs):
        with report:
            read.append(modules.read(source, **target))
    report.finish()
    columns, rows, _ = compiled.run(read)
    several = len(inputs) > 1 or os.path.isdir(inputs[0])
    if several and columns:
        columns, rows = tables.with_files(columns, rows)
    emit(tables.render(columns, rows, format))
