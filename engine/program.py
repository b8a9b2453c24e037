"""Defines `Program`, the engine's entry point: a set of Datalog rules, compiled once and evaluated on many inputs.

mirlog makes one for each query or pass. `evaluate` takes the rows of the input tables, and returns the tables that the
rules derive from those. The compiled form is taken from the cache, or else built by compiler.py.
"""

import functools
import os
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING

from . import cache
from .codegen import jit
from .codegen.image import Image
from .diagnostics import Error, Span, suggestion
from .files import is_readable, read_text
from .request import Request
from .runtime.arena import Limits
from .runtime.functors import Functor
from .runtime.loaded import LoadedImage
from .runtime.relations import Columns, Relations, Source, Supplier
from .runtime.values import Value
from .schema import display

if TYPE_CHECKING:
    from .runtime.profile import Profile

Facts = Mapping[str, Iterable[Sequence[Value]]]

NO_FUNCTORS: Mapping[str, Functor] = MappingProxyType({})
DEFAULT_LIMITS = Limits()

_PROFILE: "ContextVar[Profile | None]" = ContextVar("profile", default=None)


@contextmanager
def profiled(profile: "Profile") -> Iterator[None]:
    """Inside the `with` block, the evaluations of all programs add to a profile."""
    token = _PROFILE.set(profile)
    try:
        yield
    finally:
        _PROFILE.reset(token)


class Program:
    """Compile once, evaluate on any number of inputs. It can be pickled for another process on the same machine."""

    def __init__(self, request: Request) -> None:
        self.request = request._replace(settings=dict(request.settings))
        self._key = _key(request)
        self._files, self._image = _compiled(request, self._key)
        self.schema = self._image.schema
        self.warnings = self._image.warnings

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "loaded"}

    @functools.cached_property
    def loaded(self) -> LoadedImage:
        """The image grows as rules first run, and goes back to the cache now and then, and at the end."""
        loaded = LoadedImage(self._image, functools.partial(cache.store, self._key, (self._files, self._image)))
        weakref.finalize(self, loaded.save, 0)
        return loaded

    def evaluate(
        self,
        facts: Facts | Source = MappingProxyType({}),
        functors: Mapping[str, Functor] = NO_FUNCTORS,
        limits: Limits = DEFAULT_LIMITS,
        profile: "Profile | None" = None,
    ) -> Relations:
        """`facts` has rows for the `.input` relations, or is a function that gives their columns when asked."""
        supply = facts if callable(facts) else self._supplier(facts)
        profile = profile or _PROFILE.get()
        start = Relations if profile is None else profile.database
        return start(self.loaded, supply, functors, limits)

    def _supplier(self, facts: Facts) -> Supplier:
        inputs = {display(each.relation): each for each in self.schema.transfers if each.kind == "input"}
        if unknown := facts.keys() - inputs.keys():
            name = next(iter(unknown))
            raise Error.at(Span("<facts>"), f"'{name}' is not an .input relation{suggestion(name, inputs)}")

        def supply(name: str) -> Columns:
            rows = list(facts.get(name, ()))
            arity = len(self.schema.columns[inputs[name].relation])
            for row in rows:
                if len(row) != arity or isinstance(row, str):
                    raise Error.at(inputs[name].span, f"the row {row!r} does not fit the columns of '{name}'")
            return list(zip(*rows, strict=True)) if arity else [[0] * len(rows)]

        return supply


def _key(request: Request) -> str:
    dialect = request.dialect
    return cache.digest(
        cache.stamp(Path(__file__).parent),
        dialect.library and (dialect.library, cache.stamp(dialect.library)),
        dialect.fingerprint(),
        jit.host(),
        os.getcwd() if _may_depend_on_folder(request) else "",
        request.files,
        request.text,
        request.imports,
        request.query,
        request.disabled,
        request.preprocessing,
        request.functors,
        sorted(request.settings.items()),
    )


def _may_depend_on_folder(request: Request) -> bool:
    """Whether the current directory can matter. It cannot for shipped rules, so those are compiled only once."""
    library = request.dialect.library
    if library is None or request.text is not None or request.preprocessing.include_folders:
        return True
    paths = [*request.files, *map(Path, request.imports)]
    return not all(path.is_relative_to(library) for path in paths)


def _compiled(request: Request, key: str) -> tuple[dict[Path, str], Image]:
    """A digest of each file that the program has read, and its image."""
    found: tuple[dict[Path, str], Image] | None = cache.load(key)
    if found and all(_is_unchanged(path, seen) for path, seen in found[0].items()):
        return found
    from .compiler import Compilation

    compilation = Compilation(request)
    image = compilation.image()
    files = {path: cache.digest(text) for path, text in compilation.files.items()}
    cache.store(key, (files, image))
    cache.trim_now_and_then()
    return files, image


def _is_unchanged(path: Path, seen: str) -> bool:
    """A file that was missing must still be missing, or it would hide one further along the include path."""
    return cache.digest(read_text(path) if is_readable(path) else None) == seen
