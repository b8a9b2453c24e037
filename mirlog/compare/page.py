"""Renders the report of `mirlog compare` for `--html`, as one web page that loads nothing else."""

from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from string import Template
from typing import Any

from ..engine import plural
from .plot import plot
from .report import ComparisonReport, ReportTable
from .work import ChangedFunction

_STYLES = {"+": "added", "-": "removed", "@": "hunk"}


def render_page(report: ComparisonReport, failures: Sequence[Mapping[str, str]] = ()) -> str:
    sections = [_section(table.title, _table(table)) for table in report.tables() if table.rows]
    errors = "".join(f"<pre>{escape(failure['error'])}</pre>" for failure in failures)
    template = Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
    return template.substitute(
        a=escape(report.sides[0]),
        b=escape(report.sides[1]),
        failures=errors and _section(f"{plural(len(failures), 'file')} failed, and counted nowhere below", errors),
        tables="\n".join(sections),
        plots=_plots(report),
        changes=_changes(report),
    )


def _plots(report: ComparisonReport) -> str:
    figures = "".join(plot(report.moves[name]) for name in sorted(report.moves))
    legend = "<p>A bar for each function in which the measure changes, from the most helped to the most hurt.</p>"
    return figures and _section("Changes by function", f'{legend}<div class="plots">{figures}</div>')


def _section(title: str, content: str) -> str:
    return f"<section><h2>{escape(title)}</h2>\n{content}</section>"


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float)


def _cell(value: Any) -> str:
    return f'<td class="number">{value}</td>' if _is_number(value) else f"<td>{escape(value)}</td>"


def _head(table: ReportTable, form: str = "{}") -> str:
    sides = (' class="number"' if _is_number(value) else "" for value in table.rows[0])
    cells = (f"<th{side}>{form.format(escape(name))}</th>" for name, side in zip(table.columns, sides, strict=True))
    return f"<thead><tr>{''.join(cells)}</tr></thead>"


def _table(table: ReportTable) -> str:
    rows = "".join(f"<tr>{''.join(map(_cell, row))}</tr>\n" for row in table.rows)
    return f"<table>{_head(table)}\n<tbody>{rows}</tbody></table>"


def _changes(report: ComparisonReport) -> str:
    table = report.changes()
    total = report.affected_functions
    if not table.rows:
        return _section(table.title, "<p>None are kept.</p>" if total else "<p>No function differs.</p>")
    scope = "" if len(table.rows) == total else f"<p>The {len(table.rows)} largest of {total}. --diffs keeps more.</p>"
    tools = '<input id="filter" type="search" placeholder="Filter by file, function or diff" aria-label="Filter">'
    tools += ' <button id="toggle">Collapse all</button> <output id="count"></output>'
    bodies = "".join(
        f'<tbody><tr class="change" tabindex="0">{"".join(map(_cell, row))}</tr>\n'
        f'<tr class="diff"><td colspan="{len(row)}"><pre>{_diff(change)}</pre></td></tr></tbody>\n'
        for row, change in zip(table.rows, report.largest, strict=True)
    )
    head = _head(table, "<button>{}</button>")
    return _section(table.title, f'{scope}<p>{tools}</p>\n<table id="changes">{head}\n{bodies}</table>')


def _diff(change: ChangedFunction) -> str:
    lines = list(change.diff)
    if change.omitted:
        lines.append(f"@@ and {plural(change.omitted, 'more line')} @@")
    return "".join(map(_diff_line, lines))


def _diff_line(line: str) -> str:
    text = f"{escape(line)}\n"
    style = _STYLES.get(line[0])
    return f'<span class="{style}">{text}</span>' if style else text
