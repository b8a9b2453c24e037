"""Defines `mirlog run`, which runs plain Datalog on files of facts, with no IR, as Soufflé does.

A Datalog program is a set of rules that compute tables from other tables, and a fact is one row of a table. Soufflé is
a widely used Datalog engine. This command takes its main options, so that programs written for it can run on mirlog.
"""

import os
import shlex
from pathlib import Path
from typing import Any

import click

from ..inspecting import profiles, profiling, show_stage, shows
from ..options import RULE_FILE, evaluates
from ..output import tell


def _threads(_context: click.Context, _option: click.Parameter, text: str) -> int:
    """There are never more than processors, and as in souffle 0 stands for auto."""
    wanted = click.IntRange(min=0)(0 if text == "auto" else text)
    processors = os.cpu_count() or 1
    return min(wanted or processors, processors)


def _macros(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """As in souffle, one option may hold several definitions, which are split and unquoted as a shell would."""
    macros = {}
    for text in given:
        try:
            definitions = shlex.split(text)
        except ValueError as error:
            raise click.BadParameter(f"{str(error).lower()} in {text}") from None
        for definition in definitions:
            name, equals, value = definition.partition("=")
            macros[name] = value if equals else "1"
    return macros


@click.command()
@click.argument("program", type=RULE_FILE)
@click.option("-F", "--fact-dir", metavar="DIR", help="Where .input reads. [default: .]")
@click.option("-D", "--output-dir", metavar="DIR", help="Where .output writes, or - for stdout. [default: .]")
@click.option("-I", "--include-dir", "include_dirs", multiple=True, metavar="DIR", help="Also look here for includes.")
@click.option("-M", "--macro", "macros", multiple=True, metavar="NAME[=VALUE]", callback=_macros, help="Define macros.")
@click.option("-w", "--no-warn", is_flag=True, help="Give no warnings, and take a missing fact file for an empty one.")
@click.option("-j", "--jobs", default="1", metavar="N", callback=_threads, help="Threads, or auto. [default: 1]")
@click.option("-c", "--compile", is_flag=True, expose_value=False, help="No effect, as rules are always compiled.")
@click.option("-m", "--magic-transform", metavar="NAMES", expose_value=False, help="No effect; for souffle's users.")
@shows
@profiles
@evaluates
def run(
    program: Path,
    fact_dir: str | None,
    output_dir: str | None,
    include_dirs: tuple[str, ...],
    macros: dict[str, str],
    no_warn: bool,
    jobs: int,
    show: str | None,
    profile: bool,
    rules: dict[str, Any],
) -> None:
    """Run plain Datalog on fact files, as souffle does."""
    from ...api import Datalog
    from ...language import plain_request

    if show:
        show_stage(show, [plain_request(program, rules["settings"], include_dirs, macros)])
        return
    compiled = Datalog(program, jobs=jobs, include_dirs=include_dirs, macros=macros, **rules)
    if not no_warn:
        tell(compiled.warnings)
    with profiling(profile, "input"):
        compiled.run_files(fact_dir, output_dir, allow_missing=no_warn)
