"""Defines `mirlog lsp`, which an editor starts as its language server for rule files."""

import gc
import importlib.util

import click


@click.command()
@click.option("--plain", is_flag=True, help="Take the files for plain Datalog, as `mirlog run` does.")
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # Some editors always pass this.
def lsp(plain: bool) -> None:
    """Serve an editor as the language server for rule files."""
    if not importlib.util.find_spec("pygls"):
        raise click.ClickException("this needs pygls; install mirlog with its extra 'lsp'")
    from ...language import IRDialect, PlainDialect
    from ...lsp import serve

    gc.enable()  # Unlike other commands, this one runs for hours.
    serve(PlainDialect() if plain else IRDialect())
