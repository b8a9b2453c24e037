"""`mirlog run`."""

import os
from pathlib import Path
from typing import Any

import click

from ...engine import STAGES
from ..options import RULE_FILE, evaluates
from ..output import emit, tell


def _threads(_context: click.Context, _option: click.Parameter, text: str) -> int:
    """There are never more than processors, and as in souffle 0 stands for auto."""
    wanted, processors = click.IntRange(min=0)(0 if text == "auto" else text), os.cpu_count() or 1
    return min(wanted or processors, processors)


@click.command()
@click.argument("program", type=RULE_FILE)
@click.option("-F", "--fact-dir", default=".", metavar="DIR", help="Where .input reads. [default: .]")
@click.option(
    "-D", "--output-dir", default=".", metavar="DIR", help="Where .output writes, or - for stdout. [default: .]"
)
@click.option("-j", "--jobs", default="1", metavar="N", callback=_threads, help="Threads, or auto. [default: 1]")
@click.option("--show", type=click.Choice(STAGES), help="Print a stage of the compilation instead of running.")
@evaluates
def run(program: Path, fact_dir: str, output_dir: str, jobs: int, show: str | None, rules: dict[str, Any]) -> None:
    """Run plain Datalog on fact files, as souffle does."""
    from ...api import Datalog
    from ...language import plain_request

    if show:
        from ...engine import Compilation

        emit(Compilation(plain_request(program, rules["settings"])).show(show) + "\n")
        return
    compiled = Datalog(program, jobs=jobs, **rules)
    tell(compiled.warnings)
    compiled.run_files(fact_dir, output_dir)
