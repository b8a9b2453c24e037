"""Reads the RUN and REQUIRES lines of a test, which are written as for LLVM's lit, for `mirlog test`.

RUN lines are split like shell commands, but no shell runs them.
"""

import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..engine import Error, Span

COMMENT = r"[ \t\ufeff]*(?:#|;|//)[#;/ \t]*"

_DIRECTIVE = re.compile(rf"{COMMENT}(RUN|REQUIRES|XFAIL|UNSUPPORTED):(.*)")
_TOKEN = re.compile(r"""\s*(?:(2>&1|2>|&&|\|\||>>|[|<>;&])|((?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s|&<>;'"\\])+)|(\S))""")
_SUBSTITUTION = re.compile(r"%(%|[sSt](?!\w))")
_REDIRECTIONS = ("<", ">", "2>")


@dataclass
class Command:
    """`files` has the file of each redirection. With `not` in front, a command has to fail."""

    words: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    merges_errors: bool = False
    must_fail: bool = False


class RunLine(NamedTuple):
    """Commands joined by `|`."""

    span: Span
    commands: list[Command]


class Script(NamedTuple):
    """`requires` has the REQUIRES lines. `end` is the last line with a directive."""

    runs: list[RunLine]
    requires: list[tuple[Span, str]]
    end: int


def read_script(file: str, text: str, substitutions: Mapping[str, str]) -> Script:
    runs: list[RunLine] = []
    requires: list[tuple[Span, str]] = []
    start = None
    pending = ""
    end = 0
    for number, line in enumerate(text.split("\n"), 1):
        if not (found := _DIRECTIVE.match(line)):
            continue
        span = Span(file, number, found.start(1) + 1, line)
        end = number
        keyword, argument = found.groups()
        if keyword == "REQUIRES":
            requires.append((span, argument))
        elif keyword != "RUN":
            raise Error.at(span, f"{keyword} is not supported")
        elif argument.rstrip().endswith("\\"):
            start = start or span
            pending += argument.rstrip()[:-1]
        else:
            runs += _runs(start or span, pending + argument, substitutions)
            start = None
            pending = ""
    if start:
        raise Error.at(start, "this command ends in '\\', but no RUN line continues it")
    return Script(runs, requires, end)


def _runs(span: Span, text: str, substitutions: Mapping[str, str]) -> Iterator[RunLine]:
    commands = [Command()]
    redirection = ""
    for operator, quoted, stray in [*_TOKEN.findall(text), ("&&", "", "")]:
        command = commands[-1]
        if stray:
            raise Error.at(span, f"this command has a {stray} that nothing closes or follows")
        if quoted:
            word = _SUBSTITUTION.sub(lambda found: substitutions.get(found[1], "%"), shlex.split(quoted)[0])
            if redirection:
                command.files[redirection] = word
                redirection = ""
            elif word == "not" and not command.words:
                command.must_fail = not command.must_fail
            else:
                command.words.append(word)
        elif redirection:
            raise Error.at(span, f"expected a file after {redirection!r}")
        elif not command.words:
            raise Error.at(span, "expected a command")
        elif operator in _REDIRECTIONS:
            redirection = operator
        elif operator == "2>&1":
            command.merges_errors = True
        elif operator == "|":
            commands.append(Command())
        elif operator == "&&":
            yield RunLine(span, commands)
            commands = [Command()]
        else:
            raise Error.at(span, f"'{operator}' is not supported; there are |, &&, <, >, 2> and 2>&1")
