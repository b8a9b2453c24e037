"""Runs the C preprocessor on a rule file that uses `#include`, macros or conditions, as Soufflé's programs may.

check/reading.py calls this before it parses such a file, and the package pcpp does the expansion. The result is a
`Source`, which has the file and line that each of its lines came from, so that messages point to what the user wrote.
`Reads` records the files that were read or looked for, so that a cached program is compiled again when one changes.
"""

import io
import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from ..diagnostics import Diagnostic, Error, Report, Span
from ..files import is_readable, read_text
from ..request import Preprocessing
from . import masking

_NEEDS_PREPROCESSOR = re.compile(r"#|\\\n|\b(?:RAM_DOMAIN_SIZE|__FILE__|__LINE__)\b")
_LINE_MARKER = re.compile(r'#line (\d+)(?: "(.*)")?')
_LINE_DIRECTIVE = re.compile(r'(\d{1,10})(?:\s+"([^"]*)"[\s\d]*)?')
_MAX_INCLUDE_DEPTH = 50
_MAX_EXPANSION = 50_000
"""In tokens, on top of ten for each character read."""


class Source(NamedTuple):
    """Text to parse, with the file and line that each of its lines came from."""

    text: str
    origins: list[tuple[str, int]]


class Reads:
    """What a program's text has depended on so far."""

    def __init__(self) -> None:
        self.files: dict[Path, str | None] = {}
        """The text of each file, or None where an include was looked for in vain."""
        self.real_names: dict[str, str] = {}
        """For each name that a `#line` has given, the file that holds those lines."""

    def exists(self, path: Path) -> bool:
        if is_readable(path):
            return True
        self.files[path.absolute()] = None
        return False

    def read(self, path: Path, wanted_at: Span | None = None) -> str:
        text = self.files[path.absolute()] = read_text(path, wanted_at)
        return text

    def folder_of(self, span: Span) -> Path:
        """The folder that a relative path at this place starts from."""
        return Path(self.real_names.get(span.file, span.file)).parent


def unprocessed(text: str, file: str) -> Source:
    return Source(text, [(file, line + 1) for line in range(text.count("\n") + 1)])


def is_needed(text: str) -> bool:
    """Whether text has a directive, a continued line or a predefined macro."""
    return bool(_NEEDS_PREPROCESSOR.search(text) and _NEEDS_PREPROCESSOR.search(masking.only_code(text)))


def preprocess(text: str, file: str, options: Preprocessing, reads: Reads, report: Report) -> Source:
    """Warnings go to the report, and errors are raised."""
    expansion = _Expansion(text, file, reads)
    lines, origins = [], []
    origin = file
    number = 1
    for line in expansion.run(options, report).split("\n"):
        if marker := _LINE_MARKER.fullmatch(line):
            origin = marker[2] or origin
            number = int(marker[1])
        else:
            lines.append(masking.unmask(line))
            origins.append(expansion.place(origin, number))
            number += 1
    return Source("\n".join(lines), origins)


class _Renumbering(NamedTuple):
    """A `#line` directive on the line `at`, which gives the next one a file and a number."""

    at: int
    file: str
    line: int


class _Expansion:
    """One run of pcpp. Its hooks call these methods."""

    def __init__(self, text: str, file: str, reads: Reads) -> None:
        self._text = text
        self._file = file
        self._reads = reads
        self._texts = {file: text}
        self._shown_names: dict[str, str] = {}
        self._renumberings: dict[str, list[_Renumbering]] = defaultdict(list)
        self._tokens_left = _MAX_EXPANSION + 10 * len(text)
        self._report = Report()

    def run(self, options: Preprocessing, report: Report) -> str:
        preprocessor = self._preprocessor()
        preprocessor.rewrite_paths = []
        preprocessor.expand_filemacro = False
        preprocessor.path += [str(folder) for folder in options.include_folders]
        for name, value in (("RAM_DOMAIN_SIZE", "64"), *options.macros):
            preprocessor.define(f"{name} {masking.mask(value)}")
        output = io.StringIO()
        try:
            preprocessor.parse(masking.mask(self._text), self._file)
            preprocessor.write(output)
        except (IndexError, AttributeError, TypeError, AssertionError):  # pcpp's answer to some truncated directives.
            last = preprocessor.lastdirective
            span = self._span(last.source, last.lineno) if last else Span(self._file)
            self._report.error(span, "malformed preprocessor directive")
        for warning in self._report.finish():
            report.add(warning)
        return output.getvalue()

    def place(self, source: str, line: int) -> tuple[str, int]:
        """The file and line that messages give for one of pcpp's."""
        file = self._shown(source)
        for renumbering in reversed(self._renumberings[file]):
            if renumbering.at < line:
                return renumbering.file, renumbering.line + line - renumbering.at - 1
        return file, line

    def _shown(self, source: str | None) -> str:
        if not source:
            return self._file
        if source not in self._shown_names:
            is_main = os.path.abspath(source) == os.path.abspath(self._file)
            self._shown_names[source] = self._file if is_main else os.path.relpath(source)
        return self._shown_names[source]

    def _span(self, source: str, line: int) -> Span:
        lines = self._texts.get(self._shown(source), "").split("\n")
        return Span(*self.place(source, line), 1, lines[line - 1] if 0 < line <= len(lines) else "")

    def _preprocessor(self) -> Any:
        import pcpp

        expansion = self

        class Preprocessor(pcpp.Preprocessor):  # type: ignore[misc]
            def on_error(self, source: str, line: int, message: str) -> None:
                expansion._report.error(expansion._span(source, line), masking.unmask(message))

            def on_file_open(self, _is_system: bool, path: str) -> TextIO:
                return io.StringIO(expansion._include(masking.unmask(path), self.include_depth))

            def parsegen(self, text: str, source: str, absolute: str) -> Any:
                # As in Soufflé, this is the name that the #include gave. pcpp would make it absolute.
                spelt = source.replace("\\", "\\\\").replace('"', '\\"')
                self.define(f'__FILE__ "{spelt}"')
                return super().parsegen(text, source, absolute)

            def expand_macros(self, tokens: list[Any], *others: Any) -> Any:
                expansion._spend(len(tokens))
                return super().expand_macros(tokens, *others)

            def on_directive_unknown(self, directive: Any, tokens: list[Any], *_: object) -> bool:
                if directive.value == "line":
                    tokens = self.expand_macros(tokens)
                rest = masking.unmask("".join(token.value for token in tokens)).strip()
                expansion._directive(directive.value, rest, directive.source, directive.lineno)
                return True

        return Preprocessor()

    def _include(self, path: str, depth: int) -> str:
        if not self._reads.exists(Path(path)):
            raise FileNotFoundError(path)
        if depth > _MAX_INCLUDE_DEPTH:
            raise Error.at(Span(self._shown(path)), f"includes nest more than {_MAX_INCLUDE_DEPTH} deep")
        text = self._reads.read(Path(path))
        if self._shown(path) not in self._texts:
            self._texts[self._shown(path)] = text
            self._tokens_left += 10 * len(text)
        return masking.mask(text)

    def _spend(self, tokens: int) -> None:
        self._tokens_left -= tokens
        if self._tokens_left < 0:
            raise Error.at(Span(self._file), "the macros in this file expand without end, or far too much")

    def _directive(self, name: str, rest: str, source: str, line: int) -> None:
        """Carry out a directive that pcpp leaves to us. As in C, an unknown `#pragma` has no effect."""
        span = self._span(source, line)
        if name == "line":
            self._renumber(rest, source, line)
        elif name.isdigit():  # A preprocessor writes `# 10 "file"` for `#line 10 "file"`.
            self._renumber(f"{name} {rest}".strip(), source, line)
        elif name == "warning":
            self._report.add(Diagnostic(span, f"#warning {rest}", "warning"))
        elif name == "error":
            self._report.error(span, f"#error {rest}")
        elif name != "pragma":
            self._report.error(span, f"unknown directive #{name}; a comment starts with //")

    def _renumber(self, operands: str, source: str, line: int) -> None:
        given = _LINE_DIRECTIVE.fullmatch(operands)
        if not given:
            self._report.error(self._span(source, line), "#line takes a number, and then perhaps a file in quotes")
            return
        real = self._shown(source)
        file = given[2] or self.place(source, line)[0]
        self._renumberings[real].append(_Renumbering(line, file, int(given[1])))
        if file not in self._texts:
            self._reads.real_names[file] = real
