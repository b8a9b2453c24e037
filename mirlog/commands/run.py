"""`mirlog run`."""

from pathlib import Path
from typing import Any

import click

from ..engine.request import STAGES
from ._options import RULE_FILE, evaluates
from ._output import emit, tell


@click.command()
@click.argument("program", type=RULE_FILE)
@click.option("-F", "--fact-dir", default=".", metavar="DIR", help="Where .input reads. [default: .]")
@click.option(
    "-D", "--output-dir", default=".", metavar="DIR", help="Where .output writes, or - for stdout. [default: .]"
)
@click.option(
    "-j", "--jobs", metavar="N", expose_value=False, help="Accepted as by souffle. Evaluation uses one thread."
)
@click.option("--show", type=click.Choice(STAGES), help="Print a stage of the compilation instead of running.")
@evaluates
def run(program: Path, fact_dir: str, output_dir: str, show: str | None, rules: dict[str, Any]) -> None:
    """Run plain Datalog on fact files, as souffle does."""
    from ..datalog import Datalog, request

    if show:
        emit(request(program, rules["settings"]).show(show) + "\n")
        return
    compiled = Datalog(program, **rules)
    tell(compiled.warnings)
    compiled.run_files(fact_dir, output_dir)
