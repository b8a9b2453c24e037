"""Defines `mirlog validate`, which runs each changed function before and after its change, to find miscompiles."""

import functools
import os
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ...engine import plural
from ..batch import PrintingRun, Setup, batches, pass_names, runs_llc
from ..options import RULE_FILE, evaluates, input_paths, reads_ir


@click.command()
@click.option("-p", "--passes", multiple=True, metavar="PASS[,PASS]", help="Without passes, give two files.")
@input_paths
@click.option("--disable", multiple=True, metavar="RULE", help="Leave a rule out.")
@click.option("--model", "models", multiple=True, type=RULE_FILE, help="A rule file that says what more opcodes do.")
@click.option("--seed", type=int, default=0, metavar="N", help="Chooses the inputs. [default: 0]")
@click.option(
    "--effort", type=click.FloatRange(0.01, 1e6), default=1, metavar="X", help="Scales the runs. [default: 1]"
)
@click.option("-q", "--quiet", is_flag=True, help="Leave out the functions that agree.")
@runs_llc
@batches
@reads_ir
@evaluates
def validate(
    passes: tuple[str, ...],
    inputs: tuple[str, ...],
    disable: tuple[str, ...],
    models: tuple[Path, ...],
    seed: int,
    effort: float,
    quiet: bool,
    llc: tuple[str, list[str]],
    setup: Setup,
    target: dict[str, str],
    rules: dict[str, Any],
) -> None:
    """Run each changed function before and after, and compare.

    A pass is a shipped name, a .dl file, or llc:NAME or opt:NAME for one of LLVM's. Without -p, the inputs are two
    files, the old version and the new. A function agrees, differs, or is unknown. The status is 1 if any differs.
    """
    from ...batch import plan, protect
    from ...validate import ValidateOptions, ValidatingFiles, ValidatingPasses

    printed = () if setup.json == "-" else ("differs", "unknown") if quiet else ("agrees", "differs", "unknown")
    options = ValidateOptions({**rules, "disable": disable}, target, models, seed, effort, printed)
    build: Callable[[], ValidatingFiles | ValidatingPasses]
    if passes:
        build = functools.partial(ValidatingPasses, pass_names(passes), llc, options)
    elif len(inputs) != 2 or any(map(os.path.isdir, inputs)):
        raise click.UsageError("give passes with -p, or else two files: the old version and the new")
    elif disable or rules["settings"] or setup.scheduler:
        raise click.UsageError("--disable, --set and --scheduler are for passes, which -p gives")
    else:
        build = functools.partial(ValidatingFiles, inputs[1], options)
    jobs = plan(inputs if passes else inputs[:1])
    if not passes and setup.json not in (None, "-"):
        protect([], [str(setup.json)], inputs)
    batch = PrintingRun(build, inputs, jobs, setup, reports=[None])
    verdicts = [verdict for some in batch.results() for verdict in some]
    counts = Counter(verdict.outcome for verdict in verdicts)
    outcomes = {outcome: counts[outcome] for outcome in ("agrees", "differs", "unknown")}
    tally = f"{counts['agrees']} agree, {counts['differs']} differ, {counts['unknown']} unknown"
    failed = f"; {plural(len(batch.summary.failures), 'file')} failed" if batch.summary.failures else ""
    click.echo(f"{plural(len(verdicts), 'changed function')}: {tally}{failed}", err=True)
    batch.finish({**outcomes, "functions": [each._asdict() for each in verdicts]}, "", findings=bool(counts["differs"]))
