"""Finds the file of the shipped rule library that declares a name.

Rules may use the library's names without importing them, and parsing every file to find one would be slow. So this
builds an index with a regular expression, from the declarations that start in the first column.
"""

import functools
import re
from pathlib import Path

_DECLARATION = re.compile(r"^\.(decl|type|comp|init)\s+(\w+(?:,\s*\w+)*)", re.MULTILINE)
_KINDS = {"decl": "relation", "type": "type", "comp": "component", "init": "instance"}


@functools.cache
def index(library: Path, private: tuple[str, ...]) -> dict[tuple[str, str], Path]:
    """The file of each kind and name. Shipped files start their top-level declarations in the first column."""
    return {
        (_KINDS[directive], name.strip()): path
        for path in files(library).values()
        if not is_private(library, private, path)
        for directive, names in _DECLARATION.findall(path.read_text(encoding="utf-8"))
        for name in names.split(",")
    }


def is_private(library: Path, private: tuple[str, ...], path: Path) -> bool:
    """Whether a shipped file is in one of the private folders."""
    return module_name(library, path).startswith(tuple(f"{folder.replace('/', '.')}." for folder in private))


@functools.cache
def files(library: Path) -> dict[str, Path]:
    return {module_name(library, path): path for path in sorted(library.rglob("*.dl"))}


@functools.cache
def module_name(library: Path, path: Path) -> str:
    return ".".join(path.relative_to(library).with_suffix("").parts)
