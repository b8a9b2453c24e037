"""Generates the tests on the texts of symbols. They change nothing, so threads can share them."""

from .emit import Label, Value
from .memory import RAISED
from .operands import CATCH_UP, SYMBOLS
from .runtime import Kernel
from .tables import Rows
from .text import SLACK

_VECTOR = f"<{SLACK} x i8>"


def text_of(code: Kernel, word: Value) -> tuple[Value, Value]:
    """A symbol's offset in the store, and its length. The store may move."""
    symbols = Rows(code, SYMBOLS.layout, code.arena + code.context.symbols)
    with code.when(code.value(f"icmp uge i64 {word}, {symbols.table.count}"), rare=True):
        code.fail_if(code.context.worker.ne(0), RAISED)  # The main thread will do this part again.
        calls_python = code.calls_python
        code.host(CATCH_UP, word)  # This adds Python's symbols, and raises an error if the word is none of those.
        code.calls_python = calls_python
    at = symbols.at(word)
    return symbols.get(at, 1), symbols.get(at, 2)


def _texts(code: Kernel, *words: Value) -> list[tuple[Value, Value]]:
    places = [text_of(code, word) for word in words]
    return [(code.context.store + offset, length) for offset, length in places]


def byte_order(code: Kernel, left: Value, right: Value, length: Value) -> Value:
    order = code.call("i32", "memcmp", f"i64 {left}", f"i64 {right}", f"i64 {length}")
    return code.value(f"sext i32 {order} to i64")


def text_order(code: Kernel, left: Value, right: Value) -> Value:
    """Negative, zero or positive. In UTF-8, bytes are in the order of their characters."""
    (one, one_length), (other, other_length) = _texts(code, left, right)
    order = byte_order(code, one, other, code.select(one_length < other_length, one_length, other_length))
    return code.select(order.eq(0), one_length - other_length, order)


def need_contains(code: Kernel, part: Value, whole: Value, fail: Label) -> None:
    """Look for the part's first and last bytes at many places at once, and compare the rest only where both are."""
    (needle, size), (text, length) = _texts(code, part, whole)
    found = code.label()
    code.need(size.ne(0), found)
    first, last, starts = _spread(code, needle), _spread(code, needle + size - 1), length - size + 1
    cursor = code.cell(0)
    again = code.place()
    code.need((start := cursor.get()) < starts, fail)
    cursor.set(start + SLACK)
    places = code.cell(_equal(code, text + start, first) & _equal(code, text + start + size - 1, last))
    next_place = code.place()
    code.need((bits := places.get()).ne(0), again)
    places.set(bits & (bits - 1))
    code.need((place := start + code.count_bits("cttz", bits)) < starts, fail)
    code.need(byte_order(code, text + place, needle, size).eq(0), next_place)
    code.place(found)


def _spread(code: Kernel, address: Value) -> Value:
    """A vector of the byte at an address."""
    byte = code.value(f"trunc i64 {code.load(address, 1)} to i8")
    single = code.value(f"insertelement {_VECTOR} poison, i8 {byte}, i32 0")
    return code.value(f"shufflevector {_VECTOR} {single}, {_VECTOR} poison, <{SLACK} x i32> zeroinitializer")


def _equal(code: Kernel, address: Value, vector: Value) -> Value:
    """A bit for each of the bytes from an address on that is the vector's."""
    loaded = code.value(f"load {_VECTOR}, ptr {code.value(f'inttoptr i64 {address} to ptr')}, align 1")
    equal = code.value(f"icmp eq {_VECTOR} {loaded}, {vector}")
    return code.value(f"zext i{SLACK} {code.value(f'bitcast <{SLACK} x i1> {equal} to i{SLACK}')} to i64")
