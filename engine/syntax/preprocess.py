"""The C preprocessor's includes, macros and conditions, for the files that use them."""

import io
import os
import re
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from ..diagnostics import Error, Report, Span
from ..files import is_readable, read_text

_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*[a-z]", re.MULTILINE)
_LINE_MARKER = re.compile(r'#line (\d+)(?: "(.*)")?')
_MAX_INCLUDE_DEPTH = 50
_MAX_EXPANSION = 50_000
"""In tokens, on top of ten for each character read."""


class Source(NamedTuple):
    """Text to parse, with the file and line that each of its lines came from, and the files that went into it."""

    text: str
    origins: list[tuple[str, int]]
    includes: dict[Path, str]


def unprocessed(text: str, file: str) -> Source:
    return Source(text, [(file, line + 1) for line in range(text.count("\n") + 1)], {})


def preprocess(text: str, file: str) -> Source:
    if not _DIRECTIVE.search(text):
        return unprocessed(text, file)
    includes: dict[Path, str] = {}
    lines, origins = [], []
    origin, number = file, 1
    for line in _expand(text, file, includes).split("\n"):
        if marker := _LINE_MARKER.fullmatch(line):
            origin, number = _shown(marker[2], file) if marker[2] else origin, int(marker[1])
        else:
            lines.append(line)
            origins.append((origin, number))
            number += 1
    return Source("\n".join(lines), origins, includes)


def _shown(path: str, main: str) -> str:
    return main if os.path.abspath(path) == os.path.abspath(main) else os.path.relpath(path)


def _expand(text: str, file: str, includes: dict[Path, str]) -> str:
    import pcpp

    report = Report()

    def span(source: str, line: int) -> Span:
        lines = includes.get(Path(source).absolute(), text).split("\n")
        return Span(_shown(source, file), line, 1, lines[line - 1] if 0 < line <= len(lines) else "")

    class Preprocessor(pcpp.Preprocessor):  # type: ignore[misc]
        def on_error(self, source: str, line: int, message: str) -> None:
            report.error(span(source or file, line), message)

        def on_file_open(self, _is_system: bool, path: str) -> TextIO:
            if not is_readable(Path(path)):
                raise FileNotFoundError(path)
            if self.include_depth > _MAX_INCLUDE_DEPTH:
                raise Error.at(Span(_shown(path, file)), f"includes nest more than {_MAX_INCLUDE_DEPTH} deep")
            includes[Path(path).absolute()] = content = read_text(Path(path))
            return io.StringIO(content)

        expansions = 0

        def expand_macros(self, tokens: list[Any], *others: Any) -> Any:
            self.expansions += len(tokens)
            if self.expansions > _MAX_EXPANSION + 10 * (len(text) + sum(map(len, includes.values()))):
                raise Error.at(Span(file), "the macros in this file expand without end, or far too much")
            return super().expand_macros(tokens, *others)

        def on_directive_unknown(self, directive: Any, tokens: list[Any], *_: object) -> bool:
            rest = "".join(token.value for token in tokens).strip()
            known = directive.value == "error"
            message = f"#error {rest}" if known else f"the directive #{directive.value} is not supported"
            self.on_error(directive.source, directive.lineno, message)
            return True

    preprocessor = Preprocessor()
    preprocessor.rewrite_paths = []
    preprocessor.define("RAM_DOMAIN_SIZE 64")
    output = io.StringIO()
    try:
        preprocessor.parse(text, file)
        preprocessor.write(output)
    except (IndexError, AttributeError, TypeError, AssertionError):  # pcpp's answer to some truncated directives.
        last = preprocessor.lastdirective
        report.error(span(last.source, last.lineno) if last else Span(file), "malformed preprocessor directive")
    report.finish()
    return output.getvalue()
