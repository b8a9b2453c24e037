"""Defines `--before`, `--after` and `--instead-of`, which say where in llc's pipeline the rule passes are to run.

Such a place is called a point. `compile`, `compare` and `bisect` take these options.
"""

import functools
from typing import Any

import click

from .options import Command

MISSING_POINT = "give one of --before, --after and --instead-of"


def at_point(command: Command) -> Command:
    """Adds the options, and passes them on as `point`, which is None if none is given."""

    @click.option("--before", metavar="NAME", help="Run the passes before this one of llc's.")
    @click.option("--after", metavar="NAME", help="Run them after it.")
    @click.option("--instead-of", metavar="NAME", help="Run them in its place.")
    @functools.wraps(command)
    def wrapper(before: str | None, after: str | None, instead_of: str | None, **others: Any) -> Any:
        sides = {"before": before, "after": after, "instead-of": instead_of}
        given = [(side, name) for side, name in sides.items() if name is not None]
        if len(given) > 1:
            raise click.UsageError(MISSING_POINT)
        if not given:
            return command(point=None, **others)
        from ..llvm import Point

        return command(point=Point(*given[0]), **others)

    return wrapper
