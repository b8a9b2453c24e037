"""Tells the language server where the names in a rule file are declared, and which columns its relations have.

A file that is being edited often has errors, so the answers come from however far the checker has got.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..diagnostics import Diagnostic, Error, Span
from ..schema import Column, display
from ..syntax import tree
from ..syntax.tree import Name, Statement
from .modules import Loader, RuleModule

_KINDS = ("relation", "type", "component", "functor", "branch")


class DeclaredAt(NamedTuple):
    """Where a name is declared. For a relation without a `.decl`, that is its first head."""

    kind: str
    name: str
    span: Span
    columns: tuple[Column, ...] = ()


class Outline:
    """`inferred` has the columns of each relation, by its unique name, if the check has got so far."""

    def __init__(
        self, loader: Loader, diagnostics: Sequence[Diagnostic], inferred: Mapping[str, Sequence[Column]]
    ) -> None:
        self.diagnostics = diagnostics
        self._loader = loader
        self._inferred = inferred

    @property
    def has_parsed(self) -> bool:
        """If not, only the names of the library are known."""
        return self._loader.main is not None

    def relations(self) -> list[str]:
        """Those of the main file, and those that it imports."""
        if not (main := self._loader.main):
            return []
        declared = {text for module in (main, *main.imports) for kind, text in module.declared if kind == "relation"}
        return sorted(declared | main.derived)

    def definition(self, text: str) -> DeclaredAt | None:
        """What a name means at the top level of the main file, or else inside one of that file's components."""
        for kind in _KINDS:
            with suppress(Error):
                home = self._loader.home(Name(kind, text, Span("")))
                return self._find(
                    home, text, [part for part in home.statements if not isinstance(part, RuleModule)], kind
                )
        if main := self._loader.main:
            inner = [statement for component in main.components.values() for statement in component.body]
            return self._find(main, text, inner, "relation")
        return None

    def _find(self, home: RuleModule, text: str, statements: Sequence[Statement], kind: str) -> DeclaredAt | None:
        if kind != "relation":
            return DeclaredAt(kind, text, home.declared[kind, text].span)
        for name, columns in self._relations(home, statements):
            if name.text == text:
                return DeclaredAt(kind, text, name.span, tuple(columns))
        return None

    def _relations(self, home: RuleModule, statements: Sequence[Statement]) -> Iterator[tuple[Name, Sequence[Column]]]:
        """The declarations, and then the heads of the rules."""
        for statement in statements:
            if isinstance(statement, tree.Decl):
                yield statement.name, [Column(field.label.text, field.type.text) for field in statement.fields]
        for rule in (statement for statement in statements if isinstance(statement, tree.Rule)):
            for head in rule.heads:
                unique_name = f"{home.name}::{head.name.text}" if home.name else head.name.text
                yield head.name, [Column(name, display(type)) for name, type in self._inferred.get(unique_name, ())]
