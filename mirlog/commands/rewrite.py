"""`mirlog rewrite`."""

import os
import sys
from typing import Any

import click

from ..engine.diagnostics import plural
from ._options import evaluates, input_paths, job_count, reads_ir
from ._output import finish, tell


@click.command()
@click.option("-p", "--passes", multiple=True, required=True, metavar="PASS[,PASS]", help="Shipped names or .dl files.")
@input_paths
@click.option("-o", "--output", metavar="OUT", help="A file, or a folder that mirrors the inputs. [default: stdout]")
@click.option("-i", "--in-place", is_flag=True, help="Replace the inputs.")
@click.option("--diff", is_flag=True, help="Print what would change, and write nothing.")
@job_count
@reads_ir
@evaluates
def rewrite(
    passes: tuple[str, ...],
    inputs: tuple[str, ...],
    output: str | None,
    in_place: bool,
    diff: bool,
    jobs: int,
    target: dict[str, str],
    rules: dict[str, Any],
) -> None:
    """Apply passes to MIR."""
    from .. import batch
    from ..passes import Pipeline

    if (output is not None) + in_place + diff > 1:
        raise click.UsageError("give only one of -o, -i and --diff")
    if in_place and "-" in inputs:
        raise click.UsageError("standard input cannot be rewritten in place")
    planned = batch.plan(inputs, output or None, in_place)
    if len(planned) > 1 and not diff and not planned[0].target:
        raise click.UsageError("with several files, give -o FOLDER, -i or --diff")
    names = [name for given in passes for name in ([given] if os.path.isfile(given) else given.split(","))]
    pipeline = Pipeline(*map(str.strip, names), **rules)
    tell(pipeline.warnings)
    changed, failed = finish(batch.run(batch.Rewriter(pipeline, target, diff), planned, jobs))
    if len(planned) > 1:
        click.echo(f"{plural(len(planned), 'file')}: {changed} changed, {failed} failed", err=True)
    sys.exit(bool(failed))
