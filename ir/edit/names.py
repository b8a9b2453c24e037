"""The names of the registers and blocks that a round's actions use, be they existing or new."""

from __future__ import annotations

import functools
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from ..errors import Malformed
from ..facts import CODE_MASK, Facts
from ..index import FUNCTION_SHIFT, find_rows
from ..tokens import Cache
from .keys import Keys, Signature
from .requests import Requests


class Group:
    """The rows of a column of templates that have one signature, with a column for each hole."""

    def __init__(self, rows: list[int], keys: list[tuple[Any, ...]], functions: Sequence[int]) -> None:
        self.rows = rows
        self.signature: Signature = keys[rows[0]][0]
        self.functions = list(map(functions.__getitem__, rows))
        self.holes = list(zip(*map(keys.__getitem__, rows), strict=True))[1:]


def grouped(keys: Keys, codes: Sequence[int], functions: Sequence[int]) -> list[Group]:
    if codes and max(codes) >= 0:
        raise LookupError(max(codes))
    decoded = list(map(keys.rows.__getitem__, codes))
    rows: dict[Signature, list[int]] = defaultdict(list)
    for row, key in enumerate(decoded):
        rows[key[0]].append(row)
    return [Group(some, decoded, functions) for some in rows.values()]


def new_registers(keys: Keys, kind: str, values: Sequence[int], functions: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Those in a column, and in the templates there, each behind its function."""
    if kind == "Reg" and min(values) < 0:
        yield from [(function, value) for function, value in zip(functions, values, strict=True) if value < 0]
    elif kind == "Code" and keys.made["Reg"]:
        for group in grouped(keys, values, functions):
            for hole_kind, hole in zip(group.signature.kinds, group.holes, strict=True):
                yield from new_registers(keys, hole_kind, hole, group.functions)


class Names:
    """Each method spells a column. It raises `Malformed` for something that is not in the function of its row."""

    def __init__(self, requests: Requests, keys: Keys, new: dict[tuple[int, int], str]) -> None:
        """`new` has the name of each new thing, by its function and its key."""
        self.requests, self.keys, self.facts = requests, keys, requests.facts
        self.lines = self.facts.parts[0].lines
        self.new = new
        self._registers = Cache(functools.partial(_register, self.facts), limit=1 << 62)
        self._registers.update(new)

    def registers(self, registers: Sequence[int], functions: Sequence[int]) -> list[str]:
        return list(map(self._registers.__getitem__, zip(functions, registers, strict=True)))

    def blocks(self, blocks: Sequence[int], functions: Sequence[int]) -> list[str]:
        self.requests.require_within("Block", blocks, functions)
        codes, name = self.facts.index.block_code, self.lines.block_name
        pairs = zip(functions, blocks, strict=True)
        return [name(codes[block]) if block >= 0 else self.new[function, block] for function, block in pairs]

    def operand_rows(self, operands: Sequence[int], functions: Sequence[int]) -> array[int]:
        """Where some operands are in the table of lines."""
        numbers, rows = array("q", operands), array("q")
        self.requests.require_within("Operand", numbers, functions)
        find_rows(self.facts.index, self.facts.parts[0], numbers, rows)
        return rows


def _register(facts: Facts, use: tuple[int, int]) -> str:
    function, register = use
    owner = register >> FUNCTION_SHIFT
    if owner == function + 1:
        return facts.parts[0].lines.name(register & CODE_MASK)
    if register < 0:
        raise Malformed("no action in this round makes the new value that this one uses")
    if owner:
        raise Malformed(f"the register {facts.register(register)} belongs to another function")
    return facts.register(register)
