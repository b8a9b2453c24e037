"""Parses the arguments of a FileCheck command in a RUN line, for `mirlog test`.

LLVM's FileCheck gets them nearly as they are. Where it is not installed, the stand-in in builtin/ checks the output,
and needs them taken apart into prefixes, definitions and switches. It refuses a command that has any other option.
"""

import re
from dataclasses import dataclass, field

from ..engine import Error, Span

_OPTION = re.compile(r"--?(\w[\w-]*)(?:=(.*))?")
_DEFINITION = re.compile(r"-D(\$?[A-Za-z_]\w*)=(.*)", re.ASCII)
_SWITCHES = ("allow-empty", "enable-var-scope", "match-full-lines", "strict-whitespace")
_WITH_VALUE = (
    *("check-prefix", "check-prefixes", "comment-prefixes", "implicit-check-not", "input-file"),
    *("dump-input", "dump-input-context", "dump-input-filter"),
)


@dataclass
class FileCheckOptions:
    program: str
    arguments: list[str] = field(default_factory=list)
    """All the options but --input-file, as LLVM's FileCheck gets them."""
    check_file: str = ""
    input_file: str = "-"
    prefixes: list[str] = field(default_factory=list)
    definitions: dict[str, str] = field(default_factory=dict)
    switches: set[str] = field(default_factory=set)
    others: list[str] = field(default_factory=list)
    """The options that only LLVM's FileCheck understands."""


def read_options(span: Span, command: list[str]) -> FileCheckOptions:
    options = FileCheckOptions(command[0])
    files = []
    words = iter(command[1:])
    for word in words:
        if not word.startswith("-"):
            files.append(word)
            continue
        found = _OPTION.fullmatch(word)
        name, value = found.groups() if found else ("", None)
        if name in _WITH_VALUE and value is None:
            if (value := next(words, None)) is None:
                raise Error.at(span, f"FileCheck's option {word} needs a value")
            word = f"{word}={value}"
        if name == "input-file":
            options.input_file = value or ""
            continue
        options.arguments.append(word)
        if name in ("check-prefix", "check-prefixes"):
            options.prefixes += (value or "").split(",")
        elif name in _SWITCHES and value is None:
            options.switches.add(name)
        elif (definition := _DEFINITION.fullmatch(word)) and definition[1] not in options.definitions:
            options.definitions[definition[1]] = definition[2]
        else:
            options.others.append(word)
    if len(files) != 1:
        raise Error.at(span, "FileCheck takes one file of CHECK lines, as in 'FileCheck %s'")
    options.check_file = files[0]
    options.prefixes = options.prefixes or ["CHECK"]
    return options
