"""Results go to standard output, and messages to standard error."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from ..engine.diagnostics import Diagnostic

if TYPE_CHECKING:
    from ..batch import Done


def tell(messages: Iterable[Diagnostic]) -> None:
    for message in messages:
        click.echo(str(message), err=True)


def emit(text: str | bytes) -> None:
    sys.stdout.buffer.write(text.encode(errors="surrogateescape") if isinstance(text, str) else text)
    sys.stdout.flush()


def finish(outcomes: Iterable[Done]) -> tuple[int, int]:
    """Print each outcome, and count the files that changed and that failed."""
    changed = failed = 0
    for done in outcomes:
        tell(done.messages)
        emit(done.output)
        changed, failed = changed + done.changed, failed + done.failed
    return changed, failed
