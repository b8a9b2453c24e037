"""Converts between Python's strings and symbols, which are the numbers that stand for strings in the rows of tables.

Native code gives out all those numbers (see codegen/symbols.py), so that equal texts get the same one wherever they
come from. This module asks it for many at a time, and remembers the answers.
"""

from array import array
from collections.abc import Collection, Iterable, Mapping
from itertools import accumulate, filterfalse, pairwise
from typing import NamedTuple

from ..codegen.memory import Context
from ..codegen.operands import END, START, SYMBOLS
from ..codegen.text import SLACK
from .arena import Arena, address, no_symbol

_WORDS_TO_A_ROW = len(SYMBOLS.layout.widths)


def _encoded(text: str) -> bytes:
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError as error:
        raise ValueError(f"a symbol is not valid text: {error}") from None


class Texts(NamedTuple):
    """Some texts in UTF-8, one after the other. Text n goes from ends[n] to ends[n + 1]."""

    data: "array[int]"
    ends: "array[int]"

    @classmethod
    def of(cls, texts: Collection[str]) -> "Texts":
        joined = "".join(texts)
        ends = accumulate(map(len, texts if joined.isascii() else map(_encoded, texts)), initial=0)
        return cls(array("B", _encoded(joined) + bytes(SLACK)), array("q", ends))

    def decoded(self) -> list[str]:
        return _decoded(self.data.tobytes(), self.ends)


def _decoded(data: bytes, ends: Iterable[int]) -> list[str]:
    return [data[start:end].decode("utf-8", "surrogateescape") for start, end in pairwise(ends)]


class Symbols:
    def __init__(self, numbers: Mapping[str, int], texts: Texts, arena: Arena) -> None:
        """The program's own symbols come first. Its code has their `numbers`, which are in the order of `texts`."""
        self._arena = arena
        self._numbers = dict(numbers)
        """Those that Python has asked for."""
        self._texts = list(numbers)
        """Those of the first symbols. The others are decoded when one of them is asked for."""
        self.numbers_of_texts(texts)

    def __len__(self) -> int:
        return self._arena.count(SYMBOLS.name)

    def numbers_of_texts(self, texts: Texts) -> "array[int]":
        words = texts.ends[:]
        self._arena.run_shared("texts", address(texts.data), address(words), len(words) - 1)
        words.pop()
        return words

    def number(self, text: str) -> int:
        if text not in self._numbers:
            self._ask([text])
        return self._numbers[text]

    def numbers(self, texts: Iterable[str]) -> list[int]:
        texts = texts if isinstance(texts, list | tuple) else list(texts)
        if unknown := list(filterfalse(self._numbers.__contains__, dict.fromkeys(texts))):
            self._ask(unknown)
        return list(map(self._numbers.__getitem__, texts))

    def _ask(self, texts: list[str]) -> None:
        try:
            encoded = Texts.of(texts)
        except TypeError:
            wrong = next(text for text in texts if not isinstance(text, str))
            raise TypeError(f"{wrong!r} is not a symbol") from None
        known, words = len(self._texts), self.numbers_of_texts(encoded)
        self._numbers.update(zip(texts, words, strict=True))
        if words == array("q", range(known, known + len(texts))):  # That saves decoding them.
            self._texts += texts

    def texts(self) -> list[str]:
        if len(self._texts) < len(self):
            rows = self._arena.read(SYMBOLS.name, len(self._texts), len(self))
            first, ends = rows[START], rows[END::_WORDS_TO_A_ROW]
            data = self._arena.copy_of(self._arena[Context.store] + first, ends[-1] - first)
            self._texts += _decoded(data, [0, *(end - first for end in ends)])
        return self._texts

    def text(self, word: int) -> str:
        if not 0 <= word < len(self._texts) and not 0 <= word < len(self.texts()):
            raise no_symbol(word)
        return self._texts[word]

    def column(self, words: list[int]) -> list[str]:
        for extreme in (min(words), max(words)) if words else ():
            self.text(extreme)
        return list(map(self._texts.__getitem__, words))

    def in_store(self) -> "StoredTexts":
        """Where native code finds the texts, until there is a new one."""
        arena = self._arena
        ends = arena.rows_address(SYMBOLS.name) + 8 * START
        return StoredTexts(arena[Context.store], ends, 8 * _WORDS_TO_A_ROW, len(self), arena[Context.longest])


class StoredTexts(NamedTuple):
    """Some texts in memory, as a `Spelling` of codegen/text.py has them. `owner` keeps that memory alive."""

    start: int
    ends: int
    stride: int
    total: int
    longest: int
    owner: object = None
