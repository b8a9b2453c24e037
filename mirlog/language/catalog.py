"""Lists what the shipped rule files declare, with their doc comments, for `mirlog list` and docs/relations.md."""

import functools
import re
from pathlib import Path
from typing import NamedTuple

from ..rules import LIBRARY, PRIVATE

ACTIONS = LIBRARY / "ir" / "actions.dl"

_DECLARATION = re.compile(r"^((?:///.*\n)*)\.(decl|type|comp|init|param) (\w+)(\([^)]*\)| = \S+$)?", re.MULTILINE)
_HEADING = re.compile(r"(?://(?!/).*\n)*")


class Entry(NamedTuple):
    """The kind is its directive: decl, type, comp, init or param. One without a doc comment is for internal use."""

    kind: str
    name: str
    signature: str
    doc: str
    path: Path

    @property
    def column_types(self) -> list[str]:
        return re.findall(r":\s*(\w+)", self.signature)


def _prose(comment: str) -> str:
    """Paragraphs, each on one line."""
    paragraphs = re.sub(r"(?m)^//+ ?", "", comment).split("\n\n")
    return "\n".join(" ".join(paragraph.split()) for paragraph in paragraphs).strip()


@functools.cache
def library_entries() -> list[Entry]:
    found = []
    for path in sorted(LIBRARY.rglob("*.dl")):
        is_private = any(path.is_relative_to(LIBRARY / folder) for folder in PRIVATE)
        for comment, kind, name, rest in _DECLARATION.findall(path.read_text(encoding="utf-8")):
            if kind == "param" or not is_private:
                found.append(Entry(kind, name, _signature(kind, name, rest), _prose(comment), path))
    return found


def _signature(kind: str, name: str, rest: str) -> str:
    if kind == "decl":
        return name + " ".join(rest.split())
    if kind == "param":
        return f".param {name}{rest}"
    return f".{kind} {name}"


def documented_entries() -> list[Entry]:
    """What rules may use without an import, other than the actions."""
    return [entry for entry in library_entries() if entry.doc and entry.kind != "param" and entry.path != ACTIONS]


def file_parameters(path: Path) -> list[Entry]:
    """Those of a shipped file, and of all that it imports."""
    paths = [path]
    for each in paths:
        names = re.findall(r"(?m)^\.import ([\w.]+)", each.read_text(encoding="utf-8"))
        paths += {LIBRARY.joinpath(*name.split(".")).with_suffix(".dl") for name in names}.difference(paths)
    return [entry for entry in library_entries() if entry.kind == "param" and entry.doc and entry.path in paths]


def file_heading(path: Path) -> str:
    """The comment at the top of a file."""
    comment = _HEADING.match(path.read_text(encoding="utf-8"))
    return _prose(comment[0]) if comment else ""
