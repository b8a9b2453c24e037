"""Starts the compiled form of a program, its image, with a table for each relation and a task for each clause.

This is compiler.py's last step. A clause is a rule with one head and no alternatives. Its task records what it reads
and writes, so that the runtime can skip it, or have it planned and compiled when it first has work. Tasks are grouped
into strata. A stratum is a set of relations that depend on each other, and so are computed together.
"""

import dataclasses
import pickle
from array import array
from collections.abc import Container, Iterable

from ..check.core import KEYED, Checked, Goal, Op, Relation, walk
from ..diagnostics import Diagnostic, Span
from ..plan.ordering import counts_solutions
from ..plan.simplify import Simple, simplify
from ..plan.storage import choose_layouts
from .image import Image, Origin, Stratum, Task
from .link import Linker, OperatorCall
from .memory import Context
from .operands import SYMBOLS, TableOf, records_of

_SHARED = {
    "advance": "insertion.advance_kernel",
    "cat": "symbols.cat_kernel",
    "census": "census.census_kernel",
    "cluster": "tables.cluster_kernel",
    "decimal": "symbols.decimal_kernel",
    "drive": "runtime.drive",
    "is_substr": "symbols.is_substr_kernel",
    "load": "insertion.load_kernel",
    "number": "symbols.number_kernel",
    "poll": "runtime.poll",
    "release": "runtime.release",
    "reshape": "insertion.reshape_kernel",
    "resize": "runtime.resize",
    "split": "text.split_kernel",
    "strlen": "symbols.strlen_kernel",
    "substr": "symbols.substr_kernel",
    "texts": "symbols.texts_kernel",
    "write": "text.write_kernel",
}
_IN_CONTEXT = ("resize", "reshape", "poll", "number", "cat", "substr", "is_substr", "strlen", "decimal")


def start_image(program: Checked, warnings: tuple[Diagnostic, ...] = ()) -> Linker:
    """A linker whose image has the program, but no plan yet."""
    image = Image(program.schema, program.goals, warnings)
    linker = Linker(image)
    image.shared = {job: linker.kernel(generator)[0] for job, generator in _SHARED.items()}
    image.kernel_slots += [(getattr(Context, job), image.shared[job]) for job in _IN_CONTEXT]
    image.arena[Context.symbols // 8] = linker.table(SYMBOLS, writable=True).offset
    linker.add_blocks(SYMBOLS.name, [Context.store])
    relations = [relation for stratum in program.strata for relation in stratum]
    for relation in relations:
        add_symbols(image, (value for row in relation.facts for value in row))
        goals = list(walk(goal for clause in relation.clauses for goal in clause.body))
        add_symbols(image, (goal.value for goal in goals if goal.op is Op.CONST))
        image.functors += [str(goal.value) for goal in goals if goal.op is Op.APPLY and goal.name == "user"]
        has_choice = bool(relation.choices and relation.clauses) and KEYED not in relation.qualifiers
        image.order_matters |= has_choice or any(map(_tells_order, goals))
    for stratum in program.strata:
        clauses = [simplify(clause) for relation in stratum for clause in relation.clauses]
        add_stratum(linker, stratum, clauses, _can_be_restricted(stratum, clauses, program.goals))
    image.written_strata = len(image.strata)
    _add_record_tables(linker, relations)
    return linker


def add_symbols(image: Image, values: Iterable[object]) -> None:
    """All of a program's symbols get their numbers before any evaluation numbers its own."""
    for value in values:
        if isinstance(value, str):
            image.symbols.setdefault(value, len(image.symbols))


def _tells_order(goal: Goal) -> bool:
    """A sum of floats is rounded as it goes."""
    if goal.op is Op.REDUCE:
        return goal.name == "mean" or (goal.name, goal.kind) == ("sum", "float")
    return goal.op is Op.APPLY and goal.name in ("autoinc", "ord")


def _can_be_restricted(relations: list[Relation], clauses: list[Simple], goals: Container[str]) -> bool:
    """Whether each row follows from the rules alone, whichever others are derived, and nothing needs them all."""
    for relation in relations:
        if relation.name in goals or relation.source or relation.operator or relation.size_limit is not None:
            return False
        if relation.frontier or (relation.choices and KEYED not in relation.qualifiers):
            return False
    return bool(clauses) and not any(clause.head.target or counts_solutions(clause) for clause in clauses)


def add_stratum(linker: Linker, relations: list[Relation], clauses: list[Simple], restrictable: bool = False) -> None:
    image, first = linker.image, relations[0]
    clauses = sorted(clauses, key=lambda clause: not clause.head.target)  # Subsumed rows go before the rules see them.
    declarations = b""
    if restrictable:
        declarations = pickle.dumps([dataclasses.replace(relation, clauses=[], written=[]) for relation in relations])
    layouts = choose_layouts(relations, clauses, image.schema.types, linker.layouts)
    stratum, number = Stratum(list(layouts), {}, [], [], first.span, declarations), len(image.strata)
    image.strata.append(stratum)
    for relation in relations:
        is_given = bool(relation.facts or relation.source)
        linker.table(TableOf(relation.name, layouts[relation.name]), writable=is_given)
        if is_given:
            facts = array("q", [linker.word(value) for row in relation.facts for value in row or [0]])
            stratum.origins[relation.name] = Origin(facts, relation.source)

    limits = {relation.name: relation.size_limit for relation in relations if relation.size_limit is not None}
    stratum.tasks.extend(add_task(image, number, clause, is_fixed=bool(limits)) for clause in clauses)
    for relation in relations:
        if relation.operator:
            call = OperatorCall(*relation.operator, image.schema.types[relation.columns[0].type].kind)
            stratum.tasks.append(_add_operator(image, number, relation.name, relation.span, call))
        if relation.frontier:
            call = OperatorCall("frontier", (relation.name,), "", relation.frontier)
            stratum.tasks.append(_add_operator(image, number, relation.name, relation.span, call))
    if any(task.recursive for task in stratum.tasks):
        for name, limit in limits.items():
            kernel, _ = linker.kernel("runtime.size_limit")
            stratum.advance.append(linker.step(kernel, [image.tables[name].offset, limit], first.span))
        stratum.advance.extend(linker.advance(relation.name, relation.span) for relation in relations)


def add_task(image: Image, stratum: int, clause: Simple, is_fixed: bool = False) -> Task:
    members: Container[str] = image.strata[stratum].relations
    atoms = [goal.name for goal in clause.body if goal.op is Op.SCAN]
    nested = [inner.name for goal in clause.body for inner in walk(goal.body) if inner.op is Op.SCAN]
    growing = sum(name in members for name in atoms)
    task = Task(
        number=len(image.tasks),
        positive=[name for name in dict.fromkeys(atoms) if name not in members],
        others=list(dict.fromkeys(nested)),
        head=clause.head.name,
        span=clause.span,
        stratum=stratum,
        versions=max(1, growing),
        recursive=bool(growing),
        invents_values=not clause.head.target and any(g.op in (Op.APPLY, Op.PACK, Op.REDUCE) for g in clause.body),
        is_fixed=is_fixed or counts_solutions(clause),
        definition=pickle.dumps(clause._replace(head=_bare(clause.head), body=tuple(map(_bare, clause.body)))),
    )
    image.tasks.append(task)
    return task


_NOWHERE = Span("")


def _bare(goal: Goal) -> Goal:
    """A goal without its places in the source, which would be most of an image."""
    op, name, args, _, _, kind, value, body, target = goal
    return Goal(op, name, args, _NOWHERE, (), kind, value, body and tuple(map(_bare, body)), target)


def _add_operator(image: Image, stratum: int, head: str, span: Span, call: OperatorCall) -> Task:
    recursive = call.inputs[0] in image.strata[stratum].relations
    task = Task(
        number=len(image.tasks),
        positive=[] if recursive else [call.inputs[-1]],
        others=[] if recursive else [call.inputs[0]],
        head=head,
        span=span,
        stratum=stratum,
        versions=1,
        recursive=recursive,
        invents_values=False,
        is_fixed=True,
        definition=pickle.dumps(call),
    )
    image.tasks.append(task)
    return task


def _add_record_tables(linker: Linker, relations: list[Relation]) -> None:
    """Make sure that there is a table for every record that an input can hold."""
    pending = [column.type for relation in relations if relation.source for column in relation.columns]
    for name in pending:
        type = linker.image.schema.types[name]
        shapes = [type.fields] if type.kind == "record" else [branch.fields for branch in type.branches]
        if type.is_enum:
            continue
        if type.kind == "sum":
            shapes.append(("number", "number"))  # The branch's number, and the record of its fields.
        for fields in shapes:
            linker.table(records_of(len(fields)), writable=True)
            pending += [field for field in fields if field not in pending]
