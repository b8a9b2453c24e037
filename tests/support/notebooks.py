"""Runs the cells of a notebook, without a kernel."""

import ast

from IPython.core.formatters import DisplayFormatter


def shown(notebook):
    """Each code cell, with what Jupyter would show for its last expression, by MIME type."""
    variables, formatter = {}, DisplayFormatter()
    for cell in notebook.cells:
        if cell.cell_type == "code":
            *statements, last = ast.parse(cell.source).body
            exec(compile(ast.Module(statements, []), "<cell>", "exec"), variables)
            value = eval(compile(ast.Expression(last.value), "<cell>", "eval"), variables)
            yield cell, formatter.format(value)[0]
