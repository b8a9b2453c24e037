"""Describes a program's interface: its types, the columns of its relations, its inputs and outputs, and its rules.

The checker fills in a `Schema`, and the compiled program keeps it. So the runtime and the application can convert
values and name rules without parsing anything, even when the program comes from the cache.
"""

from typing import Any, NamedTuple

from .diagnostics import Diagnostic, Span

PRIMITIVES = ("number", "unsigned", "float", "symbol")

FOLDER_OPTIONS = {"input": "fact-dir", "output": "output-dir"}
"""For each directive, the pragma and option that name the folder of its files."""


def display(name: str) -> str:
    """A name as its author wrote it, without the module in front or the number that made it unique."""
    return name.rpartition("::")[2].partition("#")[0]


class Branch(NamedTuple):
    name: str
    fields: tuple[str, ...]


class Type(NamedTuple):
    """`kind` is a primitive's name, "record" or "sum". `lineage` names the type itself and then its supertypes."""

    kind: str
    lineage: tuple[str, ...]
    fields: tuple[str, ...] = ()
    branches: tuple[Branch, ...] = ()

    @property
    def name(self) -> str:
        return self.lineage[0]

    @property
    def root(self) -> str:
        return self.lineage[-1]

    @property
    def is_enum(self) -> bool:
        """A sum without fields is stored as its branch's number. Other sums are records of that and the fields."""
        return self.kind == "sum" and not any(branch.fields for branch in self.branches)


class Column(NamedTuple):
    name: str
    type: str


class Transfer(NamedTuple):
    """An `.input`, `.output` or `.printsize` directive."""

    kind: str
    relation: str
    options: dict[str, str]
    span: Span


class Functor(NamedTuple):
    name: str
    parameters: tuple[str, ...]
    result: str
    span: Span

    def undefined(self) -> Diagnostic:
        return Diagnostic(self.span, f"the functor '{self.name}' has no definition; pass one through the Python API")


class ActionRule(NamedTuple):
    """A rule with actions among its heads. Each row of `firings` holds the arguments of all `actions`, in order."""

    name: str
    priority: int
    span: Span
    firings: str
    actions: tuple[tuple[str, int], ...]


class Phase(NamedTuple):
    name: str
    repeat: bool
    rules: list[ActionRule]


class Schema(NamedTuple):
    types: dict[str, Type]
    columns: dict[str, tuple[Column, ...]]
    transfers: list[Transfer]
    functors: dict[str, Functor]
    phases: list[Phase]
    parameters: dict[str, int | float | str]
    quotes: list[str]
    """The text of every pattern and template."""
    rules: dict[Span, str]
    """Where each rule starts, with its name if it has one."""
    lookups: dict[tuple[str, int], set[int | float | str]]
    """For a column of an input relation that rules only ever compare with constants, those constants."""
    traits: dict[str, Any]
    """What the dialect has found out about the program."""

    def rules_called(self, label: str) -> list[Span]:
        """The rules with this name, or else at this `file:line`. The file's folders may be left out."""
        named = [span for span, name in self.rules.items() if name and name == label]
        place = "/" + label.removeprefix("./").removeprefix("/")
        return named or [span for span in self.rules if f"/{span.file}:{span.line}".endswith(place)]
