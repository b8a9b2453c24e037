"""Interprets one version of a function on some inputs, and records what can be observed of it.

`mirlog validate` does this for the old version and the new one, and observations.py compares the two records. One
machine serves MIR and LLVM IR. It runs the function in stretches of straight code, keeps each word of a register in a
cell (see linking.py), and takes whatever it reads for the first time from the dice of inputs.py.
"""

from __future__ import annotations

import functools
import random
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import Any

from . import floats, lists
from .endings import DeadEnd, Endless, NoModel, OutOfSteps, UndefinedBehaviour
from .inputs import DICE, Dice, Face, RunInputs
from .linking import LinkedFunction, Stretch, Version
from .listing import ModelParameter
from .memory import ARGUMENTS, GLOBALS, OUTSIDE, Initial, Memory
from .translation import LEAVE, WORD
from .types import TypeKind, Value, ValueType, bounds

_WORD_MASK = (1 << WORD) - 1
_DEEPEST_CALL = 40
_ARGUMENT_SPACING = 1 << 24
_UNSHARED = {"noalias", "byval", "sret", "byref", "readonly", "readnone", "writeonly"}

Event = tuple[str, list[tuple[Any, ...]]]
"""What is observed, and a row for each lane: its number, or None for the whole wave, and then the values."""

Watcher = Callable[["Machine", "Registers", Stretch], None]


class Ending(Enum):
    FINISHED = auto()
    UNDEFINED = auto()
    NO_MODEL = auto()
    CUT_OFF = auto()
    DEAD_END = auto()
    ENDLESS = auto()


_ENDINGS = {
    UndefinedBehaviour: Ending.UNDEFINED,
    NoModel: Ending.NO_MODEL,
    OutOfSteps: Ending.CUT_OFF,
    DeadEnd: Ending.DEAD_END,
    Endless: Ending.ENDLESS,
}


class _Dice(dict[int, int]):
    """The value of each die, worked out when it is first asked for."""

    def __init__(self, value: Callable[[int], int]) -> None:
        self._value = value

    def __missing__(self, position: int) -> int:
        value = self[position] = self._value(position)
        return value


class World:
    """Some inputs, with what both versions work out from them."""

    def __init__(self, inputs: RunInputs) -> None:
        self.inputs, self.memory = inputs, Initial()
        self.registers: dict[str, Any] = {}
        """The registers and parameters that have been read, by name."""
        self.arguments: list[Value] | None = None
        self.promises: list[dict[str, str]] = []
        """Those of the parameters that the arguments were made for, which they keep."""
        self.words, self.truths = _Dice(inputs.word), _Dice(inputs.truth)


class Registers(dict[int, Any]):
    """The cells of one call. A cell that is read before it is set has an input, or else is undefined."""

    def __init__(self, machine: Machine, code: LinkedFunction) -> None:
        self._machine, self.code = machine, code

    def __missing__(self, cell: int) -> Any:
        kind, file, word = self.code.origins[cell]
        machine = self._machine
        if kind == "value":
            return None
        if name := self.code.listing.facts.input_registers.get((file, word * WORD)):
            content = machine.input_register(name, kind, hash((file, word)))
        else:
            content = (
                machine.undefined(WORD) if kind == "scalar" else [machine.undefined(WORD)] * len(machine.all_lanes)
            )
        self[cell] = content
        return content


@functools.lru_cache(4096)
def lanes_of(mask: int) -> tuple[int, ...]:
    return tuple(lane for lane in range(mask.bit_length()) if mask >> lane & 1)


def _in_range(value: Value, text: str, bits: int) -> Value:
    if isinstance(value, tuple):
        return tuple(_in_range(element, text, bits) for element in value)
    start, length = bounds(text, bits)
    return (start + (value - start) % (length or 1)) % (1 << bits)


class Machine:
    """After `run`, it has what could be observed.

    Whatever is undefined has the same bits all through a run, so that two versions that pass it on alike agree. With
    `chaos`, it has other bits each time. That tells which observations depend on it.
    """

    def __init__(self, version: Version, world: World, steps: int, chaos: random.Random | None = None) -> None:
        self.version, self.world, self._chaos = version, world, chaos
        self.types, self.memory = version.globals.types, Memory(self, world.memory)
        self.words, self.truths = world.words, world.truths
        self._allowed = self.steps_left = steps
        self.patience = steps
        """The run is cut off after so many steps without an instruction that it has not executed before."""
        self._depth = self._gives_up_at = 0
        self._filler = (0, -1, world.inputs.salt)[world.inputs.salt % 3] & _WORD_MASK
        self.lanes: Sequence[int] = (0,)
        self.all_lanes = range(1)
        self.watcher: Watcher | None = None
        self.events: list[Event] = []
        self.result: Value = ()
        self.ending, self.cause = Ending.FINISHED, ""
        self.met_undefined = False
        self.is_at_the_end = False
        """Whether the run has ended in an empty last block. A shader goes on from there to its epilog."""
        self.executed: set[Stretch] = set()
        self.reached: set[Stretch] = set()
        """The stretches that were executed with some lane."""

    @property
    def steps(self) -> int:
        return self._allowed - max(0, self.steps_left)

    def run(self, name: str) -> Machine:
        try:
            world, parameters = self.world, self.version.listings[name].parameters
            promises = [parameter.promises for parameter in parameters]
            if world.arguments is None:
                world.arguments, world.promises = self._arguments(parameters), promises
            if promises == world.promises:
                self.result = self._enter(name, world.arguments)
            else:
                self.result = self.call(name, *world.arguments)
        except (UndefinedBehaviour, NoModel, OutOfSteps, DeadEnd, Endless) as ending:
            self.ending, self.cause = _ENDINGS[type(ending)], str(ending)
        return self

    def call(self, name: str, *arguments: Value) -> Value:
        parameters = self.version.listings[name].parameters
        if len(arguments) != len(parameters):
            raise NoModel("a call with other arguments than its callee has")
        return self._enter(name, list(map(self._promised, parameters, arguments)))

    def _enter(self, name: str, arguments: list[Value]) -> Value:
        code = self.version.code(name)
        listing, registers = code.listing, Registers(self, code)
        if self._depth == _DEEPEST_CALL:
            raise OutOfSteps
        registers.update(zip(code.parameter_cells, arguments, strict=True))
        if code.mask_cells:
            self.all_lanes = range(listing.lanes)
            for number, cell in enumerate(code.mask_cells):
                registers[cell] = self.world.inputs.mask >> WORD * number & _WORD_MASK
            self.find_lanes(registers)
        allocas = len(self.memory.stack)
        self._depth += 1
        self._follow(code, registers)
        self._depth -= 1
        self.memory.free_down_to(allocas)
        result, self.result = self.result, ()
        return result

    def _follow(self, code: LinkedFunction, registers: Registers) -> None:
        if not code.listing.blocks:
            return
        for step in code.on_entry:
            step(self, registers)
        block, blocks, edges, facts = code.listing.blocks[0], code.blocks, code.edges, code.listing.facts
        executed, reached, watcher = self.executed, self.reached, self.watcher
        while True:
            target = None
            for stretch in blocks[block] if block in blocks else code.link_block(block):
                self.steps_left -= len(stretch.instructions)
                if stretch not in executed:
                    executed.add(stretch)
                    self._gives_up_at = max(0, self.steps_left - self.patience)
                had_lanes = self.lanes
                for step in stretch.steps:
                    target = step(self, registers)
                if had_lanes or self.lanes:
                    reached.add(stretch)
                if watcher:
                    watcher(self, registers, stretch)
                if target is not None:
                    break
            else:
                target = facts.falls.get(block)
            if target == LEAVE:
                return
            if target is None:
                self.is_at_the_end = block == code.listing.blocks[-1] and not facts.in_block.get(block)
                raise DeadEnd
            if self.steps_left < self._gives_up_at:
                raise OutOfSteps
            edge, block = (block, target), target
            for step in edges[edge] if edge in edges else code.link_edge(edge):
                step(self, registers)

    # What steps call

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise OutOfSteps

    def find_lanes(self, registers: Registers) -> None:
        cells = registers.code.mask_cells
        self.lanes = lanes_of(registers[cells[0]] | (registers[cells[1]] << WORD if len(cells) > 1 else 0))

    def observe(self, what: str, rows: list[tuple[Any, ...]]) -> None:
        self.events.append((what, rows))

    def scribble(self, address: int | None) -> None:
        self.memory.scribble(address, self.world.inputs.found.integer(hash((len(self.events), 2)), 8))

    # What is undefined

    def undefined(self, bits: int) -> int:
        self.met_undefined = True
        mask = (1 << bits) - 1
        if not self._chaos:
            return self._filler * ((1 << -(-bits // WORD) * WORD) // _WORD_MASK) & mask
        likely = Dice([self._chaos.choice(Face.ALL)], [self._chaos.getrandbits(64)], self.world.inputs.found.constants)
        return self._chaos.choice((0, mask, self._chaos.getrandbits(bits), likely.integer(0, bits)))

    def partly_undefined(self, text: str, type: ValueType) -> Value:
        return self.version.globals.constant(text, type, lambda scalar: self.undefined(scalar.bits))

    def frozen(self, type: ValueType, value: Value) -> Value:
        if value is None:
            return type.filled(lambda scalar: self.undefined(scalar.bits))
        return value if type.is_scalar else tuple(map(self.frozen, type.members(), value))

    def some_nan(self, bits: int) -> int:
        return floats.QUIET_NAN[bits] | (self._chaos.getrandbits(bits) if self._chaos else 0)

    def some_offset(self, end: int) -> int:
        return self._chaos.randrange(end) if self._chaos else 0

    # Inputs

    def wide_word(self, key: int, bits: int) -> int:
        words, value = self.words, 0
        for number in range(bits // WORD):
            value = value << WORD | words[(key >> number) % DICE]
        return value

    def unknown_value(self, salt: int, type: ValueType, inputs: Value) -> Value:
        """A function without inputs, such as the index of a work item, is like a parameter."""
        if lists.is_defined(inputs):
            return self.input_value(hash((salt, 0, inputs)), type, is_given=not inputs)
        return self.input_value(hash((salt, self.undefined(WORD), lists.without_poison(inputs))), type)

    def input_value(self, key: int, type: ValueType, is_given: bool = False) -> Value:
        dice = self.world.inputs.given if is_given else self.world.inputs.found
        if type.kind is TypeKind.INTEGER:
            return dice.integer(key, type.bits)
        if type.kind is TypeKind.FLOAT:
            return dice.float(key, type.bits)
        if type.kind is TypeKind.POINTER:
            face, chance = dice.die(key)
            return (
                0 if face == Face.BOUNDARY and chance % 4 == 0 else OUTSIDE + chance % (GLOBALS - OUTSIDE) // 2 & -256
            )
        members = enumerate(type.members())
        return tuple([self.input_value(hash((key, index)), member, is_given) for index, member in members])

    def input_register(self, name: str, kind: str, key: int) -> Any:
        """One vector register in four counts its lanes, as the index of a work item does."""
        if name not in self.world.registers:
            dice, salt = self.world.inputs.given, self.world.inputs.salt
            if kind == "scalar":
                self.world.registers[name] = dice.integer(key, WORD)
            elif hash((key, salt)) % 4:
                self.world.registers[name] = [dice.integer(hash((key, lane)), WORD) for lane in self.all_lanes]
            else:
                self.world.registers[name] = list(self.all_lanes)
        return self.world.registers[name]

    def _arguments(self, parameters: list[ModelParameter]) -> list[Value]:
        """Pointers lead to regions that are far apart, but now and then to the same one if nothing forbids that."""
        arguments: list[Value] = []
        shared: list[int] = []
        for position, (_, name, text, promises) in enumerate(parameters):
            type, chance = self.types[text], hash((self.world.inputs.salt, position))
            is_rare = not promises and chance % 25 == 0
            value = self.input_value(hash((position, 3)), type, is_given=True)
            if type.kind is TypeKind.POINTER and not is_rare:
                value = ARGUMENTS + position % 40 * _ARGUMENT_SPACING + (chance >> 8) % (_ARGUMENT_SPACING // 2) & -4096
                if _UNSHARED.isdisjoint(promises):
                    shared.append(value)
                    value = shared[(chance >> 32) % len(shared)] if (chance >> 48) % 10 < 3 else value
            elif type.kind is TypeKind.POINTER:
                value = 0
            elif "range" in promises:
                value = _in_range(value, promises["range"], type.scalar.bits)
            elif is_rare:
                value = type.filled(lambda _: None)
            self.world.registers[name] = value
            arguments.append(value)
        return arguments

    def _promised(self, parameter: ModelParameter, value: Value) -> Value:
        """A value that breaks its parameter's promise is poison."""
        promises = parameter.promises
        if isinstance(value, int):
            bits = self.types[parameter.type].bits
            start, length = bounds(promises["range"], bits) if "range" in promises else (0, 1 << bits)
            is_null = not value and ("nonnull" in promises or "dereferenceable" in promises)
            if is_null or (value - start) % (1 << bits) >= length or value % int(promises.get("align", 1)):
                value = None
        if ("noundef" in promises or "dereferenceable" in promises) and not lists.is_defined(value):
            raise UndefinedBehaviour(f"gives poison for the noundef parameter {parameter.name}")
        return value


class Repetition:
    """A watcher that notices an endless loop, by Brent's method: it keeps the state at each power of two."""

    def __init__(self) -> None:
        self._seen = 0
        self._kept: tuple[Any, ...] = (None,)

    def __call__(self, machine: Machine, registers: Registers, stretch: Stretch) -> None:
        state = stretch, id(registers), len(machine.events), machine.memory.writes, registers
        if state == self._kept:
            raise Endless
        self._seen += 1
        if self._seen.bit_count() == 1:
            self._frame = registers  # While it lives, no other call can have its id.
            self._kept = *state[:-1], dict(registers)
