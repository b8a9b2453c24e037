"""Defines `Procedure`, the subclass of `Function` for LLVM IR.

It adds what a function of MIR lacks: parameters, a return type, attached metadata, and a link to the rest of its
module.
"""

from __future__ import annotations

from array import array
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..lines import NAMED, encoded
from ..module import Function, without_last_newline
from .headers import Parameter
from .lines import IRLines
from .scope import Scope


@dataclass(slots=True, eq=False)
class Procedure(Function):
    """Values and blocks keep their numbers through edits, and are renumbered only in the function's text."""

    lines: IRLines
    outside: Scope = field(kw_only=True)
    symbol: str = field(kw_only=True)
    """Its name as operands spell it."""
    parameters: list[Parameter] = field(kw_only=True)
    return_type: str = field(kw_only=True)
    annotations: Mapping[str, str] = field(kw_only=True)
    _renumbered: array[int] | None = field(default=None, init=False)

    def first_number(self) -> int:
        """The first number that a block or a result may have. The parameters take those before it."""
        return 1 + max((parameter.code for parameter in self.parameters if parameter.code < NAMED), default=-1)

    def branch_weights(self, terminator: int) -> list[tuple[int, int]]:
        """A `!prof` counts only if it has a weight for each target."""
        lines = self.lines
        node = self.lines.annotations(terminator).get("prof")
        kind, *items = (self.outside.items(node) if node else ()) or [""]
        weights = [int(item) % (1 << 32) for item in items if item.lstrip("-").isdecimal()]
        targets = [
            lines.code[row] for row in lines.operands(terminator) if lines.tokens[lines.token[row]].kind == "block"
        ]
        if kind != "branch_weights" or len(weights) != len(targets):
            return []
        return list(zip(targets, weights, strict=True))

    def encoded_body(self) -> array[int]:
        if self.order is self.former:
            return Function.encoded_body(self)
        if self._renumbered is None:
            from .numbering import edited_body

            self._renumbered = without_last_newline(array("B", encoded(edited_body(self))))
        return self._renumbered
