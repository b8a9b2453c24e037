"""Makes the random inputs on which `mirlog validate` runs both versions of a function.

A run does not know in advance what it will read. So its inputs are a few hundred dice, and whatever it reads for the
first time picks a die by its hash. A die gives a value of whichever type is asked for. With few distinct dice all lanes
agree, and with many they part.

Registers and parameters have one set of dice, and memory and unknown functions another, each in a style of its own. A
test such as `x < width` mostly has one side from each, so some pairs of styles pass it in nearly all lanes.
"""

from __future__ import annotations

import functools
import math
import random
from array import array
from collections.abc import Sequence
from typing import NamedTuple

from . import floats

DICE = 251
"""A prime, so that all bits of a hash have a say."""

_FLOATS = (
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.5,
    2.0,
    3.0,
    -2.5,
    0.1,
    100.0,
    -0.0,
    math.inf,
    -math.inf,
    math.nan,
    1e-40,
    3e38,
    255.0,
)


class Face:
    """The kinds of values."""

    ALL = range(8)
    ZERO, TINY, SMALL, CONSTANT, BOUNDARY, FLOAT, ONE_BIT, RANDOM = ALL


# A style says how likely each face is.
_LOW = (5, 4, 0, 0, 0, 0, 0, 0)
_MIDDLING = (0, 1, 9, 0, 0, 0, 0, 0)
_SIZES = (2, 3, 5, 3, 0, 0, 0, 0)
_CONSTANTS = (0, 1, 3, 8, 1, 0, 0, 0)
_EDGES = (1, 1, 0, 1, 9, 0, 2, 1)
_NUMBERS = (1, 1, 3, 1, 0, 5, 0, 0)
_NOISE = (0, 0, 0, 0, 0, 1, 0, 3)
_ANY = (1, 2, 2, 4, 2, 2, 1, 2)

_STYLES = (_LOW, _MIDDLING, _SIZES, _CONSTANTS, _EDGES, _EDGES, _EDGES, _NUMBERS, _NOISE, _ANY)
_FIRST_PAIRS = (
    (_LOW, _SIZES),
    (_MIDDLING, _LOW),
    (_ANY, _ANY),
    (_LOW, _MIDDLING),
    (_CONSTANTS, _SIZES),
    (_NOISE, _NOISE),
    (_LOW, _LOW),
)
"""The styles of the first runs, which are all that a large function gets."""


class RunInputs(NamedTuple):
    """`given` is for registers and parameters. `odds` is how many eighths of the unknown conditions hold."""

    given: Dice
    found: Dice
    mask: int
    odds: int
    salt: int

    @classmethod
    def fresh(cls, number: int, rng: random.Random, constants: Sequence[int], lanes: int) -> RunInputs:
        is_set_pair = number < len(_FIRST_PAIRS) or rng.random() < 0.4
        styles = _FIRST_PAIRS[number % len(_FIRST_PAIRS)] if is_set_pair else rng.choices(_STYLES, k=2)
        given, found = (Dice.rolled(rng, style, constants, is_narrow=number % 5 == 4) for style in styles)
        return cls(given, found, _mask(number, rng, lanes), rng.choice((0, 1, 4, 4, 4, 4, 7, 8)), rng.getrandbits(60))

    def varied(self, rng: random.Random) -> RunInputs:
        if rng.random() < 0.4:
            return self._replace(given=self.given.varied(rng))
        return self._replace(found=self.found.varied(rng), odds=rng.choice((self.odds, 4)))

    def word(self, position: int) -> int:
        return self.found.integer(position, 32)

    def truth(self, position: int) -> bool:
        return self.found.chances[position] >> 40 & 7 < self.odds


class Dice(NamedTuple):
    """Each die has a face, and random bits that choose among the values of that. `constants` are those of the code."""

    faces: Sequence[int]
    chances: Sequence[int]
    constants: Sequence[int]

    @classmethod
    def rolled(cls, rng: random.Random, style: tuple[int, ...], constants: Sequence[int], is_narrow: bool) -> Dice:
        """Narrow dice have only a few values, of which some are rare."""
        faces, chances = rng.randbytes(DICE).translate(_faces_by_byte(style)), array("Q", rng.randbytes(8 * DICE))
        if not is_narrow:
            return cls(faces, chances, constants)
        few = range(rng.choice((2, 3, 8)))
        picks = rng.randbytes(DICE).translate(_faces_by_byte(tuple(rng.choice((1, 30)) for _ in few)))
        return cls([faces[pick] for pick in picks], [chances[pick] for pick in picks], constants)

    def varied(self, rng: random.Random) -> Dice:
        faces, chances = list(self.faces), list(self.chances)
        other = Dice.rolled(rng, rng.choice(_STYLES), self.constants, is_narrow=False)
        for byte in rng.randbytes(rng.choice((15, 40, 100))):
            position = byte % DICE
            faces[position], chances[position] = other.faces[position], other.chances[position]
        return Dice(faces, chances, self.constants)

    def die(self, key: int) -> tuple[int, int]:
        return self.faces[key % DICE], self.chances[key % DICE]

    def integer(self, key: int, bits: int) -> int:
        face, chance = self.die(key)
        if face == Face.ZERO:
            value = 0
        elif face == Face.TINY:
            value = chance % 4
        elif face == Face.SMALL:
            value = chance % 67
        elif face == Face.CONSTANT:
            value = self.constants[(chance >> 3) % len(self.constants)] + (0, 0, 0, 0, 0, 0, 1, -1)[chance & 7]
        elif face == Face.BOUNDARY:
            sign = 1 << bits - 1
            value = (0, -1, -1, 1, sign, sign, sign - 1, sign - 1, sign + 1, -2, bits, bits - 1, 255)[chance % 13]
        elif face == Face.FLOAT and bits in floats.BITS_OF:
            value = floats.BITS_OF[bits](_float(chance))
        elif face == Face.ONE_BIT:
            value = 1 << chance % bits
        else:
            value = chance if bits <= 64 else random.Random(chance).getrandbits(bits)
        return value & (1 << bits) - 1

    def float(self, key: int, bits: int) -> int:
        face, chance = self.die(key)
        if face in (Face.TINY, Face.SMALL):
            return floats.BITS_OF[bits](self.integer(key, 32) / (1, 1, 8, -3)[chance >> 32 & 3])
        if face == Face.BOUNDARY:
            return floats.BITS_OF[bits](_FLOATS[chance % len(_FLOATS)])
        return self.integer(key, bits)


@functools.cache
def _faces_by_byte(style: tuple[int, ...]) -> bytes:
    """Turns random bytes into faces."""
    faces = [face for face, weight in enumerate(style) for _ in range(weight)]
    return bytes(faces[byte * len(faces) // 256] for byte in range(256))


def _float(chance: int) -> float:
    return _FLOATS[(chance >> 1) % len(_FLOATS)] if chance & 1 else (chance >> 8) % 4001 / 1000 - 1.5


def _mask(number: int, rng: random.Random, lanes: int) -> int:
    """Most runs have a few lanes, as each lane takes time. No wave starts without any."""
    if number % 16 == 5:
        return (1 << lanes) - 1
    if number % 16 == 13:
        return rng.getrandbits(lanes) | 1
    edges = [0, lanes // 2 - 1, lanes // 2, lanes - 1] if lanes > 1 else [0]
    count = (6, 4, 1, 3, 2)[number % 5]
    return functools.reduce(
        int.__or__, (1 << rng.choice([rng.choice(edges), rng.randrange(lanes)]) for _ in range(count))
    )
