"""Compares what a test's commands gave with its CHECK lines. The matching is the `filecheck` library's."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from filecheck.finput import FInput
from filecheck.matcher import Matcher
from filecheck.options import parse_argv_options
from filecheck.parser import Parser, pattern_for_opts

from ..engine import Error, Report, Span, plural, suggestion
from .script import COMMENT

_SUFFIXES = ("NEXT", "SAME", "EMPTY", "NOT", "DAG", "LABEL", "FIRED", "NOT-FIRED")
_POSITION = re.compile(r" at:?\s*<output>:[-\d.]+:-?\d+")
"""The library miscounts the lines of the output, and they lack the comments anyway."""
_FIRED = re.compile(r"\s*(\S.*?)(?:\s+([0-9]{1,18}))?\s*")


class Output(NamedTuple):
    """What a RUN line gives FileCheck, which has these `options`, if it has a FileCheck at all."""

    span: Span
    options: Any
    text: str
    firings: dict[str, int]


class Directive(NamedTuple):
    span: Span
    prefix: str
    suffix: str
    argument: str


def file_check_options(span: Span, words: list[str]) -> Any:
    try:
        return parse_argv_options(list(words))
    except (RuntimeError, TypeError):
        raise Error.at(span, "expected 'FileCheck %s', with only the options that docs/workbench.md lists") from None


class Checks:
    def __init__(self, path: Path, text: str, outputs: list[Output]) -> None:
        self._file, self._text, self._outputs = str(path), text, outputs
        self._has_file_check = any(output.options for output in outputs)
        known = sorted({"CHECK"}.union(*map(self.prefixes, outputs)), key=len, reverse=True)
        directive = re.compile(
            rf"(?<![\w-])({'|'.join(map(re.escape, known))})(?:-([-A-Z0-9]+))?(?:\{{LITERAL\}})?:(.*)"
        )
        self.directives = [
            Directive(Span(self._file, number, found.start() + 1, line), found[1], found[2] or "", found[3])
            for number, line in enumerate(text.split("\n"), 1)
            if (found := directive.search(line)) and not re.search(r"\b(RUN|COM):", line[: found.start()])
        ]

    def prefixes(self, output: Output) -> list[str]:
        """In a test without any FileCheck, the CHECK-FIRED lines hold for each command that rewrites."""
        if output.options:
            return list(output.options.check_prefixes)
        return ["CHECK"] * bool(output.firings and not self._has_file_check)

    def visible(self, output: Output) -> str:
        """The output without the test's own comments. mirlog keeps those, and each CHECK line would match itself."""
        whole = {line.strip() for line in self._text.split("\n") if re.match(COMMENT, line)}
        trailing = [d.span.text[d.span.text.rfind(";", 0, d.span.column) :].rstrip() for d in self.directives]
        endings = tuple(comment for comment in trailing if comment.startswith(";"))
        lines = []
        for line in output.text.replace("\r\n", "\n").split("\n"):
            if line.strip() not in whole and line.strip() not in endings:
                ending = next((each for each in endings if line.rstrip().endswith(each)), None)
                lines.append(line.rstrip().removesuffix(ending).rstrip() if ending else line)
        return "\n".join(lines)

    def verify(self) -> None:
        report = Report()
        used = {prefix for output in self._outputs for prefix in self.prefixes(output)}
        rewriting = {prefix for output in self._outputs if output.firings for prefix in self.prefixes(output)}
        for span, prefix, suffix, _ in self.directives:
            if suffix and suffix not in _SUFFIXES and not re.fullmatch(r"COUNT-[1-9][0-9]*", suffix):
                report.error(span, f"no RUN line checks {prefix}-{suffix}{suggestion(suffix, _SUFFIXES)}")
            elif suffix.endswith("FIRED") and prefix not in rewriting:
                report.error(span, f"no RUN line that checks {prefix} has a 'mirlog rewrite'")
            elif prefix not in used or not (self._has_file_check or suffix.endswith("FIRED")):
                report.error(span, f"no RUN line checks {prefix}; end one with '| FileCheck %s'")
        for output in self._outputs:
            with report:
                self._match(output)
            for span, problem in self._wrong_firings(output) if output.firings else ():
                report.error(span, problem)
        report.finish()

    def _match(self, output: Output) -> None:
        if not (options := output.options):
            return
        own = {d.span.line: d for d in self.directives if d.prefix in options.check_prefixes}
        checked = {line for line, directive in own.items() if not directive.suffix.endswith("FIRED")}
        if not checked:
            raise Error.at(output.span, f"there is no {options.check_prefixes[0]} line; --update writes them")
        # The library gets just the directives, as it would take any line with "COM" or "RUN" in it for a comment.
        lines = (own[n].span.text[own[n].span.column - 1 :] if n in checked else "" for n in range(1, max(checked) + 1))
        options.match_filename, options.input_file = self._file, "<output>"
        parser = Parser(options, io.StringIO("\n".join(lines)), pattern_for_opts(options)[0], re.compile("(?!)"))
        matcher = Matcher(options, FInput("<output>", self.visible(output)), parser)
        matcher.stderr = io.StringIO()
        try:
            status = matcher.run()
        except (NotImplementedError, RuntimeError) as error:
            raise Error.at(output.span, f"FileCheck could not finish: {error}") from None
        if status:
            message = _POSITION.sub(" in the output:", matcher.stderr.getvalue().rstrip())
            raise Error.at(output.span._replace(text=""), f"FileCheck failed\n{message}")

    def _wrong_firings(self, output: Output) -> Iterator[tuple[Span, str]]:
        for span, prefix, suffix, argument in self.directives:
            if not suffix.endswith("FIRED") or prefix not in self.prefixes(output):
                continue
            if not (found := _FIRED.fullmatch(argument)) or (found[2] and suffix == "NOT-FIRED"):
                yield span, f"expected a rule's name{', and optionally a count' * (suffix == 'FIRED')}"
                continue
            rule, wanted = found[1], 0 if suffix == "NOT-FIRED" else found[2] and int(found[2])
            counts = [count for label, count in output.firings.items() if f"/{label}".endswith(f"/{rule}")]
            if not counts:
                hint = suggestion(rule, output.firings)
                yield span, f"the RUN line {output.span.line} runs no rule '{rule}' with actions{hint}"
            elif sum(counts) != wanted if wanted is not None else not sum(counts):
                happened = f"fired {plural(sum(counts), 'time')}" if sum(counts) else "did not fire"
                yield span, f"'{rule}' {happened} in the RUN line {output.span.line}"
