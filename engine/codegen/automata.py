"""Compiles a constant regular expression to a DFA, as a table that native code walks a byte at a time.

A rule tests a string with `match(pattern, text)`. With this table, which link.py stores and the code of comparing.py
walks, it need not call Python for each string.

This is Glushkov's construction, followed by the subset construction. Each character or class in the pattern is a
*position*, and a state is the set of positions that the last character may have matched. Anything rarer than groups,
alternatives and repetitions, such as a back reference, is left to Python.
"""

import functools
import re
from collections import defaultdict
from typing import NamedTuple

from ..regex import POSIX_CLASSES, regex

DEAD, START = 0, 1
ACCEPTS, INSIDE_A_CHARACTER = 0, 1
"""The first two columns of a state's row. The others are for the classes of characters that the pattern tells apart."""

_MOST_POSITIONS = _MOST_STATES = 250
_OTHER = 128
"""Stands for every character outside ASCII, as the patterns that get a table do not tell those apart."""
_ESCAPE = r"\\[dDsSwW\W]"
_SET = rf"\[\^?(?:{_ESCAPE}|\[:(?:{'|'.join(POSIX_CLASSES)}):\]|[^\]\[\\])+\]"
_ATOM = re.compile(rf"{_ESCAPE}|{_SET}|[^\\\[\]()|*+?^${{}}]", re.ASCII)
_GROUP = re.compile(r"\((?:\?:|(?!\?))")
_REPEAT = re.compile(r"(?:([*+?])|\{(\d{1,3})(,(\d{0,3}))?\})\??")
_COUNTS = {"*": (0, None), "+": (1, None), "?": (0, 1)}


class _Unsupported(Exception):
    pass


class _Fragment(NamedTuple):
    """A part of a pattern: whether it can match nothing, and the positions that it can start and end with."""

    is_optional: bool = True
    first: frozenset[int] = frozenset()
    last: frozenset[int] = frozenset()


class _Parser:
    def __init__(self, pattern: str) -> None:
        self._pattern, self._at = pattern, int(pattern.startswith("^"))
        self.characters: list[frozenset[int]] = [frozenset()]
        """Those that each position matches. Position 0 comes before the text."""
        self.follows: dict[int, set[int]] = defaultdict(set)
        self.whole = self._then(_Fragment(False, frozenset([0]), frozenset([0])), self._alternatives())
        if pattern[self._at :] not in ("", "$"):
            raise _Unsupported

    def _take(self, syntax: re.Pattern[str]) -> re.Match[str] | None:
        if found := syntax.match(self._pattern, self._at):
            self._at = found.end()
        return found

    def _skip(self, character: str) -> bool:
        is_there = self._pattern.startswith(character, self._at)
        self._at += is_there
        return is_there

    def _alternatives(self) -> _Fragment:
        one = self._sequence()
        while self._skip("|"):
            other = self._sequence()
            one = _Fragment(one.is_optional or other.is_optional, one.first | other.first, one.last | other.last)
        return one

    def _sequence(self) -> _Fragment:
        sequence = _Fragment()
        while item := self._repeated():
            sequence = self._then(sequence, item)
        return sequence

    def _repeated(self) -> _Fragment | None:
        """An item with its count. Each copy needs positions of its own, so the item is parsed again for each."""
        start, item = self._at, self._item()
        if not item or not (repeat := self._take(_REPEAT)):
            return item
        least, most = _counts(repeat)
        result = _Fragment()
        for number in range(max(least, 1) if most is None else most):
            if number:
                self._at = start
                item = self._item() or item
            result = self._then(result, item._replace(is_optional=item.is_optional or number >= least))
        if most is None:
            self._then(item, item)
        self._at = repeat.end()
        return result

    def _item(self) -> _Fragment | None:
        if self._take(_GROUP):
            known, group = len(self.characters), self._alternatives()
            if not self._skip(")") or len(self.characters) == known:
                raise _Unsupported
            return group
        if not (atom := self._take(_ATOM)):
            return None
        if len(self.characters) > _MOST_POSITIONS:
            raise _Unsupported
        position = frozenset([len(self.characters)])
        self.characters.append(_characters(atom[0]))
        return _Fragment(False, position, position)

    def _then(self, one: _Fragment, other: _Fragment) -> _Fragment:
        for position in one.last:
            self.follows[position] |= other.first
        first = one.first | other.first if one.is_optional else one.first
        last = one.last | other.last if other.is_optional else other.last
        return _Fragment(one.is_optional and other.is_optional, first, last)


def _counts(repeat: re.Match[str]) -> tuple[int, int | None]:
    sign, least, comma, most = repeat.groups()
    if sign:
        return _COUNTS[sign]
    if not comma:
        return int(least), int(least)
    return int(least), int(most) if most else None


@functools.cache
def _characters(atom: str) -> frozenset[int]:
    """Python's own matcher is asked, so that the two cannot disagree."""
    if len(atom) == 1 and atom != ".":
        return frozenset([ord(atom)])
    return frozenset(code for code in range(_OTHER + 1) if regex(atom).fullmatch(chr(code)))


@functools.lru_cache(1024)
def automaton(pattern: str) -> bytes | None:
    """The column for each of the 256 bytes, the length of a row, and then a row of next states for each state."""
    try:
        regex(pattern)  # Python reports a bad pattern, when the rule comes to use it.
        return _table(_Parser(pattern)) if pattern.isascii() else None
    except (_Unsupported, re.error, OverflowError, RecursionError):
        return None


def _table(parsed: _Parser) -> bytes:
    positions: list[set[int]] = [set() for _ in range(_OTHER + 1)]
    for position, characters in enumerate(parsed.characters):
        for code in characters:
            positions[code].add(position)
    classes = list(dict.fromkeys(map(frozenset, positions)))
    *ascii, other = (2 + classes.index(frozenset(matching)) for matching in positions)
    table = bytearray([*ascii, *[INSIDE_A_CHARACTER] * 64, *[other] * 64, 2 + len(classes)])
    states = [frozenset[int](), frozenset([0])]
    numbers = {states[DEAD]: DEAD, states[START]: START}
    for state in states:
        table += bytes([not state.isdisjoint(parsed.whole.last), numbers[state]])
        following = {position for before in state for position in parsed.follows[before]}
        for target in (matching & following for matching in classes):
            if target not in numbers:
                numbers[target] = len(states)
                states.append(target)
            if len(states) > _MOST_STATES:
                raise _Unsupported
            table.append(numbers[target])
    return bytes(table)
