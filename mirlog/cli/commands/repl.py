"""Defines `mirlog repl`, a prompt at which to ask questions about IR and to try rules."""

import gc
import sys
from collections.abc import Iterator
from typing import Any

import click

from ...engine import Error, decode_text
from ..asking import rule_files, snapshot
from ..options import evaluates, input_paths, reads_ir
from ..output import emit, tell


@click.command()
@input_paths
@rule_files
@snapshot
@reads_ir
@evaluates
def repl(
    inputs: tuple[str, ...], files: tuple[str, ...], as_stored: bool, target: dict[str, str], rules: dict[str, Any]
) -> None:
    """Ask questions and try rules, on files or on a database."""
    from ...api import Query
    from ...workbench import Corpus, Session

    if "-" in inputs:
        raise click.UsageError("the entries come from standard input, so the IR cannot")
    session = Session(Corpus(inputs, target, as_stored), files, rules)
    is_interactive = sys.stdin.isatty()
    failed = False
    tell(session.corpus.notes())
    session.corpus.answers(Query("true", *files, **rules))  # Bad input should show now.
    gc.freeze()
    gc.enable()
    if is_interactive:
        from ...workbench import entries

        click.echo("Type a query, a rule, or :help.", err=True)
    for entry in entries(session) if is_interactive else _piped():
        try:
            emit(session.enter(entry))
        except Error as error:
            tell(error.diagnostics)
            failed = True
        except EOFError:
            break
        except KeyboardInterrupt:
            if not is_interactive:
                raise
            click.echo("Interrupted.", err=True)
    sys.exit(failed and not is_interactive)


def _piped() -> Iterator[str]:
    from ...workbench import is_complete

    lines: list[str] = []
    for line in sys.stdin.buffer:
        lines.append(decode_text(line, "<stdin>").rstrip("\r\n"))
        if is_complete(entry := "\n".join(lines)):
            yield entry
            lines = []
    yield "\n".join(lines)
