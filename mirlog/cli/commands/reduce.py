"""`mirlog reduce`."""

from __future__ import annotations

import functools
import sys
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
    output: str,
    match: str,
    run_pass: tuple[str, ...],
    lit: bool,
    llc: tuple[str, list[str]],
    target: dict[str, str],
    rules: dict[str, Any],
) -> None:
    """Shrink a file while it has a finding, a row or a firing."""
    from ...api import Packing, Pipeline, decode_module, encode_module, names_one_file
    from ...batch import plan, protect, write_output
    from ...engine import recorded
    from ...reduce import Reducer, instruction_count

    if bool(passes) == bool(files or body is not None):
        raise click.UsageError("give a check with -r, a query with -e, or passes with -p")
    if passes and lit and not run_pass:
        raise click.UsageError("with -p and --lit, give --run-pass, to name LLVM's pass that is to do as the rules do")
    jobs = plan([source])
    if not names_one_file([source]):
        raise click.UsageError("reduce takes one file")
    build = functools.partial(Pipeline, *pass_names(passes), **rules) if passes else detector(files, body, rules)
    with recorded() as rule_texts:
        keep = build()
    protect(jobs, [] if output == "-" else [output], rule_texts)
    tell(keep.warnings)

    reducer = Reducer(run_pass=pass_names(run_pass), llc=llc[0], llc_args=llc[1], **target)
    module = decode_module(jobs[0].load(), source, **target)
    reduced = reducer.run(module, keep, match=match, progress=_show_size)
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
