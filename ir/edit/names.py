"""Turns the numbers by which rules know registers and blocks into their names in the text, such as `%5` and `%bb.2`.

The editor needs those names to write an edit, in MIR and in LLVM IR alike. A register or a block that a rule has just
made gets the name that naming.py has chosen. Each method of `Spellings` takes a whole column, which is a list of values
from many matches of a rule.

Many of the values fill a template, which is the code in backquotes that a rule writes, with a hole such as `{R}` for
each variable. `grouped` collects the uses that have the same signature, that is the same text and the same types of
values, so that templates.py can fill each hole for all of them at once.
"""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from ..errors import Malformed
from ..facts import CODE_MASK
from ..index import FUNCTION_SHIFT, find_rows
from ..lines import NAMED
from ..tokens import Cache
from .keys import Keys, KeySignature
from .requests import Requests


class Group:
    """The rows of a column of templates that have one signature, with a column for each hole."""

    def __init__(self, runs: list[slice], keys: list[tuple[Any, ...]], functions: Sequence[int]) -> None:
        self.runs = runs
        """Where those rows are in the column."""
        self.functions = list(chain.from_iterable(functions[run] for run in runs))
        signatures, *self.holes = zip(*chain.from_iterable(keys[run] for run in runs), strict=True)
        self.signature: KeySignature = signatures[0]

    def __len__(self) -> int:
        return len(self.functions)


def grouped(keys: Keys, codes: Sequence[int], functions: Sequence[int]) -> list[Group]:
    if codes and max(codes) >= 0:
        raise LookupError(max(codes))
    decoded = list(map(keys.rows.__getitem__, codes))
    runs: dict[KeySignature, list[slice]] = defaultdict(list)
    end = 0
    for signature, members in groupby(decoded, itemgetter(0)):
        start, end = end, end + len(list(members))
        runs[signature].append(slice(start, end))
    return [Group(some, decoded, functions) for some in runs.values()]


def new_registers(keys: Keys, kind: str, values: Sequence[int], functions: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Those in a column, and in the templates there, each behind its function."""
    if kind == "Reg" and min(values) < 0:
        yield from [(function, value) for function, value in zip(functions, values, strict=True) if value < 0]
    elif kind == "Code" and keys.made["Reg"]:
        for group in grouped(keys, values, functions):
            for hole_kind, hole in zip(group.signature.kinds, group.holes, strict=True):
                yield from new_registers(keys, hole_kind, hole, group.functions)


class Spellings:
    """Each method spells a column. It raises `Malformed` for something that is not in the function of its row."""

    def __init__(self, requests: Requests, keys: Keys, new: dict[tuple[int, int], str]) -> None:
        """`new` has the name of each new thing, by its function and its key."""
        self.requests, self.keys, self.facts = requests, keys, requests.facts
        self.lines = self.facts.parts[0].lines
        self.new = new
        self._physical_names = Cache(self.facts.register)

    def registers(self, registers: Sequence[int], functions: Sequence[int]) -> list[str]:
        names, new = self.lines.names(), self.new
        spelt = []
        for use in zip(functions, registers, strict=True):
            function, register = use
            if register >> FUNCTION_SHIFT == function + 1:
                code = register & CODE_MASK
                spelt.append(f"%{code}" if code < NAMED else names[code - NAMED])
            else:
                spelt.append(new.get(use) or self._physical(register))
        return spelt

    def _physical(self, register: int) -> str:
        if register < 0:
            raise Malformed("no action in this round makes the new value that this one uses")
        if register >> FUNCTION_SHIFT:
            raise Malformed(f"the register {self.facts.register(register)} belongs to another function")
        return self._physical_names[register]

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
