"""The input relations that come from the target's table, for just the opcodes and registers that are in use."""

import functools
from collections.abc import Collection, Iterable, Iterator, Sequence

from ..engine import Error, Span
from .facts import RELATIONS, Columns, Facts, Rows, by_rows
from .ll.facts import IRFacts
from .model import Function, Token, signed
from .target import Opcode, Register, Target, name_code
from .vocabulary import Vocabulary

UNIT_SHIFT = 32


class AllFacts(IRFacts):
    """`mentioned` has the physical registers and opcodes that rules name. They are described even if unused.

    `properties` has those of opcodes that rules ask about, or is None if that may be any.
    """

    def __init__(
        self,
        functions: list[Function],
        vocabulary: Vocabulary,
        mentioned: Iterable[str],
        properties: Collection[str] | None = None,
    ) -> None:
        super().__init__(functions, vocabulary)
        self._mentioned, self._properties = mentioned, properties

    def __call__(self, relation: str) -> Columns:
        return RELATIONS[relation](self)

    def _opcodes_in(self, number: int) -> list[str]:
        return self.opcodes[slice(*self.function_starts[number : number + 2])]

    @functools.cached_property
    def _targets(self) -> list[Target]:
        return list(dict.fromkeys(function.target for function in self.functions))

    def _of(self, target: Target) -> Facts:
        """The facts of one target's functions."""
        return (
            self if len(self._targets) == 1 else Facts([f for f in self.functions if f.target is target], Vocabulary())
        )

    # Opcodes

    def _opcodes(self, properties: Collection[str] | None) -> dict[tuple[str, int, str], Opcode]:
        """By CPU, scheduling model and name."""
        found: dict[tuple[Target, str, int], dict[str, Opcode]] = {}
        for number, function in enumerate(self.functions):
            target, (cpu, model, _) = function.target, function.subtarget
            if (known := found.get((target, cpu, model))) is None:
                quoted = (name for name in self._mentioned if name[0] != "$" and target.opcode(name))
                known = found[target, cpu, model] = {name: function.describe(name) for name in quoted}
            for name in [name for name in dict.fromkeys(self._opcodes_in(number)) if name not in known]:
                known[name] = function.describe(name, properties)
        return {(cpu, model, name): each for (_, cpu, model), known in found.items() for name, each in known.items()}

    @by_rows
    def opcode_property(self) -> Rows:
        described = self._opcodes(self._properties)
        return ((name, flag) for (_, _, name), opcode in described.items() for flag in sorted(opcode.properties))

    @by_rows
    def opcode_timing(self) -> Rows:
        timed = (
            (cpu, name, opcode.timings[model])
            for (cpu, model, name), opcode in self._opcodes(None).items()
            if 0 <= model < len(opcode.timings)
        )
        return ((cpu, name, *timing) for cpu, name, timing in timed if timing)

    @by_rows
    def scheduled_cpu(self) -> Rows:
        return ((function.subtarget.cpu,) for function in self.functions if function.subtarget.model >= 0)

    # Registers

    def _describe(self, names: Iterable[str], target: Target) -> Iterator[tuple[int, str, Register, int]]:
        """Each register's code, name and description, and what to add to its units to keep targets apart."""
        offset = self._targets.index(target) << UNIT_SHIFT
        for name in names:
            if register := target.register(name):
                yield name_code(name), name, register, offset
            elif name not in self._mentioned:
                raise self._unknown("register", name, target)

    def _unknown(self, what: str, name: str, target: Target) -> Error:
        functions = [function for function in self.functions if function.target is target]
        pieces = ((f, block, n, piece) for f in functions for block in f.blocks for n, piece in enumerate(block.pieces))
        places = (f.place(block, n, name) for f, block, n, piece in pieces if name in piece.text)
        return Error.at(next(places, Span(functions[0].file)), functions[0].unknown(what, name))

    def _tokens(self, target: Target, kind: str) -> Sequence[Token]:
        return self._of(target).tokens(kind)

    @functools.cached_property
    def _registers(self) -> list[tuple[int, str, Register, int]]:
        names = {
            target: [*self._mentioned, *(t.name for t in self._tokens(target, "physical"))] for target in self._targets
        }
        return [row for target, used in names.items() for row in self._describe(dict.fromkeys(used), target)]

    @functools.cached_property
    def _related(self) -> list[tuple[int, str, Register, int]]:
        """Those registers, the live-ins, and all their sub-registers."""
        found = []
        for target in self._targets:
            used = [*self._mentioned, *(token.name for token in self._tokens(target, "physical"))]
            level = dict.fromkeys([*used, *(entry.name for entry in dict.fromkeys(self._of(target).live_ins[1]))])
            seen = set(level)
            while level:
                found += (described := list(self._describe(level, target)))
                level = {
                    part: None for _, _, whole, _ in described for part in whole.parts.values() if part not in seen
                }
                seen.update(level)
        return found

    @by_rows
    def physical(self) -> Rows:
        return ((code, name, register.bank, register.bits) for code, name, register, _ in self._registers)

    @by_rows
    def unit(self) -> Rows:
        return ((code, offset + unit) for code, _, register, offset in self._registers for unit in register.units)

    @by_rows
    def register_name(self) -> Rows:
        return ((code, name) for code, name, _, _ in self._related)

    @by_rows
    def reserved(self) -> Rows:
        return ((code,) for code, _, register, _ in self._related if register.reserved)

    @by_rows
    def unit_lanes(self) -> Rows:
        units = ((code, offset, register.units) for code, _, register, offset in self._related)
        return ((code, offset + unit, signed(lanes)) for code, offset, each in units for unit, lanes in each.items())

    @by_rows
    def sub_register(self) -> Rows:
        parts = ((code, register.parts) for code, _, register, _ in self._related)
        return ((code, index, name_code(part)) for code, each in parts for index, part in each.items())

    @by_rows
    def super_register(self) -> Rows:
        named = (
            (code, self._targets[offset >> UNIT_SHIFT].wholes.get(name, ()))
            for code, name, _, offset in self._registers
        )
        return ((code, index, name_code(whole)) for code, wholes in named for index, whole in wholes)

    @by_rows
    def token_mask(self) -> Rows:
        return ((token.id,) for token in self.tokens("mask"))

    @by_rows
    def token_preserves(self) -> Rows:
        for offset, target in enumerate(self._targets):
            for token in self._tokens(target, "mask"):
                kind, bracket, listed = token.name.rstrip(")").partition("(")
                names = [name.strip() for name in listed.split(",") if name.strip()]
                custom = {unit for _, _, register, _ in self._describe(names, target) for unit in register.units}
                if (units := custom if bracket else target.preserved_units(kind.lower())) is None:
                    raise self._unknown("register mask", token.name, target)
                yield from ((token.id, (offset << UNIT_SHIFT) + unit) for unit in sorted(units))

    @by_rows
    def register_class_info(self) -> Rows:
        return ((name, *info) for target in self._targets for name, info in target.register_classes.items())
