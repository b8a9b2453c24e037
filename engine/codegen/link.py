"""Lays out the arena for a plan, and collects the kernels that it needs."""

import struct
from array import array
from collections.abc import Callable, Hashable

from ..check.core import Checked, Literal, Relation
from ..diagnostics import Diagnostic, Span
from ..plan.copies import copy
from ..plan.joins import Join
from ..plan.layout import Layout
from ..plan.stages import Planner, Stage, Work
from . import graphs, insertion, jit, runtime, symbols, tables, text
from .emit import Code
from .image import Image, Origin, Stored, Stratum, Task
from .memory import BATCH, Column, Context, Index, Table, index_size, key_offsets
from .operands import CATCH_UP, POLL, SYMBOLS, Constant, HostCall, IndexOn, Operand, TableOf, records_of
from .rules import join_kernel
from .shapes import Shaped

_SHARED = {
    "adopt": symbols.adopt_kernel,
    "advance": insertion.advance_kernel,
    "cat": symbols.cat_kernel,
    "cluster": tables.cluster_kernel,
    "decimal": symbols.decimal_kernel,
    "drive": runtime.drive,
    "lines": symbols.lines_kernel,
    "load": insertion.load_kernel,
    "poll": runtime.poll,
    "release": runtime.release,
    "reshape": insertion.reshape_kernel,
    "resize": runtime.resize,
    "split": text.split_kernel,
    "strlen": symbols.strlen_kernel,
    "substr": symbols.substr_kernel,
    "write": text.write_kernel,
}
_IN_CONTEXT = ("resize", "reshape", "poll", "cat", "substr", "strlen", "decimal")


class Linker:
    def __init__(self, program: Checked) -> None:
        self.kernels: dict[jit.Recipe, str] = {}
        self._names: dict[Hashable, str] = {}
        self._compiled: dict[str, jit.Compiled] = {}
        self._program = program
        self._planner = Planner(program)
        self._layouts = self._planner.plan.layouts
        self._arena = array("q", bytes(Context.size))
        self._shared = {job: self._kernel(generate) for job, generate in _SHARED.items()}
        self._slots = {getattr(Context, job): self._shared[job] for job in _IN_CONTEXT}
        self._symbols: dict[str, int] = {}
        self._host_calls = {HostCall("poll", "", 0, ""): POLL, HostCall("catch up", "", 0, ""): CATCH_UP}
        self._tables: dict[str, Stored] = {}
        self._indexes: dict[IndexOn, tuple[int, list[int]]] = {}
        self._spans: dict[int, Span] = {}
        self._strata = [self._stratum(stage) for stage in self._planner.plan.stages]
        relations = {relation.name: relation for stratum in program.strata for relation in stratum}
        self._exports = {name: self._export(relations[name]) for name in program.goals}
        self._record_tables(relations)
        self._arena[Context.symbols // 8] = self._table(SYMBOLS).offset
        self._table(SYMBOLS).blocks.append(Context.store)

    def image(self, warnings: tuple[Diagnostic, ...]) -> Image:
        self._arena[Context.buffer // 8] = 8 * len(self._arena)
        return Image(
            self._program.schema,
            self._program.goals,
            warnings,
            {name: compiled.code for name, compiled in self._compiled.items()},
            self._arena,
            BATCH * max((stored.layout.inputs for stored in self._tables.values()), default=0),
            self._slots,
            self._shared,
            list(self._symbols),
            list(self._host_calls),
            self._tables,
            self._strata,
            self._exports,
            self._spans,
        )

    def _kernel(self, generate: Callable[..., Code], *args: Hashable) -> str:
        if not (name := self._names.get((generate, args))):
            recipe = jit.Recipe(generate, *args)
            name = self._names[generate, args] = self.kernels[recipe] = recipe.name
            self._compiled[name] = jit.compiled(recipe)
        return name

    def _allocate(self, size: int) -> int:
        self._arena.frombytes(bytes(size))
        return 8 * len(self._arena) - size

    def _step(self, kernel: str, operands: list[int], span: Span) -> int:
        offset = self._allocate(8)
        self._arena.extend(operands)
        self._slots[offset], self._spans[offset] = kernel, span
        return offset

    def _table(self, table: TableOf) -> Stored:
        if table.name not in self._tables:
            *keys, size = key_offsets(table.layout)
            offset, fields = self._allocate(size), table.layout.fields
            blocks = [offset + block for block in (Table.rows, Table.dirty, Table.delta, Table.places)]
            blocks += [offset + key + Index.slots for key in keys]
            self._arena[(offset + Table.fields) // 8] = len(fields)
            self._arena[(offset + Table.inputs) // 8] = table.layout.inputs
            for field, width in enumerate(fields):
                mask = offset + Table.size + field * Column.size + Column.mask
                self._arena[mask // 8] = -1 if width == 8 else (1 << 8 * width) - 1
            self._slots[offset + Table.insert] = self._kernel(insertion.insert_kernel, table.layout)
            self._tables[table.name] = Stored(offset, table.layout, blocks)
        return self._tables[table.name]

    def _index(self, index: IndexOn, span: Span) -> tuple[int, list[int]]:
        """The index's offset, and the steps that prepare it."""
        if index not in self._indexes:
            table = self._table(index.table)
            if index.finished:
                offset, steps = self._index(index._replace(finished=False), span)
                kernel = self._shared["cluster"]
            else:
                offset, steps = self._allocate(index_size(index.columns)), []
                table.blocks.extend(offset + block for block in (Index.slots, Index.chain, Index.copy))
                kernel = self._kernel(tables.index_kernel, table.layout, index.columns)
            self._indexes[index] = offset, [*steps, self._step(kernel, [table.offset, offset], span)]
        return self._indexes[index]

    def _word(self, value: Literal) -> int:
        if isinstance(value, str):
            return self._symbols.setdefault(value, len(self._symbols))
        return int(struct.unpack("q", struct.pack("d", value))[0]) if isinstance(value, float) else value

    def _operand(self, operand: Operand, span: Span) -> int:
        match operand:
            case TableOf():
                return self._table(operand).offset
            case IndexOn():
                return self._index(operand, span)[0]
            case Constant(value):
                return self._word(value)
        return self._host_calls.setdefault(operand, len(self._host_calls))

    def _join(self, join: Join, indexes: list[int], limited: bool = False) -> int:
        shaped = Shaped(join, self._layouts, f"#{len(self._arena)}")
        kernel = self._kernel(join_kernel, shaped.shape, limited)
        operands = list(map(shaped.operand, self._compiled[kernel].operands))
        for operand in operands:
            indexes += self._index(operand, join.span)[1] if isinstance(operand, IndexOn) else []
        return self._step(kernel, [self._operand(operand, join.span) for operand in operands], join.span)

    def _task(self, work: Work) -> Task:
        indexes: list[int] = []
        joins = [self._join(join, indexes) for join in work.joins]
        return Task(
            work.joins[0].head.name, indexes, joins, work.recursive, work.invents_values, work.positive, work.others
        )

    def _stratum(self, stage: Stage) -> Stratum:
        origins, advance = {}, []
        for relation in stage.relations:
            self._table(TableOf(relation.name, self._layouts[relation.name]))
            facts = array("q", [self._word(value) for row in relation.facts for value in row or [0]])
            origins[relation.name] = Origin(facts, relation.source, relation.size_limit)
            if any(work.recursive for work in stage.work):
                advance.append(self._advance(relation.name, relation.span))
        for join in stage.mirrors:
            advance += [self._join(join, []), self._advance(join.head.name, join.span)]
        first, tasks = stage.relations[0], list(map(self._task, stage.work))
        scratch = [join.head.name for join in stage.mirrors]
        if stage.is_sorted:
            table = self._tables[first.name].offset
            tasks[0].joins.append(self._step(self._kernel(tables.sort_kernel), [table], first.span))
        if first.operator:
            tasks.append(self._operator(first, *first.operator, scratch))
        return Stratum(origins, tasks, advance, scratch, first.span)

    def _advance(self, table: str, span: Span) -> int:
        return self._step(self._shared["advance"], [self._tables[table].offset], span)

    def _operator(self, relation: Relation, operator: str, inputs: tuple[str, ...], scratch: list[str]) -> Task:
        name, span, edges = relation.name, relation.span, inputs[0]
        kind = self._program.schema.types[relation.columns[0].type].kind
        kernel = self._kernel(graphs.graph_kernel, operator, self._layouts[name], kind)
        asked = self._compiled[kernel].operands
        operands = [o._replace(name=name + o.name) if isinstance(o, TableOf) else o for o in asked]
        scratch += [name + o.name for o in asked if isinstance(o, TableOf) and o.name]
        arcs = graphs.ARCS._replace(name=name + graphs.ARCS.name)
        self._layouts[arcs.name] = arcs.layout
        ranked = len(self._layouts[edges].widths) == 3
        blank = (0,) * (len(arcs.layout.widths) - 4)
        copies = [
            copy(edges, arcs.name, span, self._layouts, row=("X0", "X1", "X2" if ranked else 0, 0, *blank)),
            copy(inputs[-1], arcs.name, span, self._layouts, row=("X0", "X0", 0, 1, *blank)),
        ]
        steps = [self._join(join, []) for join in copies]
        search = self._step(kernel, [self._operand(operand, span) for operand in operands], span)
        return Task(name, steps, [search], False, False, [inputs[-1]], [edges])

    def _export(self, relation: Relation) -> tuple[int, str]:
        name = f"#export{len(relation.columns)}"
        self._layouts[name] = Layout((8,) * len(relation.columns), keys=())
        return self._join(copy(relation.name, name, relation.span, self._layouts, "range"), []), name

    def _record_tables(self, relations: dict[str, Relation]) -> None:
        """Make sure that there is a table for every record that an input can hold."""
        pending = [column.type for relation in relations.values() if relation.source for column in relation.columns]
        for name in pending:
            type = self._program.schema.types[name]
            shapes = [type.fields] if type.kind == "record" else [branch.fields for branch in type.branches]
            for fields in [] if type.is_enum else shapes + [("number",) * 2] * (type.kind == "sum"):
                self._table(records_of(len(fields)))
                pending += [field for field in fields if field not in pending]
