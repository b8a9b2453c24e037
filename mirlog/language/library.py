"""Finds the rule files of the shipped passes and checks by name, and builds the requests that the engine compiles.

A `Request` holds the rules, the values of their parameters, and the dialect, which says how the language is extended.
`Query`, `Checker` and `Pipeline` get theirs from `request`, and `Datalog`, which reads no IR, from `plain_request`.
"""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..engine import Misuse, Preprocessing, Request, StrPath, suggestion
from ..rules import LIBRARY
from .dialect import EditDialect, IRDialect, PlainDialect
from .settings import Settings, spelt

_MACRO = re.compile(r"[A-Za-z_]\w*(\(( *[A-Za-z_]\w* *,)* *([A-Za-z_]\w*|\.\.\.)? *\))?")


def shipped(folder: str) -> dict[str, Path]:
    """The shipped passes or checks, by name."""
    return {path.stem.replace("_", "-"): path for path in sorted(LIBRARY.rglob(f"{folder}/*.dl"))}


def rule_file(name: StrPath, folder: str) -> Path:
    """The file of a shipped pass or check, or else the path given."""
    text, known = os.fspath(name), shipped(folder)
    if text in known:
        return known[text]
    if isinstance(name, str) and not text.endswith(".dl") and os.sep not in text:
        hint = suggestion(text, known) or f"; give a .dl file or one of {', '.join(known)}"
        raise Misuse.of(text, f"none of the shipped {folder} has this name{hint}")
    return Path(text)


def request(files: Iterable[StrPath], settings: Settings | None, query: str | None = None) -> Request:
    return Request(tuple(map(Path, files)), query=query, settings=spelt(settings), dialect=IRDialect())


def edit_request(name: str = "editor") -> Request:
    """The rules that apply actions, or another program of their folder."""
    return Request(imports=(str(LIBRARY / "edit" / f"{name}.dl"),), dialect=EditDialect())


def plain_request(
    program: StrPath,
    settings: Settings | None,
    include_dirs: Iterable[StrPath] = (),
    macros: Mapping[str, object] | None = None,
) -> Request:
    source = Request(text=program) if isinstance(program, str) else Request((Path(program),))
    folders = [include_dirs] if isinstance(include_dirs, str) else include_dirs
    definitions = tuple((name, str(value)) for name, value in (macros or {}).items())
    for name, value in definitions:
        if not _MACRO.fullmatch(name) or "\n" in value:
            raise Misuse.of(name, "a macro is NAME, NAME=VALUE or NAME(A,B)=VALUE, on one line")
    preprocessing = Preprocessing(tuple(map(Path, folders)), definitions)
    return source._replace(settings=spelt(settings), dialect=PlainDialect(), preprocessing=preprocessing)
