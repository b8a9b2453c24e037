"""Simulates the memory of LLVM IR for the interpreter of `mirlog validate`. Each byte has a value or is poison.

All address spaces share one range of addresses. Global variables and allocas are objects with bounds, each in slots of
its own with a margin around it. Everything else is outside memory, which has no bounds and is an input.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .endings import NoModel, UndefinedBehaviour
from .types import TypeKind, Value, ValueType, bounds

if TYPE_CHECKING:
    from .machine import Machine

NULL_PAGE, ARGUMENTS, OUTSIDE, GLOBALS, LOCALS, END = 4096, 0x1000_0000, 0x4000_0000, 0x6000_0000, 0x7000_0000, 1 << 31
SLOT, MARGIN = 1 << 16, 1 << 14

BYTE = ValueType(TypeKind.INTEGER, 8, 1, 1)
WORD = ValueType(TypeKind.INTEGER, 32, 4, 4)
_POINTER = ValueType(TypeKind.POINTER, 64, 8, 8)

_MOST_BYTES = 1 << 16
"""For one copy or fill."""
_SHOWN_TO_CALLS = 64
_BYTES_IN_A_STEP = 8

Bytes = dict[int, int | None]


class _Label(str):
    """A text in a value. Its hash chooses inputs, so that must be the same in every process."""

    def __hash__(self) -> int:
        return len(self)


@dataclass
class Object:
    """`initial` gives a variable's first content, where that is known. An alloca has its `own` bytes."""

    name: str
    start: int
    size: int
    is_constant: bool = False
    initial: Callable[[], bytes | None] | None = None
    own: Bytes | None = None


@dataclass
class Initial:
    """What outside memory holds at the start. A byte is chosen when it is first read, by either version of the code."""

    bytes: dict[int, int] = field(default_factory=dict)
    reads: dict[tuple[int, str], Value] = field(default_factory=dict)
    """The values that those bytes were chosen as, by their address and the key of their type."""


class Memory:
    def __init__(self, machine: Machine, initial: Initial) -> None:
        self._machine, self._initial = machine, initial
        self._locals: dict[int, Object] = {}
        self.stack: list[range] = []
        """The slots of each alloca."""
        self._next_slot = LOCALS // SLOT
        self.written: Bytes = {}
        self.stores: list[tuple[int, list[int | None]]] = []
        """The writes to what is not an alloca, in order."""
        self.writes = 0
        self._read: list[range] = []
        self._tagged: set[tuple[str, int, range]] = set()
        """The tag of each access that has one, whether it writes, and its bytes."""
        self._has_unclear_tag = False

    def note_tag(self, tag: str, writes: int, type: ValueType, address: int | None) -> None:
        if address is not None:
            self._tagged.add((tag, writes, range(address, address + type.stored_size)))

    def note_unclear_tag(self) -> None:
        self._has_unclear_tag = True

    def may_break_tags(self) -> bool:
        """Whether a write and another access may have shared a byte, though their `!tbaa` says that they cannot."""
        written_as: dict[int, set[str]] = defaultdict(set)
        for tag, writes, addresses in self._tagged:
            for address in addresses if writes else ():
                written_as[address].add(tag)
        return self._has_unclear_tag or any(
            not tag.startswith(other) and not other.startswith(tag)
            for tag, _, addresses in self._tagged
            for address in addresses
            for other in written_as.get(address, ())
        )

    def has_aliases(self) -> bool:
        """Whether a byte that is no alloca's has been written, and also read or written another time."""
        is_rewritten = sum(len(content) for _, content in self.stores) > len(self.written)
        return is_rewritten or not all(map(self.written.keys().isdisjoint, self._read))

    def _object(self, address: int) -> Object | None:
        slot = address // SLOT
        return self._locals.get(slot) if address >= LOCALS else self._machine.version.globals.object_at(slot)

    def _accessed(self, address: int | None, size: int, align: int, doing: str) -> Object | None:
        if address is None:
            raise UndefinedBehaviour(f"{doing} a poison address")
        if address % align:
            raise UndefinedBehaviour(f"{doing} an address that is not aligned to {align}")
        if address < NULL_PAGE:
            raise UndefinedBehaviour(f"{doing} a null pointer")
        if not GLOBALS <= address < END:
            return None
        found = self._object(address)
        if not found or not found.start <= address <= found.start + found.size - size:
            raise UndefinedBehaviour(f"{doing} an address outside {found.name if found else 'any object'}")
        return found

    def in_one_object(self, first: int, second: int) -> bool:
        if first == second:
            return True
        if found := GLOBALS <= first < END and self._object(first):
            return found.start <= min(first, second) and max(first, second) <= found.start + found.size
        return min(first, second) >= NULL_PAGE

    # Reading

    def load(self, type: ValueType, align: int, expected: str, address: int) -> Value:
        """If this reads an input, `expected` may say what to choose. See `$Load` in rules/validate/machine.dl."""
        size = type.stored_size
        found = self._accessed(address, size, align, "loads from")
        self._read.append(addresses := range(address, address + size))
        if not found and self.written.keys().isdisjoint(addresses):
            if address not in self._initial.bytes:
                self._choose(address, type, expected)
            if (address, type.key) in self._initial.reads:
                return self._initial.reads[address, type.key]
        content: list[Any] = self._bytes(found, address, size, type)
        if None not in content:
            return type.unpacked(int.from_bytes(content, "little"), 0)
        bits = poison = 0
        for byte in reversed(content):
            bits, poison = bits << 8 | (byte or 0), poison << 8 | (255 if byte is None else 0)
        return type.unpacked(bits, poison)

    def _bytes(self, found: Object | None, address: int, size: int, type: ValueType = WORD) -> list[int | None]:
        """What has not been chosen yet becomes a value of the type."""
        addresses = range(address, address + size)
        if found and found.own is not None:
            return [found.own[each] if each in found.own else self._machine.undefined(8) for each in addresses]
        written = self.written
        if found and found.initial and (content := found.initial()) is not None:
            return [written.get(each, content[each - found.start]) for each in addresses]
        initial = self._initial.bytes
        for each in addresses:
            if each not in initial and each not in written:
                self._choose(each - (each - address) % type.stored_size, type)
        return [written[each] if each in written else initial[each] for each in addresses]

    def _choose(self, address: int, type: ValueType, expected: str = "") -> None:
        key = hash((address, 1))
        value = self._machine.input_value(key, type)
        if expected == "addresses":
            pointers = (self._machine.input_value(key + shift, _POINTER) << shift for shift in range(0, type.bits, 64))
            value = type.unpacked(sum(pointers), 0)
        elif expected.startswith("addresses"):
            chosen = int(expected.split()[1])
            value = tuple(
                self._machine.input_value(key + index, _POINTER) % (1 << type.scalar.bits)
                if chosen >> index & 1
                else old
                for index, old in enumerate(value)
            )
        elif expected:
            start, length = bounds(expected, type.bits)
            value = (start + value % length) % (1 << type.bits)
        initial, addresses = self._initial.bytes, range(address, address + type.stored_size)
        content = dict(zip(addresses, type.packed(value)[0].to_bytes(type.stored_size, "little"), strict=True))
        if not initial.keys().isdisjoint(addresses):
            content = {each: initial.get(each, byte) for each, byte in content.items()}
            value = type.unpacked(int.from_bytes(content.values(), "little"), 0)
        initial.update(content)
        self._initial.reads[address, type.key] = value

    def final_byte(self, address: int) -> int | None:
        return self._bytes(self._object(address) if GLOBALS <= address < END else None, address, 1, BYTE)[0]

    def pointee(self, address: int | None) -> Value:
        """A pointer as a callee sees it. The address of an alloca or a constant may change, but not what is there."""
        if address is None or address < NULL_PAGE:
            return address
        self._read.append(range(address, address + WORD.size))
        found = self._object(address) if GLOBALS <= address < END else None
        size = min(_SHOWN_TO_CALLS, found.start + found.size - address) if found and address >= found.start else 0
        if found and found.own is not None:
            return (_Label("an alloca"), tuple(map(found.own.get, range(address, address + min(size, WORD.size)))))
        if found and found.is_constant:
            return (_Label("a constant"), tuple(self._bytes(found, address, size)))
        return (address, tuple(self._bytes(found, address, min(size, WORD.size) if found else 1, BYTE)))

    # Writing

    def store(self, type: ValueType, align: int, address: int, value: Value) -> None:
        size = type.stored_size
        bits, poison = type.packed(value)
        content: list[int | None] = list(bits.to_bytes(size, "little"))
        if poison := poison | type.padding:
            content = [None if poison >> 8 * offset & 255 else byte for offset, byte in enumerate(content)]
        self._write(address, align, content)

    def _write(self, address: Any, align: int, content: list[int | None]) -> None:
        found = self._accessed(address, len(content), align, "stores to")
        if found and found.is_constant:
            raise UndefinedBehaviour(f"stores to the constant {found.name}")
        self.writes += 1
        if found and found.own is not None:
            found.own.update(enumerate(content, address))
        else:
            self.written.update(enumerate(content, address))
            self.stores.append((address, content))

    def _checked_size(self, size: int | None) -> int:
        if size is None:
            raise UndefinedBehaviour("gives a poison size")
        self._machine.spend(size // _BYTES_IN_A_STEP if size <= _MOST_BYTES else 1 << 62)
        return size

    def copy(self, may_overlap: bool, to: int, source: int, size: int | None) -> None:
        if size := self._checked_size(size):
            found = self._accessed(source, size, 1, "copies from")
            self._read.append(range(source, source + size))
            self._write(to, 1, self._bytes(found, source, size))
            if not may_overlap and 0 < abs(to - source) < size:
                raise UndefinedBehaviour("copies between ranges that overlap")

    def fill(self, to: int, byte: int | None, size: int | None) -> None:
        if size := self._checked_size(size):
            self._write(to, 1, [byte] * size)

    def scribble(self, address: int | None, byte: int) -> None:
        """A callee changes the byte that a pointer leads to, if that can be written."""
        if address is None:
            raise NoModel("a callee that is given a poison pointer")
        with suppress(UndefinedBehaviour):
            self._write(address, 1, [byte])

    # Allocas

    def allocate(self, align: int, size: int | None) -> int:
        if size is None:
            raise UndefinedBehaviour("allocates a poison size")
        slots = range(self._next_slot, self._next_slot + (size + 3 * MARGIN) // SLOT + 1)
        if slots.stop > END // SLOT or align > MARGIN:
            raise NoModel("so large a stack")
        self._next_slot = slots.stop
        start = slots.start * SLOT + MARGIN + self._machine.some_offset(MARGIN) // align * align
        self._locals.update(dict.fromkeys(slots, Object("its alloca", start, size, own={})))
        self.stack.append(slots)
        return start

    def free_down_to(self, depth: int) -> None:
        while len(self.stack) > depth:
            for slot in self.stack.pop():
                del self._locals[slot]

    def forget(self, address: int | None) -> None:
        found = self._object(address) if address and LOCALS <= address < END else None
        if found and found.own:
            found.own.clear()
            self.writes += 1
