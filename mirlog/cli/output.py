"""Results go to standard output, and messages to standard error."""

import sys
from collections.abc import Iterable

import click

from ..engine import Diagnostic


def tell(messages: Iterable[Diagnostic]) -> None:
    for message in messages:
        click.echo(str(message), err=True)


def emit(text: str | bytes) -> None:
    sys.stdout.buffer.write(text.encode(errors="surrogateescape") if isinstance(text, str) else text)
    sys.stdout.flush()
