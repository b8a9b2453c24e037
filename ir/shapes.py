"""Reads lines by their shape: their text with the names of virtual registers and blocks cut out.

Most lines are unique in those names alone. So a shape is parsed once, and a line is a shape and its names' codes.
"""

import hashlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TypeVar

from .model import NAMED, Codes, Piece, Shape

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

BREAK = "\0\n"
"""Separates the texts of pieces, which may have newlines in them."""

_CHUNK = 512


class Cache(dict[K, V]):
    """Makes each value on first sight. Looking one up costs no Python call, as it would with `functools`."""

    def __init__(self, make: Callable[[K], V], limit: int = 200_000) -> None:
        self._make, self._limit = make, limit

    def __missing__(self, key: K) -> V:
        if len(self) > self._limit:
            self.clear()
        value = self[key] = self._make(key)
        return value


def virtual_code(name: str) -> int:
    """What stands for `%7` or `%name` in relations."""
    if name[1:].isdecimal() and len(name) < 12:
        return int(name[1:])
    if name[1:2] == '"':
        from .ll.tokens import canonical

        name = canonical(name)
    return NAMED | int.from_bytes(hashlib.sha256(name.encode(errors="surrogateescape")).digest()[:5]) >> 1


code_of = Cache(virtual_code).__getitem__


def codes_of(names: list[str]) -> Codes:
    return tuple(map(code_of, names))


def chunks(texts: list[str]) -> Iterator[list[str]]:
    """So many lines at a time that the copies of them stay in the processor's cache."""
    return (texts[start : start + _CHUNK] for start in range(0, len(texts), _CHUNK))


def assemble(texts: Sequence[str], shapes: Sequence[Shape], names: list[str]) -> list[Piece]:
    """The piece for each text, given all their names in order."""
    codes, end, pairs = codes_of(names), 0, zip(texts, shapes, strict=True)
    return [shape.make(text, codes[end : (end := end + shape.name_count)], shape) for text, shape in pairs]
