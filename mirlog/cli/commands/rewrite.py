"""Defines `mirlog rewrite`, which applies passes that are written as rules to MIR or LLVM IR."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import click

from ..batch import PrintingRun, Setup, batches, pass_names, resumes, run_passes, runs_llc
from ..inspecting import show_stage, shows
from ..options import evaluates, input_paths, pass_list, reads_ir
from ..watching import disabled_rules, watches

if TYPE_CHECKING:
    from ...workbench import Watch


@click.command()
@pass_list
@input_paths
@click.option("-o", "--output", metavar="OUT", help="A file, or a folder that mirrors the inputs. [default: stdout]")
@click.option("-i", "--in-place", is_flag=True, help="Replace the inputs.")
@click.option("--diff", is_flag=True, help="Print what would change, and write nothing.")
@click.option("--verify", is_flag=True, help="Write only what LLVM's verifier accepts.")
@shows
@runs_llc
@batches
@resumes
@reads_ir
@evaluates
@disabled_rules
@watches
def rewrite(
    passes: tuple[str, ...],
    inputs: tuple[str, ...],
    output: str | None,
    in_place: bool,
    diff: bool,
    verify: bool,
    show: str | None,
    llc: tuple[str, list[str]],
    setup: Setup,
    resume: bool | None,
    target: dict[str, str],
    rules: dict[str, Any],
    disable: tuple[str, ...],
    watch: Watch,
) -> None:
    """Apply passes to MIR or LLVM IR."""
    from ...api import Pipeline
    from ...batch import Passes, RewriteWork, mark_output, plan

    if show:
        pipeline = Pipeline(*pass_names(passes), disable=disable, **rules)
        show_stage(show, [program.request for program in pipeline.programs])
        return
    if (output is not None) + in_place + diff > 1:
        raise click.UsageError("give only one of -o, -i and --diff")
    jobs = plan(inputs, output or None, in_place)
    if len(jobs) > 1 and not diff and not jobs[0].target:
        raise click.UsageError("with several files, give -o FOLDER, -i or --diff")
    chosen = Passes(pass_names(passes), rules | {"disable": disable}, target, watch, diff)
    verifier = llc if verify else None
    batch = PrintingRun(functools.partial(RewriteWork, chosen, verifier), inputs, jobs, setup)
    mark_output(inputs, output, jobs)
    run_passes(batch, chosen, verifier, resume)
