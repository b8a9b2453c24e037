"""Defines `mirlog reduce`, which shrinks a file of IR to a small test case that still shows some behaviour."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from ..batch import pass_names, runs_llc
from ..options import evaluates, reads_ir
from ..output import emit, tell
from ..symptoms import checks, detector, expression

if TYPE_CHECKING:
    from ...ir import Module


@click.command()
@click.argument("source", metavar="INPUT")
@checks
@expression
@click.option("-p", "--passes", multiple=True, metavar="PASS[,PASS]", help="Keep a firing of these instead.")
@click.option("--differs", is_flag=True, help="Keep a difference that validate finds with those passes.")
@click.option("-o", "--output", default="-", metavar="OUT", help="[default: stdout]")
@click.option("--match", default="", metavar="TEXT", help="Keep the first finding, row or rule that has this text.")
@click.option("--run-pass", multiple=True, metavar="NAME[,NAME]", help="LLVM's pass that adds the finding or row.")
@click.option("--lit", is_flag=True, help="Write a lit test of that pass, with RUN and CHECK lines.")
@runs_llc
@reads_ir
@evaluates
def reduce(
    source: str,
    files: tuple[str, ...],
    body: str | None,
    passes: tuple[str, ...],
    differs: bool,
    output: str,
    match: str,
    run_pass: tuple[str, ...],
    lit: bool,
    llc: tuple[str, list[str]],
    target: dict[str, str],
    rules: dict[str, Any],
) -> None:
    """Shrink a file while it has a finding, a row, a firing or a difference."""
    from ...api import Packing, Pipeline, decode_module, encode_module, names_one_file
    from ...batch import plan, protect, write_output
    from ...engine import recorded
    from ...reduce import Reducer, instruction_count
    from ...validate import ValidateOptions, ValidatingPasses

    if bool(passes) == bool(files or body is not None):
        raise click.UsageError("give a check with -r, a query with -e, or passes with -p")
    if differs and (run_pass or lit or not passes):
        raise click.UsageError("--differs takes its passes from -p, which may name llc:NAME, and writes no lit test")
    if passes and lit and not run_pass:
        raise click.UsageError("with -p and --lit, give --run-pass, to name LLVM's pass that is to do as the rules do")
    jobs = plan([source])
    if not names_one_file([source]):
        raise click.UsageError("reduce takes one file")
    build: Callable[[], Any]
    if differs:
        build = functools.partial(ValidatingPasses, pass_names(passes), llc, ValidateOptions(rules, target))
    else:
        build = functools.partial(Pipeline, *pass_names(passes), **rules) if passes else detector(files, body, rules)
    with recorded() as rule_texts:
        keep = build()
    protect(jobs, [] if output == "-" else [output], rule_texts)
    tell(keep.warnings)

    reducer = Reducer(run_pass=pass_names(run_pass), llc=llc[0], llc_args=llc[1], **target)
    module = decode_module(jobs[0].load(), source, **target)
    goal = keep.test_of_difference(module, match) if isinstance(keep, ValidatingPasses) else keep
    reduced = reducer.run(module, goal, match=match, progress=_show_size)
    if lit:
        data = reducer.lit_test(reduced, keep if isinstance(keep, Pipeline) else None).encode(errors="surrogateescape")
    else:
        data = encode_module(reduced, Packing.named(output))
    _show("")
    if output == "-":
        emit(data)
    else:
        write_output(output, data, [source])
        click.echo(
            f"{output}: {instruction_count(reduced)} of {instruction_count(module)} instructions are left", err=True
        )


def _show_size(module: Module) -> None:
    _show(f"reducing: {module.text().count(chr(10))} lines")


def _show(status: str) -> None:
    """On a terminal, in place of the last one."""
    if sys.stderr.isatty():
        click.echo(f"\r\x1b[K{status}", err=True, nl=False)
