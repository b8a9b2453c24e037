"""Writes one LLVM function as text. Every value is an i64, addresses and floats included, or an i1 condition.

This is the IRBuilder of the code generators in this package, and jit.py compiles its text. Python's operators on a
`Value` emit instructions, and the methods of `Code` emit control flow:

    total = code.cell(0)                   total = 0
    with code.each(0, count) as n:         for n in 0..count:
        code.branch_unless(n.ne(7), done)               if not n != 7: goto done
        total.set(total.get() + n)             total += n
    code.place(done)                       done:
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from .operands import Operand

Label = str


def _binary(instruction: str) -> Callable[[Value, Value | int], Value]:
    return lambda left, right: left.code.value(f"{instruction} i64 {left}, {right}")


class Value:
    """Shifts are arithmetic and comparisons signed, unless their name says otherwise."""

    __slots__ = ("code", "text")

    def __init__(self, code: Code, text: str) -> None:
        self.code, self.text = code, text

    def __str__(self) -> str:
        return self.text

    __add__, __sub__, __mul__ = _binary("add"), _binary("sub"), _binary("mul")
    __and__, __or__, __xor__ = _binary("and"), _binary("or"), _binary("xor")
    __lshift__, __rshift__, shift_unsigned = _binary("shl"), _binary("ashr"), _binary("lshr")
    __lt__, __le__, __gt__ = _binary("icmp slt"), _binary("icmp sle"), _binary("icmp sgt")
    eq, ne = _binary("icmp eq"), _binary("icmp ne")
    below, below_or_equal = _binary("icmp ult"), _binary("icmp ule")

    def __invert__(self) -> Value:
        return self ^ -1


Word = Value | int


class Cell:
    """A local variable."""

    def __init__(self, code: Code, initial: Word) -> None:
        self._code, self._slot = code, code.allocate(1)
        self.set(initial)

    def get(self) -> Value:
        return self._code.value(f"load i64, ptr {self._slot}")

    def set(self, value: Word) -> None:
        self._code.do(f"store i64 {value}, ptr {self._slot}")


class Vector:
    """Some integers of one width in bytes, which an instruction handles all at once."""

    def __init__(self, value: Value, lanes: int, width: int) -> None:
        self._code, self._value, self._lanes, self._width = value.code, value, lanes, width
        self._lane = f"i{8 * width}"
        self._type = f"<{lanes} x {self._lane}>"

    @classmethod
    def load(cls, code: Code, address: Value, lanes: int, width: int) -> Vector:
        loaded = code.value(f"load <{lanes} x i{8 * width}>, ptr {code.pointer(address)}, align 1")
        return cls(loaded, lanes, width)

    def _in_every_lane(self, word: Word) -> Value:
        code, type = self._code, self._type
        narrow = code.value(f"trunc i64 {word} to {self._lane}")
        single = code.value(f"insertelement {type} poison, {self._lane} {narrow}, i32 0")
        return code.value(f"shufflevector {type} {single}, {type} poison, <{self._lanes} x i32> zeroinitializer")

    def masked(self, mask: Word) -> Vector:
        result = self._code.value(f"and {self._type} {self._value}, {self._in_every_lane(mask)}")
        return Vector(result, self._lanes, self._width)

    def equal(self, word: Word) -> Value:
        """A bit for each lane that has a value."""
        code, lanes = self._code, self._lanes
        equal = code.value(f"icmp eq {self._type} {self._value}, {self._in_every_lane(word)}")
        bits = code.value(f"bitcast <{lanes} x i1> {equal} to i{lanes}")
        return code.value(f"zext i{lanes} {bits} to i64")


class Code:
    """A function of four words that returns a status, which is 0 if all went well."""

    def __init__(self) -> None:
        self.parameters = [Value(self, f"%p{n}") for n in range(4)]
        self.declarations: dict[str, str] = {}
        self.operands: list[Operand] = []
        """What the linker is to put behind the function's address, if it is a step."""
        self._entry: list[str] = []
        self._lines: list[str] = []
        self._names = 0
        self._open = True

    def text(self, name: str) -> str:
        """A module with this one function."""
        self.finish(0)
        header = f"define i64 @{name}(i64 %p0, i64 %p1, i64 %p2, i64 %p3) nounwind {{"
        return "\n".join([header, *self._entry, *self._lines, "}", *self.declarations.values(), ""])

    # Instructions

    def do(self, instruction: str) -> None:
        self._lines.append(f"  {instruction}")

    def value(self, instruction: str) -> Value:
        self._names += 1
        self._lines.append(f"  %v{self._names} = {instruction}")
        return Value(self, f"%v{self._names}")

    def word(self, number: int) -> Value:
        return Value(self, str(number))

    @contextmanager
    def at_entry(self) -> Iterator[None]:
        lines, self._lines = self._lines, self._entry
        yield
        self._lines = lines

    def allocate(self, words: int) -> Value:
        with self.at_entry():
            return self.value(f"alloca [{words} x i64]")

    def stack(self, words: int) -> Value:
        """The address of some room."""
        slot = self.allocate(words)
        with self.at_entry():
            return self.value(f"ptrtoint ptr {slot} to i64")

    def words(self, values: Sequence[Word]) -> Value:
        """The address of some values."""
        address = self.stack(len(values))
        self.write(address, values)
        return address

    def cell(self, initial: Word) -> Cell:
        return Cell(self, initial)

    def select(self, condition: Value, yes: Word, no: Word) -> Value:
        return self.value(f"select i1 {condition}, i64 {yes}, i64 {no}")

    def count_bits(self, kind: str, word: Value) -> Value:
        """`kind` is ctpop for the ones, or ctlz or cttz for the leading or trailing zeros."""
        is_zero_poison = [] if kind == "ctpop" else ["i1 false"]
        return self.call("i64", f"llvm.{kind}.i64", f"i64 {word}", *is_zero_poison)

    def bit_length(self, word: Value) -> Value:
        return self.word(64) - self.count_bits("ctlz", word)

    def widen(self, condition: Value) -> Value:
        return self.value(f"zext i1 {condition} to i64")

    def pointer(self, address: Value) -> Value:
        return self.value(f"inttoptr i64 {address} to ptr")

    def load(self, address: Value, width: int = 8) -> Value:
        loaded = self.value(f"load i{8 * width}, ptr {self.pointer(address)}, align 1")
        return loaded if width == 8 else self.value(f"zext i{8 * width} {loaded} to i64")

    def store(self, address: Value, value: Word, width: int = 8) -> None:
        narrow = value if width == 8 else self.value(f"trunc i64 {value} to i{8 * width}")
        self.do(f"store i{8 * width} {narrow}, ptr {self.pointer(address)}, align 1")

    def write(self, address: Value, values: Sequence[Word]) -> None:
        for position, value in enumerate(values):
            self.store(address + 8 * position, value)

    def fill_if_empty(self, address: Value, value: Value) -> Value:
        """Store 32 bits where they are still zero, in one atomic step. The result tells whether they were."""
        narrow = self.value(f"trunc i64 {value} to i32")
        outcome = self.value(f"cmpxchg ptr {self.pointer(address)}, i32 0, i32 {narrow} monotonic monotonic")
        return self.value(f"extractvalue {{ i32, i1 }} {outcome}, 1")

    def load_shared(self, address: Value) -> Value:
        """32 bits that another thread may be filling."""
        loaded = self.value(f"load atomic i32, ptr {self.pointer(address)} monotonic, align 4")
        return self.value(f"zext i32 {loaded} to i64")

    def prefetch(self, address: Value) -> None:
        self.call("void", "llvm.prefetch.p0", f"ptr {self.pointer(address)}", "i32 0", "i32 3", "i32 1")

    def call(self, result: str, name: str, *args: str, signature: str = "") -> Value:
        """Call a C function or an intrinsic. Each argument starts with its type."""
        signature = signature or ", ".join(arg.split()[0] for arg in args)
        self.declarations[name] = f"declare {result} @{name}({signature})"
        instruction = f"call {result} ({signature}) @{name}({', '.join(args)})"
        if result != "void":
            return self.value(instruction)
        self.do(instruction)
        return self.word(0)

    def status_of(self, kernel: Value, *args: Word) -> Value:
        """Call another function like this one."""
        words = ", ".join(f"i64 {arg}" for arg in (*args, 0, 0, 0)[:4])
        return self.value(f"call i64 {self.pointer(kernel)}({words})")

    def run(self, kernel: Value, *args: Word) -> None:
        """Call it, and pass on its status if it fails."""
        status = self.status_of(kernel, *args)
        self.fail_if(status.ne(0), status)

    # Control flow

    def label(self) -> Label:
        self._names += 1
        return f"b{self._names}"

    def place(self, label: Label | None = None) -> Label:
        """Start a block, falling into it from the current one."""
        label = label or self.label()
        self.jump(label)
        self._lines.append(f"{label}:")
        self._open = True
        return label

    def _end(self, instruction: str) -> None:
        if self._open:
            self.do(instruction)
        self._open = False

    def jump(self, label: Label) -> None:
        self._end(f"br label %{label}")

    def finish(self, status: Word) -> None:
        self._end(f"ret i64 {status}")

    def branch_unless(self, condition: Value, otherwise: Label, weights: str = "") -> None:
        """Go on if the condition holds, and branch to `otherwise` if it does not."""
        passed = self.label()
        self._end(f"br i1 {condition}, label %{passed}, label %{otherwise}{weights}")
        self.place(passed)

    def fail_if(self, condition: Value, status: Word) -> None:
        with self.when(condition, rare=True):
            self.finish(status)

    @contextmanager
    def when(self, condition: Value, rare: bool = False) -> Iterator[None]:
        after = self.label()
        weights = ', !prof !{!"branch_weights", i32 1, i32 1000}' if rare else ""
        self.branch_unless(condition, after, weights)
        yield
        self.place(after)

    @contextmanager
    def loop(self) -> Iterator[Label]:
        """Repeat until the body goes to the label."""
        again, done = self.place(), self.label()
        yield done
        self.jump(again)
        self.place(done)

    def count(self, start: Word, end: Word, done: Label) -> tuple[Value, Label]:
        """Open a loop from start up to end. Returns the counter, and the label that goes on to its next value."""
        cursor = self.cell(start)
        again = self.place()
        at = cursor.get()
        self.branch_unless(at < end, done)
        cursor.set(at + 1)
        return at, again

    @contextmanager
    def each(self, start: Word, end: Word) -> Iterator[Value]:
        done = self.label()
        at, again = self.count(start, end, done)
        yield at
        self.jump(again)
        self.place(done)
