"""Supplies a program's input relations: from the IR, from the user's own facts, and from the names in a query."""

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
    """The registers and opcodes that a program's rules name, and the markers for what else they need of the tables."""
    quoted = _NAMES.findall(" ".join(program.schema.quotes))
    return dict.fromkeys([*quoted, *program.schema.traits.get("tables", ())])


@functools.lru_cache(64)
def asked_properties(program: Program) -> list[str] | None:
    """The properties of opcodes that a program's rules look up, or None if a rule takes any."""
    constants = program.schema.lookups.get(("opcode_property", 1))
    return None if constants is None else list(map(str, constants))


@functools.lru_cache(64)
def _own_inputs(program: Program) -> dict[str, Transfer]:
    inputs = {display(each.relation): each for each in program.schema.transfers if each.kind == "input"}
    return {name: transfer for name, transfer in inputs.items() if name not in RELATIONS}


def given_facts(facts: Facts | None, programs: Sequence[Program]) -> Facts:
    """The caller's rows, which have to be for `.input` relations of the caller's own rules."""
    listed = listed_facts(facts, programs)
    known = [name for program in programs for name in _own_inputs(program)]
    if unknown := listed.keys() - known:
        name = min(unknown)
        raise Error.at(Span("<facts>"), f"'{name}' is not an .input relation of your rules{suggestion(name, known)}")
    return listed


def supplier(program: Program, from_ir: Supplier, names: Names, facts: Facts | None, edited: bool = False) -> Supplier:
    """In IR that is being `edited`, only functions keep their names."""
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
    if found := names.find(kind, name):
        return found
    functions = [names.spell("Function", number) for number in names.members("Function", 0)]
    function = name.partition(":")[0]
    hint = "" if function in functions else suggestion(function, functions)
    raise Error.at(span, f"the IR has no {name}{hint}")


def _rows(
    rows: Iterable[Sequence[Any]], kinds: list[str], numbers: Callable[[str, Any], list[int]], span: Span
) -> Iterator[tuple[Any, ...]]:
    """A row that names something which is not in this IR is left out, so that one set of facts serves many files."""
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
    if kind != "Reg":
        found = names.find(kind, str(value))
    elif str(value).startswith("$"):
        return [name_code(str(value))]
    else:
        found = names.registers_named(str(value))
    return [number for number in found if isinstance(value, str) or names.entity(kind, number) == value]
