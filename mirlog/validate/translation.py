"""Translates the effects of an instruction to a Python function, which the interpreter of `mirlog validate` calls.

The effects are what the rules in rules/validate/ say that the instruction does, such as setting a register or jumping.
They read and write places, such as an operand or a part of one.

The function depends on the effects, and on the shapes of the places that they name, but not on which registers those
are. So few functions are made, and an instruction is one of them with its cells filled in. For a vector add it is:

    def step(p0_0, p1_0, p2_0, m, r):       # m is the machine, and r has the cells of the registers.
        t1 = r[p1_0]
        t2 = r[p2_0]
        t3 = r[p0_0][:]
        for l in m.lanes:
            t4 = t1[l]
            t5 = t2[l]
            t6 = t4 + t5 & 4294967295
            t3[l] = t6
        r[p0_0] = t3

A cell has 32 bits of a scalar register, a list of those for a vector register, or a whole value of LLVM IR. A step
gives the block to go on with, LEAVE, or None for the next step.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from ..engine import Misuse, Variant, suggestion
from . import floats, lists
from .endings import NoModel, UndefinedBehaviour
from .inputs import DICE
from .listing import Effects
from .primitives import BINARY, CONVERSIONS, TERNARY, UNARY, Gives, Primitive, quotient, signed_field

LEAVE = -1
WORD = 32

_PLACES = ("Operand", "Part", "Cells", "Held")
_ORDER = ("Unsupported", "Require", "Observe", "ObserveOnce", "Evaluate", "Set", "SetAllLanes")
"""The effects that go first. The others follow, and `Goto` is last, as the default of a switch."""

_GLOBALS: dict[str, Any] = {
    "floats": floats,
    "lists": lists,
    "math": math,
    "quotient": quotient,
    "signed_field": signed_field,
    "NoModel": NoModel,
    "UndefinedBehaviour": UndefinedBehaviour,
    **{f"value_of_{bits}": decode for bits, decode in floats.VALUE_OF.items()},
    **{f"bits_of_{bits}": encode for bits, encode in floats.BITS_OF.items()},
}


class PlaceLayout(NamedTuple):
    """What a function needs to know of a place. `offset` is within its first cell.

    The kinds are those of a location, but a constant with undef in it is "partly undefined". The `bits` of a value or
    a constant of LLVM IR count its elements.
    """

    kind: str
    offset: int = 0
    bits: int = 0
    is_lane_mask: bool = False

    @property
    def arguments(self) -> int:
        return (self.offset + self.bits + WORD - 1) // WORD if self.kind in ("scalar", "vector") else 1


class _Expression(NamedTuple):
    """`bits` is None for a number that may have any bits, and 0 for a value of LLVM IR, which fits its use."""

    name: str
    bits: int | None
    varies: bool = False
    may_be_poison: bool = False


class _Lanes:
    """The code that is run for each lane, or for each element of a vector."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.known: dict[Variant, _Expression] = {}


def places_of(effects: Effects) -> list[Variant]:
    """The places that some effects name, each once."""

    def walk(term: Any) -> Iterator[Variant]:
        if term.branch in _PLACES:
            yield term
        elif term.branch in ("Jump", "Goto"):
            yield _operand(term.fields[-1])
        for part in term.fields:
            if isinstance(part, Variant):
                yield from walk(part)

    return list(dict.fromkeys(place for effect in effects for place in walk(effect)))


def _operand(index: Any) -> Variant:
    return Variant("Operand", (index,))


def translate(effects: Effects, shapes: Sequence[PlaceLayout]) -> Callable[..., int | None]:
    """`shapes` has one for each of `places_of(effects)`. The function takes their cells or constants first."""
    translator = _Translator(effects, shapes)
    try:
        lines = translator.body()
    except NoModel as missing:
        lines = [f"raise NoModel({str(missing)!r})"]
    parameters = ", ".join([*itertools.chain(*translator.parameters.values()), "m", "r"])
    defined: dict[str, Any] = {}
    exec("\n    ".join([f"def step({parameters}):", *lines, "pass"]), _GLOBALS, defined)
    return defined["step"]  # type: ignore[no-any-return]


def _mask(bits: int) -> int:
    return (1 << bits) - 1


def _primitive(table: dict[str, Primitive], name: str) -> Primitive:
    if name not in table:
        raise Misuse.of("--model", f"no primitive with so many arguments is called '{name}'{suggestion(name, table)}")
    return table[name]


def _expression(primitive: Primitive, bits: int, to: int, names: Sequence[str]) -> str:
    widths = {"bits": bits, "mask": _mask(bits), "sign": 1 << bits >> 1, "to": to, "to_mask": _mask(to)}
    for pattern, width in (("value_of_{bits}", bits), ("bits_of_{bits}", bits), ("bits_of_{to}", to)):
        if pattern in primitive.expression and width not in floats.BITS_OF:
            raise NoModel(f"floats of {width} bits")
    return primitive.expression.format(**widths, **dict(zip("abc", names, strict=False)))


class _Translator:
    """A term `$Name(...)` is translated by the method `_term_name`, and an effect by `_effect_name`."""

    def __init__(self, effects: Effects, shapes: Sequence[PlaceLayout]) -> None:
        self._effects = effects
        self._shapes = dict(zip(places_of(effects), shapes, strict=True))
        self.parameters = {
            place: [f"p{number}_{cell}" for cell in range(shape.arguments)]
            for number, (place, shape) in enumerate(self._shapes.items())
        }
        self._inputs = [each.fields[1] for each in sorted(e for e in effects if e.branch == "Input")]
        self._outside, self._lanes = _Lanes(), None  # type: _Lanes, _Lanes | None
        self._numbers = itertools.count(1)
        self._new_cells: dict[str, str] = {}
        """For each cell that is set, the variable with its new content."""
        self._changes: list[str] = []
        self._exits: list[str] = []

    def body(self) -> list[str]:
        def rank(effect: Variant) -> int:
            return _ORDER.index(effect.branch) if effect.branch in _ORDER else len(_ORDER) + (effect.branch == "Goto")

        for effect in sorted(self._effects, key=rank):
            getattr(self, f"_effect_{effect.branch.lower()}")(*effect.fields)
        stores = [f"r[{cell}] = {name}" for cell, name in self._new_cells.items()]
        return [*self._outside.lines, *stores, *self._changes, *self._exits]

    # Emitting

    def _emit(self, line: str, varies: bool = False) -> None:
        (self._lanes if varies and self._lanes else self._outside).lines.append(line)

    def _let(self, expression: str, varies: bool = False) -> str:
        name = f"t{next(self._numbers)}"
        self._emit(f"{name} = {expression}", varies)
        return name

    def _computed(self, expression: str, bits: int | None, *sources: _Expression) -> _Expression:
        """A value that is poison if any of its sources is."""
        tests = " or ".join(dict.fromkeys(f"{source.name} is None" for source in sources if source.may_be_poison))
        varies = any(source.varies for source in sources)
        name = self._let(f"None if {tests} else ({expression})" if tests else expression, varies)
        return _Expression(name, bits, varies, bool(tests))

    def _called(self, function: str, *arguments: Any) -> _Expression:
        """A value from a function that sees to poison itself. An argument is a term, or Python's text for something."""
        values = [self._term(each) if isinstance(each, Variant) else _Expression(str(each), 0) for each in arguments]
        varies = any(value.varies for value in values)
        return _Expression(
            self._let(f"{function}({', '.join(value.name for value in values)})", varies), 0, varies, True
        )

    @contextmanager
    def _for_lanes(self, lanes: str) -> Iterator[None]:
        """What is the same in all lanes goes ahead of the loop."""
        enclosing, self._lanes = self._lanes, _Lanes()
        lines = self._lanes.lines
        yield
        self._lanes = enclosing
        if lines:
            self._outside.lines += [f"for l in {lanes}:", *(f"    {line}" for line in lines)]

    def _term(self, term: Any) -> _Expression:
        known = (self._lanes or self._outside).known
        if term not in known:
            if term.branch in _PLACES:
                known[term] = self._read(term)
            else:
                known[term] = getattr(self, f"_term_{term.branch.lower()}")(*term.fields)
        return known[term]

    def _narrow(self, term: Variant, bits: int) -> _Expression:
        value = self._term(term)
        if value.bits is not None and value.bits <= bits:
            return value
        if term.branch == "Number":
            return _Expression(f"({int(value.name.strip('()')) & _mask(bits)})", bits)
        return self._computed(f"{value.name} & {_mask(bits)}", bits, value)

    def _in_lane(self, name: str, bits: int) -> _Expression:
        if not self._lanes:
            raise NoModel("a scalar that is computed from a vector")
        return _Expression(name, bits, varies=True)

    # Places

    def _read(self, place: Variant) -> _Expression:
        (kind, offset, bits, _), cells = self._shapes[place], self.parameters[place]
        if kind in ("number", "block"):
            return _Expression(cells[0], None)
        if kind == "undefined":
            return self._term_undefined(bits or WORD)
        if kind not in ("scalar", "vector"):
            whole = {"value": "r[{}]", "constant": "{}", "partly undefined": "{}(m)"}[kind].format(cells[0])
            if self._lanes and bits:
                return _Expression(self._let(f"{self._let(f'{whole} or (None,) * {bits}')}[l]", True), 0, True, True)
            return _Expression(self._let(whole), 0, False, True)
        words = [f"r[{cell}]" if kind == "scalar" else f"{self._let(f'r[{cell}]')}[l]" for cell in cells]
        joined = " | ".join(f"{word} << {WORD * number}" if number else word for number, word in enumerate(words))
        name = self._let(f"({joined}) >> {offset} & {_mask(bits)}" if bits % WORD else joined, kind == "vector")
        return self._in_lane(name, bits) if kind == "vector" else _Expression(name, bits)

    def _effect_set(self, place: Variant, term: Variant, lanes: str = "m.lanes") -> None:
        shape = self._shapes[place]
        if shape.kind == "value":
            self._new_cells[self.parameters[place][0]] = self._term(term).name
        elif shape.kind == "scalar":
            self._write(place, self._narrow(term, shape.bits), "")
        elif shape.kind == "vector":
            with self._for_lanes(lanes):
                self._write(place, self._narrow(term, shape.bits), "[l]")
        if shape.is_lane_mask:
            self._changes.append("m.find_lanes(r)")

    def _effect_setalllanes(self, place: Variant, term: Variant) -> None:
        self._effect_set(place, term, "m.all_lanes")

    def _write(self, place: Variant, value: _Expression, lane: str) -> None:
        (_, offset, bits, _), cells = self._shapes[place], self.parameters[place]
        for number, cell in enumerate(cells):
            if bits % WORD or lane:
                self._new_cells[cell] = target = self._let(f"r[{cell}][:]" if lane else f"r[{cell}]")
            else:
                self._new_cells[cell] = target = f"t{next(self._numbers)}"
            word = value.name if bits <= WORD else f"{value.name} >> {WORD * number} & {_mask(WORD)}"
            if bits < WORD:
                word = f"{target}{lane} & {~(_mask(bits) << offset)} | {word} << {offset}"
            self._emit(f"{target}{lane} = {word}", bool(lane))

    # Bits

    def _term_number(self, value: int) -> _Expression:
        return _Expression(f"({value})", None if value < 0 else max(1, value.bit_length()))

    def _term_undefined(self, bits: int) -> _Expression:
        return _Expression(self._let(f"m.undefined({bits})"), bits)

    def _term_poison(self) -> _Expression:
        return _Expression(self._let("None"), 0, may_be_poison=True)

    def _apply(self, primitive: Primitive, bits: int, to: int, terms: Sequence[Variant]) -> _Expression:
        values = [self._narrow(term, bits) for term in terms]
        expression = _expression(primitive, bits, to, [value.name for value in values])
        result = self._computed(expression, 1 if primitive.gives is Gives.TRUTH else to, *values)
        if primitive.gives is Gives.FLOAT:
            self._emit(f"if {result.name} == {floats.QUIET_NAN[to]}: {result.name} = m.some_nan({to})", result.varies)
        return result

    def _term_unary(self, name: str, bits: int, *terms: Variant) -> _Expression:
        return self._apply(_primitive(UNARY, name), bits, bits, terms)

    def _term_binary(self, name: str, bits: int, *terms: Variant) -> _Expression:
        return self._apply(_primitive(BINARY, name), bits, bits, terms)

    def _term_ternary(self, name: str, bits: int, *terms: Variant) -> _Expression:
        return self._apply(_primitive(TERNARY, name), bits, bits, terms)

    def _term_convert(self, name: str, bits: int, to: int, term: Variant) -> _Expression:
        return self._apply(_primitive(CONVERSIONS, name), bits, to, [term])

    def _term_bits(self, term: Variant, offset: int, count: int) -> _Expression:
        value = self._term(term)
        if not offset and value.bits and value.bits <= count:
            return value
        return self._computed(f"{value.name} >> {offset} & {_mask(count)}", count, value)

    def _term_if(self, *terms: Variant) -> _Expression:
        condition, *sides = map(self._term, terms)
        widths = [side.bits for side in sides]
        bits: int | None
        if None in widths:
            bits = None
        elif 0 in widths:
            bits = 0
        else:
            bits = max(width or 0 for width in widths)
        deciding = condition._replace(varies=condition.varies or any(side.varies for side in sides))
        result = self._computed(f"{sides[0].name} if {condition.name} else {sides[1].name}", bits, deciding)
        return result._replace(may_be_poison=any(each.may_be_poison for each in (condition, *sides)))

    # What has no model

    def _input_values(self) -> list[_Expression]:
        """An immediate that fits a word counts as that word, so that it equals a register that holds it."""
        values = map(self._term, self._inputs)
        word = f"{{0}} & {_mask(WORD)} if {{0}} >= {-(1 << WORD - 1)} and {{0}} < 0 else {{0}}"
        return [self._computed(word.format(each.name), 64, each) if each.bits is None else each for each in values]

    def _key(self, name: str, values: Sequence[_Expression]) -> str:
        salt = int.from_bytes(name.encode(errors="replace"), "little") % (1 << 61) % 1_000_000_007
        return f"hash(({salt}, {''.join(f'{value.name}, ' for value in values)}))"

    def _term_unknown(self, name: str, bits: int) -> _Expression:
        values = self._input_values()
        key = self._key(name, values)
        if bits > WORD:
            return self._computed(f"m.wide_word({key}, {bits})", bits, *values)
        table = self._let("m.truths" if bits == 1 else "m.words")
        return self._computed(f"{table}[{key} % {DICE}]", 1 if bits == 1 else WORD, *values)

    def _term_unknownvalue(self, name: str, type: str) -> _Expression:
        """The result of what is observed depends on when that is, as its inputs may become more defined."""
        is_observed = any(effect.branch == "Observe" for effect in self._effects)
        inputs = "".join(
            f"{each.name}, " for each in ([self._term_history()] if is_observed else map(self._term, self._inputs))
        )
        return self._called("m.unknown_value", self._key(name, []), self._type(type), f"({inputs})")

    def _term_history(self) -> _Expression:
        return _Expression(self._let("len(m.events)"), 64)

    # Lanes

    def _term_lane(self) -> _Expression:
        return self._in_lane("l", 6)

    def _term_ballot(self, condition: Variant) -> _Expression:
        term = Variant("Ballot", (condition,))
        if term not in self._outside.known:
            mask = self._let("0")
            with self._for_lanes("m.lanes"):
                self._emit(f"if {self._term(condition).name}: {mask} |= 1 << l", True)
            self._outside.known[term] = _Expression(mask, 64)
        return self._outside.known[term]

    def _term_inlane(self, term: Variant, lane: Variant) -> _Expression:
        chosen = self._term(lane)
        if chosen.varies:
            raise NoModel("a lane that each lane chooses")
        with self._for_lanes(f"({chosen.name},)"):
            value = self._term(term)
        return value._replace(varies=False)

    # The vectors and aggregates of LLVM IR

    @staticmethod
    def _type(text: str) -> str:
        return f"m.types[{text!r}]"

    def _term_each(self, count: int, term: Variant) -> _Expression:
        if not count:
            return self._term(term)
        elements = self._let("[]")
        with self._for_lanes(f"range({count})"):
            self._emit(f"{elements}.append({self._term(term).name})", True)
        return _Expression(self._let(f"tuple({elements})"), 0)

    def _term_element(self, *terms: Variant) -> _Expression:
        return self._called("lists.element", *terms)

    def _term_withelement(self, *arguments: Any) -> _Expression:
        return self._called("lists.with_element", *arguments)

    def _term_shuffle(self, *arguments: Any) -> _Expression:
        return self._called("lists.shuffled", *arguments)

    def _term_reduce(self, name: str, bits: int, term: Variant) -> _Expression:
        return self._called(
            "lists.reduced", f"lambda a, b: {_expression(_primitive(BINARY, name), bits, bits, 'ab')}", term
        )

    def _term_recast(self, old: str, new: str, term: Variant) -> _Expression:
        return self._called(f"{self._type(new)}.unpacked", f"*{self._type(old)}.packed({self._term(term).name})")

    def _term_freeze(self, type: str, term: Variant) -> _Expression:
        return self._called("m.frozen", self._type(type), term)

    def _term_isdefined(self, term: Variant) -> _Expression:
        return self._called("lists.is_defined", term)

    # The memory and the calls of LLVM IR

    def _term_load(self, type: str, align: int, expected: str, address: Variant) -> _Expression:
        return self._called("m.memory.load", self._type(type), align, repr(expected), address)

    def _term_allocate(self, *arguments: Any) -> _Expression:
        return self._called("m.memory.allocate", *arguments)

    def _term_sameobject(self, *terms: Variant) -> _Expression:
        first, second = map(self._term, terms)
        return self._computed(f"m.memory.in_one_object({first.name}, {second.name})", 1, first, second)

    def _term_pointee(self, term: Variant) -> _Expression:
        return self._called("m.memory.pointee", term)

    def _term_call(self, callee: str) -> _Expression:
        return self._called("m.call", repr(callee), *self._inputs)

    def _change(self, function: str, *arguments: Any) -> None:
        texts = [self._term(each).name if isinstance(each, Variant) else str(each) for each in arguments]
        self._changes.append(f"{function}({', '.join(texts)})")

    def _effect_store(self, type: str, *arguments: Any) -> None:
        self._change("m.memory.store", self._type(type), *arguments)

    def _effect_taggedaccess(self, tag: str, writes: int, type: str, address: Variant) -> None:
        self._change("m.memory.note_tag", repr(tag), writes, self._type(type), address)

    _effect_uncleartag = functools.partialmethod(_change, "m.memory.note_unclear_tag")
    _effect_copybytes = functools.partialmethod(_change, "m.memory.copy")
    _effect_fillbytes = functools.partialmethod(_change, "m.memory.fill")
    _effect_forget = functools.partialmethod(_change, "m.memory.forget")
    _effect_scribble = functools.partialmethod(_change, "m.scribble")

    # Observations

    def _effect_observe(self, what: str) -> None:
        rows = self._let("[]")
        with self._for_lanes("m.lanes") if self._has_lanes() else self._for_one_lane():
            self._emit(f"{rows}.append((l, {''.join(f'{value.name}, ' for value in self._input_values())}))", True)
        self._emit(f"if {rows}: m.observe({what!r}, {rows})")

    def _has_lanes(self) -> bool:
        """The loop over lanes would take the vectors of LLVM IR apart."""
        return all(shape.kind not in ("value", "constant", "partly undefined") for shape in self._shapes.values())

    @contextmanager
    def _for_one_lane(self) -> Iterator[None]:
        self._emit("l = 0")
        yield

    def _effect_observeonce(self, what: str) -> None:
        with self._for_lanes("()"):
            uniform = [value.name for value in self._input_values() if not value.varies]
        self._emit(f"m.observe({what!r}, [(None, {''.join(f'{name}, ' for name in uniform)})])")

    # Control

    def _effect_require(self, condition: Variant, otherwise: str) -> None:
        self._emit(f"if not {self._term(condition).name}: raise UndefinedBehaviour({otherwise!r})")

    def _effect_jump(self, condition: Variant, target: int) -> None:
        self._exits.append(f"if {self._term(condition).name}: return {self.parameters[_operand(target)][0]}")

    def _effect_goto(self, target: int) -> None:
        self._exits.append(f"return {self.parameters[_operand(target)][0]}")

    def _effect_stop(self, condition: Variant) -> None:
        self._exits.insert(0, f"if {self._term(condition).name}: return {LEAVE}")

    def _effect_return(self, term: Variant) -> None:
        self._changes.append(f"m.result = {self._term(term).name}")
        self._exits.append(f"return {LEAVE}")

    def _effect_evaluate(self, term: Variant) -> None:
        self._term(term)

    def _effect_unsupported(self, what: str) -> None:
        raise NoModel(what)

    def _effect_input(self, *_: object) -> None:
        """Other effects read these."""

    def _effect_nothing(self) -> None:
        """This only keeps the default away."""
