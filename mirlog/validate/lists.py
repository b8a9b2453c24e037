"""Implements the operations on LLVM IR's vectors and aggregates, for the interpreter of `mirlog validate`.

Such a value is a tuple. None is poison, also for a whole tuple.
"""

import functools
from collections.abc import Callable

from .types import Value


def element(items: Value, index: int | None) -> Value:
    return None if items is None or index is None or index >= len(items) else items[index]


def with_element(count: int, items: Value, index: int | None, new: Value) -> Value:
    if index is None or index >= count:
        return (None,) * count
    items = items or (None,) * count
    return (*items[:index], new, *items[index + 1 :])


def shuffled(count: int, first: Value, second: Value, mask: Value) -> Value:
    """`count` is the length of each source."""
    both = (*(first or (None,) * count), *(second or (None,) * count))
    return tuple(element(both, index) for index in mask)


def reduced(combine: Callable[[int, int], int], items: Value) -> Value:
    return functools.reduce(combine, items) if is_defined(items) else None


def is_defined(value: Value) -> bool:
    if type(value) is not tuple:
        return value is not None
    return None not in value and (tuple not in map(type, value) or all(map(is_defined, value)))


def refines(old: Value, new: Value) -> bool:
    """Whether the new value may stand for the old one: where that is poison, anything may."""
    if old is None or old == new:
        return True
    if type(old) is not tuple:
        return False
    new = (None,) * len(old) if new is None else new
    return type(new) is tuple and len(old) == len(new) and all(map(refines, old, new))


def without_poison(value: Value) -> Value:
    """Something to hash. The hash of None differs from one process to the next."""
    if type(value) is tuple:
        return tuple(map(without_poison, value))
    return -1 if value is None else value
