"""Does IEEE 754 arithmetic for the interpreter of `mirlog validate`, on floats of 16, 32 and 64 bits.

Results are rounded to nearest. Where Python would raise an exception, they are what the standard says.
"""

import functools
import math
import struct
from collections.abc import Callable

_FORMATS = {16: "<e", 32: "<f", 64: "<d"}
FRACTION_BITS = {16: 10, 32: 23, 64: 52}
QUIET_NAN = {16: 0x7E00, 32: 0x7FC0_0000, 64: 0x7FF8 << 48}


def _decoder(bits: int) -> Callable[[int], float]:
    unpack = struct.Struct(_FORMATS[bits]).unpack
    return functools.lru_cache(1 << 14)(lambda pattern: unpack(pattern.to_bytes(bits // 8, "little"))[0])


def _encoder(bits: int) -> Callable[[float], int]:
    pack = struct.Struct(_FORMATS[bits]).pack

    def encode(value: float) -> int:
        if value != value:
            return QUIET_NAN[bits]
        try:
            return int.from_bytes(pack(value), "little")
        except OverflowError:
            return int.from_bytes(pack(math.copysign(math.inf, value)), "little")

    return encode


VALUE_OF = {bits: _decoder(bits) for bits in _FORMATS}
BITS_OF = {bits: _encoder(bits) for bits in _FORMATS}


def divide(dividend: float, divisor: float) -> float:
    return dividend / divisor if divisor else dividend * math.copysign(math.inf, divisor)


def remainder(dividend: float, divisor: float) -> float:
    return math.fmod(dividend, divisor) if divisor and math.isfinite(dividend) else math.nan


def square_root(value: float) -> float:
    return math.sqrt(value) if value >= 0 else math.nan


def rounded(to_integer: Callable[[float], int], value: float) -> float:
    return math.copysign(to_integer(value), value) if math.isfinite(value) else value


def round_away(value: float) -> int:
    whole = int(abs(value))
    return whole + (abs(value) - whole >= 0.5)


def pick(extreme: Callable[..., float], first: float, second: float, prefers_numbers: bool) -> float:
    """The lesser or the greater, where -0 is below 0."""
    if math.isnan(first) or math.isnan(second):
        number = second if math.isnan(first) else first
        return number if prefers_numbers else math.nan
    return extreme(first, second, key=lambda value: (value, math.copysign(1, value)))


def of_ratio(numerator: int, denominator: int, bits: int) -> float:
    """A double that rounds to the format as the exact ratio does. The denominator is a power of two.

    For a smaller format, this rounds to odd: what is cut off sets the last digit, so the second rounding sees it.
    """
    size = abs(numerator)
    if bits < 64 and (excess := size.bit_length() - 53) > 0:
        size = (size >> excess | (size & (1 << excess) - 1 != 0)) << excess
    try:
        value = size / denominator
    except OverflowError:
        value = math.inf
    return -value if numerator < 0 else value


def fused(first: float, second: float, addend: float, bits: int) -> float:
    """A product and a sum with one rounding."""
    if not (math.isfinite(first) and math.isfinite(second)):
        return first * second + addend
    if not math.isfinite(addend):
        return addend
    product = first * second
    total = product + addend
    if bits < 64 and total - product == addend and total - addend == product:
        return total  # The product of two smaller floats is exact, and so is this sum.
    (a, a_scale), (b, b_scale), (c, c_scale) = (each.as_integer_ratio() for each in (first, second, addend))
    exact = a * b * c_scale + c * a_scale * b_scale
    return of_ratio(exact, a_scale * b_scale * c_scale, bits) if exact else total


def class_of(pattern: int, bits: int) -> int:
    """The one bit that stands for a float in the mask of llvm.is.fpclass."""
    is_negative, size = divmod(pattern, 1 << bits - 1)
    smallest_normal = 1 << FRACTION_BITS[bits]
    infinity = (1 << bits - 1) - smallest_normal
    if size > infinity:
        return 2 if size >= QUIET_NAN[bits] else 1
    steps_from_zero = (size > 0) + (size >= smallest_normal) + (size == infinity)
    return 1 << (5 - steps_from_zero if is_negative else 6 + steps_from_zero)
