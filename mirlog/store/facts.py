"""Runs rules on the files in a database of `mirlog db`, for queries and for the tables that derived.py fills.

Rules know functions, blocks and instructions by number, and each file is stored with numbers of its own. Here they are
numbered just as if the files had all been read together, so the answers are the same as on the files themselves.
"""

from __future__ import annotations

import bisect
import functools
import itertools
import sqlite3
from array import array
from collections import ChainMap
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from typing import Any

from ..api import PLACES, Names, mentioned, supplier
from ..engine import Facts, Functor, Limits, Program, Relations, Span, kernel
from ..ir import (
    FUNCTION_SHIFT,
    NAMED,
    OF_TARGET,
    UNIT_SHIFT,
    Columns,
    Function,
    Inputs,
    NamedRegisters,
    Subtarget,
    codes_named,
    describes_registers,
    empty_function,
    physical_name,
    refuse_namesakes,
    target_named,
    virtual,
)
from . import records
from .cache import Extract, column_types, unpack
from .records import StoredFile
from .selection import Need, is_table, needs

_TOKEN_BITS = 32
"""Each file numbers its own tokens, so its position goes in the bits above these."""

# The columns of `#Function`, `#Block` and `#Instr`, which cache.py describes.
_FIRST_MEMBER, _LINE, _NAME = range(3)


class _Part:
    """One file's relations: from the cache if this mirlog has written them there, and else from the source."""

    def __init__(self, connection: sqlite3.Connection, file: StoredFile) -> None:
        self._connection = connection
        self.file = file
        self.sizes = file.sizes if file.is_current else self._extract.sizes
        self.has_functions = self.sizes[0] > 0
        self.names = functools.cache(lambda kind: self.columns(f"#{kind}"))

    @functools.cached_property
    def _extract(self) -> Extract:
        return Extract(records.module(self._connection, self.file))

    def columns(self, relation: str) -> Columns:
        select = "SELECT data FROM cache WHERE file_id = ? AND relation = ?"
        if self.file.is_current and (row := self._connection.execute(select, (self.file.id, relation)).fetchone()):
            return unpack(records.unpacked(row[0], self.file))
        return self._extract.columns(relation)

    @functools.cached_property
    def registers(self) -> dict[int, str]:
        return dict(zip(*self.names("Reg"), strict=True))

    @functools.cached_property
    def named_registers(self) -> NamedRegisters:
        codes = [code for _, code in zip(*self.columns("token_physical"), strict=True)]
        return NamedRegisters(self.file.path, self.names("targets")[0][0], codes)


class StoredFacts(Names):
    def __init__(self, connection: sqlite3.Connection, files: Iterable[StoredFile]) -> None:
        self._all_parts = [_Part(connection, file) for file in files]
        self._parts = [part for part in self._all_parts if part.has_functions]
        self._firsts: dict[str, list[int]] = {}
        for level, kind in enumerate(PLACES):
            self._firsts[kind] = [0, *itertools.accumulate(part.sizes[level] for part in self._parts)]

    def evaluate(
        self, program: Program, functors: Mapping[str, Functor], limits: Limits, facts: Facts | None = None
    ) -> Relations:
        alternatives = needs(program.request) or [[]]

        def may_answer(number: int) -> bool:
            return any(all(self._meets(number, need) for need in alternative) for alternative in alternatives)

        chosen = set(filter(may_answer, range(len(self._parts))))
        from_ir = functools.partial(self._relation, mentioned(program), chosen)
        return program.evaluate(supplier(program, from_ir, self, facts), functors, limits)

    # Relations

    @functools.cached_property
    def _targets(self) -> list[Function]:
        """An empty function for each target and CPU. With those, the tables can describe what the rules name."""
        described = dict.fromkeys(row for part in self._parts for row in zip(*part.names("targets"), strict=True))
        return [empty_function(target_named(name), Subtarget(cpu, model, ())) for name, cpu, model in described]

    def _meets(self, number: int, need: Need) -> bool:
        part = self._parts[number]
        if need.relation == "@":
            functions = [name.replace('"', "") for name in part.names("Function")[_NAME]]
            return any(text.replace('"', "").startswith(tuple(functions)) for text in need.texts)
        columns = part.columns(need.relation)  # A relation without rows may have no columns either.
        return need.column < len(columns) and not need.texts.isdisjoint(columns[need.column])

    def _relation(self, named: Collection[str], chosen: Container[int], relation: str) -> Columns:
        """Only the `chosen` files give rows about their contents. The target's tables are those for all the files."""
        if relation in OF_TARGET:
            return Inputs(self._targets)(relation)
        if describes_registers(relation) and len({function.target for function in self._targets}) > 1:
            refuse_namesakes(part.named_registers for part in self._parts)
        kinds = column_types()[relation]
        joined: list[Any] = [[] if kind in ("symbol", "Global") else array("q") for kind in kinds]
        if is_table(kinds):
            # A file without functions has globals and types, and nothing that is numbered.
            for part in (part for part in self._all_parts if not part.has_functions):
                for whole, values in zip(joined, part.columns(relation), strict=False):
                    whole.extend(values)
        if named and is_table(kinds):
            for whole, values in zip(joined, Inputs(self._targets, named)(relation), strict=False):
                whole.extend(values)
        for number, part in enumerate(self._parts):
            columns = part.columns(relation) if number in chosen or is_table(kinds) else ()
            for whole, kind, values in zip(joined, kinds, columns, strict=False):
                whole.extend(self._shifted(number, kind, values))
        return joined

    def _shifted(self, number: int, kind: str, values: Sequence[Any]) -> Iterable[Any]:
        """Turn a file's own numbers into those that hold among all the files."""
        if kind == "Reg":
            shift = self._firsts["Function"][number] << FUNCTION_SHIFT
            return [value + shift if value >> FUNCTION_SHIFT else value for value in values]
        offset = self._firsts[kind][number] if kind in PLACES else 0
        if kind == "Token":
            offset = number << _TOKEN_BITS
        if kind == "Unit":
            architectures = list(dict.fromkeys(function.target.name for function in self._targets))
            offset = architectures.index(self._parts[number].names("targets")[0][0]) << UNIT_SHIFT
        if not offset:
            return values
        shifted = array("q", values)
        _add_to_each(shifted, offset)
        return shifted

    # Names

    def _find(self, kind: str, value: int) -> tuple[int, int]:
        """The position of the file that something is in, and its number there."""
        firsts = self._firsts[kind]
        if not 0 <= value < firsts[-1]:
            raise LookupError(value)
        number = bisect.bisect(firsts, value) - 1
        return number, value - firsts[number]

    def _parent(self, kind: str, value: int) -> tuple[str, int, int]:
        """What a block, an instruction or an operand is in, and its position there."""
        number, own = self._find(kind, value)
        above = PLACES[PLACES.index(kind) - 1]
        firsts = self._parts[number].names(above)[_FIRST_MEMBER]
        parent = bisect.bisect(firsts, own) - 1
        return above, parent + self._firsts[above][number], own - firsts[parent]

    def stored_id(self, kind: str, value: int) -> tuple[int, int]:
        """The id of its file, and its own id in the table of its kind."""
        number, own = self._find(kind, value)
        file = self._parts[number].file
        return file.id, file.first_ids[PLACES.index(kind)] + own

    def spell(self, kind: str, value: int) -> str:
        if kind == "Reg":
            return self._register(value)
        if kind in ("Instr", "Operand"):
            above, parent, position = self._parent(kind, value)
            return f"{self.spell(above, parent)}:{position}"
        number, own = self._find(kind, value)
        name = str(self._parts[number].names(kind)[_NAME][own])
        if kind == "Function":
            return name
        _, function, _ = self._parent(kind, value)
        return f"{self.spell('Function', function)}:{name}"

    def _register(self, register: int) -> str:
        owner, code = divmod(register, 1 << FUNCTION_SHIFT)
        if owner:
            part = self._parts[self._find("Function", owner - 1)[0]]
            return f"%{code}" if code < NAMED else str(part.names("names")[0][code - NAMED])
        return physical_name(code) or ChainMap(*(part.registers for part in self._parts))[code]

    def registers_named(self, name: str) -> list[int]:
        found = []
        for number, part in enumerate(self._parts):
            functions = range(*self._firsts["Function"][number : number + 2])
            found += [virtual(each, code) for code in codes_named(name, part.names("names")[0]) for each in functions]
        return found

    def locate(self, kind: str, value: int) -> Span:
        if kind == "Operand":
            kind, value, _ = self._parent(kind, value)
        number, own = self._find(kind, value)
        part = self._parts[number]
        return Span(part.file.path, part.names(kind)[_LINE][own])

    def members(self, kind: str, parent: int) -> range:
        if kind == "Function":
            return range(self._firsts[kind][-1])
        above = PLACES[PLACES.index(kind) - 1]
        number, own = self._find(above, parent)
        firsts = self._parts[number].names(above)[_FIRST_MEMBER]
        offset = self._firsts[kind][number]
        return range(offset + firsts[own], offset + firsts[own + 1])


@kernel
def _add_to_each(values: array[int], offset: int) -> None:
    for row in range(len(values)):
        values[row] += offset
