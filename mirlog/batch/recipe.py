"""Packs up what a batch does to each file, so that a worker on another machine can do the same.

Compiled rules fit one CPU only. So a recipe has the text of the rule files, and the worker compiles that itself.
"""

import functools
import hashlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

from .. import engine, ir, rules
from ..engine import Diagnostic, Error, Span, recorded, supplied
from .jobs import Done, Job


class Prepared(Protocol):
    @property
    def warnings(self) -> Sequence[Diagnostic]: ...

    def __call__(self, job: Job) -> Done: ...


W = TypeVar("W", bound=Prepared)


class Recipe(NamedTuple):
    """`build` can be pickled. `texts` has every rule file that it reads, by its absolute path, seen from `folder`."""

    build: Callable[[], Prepared]
    texts: dict[str, str]
    folder: str

    def rebuild(self, installed: str) -> Prepared:
        """Build the work on a cluster's worker. `installed` is the `installation()` of the machine that sent it."""
        if installed != installation():
            raise Error.at(
                Span("--scheduler"),
                "a worker has another version of mirlog, or of its shipped rules, or other target tables",
            )
        with supplied(self.texts, self.folder):
            return self.build()


def prepare(build: Callable[[], W]) -> tuple[W, Recipe]:
    with recorded() as texts:
        return build(), Recipe(build, texts, os.getcwd())


@functools.cache
def installation() -> str:
    """A digest of mirlog's code, shipped rules and added tables, wherever they are installed."""
    folders = [Path(package.__path__[0]) for package in (engine, ir, rules)] + [Path(__file__).parents[1]]
    paths = {path for folder in folders for pattern in ("*.py", "*.dl") for path in folder.rglob(pattern)}
    paths.update(ir.added_tables().values())
    return hashlib.sha256(b"".join(sorted(hashlib.sha256(path.read_bytes()).digest() for path in paths))).hexdigest()
