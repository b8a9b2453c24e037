"""`mirlog query`."""

from typing import Any

import click

from ._asking import output_format, rule_files
from ._options import evaluates, input_paths, reads_ir
from ._output import emit, tell


@click.command()
@input_paths
@click.option("-e", "--expression", "body", required=True, metavar="BODY", help="The body of a rule.")
@rule_files
@output_format
@reads_ir
@evaluates
def query(
    inputs: tuple[str, ...],
    body: str,
    files: tuple[str, ...],
    format: str,
    target: dict[str, str],
    rules: dict[str, Any],
) -> None:
    """Print the bindings of a rule body, on files or on a database."""
    from .. import tables
    from ..corpus import Corpus
    from ..queries import Query

    compiled, corpus = Query(body, *files, **rules), Corpus(inputs, target)
    tell(compiled.warnings + corpus.notes())
    emit(tables.render(*corpus.answers(compiled), format))
