"""Builds the relations that describe the types in LLVM IR: their kinds, members, sizes and field offsets.

Rules know a type by its text, such as "<4 x i32>", and these tables let them look inside it. Each function that
registry.py registers builds the relation of its name, which rules/ir/type_structure.dl declares. A named struct or a
size can differ from one module to another, so the `module_` relations have a column for the module.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

from ..tokens import signed
from .registry import Inputs, Rows, by_rows, shared
from .shapes import module_names, procedures, scope_of

if TYPE_CHECKING:
    from ..ll.layout import ModuleTypes
    from ..ll.lines import IRLines
    from ..ll.scope import Scope
    from ..ll.structure import Structure


@shared
def _types(inputs: Inputs) -> dict[str, ModuleTypes]:
    """Those of each module, by its name."""
    if not module_names(inputs):
        return {}
    from ..ll.layout import ModuleTypes

    written: dict[Scope, set[str]] = defaultdict(set)
    for part in (part for part in inputs.parts if part.lines.form == "ll"):
        for shape in (shape for shape in cast("IRLines", part.lines).shapes if shape.is_whole):
            written[scope_of(inputs, part)].update(shape.whole_types())
    for _, function in procedures(inputs):
        written[function.outside].update([function.return_type], (each.type for each in function.parameters))
    for scope in module_names(inputs):
        written[scope].update(each.type for each in scope.globals if each.kind == "variable")
    return {name: ModuleTypes(scope, sorted(written[scope])) for scope, name in module_names(inputs).items()}


def _of_kind(inputs: Inputs, *kinds: str) -> Iterator[tuple[str, Structure]]:
    """For the kinds that are the same in every module."""
    merged = {type: each for types in _types(inputs).values() for type, each in types.structures.items()}
    return ((type, each) for type, each in merged.items() if each.kind in kinds)


@by_rows
def integer_type(inputs: Inputs) -> Rows:
    return ((type, each.number) for type, each in _of_kind(inputs, "integer"))


@by_rows
def float_type(inputs: Inputs) -> Rows:
    return ((type, each.number) for type, each in _of_kind(inputs, "float"))


@by_rows
def pointer_type(inputs: Inputs) -> Rows:
    return ((type, each.number) for type, each in _of_kind(inputs, "pointer"))


@by_rows
def vector_type(inputs: Inputs) -> Rows:
    return ((type, each.number, *each.members) for type, each in _of_kind(inputs, "vector", "scalable vector"))


@by_rows
def scalable_type(inputs: Inputs) -> Rows:
    return ((type,) for type, _ in _of_kind(inputs, "scalable vector"))


@by_rows
def array_type(inputs: Inputs) -> Rows:
    return ((type, signed(each.number), *each.members) for type, each in _of_kind(inputs, "array"))


@by_rows
def function_module(inputs: Inputs) -> Rows:
    return ((number, module_names(inputs)[each.outside]) for number, each in procedures(inputs))


@by_rows
def module_struct(inputs: Inputs) -> Rows:
    for module, types in _types(inputs).items():
        yield from ((module, type, each.number) for type, each in types.structures.items() if each.kind == "struct")


@by_rows
def module_field(inputs: Inputs) -> Rows:
    for module, types in _types(inputs).items():
        for type, each in types.structures.items():
            yield from ((module, type, *field) for field in enumerate(each.members) if each.kind == "struct")


@by_rows
def module_size(inputs: Inputs) -> Rows:
    for module, types in _types(inputs).items():
        yield from ((module, type, each.size, each.alignment) for type, each in types.sizes.items())


@by_rows
def module_offset(inputs: Inputs) -> Rows:
    for module, types in _types(inputs).items():
        for type, each in types.sizes.items():
            yield from ((module, type, *field) for field in enumerate(each.offsets))
