"""Implements `mirlog why` and `mirlog why-not`, which take the same options and both print trees of reasons."""

import functools
import itertools
import re
import sys
from collections.abc import Callable
from typing import Any

import click

from .asking import rule_files, snapshot
from .batch import pass_names
from .options import Command, evaluates, input_paths, reads_ir
from .output import emit, tell


def explains(command: Callable[[], None]) -> Command:
    """Turns an empty function with a docstring into the command of its name."""

    @click.command(command.__name__.replace("_", "-"))
    @input_paths
    @click.option("-e", "--expression", "body", metavar="BODY", help="A fact, or any query: edge(@f:bb.0, To).")
    @rule_files
    @click.option(
        "-p", "--passes", multiple=True, metavar="PASS[,PASS]", help="Ask about their edits, or a check's reports."
    )
    @click.option("--at", default="", metavar="PLACE", help="With -p: [FILE:]LINE, or a name such as @f:bb.0:3.")
    @click.option("--rule", default="", metavar="RULE", help="With -p: a rule's name or FILE:LINE.")
    @click.option("--limit", type=click.IntRange(1), default=10, show_default=True, metavar="N", help="Trees to print.")
    @click.option("--depth", type=click.IntRange(0), default=20, show_default=True, metavar="N", help="Of each tree.")
    @click.option("--all", "everything", is_flag=True, help="Also show the detail that is left out.")
    @snapshot
    @reads_ir
    @evaluates
    @functools.wraps(command)
    def wrapper(**options: Any) -> None:
        _explain(command.__name__, **options)

    return wrapper


def _explain(
    question: str,
    inputs: tuple[str, ...],
    body: str | None,
    files: tuple[str, ...],
    passes: tuple[str, ...],
    at: str,
    rule: str,
    limit: int,
    depth: int,
    everything: bool,
    as_stored: bool,
    target: dict[str, str],
    rules: dict[str, Any],
) -> None:
    from ..api import Pipeline, Query, modules_with_spot, tree_lines
    from ..language import ACTIONS, library_entries, shipped
    from ..workbench import Corpus

    if (body is None) == (not passes):
        raise click.UsageError("give either -e BODY or -p PASS; to use a pass's relations in BODY, give it with -r")
    if (body is not None and (at or rule)) or (passes and files):
        raise click.UsageError("--at and --rule go with -p, and -r goes with -e")
    actions = (entry.name for entry in library_entries() if entry.path == ACTIONS)
    if body and any(re.match(rf"\s*{action}\s*\(", body) for action in actions):
        raise click.UsageError("to ask about an edit, give its pass with -p, and its place with --at")
    names = [shipped("checks").get(name, name) for name in pass_names(passes)]
    subject = Pipeline(*names, **rules) if body is None else Query(body, *files, **rules)
    tell(subject.warnings)
    modules = Corpus(inputs, target, as_stored).modules
    count = 0
    if isinstance(subject, Query):
        found = subject.why(modules) if question == "why" else subject.why_not(modules)
    else:
        runs = map(subject.explain, modules_with_spot(modules, at) if at else modules)
        found = (step for run in runs for step in (run.why if question == "why" else run.why_not)(at, rule))
    for count, step in enumerate(itertools.islice(found, limit), 1):
        separator = "\n" if count > 1 else ""
        emit(separator + "".join(line + "\n" for line in tree_lines(step, depth, everything)))
    if next(found, None):
        click.echo("There are more; --limit shows them.", err=True)
    if not count:
        nothing = "This does not hold" if body is not None else "No such edit is made"
        click.echo(f"{nothing}; why-not says where it fails." if question == "why" else "No rule applies.", err=True)
        sys.exit(1)
