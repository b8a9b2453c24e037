"""Checks the names and blocks of LLVM IR that is too new for the embedded LLVM 22 to parse.

Normally LLVM's parser ensures that each block has a terminator, that no name is defined twice, and that each name in
use is defined. Where it cannot read a module, reader.py makes those checks with this one. ir/edit/ll/verifying.py also
uses `undefined_values`, to find a use that a pass has left without a definition.
"""

from collections.abc import Iterator
from typing import cast

from ...engine import Error, Span
from ..errors import Malformed
from ..facts import Facts
from ..index import virtual
from ..tokens import TokenTrait
from .procedure import Procedure
from .shapes import Shape


def check_names(facts: Facts) -> None:
    _check_members(facts)
    if facts.edges.open_ended:
        block = facts.edges.open_ended[0]
        raise Error.at(facts.block_place(block), f"{facts.label(block)} has no terminator")
    if repeated := next(facts.repeated_blocks(), None):
        block, _ = repeated
        raise Error.at(facts.block_place(block), f"{facts.label(block)} is defined twice")
    known = _parameters(facts).union(facts.index.block_key)
    results = facts.select(TokenTrait.DEFINES)
    for operand, key in zip(results.operand, results.key, strict=True):
        if key in known:
            raise Error.at(facts.operand_place(operand), f"{facts.operand_name(operand)} is defined twice")
        known.add(key)
    if missing := facts.missing_blocks():
        position, code = missing[0]
        name = facts.functions[0].lines.name(code)
        raise Error.at(facts.place_at(position, name), f"use of undefined value '{name}'")
    if undefined := next(undefined_values(facts), None):
        place, name = undefined
        raise Error.at(place, f"use of undefined value '{name}'")


def _check_members(facts: Facts) -> None:
    """Each `extractvalue` must name a member of its aggregate, as that gives the type of its result."""
    for instruction in facts.with_head([head.opcode == "extractvalue" for head in facts.heads]):
        try:
            cast(Shape, facts.head(instruction)).member_type(cast(Procedure, facts.functions[0]).outside.members)
        except Malformed as error:
            raise Error.at(facts.place("Instr", instruction), f"this names no member: {error.message}") from None


def undefined_values(facts: Facts) -> Iterator[tuple[Span, str]]:
    """The place and the name of each use of a value that nothing defines."""
    defined = _parameters(facts).union(facts.select(TokenTrait.DEFINES).key)
    values = facts.select(TokenTrait.VIRTUAL)
    for operand, key in zip(values.operand, values.key, strict=True):
        if key not in defined:
            yield facts.operand_place(operand), facts.operand_name(operand)


def _parameters(facts: Facts) -> set[int]:
    functions = enumerate(cast(list[Procedure], facts.functions))
    return {virtual(number, parameter.code) for number, function in functions for parameter in function.parameters}
