"""Defines `mirlog target`, which manages tables of opcodes, registers and CPUs that are made from the user's LLVM."""

import click

from ..output import emit


@click.group()
def target() -> None:
    """Use the opcodes, registers and CPUs of your own LLVM."""


@target.command()
@click.option("--llvm-config", required=True, metavar="PROGRAM", help="That of an LLVM with its static libraries.")
@click.argument("triples", metavar="[TRIPLE]...", nargs=-1)
def add(llvm_config: str, triples: tuple[str, ...]) -> None:
    """Make tables for these targets, or for all that the LLVM has.

    From then on they are used in place of the shipped ones. This needs a C++ compiler.
    """
    from ...tables import add_tables

    add_tables(llvm_config, *triples, watch=lambda architecture, path: emit(f"added {architecture}: {path}\n"))


@target.command()
@click.argument("architectures", metavar="[ARCHITECTURE]...", nargs=-1)
def remove(architectures: tuple[str, ...]) -> None:
    """Remove these added tables, or all of them."""
    from ...tables import remove_tables

    for architecture in remove_tables(*architectures):
        emit(f"removed {architecture}\n")


@target.command(name="list")
def list_tables() -> None:
    """List the tables that are in use."""
    from ...api import render_rows
    from ...ir import added_tables, known_targets, target_named

    added = added_tables()
    names = sorted({each.name for each in known_targets()})
    rows = [(name, target_named(name).version, str(added.get(name, "shipped"))) for name in names]
    emit(render_rows(["Architecture", "LLVM", "Table"], rows))
