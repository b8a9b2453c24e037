"""Parses Datalog rule files and queries into syntax trees, for check/reading.py and compiler.py.

The parser generator lark does the parsing, from grammar.lark. This module words its errors for the rules' author, and
resumes at the next statement after each, so that one run reports every statement that has a syntax error.
"""

import functools
import io
import re
from pathlib import Path
from typing import Any

import lark

from .. import cache
from ..diagnostics import Error, Report, Span
from .builder import Builder
from .preprocess import Source
from .tree import Literal, Statement

MAX_NESTING = 100

_STATEMENT_START = re.compile(r"^(?=[.@?\w])|^[ \t]*(?=\.[a-z]+\s)", re.MULTILINE)
_BRACKETS = re.compile(
    r'"(?:\\.|[^"\\])*"|`[^`]*`|//[^\n]*|/\*.*?(?:\*/|\Z)'  # Strings, backquotes and comments are skipped.
    r"|(?P<opening>[(\[{])|(?P<closing>[)\]}])",
    re.DOTALL,
)
_DESCRIPTIONS = {
    "IDENT": "a name",
    "STRING": "a string",
    "INTEGER": "a number",
    "QUOTE": "a `pattern`",
    "$END": "the end of the file",
}
_UNSUPPORTED = {
    ".lattice": "the directive '.lattice'",
    "debug_delta": "debug_delta",
    "@@": "a user-defined aggregate",
}
_CONDITIONS = {"atom", "closure", "graph", "negation", "pattern", "compare", "test", "member", "aggregate", "count"}
_RULES = {"rule", "fact", "subsumption"}
_UNCLOSED = {'"': "this string is never closed", "`": "this backquote is never closed"}


def parse_file(source: Source) -> tuple[Statement, ...]:
    statements: tuple[Statement, ...] = _parse(source, "file")
    return statements


def parse_query(source: Source) -> Literal:
    body: Literal = _parse(source, "query")
    return body


def conditions(source: Source, is_query: bool) -> list[tuple[str, Span, Span, str]]:
    """The conditions and aggregates in text that is known to parse: the form, start, end and text of each."""
    root = _parser(True).parse(source.text, start="query" if is_query else "file")
    builder = Builder(source, is_query)
    found = []
    for parent in root.iter_subtrees():
        for node in parent.children:
            if isinstance(node, lark.Tree) and node.data in _CONDITIONS and parent.data not in _RULES:
                start, end = node.meta.start_pos, node.meta.end_pos
                found.append((str(node.data), builder.span_at(start), builder.span_at(end), source.text[start:end]))
    return found


@functools.cache
def _parser(with_extents: bool = False) -> lark.Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")

    def build() -> bytes:
        tables = io.BytesIO()
        lark.Lark(grammar, parser="lalr", start=["file", "query"], propagate_positions=with_extents).save(tables)
        return tables.getvalue()

    return lark.Lark.load(io.BytesIO(cache.remember(cache.digest(grammar, lark.__version__, with_extents), build)))


def _parse(source: Source, start: str) -> Any:
    builder = Builder(source, start == "query")
    _limit_nesting(source.text, builder)
    report = Report()
    position = 0
    while True:
        try:
            parsed = _parser().parse(lark.TextSlice(source.text, position, len(source.text)), start=start)
        except lark.UnexpectedInput as error:
            at, message = _explain(error, source.text)
            if not (position and source.text[at : at + 1] == "}"):  # Resuming inside a component strands its brace.
                report.error(builder.span_at(at), message)
            resumed = _STATEMENT_START.search(source.text, at + 1)
            if resumed and start == "file":
                position = resumed.end()
                continue
        report.finish()
        return builder.build(parsed)


def _limit_nesting(text: str, builder: Builder) -> None:
    depth = 0
    for token in _BRACKETS.finditer(text):
        if token["opening"]:
            depth += 1
        elif token["closing"]:
            depth -= 1
        if depth > MAX_NESTING:
            raise Error.at(builder.span_at(token.start()), f"brackets nest more than {MAX_NESTING} deep")


def _explain(error: lark.UnexpectedInput, text: str) -> tuple[int, str]:
    """Where a syntax error is, and its cause."""
    at = error.pos_in_stream or 0
    line = re.compile(r".*").match(text, text.rfind("\n", 0, at) + 1)
    for spelling, name in _UNSUPPORTED.items():
        if line and spelling in line[0]:
            return line.start() + line[0].index(spelling), f"{name} is not supported"
    if not isinstance(error, lark.UnexpectedToken):
        if "\0" in text:
            return at, "this file is not UTF-8 text"
        return at, _UNCLOSED.get(text[at], f"unexpected character {text[at]!r}")
    token = error.token
    if text.startswith("/*", at):
        return at, "this comment is never closed"
    if directive := re.compile(r"\.[a-z_]+\s").match(text, at):
        found = f"'{directive[0].strip()}'"
        if "_DECL" in error.expected:
            return at, f"unknown directive {found}"
    elif token.type == "$END":
        at = token.end_pos or 0
        found = _DESCRIPTIONS["$END"]
    else:
        found = f"'{token[:40]}'"
    accepted = error.accepts or error.expected or {"_DECL"}
    if "_DECL" in accepted:
        wanted = ["a rule", "a directive"]
    elif "NIL" in accepted:
        wanted = ["a condition" if "MATCH" in accepted else "a value"]
    else:
        operators = ["an operator"] if "BAND" in accepted else []
        names = sorted(_describe(name) for name in accepted)
        wanted = [name for name in names if not operators or name[1] in ",.)]}:;="] + operators
    *others, last = wanted
    listed = f"{', '.join(others)} or {last}" if others else last
    return at, f"expected {listed}, but found {found}"


def _describe(terminal: str) -> str:
    if terminal in _DESCRIPTIONS:
        return _DESCRIPTIONS[terminal]
    pattern = _parser().get_terminal(terminal).pattern
    return f"'{pattern.value}'" if pattern.type == "str" else terminal.strip("_").lower().replace("_", " ")
