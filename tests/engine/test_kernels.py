"""A kernel gives the same result as native code as it does as Python."""

import random
from array import array

import pytest

from mirlog.engine import Coded, gather, kernel
from mirlog.engine.kernels import calling

VOWELS = b"aeiou"
DOUBLES = bytes(2 * n for n in range(128))


class Refused(Exception):
    pass


class Tally:
    def __init__(self):
        self.kept, self.counts, self.total = array("B"), array("i", [0] * 8), 0

    def count(self, value):
        self.counts[value % 8] += -1 if value & 16 else 2
        self.total += max(value, 100) // 3


def repeats(text, position):
    return position >= 2 and text[position - 2 : position - 1] == text[position : position + 1]


def mix(text, tally, limit):
    kept = tally.kept
    position = 0
    while True:
        if position == len(text):
            break
        byte = text[position]
        position += 1
        if byte == ord("!"):
            raise Refused
        if byte in VOWELS or not (ord("b") < byte <= limit):
            continue
        if repeats(text, position - 1):
            del kept[len(kept) // 2 :]
        elif byte not in (ord("c"), ord("d")):
            kept.extend(text[position - 1 : min(position + 2, len(text))])
        for step in range(1, 3):
            kept.append(DOUBLES[byte] ^ step)
        tally.count(byte << 1)
    return len(kept) - tally.total


@pytest.fixture
def native(monkeypatch):
    monkeypatch.setattr(calling, "INTERPRETED_ITEMS", -1)
    return kernel


def test_native_code_agrees_with_python(native):
    compiled, generator = native(mix), random.Random(1)
    for length in (0, 1, 50, 20_000):
        text = array("B", generator.choices(b"abcdefghijklmnopqrstuvwxyz", k=length))
        ours, pythons = Tally(), Tally()
        assert compiled(text, ours, ord("w")) == mix(text, pythons, ord("w"))
        assert vars(ours) == vars(pythons)


def test_an_exception_leaves_the_work_done_so_far(native):
    tally = Tally()
    with pytest.raises(Refused):
        native(mix)(array("B", b"c!x"), tally, ord("z"))
    assert tally.kept == array("B", [2 * ord("c") ^ 1, 2 * ord("c") ^ 2])


def item(items, index):
    return items[index]


@pytest.mark.parametrize("index", [-1, 2, 1 << 62])
def test_indices_are_checked(native, index):
    with pytest.raises(IndexError):
        native(item)(array("q", [5, 6]), index)


def with_a_list(items):
    return [1, 2][items[0]]


def test_other_python_is_refused_by_name(native):
    with pytest.raises(TypeError, match=r"cannot have `\[1, 2\]`"):
        native(with_a_list)(array("q", [0]))


def test_gathering():
    positions = array("q", [2, 0, 2] * 20_000)
    assert list(gather(array("q", [7, 8, 9]), positions)) == list(Coded([7, 8, 9], positions)) == [9, 7, 9] * 20_000
