"""Records the rules behind each derived relation, which is one that `mirlog db add --derive` keeps as an SQL table.

A relation is a set of rows, which in this case rules compute from the stored IR. The database keeps the text of the
rules, as it does that of the IR, so that it can fill the table again by itself.
"""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ..engine import StrPath, digest, read_text
from ..rules import LIBRARY
from .connection import this_mirlog


class Definition(NamedTuple):
    """`texts` has the user's `rules` files and all that those read, by absolute path.

    A shipped file is named from the top of the library instead, as that is elsewhere in the next release.
    """

    name: str
    rules: list[str]
    texts: dict[str, str]
    settings: dict[str, str]

    @classmethod
    def of(cls, name: str, rules: Iterable[StrPath], settings: Mapping[str, str]) -> "Definition":
        paths = [os.path.abspath(path).removeprefix(f"{LIBRARY}{os.sep}") for path in rules]
        return cls(name, paths, {}, dict(settings))

    @property
    def files(self) -> list[Path]:
        return [LIBRARY / path for path in self.rules]

    @property
    def table(self) -> str:
        return f"rel_{self.name}"

    @property
    def digest(self) -> str:
        return digest(this_mirlog(), self.name, self.rules, sorted(self.texts.items()), self.settings)[:32]

    def edited(self) -> "Definition":
        """The definition with the present text of those rule files that are still there."""
        texts = {path: read_text(Path(path)) if os.path.isfile(path) else text for path, text in self.texts.items()}
        return self._replace(texts=texts)


class StoredDefinition(NamedTuple):
    definition: Definition
    made_by: str
    complete: bool

    @property
    def is_current(self) -> bool:
        """Whether the table has just the rows that this mirlog would derive from the stored rules and files."""
        return self.complete and self.made_by == self.definition.digest


def stored_relations(connection: sqlite3.Connection) -> Iterator[StoredDefinition]:
    select = "SELECT name, rules, texts, settings, made_by, complete FROM relations ORDER BY name"
    for name, rules, texts, settings, made_by, complete in connection.execute(select).fetchall():
        yield StoredDefinition(Definition(name, *map(json.loads, (rules, texts, settings))), made_by, bool(complete))
