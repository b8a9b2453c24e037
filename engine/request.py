"""Describes a Datalog program to compile: its rule files or text, and the options that change what they mean.

Callers put all of that into one `Request` and hand it to `Program` in program.py. That makes its cache key from the
request, so the same rules with the same options are compiled only once.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from .dialect import Dialect

ANSWER = "query#"
"""The relation that holds the answers to a query."""

QUERY = "<query>"
"""The file that messages place a query in."""

STAGES = ("syntax", "checked", "rewritten", "plan", "llvm")
"""The stages of a compilation that `--show` can print."""


class Preprocessing(NamedTuple):
    """Where else includes are looked for, and the names and values of macros: souffle's `-I` and `-M`."""

    include_folders: tuple[Path, ...] = ()
    macros: tuple[tuple[str, str], ...] = ()


class Request(NamedTuple):
    """The `files` and the `text` together are the main file, which also imports the paths in `imports`.

    A `query` is a rule body. Its answers replace the outputs. The rules that `disabled` names derive nothing.
    `settings` gives values to the program's parameters, and `dialect` has the application's additions to the language.
    A functor is a function that rules call and the caller defines in Python. If `functors` names those, a program that
    needs another is refused before code is generated.
    """

    files: tuple[Path, ...] = ()
    text: str | None = None
    imports: tuple[str, ...] = ()
    query: str | None = None
    settings: Mapping[str, str] = MappingProxyType({})
    dialect: Dialect = Dialect()
    disabled: tuple[str, ...] = ()
    preprocessing: Preprocessing = Preprocessing()
    functors: tuple[str, ...] | None = None

    def defining(self, functors: Iterable[str]) -> "Request":
        return self._replace(functors=tuple(sorted(functors)))

    @property
    def name(self) -> str:
        return "<rules>" if self.text is not None or not self.files else str(self.files[0])
