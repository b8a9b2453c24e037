"""Lists the reads, definitions and clobbers of the registers that a pass has touched.

From those, rules/edit/liveness.dl works out liveness, so that the editor can mend flags and live-ins and refuse a
broken read. It follows cells, of which each is a virtual register, or one unit of a physical register in one function.
Only the cells that the edits may have affected are watched, which keeps a small edit cheap.
"""

from __future__ import annotations

import functools
from array import array
from collections.abc import Iterable

from ....engine import kernel
from ...facts import Facts
from ...hashing import Map
from ...index import Index, Selection, virtual
from ...lines import Lines
from ...mir.operands import read_operand
from ...target import Target
from ...tokens import Cache, HeadTrait, Token

UNIT = 1 << 38
"""A unit's cell is like a virtual register, whose code is this plus the unit."""

ROLES = ("", "read", "phi read", "def", "implicit def", "partial def", "first partial def", "clobber")
FLAGS = ("", "killed", "dead")


class AccessRole:
    NONE, READ, PHI_READ, DEF, IMPLICIT_DEF, PARTIAL_DEF, FIRST_PARTIAL_DEF, CLOBBER = range(8)


class WatchScope:
    """Which cells of a function are watched, beside those that its edited instructions name."""

    NO_MORE, ALL_UNITS, ALL = range(3)


def _role(token: Token) -> int:
    if token.kind == "mask":
        return AccessRole.CLOBBER
    if token.kind not in ("physical", "virtual"):
        return AccessRole.NONE
    if "def" not in token.flags:
        return AccessRole.NONE if "undef" in token.flags or "debug-use" in token.flags else AccessRole.READ
    if token.sub_register:
        return AccessRole.FIRST_PARTIAL_DEF if "undef" in token.flags else AccessRole.PARTIAL_DEF
    return AccessRole.IMPLICIT_DEF if "implicit" in token.flags else AccessRole.DEF


def _flag(token: Token) -> int:
    return next((FLAGS.index(flag) for flag in token.flags if flag in FLAGS), 0)


def _preserved(target: Target, mask: str) -> set[int]:
    kind, bracket, listed = mask.rstrip(")").partition("(")
    if not bracket:
        return target.preserved_units(kind.lower()) or set()
    return {unit for name in listed.split(",") for unit in units_of(target, name.strip())}


def reserved_units(target: Target, tokens: Iterable[Token]) -> frozenset[int]:
    """Those of the reserved registers that some operands name, apart from constant ones."""
    registers = (target.register(token.name) for token in tokens if token.kind == "physical")
    return frozenset(
        unit for each in registers if each and each.reserved and not each.is_constant for unit in each.units
    )


def _representatives(target: Target, units: frozenset[int], tokens: Iterable[Token]) -> frozenset[int]:
    """Leaves one of each group of units that no operand tells apart, such as the four of $exec in wave64 code."""
    if not units:
        return units
    names = {token.name for token in tokens if token.kind == "physical"}
    registers = [each for each in map(target.register, names) if each and not units.isdisjoint(each.units)]
    by_owners = {tuple(unit in each.units for each in registers): unit for unit in sorted(units)}
    return frozenset(by_owners.values())


@functools.lru_cache(1 << 16)
def units_of(target: Target, name: str, lanes: int = -1, by_parts: bool = False) -> list[int]:
    """A register that is reserved in every function always has a value, so it has none here.

    With `by_parts`, some lanes stand for all the parts that have any of them, as in LLVM's LivePhysRegs.
    """
    register = target.register(name)
    if not register or register.reserved:
        return []
    units = {unit for unit, own in register.units.items() if own & lanes}
    if by_parts and len(units) < len(register.units):
        parts = (units_of(target, part) for part in register.parts.values())
        units = units.union(*[part for part in parts if not units.isdisjoint(part)])
    return list(units)


class TokenTable:
    """What kernels know of each token. The units of a register mask are those that it preserves, in order.

    An alias is a function, a register, and the part of it that an implicit operand means there. Of the units of
    reserved registers, only the `followed` ones count.
    """

    def __init__(self, facts: Facts, aliases: list[tuple[int, int, int]], followed: frozenset[int]) -> None:
        lines = facts.parts[0].lines
        tokens = list(lines.tokens)
        self.has_alias = array("B", [0]) * len(tokens)
        spelt, meant = array("q"), array("q")
        for whole, part in {alias[1:] for alias in aliases}:
            functions = [alias[0] for alias in aliases if alias[1:] == (whole, part)]
            for number, token in enumerate(lines.tokens):
                if token.value == whole and token.kind == "physical" and "implicit" in token.flags:
                    self.has_alias[number] = True
                    spelt.extend(virtual(function, number) for function in functions)
                    meant.extend([len(tokens)] * len(functions))
                    tokens.append(read_operand(token.text.replace(token.name, facts.register(part))))
        self.aliases = Map.of(spelt, meant)

        described = _descriptions(lines.target, _representatives(lines.target, followed, tokens))
        joined = array("q", b"".join(map(described.__getitem__, tokens)))
        self.role, self.flag, self.register = array("B"), array("B"), array("q")
        self.first_unit, self.units = array("q", [0]), array("q")
        _unpack(self, joined)

    def token(self, lines: Lines, function: int, row: int) -> int:
        """The token that an operand means."""
        token = lines.token[row]
        if self.has_alias[token] and self.aliases.get(virtual(function, token)) != Map.ABSENT:
            return self.aliases.get(virtual(function, token))
        return token


@functools.lru_cache(16)
def _descriptions(target: Target, followed: frozenset[int]) -> Cache[Token, bytes]:
    """For each token its role, its flag, its physical register, how many units it has, and those."""

    def describe(token: Token) -> bytes:
        register, units = 0, []
        if token.kind == "physical":
            register, units = token.value, units_of(target, token.name)
            # Pseudo instructions call $exec and the stack pointer dead where they only stand for a later change.
            if followed and "dead" not in token.flags:
                units = [*units, *(followed & reserved_units(target, [token]))]
        elif token.kind == "mask":
            units = sorted(_preserved(target, token.name) | followed)
        role = AccessRole.NONE if register and not units else _role(token)
        return array("q", [role, _flag(token), register, len(units), *units]).tobytes()

    return Cache(describe)


@kernel
def _unpack(table: TokenTable, words: array[int]) -> None:
    start = 0
    while start < len(words):
        table.role.append(words[start])
        table.flag.append(words[start + 1])
        table.register.append(words[start + 2])
        end = start + 4 + words[start + 3]
        table.units.extend(words[start + 4 : end])
        table.first_unit.append(len(table.units))
        start = end


class WatchedCells:
    """The cells to follow. They are collected first, and `close` then numbers them."""

    def __init__(self, reach: array[int]) -> None:
        self.reach = reach
        self.cells = array("q")
        self.numbers = Map(0)

    def add_named(self, facts: Facts, table: TokenTable, instructions: array[int]) -> None:
        """Those that some instructions name. A call among them may clobber any unit."""
        functions = facts.functions_of("Instr", instructions)
        _add_named(self, facts.index, facts.parts[0].lines, table, instructions, functions)

    def add_reworded(self, facts: Facts, table: TokenTable, instructions: array[int], originals: array[int]) -> None:
        """Those that some instructions access differently than before. `originals` gives each line's first form.

        So an instruction that only loses a kill flag, changes an immediate or commutes its sources adds none.
        """
        functions = facts.functions_of("Instr", instructions)
        _add_reworded(self, facts.index, facts.parts[0].lines, table, instructions, functions, originals)

    def add_within_reach(self, facts: Facts, table: TokenTable) -> None:
        if any(self.reach):
            _add_within_reach(self, facts.index, facts.parts[0].lines, table)

    def close(self) -> None:
        collected, self.cells, self.numbers = self.cells, array("q"), Map(len(self.cells))
        _number_cells(self, collected)

    def add_operand(self, lines: Lines, table: TokenTable, function: int, row: int, wants_virtual: bool) -> None:
        token = table.token(lines, function, row)
        if table.register[token]:
            for position in range(table.first_unit[token], table.first_unit[token + 1]):
                self.cells.append(virtual(function, UNIT + table.units[position]))
        elif wants_virtual and table.role[token] != AccessRole.NONE and table.role[token] != AccessRole.CLOBBER:
            self.cells.append(virtual(function, lines.code[row]))

    def add_edited_operand(self, lines: Lines, table: TokenTable, function: int, row: int) -> None:
        self.add_operand(lines, table, function, row, True)
        if table.role[lines.token[row]] == AccessRole.CLOBBER:
            self.reach[function] = max(self.reach[function], WatchScope.ALL_UNITS)


@kernel
def _add_named(
    watch: WatchedCells, index: Index, lines: Lines, table: TokenTable, instructions: array[int], functions: array[int]
) -> None:
    for number in range(len(instructions)):
        line = index.line(instructions[number])
        function = functions[number]
        for row in range(lines.first_operand[line], lines.first_operand[line + 1]):
            watch.add_edited_operand(lines, table, function, row)


@kernel
def _add_reworded(
    watch: WatchedCells,
    index: Index,
    lines: Lines,
    table: TokenTable,
    instructions: array[int],
    functions: array[int],
    originals: array[int],
) -> None:
    for number in range(len(instructions)):
        line = index.line(instructions[number])
        original = originals[line]
        function = functions[number]
        # A PHI's read also depends on the block beside it, and a debug instruction reads nothing.
        traits = lines.head_traits[lines.head[line]] | lines.head_traits[lines.head[original]]
        is_special = traits & (HeadTrait.PHI | HeadTrait.DEBUG)
        for row in range(lines.first_operand[line], lines.first_operand[line + 1]):
            if is_special or not _has_access(lines, table, original, row, True):
                watch.add_edited_operand(lines, table, function, row)
        for row in range(lines.first_operand[original], lines.first_operand[original + 1]):
            if is_special or not _has_access(lines, table, line, row, False):
                watch.add_edited_operand(lines, table, function, row)


def _has_access(lines: Lines, table: TokenTable, line: int, row: int, with_flag: bool) -> bool:
    """Whether a line has an operand with the register and the role of the one in `row`, and perhaps its flag too."""
    for other in range(lines.first_operand[line], lines.first_operand[line + 1]):
        if _is_same_access(lines, table, row, other):
            flag = table.flag[lines.token[row]]
            if not with_flag or not flag or flag == table.flag[lines.token[other]]:
                return True
    return False


def _is_same_access(lines: Lines, table: TokenTable, row: int, other_row: int) -> bool:
    token = lines.token[row]
    other = lines.token[other_row]
    if table.role[token] == AccessRole.CLOBBER or table.has_alias[token] or table.has_alias[other]:
        return token == other
    if table.role[token] != table.role[other] or table.register[token] != table.register[other]:
        return False
    return table.register[token] != 0 or lines.code[row] == lines.code[other_row]


@kernel
def _add_within_reach(watch: WatchedCells, index: Index, lines: Lines, table: TokenTable) -> None:
    for block in range(len(index.block_function)):
        function = index.block_function[block]
        if watch.reach[function] != WatchScope.NO_MORE:
            for instruction in range(index.first_instruction[block], index.first_instruction[block + 1]):
                line = index.line(instruction)
                for row in range(lines.first_operand[line], lines.first_operand[line + 1]):
                    watch.add_operand(lines, table, function, row, watch.reach[function] == WatchScope.ALL)


@kernel
def _number_cells(watch: WatchedCells, collected: array[int]) -> None:
    for row in range(len(collected)):
        if watch.numbers.get(collected[row]) == Map.ABSENT:
            watch.numbers.put(collected[row], len(watch.cells))
            watch.cells.append(collected[row])


class Accesses:
    """The columns of `access`, of `touch` and of `last_touch`."""

    def __init__(self, facts: Facts, table: TokenTable, watch: WatchedCells) -> None:
        self.instruction, self.cell, self.operand = array("q"), array("q"), array("q")
        self.register, self.role, self.flag = array("q"), array("q"), array("q")
        self.toucher, self.touched, self.block, self.previous = array("q"), array("q"), array("q"), array("q")
        self.last_block, self.last_cell, self.last_toucher = array("q"), array("q"), array("q")

        self.latest = array("q", [-1]) * len(watch.cells)
        """For each cell, the instruction that has last touched it so far."""
        self.is_phi_read = 0
        """Whether the operand that is being scanned is a PHI's input, which touches nothing in the PHI's own block."""
        self.function_units = array("q")
        """The watched units of the function that is being scanned."""
        is_skipped = array("B", [head.opcode == "BUNDLE" for head in facts.heads])
        _scan(self, facts.index, facts.parts[0].lines, table, watch, is_skipped)

    def add(
        self, index: Index, watch: WatchedCells, block: int, instruction: int, cell: int, operand: int, register: int
    ) -> bool:
        """Gives whether the cell is watched. The caller then adds the role and the flag."""
        number = watch.numbers.get(cell)
        if number == Map.ABSENT:
            return False
        self.instruction.append(instruction)
        self.cell.append(cell)
        self.operand.append(operand)
        self.register.append(register)
        latest = self.latest[number]
        if latest != instruction and not self.is_phi_read:
            self.toucher.append(instruction)
            self.touched.append(cell)
            self.block.append(block)
            self.previous.append(latest if latest >= index.first_instruction[block] else -1)
            self.latest[number] = instruction
        return True


@kernel
def _scan(
    found: Accesses, index: Index, lines: Lines, table: TokenTable, watch: WatchedCells, is_skipped: array[int]
) -> None:
    for function in range(len(index.first_block) - 1):
        listed_units = False
        for block in range(index.first_block[function], index.first_block[function + 1]):
            first_touch = len(found.toucher)
            for instruction in range(index.first_instruction[block], index.first_instruction[block + 1]):
                head = index.head[instruction]
                if is_skipped[head] or lines.head_traits[head] & HeadTrait.DEBUG:
                    continue
                line = index.line(instruction)
                for row in range(lines.first_operand[line], lines.first_operand[line + 1]):
                    role = table.role[lines.token[row]]
                    if role == AccessRole.CLOBBER and not listed_units:
                        _list_units(found, watch, function)
                        listed_units = True
                    if role != AccessRole.NONE:
                        _scan_operand(found, index, lines, table, watch, block, instruction, row)
            for touch in range(first_touch, len(found.toucher)):
                if found.latest[watch.numbers.get(found.touched[touch])] == found.toucher[touch]:
                    found.last_block.append(block)
                    found.last_cell.append(found.touched[touch])
                    found.last_toucher.append(found.toucher[touch])


def _list_units(found: Accesses, watch: WatchedCells, function: int) -> None:
    del found.function_units[0:]
    first = virtual(function, UNIT)
    for number in range(len(watch.cells)):
        if first <= watch.cells[number] < first + UNIT:
            found.function_units.append(watch.cells[number] - first)


def _scan_operand(
    found: Accesses,
    index: Index,
    lines: Lines,
    table: TokenTable,
    watch: WatchedCells,
    block: int,
    instruction: int,
    row: int,
) -> None:
    function = index.block_function[block]
    operand = index.first_operand[instruction] + row - lines.first_operand[index.line(instruction)]
    token = table.token(lines, function, row)
    role = table.role[token]
    if role == AccessRole.READ and lines.head_traits[index.head[instruction]] & HeadTrait.PHI:
        role = AccessRole.PHI_READ
    found.is_phi_read = 1 if role == AccessRole.PHI_READ else 0
    if role == AccessRole.CLOBBER:
        for position in range(len(found.function_units)):
            unit = found.function_units[position]
            if not _has_unit(table, token, unit):
                found.add(index, watch, block, instruction, virtual(function, UNIT + unit), operand, 0)
    elif table.register[token]:
        for position in range(table.first_unit[token], table.first_unit[token + 1]):
            cell = virtual(function, UNIT + table.units[position])
            found.add(index, watch, block, instruction, cell, operand, table.register[token])
    else:
        cell = virtual(function, lines.code[row])
        found.add(index, watch, block, instruction, cell, operand, cell)
    while len(found.role) < len(found.cell):
        found.role.append(role)
        found.flag.append(table.flag[token])


def _has_unit(table: TokenTable, token: int, unit: int) -> bool:
    low = table.first_unit[token]
    high = table.first_unit[token + 1]
    while low < high:
        middle = (low + high) >> 1
        if table.units[middle] == unit:
            return True
        if table.units[middle] < unit:
            low = middle + 1
        else:
            high = middle
    return False


@kernel
def find_implicit_definitions(
    index: Index, lines: Lines, table: TokenTable, instructions: array[int], functions: array[int], cells: array[int]
) -> None:
    """The cells that some instructions define implicitly, and do not call dead."""
    for number in range(len(instructions)):
        line = index.line(instructions[number])
        for row in range(lines.first_operand[line], lines.first_operand[line + 1]):
            token = table.token(lines, functions[number], row)
            if table.role[token] == AccessRole.IMPLICIT_DEF and not table.flag[token]:
                for position in range(table.first_unit[token], table.first_unit[token + 1]):
                    cells.append(virtual(functions[number], UNIT + table.units[position]))


def select_within(facts: Facts, instructions: array[int]) -> Selection:
    """All the operands of some instructions."""
    selection = Selection()
    functions = facts.functions_of("Instr", instructions)
    _select_within(facts.index, facts.parts[0].lines, instructions, functions, selection)
    return selection


@kernel
def _select_within(
    index: Index, lines: Lines, instructions: array[int], functions: array[int], selection: Selection
) -> None:
    for number in range(len(instructions)):
        line = index.line(instructions[number])
        first = lines.first_operand[line]
        for row in range(first, lines.first_operand[line + 1]):
            selection.add(index, instructions[number], row - first, row, virtual(functions[number], lines.code[row]))
