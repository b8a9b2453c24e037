"""Defines `-r` and `-e` for `bisect` and `reduce`. They give the check or the query whose results those look for."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from ..api import Checker, Query

checks = click.option(
    "-r", "--rules", "files", multiple=True, metavar="CHECK", help="A shipped check or .dl file. With -e, rules for it."
)
expression = click.option("-e", "--expression", "body", metavar="BODY", help="A query, in place of a check.")


def detector(files: Sequence[str], body: str | None, rules: dict[str, Any]) -> Callable[[], Checker | Query]:
    """A way to compile the query or the checks, which can travel to a worker."""
    from ..api import Checker, Query
    from .asking import rule_paths

    if body is None:
        return functools.partial(Checker, *files, **rules)
    return functools.partial(Query, body, *rule_paths(files), **rules)
