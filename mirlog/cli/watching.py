"""Defines the options that help to debug a pass: `--trace`, `--stats` and `--profile`, and also `--disable`.

`rewrite` and `compile` take them. The first three show what the rules do, and the last leaves a rule out.
"""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import click

from .inspecting import profiles
from .options import Command

if TYPE_CHECKING:
    from ..api import Pipeline
    from ..workbench import Tally, Watch

disabled_rules = click.option(
    "--disable", multiple=True, metavar="RULE", help="Leave out a rule, given by its name or its FILE:LINE."
)


def watches(command: Command) -> Command:
    """Adds the options, and passes them on as `watch`."""

    @click.option("--trace", is_flag=True, help="Show each round's edits, with their rules, and a diff.")
    @click.option("--stats", is_flag=True, help="Count each rule's firings.")
    @profiles
    @functools.wraps(command)
    def wrapper(trace: bool, stats: bool, profile: bool, **others: Any) -> Any:
        from ..workbench import Watch

        return command(watch=Watch(trace, stats, profile), **others)

    return wrapper


def summarize(watch: Watch, pipeline: Pipeline, total: Tally) -> None:
    click.echo(watch.summary(pipeline.rules, total), err=True, nl=False)
    if (firings := click.get_current_context().obj) is not None:  # `mirlog test` runs the command, and asks for them.
        firings.update({rule: total.firings[rule] for rule in pipeline.rules})
