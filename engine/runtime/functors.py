"""Carries out in Python the functors, or functions in a rule's expressions, for which no native code is generated.

Those are `^`, `match`, the conversions to and from strings, `min` and `max` of strings, and the functions that a user
declares with `.functor`. A compiled rule calls `Host.call` with machine words. That decodes them, calls the Python
function, and encodes its result.
"""

import math
import operator
import re
from collections.abc import Callable, Mapping
from contextlib import suppress

from ..codegen.image import Image
from ..codegen.operands import POLL, HostCall
from ..diagnostics import Error
from ..regex import regex
from ..schema import Type
from .arena import Arena, Halt
from .notation import spell_float
from .values import Value, Values, wrap

Functor = Callable[..., Value]

_SYMBOL_OVERHEAD = 150
_CHARGE_AT_ONCE = 1 << 16
_INTEGER = re.compile(r"\s*([-+]?)(?:0x([0-9a-fA-F]+)|0b([01]+)|([0-9]+))")
_FLOAT = re.compile(r"\s*[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf|nan)", re.IGNORECASE)
_HEX_FLOAT = re.compile(r"\s*[-+]?0x(?:[0-9a-f]+\.?[0-9a-f]*|\.[0-9a-f]+)(?:p[-+]?\d+)?", re.IGNORECASE)


def _to_integer(text: str) -> int:
    """As in C, the number at the start of the text."""
    if not (found := _INTEGER.match(text[:200])):
        raise Halt(f'this rule converts "{text}", which is not a number')
    value = int(found[2], 16) if found[2] else int(found[3], 2) if found[3] else int(found[4])
    if value >> 64:
        raise Halt(f'this rule converts "{text}", which does not fit in 64 bits')
    return -value if found[1] == "-" else value


def _to_float(text: str) -> float:
    if found := _HEX_FLOAT.match(text):
        try:
            return float.fromhex(found[0])
        except OverflowError:
            raise Halt(f'this rule converts "{text}", which does not fit in a float') from None
    if not (found := _FLOAT.match(text)):
        raise Halt(f'this rule converts "{text}", which is not a number')
    return float(found[0])


def _power(base: int | float, exponent: int | float) -> int | float:
    if isinstance(base, int) and isinstance(exponent, int):
        if exponent >= 0:
            return pow(base, exponent, 1 << 64)
        if base == 0:
            raise Halt("division by zero in this rule")
        return pow(base, -exponent, 1 << 64) if abs(base) == 1 else 0
    try:
        return math.pow(base, exponent)
    except OverflowError:
        return -math.inf if base < 0 and exponent % 2 else math.inf
    except ValueError:
        return math.inf if base == 0 else math.nan


def _match(pattern: str, text: str) -> bool:
    try:
        return regex(pattern).fullmatch(text) is not None
    except (re.error, OverflowError, RecursionError) as error:
        raise Halt(f'this rule matches against "{pattern}", which is not a regular expression: {error}') from None


_OPERATIONS: dict[str, tuple[Functor, str]] = {  # With the type of the result, where it is not that of the operands.
    "^": (_power, ""),
    "min": (min, ""),
    "max": (max, ""),
    "to_number": (_to_integer, "number"),
    "to_unsigned": (_to_integer, "unsigned"),
    "to_float": (_to_float, "float"),
    "to_string": (lambda value: spell_float(value, "f") if isinstance(value, float) else str(value), "symbol"),
    "match": (_match, "number"),
}


class Host:
    """What native code calls, with the number of a `HostCall` and its operands."""

    def __init__(self, image: Image, functors: Mapping[str, Functor], values: Values, arena: Arena) -> None:
        self._image, self._functors, self._values, self._arena = image, functors, values, arena
        self._uncharged = 0
        self._calls: dict[int, tuple[Functor, list[Callable[[int], Value]], Type]] = {}
        for functor in image.functors:
            declared = image.schema.functors[functor]
            if declared.name not in functors:
                raise Error(declared.undefined())

    def call(self, number: int, *words: int) -> int:
        if number == POLL:
            return 0
        if number not in self._calls:
            self._calls[number] = self._prepare(list(self._image.host_calls)[number])
        function, decoders, type = self._calls[number]
        return self._word(function(*map(operator.call, decoders, words)), type)

    def _word(self, value: Value, type: Type) -> int:
        if type.kind == "symbol" and isinstance(value, str):
            return self._symbol(value)
        if type.kind in ("number", "unsigned") and isinstance(value, int):
            return wrap(value)
        with suppress(TypeError, ValueError):
            return self._values.words([value], type)[0]
        raise Halt(f"a functor in this rule returned {value!r}, which is not a {type.kind}")

    def _symbol(self, text: str) -> int:
        """Python keeps the text too, which counts towards the limit on memory."""
        symbols = self._values.symbols
        known = len(symbols)
        try:
            word = symbols.number(text)
        except ValueError as error:
            raise Halt(str(error)) from None
        if word >= known:
            self._uncharged += len(text) + _SYMBOL_OVERHEAD
        if self._uncharged > _CHARGE_AT_ONCE:
            size, self._uncharged = self._uncharged, 0
            self._arena.charge(size)
        return word

    def _prepare(self, call: HostCall) -> tuple[Functor, list[Callable[[int], Value]], Type]:
        """The function, a decoder for each operand, and the type of the result."""
        schema = self._image.schema
        if call.name == "user":
            declared = schema.functors[call.functor]
            function, operands, result = self._functors[declared.name], declared.parameters, declared.result
        else:
            function, result = _OPERATIONS[call.name]
            operands = (call.kind,) * call.arity
        decoders = [self._values.decoder(schema.types[operand]) for operand in operands]
        return function, decoders, schema.types[result or call.kind]
