"""The hooks by which an application extends the rule language, so that the engine need know nothing of LLVM.

A `Dialect` names a library of rule files, gives a meaning to text in backquotes, and may add checks of its own. The
base class is plain Datalog. mirlog's subclasses add the patterns that match instructions and the templates that write
them.
"""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from .diagnostics import Diagnostic, Error

if TYPE_CHECKING:
    from .check.core import TypedProgram
    from .syntax.tree import Expr, Literal, Match, Quote, Statement


class Dialect:
    """Plain Datalog. A subclass supplies a library of rule files, and a meaning for text in backquotes."""

    library: Path | None = None
    """The folder that `.import a.b` looks in."""

    implicit_imports = False
    """Whether an author's file may use the library's names without importing them. The library itself always may."""

    private: tuple[str, ...] = ()
    """The library's folders whose names are there only if imported. An author's own relation hides them even then."""

    actions = ""
    """The library file whose relations are actions. The engine reports each firing of a rule that derives one."""

    things: tuple[str, ...] = ()
    """The library's types for what a query calls `@a`, `@a:b` and so on.

    The caller supplies the values of each such name, as an input relation that has it as its option `name`.
    """

    def fingerprint(self) -> object:
        """Anything beyond the engine and the library that decides what rules mean."""
        return type(self).__qualname__, self.implicit_imports, self.actions

    def adapt(self, module: str, statements: tuple[Statement, ...]) -> tuple[Statement, ...]:
        """Rewrites a file's statements just after parsing. For a shipped file, `module` is its name in `.import`."""
        return statements

    def review(self, draft: TypedProgram) -> Iterable[Diagnostic]:
        """Warnings and errors about the whole program."""
        return ()

    def traits(self, draft: TypedProgram) -> dict[str, object]:
        """Facts about the rules that the application needs at run time. They are cached as `Schema.traits`."""
        return {}

    def pattern(self, match: Match) -> Literal:
        """The conditions that `Subject ~ pattern` stands for."""
        raise Error.at(match.pattern.span, "patterns are not available in plain Datalog")

    def template(self, quote: Quote) -> Expr:
        """The expression that a template stands for."""
        raise Error.at(quote.span, "templates are not available in plain Datalog")
