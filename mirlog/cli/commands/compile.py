"""Defines `mirlog compile`, which compiles LLVM IR with llc, and runs rule passes in the middle of its pipeline."""

from __future__ import annotations

import functools
import sys
from typing import TYPE_CHECKING, Any

import click

from ..batch import PrintingRun, Setup, batches, pass_names, resumes, run_passes, runs_llc
from ..options import evaluates, input_paths, pass_list, reads_ir
from ..points import MISSING_POINT, at_point
from ..watching import disabled_rules, watches

if TYPE_CHECKING:
    from ...llvm import Point
    from ...workbench import Watch


@click.command()
@pass_list
@at_point
@input_paths
@click.option("-o", "--output", metavar="OUT", help="A file, or a folder that mirrors the inputs. [default: stdout]")
@click.option("--filetype", type=click.Choice(["asm", "obj"]), help="[default: obj if OUT ends in .o, else asm]")
@click.option("--diff", is_flag=True, help="Print what the passes change at that point, and stop there.")
@runs_llc
@batches
@resumes
@reads_ir
@evaluates
@disabled_rules
@watches
def compile(
    passes: tuple[str, ...],
    point: Point | None,
    inputs: tuple[str, ...],
    output: str | None,
    filetype: str | None,
    diff: bool,
    llc: tuple[str, list[str]],
    setup: Setup,
    resume: bool | None,
    target: dict[str, str],
    rules: dict[str, Any],
    disable: tuple[str, ...],
    watch: Watch,
) -> None:
    """Compile LLVM IR with llc, with passes spliced in."""
    from ...batch import Compiling, Passes, plan

    if not point:
        raise click.UsageError(MISSING_POINT)
    if diff and output is not None:
        raise click.UsageError("give only one of -o and --diff")
    filetype = filetype or ("obj" if (output or "").endswith(".o") else "asm")
    jobs = plan(inputs, output or None, suffix=".o" if filetype == "obj" else ".s")
    if not diff and not jobs[0].target and (len(jobs) > 1 or (filetype == "obj" and sys.stdout.isatty())):
        raise click.UsageError("with several files, give -o FOLDER" if len(jobs) > 1 else "for an object, give -o")
    chosen = Passes(pass_names(passes), rules | {"disable": disable}, target, watch, diff)
    batch = PrintingRun(functools.partial(Compiling, chosen, llc, point, filetype), inputs, jobs, setup)
    run_passes(batch, chosen, (llc, [point], filetype), resume)
