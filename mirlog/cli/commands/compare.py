"""Defines `mirlog compare`, which runs two lists of passes over the same files and reports how the results differ."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..batch import PrintingRun, Setup, batches, pass_names, runs_llc
from ..options import RULE_FILE, Command, evaluates, input_paths, reads_ir, setting
from ..output import emit
from ..points import MISSING_POINT, at_point

if TYPE_CHECKING:
    from ...llvm import Point


def _side(letter: str) -> Command:
    """Adds the options for one side alone, and passes them on under its letter."""

    def decorate(command: Command) -> Command:
        name = letter.upper()

        @click.option(f"-{letter}", multiple=True, metavar="PASS[,PASS]", help=f"The passes of side {name}.")
        @click.option(f"--set-{letter}", multiple=True, metavar="NAME=VALUE", callback=setting, help=f"For {name}.")
        @click.option(f"--disable-{letter}", multiple=True, metavar="RULE", help=f"Leave a rule out of {name}.")
        @functools.wraps(command)
        def wrapper(**others: Any) -> Any:
            own = [others.pop(key) for key in (letter, f"set_{letter}", f"disable_{letter}")]
            return command(**{letter: own}, **others)

        return wrapper

    return decorate


@click.command()
@click.option("-p", "--passes", multiple=True, metavar="PASS[,PASS]", help="For each side that has none of its own.")
@_side("a")
@_side("b")
@at_point
@input_paths
@click.option("--cycles", is_flag=True, help="With a point, add llvm-mca's estimate.")
@click.option("--diff", is_flag=True, help="Also print each difference.")
@click.option("--html", metavar="FILE", help="Also write a web page, with the diffs.")
@click.option("--top", type=click.IntRange(0), default=10, metavar="N", help="Changes to list. [default: 10]")
@click.option("--diffs", type=click.IntRange(0), default=500, metavar="N", help="In the page and JSON. [default: 500]")
@click.option("--measure", "measures", multiple=True, type=RULE_FILE, help="A rule file that adds to `measure`.")
@runs_llc
@batches
@reads_ir
@evaluates
def compare(
    passes: tuple[str, ...],
    a: list[Any],
    b: list[Any],
    point: Point | None,
    inputs: tuple[str, ...],
    cycles: bool,
    diff: bool,
    html: str | None,
    top: int,
    diffs: int,
    measures: tuple[Path, ...],
    llc: tuple[str, list[str]],
    setup: Setup,
    target: dict[str, str],
    rules: dict[str, Any],
) -> None:
    """Compare two pipelines over many files.

    A pass is a shipped name, a .dl file, or llc:NAME for one of LLVM's. A side without passes is the input.
    Given a point of llc's pipeline, both sides are compiled to final code.
    """
    from ...batch import plan
    from ...compare import CompareOptions, Comparing, ComparisonReport, Side

    first, second = (Side(pass_names(own or passes), settings, disable) for own, settings, disable in (a, b))
    if first == second:
        raise click.UsageError("the sides are the same; tell them apart with -a, -b, --set-b or --disable-b")
    if passes and a[0] and b[0]:
        raise click.UsageError("with both -a and -b, no side is left for -p")
    if html == setup.json == "-":
        raise click.UsageError("only one of --html and --json can go to standard output")
    if diff and "-" in (html, setup.json):
        raise click.UsageError("--diff goes to standard output, so give --html and --json a file")
    if cycles and not point:
        raise click.UsageError(f"--cycles is for final code; {MISSING_POINT}")
    options = CompareOptions(measures, point, cycles, diff)
    build = functools.partial(Comparing, (first, second), options, rules, target, llc)
    batch = PrintingRun(build, inputs, plan(inputs, suffix=".s" if point else ""), setup, reports=[html])
    report = ComparisonReport(batch.work, max(top, diffs) if html or setup.json else top)
    for compared in batch.results():
        report.add(compared)
    if "-" not in (html, setup.json) and len(batch.summary.failures) < batch.summary.files:
        emit(report.text(top))
    if html:
        from ...compare import render_page

        batch.deliver(html, render_page(report, batch.summary.failures))
    batch.finish(report.data(), str(batch.summary) if batch.summary.failures else "")
