"""Python's side of the symbols. codegen/symbols.py has the other."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, count, filterfalse, pairwise
from typing import NamedTuple

from ..codegen.memory import Context
from ..codegen.operands import SYMBOLS
from ..codegen.text import SLACK
from .arena import Arena, Halt, address


class Lines(NamedTuple):
    """A column of symbols as lines of UTF-8."""

    text: "array[int]"
    lines: int


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def packed(texts: Sequence[str]) -> "tuple[array[int], array[int]]":
    """Their bytes one after the other, and where each starts and the last one ends."""
    joined = "".join(texts)
    ends = accumulate(map(len, texts if joined.isascii() else map(_encoded, texts)), initial=0)
    return array("B", _encoded(joined) + bytes(SLACK)), array("q", ends)


class Symbols(dict[str, int]):
    """Numbers each text on first sight. What native code has numbered is decoded only when it is asked for."""

    def __init__(self, texts: Mapping[str, int], arena: Arena) -> None:
        super().__init__(texts)
        self._texts, self._arena = list(texts), arena
        arena[Context.python_symbols] = len(texts)

    def __missing__(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"{text!r} is not a symbol")
        if (number := len(self)) < self._arena.count(SYMBOLS.name):
            self.update(zip(self.texts()[number:], count(number)))
            return self[text]
        self[text], self._arena[Context.python_symbols] = number, number + 1
        self._texts.append(text)
        return number

    def numbers(self, texts: Iterable[str]) -> list[int]:
        """Those of a column. The new ones are numbered all at once."""
        texts = texts if isinstance(texts, list | tuple) else list(texts)
        if fresh := list(filterfalse(self.__contains__, dict.fromkeys(texts))):
            self[fresh[0]]  # This catches up with native code.
            if set(map(type, fresh)) == {str}:
                fresh = list(filterfalse(self.__contains__, fresh))
                self.update(zip(fresh, count(len(self)), strict=False))
                self._texts += fresh
                self._arena[Context.python_symbols] = max(len(self), self._arena[Context.python_symbols])
        return list(map(self.__getitem__, texts))

    def texts(self) -> list[str]:
        if (known := len(self._texts)) < self._arena.count(SYMBOLS.name):
            ends = self._ends(known)
            data = self._arena.copy_of(self._arena[Context.store] + ends[0], ends[-1] - ends[0])
            spans = pairwise(end - ends[0] for end in ends)
            self._texts += [data[start:end].decode("utf-8", "surrogateescape") for start, end in spans]
        return self._texts

    def text(self, word: int) -> str:
        if not 0 <= word < len(self._texts) and not 0 <= word < len(self.texts()):
            raise Halt(f"a cast has made a symbol of the number {word}, which stands for none")
        return self._texts[word]

    def column(self, words: list[int]) -> list[str]:
        for extreme in (min(words), max(words)) if words else ():
            self.text(extreme)
        return list(map(self._texts.__getitem__, words))

    def _ends(self, first: int) -> "array[int]":
        starts = self._arena.read(SYMBOLS.name, first, self._arena.count(SYMBOLS.name))[1::3]
        return starts + array("q", [self._arena[Context.stored]])

    def catch_up(self, *words: int) -> int:
        """Hand native code the symbols that it lacks, and make sure that some words are symbols."""
        try:
            data, ends = packed(self._texts[self._arena.count(SYMBOLS.name) :])
        except UnicodeEncodeError as error:
            raise Halt(f"a symbol is not valid text: {error}") from None
        self._arena.run_shared("adopt", address(data), address(ends), len(ends) - 1)
        for word in words:
            self.text(word)
        return 0

    def stored(self) -> "tuple[int, array[int]]":
        """The address of all the symbols' bytes, and where each starts and the last one ends."""
        self.catch_up()
        return self._arena[Context.store], self._ends(0)

    def of_lines(self, lines: Lines) -> "array[int]":
        self.catch_up()
        out = array("q", [0]) * lines.lines
        self._arena.run_shared("lines", address(lines.text), lines.lines, address(out))
        return out
