"""Defines `mirlog bisect`, which names the passes of llc that change what a check or a query finds."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import click

from ..batch import PrintingRun, Setup, batches, pass_names, runs_llc
from ..options import evaluates, input_paths, reads_ir
from ..output import emit
from ..points import MISSING_POINT, at_point
from ..symptoms import checks, detector, expression

if TYPE_CHECKING:
    from ...llvm import Point


@click.command()
@input_paths
@checks
@expression
@click.option("--quick", is_flag=True, help="Pass over what one pass adds and a later one removes.")
@click.option("--diff", is_flag=True, help="Print the whole diff of each function whose result changes.")
@click.option("-p", "--passes", multiple=True, metavar="PASS[,PASS]", help="Rule passes to run inside llc.")
@at_point
@runs_llc
@batches
@reads_ir
@evaluates
def bisect(
    inputs: tuple[str, ...],
    files: tuple[str, ...],
    body: str | None,
    quick: bool,
    diff: bool,
    passes: tuple[str, ...],
    point: Point | None,
    llc: tuple[str, list[str]],
    setup: Setup,
    target: dict[str, str],
    rules: dict[str, Any],
) -> None:
    """Name the passes of llc that change what a check or a query finds."""
    from ...api import Pipeline, names_one_file
    from ...batch import plan
    from ...bisect import Bisecting, Totals

    if not files and body is None:
        raise click.UsageError("give a check with -r, or a query with -e")
    if bool(passes) != bool(point):
        raise click.UsageError(MISSING_POINT if passes else "give the passes to run at that point with -p")
    spliced = (functools.partial(Pipeline, *pass_names(passes), limits=rules["limits"]), point) if point else None
    options = {"quick": quick, "llc": llc[0], "llc_args": llc[1], **target}
    alone = names_one_file(inputs)
    build = functools.partial(Bisecting, detector(files, body, rules), spliced, options, alone, diff)
    batch = PrintingRun(build, inputs, plan(inputs, suffix=".s"), setup)
    totals = Totals()
    for counts in batch.results():
        totals.add(counts)
    if not alone:
        emit(totals.text())
    batch.finish(totals.data(), str(batch.summary))
