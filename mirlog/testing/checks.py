"""Compares what a test's commands gave with its CHECK lines, and their firings with its CHECK-FIRED lines.

CHECK-FIRED is what `mirlog test` adds to FileCheck's directives. A firing is one application of a rule by `mirlog
rewrite`, so a test can demand that a certain rule made the edit, and how often.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..engine import Diagnostic, Error, Report, Span, plural, suggestion
from .filecheck import mismatch
from .options import FileCheckOptions
from .script import COMMENT

_SUFFIXES = ("NEXT", "SAME", "EMPTY", "NOT", "DAG", "LABEL", "FIRED", "NOT-FIRED")
_FIRED = re.compile(r"\s*(\S.*?)(?:\s+([0-9]{1,18}))?\s*")


class Output(NamedTuple):
    """What a RUN line gives FileCheck, which has these `options`, if it has a FileCheck at all."""

    span: Span
    options: FileCheckOptions | None
    text: str
    firings: dict[str, int]
    may_have_comments: bool = False
    """Whether mirlog has run before, which keeps the test's own comments."""


class CheckLine(NamedTuple):
    span: Span
    prefix: str
    suffix: str
    argument: str


class Checks:
    def __init__(self, path: Path, text: str, outputs: list[Output]) -> None:
        self._path = path
        self._text = text
        self._outputs = outputs
        self._has_file_check = any(output.options for output in outputs)
        known = sorted({"CHECK"}.union(*map(self.prefixes, outputs)), key=len, reverse=True)
        prefixes = "|".join(map(re.escape, known))
        directive = re.compile(rf"(?<![\w-])({prefixes})(?:-([-A-Z0-9]+))?(?:\{{LITERAL\}})?:(.*)")
        self.directives: list[CheckLine] = []
        for number, line in enumerate(text.split("\n"), 1):
            found = directive.search(line)
            if found and not re.search(r"\b(RUN|COM):", line[: found.start()]):
                prefix, suffix, argument = found.groups("")
                span = Span(str(path), number, found.start() + 1, line)
                self.directives.append(CheckLine(span, prefix, suffix, argument))

    def prefixes(self, output: Output) -> list[str]:
        """In a test without any FileCheck, the CHECK-FIRED lines hold for each command that rewrites."""
        if output.options:
            return list(output.options.prefixes)
        return ["CHECK"] if output.firings and not self._has_file_check else []

    def visible(self, output: Output) -> str:
        """The output without the test's own comments. mirlog keeps those, and each CHECK line would match itself."""
        if not output.may_have_comments:
            return output.text.replace("\r\n", "\n")
        whole = {line.strip() for line in self._text.split("\n") if re.match(COMMENT, line)}
        spans = (directive.span for directive in self.directives)
        trailing = [span.text[span.text.rfind(";", 0, span.column) :].rstrip() for span in spans]
        endings = tuple(comment for comment in trailing if comment.startswith(";"))
        lines = []
        for line in output.text.replace("\r\n", "\n").split("\n"):
            if line.strip() not in whole and line.strip() not in endings:
                ending = next((each for each in endings if line.rstrip().endswith(each)), None)
                lines.append(line.rstrip().removesuffix(ending).rstrip() if ending else line)
        return "\n".join(lines)

    def verify(self) -> tuple[Diagnostic, ...]:
        """Raises `Error` if the test fails, and otherwise gives the warnings."""
        report = Report()
        for diagnostic in self._idle_directives():
            report.add(diagnostic)
        for output in self._outputs:
            with report:
                self._match(output)
            if output.firings:
                for span, problem in self._wrong_firings(output):
                    report.error(span, problem)
        return report.finish()

    def _idle_directives(self) -> Iterator[Diagnostic]:
        """The lines that nothing checks. FileCheck passes over the prefixes of others, so those get just a warning."""
        used = {prefix for output in self._outputs for prefix in self.prefixes(output)}
        rewriting = {prefix for output in self._outputs if output.firings for prefix in self.prefixes(output)}
        severity = "warning" if self._has_file_check else "error"
        for span, prefix, suffix, _ in self.directives:
            if suffix and suffix not in _SUFFIXES and not re.fullmatch(r"COUNT-[0-9]+", suffix):
                hint = suggestion(suffix, _SUFFIXES) if prefix in used else ""
                yield Diagnostic(span, f"no RUN line checks {prefix}-{suffix}{hint}", "error" if hint else severity)
            elif suffix.endswith("FIRED"):
                if prefix not in rewriting:
                    yield Diagnostic(span, f"no RUN line that checks {prefix} has a 'mirlog rewrite'")
            elif prefix not in used or not self._has_file_check:
                yield Diagnostic(span, f"no RUN line checks {prefix}; end one with '| FileCheck %s'", severity)

    def _match(self, output: Output) -> None:
        if not (options := output.options):
            return
        text = self.visible(output) if output.may_have_comments else output.text
        if not (failure := mismatch(output.span, self._path, options, text.encode(errors="surrogateescape"))):
            return
        if span := next((each.span for each in self.directives if each.span.line == failure.line), None):
            message = f"the output of the RUN line {output.span.line} fails this check\n{span.excerpt()}"
            raise Error.at(span._replace(text=""), f"{message}\n{failure.details}")
        if all(each.prefix not in options.prefixes or each.suffix.endswith("FIRED") for each in self.directives):
            raise Error.at(output.span, f"there is no {options.prefixes[0]} line; --update writes them")
        raise Error.at(output.span._replace(text=""), f"FileCheck failed\n{failure.details}")

    def _wrong_firings(self, output: Output) -> Iterator[tuple[Span, str]]:
        for span, prefix, suffix, argument in self.directives:
            if not suffix.endswith("FIRED") or prefix not in self.prefixes(output):
                continue
            if not (found := _FIRED.fullmatch(argument)) or (found[2] and suffix == "NOT-FIRED"):
                counted = ", and optionally a count" if suffix == "FIRED" else ""
                yield span, f"expected a rule's name{counted}"
                continue
            rule, stated = found.groups()
            counts = [count for label, count in output.firings.items() if f"/{label}".endswith(f"/{rule}")]
            total = sum(counts)
            if suffix == "NOT-FIRED":
                holds = total == 0
            elif stated:
                holds = total == int(stated)
            else:
                holds = total > 0
            if not counts:
                hint = suggestion(rule, output.firings)
                yield span, f"the RUN line {output.span.line} runs no rule '{rule}' with actions{hint}"
            elif not holds:
                happened = f"fired {plural(total, 'time')}" if total else "did not fire"
                yield span, f"'{rule}' {happened} in the RUN line {output.span.line}"
