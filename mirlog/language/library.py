"""Finds the shipped passes and checks, and says what to compile for a user's rules."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..engine import Misuse, Request, StrPath, suggestion
from ..rules import LIBRARY
from .dialect import IRDialect, PlainDialect
from .settings import Settings, spelt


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


def plain_request(program: str | os.PathLike[str], settings: Settings | None) -> Request:
    source = Request(text=program) if isinstance(program, str) else Request((Path(program),))
    return source._replace(settings=spelt(settings), dialect=PlainDialect())
