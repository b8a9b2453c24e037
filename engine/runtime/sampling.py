"""Measures the planner's statistics on an evaluation's tables, from samples of their rows.

The best order for a rule's joins depends on the data: how many rows a table has, how many distinct values some columns
have, and how uneven those are. To count that exactly would be slow, so `Measured` estimates it for a large table.
tuning.py, deferring.py and repacking.py use it to revise plans while a program runs.
"""

import math
from array import array

from ..codegen import memory
from ..codegen.link import Linker
from ..codegen.memory import HashIndex
from ..plan.copies import sorted_name
from ..plan.statistics import Census, Fixed, Statistics
from .arena import Arena, address

_LEAST_SAMPLE, _GREATEST_SAMPLE = 1 << 11, 1 << 15
_NO_COLUMN = -1


class Measured(Statistics):
    """It remembers what it has measured, so it serves only until the tables next change."""

    measured = True
    values_in_a_range = 20

    def __init__(self, linker: Linker, arena: Arena) -> None:
        self._linker, self._image, self._arena = linker, linker.image, arena
        self._known: dict[tuple[str, Fixed, tuple[int, ...], int], Census] = {}

    def census(self, table: str, fixed: Fixed, columns: tuple[int, ...], coarse: int = _NO_COLUMN) -> Census:
        """The values in a `coarse` column count as one if they would be packed in one word."""
        key = table, fixed, columns, coarse
        if key not in self._known:
            copy = self._linker.copies.by_name.get(table)
            self._known[key] = self._sample(copy.source if copy else table, fixed, columns, coarse)
        return self._known[key]

    def density(self, table: str) -> float:
        layout = self._linker.layouts[table]
        if layout.packed is None:
            return 1
        if table in self._linker.copies.by_name:
            return self.density_if_packed(table, layout.packed)
        return max(1, self.census(table, (), ()).rows / max(1, self._arena.count(table)))

    def density_if_packed(self, table: str, column: int) -> float:
        census = self.census(table, (), tuple(range(len(self._linker.layouts[table].widths))), coarse=column)
        return min(64, max(1, census.rows / census.distinct))

    def is_built(self, table: str, columns: tuple[int, ...], ordered: bool) -> bool:
        arena = self._arena
        if ordered:
            return arena.has(name := sorted_name(table, columns)) and arena.count(name) > 0
        names = (table, f"{table}#plain", f"{table}#mirror")
        found = (self._image.indexes.get((name, columns, False)) for name in names)
        return any(index and index[0] < len(arena) and arena[index[0] + HashIndex.indexed] for index in found)

    def _sample(self, table: str, fixed: Fixed, columns: tuple[int, ...], coarse: int) -> Census:
        (offset, layout, _), stored = self._image.tables[table], self._arena.count(table)
        if not stored or not layout.widths:
            return Census(1, 1)
        if not fixed and not columns and layout.packed is None and not layout.subsumable:
            return Census(stored, 1)
        # Among so many rows, some pairs agree even if each value has only two rows.
        samples = min(_GREATEST_SAMPLE, max(_LEAST_SAMPLE, 8 * math.isqrt(stored)))
        is_whole = stored <= samples and layout.packed is None
        samples = stored if is_whole else min(samples, 16 * stored)
        slots = array("q", bytes(16 << samples.bit_length()))
        packed = _NO_COLUMN if layout.packed is None else layout.packed
        job = array("q", [samples, not is_whole, packed, coarse, layout.subsumable, len(fixed), len(columns)])
        job.extend([address(slots), len(slots) - 1, 0, 0, 0, 0])
        job.extend(word for column, value in fixed for word in (column, self._linker.word(value)))
        job.extend(columns)
        self._arena.run_shared("census", self._arena.address(offset), address(job), 0)
        matches, values, pairs, triples = job[memory.CensusJob.matches // 8 : memory.CensusJob.size // 8]

        rows = max(values, 0.5) * stored / samples
        if is_whole and matches:
            agree = (matches + 2 * pairs) / matches**2
            all_agree = (matches + 6 * pairs + 6 * triples) / matches**3
        elif pairs:
            agree, all_agree = pairs / math.comb(matches, 2), triples / max(1, math.comb(matches, 3))
        else:
            return Census(rows, max(1, rows) if columns else 1)
        is_key = coarse == _NO_COLUMN and any(set(key) <= set(columns) for key in layout.keys)
        return Census(rows, max(1, rows if is_key else min(rows, 1 / agree)), max(1, all_agree / agree**2))
