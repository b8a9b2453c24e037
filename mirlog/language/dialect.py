"""Plugs mirlog's additions into the Datalog engine: the shipped rules, and instructions written as MIR or LLVM IR.

The engine knows nothing of IR. It calls the hooks here, which engine/dialect.py describes, while it compiles a program.
Their imports are local, so that a program that is found in the cache loads none of them.
"""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from .. import ir
from ..engine import Dialect, stamp
from ..rules import LIBRARY, PRIVATE

if TYPE_CHECKING:
    from ..engine import Diagnostic, Expr, Literal, Match, Quote, Statement, TypedProgram


class PlainDialect(Dialect):
    """For `mirlog run`: a shipped file is there only if imported."""

    library = LIBRARY
    private = PRIVATE


class EditDialect(PlainDialect):
    """For rules/edit. The actions are inputs there, each with the number of its request ahead of its own columns."""

    def fingerprint(self) -> object:
        return super().fingerprint(), stamp(Path(__file__).parent)

    def adapt(self, module: str, statements: tuple[Statement, ...]) -> tuple[Statement, ...]:
        from ..engine import Decl, Directive, FieldDecl, Label, Name

        if module != IRDialect.actions:
            return statements
        adapted: list[Statement] = []
        for action in (statement for statement in statements if isinstance(statement, Decl)):
            span = action.name.span
            request = FieldDecl(Label("request", span), Name("type", "number", span))
            adapted += action._replace(fields=(request, *action.fields)), Directive("input", action.name)
        return tuple(adapted)

    def pattern(self, match: Match) -> Literal:
        return IRDialect().pattern(match)

    def template(self, quote: Quote) -> Expr:
        return IRDialect().template(quote)


class IRDialect(PlainDialect):
    """For passes, checks and queries: the library needs no import, and backquotes hold patterns and templates."""

    implicit_imports = True
    actions = "ir.actions"
    things = ("Function", "Block", "Instr", "Operand")
    """The types of `@f`, `@f:bb.3`, `@f:bb.3:0` and `@f:bb.3:0:1` in a query."""

    def fingerprint(self) -> object:
        """A cached program is out of date once this package, the readers or the user's target tables change."""
        code = [stamp(Path(path).parent) for path in (__file__, ir.__file__)]
        return super().fingerprint(), code, ir.added_digests()

    def adapt(self, module: str, statements: tuple[Statement, ...]) -> tuple[Statement, ...]:
        """Make a hole that occurs in several patterns of a rule stand for one value."""
        from .quotes.same_values import with_same_values

        return with_same_values(statements)

    def review(self, draft: TypedProgram) -> Iterable[Diagnostic]:
        from .lint import misspelt_actions
        from .strings import misspelt_strings

        return [*misspelt_strings(draft.clauses), *misspelt_actions(draft)]

    def traits(self, draft: TypedProgram) -> dict[str, object]:
        from .debugging import asks_for_debug
        from .derived import derived_reads
        from .reach import reach
        from .tables import table_needs

        return {
            "reach": reach(draft),
            "tables": table_needs(draft),
            "debug": asks_for_debug(draft),
            "derived": derived_reads(draft),
        }

    def pattern(self, match: Match) -> Literal:
        from .quotes import lower_pattern

        return lower_pattern(match)

    def template(self, quote: Quote) -> Expr:
        from .quotes import lower_template

        return lower_template(quote)
