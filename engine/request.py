"""Everything that says which program to compile."""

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


class Preprocessing(NamedTuple):
    """Where else includes are looked for, and the names and values of macros: souffle's `-I` and `-M`."""

    include_folders: tuple[Path, ...] = ()
    macros: tuple[tuple[str, str], ...] = ()


class Request(NamedTuple):
    """The `files` and the `text` together are the main file, which also imports the paths in `imports`.

    A `query` is a rule body. Its answers replace the outputs. The rules that `disabled` names derive nothing.
    If `functors` names those that the caller defines, a program that needs another is refused before code is generated.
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
