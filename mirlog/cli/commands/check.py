"""Defines `mirlog check`, which runs rules that report problems in MIR or LLVM IR."""

import functools
from typing import Any

import click

from ...engine import plural
from ..batch import PrintingRun, Setup, batches
from ..inspecting import profiles, profiling, show_stage, shows
from ..options import evaluates, input_paths, reads_ir
from ..output import emit


@click.command()
@input_paths
@click.option(
    "-r",
    "--rules",
    "checks",
    multiple=True,
    metavar="CHECK",
    help="A shipped name or .dl file. [default: the shipped checks that fit each file]",
)
@click.option("--each-file", is_flag=True, help="Check each file alone, even if the rules look across files.")
@shows
@profiles
@batches
@reads_ir
@evaluates
def check(
    inputs: tuple[str, ...],
    checks: tuple[str, ...],
    each_file: bool,
    show: str | None,
    profile: bool,
    setup: Setup,
    target: dict[str, str],
    rules: dict[str, Any],
) -> None:
    """Report problems in MIR or LLVM IR."""
    from ...api import Checker
    from ...batch import Checking, plan

    if show and not checks:
        raise click.UsageError("with --show, name the checks with -r")
    if show:
        show_stage(show, Checker(*checks, **rules).requests)
        return
    if profile:
        setup = setup._replace(processes=1, scheduler=None)
    jobs = plan(inputs)
    batch = PrintingRun(functools.partial(Checking, checks, rules, target), inputs, jobs, setup)
    with profiling(profile):
        if batch.work.spans_files and len(jobs) > 1 and not each_file:
            done = batch.work.together(jobs)
            emit(done.output)
            results = [done.result]
        else:
            results = list(batch.results())
    findings = sum(filter(None, results))
    unchecked = results.count(None)
    summary = batch.summary
    line = f"{plural(summary.files, 'file')}: {plural(findings, 'finding')}, {len(summary.failures)} failed"
    if unchecked:
        files = "this file" if len(jobs) == 1 else f"{unchecked} of these files"
        click.echo(f"note: no default check fits the target and the stage of {files}", err=True)
    batch.finish({"findings": findings, "unchecked": unchecked}, line, findings=bool(findings))
