"""Defines the syntax tree of a rule file. builder.py makes it from the parser's output, and ../check reads it.

In the rule `far(X) :- edge(X, Y), Y > 3.`, the head `far(X)` is an `Atom`. The body is an `And` of two literals, or
conditions: an `Atom` and a `Test`. Their arguments are expressions. docs/language.md explains each construct.

The engine knows nothing of IR. It leaves the meaning of text in backquotes to a dialect (see ../dialect.py).

Nodes are named tuples, so that `find` and `rewrite` can walk every kind of node in the same way.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from ..diagnostics import Span

T = TypeVar("T")

LIBRARY_SCOPE = "<library>"
"""The module of a `Name` that must mean the shipped definition, whatever the author's file defines."""


class Name(NamedTuple):
    """A name where it is defined or used, as seen from a module.

    The kind is relation, type, branch (of a sum type), component, functor (a user's function) or operator (on graphs).
    """

    kind: str
    text: str
    span: Span
    module: str = ""

    @property
    def key(self) -> tuple[str, str]:
        """What a declaration and the uses of its name have in common."""
        return self.kind, self.text


# Expressions


class Var(NamedTuple):
    name: str
    span: Span


class Const(NamedTuple):
    """The kind is integer, unsigned, float, symbol or nil."""

    kind: str
    value: int | float | str
    span: Span


class Call(NamedTuple):
    """An operator or a function, applied to arguments.

    Some values of `op` stand for other syntax: "record" for `[A, B]`, "branch" for `$Name(A)`, "as" for `as(A, Name)`,
    "new" for `new Name(A)`, "user" for `@Name(A)`, and "keep-min" or "keep-max" for `min A` or `max A` in a head.
    """

    op: str
    args: tuple[Expr, ...]
    span: Span
    name: Name | None = None


class Aggregate(NamedTuple):
    """A value made of many rows, such as `sum C : cost(_, C)`. The target is `C`, and a `count` has none."""

    op: str
    target: Expr | None
    body: Literal
    span: Span


class Quote(NamedTuple):
    """Text in backquotes, which the dialect turns into atoms or an expression. The span is that of the opening one."""

    text: str
    span: Span


Expr = Var | Const | Call | Aggregate | Quote


# Literals


class Atom(NamedTuple):
    """A relation with arguments, such as `edge(X, Y)`. For `edge{to: Y}`, `columns` names each argument's column."""

    name: Name
    args: tuple[Expr, ...]
    span: Span
    columns: tuple[Label, ...] | None = None


class Label(NamedTuple):
    """An identifier that is not a `Name`, such as that of a column or an option."""

    text: str
    span: Span


class GraphCall(NamedTuple):
    """A graph operator, or `+` for transitive closure, applied to relations. The atom's name is the operator's."""

    inputs: tuple[Name, ...]
    atom: Atom


class Test(NamedTuple):
    """A comparison, `match`, `contains`, or `in` with its subject first."""

    op: str
    args: tuple[Expr, ...]
    span: Span


class Match(NamedTuple):
    """The condition `Subject ~ pattern`, whose pattern is in backquotes."""

    subject: Expr
    pattern: Quote
    repeated: tuple[str, ...] = ()
    """The holes that another pattern of the rule binds. A dialect fills this in."""


class Not(NamedTuple):
    body: Literal
    span: Span


class And(NamedTuple):
    parts: tuple[Literal, ...]


class Or(NamedTuple):
    parts: tuple[Literal, ...]


Literal = Atom | GraphCall | Test | Match | Not | And | Or


# Statements


class Rule(NamedTuple):
    """A subsumption rule has two heads: the row to drop, then the row that makes it redundant."""

    heads: tuple[Atom, ...]
    body: Literal
    span: Span
    name: str = ""
    priority: int = 0
    subsumption: bool = False


class FieldDecl(NamedTuple):
    label: Label
    type: Name


class Decl(NamedTuple):
    """A `.decl` of one relation. `choices` has the columns of each `choice-domain`."""

    name: Name
    fields: tuple[FieldDecl, ...]
    qualifiers: frozenset[str]
    choices: tuple[tuple[Label, ...], ...]


class BranchDecl(NamedTuple):
    """One alternative of a sum type, which is a tagged union."""

    name: Name
    fields: tuple[FieldDecl, ...]


class TypeDecl(NamedTuple):
    """The form is subtype or union (of `members`), record (of `fields`) or sum (of `branches`)."""

    name: Name
    form: str
    members: tuple[Name, ...] = ()
    fields: tuple[FieldDecl, ...] = ()
    branches: tuple[BranchDecl, ...] = ()


class Directive(NamedTuple):
    """`.input`, `.output`, `.printsize` or `.limitsize`."""

    kind: str
    name: Name
    options: tuple[tuple[Label, str], ...] = ()


class FunctorDecl(NamedTuple):
    name: Name
    parameters: tuple[Name, ...]
    result: Name


class Instance(NamedTuple):
    """A component with its arguments, such as `Graph<Node>`."""

    component: Name
    arguments: tuple[Name, ...]


class Component(NamedTuple):
    """A `.comp`, which is a group of statements that `.init` can instantiate, like a class template."""

    head: Instance
    bases: tuple[Instance, ...]
    body: tuple[Statement, ...]


class Init(NamedTuple):
    label: Label
    instance: Instance


class Override(NamedTuple):
    label: Label


class Pragma(NamedTuple):
    key: str
    value: str


class Include(NamedTuple):
    path: str
    span: Span


class Once(NamedTuple):
    span: Span


class Import(NamedTuple):
    """`target` is a path if `quoted`, and otherwise the dotted name of a shipped file."""

    target: str
    quoted: bool
    span: Span


class Param(NamedTuple):
    label: Label
    default: Const


class PhaseDecl(NamedTuple):
    label: Label
    repeat: bool


Statement = (
    Rule
    | Decl
    | TypeDecl
    | Directive
    | FunctorDecl
    | Component
    | Init
    | Override
    | Pragma
    | Include
    | Once
    | Import
    | Param
    | PhaseDecl
)


_LEAVES = frozenset([Span, Name, Label, Var, Const, str, int, float, bool, frozenset, type(None)])


def find(node: object, kind: type[T], skip: tuple[type, ...] = ()) -> Iterator[T]:
    """The outermost nodes of a kind, in source order, not looking inside those in `skip`."""
    pending: list[Any] = [node]
    closed = _LEAVES.union(skip)
    while pending:
        part = pending.pop()
        if type(part) is kind:
            yield part
        elif type(part) not in closed:
            pending += part[::-1]


def rewrite(node: Any, kind: type | tuple[type, ...], change: Callable[[Any], object]) -> Any:
    """A copy in which `change` has replaced the outermost nodes of a kind."""
    kinds = kind if isinstance(kind, tuple) else (kind,)
    closed = _LEAVES.difference(kinds)

    def copy(part: Any) -> Any:
        if type(part) in kinds:
            return change(part)
        return tuple.__new__(type(part), [inner if type(inner) in closed else copy(inner) for inner in part])

    return node if type(node) in closed else copy(node)


def show(node: object) -> str:
    """A node on one line, without its positions."""
    if isinstance(node, Name | Label):
        return node.text
    if not isinstance(node, tuple):
        return repr(sorted(node) if isinstance(node, frozenset) else node)
    parts = ", ".join(show(part) for part in node if type(part) is not Span and part is not None)
    return f"[{parts}]" if type(node) is tuple else f"{type(node).__name__}({parts})"
