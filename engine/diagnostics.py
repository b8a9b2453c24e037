"""Defines the errors and warnings that users see, about rule files and input files alike.

Each is kept as data, so that a command can print it in clang's form, with the line and a caret, and the language server
can hand it to an editor. The engine, the IR readers and the commands all raise `Error` for bad input.
"""

from collections.abc import Iterable
from typing import NamedTuple

_EXCERPT = 160
_VISIBLE = {code: 0x2400 + code for code in range(0x20) if chr(code) not in "\t\n"}
"""Unicode's pictures of the control characters, which a terminal would hide or obey."""


class Span(NamedTuple):
    """A position, counted from 1, with the text of its line. Line 0 stands for the whole file."""

    file: str
    line: int = 0
    column: int = 0
    text: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.line else self.file

    @property
    def position(self) -> tuple[str, int, int]:
        return self.file, self.line, self.column

    def excerpt(self) -> str:
        """The line with a caret under the column. A long line is cut down to the part around it."""
        start = max(0, self.column - _EXCERPT)
        shown = self.text[start : start + 2 * _EXCERPT].rstrip("\r").encode(errors="replace").decode()
        shown = shown.translate(_VISIBLE)
        indent = "".join(c if c == "\t" else " " for c in shown[: self.column - 1 - start])
        return f"{shown}\n{indent}^"


class Diagnostic(NamedTuple):
    span: Span
    message: str
    severity: str = "error"
    notes: tuple[tuple[Span, str], ...] = ()

    def __str__(self) -> str:
        text = f"{self.span}: {self.severity}: {self.message}"
        if self.span.text:
            text += "\n" + self.span.excerpt()
        return "\n".join([text, *(str(Diagnostic(span, note, "note")) for span, note in self.notes)])


class Error(Exception):
    """Bad rules, bad input, or an evaluation that had to stop."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    @classmethod
    def at(cls, span: Span, message: str, *notes: tuple[Span, str]) -> "Error":
        return cls(Diagnostic(span, message, notes=notes))

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class Misuse(Error):
    """A request that makes no sense, whatever the files hold. The command line exits with status 2 for this."""

    @classmethod
    def of(cls, subject: str, message: str) -> Error:
        return cls.at(Span(subject), message)


class Report:
    """Collects diagnostics, so that one run shows all the independent ones.

    As a context manager it records an `Error` and carries on after the `with` block.
    """

    def __init__(self) -> None:
        self._found: dict[tuple[Span, str], Diagnostic] = {}

    def add(self, diagnostic: Diagnostic) -> None:
        self._found.setdefault((diagnostic.span, diagnostic.severity), diagnostic)

    def error(self, span: Span, message: str, *notes: tuple[Span, str]) -> None:
        self.add(Diagnostic(span, message, notes=notes))

    @property
    def failed(self) -> bool:
        return any(severity == "error" for _, severity in self._found)

    def finish(self) -> tuple[Diagnostic, ...]:
        """Raise everything found so far if any of it is an error. Otherwise return the warnings."""
        failed = {span for span, severity in self._found if severity == "error"}
        found = sorted(each for each in self._found.values() if each.severity == "error" or each.span not in failed)
        if failed:
            raise Error(*found)
        return tuple(found)

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: object, _traceback: object) -> bool:
        if isinstance(error, Error):
            for diagnostic in error.diagnostics:
                self.add(diagnostic)
        return isinstance(error, Error)


def suggestion(name: str, known: Iterable[str]) -> str:
    """A "did you mean" clause to append to a message, or nothing if no known name is close."""
    import difflib

    close = difflib.get_close_matches(name, list(known), n=1)
    return f"; did you mean '{close[0]}'?" if close else ""


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
