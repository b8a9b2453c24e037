"""Defines `mirlog list`, which describes the shipped passes, checks, relations and actions.

Relations are the tables that a rule can read, such as the edges between blocks. Actions are what a rule can ask for,
such as erasing an instruction.
"""

import click

from ..output import emit


@click.command("list")
@click.argument("words", metavar="[passes|checks|relations|actions] [WORD]...", nargs=-1)
def list_(words: tuple[str, ...]) -> None:
    """Describe what mirlog ships, or those of it that have one of the words."""
    from ...workbench import list_library

    if not (text := list_library(*words)):
        raise click.ClickException("nothing that is shipped has such a word in its name or its description")
    emit(text)
