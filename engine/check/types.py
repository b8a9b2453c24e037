"""Builds the table of types from a program's `.type` declarations, and refuses those that are circular or ill-formed.

It also gives each type an extent, which is the set of subtypes that it covers. subtypes.py intersects those to find out
whether two types have any value in common.
"""

from collections.abc import Iterable

from ..diagnostics import Error, Report
from ..schema import PRIMITIVES, Branch, Type, display
from ..syntax import tree

Extent = frozenset[str]
"""A set of values, as the names of the subtypes that it covers. Every subtype has some values of its own."""


class Types:
    def __init__(self, declarations: Iterable[tree.TypeDecl], report: Report) -> None:
        self.by_name = {name: Type(name, (name,)) for name in PRIMITIVES}
        self.branches: dict[str, tuple[Type, int]] = {}
        self._declarations = {declaration.name.text: declaration for declaration in declarations}
        self._members: dict[str, list[str]] = {}
        for declaration in self._declarations.values():
            with report:
                self._define(declaration.name, ())
        if self._declarations.keys() - self.by_name.keys():
            report.finish()
        self._extents: dict[str, Extent] = {}
        self._narrowest: dict[Extent, str] = {}

    def _define(self, name: tree.Name, through: tuple[str, ...]) -> Type:
        if name.text in through or len(through) > 100:
            raise Error.at(name.span, f"the type '{display(name.text)}' is defined by itself, or too indirectly")
        if name.text not in self.by_name:
            self.by_name[name.text] = self._build(self._declarations[name.text], (*through, name.text))
        return self.by_name[name.text]

    def _build(self, declaration: tree.TypeDecl, through: tuple[str, ...]) -> Type:
        name, span = declaration.name.text, declaration.name.span
        if declaration.form == "record":
            return Type("record", (name,), _field_types(declaration.fields))
        if declaration.form == "sum":
            branches = sorted(Branch(b.name.text, _field_types(b.fields)) for b in declaration.branches)
            built = Type("sum", (name,), branches=tuple(branches))
            self.branches.update({branch.name: (built, tag) for tag, branch in enumerate(branches)})
            return built
        first, *others = members = [self._define(member, through) for member in declaration.members]
        if declaration.form == "union" and not others:
            return first
        if first.kind not in PRIMITIVES:
            raise Error.at(span, f"'{display(first.name)}' is a {first.kind} type, which has no subtypes or unions")
        if any(other.root != first.root for other in others):
            raise Error.at(span, "the members of a union must be subtypes of one primitive type")
        if declaration.form == "subtype":
            return Type(first.kind, (name, *first.lineage))
        self._members[name] = [member.name for member in members]
        shared = set(first.lineage).intersection(*(other.lineage for other in others))
        return Type(first.kind, (name, *(supertype for supertype in first.lineage if supertype in shared)))

    def extent(self, name: str) -> Extent:
        name = self.by_name[name].name
        if name not in self._extents:
            below = {t.name for t in self.by_name.values() if name in t.lineage and t.name not in self._members}
            self._extents[name] = frozenset(below.union(*map(self.extent, self._members.get(name, ()))))
        return self._extents[name]

    def narrowest(self, extent: Extent) -> str:
        """The smallest declared type that covers a set of values."""
        if extent not in self._narrowest:
            covering = (t.name for t in self.by_name.values() if extent <= self.extent(t.name))
            self._narrowest[extent] = min(covering, key=lambda name: len(self.extent(name)))
        return self._narrowest[extent]


def _field_types(fields: tuple[tree.FieldDecl, ...]) -> tuple[str, ...]:
    return tuple(field.type.text for field in fields)
