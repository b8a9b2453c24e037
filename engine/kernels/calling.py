"""Defines the decorator `@kernel`, which runs a Python function over arrays as native code (see __init__.py).

Compiling takes longer than interpreting a small input, so the function runs as Python until it has been given enough
items. From then on, each call passes its arrays and integers to the compiled code in a frame, and copies back the
lengths and integers that have changed.
"""

from __future__ import annotations

import ctypes
import functools
import os
from array import array
from collections import namedtuple
from collections.abc import Callable
from operator import attrgetter
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

from .. import cache
from ..codegen import jit
from .frame import CompiledFrame, Frame, Place, Status

P = ParamSpec("P")
R = TypeVar("R", int, bool, None)

INTERPRETED_ITEMS = 40_000
"""A kernel is interpreted until its arrays have had this many items in all. That is quicker than compiling it."""

_FIRST_GROWTH = 1 << 11


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Its arguments are given by position. It is compiled for each combination of types of the arrays among them."""
    natives: dict[str, _Native] = {}
    interpreted = 0

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        nonlocal interpreted
        if interpreted <= INTERPRETED_ITEMS:
            interpreted += sum(map(_count_items, args))
            if interpreted <= INTERPRETED_ITEMS:
                return cast(Callable[..., R], function)(*args)
        types = "".join([arg.typecode for arg in args if type(arg) is array])
        if types not in natives:
            natives[types] = _Native(function, args, types)
        return natives[types](args)

    return cast(Callable[P, R], call)


def _count_items(value: object) -> int:
    if isinstance(value, array):
        return len(value)
    if isinstance(value, int | str | list | dict):
        return 0
    return sum(map(_count_items, getattr(value, "__dict__", {}).values()))


def _getter(places: list[Place]) -> Callable[[object], tuple[Any, ...]]:
    """Gives what is at each place, from an object that has the arguments as the attributes `a0`, `a1` and so on."""
    paths = [f"a{position}.{path}".removesuffix(".") for position, path in places]
    if len(paths) > 1:
        return attrgetter(*paths)
    getters = list(map(attrgetter, paths))
    return lambda arguments: tuple([get(arguments) for get in getters])


_running: dict[int, tuple[array[int], tuple[array[int], ...], list[int]]] = {}
"""The calls that have not returned, by the address of their frame: that frame, the arrays, and its words at first."""


def _grow(frame_address: int, position: int, needed: int) -> int:
    """Pad an array with zeros. It grows by as much as this call has added, so a call costs what it appends."""
    frame, arrays, first_words = _running[frame_address]
    items, descriptor = arrays[position], Frame.FIRST_ARRAY + Frame.ARRAY_WORDS * position
    capacity = needed + max(_FIRST_GROWTH, len(items) - first_words[descriptor + Frame.LENGTH])
    try:
        items.frombytes(bytes((capacity - len(items)) * items.itemsize))
    except MemoryError:
        return False
    frame[descriptor + Frame.ADDRESS], frame[descriptor + Frame.CAPACITY] = items.buffer_info()
    return True


_GROW = ctypes.PYFUNCTYPE(*[ctypes.c_int64] * 4)(_grow)
_GROW_ADDRESS = cast(int, ctypes.cast(_GROW, ctypes.c_void_p).value)
_FAILURES: list[type[BaseException]] = [AssertionError, IndexError, MemoryError, ZeroDivisionError]


class _Native:
    def __init__(self, function: Callable[..., Any], args: tuple[Any, ...], types: str) -> None:
        identity = function.__module__, function.__qualname__, types
        name = "k" + cache.digest(identity, jit.host(), _sources(function))[:40]

        def build() -> CompiledFrame:
            from .translation import compile_kernel

            return compile_kernel(name, function, args)

        self._compiled = compiled = cache.remember(name, build)
        self._loaded = jit.LoadedCode({name: compiled.code})
        self._entry = jit.Entry(self._loaded.addresses[name])
        self._name_arguments = namedtuple("Arguments", [f"a{n}" for n in range(len(args))])._make  # type: ignore[attr-defined]
        self._arrays, self._integers = _getter(compiled.arrays), _getter(compiled.integers)
        self._failures = _FAILURES + compiled.exceptions

    def __call__(self, args: tuple[Any, ...]) -> int:
        arguments = self._name_arguments(args)
        arrays = self._arrays(arguments)
        words = [_GROW_ADDRESS, 0]
        for items in arrays:
            address, length = items.buffer_info()
            words += address, length, length
        first_integer = len(words)
        words += self._integers(arguments)
        frame = array("q", words)
        frame_address = frame.buffer_info()[0]

        _running[frame_address] = frame, arrays, words
        try:
            status = self._entry(frame_address, 0, 0, 0)
        finally:
            del _running[frame_address]

        for position in self._compiled.resized:
            del arrays[position][frame[Frame.FIRST_ARRAY + Frame.ARRAY_WORDS * position + Frame.LENGTH] :]
        for position in self._compiled.assigned:
            argument, path = self._compiled.integers[position]
            owner, _, name = path.rpartition(".")
            setattr(
                attrgetter(owner)(args[argument]) if owner else args[argument], name, frame[first_integer + position]
            )
        if status != Status.DONE:
            raise self._failures[status]
        return frame[Frame.RESULT]


def _sources(function: Callable[..., Any]) -> tuple[str, str]:
    """A kernel may call anything in the engine, and in the package that is beside the engine and holds it."""
    depth = function.__module__.count(".") - 1
    package = Path(os.path.abspath(function.__code__.co_filename)).parents[max(0, depth - 1)]
    return cache.stamp(Path(__file__).parent.parent), cache.stamp(package)
