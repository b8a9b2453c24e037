"""Supplies a program's input relations, which are the tables that its rules read but do not compute.

The engine asks for each by name. Its rows come from one of three places:

- The IR and the targets' tables of opcodes and registers, as for `opcode`. Those tables are large, so `mentioned` and
  `asked_properties` find out which parts of them the program needs.
- The `facts` that a Python caller gives for the `.input` relations of their own rules.
- A name in a query, such as `@f:bb.1`. It stands for a relation that holds whatever has that name in the IR.

Rules know functions, blocks, instructions, operands and registers by number, so names of those become numbers here.
"""

import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from ..engine import Columns, Error, Facts, Program, Span, Supplier, Transfer, display, suggestion
from ..ir import RELATIONS, name_code
from .arguments import listed_facts
from .names import PLACES, Entity, Names, ir_type

_NAMES = re.compile(r"\$\w+|(?<![\w{])[A-Z]\w*")


@functools.lru_cache(64)
def mentioned(program: Program) -> dict[str, None]:
    """The physical registers and opcodes that a program's rules name, as an ordered set.

    These get their rows from the targets' tables even if the IR does not use them. The set may also hold markers that
    ask for more, such as `ALL_OPCODES` if a rule can look up any opcode.
    """
    quoted = _NAMES.findall(" ".join(program.schema.quotes))
    return dict.fromkeys([*quoted, *program.schema.traits.get("tables", ())])


@functools.lru_cache(64)
def asked_properties(program: Program) -> list[str] | None:
    """The properties of opcodes, such as "may_load", that a program's rules look up. Only these need rows.

    It is None if a rule may look up any property.
    """
    constants = program.schema.lookups.get(("opcode_property", 1))
    return None if constants is None else list(map(str, constants))


@functools.lru_cache(64)
def _own_inputs(program: Program) -> dict[str, Transfer]:
    """The `.input` directives of the relations that the IR does not supply, by the relation's name."""
    inputs = {display(each.relation): each for each in program.schema.transfers if each.kind == "input"}
    return {name: transfer for name, transfer in inputs.items() if name not in RELATIONS}


def given_facts(facts: Facts | None, programs: Sequence[Program]) -> Facts:
    """The caller's facts as lists of rows. Raises `Error` for a relation that is no `.input` of the caller's rules."""
    listed = listed_facts(facts, programs)
    known = [name for program in programs for name in _own_inputs(program)]
    if unknown := listed.keys() - known:
        name = min(unknown)
        raise Error.at(Span("<facts>"), f"'{name}' is not an .input relation of your rules{suggestion(name, known)}")
    return listed


def supplier(program: Program, from_ir: Supplier, names: Names, facts: Facts | None, edited: bool = False) -> Supplier:
    """The function that the engine calls with an input relation's name, to get that relation's columns.

    It serves the caller's `facts` and the names in a query itself, and leaves all other relations to `from_ir`.
    `edited` says that a pass is running. Its facts may not have columns of blocks, instructions or operands, because
    an edit can change what a name such as `@f:bb.1:3` refers to.
    """
    inputs = _own_inputs(program)
    facts = facts or {}
    if not inputs:
        return from_ir
    own: dict[str, Columns] = {}
    for name, (_, relation, options, span) in inputs.items():
        types = [ir_type(program.schema.types[column.type]) for column in program.schema.columns[relation]]
        if "name" in options and name.startswith("@"):
            own[name] = [_named(names, types[0], options["name"], span)]
        elif name not in facts:
            raise Error.at(span, f"the IR has no relation '{name}'; give its rows as `facts`, through the Python API")
        elif refused := [kind for kind in types if edited and kind in PLACES[1:]]:
            raise Error.at(span, f"facts for a pass cannot have the type {refused[0]}, as edits change such names")
        else:
            rows = list(_rows(facts[name], types, functools.cache(functools.partial(_numbers, names)), span))
            own[name] = list(zip(*rows, strict=True)) if types else [[0] * len(rows)]
    return lambda name: own[name] if name in own else from_ir(name)


def _named(names: Names, kind: str, name: str, span: Span) -> list[int]:
    """The numbers of the things that a name in a query stands for. Raises `Error` if there are none."""
    if found := names.find(kind, name):
        return found
    functions = [names.spell("Function", number) for number in names.members("Function", 0)]
    function = name.partition(":")[0]
    hint = "" if function in functions else suggestion(function, functions)
    raise Error.at(span, f"the IR has no {name}{hint}")


def _rows(
    rows: Iterable[Sequence[Any]], kinds: list[str], numbers: Callable[[str, Any], list[int]], span: Span
) -> Iterator[tuple[Any, ...]]:
    """The caller's rows, with each name replaced by its number. A name that several things have gives a row for each.

    A row that names something which is not in this IR is left out, so that one set of facts serves many files.
    """
    for row in rows:
        if isinstance(row, str | Entity) or len(row) != len(kinds):
            raise Error.at(span, f"the row {row!r} does not fit the columns of this relation")
        choices = []
        for kind, value in zip(kinds, row, strict=True):
            is_thing = kind in (*PLACES, "Reg")
            if is_thing and not _can_name(value, kind):
                raise Error.at(span, f"{value!r} is no {kind}; give an Entity, or a name as queries print it")
            choices.append(numbers(kind, value) if is_thing else [value])
        yield from itertools.product(*choices)


def _can_name(value: Any, kind: str) -> bool:
    if isinstance(value, Entity):
        return value.kind == kind
    return str(value).startswith(("@", "$"))


def _numbers(names: Names, kind: str, value: Entity | str) -> list[int]:
    """The numbers that a name or an `Entity` stands for. A name matches in every file, and an `Entity` in its own."""
    if kind != "Reg":
        found = names.find(kind, str(value))
    elif str(value).startswith("$"):
        return [name_code(str(value))]
    else:
        found = names.registers_named(str(value))
    return [number for number in found if isinstance(value, str) or names.entity(kind, number) == value]
