"""`mirlog sql`."""

import click

from ..asking import output_format
from ..output import emit, tell


@click.command()
@click.argument("path", metavar="DB")
@click.argument("statement", metavar="QUERY")
@click.option("-p", "--param", "values", multiple=True, nargs=2, metavar="NAME VALUE", help="The text for :NAME.")
@click.option("--write", is_flag=True, help="Let the statement change the database.")
@output_format
def sql(path: str, statement: str, values: tuple[tuple[str, str], ...], write: bool, format: str) -> None:
    """Run an SQL statement on a database."""
    from ...api import distinct_columns, render_rows
    from ...store import Database

    database = Database(path)
    tell(warning for warning in database.outdated() if warning.message.split()[0].lower() in statement.lower())
    columns, rows = database.sql(statement, dict(values), write=write)
    if columns:
        emit(render_rows(distinct_columns(columns), rows, format))
