"""Finds the shipped file that declares a name, without parsing the library."""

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
        for module, path in files(library).items()
        if module.partition(".")[0] not in private
        for directive, names in _DECLARATION.findall(path.read_text(encoding="utf-8"))
        for name in names.split(",")
    }


@functools.cache
def files(library: Path) -> dict[str, Path]:
    return {module_name(library, path): path for path in sorted(library.rglob("*.dl"))}


@functools.cache
def module_name(library: Path, path: Path) -> str:
    return ".".join(path.relative_to(library).with_suffix("").parts)
