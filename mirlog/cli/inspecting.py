"""Implements `--show` and `--profile`, with which the author of some rules sees how they compile and what they cost."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from ..engine import STAGES
from .output import emit

if TYPE_CHECKING:
    from ..engine import Request

shows = click.option("--show", type=click.Choice(STAGES), help="Print a stage of the compilation instead of running.")
profiles = click.option("--profile", is_flag=True, help="Measure each rule's time and rows, and show plans.")


def show_stage(stage: str, requests: Iterable[Request]) -> None:
    from ..engine import Compilation

    emit("\n\n".join(Compilation(request).show(stage) for request in requests) + "\n")


@contextmanager
def profiling(wanted: bool, inputs: str = "from the IR") -> Iterator[None]:
    """Measure the evaluations that this process does meanwhile. `inputs` says where the given rows come from."""
    if not wanted:
        yield
        return
    from ..engine import Profile, profiled
    from ..workbench import describe_costs

    with profiled(profile := Profile()):
        yield
    click.echo(describe_costs(profile, inputs), err=True, nl=False)
