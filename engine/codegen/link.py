"""Links generated code into a compiled program, and lays out the tables and indexes that the code works on.

strata.py uses this to start a program, and runtime/loaded.py to add each rule when it first runs.

The image is the compiled program, and its arena the memory that every evaluation starts from a copy of. A kernel is a
generated native function, and names no table itself. It asks for operands, and the linker makes a step of it by storing
the kernel's address in the arena, followed by the offsets and constants that it has asked for.
"""

import functools
import importlib
import pickle
import struct
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from ..check.core import Criterion, Literal
from ..diagnostics import Span
from ..plan.copies import Copies, copy_join
from ..plan.joins import Join
from ..plan.layout import Layout, first_name
from ..plan.simplify import Simple
from ..plan.statistics import Statistics
from ..plan.versions import ClauseVersion, versions
from . import jit
from .emit import Code
from .image import Generation, Image, Linked, Mirror, StoredTable, Task
from .memory import BATCH, ONCE, ColumnLayout, Context, HashIndex, ScheduledCall, Table, index_size, key_offsets
from .operands import SCRATCH, Automaton, Constant, Counters, IndexOn, Operand, TableOf
from .shapes import Shaped


class OperatorCall(NamedTuple):
    """The definition of a task that is not a clause. `kind` is the type of the nodes."""

    operator: str
    inputs: tuple[str, ...]
    kind: str
    criteria: tuple[Criterion, ...] = ()


class Linker:
    """All that it knows is in the image, so a later process can go on where this one stops."""

    def __init__(self, image: Image) -> None:
        self.image = image
        self.layouts = {name: stored.layout for name, stored in image.tables.items()}
        self.recipes: list[jit.KernelRecipe] = []
        self.copies = Copies(self.layouts)
        self._kernels: dict[Hashable, tuple[str, list[Operand]]] = {}
        self.drafting = False
        """Whether new steps get code that is quick to compile, rather than quick to run."""
        self._drafts: dict[str, Generation] = {}
        self._versions: dict[int, list[ClauseVersion]] = {}

    @functools.cached_property
    def guesses(self) -> Statistics:
        """The statistics for a rule's first plan."""
        schema = self.image.schema
        symbol_columns = {
            name: {place for place, column in enumerate(columns) if schema.types[column.type].kind == "symbol"}
            for name, columns in schema.columns.items()
        }
        return Statistics(self.layouts, symbol_columns)

    # Tasks

    def definition(self, task: Task) -> Simple | OperatorCall:
        definition: Simple | OperatorCall = pickle.loads(task.definition)
        return definition

    def versions(self, task: Task) -> list[ClauseVersion]:
        """An operator has none."""
        if task.number not in self._versions:
            clause, own = self.definition(task), self.image.strata[task.stratum].relations
            atoms = clause.body if isinstance(clause, Simple) else ()
            members = {atom.name for atom in atoms if first_name(atom.name) in own}
            found = versions(clause, members, self.layouts, self.copies) if isinstance(clause, Simple) else []
            self._versions[task.number] = found
        return self._versions[task.number]

    def plan(self, task: Task, version: int, join: Join | None, counting: bool) -> Linked:
        """Without a `join`, the task gets its first plan, which knows nothing of the data."""
        if clauses := self.versions(task):
            return self.join(join or clauses[version].plan(self.layouts, self.guesses), counting=counting)
        call = self.definition(task)
        assert isinstance(call, OperatorCall)
        if call.operator == "union_find":
            layouts = self.layouts[call.inputs[0]], self.layouts[task.head]
            return self._operator(task, "equivalence.union_find_kernel", *layouts, links=call.inputs[0])
        if call.operator == "frontier":  # It ends each round, and so must also run before the first.
            linked = self._operator(task, "frontier.frontier_kernel", self.layouts[task.head], *call.criteria)
            return linked._replace(preparations=[linked.step])
        return self._graph_operator(task, call)

    def join(self, join: Join, limited: bool = False, counting: bool = False) -> Linked:
        """A `limited` join stops after one batch of rows."""
        shaped = Shaped(self.copies.redirect(join), self.layouts, f"#{len(self.image.arena)}")
        kernel, asked = self.kernel("rules.join_kernel", shaped.shape, limited, counting, may_draft=True)
        operands = list(map(shaped.operand, asked))
        preparations: list[int] = []
        updates: list[int] = []
        mirrors: list[str] = []
        for table in (operand for operand in operands if isinstance(operand, TableOf)):
            copy = self.copies.by_name.get(table.name)
            if table.name == join.head.name or not copy:
                self.table(table, writable=table.name == join.head.name or table.name.startswith("#"))
            elif copy.is_mirror:
                mirrors.append(self._mirror(table, join.span))
            else:
                preparations += self._copy(table, join.span)
        for index in (operand for operand in operands if isinstance(operand, IndexOn)):
            (preparations if index.finished else updates).extend(self._index(index, join.span)[1])
        words = [self._operand(operand, join.span) for operand in operands]
        scratch = [operand.name for operand in operands if isinstance(operand, TableOf) and SCRATCH in operand.name]
        counters = [word for word, operand in zip(words, operands, strict=True) if isinstance(operand, Counters)]
        own = (table.name for table in operands if isinstance(table, TableOf) and "#" in table.name)
        step = self.step(kernel, words, join.span, [join.head.name, *own])
        return Linked(step, preparations, updates, mirrors, scratch, sum(counters))

    def export(self, relation: str, span: Span) -> tuple[int, str]:
        arity = len(self.layouts[relation].widths)
        name = f"#export{arity}"
        self.layouts[name] = Layout.of_words(arity)
        return self.join(copy_join(relation, arity, name, span, "range")).step, name

    def _operator(self, task: Task, generator: str, *args: Hashable, links: str = "") -> Linked:
        """The kernel's tables are named by what follows the name of its result, except for its `links`."""
        kernel, asked = self.kernel(generator, *args, may_draft=True)
        words, scratch = [], []
        for operand in asked:
            if isinstance(operand, TableOf) and operand.name == "#links":
                operand = operand._replace(name=links)
            elif isinstance(operand, TableOf):
                scratch += [task.head + operand.name] if operand.name else []
                operand = operand._replace(name=task.head + operand.name)
                self.table(operand, writable=True)
            words.append(self._operand(operand, task.span))
        return Linked(self.step(kernel, words, task.span, [task.head, *scratch]), [], [], [], scratch, 0)

    def _graph_operator(self, task: Task, call: OperatorCall) -> Linked:
        from .graphs import ARCS

        name, span, edges, roots = task.head, task.span, call.inputs[0], call.inputs[-1]
        search = self._operator(task, "graphs.graph_kernel", call.operator, self.layouts[name], call.kind)
        arcs, arity = name + ARCS.name, len(self.layouts[edges].widths)
        blank = (0,) * (len(ARCS.layout.widths) - 4)
        copies = [
            copy_join(edges, arity, arcs, span, "all", ("X0", "X1", "X2" if arity == 3 else 0, 0, *blank)),
            copy_join(roots, len(self.layouts[roots].widths), arcs, span, "all", ("X0", "X0", 0, 1, *blank)),
        ]
        return search._replace(preparations=[self.join(join).step for join in copies])

    # Kernels and steps

    def kernel(self, generator: str, *args: Hashable, may_draft: bool = False) -> tuple[str, list[Operand]]:
        """The name and the operands of what `module.function` generates. A known kernel needs no import of that."""
        optimized = not (may_draft and self.drafting)
        key = generator, args, optimized
        if key not in self._kernels:
            recipe = jit.KernelRecipe(_LazyGenerator(generator), *args)
            compiled = jit.compiled(recipe, optimized)
            self.recipes.append(recipe)
            self.image.objects[compiled.name] = compiled.code
            self._kernels[key] = compiled.name, compiled.operands
            if compiled.name != recipe.name:
                self._drafts[compiled.name] = generator, args
        return self._kernels[key]

    def _fill_slot(self, slot: int, kernel: str) -> None:
        """A later entry for a slot overrides an earlier one."""
        self.image.kernel_slots.append((slot, kernel))
        if kernel in self._drafts:
            self.image.drafts[slot] = self._drafts[kernel]

    def optimize(self, step: int) -> None:
        """Replace the drafts that a step runs."""
        for slot in self.image.drafts_of.pop(step):
            if slot in self.image.drafts:
                generator, args = self.image.drafts.pop(slot)
                self._fill_slot(slot, self.kernel(generator, *args)[0])

    def allocate(self, size: int) -> int:
        self.image.arena.frombytes(bytes(size))
        return 8 * len(self.image.arena) - size

    def step(self, kernel: str, operands: list[int], span: Span, tables: Iterable[str] = ()) -> int:
        """It may insert into the `tables`."""
        image, offset = self.image, self.allocate(ScheduledCall.size)
        image.arena.extend(operands)
        image.spans[offset] = span
        self._fill_slot(offset + ScheduledCall.kernel, kernel)
        slots = [offset + ScheduledCall.kernel, *(image.tables[name].offset + Table.insert for name in tables)]
        if drafts := [slot for slot in slots if slot in image.drafts]:
            image.drafts_of[offset] = drafts
        return offset

    def advance(self, table: str, span: Span) -> int:
        return self.step(self.image.shared["advance"], [self.image.tables[table].offset], span)

    def _once(self, step: int) -> int:
        self.image.arena[(step + ScheduledCall.state) // 8] = ONCE
        return step

    def word(self, value: Literal) -> int:
        if isinstance(value, str):
            return self.image.symbols[value]
        return int(struct.unpack("q", struct.pack("d", value))[0]) if isinstance(value, float) else value

    def _operand(self, operand: Operand, span: Span) -> int:
        match operand:
            case TableOf():
                return self.table(operand).offset
            case IndexOn():
                return self._index(operand, span)[0]
            case Constant(value):
                return self.word(value)
            case Automaton(pattern):
                return self._automaton(pattern)
            case Counters(size):
                return self.allocate(8 * size)
        return self.image.host_calls.setdefault(operand, len(self.image.host_calls))

    def _automaton(self, pattern: str) -> int:
        from .automata import automaton

        if pattern not in self.image.automata:
            table = automaton(pattern)
            assert table
            self.image.automata[pattern] = 8 * len(self.image.arena)
            self.image.arena.frombytes(table + bytes(-len(table) % 8))
        return self.image.automata[pattern]

    # Tables

    def table(self, table: TableOf, writable: bool = False) -> StoredTable:
        image = self.image
        if table.name not in image.tables:
            self._add_table(*table)
        stored = image.tables[table.name]
        if writable and table.name not in image.writable:
            kernel, _ = self.kernel("insertion.insert_kernel", table.layout, may_draft=True)
            self._fill_slot(stored.offset + Table.insert, kernel)
            image.writable.add(table.name)
        return stored

    def _add_table(self, name: str, layout: Layout) -> None:
        image, (*keys, size) = self.image, key_offsets(layout)
        offset = self.allocate(size)
        image.arena[(offset + Table.fields) // 8] = len(layout.fields)
        image.arena[(offset + Table.inputs) // 8] = layout.inputs
        for field, width in enumerate(layout.fields):
            mask = offset + Table.size + field * ColumnLayout.size + ColumnLayout.mask
            image.arena[mask // 8] = -1 if width == 8 else (1 << 8 * width) - 1
        image.tables[name], self.layouts[name] = StoredTable(offset, layout, []), layout
        if name in self.copies.by_name:
            image.sources[name] = self.copies.by_name[name].source
        blocks = [Table.rows, Table.dirty, Table.delta, Table.places, *(key + HashIndex.slots for key in keys)]
        self.add_blocks(name, [offset + block for block in blocks])
        if layout.inputs > image.buffer_columns:
            image.buffer_columns = max(layout.inputs, 2 * image.buffer_columns, 8)
            image.arena[Context.buffer // 8] = self.allocate(8 * BATCH * image.buffer_columns)

    def add_blocks(self, table: str, blocks: list[int]) -> None:
        """They are freed with the table, and with the one that it is a copy of."""
        self.image.blocks.extend(blocks)
        self.image.tables[table].blocks.extend(blocks)
        if table in self.image.sources:
            self.image.tables[self.image.sources[table]].blocks.extend(blocks)

    def _index(self, index: IndexOn, span: Span) -> tuple[int, list[int]]:
        """The index's offset, and the steps that prepare it."""
        key, indexes = (index.table.name, index.columns, index.finished), self.image.indexes
        if key not in indexes:
            table = self.table(index.table)
            if index.finished:
                offset, steps = self._index(index._replace(finished=False), span)
                cluster = self.step(self.image.shared["cluster"], [table.offset, offset], span)
                indexes[key] = offset, [*steps, self._once(cluster)]
            else:
                offset = self.allocate(index_size(index.columns))
                self.add_blocks(
                    index.table.name, [offset + block for block in (HashIndex.slots, HashIndex.chain, HashIndex.copy)]
                )
                kernel, _ = self.kernel("tables.index_kernel", table.layout, index.columns, may_draft=True)
                indexes[key] = offset, [self.step(kernel, [table.offset, offset], span)]
        return indexes[key]

    def _copy(self, table: TableOf, span: Span) -> list[int]:
        if table.name not in self.image.copies:
            copy = self.copies.by_name[table.name]
            steps = [self._copy_step(table, "all", span)]
            if copy.sorted_by:
                kernel, _ = self.kernel("sorting.sort_kernel")
                steps.append(self.step(kernel, [self.table(table).offset, copy.sorted_by], span))
            self.image.copies[table.name] = list(map(self._once, steps))
        return self.image.copies[table.name]

    def _mirror(self, table: TableOf, span: Span) -> str:
        if table.name not in self.image.mirrors:
            update, seed = self._copy_step(table, "delta", span), self._copy_step(table, "seen", span)
            advance = self.advance(table.name, span)
            self.image.mirrors[table.name] = Mirror([update, advance], [seed, advance, advance])
        return table.name

    def _copy_step(self, table: TableOf, window: str, span: Span) -> int:
        source, columns, _, _ = self.copies.by_name[table.name]
        return self.join(copy_join(source, len(columns), table.name, span, window, [f"X{n}" for n in columns])).step


class _LazyGenerator:
    """A function of this package, which is imported only if it is called."""

    def __init__(self, name: str) -> None:
        self.__qualname__ = name

    def __call__(self, *args: object) -> Code:
        module, _, function = self.__qualname__.partition(".")
        generate: Callable[..., Code] = getattr(importlib.import_module(f".{module}", __package__), function)
        return generate(*args)
