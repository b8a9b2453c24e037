"""Everything that says which program to compile."""

from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from .dialect import Dialect

ANSWER = "query#"
"""The relation that holds the answers to a query."""

QUERY = "<query>"
"""The file that messages place a query in."""

STAGES = ("syntax", "checked", "plan", "llvm")


class Request(NamedTuple):
    """The `files` and the `text` together are the main file, which also imports the paths in `imports`.

    A `query` is a rule body. Its answers replace the outputs. The rules that `disabled` names derive nothing.
    """

    files: tuple[Path, ...] = ()
    text: str | None = None
    imports: tuple[str, ...] = ()
    query: str | None = None
    settings: Mapping[str, str] = MappingProxyType({})
    dialect: Dialect = Dialect()
    disabled: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return "<rules>" if self.text is not None or not self.files else str(self.files[0])
