"""The options of the commands that ask questions."""

import os
from collections.abc import Sequence

import click


def rule_paths(given: Sequence[str]) -> tuple[str, ...]:
    if not given:
        return ()
    from ..language import shipped

    known = shipped("passes") | shipped("checks")
    if unknown := [name for name in given if name not in known and not os.path.isfile(name)]:
        raise click.BadParameter(f"'{unknown[0]}' is neither a file nor a shipped pass or check")
    return tuple(name if os.path.isfile(name) else str(known[name]) for name in given)


rule_files = click.option(
    "-r",
    "--rules",
    "files",
    multiple=True,
    metavar="FILE",
    callback=lambda _context, _option, given: rule_paths(given),
    help="A rule file, or a shipped pass or check, whose relations may be used.",
)

output_format = click.option(
    "--format", type=click.Choice(["table", "tsv", "csv", "json"]), default="table", show_default=True
)

snapshot = click.option("--as-stored", is_flag=True, help="Take a database as it is, though its sources have changed.")
