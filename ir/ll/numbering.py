"""Renumbers the unnamed values and blocks of an edited function of LLVM IR, such as `%7`, when its text is written.

LLVM demands that those numbers rise through a function, which an edit can break. Blocks keep their numbers if a
`blockaddress` names one of them by number.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...engine import Error
from ..lines import NAMED, Kind
from .lines import IRLines
from .scanner import numbers_rise

if TYPE_CHECKING:
    from .procedure import Procedure

_USE_LIST_ORDER = re.compile(r"\n\s*uselistorder\s.*")
_NUMBER = re.compile(r"%(\d+)")
_COMMENT_COLUMN = 50
_NO_NUMBER_FITS = (
    "this function must be renumbered, but a blockaddress names a block by number; "
    "give each new block and result a name, or run `opt -passes=instnamer` first"
)


def edited_body(function: Procedure) -> str:
    """The numbers stay while they rise, as LLVM allows gaps. Otherwise they are counted anew."""
    lines = function.lines
    if numbers_rise(lines, function.order, function.first_number()):
        text = lines.joined(function.order)
    else:
        text = "".join(_renumbered(function))
    return _USE_LIST_ORDER.sub("", text) if "uselistorder" in text else text  # Edits outdate these directives.


def with_predecessors(label: str, comment: str) -> str:
    """A label with a comment in the column where LLVM prints it."""
    return f"{label:{_COMMENT_COLUMN - 1}} {comment}"


def _renumbered(function: Procedure) -> Iterator[str]:
    lines = function.lines
    defining = (line for line in function.order if lines.kind[line] == Kind.LABEL or lines.result_count[line])
    numbered = {}
    for line in defining:
        code = lines.code[lines.first_operand[line]]
        if code < NAMED:
            numbered[line] = code
    names = {parameter.code: f"%{parameter.code}" for parameter in function.parameters}
    if function.name in function.outside.addressed:
        names |= _around_fixed_blocks(function, numbered)
    else:
        names |= {code: f"%{number}" for number, code in enumerate(numbered.values(), function.first_number())}
    for line in function.order:
        if lines.kind[line] == Kind.LABEL:
            yield _label(lines, line, names)
        else:
            yield lines.spliced(line, dict(_operands(lines, line, names)))


def _around_fixed_blocks(function: Procedure, numbered: dict[int, int]) -> Iterator[tuple[int, str]]:
    """The blocks keep their numbers, as a `blockaddress` has those. A value that does not fit gets a name."""
    lines = function.lines
    text = lines.joined(function.order)
    stem = "%moved."
    while stem in text:
        stem += "moved."
    labels = iter([code for line, code in numbered.items() if lines.kind[line] == Kind.LABEL])
    number = function.first_number()
    next_label = next(labels, NAMED)
    for line, code in numbered.items():
        is_label = lines.kind[line] == Kind.LABEL
        defined = lines.first_operand[line]
        is_written = lines.operand_end[defined] > lines.operand_start[defined]
        if is_label:
            next_label = next(labels, NAMED)
        if number <= code < next_label and (is_written or code == number):
            number = code + 1
            yield code, f"%{code}"
        elif is_written and not is_label:
            yield code, f"{stem}{code}"
        else:
            raise Error.at(function.place(), _NO_NUMBER_FITS)


def _operands(lines: IRLines, line: int, names: dict[int, str]) -> Iterator[tuple[int, str]]:
    for index, row in enumerate(lines.operands(line)):
        code = lines.code[row]
        is_written = lines.operand_end[row] > lines.operand_start[row]
        if is_written and code < NAMED and lines.tokens[lines.token[row]].is_named:
            yield index, names.get(code, f"%gone.{code}")  # A number that nothing defines must not mean another value.


def _label(lines: IRLines, line: int, names: dict[int, str]) -> str:
    code = lines.code[lines.first_operand[line]]
    label = lines.part(line, 0, lines.code_end[line])
    rest = lines.part(line, lines.code_end[line])
    if label and code < NAMED:
        label = f"{lines.indentation(line)}{names[code][1:]}:"
    if not rest.lstrip().startswith(("; preds = ", "; No predecessors!")):
        return label + rest
    return with_predecessors(label, _NUMBER.sub(lambda name: names.get(int(name[1]), name[0]), rest.lstrip()))
