"""Generates the native code that orders strings, and that tests them with `match` and `contains`.

A rule may have a condition on strings, such as `A < B`, `match("S_.*", Name)` or `contains("EXEC", Name)`. rules.py
emits this code for it inside the rule's loops, so that they need not call Python for each row. graphs.py uses the same
order for nodes that are strings.

A string, or symbol, is stored in rows as a number. That is enough to test equality, but these tests first have to find
its text. They change nothing, so several threads can run them at once.
"""

from . import automata
from .emit import Label, Value, Vector
from .memory import NO_SYMBOL
from .operands import END, START, SYMBOLS
from .runtime import Kernel
from .tables import Rows
from .text import SLACK


def text_of(code: Kernel, word: Value) -> tuple[Value, Value]:
    """The address of a symbol's text, which holds until the store next grows, and its length."""
    symbols = Rows(code, SYMBOLS.layout, code.arena + code.context.symbols)
    with code.when(symbols.table.count.below_or_equal(word), rare=True):
        code.context.stray = word
        code.finish(NO_SYMBOL)
    at = symbols.at(word)
    start = symbols.get(at, START)
    return code.context.store + start, symbols.get(at, END) - start


def byte_order(code: Kernel, left: Value, right: Value, length: Value) -> Value:
    order = code.call("i32", "memcmp", f"i64 {left}", f"i64 {right}", f"i64 {length}")
    return code.value(f"sext i32 {order} to i64")


def text_order(code: Kernel, left: Value, right: Value) -> Value:
    """Negative, zero or positive. In UTF-8, bytes are in the order of their characters."""
    (one, one_length), (other, other_length) = text_of(code, left), text_of(code, right)
    order = byte_order(code, one, other, code.select(one_length < other_length, one_length, other_length))
    return code.select(order.eq(0), one_length - other_length, order)


def need_match(code: Kernel, automaton: Value, word: Value, fail: Label) -> None:
    """Go on if a symbol's text leads through a table of automata.py to a state that accepts.

    for byte in text: state = rows[state][columns[byte]], and fail at once if that is the dead state
    """
    text, length = text_of(code, word)
    row_size, rows, state = code.load(automaton + 256, 1), automaton + 257, code.cell(automata.START)
    with code.each(text, text + length) as place:
        column = code.load(automaton + code.load(place, 1), 1)
        state.set(code.load(rows + column + state.get() * row_size, 1))
        code.branch_unless(state.get().ne(automata.DEAD), fail)
    code.branch_unless(code.load(rows + state.get() * row_size + automata.ACCEPTS, 1).ne(0), fail)


def need_contains(code: Kernel, part: Value, whole: Value, fail: Label) -> None:
    """Go on if a symbol's text has that of another in it.

    for each run of SLACK places where the part could start:
        places = those that have its first, middle and last byte
        for place in places: if the rest is there too, go on
    """
    (needle, size), (text, length) = text_of(code, part), text_of(code, whole)
    found, starts, cursor = code.label(), length - size + 1, code.cell(0)
    code.branch_unless(size.ne(0), found)
    again = code.place()
    code.branch_unless((start := cursor.get()) < starts, fail)
    cursor.set(start + SLACK)
    candidates = (code.word(1) << code.select(starts - start < SLACK, starts - start, SLACK)) - 1
    for offset in (0, size >> 1, size - 1):
        candidates &= Vector.load(code, text + start + offset, SLACK, width=1).equal(code.load(needle + offset, 1))
    places = code.cell(candidates)
    next_place = code.place()
    code.branch_unless((bits := places.get()).ne(0), again)
    places.set(bits & (bits - 1))
    code.branch_unless(size > 3, found)
    code.branch_unless(byte_order(code, text + start + code.count_bits("cttz", bits), needle, size).eq(0), next_place)
    code.place(found)
