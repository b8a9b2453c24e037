"""`mirlog check`."""

import sys
from typing import Any

import click

from ._options import evaluates, input_paths, job_count, reads_ir
from ._output import finish, tell


@click.command()
@input_paths
@click.option(
    "-r", "--rules", "checks", multiple=True, metavar="CHECK", help="A shipped name or .dl file. [default: all shipped]"
)
@job_count
@reads_ir
@evaluates
def check(
    inputs: tuple[str, ...], checks: tuple[str, ...], jobs: int, target: dict[str, str], rules: dict[str, Any]
) -> None:
    """Report problems in MIR."""
    from .. import batch
    from ..checks import Checker

    checker = Checker(*checks, **rules)
    tell(checker.warnings)
    _, failed = finish(batch.run(batch.Checking(checker, target), batch.plan(inputs, None, False), jobs))
    sys.exit(bool(failed))
