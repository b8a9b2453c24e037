"""Defines the arguments and options that many commands take, such as the inputs, `--set` and `--mcpu`."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Command = Callable[..., Any]


RULE_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

input_paths = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
pass_list = click.option(
    "-p", "--passes", multiple=True, required=True, metavar="PASS[,PASS]", help="Shipped names or .dl files."
)
job_count = click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1),
    default=lambda: len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count(),
    metavar="N",
    help="Files at once. [default: all cores]",
)


def setting(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    for text in given:
        if "=" not in text:
            raise click.BadParameter(f"expected NAME=VALUE, not '{text}'")
    return {name.strip(): value for name, _, value in (text.partition("=") for text in given)}


def evaluates(command: Command) -> Command:
    """Adds the options of every command that runs rules, and passes them on as `rules`."""

    @click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", callback=setting, help="Set a .param.")
    @click.option("--max-rounds", type=click.IntRange(1), metavar="N", help="Of one recursion. [default: 10000000]")
    @click.option("--max-memory", type=click.IntRange(1), metavar="MB", help="For rows. [default: half of all memory]")
    @functools.wraps(command)
    def wrapper(settings: dict[str, str], max_rounds: int | None, max_memory: int | None, **others: Any) -> Any:
        from ..engine import Limits

        limits = Limits(max_rounds or Limits().rounds, max_memory << 20 if max_memory else Limits().memory)
        return command(rules={"settings": settings, "limits": limits}, **others)

    return wrapper


def reads_ir(command: Command) -> Command:
    """Adds llc's options, and passes them on as `target`."""

    @click.option("--mcpu", default="", metavar="CPU", help='For functions without a "target-cpu".')
    @click.option("--mattr", default="", metavar="+A,-B", help='Features, applied after "target-features".')
    @click.option("--mtriple", default="", metavar="TRIPLE", help="[default: the file's, else amdgcn]")
    @functools.wraps(command)
    def wrapper(mcpu: str, mattr: str, mtriple: str, **others: Any) -> Any:
        return command(target={"mcpu": mcpu, "mattr": mattr, "mtriple": mtriple}, **others)

    return wrapper
