"""Compares the functions of MIR that a pass has left with those that it was given, to find what it has broken.

This module finds the instructions that were written, changed, moved or erased, and the registers that they touch. The
rules in rules/edit judge those, and may ask the same of the old functions, so that a pass is not blamed for a fault in
its input. A new fault becomes an error, which names the guilty rule if that is known.
"""

from __future__ import annotations

import functools
from array import array
from collections.abc import Callable, Iterable
from itertools import accumulate, chain, compress

from ....engine import Coded, Error, gather, kernel
from ...facts import CODE_MASK
from ...hashing import Map, has_absent
from ...index import Index, Selection, counting, select_definitions, virtual
from ...mir import header, quotes
from ...relations import Columns, Inputs
from ...relations.code import live_ins
from ...tokens import Token, signed
from ..evaluation import EditEvaluation, as_columns
from ..finishing import Finishing
from ..history import NOBODY, History
from ..requests import refusal
from .accesses import (
    FLAGS,
    ROLES,
    UNIT,
    Accesses,
    TokenTable,
    WatchedCells,
    WatchScope,
    find_implicit_definitions,
    reserved_units,
    select_within,
    units_of,
)
from .written import Written

_FATES = ("written", "reworded", "moved", "erased")

_COMPARED = ("definition", "reading", "unset_listing", "missing_listing", "false_flag", "source", "flaw")
"""The input `former_X` of the rules is their output `own_X` on the functions as they were before the pass."""


class Fate:
    WRITTEN, REWORDED, MOVED, ERASED = range(4)


class Edited:
    """The instructions of one side that the pass has touched, and what has become of each."""

    def __init__(self) -> None:
        self.instruction, self.fate = array("q"), array("q")

    def add(self, instruction: int, fate: int) -> None:
        self.instruction.append(instruction)
        self.fate.append(fate)

    def having(self, *fates: int) -> array[int]:
        """The instructions with one of these fates."""
        return array("q", compress(self.instruction, map(fates.__contains__, self.fate)))


class Review:
    """The former functions are evaluated only if a rule asks about them, which it does once it has found something."""

    def __init__(self, finishing: Finishing, history: History) -> None:
        self._rules, self._finishing, self._history = finishing.rules, finishing, history
        self._new, self._old = finishing.inputs, finishing.former_inputs
        self._lines = self._new.parts[0].lines
        self._former: EditEvaluation | None = None

        history.catch_up()
        self._new_edits, self._old_edits = Edited(), Edited()
        fates = array("b", [NOBODY]) * len(self._lines)
        _find_edits(history, self._new.index, self._old.index, fates, self._new_edits, self._old_edits)

        finishing.suppliers |= self._suppliers(self._new, self._new_edits)
        finishing.suppliers |= {f"former_{name}": functools.partial(self._formerly, name) for name in _COMPARED}
        finishing.suppliers |= {
            "new_block": self._new_blocks,
            "relisted_cell": lambda: [self._relisted_cells()],
            "anchor_cell": self._anchor_cells,
            "lost_a_member": self._bundles_with_losses,
            "may_be_lost": self._implicit_definitions,
            "was_renamable": self._renamable,
            "erased_lanes": self._erased_lanes,
            "erased_instr": self._erased,
            "spelt_definition": self._spelt_definitions,
        }

    def __enter__(self) -> Review:
        return self

    def __exit__(self, *_: object) -> None:
        if self._former:
            self._former.__exit__()

    def watch_registers(self) -> None:
        """Choose the cells to follow. This comes before any rule about registers."""
        reach = array("B", [WatchScope.NO_MORE]) * len(self._new.functions)
        for relation, extent in (("has_new_block", WatchScope.ALL_UNITS), ("rerouted", WatchScope.ALL)):
            for function in self._finishing.values(relation):
                reach[function] = extent
        self._table = TokenTable(self._new, self._finishing.rows("aliased"), self._reserved_units())
        self._watch = WatchedCells(reach)
        self._watch.add_named(self._new, self._table, self._new_edits.having(Fate.WRITTEN, Fate.MOVED))
        self._watch.add_named(self._old, self._table, self._old_edits.having(Fate.WRITTEN, Fate.MOVED, Fate.ERASED))
        self._watch.add_reworded(self._new, self._table, self._new_edits.having(Fate.REWORDED), self._history.identity)
        self._watch.add_within_reach(self._new, self._table)
        self._watch.cells += self._relisted_cells()
        if any(reach):
            _add_listed(self._watch, self._new.index, *self._listings(self._new, only_watched=False)[:2])
        self._watch.close()

    def _reserved_units(self) -> frozenset[int]:
        """Those that a moved instruction names, or that an erased one defines beside its results."""
        lines, tokens = self._lines, list[Token]()
        for fate in (Fate.MOVED, Fate.ERASED):
            instructions = self._old_edits.having(fate)
            if fate == Fate.ERASED:
                own = gather(self._old.index.line_at, gather(self._old.index.position, instructions))
                instructions = array("q", compress(instructions, gather(lines.result_count, own)))
            named = map(lines.tokens.__getitem__, set(gather(lines.token, select_within(self._old, instructions).row)))
            tokens += (token for token in named if fate == Fate.MOVED or token.flags == ("implicit", "def"))
        return reserved_units(lines.target, tokens)

    def faults(self) -> list[tuple[int, int, int, str]]:
        """The rows of `unsound`."""
        self._further_rules = self._finishing.values("further_rules")
        self._intruders = self._finishing.rows("intruder")
        return self._finishing.rows("unsound")

    def refuse_unsound(self, culprit: str) -> None:
        """Raises an error for the first instruction that the pass has made unsound."""
        if not (faults := self.faults()):
            return
        instruction, suspect, register, message = min(faults)
        facts, history = self._new, self._history
        cause = message.replace("{register}", facts.register(register) if register else "")
        place = facts.place("Instr", instruction)
        blamed = history.culprit(suspect) or history.culprit(history.identity[facts.index.line(instruction)])
        error = refusal(*blamed, place, cause) if blamed else Error.at(place, f"after {culprit}, {cause}")
        if suspect >= 0 and (other := facts.function("Instr", instruction).place_of(suspect)).line != place.line:
            (diagnostic,) = error.diagnostics
            error = Error.at(place, diagnostic.message, (other, "the edit is here"), *diagnostic.notes)
        raise error

    # What both sides are given

    def _suppliers(self, inputs: Inputs, edits: Edited) -> dict[str, Callable[[], Columns]]:
        found = functools.cache(lambda: Accesses(inputs, self._table, self._watch))

        def access() -> Columns:
            each = found()
            roles, flags = Coded(ROLES, each.role), Coded(FLAGS, each.flag)
            return each.instruction, each.cell, each.operand, each.register, roles, flags

        written = Written(inputs, edits.having(Fate.WRITTEN, Fate.REWORDED, Fate.MOVED)).suppliers()
        return written | {
            "further_flaw": lambda: self._further_flaws(inputs, written),
            "edited": lambda: (edits.instruction, Coded(_FATES, edits.fate)),
            "identity": lambda: (counting(0, inputs.count("Instr"), "q"), self._identities(inputs)),
            "access": access,
            "touch": lambda: (found().toucher, found().touched, found().block, found().previous),
            "last_touch": lambda: (found().last_block, found().last_cell, found().last_toucher),
            "listing": functools.partial(self._watched_listings, inputs),
            "edited_opcode": self._edited_opcodes,
            "used_opcode": lambda: [[head.opcode for head in self._lines.heads]],
            "claims": functools.partial(_claims, inputs),
        }

    def _further_flaws(self, inputs: Inputs, written: dict[str, Callable[[], Columns]]) -> Columns:
        suppliers, rows = self._finishing.suppliers if inputs is self._new else written, []
        for name in self._further_rules:
            with EditEvaluation(self._rules.other(f"verify/{name}"), inputs, suppliers) as further:
                rows += further.rows("flaw")
        return as_columns(rows)

    def _identities(self, inputs: Inputs) -> array[int]:
        return gather(self._history.identity, gather(inputs.index.line_at, inputs.index.position))

    def _edited_opcodes(self) -> Columns:
        heads = set(gather(self._new.index.head, self._new_edits.instruction))
        heads.update(gather(self._old.index.head, self._old_edits.instruction))
        return [[self._lines.heads[head].opcode for head in heads]]

    def _listings(self, inputs: Inputs, only_watched: bool) -> tuple[array[int], array[int], array[int]]:
        """A block, a cell and a register for each unit of each live-in.

        Where new blocks may take live-ins over, lanes count by whole parts, so that those blocks get LLVM's lists.
        """
        ((blocks, positions, distinct),) = live_ins(inputs)
        target = self._lines.target
        units = [units_of(target, each.name, each.lanes, by_parts) for each in distinct for by_parts in (False, True)]
        if only_watched and not any(self._watch.reach):
            watched = {(cell & CODE_MASK) - UNIT for cell in self._watch.cells}
            units = [[] if watched.isdisjoint(some) else some for some in units]
        firsts, joined = array("q", accumulate(map(len, units), initial=0)), array("q", chain.from_iterable(units))
        owners, cells, entries = array("q"), array("q"), array("q")
        _spread_units(inputs.index, self._watch, blocks, positions, firsts, joined, owners, cells, entries)
        return owners, cells, gather(array("q", [entry.code for entry in distinct]), entries)

    def _watched_listings(self, inputs: Inputs) -> Columns:
        columns, rows = self._listings(inputs, only_watched=True), array("q")
        _find_watched(self._watch, columns[1], rows)
        return [gather(column, rows) for column in columns]

    # What only the new side is given

    def _formerly(self, name: str) -> Columns:
        if not self._former:
            self._former = EditEvaluation(self._rules, self._old, self._suppliers(self._old, self._old_edits))
        return self._former.columns(f"own_{name}")

    def _new_blocks(self) -> Columns:
        known = self._old.blocks_by_key.look_up(self._new.index.block_key)
        return [[block for block, old in enumerate(known) if old == Map.ABSENT]] if has_absent(known) else []

    def _cells(self, units: Iterable[tuple[int, int]]) -> array[int]:
        """Each unit comes behind the scope of its function."""
        numbers = {function.scope: number for number, function in enumerate(self._new.functions)}
        return array("q", [virtual(numbers[scope], UNIT + unit) for scope, unit in units if scope in numbers])

    def _relisted_cells(self) -> array[int]:
        target = self._lines.target
        return self._cells((scope, unit) for scope, name in self._history.relisted for unit in units_of(target, name))

    def _anchor_cells(self) -> Columns:
        lines, units = self._lines, list[tuple[int, int]]()
        for scope, line in self._history.anchors:
            tokens = (lines.tokens[lines.token[row]] for row in lines.operands(line))
            defined = reserved_units(lines.target, [token for token in tokens if "def" in token.flags])
            units += [(scope, unit) for unit in defined]
        return [self._cells(units)]

    def _erased(self) -> Columns:
        return [[self._old.index.line(instruction) for instruction in self._old_edits.having(Fate.ERASED)]]

    def _erased_lanes(self) -> Columns:
        lines, old, defined = self._lines, self._old, Selection()
        select_definitions(old.index, old.parts[0], self._old_edits.having(Fate.ERASED), defined)
        rows = []
        for instruction, register, token in zip(
            defined.instruction, defined.key, gather(lines.token, defined.row), strict=True
        ):
            if (part := lines.tokens[token].sub_register) and (place := lines.target.sub_register_indices.get(part)):
                rows.append((old.index.line(instruction), register, signed(place[2])))
        return as_columns(rows)

    def _renamable(self) -> Columns:
        operands, lines = select_within(self._old, self._old_edits.instruction), self._lines
        functions = self._old.functions_of("Instr", operands.instruction)
        pairs = set(zip(functions, gather(lines.token, operands.row), strict=True))
        tokens = ((function, lines.tokens[token]) for function, token in pairs)
        return as_columns([(function, token.value) for function, token in tokens if "renamable" in token.flags])

    def _bundles_with_losses(self) -> Columns:
        index = self._old.index
        if not index.bundle_member:
            return []
        headers = set(Map.of(index.bundle_member, index.bundle_head).look_up(self._old_edits.instruction))
        return [[index.line(header) for header in headers - {Map.ABSENT}]]

    def _implicit_definitions(self) -> Columns:
        instructions, cells = self._old_edits.instruction, array("q")
        functions = self._old.functions_of("Instr", instructions)
        find_implicit_definitions(self._old.index, self._lines, self._table, instructions, functions, cells)
        return [cells]

    def _spelt_definitions(self) -> Columns:
        """The implicit definitions that templates name without `dead`. One that is a hole may be any register."""
        rows = []
        for instruction, register in self._intruders:
            template = self._history.template[self._new.index.line(instruction)]
            opcode, names = self._new.head(instruction).opcode, (self._new.register(register), "")
            for quoted in quotes.parse_quoted(self._history.templates[template]) if template != NOBODY else ():
                defined = (each for each in quoted.implicit if "def" in each.flags and "dead" not in each.flags)
                is_same = quoted.opcodes[0] == opcode or "{" in quoted.opcodes[0]
                if is_same and any(each.hole or each.text in names for each in defined):
                    rows.append((instruction, register))
        return as_columns(rows)


def _claims(inputs: Inputs) -> Columns:
    names = ("tracksRegLiveness", "isSSA", "noPhis", "tiedOpsRewritten")
    functions = enumerate(inputs.functions)
    return as_columns([(n, name) for n, each in functions for name in names if header.is_true(each.around, name)])


@kernel
def _find_edits(history: History, new: Index, old: Index, fates: array[int], now: Edited, before: Edited) -> None:
    """`fates` is by identity. An instruction that is still there and has not been touched gets a negative one."""
    untouched = NOBODY - 1
    for instruction in range(len(new.position)):
        line = new.line(instruction)
        identity = history.identity[line]
        fate = untouched
        if history.template[line] != NOBODY or identity >= history.first_line:
            fate = Fate.WRITTEN
        elif history.has_moved[identity]:
            fate = Fate.MOVED
        elif line >= history.first_line:
            fate = Fate.REWORDED
        fates[identity] = fate
        if fate != untouched:
            now.add(instruction, fate)
    for instruction in range(len(old.position)):
        fate = fates[old.line(instruction)]
        if fate != untouched:
            before.add(instruction, Fate.ERASED if fate == NOBODY else fate)


@kernel
def _spread_units(
    index: Index,
    watch: WatchedCells,
    blocks: array[int],
    positions: array[int],
    firsts: array[int],
    units: array[int],
    owners: array[int],
    cells: array[int],
    entries: array[int],
) -> None:
    for row in range(len(blocks)):
        variant = 2 * positions[row]
        if watch.reach[index.block_function[blocks[row]]] != WatchScope.NO_MORE:
            variant += 1
        for unit in range(firsts[variant], firsts[variant + 1]):
            owners.append(blocks[row])
            cells.append(virtual(index.block_function[blocks[row]], UNIT + units[unit]))
            entries.append(positions[row])


@kernel
def _add_listed(watch: WatchedCells, index: Index, blocks: array[int], cells: array[int]) -> None:
    for row in range(len(blocks)):
        if watch.reach[index.block_function[blocks[row]]] != WatchScope.NO_MORE:
            watch.cells.append(cells[row])


@kernel
def _find_watched(watch: WatchedCells, cells: array[int], rows: array[int]) -> None:
    for row in range(len(cells)):
        if watch.numbers.get(cells[row]) != Map.ABSENT:
            rows.append(row)
