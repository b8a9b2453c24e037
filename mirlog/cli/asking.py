"""Defines the options that the commands which query IR share, so that they mean the same in each.

Those commands are `query`, `sql`, `repl`, `graph`, `why` and `why-not`, and each takes the options that it needs. `-r`
adds rule files, `--format` chooses how rows are printed, and `--as-stored` accepts a database that is out of date.
"""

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
