"""What mirlog adds to plain Datalog: the shipped rules, and instructions written as MIR."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from .. import ir
from ..engine import Dialect, fingerprint
from ..rules import LIBRARY

if TYPE_CHECKING:
    from ..engine import Diagnostic, Draft, Expr, Literal, Match, Quote


class PlainDialect(Dialect):
    """For `mirlog run`: a shipped file is there only if imported."""

    library = LIBRARY


class IRDialect(PlainDialect):
    implicit_imports = True
    actions = "ir.actions"
    things = ("Function", "Block", "Instr", "Operand")

    def fingerprint(self) -> object:
        return super().fingerprint(), [fingerprint(Path(path).parent) for path in (__file__, ir.__file__)]

    def review(self, draft: Draft) -> Iterable[Diagnostic]:
        from .lint import misspelt_actions, misspelt_strings

        return [*misspelt_strings(draft.clauses), *misspelt_actions(draft)]

    def traits(self, draft: Draft) -> dict[str, object]:
        from .reach import reach

        return {"reach": reach(draft)}

    def pattern(self, match: Match) -> Literal:
        from .quotes import lower_pattern

        return lower_pattern(match)

    def template(self, quote: Quote) -> Expr:
        from .quotes import lower_template

        return lower_template(quote)
