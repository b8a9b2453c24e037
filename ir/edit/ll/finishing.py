"""Ends a pass on LLVM IR, by updating the text that its edits have made out of date.

../editor.py calls this after the last round of edits, so that rules need not see to such things themselves. It has
records.py mend the debug records that name erased values, rewrites the `; preds` comments of labels, and declares each
function that a new call names and the module lacks. It also drops `uselistorder` directives.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import cast

from ....engine import gather
from ...definitions import unquote
from ...ll.numbering import with_predecessors
from ...ll.procedure import Procedure
from ...ll.shapes import Shape
from ...module import Function, Module
from ..finishing import Finishing
from ..line_edits import LineEdits
from ..rewriting import Rewriting
from .records import mend_records
from .writer import IRWriter

_PREDECESSORS = re.compile(r"\s*; (?:preds = .*|No predecessors!)\s*")


def finish(finishing: Finishing, olds: list[Function], writer: IRWriter) -> list[Function]:
    facts = finishing.inputs
    edits = LineEdits(facts, writer.lines)
    rewriting = Rewriting(facts, writer, edits)
    if cast(Procedure, olds[0]).outside.has_variables:
        mend_records(finishing, rewriting)
    _relabel(finishing, olds, writer, rewriting)
    rewriting.flush()
    return edits.functions(range(len(olds)))


def _relabel(finishing: Finishing, olds: list[Function], writer: IRWriter, rewriting: Rewriting) -> None:
    """A label gets the comment if it had one, or if it has no other and its function has such comments."""
    facts, lines = finishing.inputs, writer.lines
    index = facts.index
    predecessors: dict[int, list[str]] = {block: [] for block in finishing.values("relabelled")}
    for block, source in sorted(finishing.rows("predecessor")):
        predecessors[block].append(lines.name(index.block_code[source]))
    functions = {index.block_function[block] for block in predecessors}
    has_comments = {number: "; preds = " in olds[number].lines.joined(olds[number].order) for number in functions}

    for block, sources in predecessors.items():
        line, number = index.line_at[index.block_start[block]], index.block_function[block]
        label, rest = lines.part(line, 0, lines.code_end[line]), lines.part(line, lines.code_end[line])
        is_wanted = has_comments[number] and rest.isspace() and block != index.first_block[number]
        if rest.endswith("\n") and (is_wanted or _PREDECESSORS.fullmatch(rest)):
            comment = f"; preds = {', '.join(sources)}\n" if sources else "; No predecessors!\n"
            rewriting.replace(index.block_start[block], with_predecessors(label, comment))


def note_declarations(module: Module, declarations: str) -> None:
    """Lets the next pass see the globals that this one has declared. The module's functions must be its own."""
    if declarations:
        functions = cast(list[Procedure], module.functions)
        scope = functions[0].outside.extended(declarations)
        for function in functions:
            function.outside = scope


def declarations(finishing: Finishing, module: Module) -> Iterator[str]:
    """One for each function that a new call names and the module lacks, to go behind its last function."""
    facts, function = finishing.inputs, cast(Procedure, finishing.inputs.functions[0])
    shapes = (cast(Shape, facts.heads[head]) for head in dict.fromkeys(gather(facts.index.head, finishing.added)))
    calls = {shape.callee: shape for shape in reversed(list(shapes)) if shape.callee and shape.opcode != "callbr"}
    for name, shape in sorted(calls.items()):
        mention = re.compile(rf"\n\s*(?:declare\s.*)?{re.escape(name)}\s*[(=]")
        is_known = unquote(name[1:]) in function.outside.callees
        if not (is_known or mention.search(function.outside.text) or mention.search(module.tail)):
            yield 2 * function.newline() + shape.declaration()


def without_use_lists(text: str) -> str:
    """A `uselistorder` directive only reproduces an order in memory, and any edit may outdate it."""
    return re.sub(r"(?m)^[ \t]*uselistorder(?:_bb)?\s.*\n?", "", text) if "uselistorder" in text else text
