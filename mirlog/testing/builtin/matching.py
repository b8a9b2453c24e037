"""Matches the directives of a check file against a command's output. This is the built-in FileCheck's main loop."""

import re
from itertools import groupby

from ..options import FileCheckOptions
from .directives import CheckDirective, read_directives
from .patterns import CheckPattern
from .verdicts import Mismatch, Unsupported

_EMPTY_LINE = re.compile(r"\n$", re.MULTILINE)
_LINES_SHOWN = 3


def check(check_file: bytes, options: FileCheckOptions, output: bytes) -> None:
    """Raises `Mismatch` or `Unsupported` unless FileCheck would pass."""
    if options.others:
        raise Unsupported(0, f"the option {options.others[0]}")
    directives = read_directives(_canonical(check_file, options), options)
    if not output and "allow-empty" not in options.switches:
        raise Mismatch(0, "The output is empty, and there is no --allow-empty.")
    _Matcher(_canonical(output, options), options).match_all(directives)


def _canonical(data: bytes, options: FileCheckOptions) -> str:
    """FileCheck compares bytes, so each becomes one character."""
    text = data.decode("latin-1").replace("\r\n", "\n")
    if "\r" in text or "\0" in text:
        raise Unsupported(0, "text with a lone carriage return or a null byte")
    return text if "strict-whitespace" in options.switches else re.sub(r"[ \t]+", " ", text)


class _Matcher:
    """Positions are offsets into the output. A pattern sees only the stretch in which it is sought."""

    def __init__(self, output: str, options: FileCheckOptions) -> None:
        self._output, self._has_scopes = output, "enable-var-scope" in options.switches
        self._variables = {name: value.encode().decode("latin-1") for name, value in options.definitions.items()}

    def match_all(self, directives: list[CheckDirective]) -> None:
        """The labels are found first. They cut the output into sections, each of which ends with its label."""
        start, section = 0, []
        for directive in directives:
            section.append(directive)
            if directive.kind == "LABEL":
                _, end = self._find(directive.pattern, start, len(self._output))
                self._match_section(section, start, end)
                start, section = end, []
                if self._has_scopes:
                    self._variables = {name: value for name, value in self._variables.items() if name[0] == "$"}
        self._match_section(section, start, len(self._output))

    def _match_section(self, directives: list[CheckDirective], position: int, end: int) -> None:
        """A NOT waits for the next match, as it forbids its pattern up to there."""
        forbidden: list[CheckPattern] = []
        for kind, run in groupby(directives, key=lambda directive: directive.kind):
            if kind == "NOT":
                forbidden = [directive.pattern for directive in run]
                continue
            for group in [list(run)] if kind == "DAG" else [[directive] for directive in run]:
                if kind == "DAG":
                    first, last = self._match_unordered(group, position, end)
                else:
                    first, last = self._match_ordered(group[0], position, end)
                self._forbid(forbidden, position, first)
                position, forbidden = last, []
        self._forbid(forbidden, position, end)

    def _match_ordered(self, directive: CheckDirective, start: int, end: int) -> tuple[int, int]:
        kind, repeats, pattern = directive
        if kind != "EMPTY":
            first, last = self._find(pattern, start, end)
        elif found := _EMPTY_LINE.search(self._output, start, end):
            first = last = found.end()
        else:
            raise self._mismatch(pattern, "There is no empty line in the output from here on:", start)
        for _ in range(repeats - 1):
            _, last = self._find(pattern, last, end)
        wanted = {"SAME": 0, "NEXT": 1, "EMPTY": 1}.get(kind)
        if wanted is not None and self._output.count("\n", start, first) != wanted:
            raise self._mismatch(pattern, f"The first match is not on the {'next' if wanted else 'same'} line:", first)
        return first, last

    def _match_unordered(self, directives: list[CheckDirective], start: int, end: int) -> tuple[int, int]:
        """Each DAG of a group takes its first match that overlaps no earlier one's."""
        taken: list[tuple[int, int]] = []
        for directive in directives:
            first, last = self._find(directive.pattern, start, end)
            for other_first, other_last in sorted(taken):
                if first < other_last and other_first < last:
                    first, last = self._find(directive.pattern, other_last, end)
            if first == last:
                raise Unsupported(directive.pattern.line, "a -DAG that matches no text")
            taken.append((first, last))
        return min(taken)[0], max(taken)[1]

    def _forbid(self, patterns: list[CheckPattern], start: int, end: int) -> None:
        for pattern in patterns:
            if (found := pattern.occurs(self._output[start:end], self._variables)) is not None:
                raise self._mismatch(pattern, "The output has it here:", start + found)

    def _find(self, pattern: CheckPattern, start: int, end: int) -> tuple[int, int]:
        if not (found := pattern.match(self._output[start:end], self._variables)):
            raise self._mismatch(pattern, "It is not in the output from here on:", start)
        return start + found[0], start + found[1]

    def _mismatch(self, pattern: CheckPattern, problem: str, position: int) -> Mismatch:
        lines = self._output[position:].lstrip("\n").split("\n")[:_LINES_SHOWN]
        shown = "\n".join(lines).encode("latin-1").decode(errors="replace")
        return Mismatch(pattern.line, f"{problem}\n{shown}".rstrip())
