"""Gives a Python expression for each primitive operation, such as "add", that the rules in rules/validate/ may use.

Those rules, the models, say what instructions do in terms of primitives. translation.py makes code from that, with
which `mirlog validate` runs a function before and after a change.

A value is a number from 0 to 2^bits - 1. In an expression, `{a}`, `{b}` and `{c}` are the arguments, `{bits}` is their
width, `{mask}` has all their bits set, and `{sign}` only the highest. Every primitive has a result for all arguments.
It is for a model to say which arguments give poison or undefined behaviour.
"""

from enum import Enum, auto
from typing import NamedTuple


class Gives(Enum):
    BITS = auto()
    TRUTH = auto()
    FLOAT = auto()
    """The result of arithmetic on floats, whose bits are not determined if it is a NaN."""


class Primitive(NamedTuple):
    expression: str
    gives: Gives


def _all(gives: Gives, expressions: dict[str, str]) -> dict[str, Primitive]:
    signed = {f"{{signed_{name}}}": f"(({{{name}}} ^ {{sign}}) - {{sign}})" for name in "ab"}
    floats = {f"{{float_{name}}}": f"value_of_{{bits}}({{{name}}})" for name in "ab"}
    primitives = {}
    for name, expression in expressions.items():
        for shorthand, meaning in (signed | floats).items():
            expression = expression.replace(shorthand, meaning)
        primitives[name] = Primitive(expression, gives)
    return primitives


UNARY = _all(
    Gives.BITS,
    {
        "not": "{a} ^ {mask}",
        "abs": "abs({signed_a})",
        "ctpop": "{a}.bit_count()",
        "ctlz": "{bits} - {a}.bit_length()",
        "cttz": "({a} & -{a}).bit_length() - 1 if {a} else {bits}",
        "bitreverse": "int(format({a}, '0{bits}b')[::-1], 2)",
        "bswap": "int.from_bytes({a}.to_bytes({bits} // 8, 'little'), 'big')",
        "quads": "(({a} | {a} >> 1 | {a} >> 2 | {a} >> 3) & {mask} // 15) * 15",
        "fneg": "{a} ^ {sign}",
        "fabs": "{a} & ~{sign}",
    },
) | _all(
    Gives.FLOAT,
    {
        "fsqrt": "bits_of_{bits}(floats.square_root({float_a}))",
        "ffloor": "bits_of_{bits}(floats.rounded(math.floor, {float_a}))",
        "fceil": "bits_of_{bits}(floats.rounded(math.ceil, {float_a}))",
        "ftrunc": "bits_of_{bits}(floats.rounded(math.trunc, {float_a}))",
        "frint": "bits_of_{bits}(floats.rounded(round, {float_a}))",
        "fround": "bits_of_{bits}(floats.rounded(floats.round_away, {float_a}))",
    },
)
UNARY |= _all(Gives.TRUTH, {"fisnan": "math.isnan({float_a})", "fisinf": "math.isinf({float_a})"})

BINARY = _all(
    Gives.BITS,
    {
        "add": "{a} + {b} & {mask}",
        "sub": "{a} - {b} & {mask}",
        "mul": "{a} * {b} & {mask}",
        "umulh": "{a} * {b} >> {bits}",
        "smulh": "{signed_a} * {signed_b} >> {bits} & {mask}",
        "udiv": "{b} and {a} // {b}",
        "urem": "{b} and {a} % {b}",
        "sdiv": "quotient({signed_a}, {signed_b}) & {mask}",
        "srem": "{a} - {b} * quotient({signed_a}, {signed_b}) & {mask}",
        "and": "{a} & {b}",
        "or": "{a} | {b}",
        "xor": "{a} ^ {b}",
        "nand": "{a} & {b} ^ {mask}",
        "nor": "({a} | {b}) ^ {mask}",
        "xnor": "{a} ^ {b} ^ {mask}",
        "andn": "{a} & ~{b}",
        "orn": "{a} | {b} ^ {mask}",
        "shl": "{a} << {b} & {mask} if {b} < {bits} else 0",
        "lshr": "{a} >> {b} if {b} < {bits} else 0",
        "ashr": "{signed_a} >> min({b}, {bits}) & {mask}",
        "umin": "{a} if {a} < {b} else {b}",
        "umax": "{a} if {a} > {b} else {b}",
        "smin": "{a} if {a} ^ {sign} < {b} ^ {sign} else {b}",
        "smax": "{a} if {a} ^ {sign} > {b} ^ {sign} else {b}",
        "uadd_sat": "min({a} + {b}, {mask})",
        "usub_sat": "max({a} - {b}, 0)",
        "sadd_sat": "max(-{sign}, min({signed_a} + {signed_b}, {sign} - 1)) & {mask}",
        "ssub_sat": "max(-{sign}, min({signed_a} - {signed_b}, {sign} - 1)) & {mask}",
        "copysign": "{a} & ~{sign} | {b} & {sign}",
    },
)
BINARY |= _all(
    Gives.TRUTH,
    {
        "bit": "{a} >> {b} & 1",
        "eq": "{a} == {b}",
        "ne": "{a} != {b}",
        "ult": "{a} < {b}",
        "ule": "{a} <= {b}",
        "ugt": "{a} > {b}",
        "uge": "{a} >= {b}",
        "slt": "{a} ^ {sign} < {b} ^ {sign}",
        "sle": "{a} ^ {sign} <= {b} ^ {sign}",
        "sgt": "{a} ^ {sign} > {b} ^ {sign}",
        "sge": "{a} ^ {sign} >= {b} ^ {sign}",
        "uadd_overflows": "{a} + {b} > {mask}",
        "usub_overflows": "{a} < {b}",
        "umul_overflows": "{a} * {b} > {mask}",
        "sadd_overflows": "not -{sign} <= {signed_a} + {signed_b} < {sign}",
        "ssub_overflows": "not -{sign} <= {signed_a} - {signed_b} < {sign}",
        "smul_overflows": "not -{sign} <= {signed_a} * {signed_b} < {sign}",
        "ffalse": "False",
        "ftrue": "True",
        "foeq": "{float_a} == {float_b}",
        "fone": "{float_a} < {float_b} or {float_a} > {float_b}",
        "folt": "{float_a} < {float_b}",
        "fole": "{float_a} <= {float_b}",
        "fogt": "{float_a} > {float_b}",
        "foge": "{float_a} >= {float_b}",
        "ford": "not (math.isnan({float_a}) or math.isnan({float_b}))",
        "funo": "math.isnan({float_a}) or math.isnan({float_b})",
        "fueq": "not ({float_a} < {float_b} or {float_a} > {float_b})",
        "fune": "{float_a} != {float_b}",
        "fult": "not {float_a} >= {float_b}",
        "fule": "not {float_a} > {float_b}",
        "fugt": "not {float_a} <= {float_b}",
        "fuge": "not {float_a} < {float_b}",
        "fclass": "floats.class_of({a}, {bits}) & {b} != 0",
    },
)
# A double has more than twice the digits of the smaller formats, so rounding to it first does no harm here.
BINARY |= _all(
    Gives.FLOAT,
    {
        "fadd": "bits_of_{bits}({float_a} + {float_b})",
        "fsub": "bits_of_{bits}({float_a} - {float_b})",
        "fmul": "bits_of_{bits}({float_a} * {float_b})",
        "fdiv": "bits_of_{bits}(floats.divide({float_a}, {float_b}))",
        "frem": "bits_of_{bits}(floats.remainder({float_a}, {float_b}))",
        "fminnum": "bits_of_{bits}(floats.pick(min, {float_a}, {float_b}, True))",
        "fmaxnum": "bits_of_{bits}(floats.pick(max, {float_a}, {float_b}, True))",
        "fminimum": "bits_of_{bits}(floats.pick(min, {float_a}, {float_b}, False))",
        "fmaximum": "bits_of_{bits}(floats.pick(max, {float_a}, {float_b}, False))",
    },
)

TERNARY = _all(
    Gives.BITS,
    {
        "fshl": "({a} << {bits} | {b}) << {c} % {bits} >> {bits} & {mask}",
        "fshr": "({a} << {bits} | {b}) >> {c} % {bits} & {mask}",
        "ufield": "{a} >> {b} & (1 << min({c}, {bits})) - 1",
        "sfield": "signed_field({signed_a} >> {b}, min({c}, {bits})) & {mask}",
    },
) | _all(Gives.FLOAT, {"fma": "bits_of_{bits}(floats.fused({float_a}, {float_b}, value_of_{bits}({c}), {bits}))"})

# Here `{to}` is the width of the result, and `{to_mask}` its mask.
CONVERSIONS = (
    _all(
        Gives.BITS,
        {
            "zext": "{a} & {to_mask}",
            "sext": "{signed_a} & {to_mask}",
            "fptoi": "int({float_a}) & {to_mask} if math.isfinite({float_a}) else 0",
        },
    )
    | _all(
        Gives.TRUTH,
        {
            "fits_unsigned": "math.isfinite({float_a}) and 0 <= int({float_a}) <= {to_mask}",
            "fits_signed": "math.isfinite({float_a}) and ~({to_mask} >> 1) <= int({float_a}) <= {to_mask} >> 1",
        },
    )
    | _all(
        Gives.FLOAT,
        {
            "fpconvert": "bits_of_{to}({float_a})",
            "uitofp": "bits_of_{to}(floats.of_ratio({a}, 1, {to}))",
            "sitofp": "bits_of_{to}(floats.of_ratio({signed_a}, 1, {to}))",
        },
    )
)


def quotient(dividend: int, divisor: int) -> int:
    """Rounded toward zero."""
    size = abs(dividend) // abs(divisor) if divisor else 0
    return size if (dividend < 0) == (divisor < 0) else -size


def signed_field(value: int, bits: int) -> int:
    """The low bits of a value, as a signed number."""
    sign = 1 << bits >> 1
    return (value & (1 << bits) - 1 ^ sign) - sign
