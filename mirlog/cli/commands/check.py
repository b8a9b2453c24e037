"""`mirlog check`."""

import functools
from typing import Any

import click

from ...engine import plural
from ..batch import Batch, Setup, batches
from ..options import evaluates, input_paths, reads_ir


@click.command()
@input_paths
@click.option(
    "-r", "--rules", "checks", multiple=True, metavar="CHECK", help="A shipped name or .dl file. [default: all shipped]"
)
@batches
@reads_ir
@evaluates
def check(
    inputs: tuple[str, ...], checks: tuple[str, ...], setup: Setup, target: dict[str, str], rules: dict[str, Any]
) -> None:
    """Report problems in MIR or LLVM IR."""
    from ...batch import Checking, plan

    batch = Batch(functools.partial(Checking, checks, rules, target), inputs, plan(inputs), setup)
    findings, summary = sum(batch.results()), batch.summary
    line = f"{plural(summary.files, 'file')}: {plural(findings, 'finding')}, {len(summary.failures)} failed"
    batch.finish({"findings": findings}, line, findings=bool(findings))
