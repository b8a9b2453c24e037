"""Helpers that calls.py, globals.py, types.py and values.py share to build the tables about LLVM IR that rules query.

An instruction's shape is its text without its local names (see ../ll/shapes.py), and a module has far fewer shapes than
instructions. So `rows_by_shape` describes each shape once in Python, and repeats those rows for its instructions in
native code.
"""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, cast

from ...engine import Coded, gather, kernel
from ..index import Part
from ..tokens import Token
from .registry import Columns, Inputs, shared

if TYPE_CHECKING:
    from ..ll.procedure import Procedure
    from ..ll.scope import Scope
    from ..ll.shapes import Shape


def scope_of(inputs: Inputs, part: Part) -> Scope:
    return cast("Procedure", inputs.functions[part.first]).outside


def procedures(inputs: Inputs) -> list[tuple[int, Procedure]]:
    """The functions of LLVM IR, each with its number."""
    return [(number, cast("Procedure", each)) for number, each in enumerate(inputs.functions) if each.form == "ll"]


@shared
def module_names(inputs: Inputs) -> dict[Scope, str]:
    """Each module of LLVM IR, with the name of its file. A name that occurs again gets a number."""
    scopes = [scope_of(inputs, part) for part in inputs.parts if part.lines.form == "ll"]
    scopes += [module.outside for module in inputs.modules if module.outside]
    names, seen = {}, Counter[str]()
    for scope in dict.fromkeys(scopes):
        seen[scope.file] += 1
        names[scope] = scope.file if seen[scope.file] == 1 else f"{scope.file} ({seen[scope.file]})"
    return names


def constant_tokens(inputs: Inputs) -> Iterator[tuple[int, Token, Scope]]:
    """The tokens of LLVM IR that name no value or block, each with its number and its module."""
    for part in (part for part in inputs.parts if part.lines.form == "ll"):
        scope, numbered = scope_of(inputs, part), enumerate(inputs.tokens_of(part), part.first_token)
        yield from ((number, token, scope) for number, token in numbered if not token.is_named)


def rows_by_shape(inputs: Inputs, describe: Callable[[Shape, Scope], Iterable[tuple[Any, ...]]]) -> Columns:
    """Each instruction gets the rows that describe its shape, behind its own number."""
    rows: list[tuple[Any, ...]] = []
    first_rows = array("q", [0]) * (len(inputs.heads) + 1)
    ends = [*(part.first_head for part in inputs.parts[1:]), len(inputs.heads)]
    for part, end in zip(inputs.parts, ends, strict=False):
        if part.lines.form != "ll":
            first_rows[part.first_head + 1 : end + 1] = array("q", [len(rows)]) * (end - part.first_head)
            continue
        scope = scope_of(inputs, part)
        for head in range(part.first_head, end):
            shape = cast("Shape", inputs.heads[head])
            if shape.is_whole:
                rows += describe(shape, scope)
            first_rows[head + 1] = len(rows)
    if not rows:
        return []
    instructions, positions = array("q"), array("q")
    _repeat_rows(inputs.index.head, first_rows, instructions, positions)
    return [instructions, *(_picked(list(column), positions) for column in zip(*rows, strict=True))]


def _picked(values: list[Any], positions: array[int]) -> Coded | array[int]:
    return Coded(values, positions) if isinstance(values[0], str) else gather(array("q", values), positions)


@kernel
def _repeat_rows(heads: array[int], first_rows: array[int], instructions: array[int], positions: array[int]) -> None:
    for instruction in range(len(heads)):
        for row in range(first_rows[heads[instruction]], first_rows[heads[instruction] + 1]):
            instructions.append(instruction)
            positions.append(row)
