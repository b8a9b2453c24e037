"""Generates the LLVM IR for the arithmetic and the comparisons in a rule, such as `X + 1` and `X < Y`.

The language calls an operator or a built-in function a functor. rules.py and the other generators come here for the
numeric ones. Every value is held in an `i64`, so a float is bitcast before and after. Integers wrap around, a shift
uses six bits of its count, and an integer division by zero stops the evaluation with an error.
"""

import functools
from collections.abc import Sequence

from .emit import Code, Value
from .memory import DIVISION_BY_ZERO

_PREDICATES = {"=": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_INTEGER = {"+": "add", "-": "sub", "*": "mul", "band": "and", "bor": "or", "bxor": "xor"}
_FLOAT = {"+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv"}
_SIGN = {"number": "s", "unsigned": "u"}


def is_native(name: str, kind: str) -> bool:
    """Whether this module has the operation. The rest are in symbols.py and runtime/functors.py."""
    return name in ("=", "!=", "ord") or (kind != "symbol" and name not in ("^", "user", "to_string"))


def _double(code: Code, word: Value) -> Value:
    return code.value(f"bitcast i64 {word} to double")


def _word(code: Code, instruction: str) -> Value:
    return code.value(f"bitcast double {code.value(instruction)} to i64")


def compare(code: Code, name: str, kind: str, left: Value, right: Value) -> Value:
    predicate = _PREDICATES[name]
    if kind == "float":
        ordered = "u" if name == "!=" else "o"
        return code.value(f"fcmp {ordered}{predicate} double {_double(code, left)}, {_double(code, right)}")
    return code.value(f"icmp {'' if name in ('=', '!=') else _SIGN[kind]}{predicate} i64 {left}, {right}")


def apply(code: Code, name: str, kind: str, args: Sequence[Value]) -> Value:
    """`kind` is the type of the first operand."""
    first, last = args[0], args[-1]
    match name:
        case "min" | "max":
            better = "<" if name == "min" else ">"
            return functools.reduce(lambda a, b: code.select(compare(code, better, kind, b, a), b, a), args)
        case "to_float" if kind != "float":
            return _word(code, f"{_SIGN[kind]}itofp i64 {first} to double")
        case "to_number" | "to_unsigned" if kind == "float":
            intrinsic = f"llvm.fpto{_SIGN[name.removeprefix('to_')]}i.sat.i64.f64"
            return code.call("i64", intrinsic, f"double {_double(code, first)}")
        case "to_float" | "to_number" | "to_unsigned" | "ord":
            return first
        case "neg":
            return first ^ -(1 << 63) if kind == "float" else code.word(0) - first
        case _ if kind == "float":
            return _word(code, f"{_FLOAT[name]} double {_double(code, first)}, {_double(code, last)}")
        case "/" | "%":
            return _divide(code, name, kind, first, last)
        case "bnot":
            return ~first
        case "lnot":
            return code.widen(first.eq(0))
        case "land" | "lor" | "lxor":
            return code.widen(code.value(f"{name[1:]} i1 {first.ne(0)}, {last.ne(0)}"))
        case "bshl":
            return first << (last & 63)
        case "bshr" | "bshru":
            return first >> (last & 63) if (name, kind) == ("bshr", "number") else first.shift_unsigned(last & 63)
    return code.value(f"{_INTEGER[name]} i64 {first}, {last}")


def _divide(code: Code, name: str, kind: str, dividend: Value, divisor: Value) -> Value:
    code.fail_if(divisor.eq(0), DIVISION_BY_ZERO)
    if kind == "number":  # The processor traps on the least number divided by -1.
        flip = divisor.eq(-1)
        dividend, divisor = code.select(flip, code.word(0) - dividend, dividend), code.select(flip, 1, divisor)
    return code.value(f"{_SIGN[kind]}{'div' if name == '/' else 'rem'} i64 {dividend}, {divisor}")
