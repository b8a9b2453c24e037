"""The command line. Each command imports what it needs when it runs, so that `--help` stays quick."""

from __future__ import annotations

import functools
import gc
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .engine.diagnostics import Diagnostic, Error, plural
from .engine.request import STAGES
from .misuse import Misuse

if TYPE_CHECKING:
    from .batch import Done

Command = Callable[..., Any]

_EXISTING = click.Path(exists=True, allow_dash=True)
_RULE_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

_inputs = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=_EXISTING)
_jobs = click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1),
    default=os.cpu_count(),
    metavar="N",
    help="Files at once. [default: all cores]",
)


def _setting(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    for text in given:
        if "=" not in text:
            raise click.BadParameter(f"expected NAME=VALUE, not '{text}'")
    return {name.strip(): value for name, _, value in (text.partition("=") for text in given)}


def _evaluates(command: Command) -> Command:
    """Adds the options of every command that runs rules, and passes them on as `rules`."""

    @click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", callback=_setting, help="Set a .param.")
    @click.option("--max-rounds", type=click.IntRange(1), metavar="N", help="Of one recursion. [default: 10000000]")
    @click.option("--max-memory", type=click.IntRange(1), metavar="MB", help="For rows. [default: half of all memory]")
    @functools.wraps(command)
    def wrapper(settings: dict[str, str], max_rounds: int | None, max_memory: int | None, **others: Any) -> Any:
        from .engine.run.arena import Limits

        limits = Limits(max_rounds or Limits().rounds, max_memory << 20 if max_memory else Limits().memory)
        return command(rules={"settings": settings, "limits": limits}, **others)

    return wrapper


def _reads_ir(command: Command) -> Command:
    """Adds llc's options, and passes them on as `target`."""

    @click.option("--mcpu", default="", metavar="CPU", help='For functions without a "target-cpu".')
    @click.option("--mattr", default="", metavar="+A,-B", help='Features, applied after "target-features".')
    @click.option("--mtriple", default="", metavar="TRIPLE", help="[default: the file's, else amdgcn]")
    @functools.wraps(command)
    def wrapper(mcpu: str, mattr: str, mtriple: str, **others: Any) -> Any:
        return command(target={"mcpu": mcpu, "mattr": mattr, "mtriple": mtriple}, **others)

    return wrapper


def _tell(messages: Iterable[Diagnostic]) -> None:
    for message in messages:
        click.echo(str(message), err=True)


def _print(text: str | bytes) -> None:
    sys.stdout.buffer.write(text.encode(errors="surrogateescape") if isinstance(text, str) else text)
    sys.stdout.flush()


def _finish(outcomes: Iterable[Done]) -> tuple[int, int]:
    """Print each outcome, and count the files that changed and that failed."""
    changed = failed = 0
    for done in outcomes:
        _tell(done.messages)
        _print(done.output)
        changed, failed = changed + done.changed, failed + done.failed
    return changed, failed


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        gc.disable()  # Reading IR makes millions of objects and no cycles. Batches collect between files.
        try:
            return super().invoke(context)
        except Error as error:
            _tell(error.diagnostics)
            raise click.exceptions.Exit(2 if isinstance(error, Misuse) else 1) from None
        except MemoryError:
            raise click.ClickException("out of memory") from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(str(error)) from None
        finally:
            gc.freeze()
            gc.enable()


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="mirlog")
def main() -> None:
    """Query and rewrite LLVM Machine IR with Datalog rules.

    An INPUT is a .mir file, a folder of them, or - for standard input.
    """


@main.command()
@click.option("-p", "--passes", multiple=True, required=True, metavar="PASS[,PASS]", help="Shipped names or .dl files.")
@_inputs
@click.option("-o", "--output", metavar="OUT", help="A file, or a folder that mirrors the inputs. [default: stdout]")
@click.option("-i", "--in-place", is_flag=True, help="Replace the inputs.")
@click.option("--diff", is_flag=True, help="Print what would change, and write nothing.")
@_jobs
@_reads_ir
@_evaluates
def rewrite(
    passes: tuple[str, ...],
    inputs: tuple[str, ...],
    output: str | None,
    in_place: bool,
    diff: bool,
    jobs: int,
    target: dict[str, str],
    rules: dict[str, Any],
) -> None:
    """Apply passes to MIR."""
    from . import batch
    from .passes import Pipeline

    if (output is not None) + in_place + diff > 1:
        raise click.UsageError("give only one of -o, -i and --diff")
    if in_place and "-" in inputs:
        raise click.UsageError("standard input cannot be rewritten in place")
    planned = batch.plan(inputs, output or None, in_place)
    if len(planned) > 1 and not diff and not planned[0].target:
        raise click.UsageError("with several files, give -o FOLDER, -i or --diff")
    names = [name for given in passes for name in ([given] if os.path.isfile(given) else given.split(","))]
    pipeline = Pipeline(*map(str.strip, names), **rules)
    _tell(pipeline.warnings)
    changed, failed = _finish(batch.run(batch.Rewriter(pipeline, target, diff), planned, jobs))
    if len(planned) > 1:
        click.echo(f"{plural(len(planned), 'file')}: {changed} changed, {failed} failed", err=True)
    sys.exit(bool(failed))


@main.command()
@_inputs
@click.option("-e", "--expression", "body", required=True, metavar="BODY", help="The body of a rule.")
@click.option(
    "-r", "--rules", "files", multiple=True, type=_RULE_FILE, help="A rule file whose relations BODY may use."
)
@click.option("--format", type=click.Choice(["table", "tsv", "csv", "json"]), default="table", show_default=True)
@_reads_ir
@_evaluates
def query(
    inputs: tuple[str, ...],
    body: str,
    files: tuple[Path, ...],
    format: str,
    target: dict[str, str],
    rules: dict[str, Any],
) -> None:
    """Print the bindings of a rule body."""
    from . import modules, tables
    from .engine.diagnostics import Report
    from .queries import Query

    compiled, report, read = Query(body, *files, **rules), Report(), []
    _tell(compiled.warnings)
    for source, _ in modules.find(inputs):
        with report:
            read.append(modules.read(source, **target))
    report.finish()
    answers = compiled.run(read)
    several = len(inputs) > 1 or os.path.isdir(inputs[0])
    _print(tables.render(tables.with_files(answers) if several and answers.columns else answers, format))


@main.command()
@_inputs
@click.option(
    "-r", "--rules", "checks", multiple=True, metavar="CHECK", help="A shipped name or .dl file. [default: all shipped]"
)
@_jobs
@_reads_ir
@_evaluates
def check(
    inputs: tuple[str, ...], checks: tuple[str, ...], jobs: int, target: dict[str, str], rules: dict[str, Any]
) -> None:
    """Report problems in MIR."""
    from . import batch
    from .checks import Checker

    checker = Checker(*checks, **rules)
    _tell(checker.warnings)
    _, failed = _finish(batch.run(batch.Checking(checker, target), batch.plan(inputs, None, False), jobs))
    sys.exit(bool(failed))


@main.command()
@click.argument("program", type=_RULE_FILE)
@click.option("-F", "--fact-dir", default=".", metavar="DIR", help="Where .input reads. [default: .]")
@click.option(
    "-D", "--output-dir", default=".", metavar="DIR", help="Where .output writes, or - for stdout. [default: .]"
)
@click.option(
    "-j", "--jobs", metavar="N", expose_value=False, help="Accepted as by souffle. Evaluation uses one thread."
)
@click.option("--show", type=click.Choice(STAGES), help="Print a stage of the compilation instead of running.")
@_evaluates
def run(program: Path, fact_dir: str, output_dir: str, show: str | None, rules: dict[str, Any]) -> None:
    """Run plain Datalog on fact files, as souffle does."""
    from .datalog import Datalog, request

    if show:
        _print(request(program, rules["settings"]).show(show) + "\n")
        return
    compiled = Datalog(program, **rules)
    _tell(compiled.warnings)
    compiled.run_files(fact_dir, output_dir)
