"""Prints for all commands. Results go to standard output and messages to standard error, so results can be piped."""

import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from ..api import Note
from ..engine import Diagnostic


def tell(messages: Iterable[Diagnostic]) -> None:
    for message in messages:
        click.echo(str(message), err=True)


@contextmanager
def notes_told() -> Iterator[None]:
    """Meanwhile, each distinct `Note` is printed once, whatever Python's warning options are."""
    show_other = warnings.showwarning

    def show(message: Warning | str, *details: Any, **options: Any) -> None:
        if isinstance(message, Note):
            click.echo(str(message), err=True)
        else:
            show_other(message, *details, **options)

    with warnings.catch_warnings(action="default", category=Note):
        warnings.showwarning = show
        yield


def emit(text: str | bytes) -> None:
    sys.stdout.buffer.write(text.encode(errors="surrogateescape") if isinstance(text, str) else text)
    sys.stdout.flush()
