"""Shrinks a MIR file for `mirlog reduce`. It tries to delete parts of it, in steps from the coarsest to the finest."""

import functools
import os
from collections.abc import Callable
from contextlib import suppress

from ..api import Pipeline, Query, parse
from ..engine import Error
from ..ir import Module
from ..rules import LIBRARY
from . import documents
from .documents import Piece
from .llvm_reduce import llvm_reduce, reduce_ir
from .outline import FunctionOutline
from .trials import Trials, shrink

Hint = Callable[[Module], set[int]]
"""Gives the lines of a module that are likely to be all that matters."""


@functools.cache
def _repair() -> Pipeline:
    return Pipeline(LIBRARY / "reduce" / "lost_values.dl")


@functools.cache
def _targets() -> Query:
    return Query('function(_F, Name), function_target(_F, _, Cpu), (function_feature(_F, Feature) ; Feature = "")')


def same_target(module: Module) -> Callable[[Module], bool]:
    """A test that each function that is left has the CPU and the features that it has in a module."""
    original = _targets().run(module).rows

    def test(candidate: Module) -> bool:
        names = {function.name for function in candidate.functions}
        return _targets().run(candidate).rows == [row for row in original if row.Name in names]

    return test


class MachineReduction:
    """Unless the input is `valid` to LLVM's verifier, nothing is repaired, as its fault may be what is looked for."""

    def __init__(self, trials: Trials, hint: Hint, valid: bool) -> None:
        self._trials = trials
        self._hint = hint
        self._valid = valid

    def run(self) -> None:
        trials = self._trials
        self._delete_functions()
        self._respell()
        self._cut_ir()
        self._respell()
        self._follow_hint()
        size = None
        while size is None or len(trials.text) < size:
            size = len(trials.text)
            for function in range(len(trials.best.functions)):
                self._delete_blocks(function)
                self._delete_instructions(function)
            self._delete(documents.live_ins(trials.text))
        self._cut_ir()

        # Without `registers:`, llc numbers the virtual registers from 0 again.
        self._respell()
        self._delete_fields()
        self._respell()
        self._delete_fields()
        self._reduce_ir()

    def _delete(self, pieces: list[Piece]) -> None:
        text = self._trials.text

        def suffices(kept: list[Piece]) -> bool:
            return self._trials.attempt(documents.tidied(documents.without(text, sorted(set(pieces) - set(kept)))))

        shrink(pieces, suffices)

    def _delete_functions(self) -> None:
        """llc would run its passes on an empty function for each one of LLVM IR that has no MIR, so those go too."""
        trials = self._trials
        text = trials.text
        pieces = documents.function_documents(text)
        names = {piece: function.name for piece, function in zip(pieces, trials.best.functions, strict=False)}

        def suffices(kept: list[Piece]) -> bool:
            rest = documents.without(text, [piece for piece in names if piece not in kept])
            declared = documents.with_declarations(rest, but={names[piece] for piece in kept})
            return bool(kept) and trials.attempt(declared)

        shrink(list(names), suffices)
        self._delete(documents.function_documents(trials.text))

    def _delete_fields(self) -> None:
        for indent in ("", "  "):
            self._delete(documents.fields(self._trials.text, indent))

    def _respell(self) -> None:
        """Lets llc lay the text out, number it afresh, and leave out what it can infer."""
        trials = self._trials
        tools = trials.tools
        with suppress(Error):
            arguments = ("-x=mir", "-run-pass=none", "-simplify-mir")
            printed, _ = tools.run("llc", tools.readable(trials.best), trials.best.file, "", *arguments)
            text = documents.without_empty_functions(printed.decode(errors="surrogateescape"))
            readable = tools.readable(parse(text, **tools.target)).decode(errors="surrogateescape")
            trials.attempt(readable.replace("\n  \n", "\n\n"))

    def _cut_ir(self) -> None:
        trials = self._trials
        if not trials.attempt(documents.with_stubs(documents.without_links_to_ir(trials.text))):
            trials.attempt(documents.with_stubs(trials.text, but={each.name for each in trials.best.functions}))

    def _reduce_ir(self) -> None:
        """Takes the declarations, the parameters and the attributes out of the embedded module."""
        trials = self._trials
        text = trials.text
        ir = documents.embedded_ir(text)
        guard = same_target(trials.best)
        if ir and self._valid and os.path.exists(llvm_reduce(trials.tools)):
            reduce_ir(trials.tools, ir, lambda each: trials.attempt(documents.with_embedded_ir(text, each), also=guard))

    def _attempt(self, outline: FunctionOutline, blocks: list[int], instructions: list[int]) -> bool:
        text = documents.without_unused_registers(outline.text(blocks, instructions))
        return bool(blocks) and self._trials.attempt(documents.tidied(text), _repair() if self._valid else None)

    def _follow_hint(self) -> None:
        """Tries the hinted instructions in their own blocks, and then with all of the control flow around them."""
        if len(self._trials.best.functions) != 1:
            return
        lines = self._hint(self._trials.best)
        outline = FunctionOutline(self._trials.best, 0)
        if blocks := {outline.block_of.get(line, line) for line in lines}.intersection(outline.blocks):
            instructions = list(lines | outline.terminators)
            if not self._attempt(outline, list(blocks | {outline.blocks[-1]}), instructions):
                self._attempt(outline, outline.blocks, instructions)

    def _delete_blocks(self, function: int) -> None:
        outline = FunctionOutline(self._trials.best, function)
        shrink(outline.blocks, lambda kept: self._attempt(outline, kept, list(outline.block_of)))

    def _delete_instructions(self, function: int) -> None:
        outline = FunctionOutline(self._trials.best, function)
        shrink(list(outline.block_of), lambda kept: self._attempt(outline, outline.blocks, kept))
